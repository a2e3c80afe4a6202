package service_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
)

// dataset returns the JSON of one in the namespace ns, with these facets.
func dataset(name string, facets ...string) string {
	return fmt.Sprintf(`{"namespace":"ns","name":%q,"facets":{%s}}`, name, strings.Join(facets, ","))
}

func list(format string, items []string) string {
	var out []string
	for _, item := range items {
		out = append(out, fmt.Sprintf(format, item))
	}
	return strings.Join(out, ",")
}

func schema(columns ...string) string {
	return `"schema":{"fields":[` + list(`{"name":%q,"type":"int"}`, columns) + `]}`
}

func symlinks(names ...string) string {
	return `"symlinks":{"identifiers":[` + list(`{"namespace":"ns","name":%q,"type":"TABLE"}`, names) + `]}`
}

// derived takes sources as DATASET.FIELD.TYPE.
func derived(column string, sources ...string) string {
	for i, source := range sources {
		p := strings.Split(source, ".")
		sources[i] = fmt.Sprintf(`{"namespace":"ns","name":%q,"field":%q,"transformations":[{"type":%q}]}`, p[0], p[1], p[2])
	}
	return fmt.Sprintf(`"columnLineage":{"fields":{%q:{"inputFields":[%s]}}}`, column, strings.Join(sources, ","))
}

func documentation(text string) string {
	return fmt.Sprintf(`"documentation":{"description":%q}`, text)
}

func deleted(facet string) string { return fmt.Sprintf(`%q:{"_deleted":true}`, facet) }

const dropped = `"lifecycleStateChange":{"lifecycleStateChange":"DROP"}`

func renamedFrom(name string) string {
	return fmt.Sprintf(`"lifecycleStateChange":{"lifecycleStateChange":"RENAME","previousIdentifier":{"namespace":"ns","name":%q}}`, name)
}

func bare(names ...string) (datasets []string) {
	for _, name := range names {
		datasets = append(datasets, dataset(name))
	}
	return datasets
}

// copyEvent is a completed run that copies the column email.
func copyEvent(minute int, from, to string) catalog.Props {
	output := dataset(to, schema("id", "email"), derived("email", from+".email.DIRECT"))
	return runEvent(minute, "make "+to, fmt.Sprint(minute), bare(from), []string{output})
}

// runEvent is one that completes its run.
func runEvent(minute int, job, run string, inputs, outputs []string) catalog.Props {
	return stateEvent("COMPLETE", minute, job, run, inputs, outputs)
}

func stateEvent(state string, minute int, job, run string, inputs, outputs []string) catalog.Props {
	return catalog.Props(fmt.Sprintf(`{"eventType":%q,"eventTime":"2026-01-01T00:%02d:00Z","run":{"runId":%q},"job":{"namespace":"ns","name":%q},
		"inputs":[%s],"outputs":[%s]}`,
		state, minute, run, job, strings.Join(inputs, ","), strings.Join(outputs, ",")))
}

func datasetEvent(minute int, dataset string) catalog.Props {
	return catalog.Props(fmt.Sprintf(`{"eventTime":"2026-01-01T00:%02d:00Z","dataset":%s}`, minute, dataset))
}

func (f *fixture) ingest(events ...catalog.Props) {
	f.t.Helper()
	reply, err := f.Ingest(f.ctx, catalog.Ingest{Events: events})
	f.ok(err)
	equal(f.t, "ingested", reply, catalog.Ingested{Accepted: len(events)})
}

// everything describes the whole catalogue, without guids or times.
func (f *fixture) everything() string {
	g, err := f.db.Graph(f.ctx)
	f.ok(err)
	var all []catalog.Ref
	for e, err := range g.Elements(f.ctx) {
		f.ok(err)
		if e.Vertex != nil && e.Vertex.Type == "catalog.entity" {
			all = append(all, catalog.Ref{GUID: e.Vertex.ID})
		}
	}
	got, err := f.Get(f.ctx, catalog.Get{Refs: all})
	f.ok(err)
	var lines []string
	for _, e := range got.Entities {
		a := attributesOf(e.Attributes)
		lines = append(lines, fmt.Sprintln(a.props(), e.Status, e.Incomplete, e.Aliases))
		for name, refs := range e.RelationshipAttributes {
			for _, r := range refs.Items {
				lines = append(lines, fmt.Sprintln(a.QualifiedName, name, r.QualifiedName, r.RelationshipAttributes.Attributes))
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// columns returns the names of a dataset's active columns, in order.
func (f *fixture) columns(name string) (columns []string) {
	f.t.Helper()
	for _, column := range related(f.get(named(name+"@ns")), "columns", catalog.Active) {
		columns = append(columns, strings.TrimSuffix(strings.TrimPrefix(column, name+"."), "@ns"))
	}
	return columns
}

// tagged returns the active entities that have PII, sorted.
func (f *fixture) tagged() []string {
	f.t.Helper()
	return slices.Sorted(slices.Values(f.found(catalog.Search{Classification: "PII"})))
}

func (f *fixture) markPII(name string) {
	f.t.Helper()
	f.defineTags("PII")
	f.tag(named(name+"@ns"), catalog.Classification{TypeName: "PII"})
}

func (f *fixture) description(name string) string {
	f.t.Helper()
	return attributesOf(f.get(named(name + "@ns")).Attributes).Description
}

// write gives an entity a description, as a person would.
func (f *fixture) write(name, description string) {
	f.t.Helper()
	e := catalog.Entity{
		GUID: f.get(named(name + "@ns")).GUID, Attributes: attributes{QualifiedName: name + "@ns", Description: description}.props(),
	}
	_, err := f.Upsert(f.ctx, catalog.Upsert{Entities: []catalog.Entity{e}, Partial: true})
	f.ok(err)
}

func (f *fixture) remove(name string) (guid string) {
	f.t.Helper()
	m, err := f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named(name + "@ns")}})
	f.ok(err)
	return m.Deleted[0].GUID
}

func (f *fixture) exists(name string) bool {
	f.t.Helper()
	got, err := f.Get(f.ctx, catalog.Get{Refs: []catalog.Ref{named(name + "@ns")}, SkipMissing: true})
	f.ok(err)
	return len(got.Entities) > 0
}
