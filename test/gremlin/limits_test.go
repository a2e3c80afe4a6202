package gremlin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

func TestBytecodePastALimitIsRefused(t *testing.T) {
	small := &view{store: openStore(t, t.TempDir()), name: "small"}
	nest := func(levels int, wrap func(gtype.Value) gtype.Value) (v gtype.Value) {
		for range levels {
			v = wrap(v)
		}
		return v
	}
	step := func(args ...gtype.Value) gtype.Value { return gtype.Anonymous(gtype.NewInstruction("union", args...)) }
	for _, c := range []struct {
		arg   gtype.Value
		limit string
	}{
		{nest(1000, func(v gtype.Value) gtype.Value { return step(v) }), "128 levels"},
		{nest(1000, func(v gtype.Value) gtype.Value { return gtype.P{Name: "not", Args: gtype.List{v}} }), "128 levels"},
		{nest(1000, func(v gtype.Value) gtype.Value { return gtype.Binding{Value: v} }), "128 levels"},
		{nest(1000, func(v gtype.Value) gtype.Value { return gtype.Strategy{Config: gtype.NewMap(gtype.Entry{Value: v})} }), "128 levels"},
		{nest(60, func(v gtype.Value) gtype.Value { return step(v, v) }), "100000 steps"},
		{nest(6, func(v gtype.Value) gtype.Value { return slices.Repeat(gtype.List{v}, 1000) }), "10000000 values"},
	} {
		_, err := small.run(gremlin.Request{Script: gtype.Script{gtype.Anonymous(gtype.NewInstruction("addV", c.arg))}})
		require.ErrorIs(t, err, fault.TooLarge)
		assert.ErrorContains(t, err, c.limit)
	}
}

func TestTheDeepestQueryThatParsesRuns(t *testing.T) {
	small := &view{store: openStore(t, t.TempDir()), name: "small"}
	nested := func(levels int) string {
		return "g.inject(1)." + strings.Repeat("map(", levels) + "identity()" + strings.Repeat(")", levels)
	}
	results, err := small.query(nested(gtype.MaxDepth-1), nil, gtype.V38)
	require.NoError(t, err)
	assert.Equal(t, gtype.List{gtype.Int(1)}, results)
	_, err = small.query(nested(gtype.MaxDepth), nil, gtype.V38)
	require.ErrorIs(t, err, gtype.ErrNestedTooDeep)
}

func TestBulkALongChainOfInfixOr(t *testing.T) {
	small := &view{store: openStore(t, t.TempDir()), name: "small"}
	results, err := small.query("g.inject(1, 2).is(0)"+strings.Repeat(".or().is(2)", 40_000), nil, gtype.V38)
	require.NoError(t, err)
	assert.Equal(t, gtype.List{gtype.Int(2)}, results)
}

// Applications load data with one long chain.
func TestBulkALongChainOfWrites(t *testing.T) {
	const vertices = 4000
	empty := &view{store: openStore(t, t.TempDir()), name: "empty"}
	var query strings.Builder
	query.WriteString("g")
	for i := range vertices {
		fmt.Fprintf(&query, ".addV('item').property(id, 'i%d').property('n', %[1]d).property('name', 'item %[1]d').as('v%[1]d')", i)
	}
	for i := 1; i < vertices; i++ {
		fmt.Fprintf(&query, ".addE('follows').from('v%d').to('v%d')", i, i-1)
	}
	_, err := empty.query(query.String(), nil, gtype.V38)
	require.NoError(t, err)
	results, err := empty.query("g.V().outE().inV().values('n').sum()", nil, gtype.V38)
	require.NoError(t, err)
	assert.Equal(t, gtype.List{gtype.Int((vertices - 1) * (vertices - 2) / 2)}, results)
	require.NoError(t, empty.drop())
}

func TestStatementsShareTheTimeout(t *testing.T) {
	small := &view{store: openStore(t, t.TempDir()), name: "small"}
	script, err := gremlin.Parse("g.inject(1).repeat(math('_ + 1')).times(2000)", nil, gtype.V38)
	require.NoError(t, err)
	_, err = small.run(gremlin.Request{Script: slices.Repeat(script, 20_000), Timeout: 100 * time.Millisecond})
	require.ErrorContains(t, err, "timeout of 100ms")
}
