package service_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// fixture is a catalogue whose calls fail the test, and that is checked when the test ends.
type fixture struct {
	catalog.API
	t   *testing.T
	ctx context.Context
	db  *taograph.DB
}

func open(t *testing.T, store string) *fixture {
	t.Helper()
	db, err := taograph.Open(context.Background(), store, taograph.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{db.Catalog(), t, context.Background(), db}
	t.Cleanup(func() {
		f.check()
		f.ok(db.Close())
	})
	return f
}

func embedded(t *testing.T) *fixture {
	t.Parallel()
	return open(t, t.TempDir())
}

// twoProcesses returns catalogues that share nothing but a MySQL database.
func twoProcesses(t *testing.T) []*fixture {
	t.Parallel()
	url := testdb.MySQL(t)
	return []*fixture{open(t, url), open(t, url)}
}

// tenant returns the catalogue of a new tenant.
func (f *fixture) tenant(name string) *fixture {
	_, err := f.db.TenantCreate(f.ctx, tenant.Spec{Name: name})
	f.ok(err)
	other := &fixture{f.API, f.t, tenant.With(f.ctx, name), f.db}
	f.t.Cleanup(other.check)
	return other
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) check() {
	f.t.Helper()
	for _, check := range []func(context.Context) (graph.Report, error){f.Check, f.db.Check} {
		report, err := check(f.ctx)
		f.ok(err)
		if len(report.Problems) > 0 {
			f.t.Fatalf("problems: %q", report.Problems)
		}
	}
}

func (f *fixture) refused(err, want error, parts ...string) {
	f.t.Helper()
	if !errors.Is(err, want) || slices.ContainsFunc(parts, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
		f.t.Fatalf("got %v, want %v with %q", err, want, parts)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (f *fixture) upsert(entities ...catalog.Entity) catalog.Mutations {
	f.t.Helper()
	m, err := f.Upsert(f.ctx, catalog.Upsert{Entities: entities})
	f.ok(err)
	return m
}

func (f *fixture) get(ref catalog.Ref) catalog.Entity {
	f.t.Helper()
	got, err := f.Get(f.ctx, catalog.Get{Refs: []catalog.Ref{ref}})
	f.ok(err)
	return got.Entities[0]
}

func (f *fixture) defineTags(names ...string) {
	f.t.Helper()
	var call catalog.DefineTypes
	for _, name := range names {
		call.Classifications = append(call.Classifications, catalog.ClassificationDef{StructDef: catalog.StructDef{
			Def: catalog.Def{Name: name}, Attributes: []catalog.AttributeDef{{Name: "level", TypeName: "int", Optional: true}},
		}})
	}
	_, err := f.DefineTypes(f.ctx, call)
	f.ok(err)
}

func (f *fixture) tag(ref catalog.Ref, c catalog.Classification) {
	f.t.Helper()
	f.ok(f.Classify(f.ctx, catalog.Classify{Refs: []catalog.Ref{ref}, Put: []catalog.Classification{c}}))
}

// found returns the qualified names of a search's matches, in order.
func (f *fixture) found(s catalog.Search) []string {
	f.t.Helper()
	m, err := f.Search(f.ctx, s)
	f.ok(err)
	return names(m.Entities)
}

// commits returns the number of the last record of the log.
func (f *fixture) commits() uint64 {
	db, err := f.db.KCV(f.ctx)
	f.ok(err)
	head, err := db.Head(f.ctx)
	f.ok(err)
	return head.Seq
}

type attributes struct {
	QualifiedName string `json:"qualifiedName"`
	Name          string `json:"name,omitzero"`
	Type          string `json:"type,omitzero"`
	Description   string `json:"description,omitzero"`
	Owner         string `json:"owner,omitzero"`
	Position      *int   `json:"position,omitzero"`
}

func (a attributes) props() catalog.Props {
	p, _ := graph.MarshalProps(a)
	return p
}

func attributesOf(p catalog.Props) (a attributes) {
	_ = p.Unmarshal(&a)
	return a
}

func names(headers []catalog.Header) (out []string) {
	for _, h := range headers {
		out = append(out, attributesOf(h.Attributes).QualifiedName)
	}
	return out
}

func related(e catalog.Entity, attribute string, status catalog.Status) (out []string) {
	for _, r := range e.RelationshipAttributes[attribute].Items {
		if r.EntityStatus == status {
			out = append(out, r.QualifiedName)
		}
	}
	return out
}

func named(qualifiedName string) catalog.Ref {
	return catalog.Ref{TypeName: "Referenceable", QualifiedName: qualifiedName}
}

func refs(qualifiedNames ...string) (r catalog.Refs) {
	for _, name := range qualifiedNames {
		r.Items = append(r.Items, named(name))
	}
	return r
}

func entity(typeName, name string) catalog.Entity {
	return catalog.Entity{TypeName: typeName, Attributes: attributes{QualifiedName: name, Name: name}.props()}
}

func process(name string, inputs, outputs []string) catalog.Entity {
	p := entity("Process", name)
	p.RelationshipAttributes = map[string]catalog.Refs{"inputs": refs(inputs...), "outputs": refs(outputs...)}
	return p
}

// table returns a Hive table and its columns, as a hook sends them.
func table(name string, columns ...string) []catalog.Entity {
	t := entity("hive_table", name)
	t.GUID = "-" + name
	all := []catalog.Entity{t}
	var listed catalog.Refs
	for _, c := range columns {
		column := catalog.Entity{
			GUID: "-" + name + "." + c, TypeName: "hive_column",
			Attributes:             attributes{QualifiedName: name + "." + c, Name: c, Type: "int"}.props(),
			RelationshipAttributes: map[string]catalog.Refs{"table": catalog.To(catalog.Ref{GUID: t.GUID})},
		}
		all, listed.Items = append(all, column), append(listed.Items, catalog.Ref{GUID: column.GUID})
	}
	all[0].RelationshipAttributes = map[string]catalog.Refs{"columns": listed}
	return all
}
