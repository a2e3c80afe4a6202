package gremlin

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
)

// A pair is a key and a value, and is a list of two in Gremlin.
type pair struct{ key, value int }

func (p pair) String() string { return fmt.Sprintf("[%d, %d]", p.key, p.value) }

func TestOrderAndGroupAgreeWithAModel(t *testing.T) {
	const key, value = "limit(local, 1).unfold()", "tail(local, 1).unfold()"
	graph := &view{store: openStore(t, t.TempDir()), name: "empty"}
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		pairs, given := make([]pair, r.IntN(1500)+1), gtype.List{}
		sums, greatest := map[int]int{}, map[int]int{}
		for i := range pairs {
			p := pair{r.IntN(6), r.IntN(40)}
			pairs[i], given = p, append(given, gtype.List{gtype.Int(p.key), gtype.Int(p.value)})
			sums[p.key], greatest[p.key] = sums[p.key]+p.value, max(greatest[p.key], p.value)
		}
		check := func(steps string, want []pair) {
			results, err := graph.query("g.inject(pairs).unfold()."+steps, map[string]gtype.Value{"pairs": given}, gtype.V38)
			require.NoError(t, err, steps)
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(asItIs.each(results)), "seed %d: %s", seed, steps)
		}
		low := r.IntN(len(pairs))
		high := min(len(pairs), low+r.IntN(30))
		slices.SortStableFunc(pairs, func(a, b pair) int { return b.key - a.key })
		check(fmt.Sprintf("order().by(%s, desc).range(%d, %d)", key, low, high), pairs[low:high])
		slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(a.value-b.value, a.key-b.key) })
		check(fmt.Sprintf("barrier().order().by(%s).by(%s).range(%d, %d)", value, key, low, high), pairs[low:high])

		const asPairs = ".unfold().order().by(keys).map(union(select(keys), select(values)).fold())"
		for _, merge := range []string{"", "barrier()."} {
			check(fmt.Sprintf("%sgroup().by(%s).by(%s.sum())%s", merge, key, value, asPairs), pairsOf(sums))
			check(fmt.Sprintf("%sgroup('m').by(%s).by(fold().unfold().%s.sum()).cap('m')%s", merge, key, value, asPairs), pairsOf(sums))
			check(fmt.Sprintf("%sgroup().by(%s).by(%s.order().by(desc))%s", merge, key, value, asPairs), pairsOf(greatest))
		}
	}
}

func pairsOf(m map[int]int) (pairs []pair) {
	for key, value := range m {
		pairs = append(pairs, pair{key, value})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return a.key - b.key })
	return pairs
}

// countedReads counts the round trips to a source that has no cache.
type countedReads struct {
	lookup.Source
	reads int
}

func (c *countedReads) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	c.reads++
	return c.Source.Read(ctx, queries, answers)
}

func TestGatheringStepsShareTheirReads(t *testing.T) {
	const people = 200
	var data graphData
	for i := range people {
		id := fmt.Sprint("p", i)
		data.vertices = append(data.vertices, graph.AddVertex{ID: id, Type: "person", Props: graph.Props(fmt.Sprintf(`{"age":%d}`, i%50))})
		data.edges = append(data.edges, graph.PutEdge{From: "hub", Type: "knows", To: id, Key: "1"},
			graph.PutEdge{From: id, Type: "knows", To: fmt.Sprint("p", (i+1)%people), Key: "1"})
	}
	on, err := (&view{store: openStore(t, t.TempDir()), name: "empty"}).tenant(true)
	require.NoError(t, err)
	require.NoError(t, data.write(t.Context(), on.Graph))
	tx := on.Graph.Begin()
	defer tx.Rollback()
	stored := tx.Traversable()
	schema, err := stored.Schema(t.Context())
	require.NoError(t, err)

	for _, steps := range []string{
		"aggregate('f').out().where(within('f')).groupCount().by('age')",
		"repeat(out().groupCount('m')).times(2).cap('m')",
		"repeat(out().local(aggregate('x').by('age'))).times(2).cap('x')",
		"store('x').out().cap('x')",
		"sideEffect(out().groupCount('m').by('age')).cap('m')",
		"order().by(out().values('age')).by('age').limit(1)",
		"group().by('age').by(out().values('age').sum())",
		"group().by().by(outE().count())",
		"group().by(id).by(out().order().by('age').values('age').fold())",
		"group().by(id).by(groupCount().by('age'))",
		"out().tree().by(id).by('age').by('age')",
		"sack(assign).by('age').sack().sum()",
	} {
		source := &countedReads{Source: stored.Source}
		on.Reader = graph.NewReader(source, schema)
		script, err := gremlin.Parse("g.V('hub').store('start').out().where(without('start'))."+steps, nil, gtype.V38)
		require.NoError(t, err)
		_, err = gremlin.Run(t.Context(), on, gremlin.Request{Script: script}, func([]gtype.Traverser) error { return nil })
		require.NoError(t, err, steps)
		assert.Less(t, source.reads, people/10, steps)
		assert.Greater(t, source.reads, 1, steps)
	}
}
