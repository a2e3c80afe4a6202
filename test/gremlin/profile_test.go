package gremlin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
)

func (r *rig) only(on gremlin.Store, query string) (result gtype.Value) {
	_, err := gremlin.Run(r.t.Context(), on, request(r.t, query, gtype.V38), func(batch []gtype.Traverser) error {
		require.Len(r.t, batch, 1)
		result = batch[0].Value
		return nil
	})
	require.NoError(r.t, err, query)
	return result
}

func metricLines(steps []*gtype.Metrics, indent string) (lines []string) {
	for _, m := range steps {
		line := indent + m.Name + " " + asItIs.show(m.Counts.Values())
		for key, v := range m.Annotations.All() {
			if name := gtype.Text(key); name != "percentDur" {
				line += fmt.Sprintf(" %s=%s", name, gtype.Text(v))
			}
		}
		lines = append(append(lines, line), metricLines(m.Nested, indent+"  ")...)
	}
	return lines
}

func TestProfileShowsThePlanAndWhatEachStepRead(t *testing.T) {
	r := newHub(t, 20)
	const query = "g.V().has('user', 'age', lt(3)).in().where(outE('follows').has('status', 'close').count().is(1)).out('likes')"
	for _, end := range []string{".profile()", ".profile('p').cap('p')", ".profile().next()"} {
		metrics := r.only(r.store(), query+end).(*gtype.TraversalMetrics)
		assert.Equal(t, []string{
			"V() [3L, 3L] plan=index by_age of user rowsRead=3 visited=3",
			"has('user', 'age', lt(3)) [3L, 3L]",
			"in() [3L, 3L] plan=read of in follows, in likes rowsRead=6 visited=3",
			"where(__.outE('follows').has('status', 'close').count().is(1)) [3L, 3L]",
			"  outE('follows') [3L, 3L] plan=count by the headers of out follows by the filter status; tests status rowsRead=3 visited=0",
			"  count() [3L, 3L]",
			"  is(1) [3L, 3L]",
			"merge traversers [1L, 3L]",
			"out('likes') [1L, 3L] plan=read of out likes rowsRead=1 visited=1",
		}, metricLines(metrics.Steps, ""))
		var nanos int64
		for _, m := range metrics.Steps {
			nanos += m.Nanos
		}
		assert.Positive(t, nanos)
		assert.Equal(t, nanos, metrics.Nanos)
	}
}

func TestAReaderMayExplainAWrite(t *testing.T) {
	r := newHub(t, 1)
	on := r.store()
	on.MayWrite, on.MayDeclare = false, false
	before, err := r.dbs[0].Head(t.Context())
	require.NoError(t, err)
	const query = "g.V().has('user', 'email', 'e0').as('u').mergeV([(T.id): 'p', (T.label): 'pet']).addE('new').to('u').explain()"
	assert.Contains(t, asItIs.show(r.only(on, query)), "index by_email of user")
	after, err := r.dbs[0].Head(t.Context())
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestReturnedVerticesLackThePropertiesThatASubgraphHides(t *testing.T) {
	r := newHub(t, 1)
	result := r.only(r.store(), "g.withStrategies(new SubgraphStrategy(vertexProperties: hasKey('age', 'name'))).V('u000000').fold()")
	var keys []string
	for _, p := range result.(gtype.List)[0].(*gtype.DetachedVertex).Properties {
		keys = append(keys, p.Label)
	}
	assert.Equal(t, "age name", strings.Join(keys, " "))
}
