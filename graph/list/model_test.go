package list_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

type generator struct {
	*rand.Rand
	now int64
}

var kinds = []string{`null`, `true`, `-1.5`, `0`, `256`, `"a"`, `"a\u0000\u0001"`}

func (g *generator) peer() string {
	return list.JoinPeer(fmt.Sprint("p", g.IntN(40)), fmt.Sprint(g.IntN(6)))
}

func (g *generator) edge() list.Edge {
	g.now += g.Int64N(2)
	e := list.Edge{Place: list.Place{Time: g.now, Peer: g.peer()}, Updated: g.now, Version: 1 + g.Uint64N(300)}
	if g.IntN(4) == 0 {
		e.Time = g.Int64N(g.now+5) - 5
	}
	padding := 0
	if g.IntN(15) == 0 {
		padding = g.IntN(2500)
	}
	e.Props = fmt.Sprintf(`{"kind":%s,"pad":"%s"}`, kinds[g.IntN(len(kinds))], strings.Repeat("x", padding))
	return e
}

// edges returns changes, of which so many in ten are deletes.
func (g *generator) edges(n, deletes int) []list.Edge {
	picked := map[string]bool{}
	var edges []list.Edge
	for range n {
		e := g.edge()
		if g.IntN(10) < deletes {
			e.Version = 0
		}
		if !picked[e.Peer] {
			picked[e.Peer] = true
			edges = append(edges, e)
		}
	}
	return edges
}

func (g *generator) query() lookup.Query {
	q := lookup.Query{Kind: lookup.Range, Window: list.Newest(1 + g.IntN(1<<g.IntN(8))), Multi: true}
	if g.IntN(2) == 0 {
		q.Low = g.Int64N(g.now + 1)
		q.High = []int64{q.Low - 2 + g.Int64N(g.now+1), list.NoHigh}[g.IntN(2)]
		q.Low = []int64{q.Low, q.Low, list.NoLow}[g.IntN(3)]
	}
	if g.IntN(4) == 0 {
		id, _ := list.SplitPeer(g.peer())
		q.Kind, q.Peers, q.Limit = lookup.Get, []string{g.peer(), id}[g.IntN(2):], g.IntN(4)
		return q
	}
	q.Oldest = g.IntN(2) == 0
	q.Offset = g.IntN(2) * g.IntN(100)
	switch g.IntN(4) {
	case 0:
		q.Order = byKind
		q.High, q.Low = list.NoHigh, list.NoLow
	case 1:
		q.Where = []list.Filter{{ID: byKind.ID, Field: byKind.Field, Key: byKind.KeyOf(g.edge())}}
		q.Offset /= 8
	}
	q.Counted = g.IntN(2) == 0
	if !q.Ordered() && g.IntN(4) == 0 {
		q.Kind = lookup.Count
	}
	if g.IntN(3) == 0 {
		e := g.edge()
		q.After = list.Place{Time: g.Int64N(g.now + 1), Peer: e.Peer}
		q.AfterKey = byKind.KeyOf(e)
	}
	return q
}

// plainAnswer answers from a map.
func plainAnswer(model map[string]list.Edge, q lookup.Query) (a lookup.Answer) {
	edges := slices.Collect(maps.Values(model))
	edges = slices.DeleteFunc(edges, func(e list.Edge) bool { return len(q.Where) > 0 && byKind.KeyOf(e) != q.Where[0].Key })
	a.Count = uint64(len(edges))
	edges = slices.DeleteFunc(edges, func(e list.Edge) bool { return e.Time > q.High || e.Time < q.Low })
	if q.Counts() {
		a.Count = uint64(len(edges))
	}
	if q.Kind == lookup.Count {
		return a
	}
	if q.Kind == lookup.Get {
		slices.SortFunc(edges, func(a, b list.Edge) int { return cmp.Compare(a.Peer, b.Peer) })
		for _, peer := range q.Peers {
			found := slices.DeleteFunc(slices.Clone(edges), func(e list.Edge) bool { return e.Peer != peer && !strings.HasPrefix(e.Peer, peer+"\x00") })
			a.Edges += list.Pack(found[:min(len(found), cmp.Or(q.Limit, len(found)))])
		}
		return a
	}
	keys := map[string]string{}
	for _, e := range edges {
		if q.Ordered() {
			keys[e.Peer] = byKind.KeyOf(e)
		}
	}
	direction := 1
	if q.Oldest {
		direction = -1
	}
	if !q.Ordered() {
		q.AfterKey = ""
	}
	edges = slices.DeleteFunc(edges, func(e list.Edge) bool {
		return q.After.Peer != "" && direction*cmp.Or(cmp.Compare(keys[e.Peer], q.AfterKey), e.Compare(q.After)) <= 0
	})
	slices.SortFunc(edges, func(a, b list.Edge) int {
		return direction * cmp.Or(cmp.Compare(keys[a.Peer], keys[b.Peer]), a.Compare(b.Place))
	})
	edges = edges[min(q.Offset, len(edges)):]
	a.More = len(edges) > q.Limit
	edges = edges[:min(q.Limit, len(edges))]
	if q.Oldest {
		slices.Reverse(edges)
	}
	a.Edges = list.Pack(edges)
	return a
}

func TestAListEqualsItsModelAsBlocksSplitAndMerge(t *testing.T) {
	list.SmallBlocks(t)
	for seed := range uint64(6) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		r := newRow(t, types.Index{ID: byKind.ID, Name: byKind.Field})
		if seed%2 == 0 {
			r.startInFormat1(g.edges(200, 0), &byKind)
		}
		versions := map[uint64]map[string]list.Edge{r.header.Version: maps.Clone(r.model)}
		write := func(deletes int) {
			c := r.write(t, g.edges(1<<g.IntN(7), deletes), g.IntN(2)*g.IntN(10))
			versions[r.header.Version] = maps.Clone(r.model)
			delta, ok := list.DecodeDelta(c.Note)
			require.True(t, ok)
			for _, v := range delta.Views {
				where := []list.Filter{{Key: string(v.View[1:])}}
				require.Equal(t, plainAnswer(r.model, lookup.Query{Kind: lookup.Get, Where: where}).Count, v.Count)
			}
		}
		for step := range 100 {
			deletes := 1 + 9*(step/25%2)
			write(deletes)
			r.check(t)
			for i := range 5 {
				r.afterRound = func() {
					if i == 0 && step%4 == 0 && r.rounds < 5 {
						write(deletes)
					}
				}
				q := g.query()
				got := r.ask(t, q)
				want := plainAnswer(versions[got.Version], q)
				want.Version = got.Version
				require.Equal(t, want, got, "seed %d, step %d, %+v", seed, step, q)
			}
		}
		var all []list.Edge
		for peer := range r.model {
			all = append(all, list.Edge{Place: list.Place{Peer: peer}})
		}
		r.write(t, all, 0)
		require.Empty(t, r.columns)
		require.Empty(t, r.header.Data)
	}
}

func TestAScanInStepsMissesNoEdgeThatStays(t *testing.T) {
	list.SmallBlocks(t)
	for seed := range uint64(10) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 3))}
		r := newRow(t)
		if edges := g.edges(300, 0); seed%2 == 0 {
			r.startInFormat1(edges, nil)
		} else {
			r.write(t, edges, 0)
		}
		unseen := maps.Clone(r.model)
		for cells := []kcv.Entry{{Value: r.header.Data}}; len(cells) > 0; {
			_, err := list.Cell{Entry: cells[0]}.EachEdge(func(e list.Edge) bool {
				delete(unseen, e.Peer)
				return true
			})
			require.NoError(t, err)
			changes := g.edges(8, 6)
			for _, e := range changes {
				delete(unseen, e.Peer)
			}
			r.write(t, changes, 20)
			cells = r.slice(kcv.Slice{Start: cells[0].Column + "\x00", End: list.ByPeer, Limit: 1})
		}
		require.Empty(t, unseen, "seed %d", seed)
	}
}
