package api

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func applySchema(ctx context.Context, t *testing.T, s store, file string) string {
	t.Helper()
	return strings.Join(must(s.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(file)))(t)))(t), "; ")
}

func TestDropAndRenameReachTheCaches(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		start := must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{
			tao.ObjectAdd{ID: "ann", Type: "user"}, tao.ObjectAdd{ID: "memo", Type: "note"},
			follow("ann", "memo"), tao.AssocAdd{From: "ann", Type: "blocks", To: "bob"},
		}}))(t).Token
		for _, name := range []string{"follows", "blocks"} {
			must(s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Type: name, Cluster: "hot"}))(t)
			equal(t, count(ctx, t, s, "ann", name), 1)
		}
		must(s.ObjectGet(ctx, tao.ObjectGet{ID: "ann"}))(t)
		must(s.ObjectGet(ctx, tao.ObjectGet{ID: "memo"}))(t)

		must(s.TypeRename(ctx, graph.TypeRename{Type: "follows", NewName: "reads"}))(t)
		must(s.TypeRename(ctx, graph.TypeRename{Type: "user", NewName: "person"}))(t)
		equal(t, must(s.TypeDrop(ctx, graph.TypeDrop{Type: "blocks"}))(t).Job, "")
		must(s.TypeDrop(ctx, graph.TypeDrop{Type: "note"}))(t)

		equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: "ann"}))(t).Type, "person")
		wantError(t, failure(s.ObjectGet(ctx, tao.ObjectGet{ID: "memo"})), tao.ErrNotFound)
		equal(t, count(ctx, t, s, "ann", "reads"), 1)
		equal(t, count(ctx, t, s, "memo", "followed_by"), 1)
		for _, name := range []string{"follows", "blocks", "blocked_by"} {
			wantError(t, failure(s.AssocCount(ctx, tao.AssocCount{From: "ann", Type: name})), tao.ErrInvalid, "unknown edge type")
		}
		equal(t, fmt.Sprint(must(s.TenantList(ctx))(t)[0].Routes), "map[reads:hot]")

		applySchema(ctx, t, s, "edges: {blocks: {}}")
		equal(t, count(ctx, t, s, "ann", "blocks"), 0)
		must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "blocks", To: "end"}))(t)
		equal(t, changesUntil(ctx, t, s, graph.WatchSelection{After: start, Types: []string{"blocks", "followed_by"}}),
			"type_rename follows reads; type_drop blocks")
	})
}

func TestObjectsOfADroppedTypeAreMissingBeforeTheyAreFreed(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	a, b := open(t, url, taograph.Options{}), open(t, url, taograph.Options{})
	prepare(ctx, t, a)
	calls := []tao.Call{follow("ann", "note8999")}
	for i := range 9000 { // more than the call's own steps free
		calls = append(calls, tao.ObjectAdd{ID: fmt.Sprintf("note%04d", i), Type: "note"})
	}
	written := must(a.Batch(ctx, tao.Batch{Calls: calls}))(t).Token
	must(b.ObjectGet(ctx, tao.ObjectGet{ID: "note8999", Consistency: tao.Consistency{After: []tao.Token{written}}}))(t)

	dropped := must(a.TypeDrop(ctx, graph.TypeDrop{Type: "note"}))(t)
	for _, c := range []tao.Consistency{{Strong: true}, {After: []tao.Token{dropped.Token}}} {
		wantError(t, failure(b.ObjectGet(ctx, tao.ObjectGet{ID: "note8999", Consistency: c})), tao.ErrNotFound)
	}
	equal(t, must(must(b.Reader(ctx))(t).Vertices(ctx, "note8999"))(t)[0].Type, "")
	equal(t, must(b.JobWait(ctx, dropped.Job))(t).State, graph.JobDone)
	equal(t, len(must(b.CheckCaches(ctx))(t).Problems), 0)
	for c, err := range must(a.KCV(ctx))(t).Scan(ctx, layout.EdgeStore, "note", "note8999") {
		t.Fatalf("%q is left, %v", c.Key, err)
	}
}

// Two processes drop, rename and declare types that lie in different databases, and each at once writes and reads
// by the names that the other has just changed.
func TestRandomDropsAndRenamesAcrossDatabasesAgreeWithModel(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	processes := []*taograph.DB{open(t, url, taograph.Options{}), open(t, url, taograph.Options{})}
	ctx := spreadInOne(t, processes[0])
	random := rand.New(rand.NewPCG(*seed, 18))
	names := []string{"a", "b", "c", "d"}
	model := map[string]map[[2]string]bool{}
	for round := range 24 {
		one, other := processes[round%2], processes[1-round%2]
		name, newName := names[random.IntN(len(names))], names[random.IntN(len(names))]
		switch {
		case model[name] == nil:
			databases := []string{"0", "1", "1, 2", "0, 1, 2"}[random.IntN(4)]
			applySchema(ctx, t, one, fmt.Sprintf("edges: {%s: {databases: [%s], ttl: 1000h, tombstones: 1h}}", name, databases))
			model[name] = map[[2]string]bool{}
		case random.IntN(3) == 0:
			must(one.TypeDrop(ctx, graph.TypeDrop{Type: name}))(t)
			delete(model, name)
		case model[newName] == nil:
			must(one.TypeRename(ctx, graph.TypeRename{Type: name, NewName: newName}))(t)
			model[newName] = model[name]
			delete(model, name)
		case name != newName:
			for _, pair := range [][2]string{{name, "spare"}, {newName, name}, {"spare", newName}} {
				must(one.TypeRename(ctx, graph.TypeRename{Type: pair[0], NewName: pair[1]}))(t)
			}
			model[name], model[newName] = model[newName], model[name]
		}
		for _, name := range slices.Sorted(maps.Keys(model)) {
			from, to := fmt.Sprint("id", random.IntN(4)), fmt.Sprint("id", random.IntN(9))
			held := func() (n int64) {
				for edge := range model[name] {
					if edge[0] == from {
						n++
					}
				}
				return n
			}
			if random.IntN(2) == 0 {
				strong := tao.AssocCount{From: from, Type: name, Consistency: tao.Consistency{Strong: true}}
				equal(t, must(other.AssocCount(ctx, strong))(t), held())
			}
			written := must(other.AssocAdd(ctx, tao.AssocAdd{From: from, Type: name, To: to}))(t)
			equal(t, written.Created, !model[name][[2]string{from, to}])
			model[name][[2]string{from, to}] = true
			equal(t, count(ctx, t, one, from, name, written.Token), held())
		}
	}
	stats := must(processes[1].Stats(ctx))(t)
	for _, name := range names {
		equal(t, stats.Edges[name], int64(len(model[name])))
	}
}

func TestADatabaseGoesOnWorkingOnceItsLastTypeIsDropped(t *testing.T) {
	t.Parallel()
	db := open(t, folder(t), taograph.Options{})
	ctx := tenant.With(t.Context(), "wide")
	must(db.TenantCreate(ctx, tenant.Spec{Name: "wide", Databases: []string{tenant.MainDatabase, tenant.MainDatabase}}))(t)
	prepare(ctx, t, db)
	for range 2 {
		var tokens []tao.Token
		applySchema(ctx, t, db, "edges: {sent: {databases: [0, 1], inverse: got}}")
		for i := range 8 {
			tokens = append(tokens, must(db.AssocAdd(ctx, tao.AssocAdd{From: fmt.Sprint(i), Type: "sent", To: "x"}))(t).Token)
		}
		equal(t, count(ctx, t, db, "x", "got"), 8)
		must(db.TypeDrop(ctx, graph.TypeDrop{Type: "sent"}))(t)
		equal(t, must(db.Graph(ctx))(t).TrimLog(ctx, time.Now().Add(time.Hour)), nil)
		for _, token := range tokens { // both logs are still trimmed
			for at := range token.Positions() {
				for _, err := range db.Watch(ctx, at.Token()) {
					wantError(t, err, tao.ErrTokenLost)
				}
			}
		}
	}
}

func TestAStatedZeroRemovesASetting(t *testing.T) {
	onOneServer(t, func(t *testing.T, s store) {
		ctx := t.Context()
		const all = "edges: {sent: {tombstones: 1h, ttl: 1h, keep_newest: 5, private: true}, made: {owns: true}, " +
			"liked: {rankings: [{list: liked}]}}"
		applySchema(ctx, t, s, all)
		equal(t, applySchema(ctx, t, s, "edges: {sent: {tombstones: null}, made: {}, liked: null}"), "")
		applySchema(ctx, t, s, "edges: {sent: {tombstones: 0s, ttl: 0, keep_newest: 0, private: false}, made: {owns: false}, liked: {rankings: []}}")
		stored := must(s.SchemaGet(ctx))(t)
		for _, name := range []string{"sent", "made", "liked"} {
			equal(t, fmt.Sprint(stored.Edges[name]), fmt.Sprint(graph.EdgeType{}))
		}
		removal := graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Tombstones: graph.NoTombstones}}}
		equal(t, fmt.Sprint(must(s.SchemaApply(ctx, removal))(t)), "[removed tombstones from follows]")
	})
}

func TestAPropertyIsCheckedInEveryDatabase(t *testing.T) {
	t.Parallel()
	s := remote(t, open(t, folder(t), taograph.Options{}))
	ctx := spreadInOne(t, s)
	from, to := apart("follows", 2, 1)
	must(s.AssocAdd(ctx, tao.AssocAdd{From: from, Type: "follows", To: to, Props: `{"n":"ten"}`}))(t)
	declared := graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Properties: map[string]graph.Property{"n": {Type: "int"}}}}}
	wantError(t, failure(s.SchemaApply(ctx, declared)), tao.ErrConflict, from, to, "a single int")
	must(s.AssocUpdate(ctx, tao.AssocUpdate{From: from, Type: "follows", To: to, Props: `{"m":1}`}))(t)
	must(s.AssocUpdate(ctx, tao.AssocUpdate{From: from, Type: "follows", To: to, Props: `{"n":10}`}))(t)
	equal(t, fmt.Sprint(must(s.SchemaApply(ctx, declared))(t)), "[declared the property follows.n]")
}

func regionFollowsChangesOfTypes(t *testing.T, r *testdb.Replication, database string) {
	ctx := t.Context()
	primary, further, _ := twoRegions(t, r, database)
	prepare(ctx, t, primary)
	must(further.Batch(ctx, tao.Batch{Calls: []tao.Call{follow("a", "b"), tao.ObjectAdd{ID: "memo", Type: "note"}}}))(t)
	equal(t, count(ctx, t, further, "a", "follows"), 1)
	must(further.ObjectGet(ctx, tao.ObjectGet{ID: "memo"}))(t)

	must(further.TypeDrop(ctx, graph.TypeDrop{Type: "note"}))(t)
	must(further.TypeDrop(ctx, graph.TypeDrop{Type: "blocks"}))(t)
	must(further.TypeRename(ctx, graph.TypeRename{Type: "follows", NewName: "blocks"}))(t)
	reader := further.dial(t, "") // which has no token
	equal(t, count(ctx, t, reader, "a", "blocks"), 1)
	wantError(t, failure(reader.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows"})), tao.ErrInvalid)
	wantError(t, failure(reader.ObjectGet(ctx, tao.ObjectGet{ID: "memo"})), tao.ErrNotFound)
}
