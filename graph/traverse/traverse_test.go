package traverse

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// tree is a graph in which the id n leads to 10n, 10n+1 and 10n+2. It counts its reads.
type tree struct {
	reads, queries int
	cached         bool
	props          string
	failOn         string
}

var errRead = errors.New("the read failed")

func (g *tree) Holds([]lookup.Query) bool { return g.cached }

func (g *tree) Read(_ context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	g.reads++
	g.queries += len(queries)
	for i, q := range queries {
		if q.ID == g.failOn {
			return errRead
		}
		var edges []list.Edge
		for j := range 3 {
			edges = append(edges, list.Edge{Place: list.Place{Peer: q.ID + strconv.Itoa(j)}, Version: 1})
		}
		answers[i] = lookup.Answer{Count: 3, Edges: list.Pack(edges)}
		if q.Kind == lookup.Vertex {
			answers[i] = lookup.Answer{Vertex: layout.Vertex{Label: 1, Props: g.props}}
		}
	}
	return nil
}

func (g *tree) run(ctx context.Context, starts int, steps ...Step) (ids []string, err error) {
	set, err := types.Decode(`{"format":2,"labels":[{"id":1,"name":"n"}]}`)
	if err != nil {
		return nil, err
	}
	schema := func(context.Context) (*types.View, error) { return set.Fixed(), nil }
	err = Within(ctx, Graph{g, schema}, Limits{}, func(s *Scope) error {
		var start []Traverser
		for i := range starts {
			start = append(start, s.Start(&Vertex{ID: strconv.Itoa(i + 1)}))
		}
		return Drain(Chain(steps...)(s, s.Of(start...)), func(batch []Traverser) error {
			for _, t := range batch {
				ids = append(ids, slices.Repeat([]string{t.Value.(*Vertex).ID}, int(t.Bulk))...)
			}
			return nil
		})
	})
	return ids, err
}

var out = (&Hop{
	Lists: func(*types.Set) ([]List, error) { return []List{{Side: types.Side{Edge: &types.Edge{ID: 2}}}}, nil },
	High:  list.NoHigh, Low: list.NoLow,
}).Open

// local runs a child for each traverser.
func local(child ...Step) Step {
	return FlatMap(func(s *Scope, t Traverser) (Stream, error) { return Chain(child...)(s, s.Of(t)), nil })
}

func TestChildrenShareTheirReads(t *testing.T) {
	want, err := new(tree).run(t.Context(), 200, out, out, out)
	require.NoError(t, err)
	require.Len(t, want, 200*27)
	for name, step := range map[string]Step{"flat": local(out, out, out), "nested": local(out, local(out, local(out)))} {
		g := new(tree)
		got, err := g.run(t.Context(), 200, step)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
		assert.Equal(t, 200*13, g.queries, name)
		assert.Less(t, g.reads, 30, name)
	}
}

func TestChildrenThatHitTheCacheNeedNoWorkers(t *testing.T) {
	_, err := (&tree{cached: true}).run(t.Context(), 50, local(out), Transform(func(s *Scope, batch []Traverser) ([]Traverser, error) {
		assert.Empty(t, s.workers.all)
		return batch, nil
	}))
	require.NoError(t, err)
}

func TestWorkersEndWithTheirRun(t *testing.T) {
	_, err := (&tree{failOn: "771"}).run(t.Context(), 100, local(out, local(out)))
	require.ErrorIs(t, err, errRead)
	panics := Filter(func(_ *Scope, t *Traverser) (bool, error) {
		if t.Value.(*Vertex).ID == "7712" {
			panic("a bug")
		}
		return true, nil
	})
	assert.PanicsWithValue(t, "a bug", func() { _, _ = new(tree).run(t.Context(), 100, local(out, local(out, panics))) })
	stacks := make([]byte, 1<<20)
	assert.NotContains(t, string(stacks[:runtime.Stack(stacks, true)]), "(*Run).worker")
}

func TestALimitReadsOnlyWhatItNeeds(t *testing.T) {
	g := new(tree)
	got, err := g.run(t.Context(), 1000, out, Merge, out, Merge, out, Range(0, 2, false))
	require.NoError(t, err)
	assert.Equal(t, []string{"1000", "1001"}, got)
	assert.LessOrEqual(t, g.queries, 6)

	g = new(tree)
	got, err = g.run(t.Context(), 1000, Repeat{Body: out, Emit: Always}.Open, Range(0, 2, false))
	require.NoError(t, err)
	assert.Equal(t, []string{"10", "11"}, got)
	assert.LessOrEqual(t, g.queries, 6)
}

func TestARangeSplitsBulks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		bulks := random.Perm(6)
		weigh := Transform(func(_ *Scope, batch []Traverser) ([]Traverser, error) {
			for i, t := range batch {
				n, _ := strconv.Atoi(t.Value.(*Vertex).ID)
				batch[i].Bulk = int64(1 + bulks[n-1])
			}
			return batch, nil
		})
		all, err := new(tree).run(t.Context(), 6, weigh)
		require.NoError(t, err)
		low := random.IntN(25)
		high := low + random.IntN(10)
		got, err := new(tree).run(t.Context(), 6, weigh, Range(int64(low), int64(high), false))
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(all[min(low, len(all)):min(high, len(all))]), fmt.Sprint(got))
	}
}

func TestGatheredVerticesDoNotKeepTheirProperties(t *testing.T) {
	g := &tree{props: strings.Repeat("x", 16<<10)}
	read := Filter(func(s *Scope, t *Traverser) (bool, error) {
		o, err := s.Object(t.Value.(*Vertex))
		return err == nil && o.Props == g.props, err
	})
	lease := memory.NewBudget(64 << 20).Lease("t")
	got, err := g.run(memory.With(t.Context(), lease), 10_000, read, Barrier, read)
	require.NoError(t, err)
	assert.Len(t, got, 10_000)
	assert.Zero(t, lease.Taken())
}

func TestAnEndlessRepeatEndsWithItsBudgetOrItsCaller(t *testing.T) {
	_, err := new(tree).run(t.Context(), 1, Repeat{Body: out}.Open)
	require.ErrorIs(t, err, fault.TooLarge)
	ctx, cancel := context.WithCancel(t.Context())
	_, err = new(tree).run(ctx, 1, Repeat{Body: Filter(func(_ *Scope, t *Traverser) (bool, error) {
		if t.Loop.Count == 100 {
			cancel()
		}
		return true, nil
	})}.Open)
	require.ErrorIs(t, err, context.Canceled)
}

func TestAnEdgeHasOneID(t *testing.T) {
	follows, friend := &types.Edge{Name: "a/b", Inverse: "by"}, &types.Edge{Name: "f", Symmetric: true}
	e := Edge{From: "x%2F", To: "y/z", Key: "k", Type: follows}
	assert.Equal(t, e.ID(), (&Edge{From: e.To, To: e.From, Key: "k", Type: follows, Inverse: true}).ID())
	assert.Equal(t, "a/f/b", (&Edge{From: "b", To: "a", Type: friend}).ID())
	from, edgeType, to, key, ok := ParseEdgeID(e.ID())
	require.True(t, ok)
	assert.Equal(t, []string{"x%2F", "a/b", "y/z", "k"}, []string{from, edgeType, to, key})
}

func TestAnIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var x Index
	for _, keys := range []int{5000, 3, 40, 0, 5000, 100} {
		model := map[Key]int{}
		var copied Index
		for i := range 2 * keys {
			k := Key{byte(random.IntN(2)), strings.Repeat("x", random.IntN(2)) + strconv.Itoa(random.IntN(keys))[1:]}
			want, known := model[k]
			if !known {
				want = len(model)
				model[k] = want
			}
			n, added := x.Add(k)
			require.Equal(t, [2]any{want, !known}, [2]any{n, added})
			if i == keys/8 {
				copied = x
			}
		}
		for k, want := range model {
			n, found := copied.Find(k)
			require.Equal(t, want < copied.Len(), found)
			require.True(t, !found || n == want)
		}
		require.True(t, x.reset())
		require.Equal(t, make([]slot, len(x.slots)), x.slots)
	}
}
