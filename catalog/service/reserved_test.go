package service_test

import (
	"bytes"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// audited returns a catalogue with the entities "in" and "job", a relationship between them, and a
// trail for "in". The graph has types of the user's too.
func audited(t *testing.T) *fixture {
	t.Parallel()
	f := open(t, testdb.MySQL(t))
	in, job := entity("DataSet", "in"), process("job", []string{"in"}, nil)
	in.GUID, job.GUID = "in", "job"
	f.upsert(in, job)
	f.label("first")
	_, err := f.db.SchemaApply(f.ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{"user": {}, "import.mysql": {}},
		Edges:    map[string]graph.EdgeType{"likes": {}, "viewed": {OneWay: true}},
	})
	f.ok(err)
	return f
}

func (f *fixture) label(label string) {
	f.t.Helper()
	f.ok(f.Label(f.ctx, catalog.Label{Ref: catalog.Ref{GUID: "in"}, Add: []string{label}}))
}

func (f *fixture) do(calls ...tao.Call) {
	f.t.Helper()
	for _, call := range calls {
		_, err := f.db.Do(f.ctx, call)
		f.ok(err)
	}
}

func (f *fixture) trailLength() int64 {
	f.t.Helper()
	trail, err := f.Audit(f.ctx, catalog.Audit{GUID: "in"})
	f.ok(err)
	return trail.Total
}

const inputs = "catalog.dataset_process_inputs"

func TestGraphCallsCannotChangeTheCatalogue(t *testing.T) {
	f := audited(t)
	f.do(tao.AssocAdd{From: "job", Type: "likes", To: "in"})
	calls := []tao.Call{
		tao.ObjectAdd{Type: "catalog.entity"},
		tao.ObjectAdd{Type: "catalog.note"},
		tao.ObjectAdd{Type: "import.mysql"},
		tao.ObjectAdd{ID: "import.mysql/likes", Type: "user"},
		tao.ObjectHide{ID: "import.mysql/likes"},
		tao.AssocAdd{From: "catalog/audit/in", Type: "catalog/audit", To: "catalog/9"},
		tao.AssocUpdate{From: "catalog/audit/in", Type: "catalog/audit", To: "catalog/1", Props: `{"user":"eve"}`},
		tao.AssocDelete{From: "catalog/audit/in", Type: "catalog/audit", To: "catalog/1"},
		tao.AssocDelete{From: "job", Type: inputs, To: "in"},
		tao.AssocDelete{From: "in", Type: inputs + "/back", To: "job"},
		tao.AssocChangeType{From: "job", Type: inputs, To: "in", NewType: "likes"},
		tao.AssocChangeType{From: "job", Type: "likes", To: "in", NewType: inputs},
	}
	for _, id := range []string{"in", "catalog/root", "catalog/audit/in", "catalog/type/T", "catalog/seen/x", "catalog/doubted", "catalog/spreading"} {
		calls = append(calls,
			tao.ObjectAdd{ID: id, Type: "user", Replace: true}, tao.ObjectUpdate{ID: id, Props: `{"a":1}`},
			tao.ObjectDelete{ID: id}, tao.ObjectHide{ID: id}, tao.ObjectPurge{ID: id})
	}
	before := f.commits()
	for _, call := range calls {
		_, err := f.db.Do(f.ctx, call)
		f.refused(err, tao.ErrForbidden, "reserved")
	}
	g, err := f.db.Graph(f.ctx)
	f.ok(err)
	f.refused(g.Update(f.ctx, func(tx *graph.Tx) error { return tx.Write(graph.DeleteVertex{ID: "in"}) }).Err, tao.ErrForbidden)
	equal(t, "commits", f.commits(), before)
}

func TestIDsThatATrailLeadsToAreTheUsers(t *testing.T) {
	f := audited(t)
	f.do(tao.ObjectAdd{ID: "catalog/1", Type: "user"}, tao.ObjectPurge{ID: "catalog/1"}, tao.ObjectHide{ID: "catalog/2"})
	equal(t, "events", f.trailLength(), 2)
	f.label("second")
	equal(t, "events", f.trailLength(), 3)
}

func TestSchemaChangesLeaveTheCatalogueAlone(t *testing.T) {
	f := audited(t)
	for _, text := range []string{
		`vertices: {catalog.entity: {properties: {a: {type: int, required: true}}}}`,
		`vertices: {catalog.entity: {indexes: [{name: one, on: [shelf], unique: true}]}}`,
		`vertices: {catalog.note: {indexes: [{name: names, on: [names], unique: true}]}}`,
		`vertices: {import.mysql: {properties: {a: {type: int, required: true}}}}`,
		`edges: {catalog/audit: {one_way: true, filters: [user]}}`,
		`edges: {catalog/audit: {one_way: true, tombstones: 1h}}`,
		`edges: {` + inputs + `: {properties: {a: {type: int, required: true}}}}`,
		`edges: {catalog.unused_so_far: {}}`,
		`edges: {likes: {inverse: catalog.unused_so_far}}`,
	} {
		schema, err := graph.ParseSchema(bytes.NewBufferString(text))
		f.ok(err)
		_, err = f.db.SchemaApply(f.ctx, schema)
		f.refused(err, tao.ErrForbidden, "reserved")
	}
	f.refused(f.db.IndexDrop(f.ctx, "catalog.entity", "names"), tao.ErrForbidden, "reserved")

	schema, err := f.db.SchemaGet(f.ctx)
	f.ok(err)
	other := f.tenant("other")
	for _, target := range []*fixture{f, other} {
		_, err = f.db.SchemaApply(target.ctx, schema)
		f.ok(err)
		target.upsert(entity("DataSet", "more"), process("another", []string{"more"}, nil))
	}
}

func TestTrailNamesWhoImportedAnEntityBeforeWhomItClaims(t *testing.T) {
	f := embedded(t)
	e := entity("DataSet", "in")
	e.GUID, e.CreatedBy = "in", "key 2 (boss)"
	_, err := f.Upsert(catalog.As(f.ctx, "key 1"), catalog.Upsert{Entities: []catalog.Entity{e}, Import: true})
	f.ok(err)
	trail, err := f.Audit(f.ctx, catalog.Audit{GUID: "in"})
	f.ok(err)
	equal(t, "the trail's user", trail.Events[0].User, "key 1 as key 2 (boss)")
	equal(t, "the entity's", f.get(catalog.Ref{GUID: "in"}).CreatedBy, e.CreatedBy)
}
