package gremlin

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
)

// gap marks a place between two steps, where a barrier may go.
const gap = "§"

// randomSteps writes traversals from vertices to vertices whose results do not depend on the order of the traversers.
type randomSteps struct{ *rand.Rand }

var (
	plainSteps = []string{
		"out()", "in()", "both('knows')", "bothE().otherV()", "outE()" + gap + ".inV()", "hasLabel('person')", "has('age', gt(26))",
		"identity()", "as('a')", "as('b')", "select('a')", "select(first, 'a')", "where(neq('a'))", "where(lte('a')).by('age')",
		"where(both().as('a'))", "project('v')" + gap + ".select('v')", "flatMap(both().fold())" + gap + ".unfold()",
		"match(as('a').both().as('m'), as('m').hasLabel('person')).select('m')",
	}
	// Each X is a child.
	parentSteps = []string{
		"union(X, X)", "coalesce(X, X)", "optional(X)", "flatMap(X)", "local(X)", "filter(X)", "not(X)", "and(X, X)", "or(X, X)",
		"choose(X, X, X)", "choose(label).option('book', X).option(none, X)",
		"branch(both().count()).option(gt(2), X).option(2, X).option(any, X)",
		"repeat(X).times(2)", "emit().repeat(X).times(2)", "repeat(X).emit(X).until(loops().is(2))", "times(1).repeat(X).emit()",
		"flatMap(X.dedup())", "flatMap(X.order().by(id).range(1, 3))", "map(X.order().by(id).tail())",
	}
	endings = []string{"id()", "id()", "select('a').id()", "count()", "dedup().id()", "order().by(id).limit(5).id()", "path().count(local)"}
)

func (r randomSteps) pick(from []string) string { return from[r.IntN(len(from))] }

func (r randomSteps) chain(length, depth int) string {
	steps := make([]string, 1+r.IntN(length))
	for i := range steps {
		steps[i] = r.pick(plainSteps)
		if depth > 0 && r.IntN(2) == 0 {
			steps[i] = r.pick(parentSteps)
		}
		for range strings.Count(steps[i], "X") {
			steps[i] = strings.Replace(steps[i], "X", "__."+r.chain(2, depth-1), 1)
		}
	}
	return strings.Join(steps, gap+".")
}

func (r randomSteps) withBarriers(query string) string {
	for range strings.Count(query, gap) {
		query = strings.Replace(query, gap, r.pick([]string{"", ".barrier()", ".barrier(2)"}), 1)
	}
	return query
}

func TestBarriersBatchesAndRewritesChangeNoResult(t *testing.T) {
	graph := &view{store: openStore(t, t.TempDir()), name: "small"}
	results := func(query string) []string {
		values, err := graph.query(query, nil, gtype.V38)
		require.NoError(t, err, query)
		return sorted(asItIs.each(values))
	}
	productive := 0
	const rounds = 100
	for seed := range uint64(rounds) {
		r := randomSteps{rand.New(rand.NewPCG(seed, 0))}
		marked := fmt.Sprintf("V().as('a').both()%s.%s%[1]s.%[3]s", gap, r.chain(3, 2), r.pick(endings))
		plain := strings.ReplaceAll(marked, gap, "")
		want := results("g." + plain)
		if len(want) > 0 && want[0] != "0L" {
			productive++
		}
		for _, query := range []string{
			"g." + r.withBarriers(marked),
			"g." + plain + ".limit(1000000)",
			"g." + plain + ".coalesce(identity(), fail())", // which has traversers go one at a time
			"g.withPath().withoutStrategies(RepeatUnrollStrategy)." + plain,
		} {
			require.Equal(t, want, results(query), query)
		}
	}
	assert.Greater(t, productive, rounds/2)
}

func TestPagesOfAMergedWalkFitTogether(t *testing.T) {
	graph := &view{store: openStore(t, t.TempDir()), name: "small"}
	page := func(low, high int) []string {
		values, err := graph.query(fmt.Sprintf("g.V().repeat(both()).times(7).range(%d, %d).id()", low, high), nil, gtype.V38)
		require.NoError(t, err)
		return asItIs.each(values)
	}
	var pages []string
	for low := 0; low < 3000; low += 250 {
		pages = append(pages, page(low, low+250)...)
	}
	require.Len(t, pages, 3000)
	assert.Equal(t, page(0, 3000), pages)
}
