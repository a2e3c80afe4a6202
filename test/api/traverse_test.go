package api

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestTraversalSteps(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		calls := []tao.Call{
			tao.ObjectAdd{ID: "b", Type: "user", Props: `{"age":30}`}, tao.ObjectAdd{ID: "c", Type: "note"},
			tao.AssocAdd{From: "a", Type: "viewed", To: "z"}, tao.AssocAdd{From: "z", Type: "friend", To: "y"},
		}
		for i, e := range []string{"ab", "ac", "bd", "cd", "cb", "da", "de"} { // newest first, with a cycle
			calls = append(calls, tao.AssocAdd{From: e[:1], Type: "follows", To: e[1:], Time: at(-i), Props: tao.Props(fmt.Sprintf(`{"w":%d}`, i))})
		}
		must(s.Batch(ctx, tao.Batch{Atomic: true, Calls: calls}))(t)
		a, hop := graph.From("a"), graph.From().Out("follows")
		for want, traversal := range map[string]graph.Traversal{
			"[d d b] 3":                         a.Out("follows").Out("follows"),
			"[d b] 2":                           a.Repeat(2, hop).Dedup(),
			"[[a b d] [a c d] [a c b]] 3":       a.Repeat(2, hop).Paths(),
			"[{d 2}] 3":                         a.Repeat(2, hop).Rank(1),
			"[{d 2}] 2":                         a.Out("follows").Remember("known").Out("follows").Except("known").Rank(0),
			"[b c d] 3":                         a.Both("follows"),
			"[d d] 2":                           a.Repeat(2, hop).Then(graph.Step{Limit: 2}),
			"[d] 1":                             a.In("follows"),
			"[b c d a e] 5":                     a.Within(0, hop.Dedup()),
			"[[a b d e] [a c d e] [a c b d]] 3": a.Repeat(3, hop.SimplePath()).Paths(),
			"[b] 1":                             a.Out("follows").Has("user", `{"age":{"gte":18}}`),
			"[c] 1":                             a.Then(graph.Step{Hop: graph.Hop{Out: []string{"follows"}, Where: `{"w":1}`}}),
			"[b z] 2":                           a.Then(graph.Step{Hop: graph.Hop{Out: []string{"follows", "viewed"}, Newest: 1}}),
			"[y] 1":                             a.Out("viewed").Both("friend"),
			"[] 0":                              graph.From("nobody").Out("follows"),
		} {
			r := must(s.Traverse(ctx, tao.Traverse{Traversal: traversal}))(t)
			got := map[string]string{"": fmt.Sprint(r.IDs), "paths": fmt.Sprint(r.Paths), "rank": fmt.Sprint(r.Ranks)}[traversal.Return]
			got = fmt.Sprint(got, " ", r.Count)
			if got != want {
				t.Errorf("%+v gave %s, want %s", traversal, got, want)
			}
		}

		// Counting paths costs their edges, not their number.
		r := must(s.Traverse(ctx, tao.Traverse{Traversal: a.Repeat(100, hop).Count()}))(t)
		equal(t, r.Count > 1<<40 && r.Visited <= 700, true)
		endless := a.Within(0, graph.From().Both("friend", "follows").Then(graph.Step{Limit: 2}))
		endless.Budget = 500
		for says, traversal := range map[string]graph.Traversal{"budget of 500": endless, "64 bits": a.Repeat(999, hop), "set limit": a.Repeat(100, hop)} {
			_, err := s.Traverse(ctx, tao.Traverse{Traversal: traversal})
			wantError(t, err, tao.ErrTooLarge, says)
		}
		for says, traversal := range map[string]graph.Traversal{
			`step 2: unknown edge type "likes"`: a.Dedup().Out("likes"),
			"one_way":                           a.In("viewed"),
			"exactly one":                       a.Then(graph.Step{Dedup: true, Limit: 1}),
			`remembers a set "x"`:               a.Except("x"),
			"needs a hop":                       a.Within(0, graph.From().Dedup()),
			"start holds":                       hop,
		} {
			_, err := s.Traverse(ctx, tao.Traverse{Traversal: traversal})
			wantError(t, err, tao.ErrInvalid, says)
		}

		for want, route := range map[string]graph.Route{
			"abde": {From: "a", To: "e", Hop: graph.Hop{Out: []string{"follows"}}},
			"acde": {From: "a", To: "e", Hop: graph.Hop{Out: []string{"follows"}, Where: `{"w":{"gt":0,"lt":7}}`, Newest: 2}, MaxDepth: 3},
			"eda":  {From: "e", To: "a", Hop: graph.Hop{Both: []string{"follows"}}},
			"dazy": {From: "d", To: "y", Hop: graph.Hop{Out: []string{"follows", "viewed", "friend"}}},
			"a":    {From: "a", To: "a", Hop: graph.Hop{Out: []string{"follows"}}},
			"":     {From: "a", To: "e", Hop: graph.Hop{Out: []string{"follows"}}, MaxDepth: 2},
		} {
			equal(t, strings.Join(must(s.ShortestPath(ctx, tao.ShortestPath{Route: route}))(t), ""), want)
		}
	})
}

func TestSupernodeIsReadOnlyWhenItMustBe(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	calls := []tao.Call{follow("fan7", "x"), follow("x", "star"), follow("fan7", "star")}
	for i := range 7100 {
		calls = append(calls, follow("star", fmt.Sprint("fan", i)))
	}
	must(db.Batch(ctx, tao.Batch{Calls: calls}))(t)
	reads := func() uint64 { stats := db.Figures()[0]; return stats.Hits + stats.Misses }

	all := graph.From("star").Out("follows").Count()
	equal(t, must(db.Traverse(ctx, tao.Traverse{Traversal: all}))(t).Count, 7100)
	all.Budget = 7099
	before := reads()
	_, err := db.Traverse(ctx, tao.Traverse{Traversal: all})
	wantError(t, err, tao.ErrTooLarge, "budget")
	equal(t, reads()-before, 1)

	route := graph.Route{From: "star", To: "x", Hop: graph.Hop{Out: []string{"follows"}}, Effort: graph.Effort{Budget: 10}}
	equal(t, fmt.Sprint(must(db.ShortestPath(ctx, tao.ShortestPath{Route: route}))(t)), "[star fan7 x]")

	before = reads()
	mutual := must(db.AssocIntersect(ctx, tao.AssocIntersect{Lists: []tao.List{{From: "star", Type: "follows"}, {From: "star", Type: "followed_by"}}}))(t)
	equal(t, peers(mutual.Assocs), "fan7")
	equal(t, reads()-before, 4) // two counts, the short list, and one look into the long one
}

// plainGraph is adjacency lists, walked one path at a time.
type plainGraph struct{ out, in map[string][]string }

func (g plainGraph) walk(from string, hops []map[string][]string, visit func(end string)) {
	if len(hops) == 0 {
		visit(from)
		return
	}
	for _, next := range hops[0][from] {
		g.walk(next, hops[1:], visit)
	}
}

func (g plainGraph) distances(from string) map[string]int {
	distances := map[string]int{from: 0}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.out[queue[0]] {
			if _, seen := distances[next]; !seen {
				distances[next], queue = distances[queue[0]]+1, append(queue, next)
			}
		}
	}
	return distances
}

func TestBulkTraversalsOfPublicDataEqualAPlainWalk(t *testing.T) {
	file := func(t *testing.T, name string) []byte { return must(os.ReadFile(testdb.PublicData(t, name)))(t) }
	t.Run("grateful-dead", func(t *testing.T) {
		t.Parallel()
		var edges []tao.AssocAdd
		var graphML struct {
			Edges []struct {
				ID   string `xml:"id,attr"`
				From string `xml:"source,attr"`
				To   string `xml:"target,attr"`
			} `xml:"graph>edge"`
		}
		require.NoError(t, xml.Unmarshal(file(t, "tinkerpop/grateful-dead.xml"), &graphML))
		require.Len(t, graphML.Edges, 8049)
		for _, e := range graphML.Edges { // all labels as one type, in which the parallel edges count
			edges = append(edges, tao.AssocAdd{From: e.From, Type: "edge", To: e.To, Key: e.ID})
		}
		compareWalks(t, testdb.MySQL(t), "{multiplicity: multi}", edges, "89", "13", "1", "526")
	})
	t.Run("Wiki-Vote", func(t *testing.T) {
		t.Parallel()
		var edges []tao.AssocAdd
		for line := range strings.Lines(string(file(t, "edges/Wiki-Vote.txt"))) {
			if ends := strings.Fields(line); len(ends) == 2 && ends[0] != "#" {
				edges = append(edges, tao.AssocAdd{From: ends[0], Type: "edge", To: ends[1]})
			}
		}
		require.Len(t, edges, 103689)
		compareWalks(t, folder(t), "{}", edges, "2565", "30")
	})
}

func compareWalks(t *testing.T, location, declaration string, edges []tao.AssocAdd, starts ...string) {
	ctx, s := t.Context(), remote(t, open(t, location, taograph.Options{}))
	prepare(ctx, t, s)
	extend(t, s, "edges: {edge: "+declaration+"}")
	g := plainGraph{map[string][]string{}, map[string][]string{}}
	for chunk := range slices.Chunk(edges, 10000) {
		var calls []tao.Call
		for _, e := range chunk {
			calls, g.out[e.From], g.in[e.To] = append(calls, e), append(g.out[e.From], e.To), append(g.in[e.To], e.From)
		}
		must(s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true}))(t)
	}
	traverse := func(traversal graph.Traversal) graph.Traversed {
		return must(s.Traverse(ctx, tao.Traverse{Traversal: traversal}))(t)
	}
	for _, start := range starts {
		paths, total := map[string]int64{}, int64(0)
		g.walk(start, []map[string][]string{g.out, g.in, g.out}, func(end string) { paths[end], total = paths[end]+1, total+1 })
		var want []graph.Rank
		for _, id := range slices.Sorted(maps.Keys(paths)) {
			want = append(want, graph.Rank{ID: id, Paths: paths[id]})
		}
		slices.SortStableFunc(want, func(a, b graph.Rank) int { return cmp.Compare(b.Paths, a.Paths) })
		ranked := traverse(graph.From(start).Out("edge").In("edge").Out("edge").Rank(0))
		equal(t, ranked.Count, total)
		equal(t, slices.Equal(ranked.Ranks, want), true)

		twoHops := 0
		g.walk(start, []map[string][]string{g.out, g.out}, func(string) { twoHops++ })
		equal(t, len(traverse(graph.From(start).Out("edge").Out("edge").Paths()).Paths), twoHops)

		distances := g.distances(start)
		reached := traverse(graph.From(start).Within(0, graph.From().Out("edge").Except("start").Dedup())).IDs
		equal(t, len(reached), len(distances)-1)
		for i, id := range reached {
			equal(t, distances[id] >= distances[reached[max(0, i-1)]] && distances[id] > 0, true)
		}
		for i, to := range slices.Sorted(maps.Keys(g.in)) {
			if i%50 != 0 {
				continue
			}
			path := must(s.ShortestPath(ctx, tao.ShortestPath{Route: graph.Route{From: start, To: to, Hop: graph.Hop{Out: []string{"edge"}}}}))(t)
			if distance, reachable := distances[to]; reachable != (path != nil) || (reachable && (len(path) != distance+1 || path[0] != start || path[distance] != to)) {
				t.Fatalf("from %s to %s at distance %d, the path is %v", start, to, distance, path)
			}
			for j := 1; j < len(path); j++ {
				equal(t, slices.Contains(g.out[path[j-1]], path[j]), true)
			}
		}
	}
}
