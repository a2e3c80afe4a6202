package gremlin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin/gtype"
)

const hubSchema = `
vertices:
  user:
    indexes:
      - {name: by_email, on: [email], unique: true}
      - {name: by_age, on: [age], ordered: true}
      - {name: by_name, on: [name], ordered: true, fold_case: true}
  topic: {}
edges:
  follows: {inverse: followed_by, filters: [status, rank]}
  likes: {}
`

// newHub returns n users whom the id a-hub follows, the last most recently. Each in a thousand is close.
func newHub(t *testing.T, n int) *rig {
	r := newRig(t, hubSchema)
	r.write(graph.AddVertex{ID: "a-hub", Type: "user"}, graph.AddVertex{ID: "z-topic", Type: "topic"})
	r.write(graph.PutEdge{From: "a-hub", Type: "likes", To: "z-topic", Time: rigStart.Add(-time.Hour)})
	r.write(opsFor(n, func(i int) graph.Op {
		props := propsOf(`{"email":"e%d","age":%[1]d,"name":"Name%06[1]d"}`, i)
		return graph.AddVertex{ID: fmt.Sprintf("u%06d", i), Type: "user", Props: props}
	})...)
	r.write(opsFor(n, func(i int) graph.Op {
		props := propsOf(`{"status":%q,"rank":%d}`, map[bool]string{true: "close", false: "far"}[i%1000 == 7], i)
		at := rigStart.Add(time.Duration(i) * time.Second)
		return graph.PutEdge{From: "a-hub", Type: "follows", To: fmt.Sprintf("u%06d", i), Time: at, Props: props}
	})...)
	return r
}

func TestQueriesReadOnlyWhatTheyNeed(t *testing.T) { readsLittle(t, 6000) }

func TestBulkQueriesReadOnlyWhatTheyNeed(t *testing.T) { readsLittle(t, 50_000) }

// readsLittle holds each query to one bound, however large the graph is.
func readsLittle(t *testing.T, n int) {
	const mostBytes, budget = 64 << 10, "g.with('budget', 200)."
	r := newHub(t, n)
	on := r.store()
	hub := "V('a-hub')."
	for query, want := range map[string]string{
		hub + "out().limit(10).count()":                                                 "10L",
		hub + "out().limit(2).id()":                                                     fmt.Sprintf("u%06d u%06d", n-1, n-2),
		hub + "out().count()":                                                           fmt.Sprint(n+1, "L"),
		hub + "bothE('follows').otherV().count()":                                       fmt.Sprint(n, "L"),
		hub + "outE().hasLabel('likes').inV()":                                          "v[z-topic]",
		hub + "outE('follows').has('status', 'far').count()":                            fmt.Sprint(n-n/1000, "L"),
		hub + "outE('follows').has('status', within('far', 'close')).count()":           fmt.Sprint(n, "L"),
		hub + "outE('follows').has('rank', 12).inV()":                                   "v[u000012]",
		hub + "outE().has('~time', gte(datetime('2024-01-01T00:00:10Z'))).count()":      fmt.Sprint(n-10, "L"),
		hub + "outE().has('~time', datetime('2024-01-01T00:00:10Z')).inV()":             "v[u000010]",
		hub + "outE('follows').order().by('~time').limit(2).inV()":                      "v[u000000] v[u000001]",
		hub + "outE().order().by('~time', desc).inV().limit(1)":                         fmt.Sprintf("v[u%06d]", n-1),
		hub + "outE('follows').order().by('rank').range(1, 3).values('rank')":           "1 2",
		hub + "local(outE('follows').order().by('rank', desc).limit(1)).values('rank')": fmt.Sprint(n - 1),
		hub + "out().hasId('u000500')":                                                  "v[u000500]",
		hub + "outE().where(inV().hasId('u000500')).values('rank')":                     "500",
		hub + "bothE().where(otherV().hasId('u000500')).values('rank')":                 "500",
		hub + "outE().as('e').inV().hasId('u000500').select('e').values('rank')":        "500",
		hub + "where(out().count().is(gt(1000)))":                                       "v[a-hub]",
		hub + "where(out())":                                                            "v[a-hub]",
		hub + "project('n').by(out('follows').count())":                                 fmt.Sprintf("[n: %dL]", n),
		hub + "group().by(label).by(out('follows').count())":                            fmt.Sprintf("[user: %dL]", n),
		"V('u000003').in().out('follows').count()":                                      fmt.Sprint(n, "L"),
		"V('u000003').as('u')." + hub + "outE().where(inV().as('u')).values('rank')":    "3",
		"V('u000003').as('u')." + hub + "where(out().as('u'))":                          "v[a-hub]",
		"V('u000003').as('u')." + hub + "where(out().as('u')).id()":                     "a-hub",
		"V('u000003').as('u')." + hub + "where(outE().has('rank').inV().as('u')).id()":  "a-hub",
		"V('z-topic').as('u')." + hub + "where(out('follows').as('u')).count()":         "0L",
		hub + "outE().where(inV().id().is('u000500')).values('rank')":                   "500",
		hub + "out().filter(id().is(within('u000500', 7)))":                             "v[u000500]",
		"V().where(id().is('u000500'))":                                                 "v[u000500]",
		"V().limit(1)":                                                                  "v[a-hub]",
		"V().limit(3).count()":                                                          "3L",
		"V().hasLabel('user').limit(1)":                                                 "v[a-hub]",
		"V().hasLabel('topic')":                                                         "v[z-topic]",
		"V().hasId('u000009')":                                                          "v[u000009]",
		"V().has('email', 'e77')":                                                       "v[u000077]",
		"V().has('user', 'email', within('e5', 'e6', 'none')).count()":                  "2L",
		"V().has('user', 'age', between(10, 13)).values('age')":                         "10 11 12",
		"V().has('user', 'name', startingWith('Name00002')).count()":                    "10L",
		"V().has('user', 'name', 'name000020')":                                         "",
		"V().hasLabel('user').order().by('age', desc).limit(1).values('age')":           fmt.Sprint(n - 1),
		"V().has('user', 'age', gt(50)).order().by('age').limit(2).values('age')":       "51 52",
		"V().or(has('email', 'e5'), has('age', within(5, 6))).count()":                  "2L",
		"E().limit(1).count()":                                                          "1L",
		"E('a-hub/follows/u000042').values('rank')":                                     "42",
		"E().hasId('a-hub/follows/u000042').values('rank')":                             "42",
	} {
		shown, bytes, err := r.measure(on, budget+query, gtype.V38)
		if assert.NoError(t, err, query) {
			assert.Equal(t, want, strings.ReplaceAll(strings.Join(shown, " "), "'", ""), query)
			assert.Less(t, bytes, mostBytes, query)
		}
	}
	_, bytes, err := r.measure(on, "g.withoutStrategies(PlannerStrategy)."+hub+"out().count()", gtype.V38)
	require.NoError(t, err)
	assert.Greater(t, bytes, 2*mostBytes, "the bound must be one that a plain plan breaks")
	assert.Contains(t, r.ask("g.mergeV([(label): 'user', email: 'e1']).explain()"), "index by_email of user")
	r.fails(budget+"V().count()", "budget of 200")
	r.fails(budget+"E().has('rank', -1)", "budget of 200")
	r.fails(budget+"V().has('user', 'height', 1)", "budget of 200")
	assert.Equal(t, fmt.Sprint(n+1, "L"), r.ask("g.E().count()"))
	assert.Equal(t, fmt.Sprint(n+1, "L"), r.ask("g.E().dedup().count()"))
	assert.Equal(t, fmt.Sprint(n+2, "L"), r.ask("g.V().count()"))
}

func TestHopsCostTheirEdgesAndNotTheirPaths(t *testing.T) {
	const n = 30
	r := newRig(t, "edges: {knows: {}}")
	r.write(opsFor(n*n, func(i int) graph.Op {
		return graph.PutEdge{From: fmt.Sprint(i / n), Type: "knows", To: fmt.Sprint(i % n)}
	})...)
	paths := n * (2 * n) * (2 * n) * (2 * n) * (2 * n)
	assert.Equal(t, fmt.Sprint(paths, "L"), r.ask("g.with('budget', 6000).V().both().both().both().both().count()"))
	assert.Equal(t, fmt.Sprint(paths, "L"), r.ask("g.with('budget', 6000).V().bothE().otherV().both().bothE().otherV().both().count()"))
}
