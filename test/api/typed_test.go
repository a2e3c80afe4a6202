package api

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

const typedSchema = `
vertices:
  part:
    properties: {n: {type: int}, w: {type: float, cardinality: list}}
    indexes: [{name: by_n, on: [n], ordered: true}]
edges:
  holds: {inverse: held_by, filters: [n], properties: {n: {type: int}}}
  lends: {}
`

// typedProps has a Long and two Floats, as Gremlin writes them.
func typedProps(n, padding int) tao.Props {
	return tao.Props(fmt.Sprintf(`{"n":%d,"w":[0.5,1.5],"pad":"%s"}#lA(ff)`, n, strings.Repeat("x", padding)))
}

// requirePlain checks that a reply has some of those properties, and no tags. With them it would not be JSON.
func requirePlain[T any](t *testing.T) func(T, error) {
	return func(reply T, err error) {
		t.Helper()
		require.NoError(t, err)
		text, err := json.Marshal(reply)
		require.NoError(t, err)
		require.Contains(t, string(text), `"w":[0.5,1.5]`)
		require.NotContains(t, string(text), "(ff)")
	}
}

func gathered[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// storedTags counts the elements that have each trailer.
func storedTags(ctx context.Context, t *testing.T, s store) map[string]int {
	counts := map[string]int{}
	for _, e := range must(gathered(s.ExportGraphWithTags(ctx)))(t) {
		counts[e.Tags]++
	}
	return counts
}

// addTyped adds edges that lie in a header, in blocks, and behind the stubs of storage and of the cache.
func addTyped(ctx context.Context, t *testing.T, s store, edgeType string) (elements int) {
	var calls []tao.Call
	for i := range 70 {
		id, padding := fmt.Sprint("p", i), []int{0, 0, 600, 5000}[i%4]
		calls = append(calls, tao.ObjectAdd{ID: id, Type: "part", Props: typedProps(i, padding)},
			tao.AssocAdd{From: "p0", Type: edgeType, To: id, Time: at(i), Props: typedProps(i%3, padding)})
	}
	for _, r := range must(s.Batch(ctx, tao.Batch{Calls: calls}))(t).Results {
		require.NoError(t, r.Err)
	}
	return len(calls)
}

func TestNoCallShowsTheTypesOfValues(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, typedSchema)
		start := must(s.AssocAdd(ctx, tao.AssocAdd{From: "p0", Type: "holds", To: "p0"}))(t).Token
		must(s.AssocRange(ctx, tao.AssocRange{From: "p1", Type: "held_by"}))(t) // so the log brings types into a cached list
		addTyped(ctx, t, s, "holds")

		all, include := tao.List{From: "p0", Type: "holds"}, &tao.Include{Object: true}
		for _, call := range []tao.Call{
			tao.ObjectGet{ID: "p0"},
			tao.ObjectGet{ID: "p3"},
			tao.ObjectFind{Find: graph.Find{Type: "part", Where: `{"n":{"gte":68}}`}},
			tao.ObjectFind{Find: graph.Find{Type: "part", Where: `{"w":1.5}`, Scan: true}},
			tao.AssocGet{From: "p0", Type: "holds", To: []string{"p1", "p2", "p3"}},
			tao.AssocRange{From: "p1", Type: "held_by"},
			tao.AssocRange{From: "p0", Type: "holds"},
			tao.AssocRange{From: "p0", Type: "holds", OldestFirst: true, Limit: 5},
			tao.AssocRange{From: "p0", Type: "holds", Where: `{"n":2}`},
			tao.AssocRange{From: "p0", Type: "holds", OrderBy: "n"},
			tao.AssocRange{From: "p0", Type: "holds", Include: include, ToWhere: `{"n":{"lt":9}}`},
			tao.AssocTimeRange{From: "p0", Type: "holds", High: at(9)},
			tao.AssocIntersect{Lists: []tao.List{all, all}, Include: include},
			tao.AssocUnion{Lists: []tao.List{all, all}},
			tao.AssocDifference{Lists: []tao.List{all, {From: "p1", Type: "holds"}}},
			tao.AssocFeed{From: "p1", Via: "held_by", Type: "holds", Include: include},
		} {
			for range 2 { // a miss and a hit
				r := must(s.Do(ctx, call))(t)
				requirePlain[[]any](t)([]any{r.Object, r.Assocs, r.Objects}, r.Err)
			}
		}
		equal(t, must(s.AssocCount(ctx, tao.AssocCount{From: "p0", Type: "holds", Where: `{"n":2}`}))(t), 23)
		requirePlain[[]graph.Element](t)(gathered(s.ExportGraph(ctx)))
		requirePlain[[]graph.Element](t)(gathered(s.ObjectExport(ctx, "p3")))
		requirePlain[[]tao.Assoc](t)(gathered(s.ExportEdges(ctx, "held_by")))

		must(s.AssocDelete(ctx, tao.AssocDelete{From: "p0", Type: "holds", To: "p3"}))(t)
		for commit, err := range s.Watch(ctx, start) {
			if changes := must(commit, err)(t).Changes; len(changes) > 0 {
				requirePlain[graph.Commit](t)(commit, nil)
				if changes[len(changes)-1].Kind == "assoc_delete" {
					break
				}
			}
		}
	})
}

func TestTheGraphShowsNoTypesOfValues(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	extend(t, db, typedSchema)
	addTyped(ctx, t, db, "holds")
	g := must(db.Graph(ctx))(t)
	list := graph.List{From: "p0", Type: "holds"}
	require.NoError(t, g.Update(ctx, func(tx *graph.Tx) error {
		requirePlain[[]graph.Vertex](t)(tx.Vertices(ctx, "p1", "p2"))
		requirePlain[[]graph.Page](t)(tx.Pages(ctx, graph.Window{List: list, Limit: 9}))
		requirePlain[[]graph.Edge](t)(gathered(tx.Edges(ctx, list)))
		requirePlain[[]graph.Edge](t)(tx.Between(ctx, "p0", "holds", "p3"))
		requirePlain[graph.Vertex](t)(tx.Vertex(ctx, "p1"))
		requirePlain[graph.Found](t)(tx.Find(ctx, graph.Find{Type: "part", Where: `{"n":1}`}))
		return nil
	}).Err)
}

func TestWritesKeepTheTypesOfValues(t *testing.T) {
	onOneServer(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, typedSchema)
		n := addTyped(ctx, t, s, "holds")
		for _, call := range []tao.Call{
			tao.ObjectUpdate{ID: "p1", Props: `{"more":1}`, Increment: `{"n":100}`},
			tao.AssocUpdate{From: "p2", Type: "held_by", To: "p0", Increment: `{"n":1}`, Time: at(99)},
			tao.AssocChangeType{From: "p0", Type: "holds", To: "p3", NewType: "lends"},
			tao.AssocAdd{From: "p0", Type: "holds", To: "p4", Time: at(4), IfNewer: true, Props: `{"n":0}`},
			tao.ObjectHide{ID: "p0"},
			tao.ObjectUnhide{ID: "p0"},
		} {
			r := must(s.Do(ctx, call))(t)
			require.NoError(t, r.Err)
			require.NotContains(t, r.Values, "#")
			if r.Job != "" {
				must(s.JobWait(ctx, r.Job))(t)
			}
		}
		must(s.TypeRename(ctx, graph.TypeRename{Type: "lends", NewName: "loans"}))(t)
		require.Equal(t, map[string]int{"lA(ff)": n}, storedTags(ctx, t, s))

		must(s.ObjectUpdate(ctx, tao.ObjectUpdate{ID: "p1", Props: `{"n":1}`}))(t)
		must(s.AssocUpdate(ctx, tao.AssocUpdate{From: "p0", Type: "holds", To: "p1", Props: `{"w":null}`}))(t)
		want := map[string]int{"lA(ff)": n - 2, ".A(ff)": 1, "l": 1}
		var backup bytes.Buffer
		must(s.Backup(ctx, &backup))(t)
		must(s.Restore(ctx, &backup, replacing))(t)
		require.Equal(t, want, storedTags(ctx, t, s))

		for props, says := range map[tao.Props]string{
			`{"n":1.5}#l`: "not valid JSON", `{"n":1}#ll`: "not valid JSON", `{"n":1.0}#d`: "single int",
		} {
			_, err := s.ObjectAdd(ctx, tao.ObjectAdd{ID: "bad", Type: "part", Props: props})
			wantError(t, err, tao.ErrInvalid, says)
		}
		extend(t, s, "edges: {rates: {filters: [grade]}}")
		_, err := s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "rates", To: "b", Props: `{"grade":"A"}#c`})
		wantError(t, err, tao.ErrInvalid, "is a filter")

		once := tao.AssocAdd{From: "a", Type: "rates", To: "b", Props: `{"grade":1}#l`, RequestID: "once"}
		must(s.AssocAdd(ctx, once))(t)
		must(s.AssocAdd(ctx, once))(t)
		once.Props = `{"grade":1}#b`
		_, err = s.AssocAdd(ctx, once)
		require.ErrorContains(t, err, "request_id")
	})
}

func TestTypesOfValuesCrossDatabasesAndMove(t *testing.T) {
	t.Parallel()
	db := open(t, testdb.MySQL(t), taograph.Options{})
	ctx := spreadInOne(t, db)
	must(db.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"part": {}}}))(t)
	n := addTyped(ctx, t, db, "follows")
	require.Empty(t, must(db.Check(ctx))(t).Problems) // which compares the two halves of each edge
	must(db.TenantMove(ctx, tenant.Move{Name: "wide", Shards: 2}))(t)
	require.Equal(t, map[string]int{"lA(ff)": n}, storedTags(ctx, t, db))
}
