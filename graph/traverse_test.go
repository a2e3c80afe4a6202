package graph

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
)

// counting counts what storage answers.
type counting struct {
	lookup.Source
	queries, edges, bytes int
}

func (c *counting) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	err := c.Source.Read(ctx, queries, answers)
	for _, a := range answers {
		n, _ := a.Edges.Len()
		c.queries++
		c.edges += n
		c.bytes += len(a.Edges)
	}
	return err
}

func (p process) counted() (Reader, *counting) {
	source := &counting{Source: lookup.Storage{Reader: p.db()}}
	return NewReader(source, p.parts.First.Schema.View()), source
}

func TestALimitAfterAHopChangesNoAnswer(t *testing.T) {
	p := social(t)
	random := rand.New(rand.NewPCG(1, 2))
	id := func() string { return fmt.Sprint("v", random.IntN(1+random.IntN(40))) }
	types := []string{"follows", "friend", "paid"}
	var ops []Op
	for range 1500 {
		props := Props(fmt.Sprintf(`{"n":%d}`, random.IntN(3)))
		ops = append(ops, PutEdge{From: id(), Type: types[random.IntN(3)], To: id(), Time: time.UnixMicro(1 + random.Int64N(500)), Props: props})
	}
	p.do(ops...)
	r, _ := p.counted()
	hop := func() (h Hop) {
		for range 1 + random.IntN(2) {
			names := []*[]string{&h.Out, &h.Out, &h.In, &h.Both}[random.IntN(4)]
			*names = append(*names, types[random.IntN(3)])
		}
		h.Where = []Props{"", "", `{"n":1}`}[random.IntN(3)]
		h.Newest = []int{0, 0, 0, 7}[random.IntN(4)]
		return h
	}
	for range 600 {
		pushed := Traversal{Start: []string{id(), id(), id()}[random.IntN(3):], Return: []string{"ids", "paths", "rank"}[random.IntN(3)]}
		if random.IntN(4) == 0 {
			pushed.Steps = []Step{{Hop: hop()}, {Limit: 5}}
		}
		last := []Step{{Hop: hop()}}
		limit := []Step{{Dedup: true}, {Limit: 1 + random.IntN(25)}}[random.IntN(2):]
		ending, apart := slices.Concat(last, limit), slices.Concat(last, []Step{{Remember: "apart"}}, limit)
		if random.IntN(4) == 0 {
			ending, apart = []Step{{Repeat: &Repeat{Steps: ending, Times: 2}}}, []Step{{Repeat: &Repeat{Steps: apart, Times: 2}}}
		}
		plain := pushed
		pushed.Steps, plain.Steps = slices.Concat(pushed.Steps, ending), slices.Concat(pushed.Steps, apart)
		got, err := r.Traverse(t.Context(), pushed)
		require.NoError(t, err)
		want, err := r.Traverse(t.Context(), plain)
		require.NoError(t, err)
		require.LessOrEqual(t, got.Visited, want.Visited)
		got.Visited = want.Visited
		require.Equal(t, want, got, "%+v", pushed)
	}
	p.check()
}

func TestALimitCountsMoreParallelEdgesThanALookupFinds(t *testing.T) {
	p := social(t)
	ops := []Op{
		PutEdge{From: "a", Type: "paid", To: "often", Time: time.UnixMicro(3)},
		PutEdge{From: "a", Type: "paid", To: "once", Time: time.UnixMicro(2)},
	}
	for range valid.MaxPage + 1 {
		ops = append(ops, PutEdge{From: "a", Type: "paid", To: "often", Time: time.UnixMicro(1)})
	}
	p.do(ops...)
	r, _ := p.counted()
	got, err := r.Traverse(t.Context(), Traversal{Start: []string{"a"}, Steps: []Step{{Hop: Hop{Out: []string{"paid"}}}, {Limit: 2}}})
	require.NoError(t, err)
	assert.Equal(t, []string{"often", "often"}, got.IDs)
}

func TestWalkersOnOneIDPayOnceForTheEdgesThatAConditionTests(t *testing.T) {
	p := social(t)
	p.do(numbered(100, func(i int) Op {
		return PutEdge{From: "hub", Type: "follows", To: fmt.Sprint(i), Props: Props(fmt.Sprintf(`{"n":%d}`, i))}
	})...)
	r, _ := p.counted()
	got, err := r.Traverse(t.Context(), From("hub", "hub", "hub").Then(Step{Hop: Hop{Out: []string{"follows"}, Where: `{"n":7}`}}).Paths())
	require.NoError(t, err)
	assert.Equal(t, Traversed{Paths: slices.Repeat([][]string{{"hub", "7"}}, 3), Count: 3, Visited: 102}, got)
}

func TestWalksReadInProportionToTheirAnswers(t *testing.T) {
	const edges = 3000
	p := social(t)
	large := Props(`{"a":"` + strings.Repeat("x", 2000) + `"}`)
	var ops []Op
	for i := range edges {
		at := time.UnixMicro(int64(1 + i))
		ops = append(ops, PutEdge{From: "hub", Type: "viewed", To: fmt.Sprint(i), Time: at, Props: large},
			PutEdge{From: "near", Type: "viewed", To: fmt.Sprint(i), Time: at})
	}
	p.do(ops...)
	viewed := Hop{Out: []string{"viewed"}}
	walk := func(ctx context.Context, start []string, steps ...Step) (Traversed, *counting, error) {
		r, read := p.counted()
		got, err := r.Traverse(ctx, Traversal{Start: start, Steps: steps})
		return got, read, err
	}

	got, read, err := walk(t.Context(), []string{"hub"}, Step{Hop: viewed}, Step{Limit: 10})
	require.NoError(t, err)
	assert.Equal(t, []int{10, 10, 10, 1}, []int{len(got.IDs), got.Visited, read.edges, read.queries})

	got, read, err = walk(t.Context(), []string{"hub", "near"}, Step{Hop: viewed}, Step{Limit: 10})
	require.NoError(t, err)
	assert.Len(t, got.IDs, 10)
	assert.LessOrEqual(t, read.edges, 40)

	got, read, err = walk(t.Context(), []string{"hub", "near"}, Step{Hop: viewed}, Step{Dedup: true}, Step{Limit: 10})
	require.NoError(t, err)
	assert.Equal(t, []int{10, 10, 20}, []int{len(got.IDs), got.Visited, read.edges})

	got, read, err = walk(t.Context(), []string{"hub"}, Step{Hop: viewed})
	require.NoError(t, err)
	assert.Len(t, got.IDs, edges)
	assert.Less(t, read.bytes, 50*edges, "a hop reads no large properties")

	lease := memory.NewBudget(256 << 10).Lease("t")
	_, _, err = walk(memory.With(t.Context(), lease), []string{"near"}, Step{Hop: viewed})
	require.ErrorIs(t, err, fault.TooLarge)
	require.ErrorContains(t, err, "--memory")
	assert.Zero(t, lease.Taken())

	r, read := p.counted()
	path, err := r.ShortestPath(t.Context(), Route{From: "hub", To: "0", Hop: viewed})
	require.NoError(t, err)
	assert.Equal(t, []string{"hub", "0"}, path)
	assert.Equal(t, []int{1, 1}, []int{read.queries, read.edges})

	p.do(putEdgeOf("start", "viewed", "hub"))
	r, read = p.counted()
	path, err = r.ShortestPath(t.Context(), Route{From: "start", To: "2990", Hop: viewed, Effort: Effort{Budget: 20}})
	require.NoError(t, err)
	assert.Equal(t, []string{"start", "hub", "2990"}, path)
	assert.LessOrEqual(t, read.edges, 1+lookup.FirstPage)
}
