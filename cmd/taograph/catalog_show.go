package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
)

type catalogShowCmd struct {
	entityArgs
	History bool `help:"Print who changed what, newest first."`
	Limit   int  `default:"100" help:"The most changes that --history prints, up to 6000."`
	Offset  int  `placeholder:"N" help:"Skip the newest N changes."`
}

const (
	maxRelated      = 100 // that are read of a relationship attribute, but for columns
	maxRelatedShown = 5
)

// columnLists are the relationship attributes that are shown as a table of columns.
var columnLists = []string{"columns", "partitionKeys"}

func (c *catalogShowCmd) Run(ctx context.Context, a *app) error {
	return c.withEntity(ctx, a, func(api catalog.API, h catalog.Header) error {
		if c.History {
			return c.history(ctx, a, api, h.GUID)
		}
		get := catalog.Get{Refs: []catalog.Ref{{GUID: h.GUID}}, Children: "brief", MostRelated: maxRelated}
		got, err := api.Get(ctx, get)
		if err == nil && got.Entities[0].RelatedCounts["columns"] > 0 {
			get.MostRelated = int(got.Entities[0].RelatedCounts["columns"])
			got, err = api.Get(ctx, get)
		}
		if err != nil {
			return err
		}
		defs, err := api.Types(ctx)
		if err != nil {
			return err
		}
		sheet := entitySheet{Entity: got.Entities[0], children: got.Referred, types: attributeTypes(defs, h.TypeName)}
		if err := sheet.nameSources(ctx, api); err != nil {
			return err
		}
		return a.print(got, func() { sheet.print(a, nameOf(h)) })
	})
}

func (c *catalogShowCmd) history(ctx context.Context, a *app, api catalog.API, guid string) error {
	trail, err := api.Audit(ctx, catalog.Audit{GUID: guid, Limit: c.Limit, Offset: c.Offset})
	if err != nil {
		return err
	}
	return a.print(trail, func() {
		for _, e := range trail.Events {
			before, after := attributesOf(e.Before), attributesOf(e.After)
			changes := slices.Clone(e.Names)
			for i, name := range changes {
				if was, is := before.text(name), after.text(name); was != is && strings.HasSuffix(e.Action, "_UPDATE") {
					changes[i] = fmt.Sprintf("%s: %s -> %s", name, cmp.Or(was, "(none)"), cmp.Or(is, "(none)"))
				}
			}
			a.row(showMillis(e.Timestamp), e.User, e.Action, strings.Join(changes, ", "))
		}
		if next := c.Offset + len(trail.Events); int64(next) < trail.Total && a.stdout.Flush() == nil {
			a.note(fmt.Sprint("there is more: --offset ", next))
		}
	})
}

func showMillis(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }

// entitySheet is an entity with what it takes to print it.
type entitySheet struct {
	catalog.Entity
	children map[string]catalog.Entity
	sources  map[string]string // by guid, the names of the entities that tags were propagated from
	types    map[string]string // of its attributes
}

func (s *entitySheet) nameSources(ctx context.Context, api catalog.API) error {
	s.sources = map[string]string{}
	var refs []catalog.Ref
	for _, e := range append(slices.Collect(maps.Values(s.children)), s.Entity) {
		for _, tag := range e.Classifications {
			if from := tag.EntityGUID; from != e.GUID && s.sources[from] == "" {
				s.sources[from], refs = from, append(refs, catalog.Ref{GUID: from})
			}
		}
	}
	for chunk := range slices.Chunk(refs, 1000) {
		got, err := api.Get(ctx, catalog.Get{Refs: chunk, Headers: true, SkipMissing: true})
		if err != nil {
			return err
		}
		for _, h := range got.Headers {
			s.sources[h.GUID] = nameOf(h)
		}
	}
	return nil
}

func (s *entitySheet) print(a *app, name string) {
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			fmt.Fprintf(a.stdout, "\n%s\n", title)
			printColumns(a.stdout, "  ", rows)
		}
	}
	a.row(name)
	printColumns(a.stdout, "  ", filled(
		[]string{"type", s.TypeName},
		[]string{"guid", s.GUID},
		[]string{"aliases", distinct(s.Aliases)},
		[]string{"created", showMillis(s.CreateTime) + " by " + s.CreatedBy},
		[]string{"updated", showMillis(s.UpdateTime) + " by " + s.UpdatedBy},
		[]string{"tags", s.tags(s.Entity)},
		[]string{"terms", termsOf(s.Entity)},
		[]string{"labels", distinct(s.Labels)},
	))
	if s.Incomplete {
		a.row("  It has been referred to, but not described.")
	}
	section("attributes", s.attributeRows())
	section("related", s.relatedRows())
	for _, list := range columnLists {
		section(list, s.columnRows(list))
	}
}

// filled leaves out the rows that have a name and no value.
func filled(rows ...[]string) [][]string {
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

func (s *entitySheet) tags(e catalog.Entity) string {
	var tags []string
	for _, tag := range e.Classifications {
		var notes []string
		values := attributesOf(tag.Attributes)
		for _, row := range values.rows() {
			notes = append(notes, row[0]+"="+row[1])
		}
		if tag.EntityGUID != e.GUID {
			notes = append(notes, "from "+s.sources[tag.EntityGUID])
		} else if tag.Propagate != nil && !*tag.Propagate {
			notes = append(notes, "not propagated")
		}
		if len(notes) > 0 {
			tag.TypeName += " (" + strings.Join(notes, ", ") + ")"
		}
		tags = append(tags, tag.TypeName)
	}
	return distinct(tags)
}

func termsOf(e catalog.Entity) string {
	var terms []string
	for _, m := range e.Meanings {
		terms = append(terms, m.DisplayText)
	}
	return distinct(terms)
}

func (s *entitySheet) attributeRows() [][]string {
	values := attributesOf(s.Attributes)
	for name := range values {
		if _, related := s.RelationshipAttributes[name]; related || name == "qualifiedName" {
			delete(values, name)
		}
	}
	rows := values.rows()
	for _, row := range rows {
		if ms, err := strconv.ParseInt(row[1], 10, 64); err == nil && s.types[row[0]] == "date" {
			row[1] = showMillis(ms)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.CustomAttributes)) {
		rows = append(rows, []string{name, s.CustomAttributes[name]})
	}
	return append(rows, attributesOf(s.BusinessAttributes).rows()...)
}

// related passes over deleted entities, unless this one is deleted too.
func (s *entitySheet) related(attribute string) []catalog.Ref {
	return slices.DeleteFunc(slices.Clone(s.RelationshipAttributes[attribute].Items), func(r catalog.Ref) bool {
		return r.EntityStatus == catalog.Deleted && s.Status != catalog.Deleted
	})
}

func (s *entitySheet) relatedRows() (rows [][]string) {
	for _, attribute := range slices.Sorted(maps.Keys(s.RelationshipAttributes)) {
		if attribute == "meanings" || slices.Contains(columnLists, attribute) && len(s.columnRows(attribute)) > 0 {
			continue
		}
		refs := s.related(attribute)
		var names []string
		for _, r := range refs[:min(len(refs), maxRelatedShown)] {
			names = append(names, cmp.Or(r.QualifiedName, r.DisplayText, r.GUID))
		}
		if more := cmp.Or(s.RelatedCounts[attribute], int64(len(refs))) - int64(len(names)); more > 0 {
			names = append(names, fmt.Sprint("and ", more, " more"))
		}
		rows = append(rows, []string{attribute, strings.Join(names, ", ")})
	}
	return filled(rows...)
}

func (s *entitySheet) columnRows(list string) [][]string {
	type column struct {
		position int
		cells    []string
	}
	var columns []column
	for _, r := range s.related(list) {
		if e, ok := s.children[r.GUID]; ok {
			v := attributesOf(e.Attributes)
			position, _ := strconv.Atoi(v.text("position")) // without one, they stay in the list's order
			columns = append(columns, column{position, []string{
				v.text("name"), cmp.Or(v.text("type"), v.text("data_type")), s.tags(e),
				termsOf(e), cmp.Or(v.text("description"), v.text("comment")),
			}})
		}
	}
	if len(columns) == 0 {
		return nil
	}
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.position, b.position) })
	rows := [][]string{{"NAME", "TYPE", "TAGS", "TERMS", "DESCRIPTION"}}
	for _, c := range columns {
		rows = append(rows, c.cells)
	}
	return rows
}

// attributes holds the JSON of each value, so that numbers keep their digits.
type attributes map[string]jsontext.Value

func attributesOf(p catalog.Props) (values attributes) {
	_ = p.Unmarshal(&values) // the catalogue returns only objects
	return values
}

// text returns a string bare, nothing for an empty value, and any other as JSON.
func (v attributes) text(name string) (text string) {
	if raw := string(v[name]); json.Unmarshal(v[name], &text) != nil && raw != "[]" && raw != "{}" {
		return raw
	}
	return text
}

func (v attributes) rows() (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		rows = append(rows, []string{name, v.text(name)})
	}
	return filled(rows...)
}
