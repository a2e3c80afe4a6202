package gremlin

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin/gtype"
)

const plannedSchema = `
vertices:
  person:
    properties: {rank: {type: int}}
    indexes:
      - {name: by_name, on: [name], fold_case: true, ordered: true}
      - {name: by_age, on: [age], ordered: true}
      - {name: by_rank, on: [rank], ordered: true}
      - {name: by_city, on: [city, score], ordered: true}
      - {name: by_tag, on: [tag]}
      - {name: by_code, on: [code], unique: true}
  post:
    ttl: 1h
    indexes: [{name: by_score, on: [score], ordered: true}, {name: by_born, on: [born], ordered: true}, {name: by_city, on: [city]}]
  place: {}
edges:
  follows: {inverse: followed_by, filters: [kind, weight]}
  rated:   {multiplicity: multi, filters: [weight]}
  friend:  {symmetric: true, filters: [kind]}
  saw:     {ttl: 1h, filters: [kind]}
`

const plannedIDs = 24

// dice makes random graphs and queries.
type dice struct{ *rand.Rand }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) perhaps(text string) string { return d.of("", text) }

// id favours the first, whose lists are then long.
func (d dice) id() string { return fmt.Sprint("v", min(d.IntN(plannedIDs), d.IntN(plannedIDs))) }

// literals has the values of each key. Those of score and weight are equal, or nearly, across types.
var literals = map[string][]string{
	"name":  {"'ann'", "'Ann'", "'ANNA'", "'anne'", "'bob'", "'an\u0301a'", "''"},
	"age":   {"1", "2", "3L", "4", "5", "6", "7", "-2", "2.5d"},
	"rank":  {"1", "2", "3", "4", "5"},
	"city":  {"'Leeds'", "'York'", "'leeds'"},
	"score": {"1", "1.0d", "0.5d", "0.5f", "2", "3", "4", "-Infinity", "Infinity", "NaN", "7L", "1.25m"},
	"tag":   {"'a'", "'b'", "1", "true", "false"},
	"born": {
		"datetime('2001-01-01')", "datetime('2001-01-01T00:00:00.5Z')", "datetime('2001-01-01T03:00:00+02:00')", "datetime('1999-05-05')",
	},
	"kind":   {"'x'", "'y'", "'z'", "true", "'NaN'", "NaN"},
	"weight": {"1", "2", "2.0d", "3L", "0.1d", "0.1f", "-Infinity", "5", "6", "7"},
	"note":   {"'p'", "'q'"},
	"~time": {
		"datetime('2023-12-31T23:59:00Z')", "datetime('2023-12-31T23:55:00Z')", "datetime('2023-12-31T23:55:00.001Z')",
		"datetime('2023-12-31T23:40:00Z')", "5",
	},
}

func (d dice) value(key string) string { return d.of(literals[key]...) }

func (d dice) properties(keys ...string) (text string) {
	for _, key := range keys {
		if d.IntN(5) > 0 {
			text += fmt.Sprintf(".property('%s', %s)", key, d.value(key))
		}
	}
	return text
}

// fill leaves some ids without objects, one hidden, and some objects and edges expired.
func (d dice) fill(r *rig) {
	var script []string
	for i := range plannedIDs - 4 {
		label := d.of("person", "person", "post", "place")
		text := fmt.Sprintf("g.addV('%s').property(T.id, 'v%d').property('code', %[2]d)", label, i)
		text += d.properties("name", "age", "rank", "city", "score", "born")
		for range d.IntN(3) {
			text += fmt.Sprintf(".property(list, 'tag', %s)", d.value("tag"))
		}
		if script = append(script, text); i == plannedIDs/2 {
			r.ask(strings.Join(script, ";"))
			script = nil
			r.clock.Advance(30 * time.Minute)
		}
	}
	r.ask(strings.Join(script, ";"))
	r.write(opsFor(260, func(i int) graph.Op {
		e := graph.PutEdge{From: d.id(), Type: d.of("follows", "rated", "rated", "friend", "saw"), To: d.id()}
		e.Time = rigStart.Add(-time.Duration(d.IntN(30))*time.Minute + time.Duration(d.IntN(3))*500*time.Microsecond)
		if e.Type == "rated" {
			e.Key = fmt.Sprint(i)
		}
		return e
	})...)
	script = nil
	for _, id := range strings.Fields(r.ask("g.E().id()")) {
		script = append(script, fmt.Sprintf("g.E('%s')%s", id, d.properties("kind", "weight", "note")))
	}
	r.ask(strings.Join(script, ";"))
	r.write(graph.HideVertex{ID: "v7"})
	r.clock.Advance(time.Duration(d.IntN(40)) * time.Minute)
}

func (d dice) predicate(key string) string {
	a, b := d.value(key), d.value(key)
	if key == "name" && d.IntN(3) == 0 {
		return "startingWith(" + d.of("'an'", "'An'", "'ann'", "''", "'ANN'") + ")"
	}
	return d.of(a, a, a, "within("+a+", "+b+")", "within([])", "gt("+a+")", "gte("+a+")", "lt("+a+")", "lte("+a+")", "neq("+a+")",
		"between("+a+", "+b+")", "inside("+a+", "+b+")", "outside("+a+", "+b+")", "gte("+a+").and(neq("+b+"))", "eq("+a+").or(eq("+b+"))")
}

func (d dice) has(keys ...string) string {
	key := d.of(keys...)
	test := fmt.Sprintf("has('%s', %s)", key, d.predicate(key))
	return "." + d.of(test, test, test, test, test, "has('"+key+"')", "hasNot('"+key+"')", "where("+test+")", "not("+test+")")
}

func (d dice) vertexFilters() (text string) {
	for range d.IntN(3) {
		text += d.of(
			d.has("name", "age", "rank", "city", "score", "tag", "born"), d.has("rank", "age"), d.has("city"), d.has("score"),
			".or("+d.has("age", "tag", "city")[1:]+", "+d.of("hasLabel('post')", "identity()")+d.has("name", "score", "tag")+")",
			d.of(".hasLabel('person')", ".hasLabel('post', 'place')", ".hasLabel('vertex')", ".hasLabel(neq('post'))", ".hasLabel('none')"),
			d.of(".hasId('"+d.id()+"')", ".hasId('"+d.id()+"', '"+d.id()+"', 'v99')", ".has('code', 3)", ".where(eq('s'))", ".as('s')"))
	}
	return text
}

func (d dice) edgeFilters() (text string) {
	for range d.IntN(3) {
		end := d.of("inV()", "outV()", "otherV()")
		text += d.of(d.has("kind"), d.has("weight"), d.has("~time"), d.has("note", "kind"),
			d.of(".hasLabel('rated')", ".hasLabel('followed_by', 'saw')", ".as('e')", ".hasId('v0/follows/v1', 'v0/friend/v2')"),
			d.of(".where("+end+".hasId('"+d.id()+"'))", ".where("+end+".as('s'))", ".filter("+end+".where(eq('s')))"))
	}
	return text
}

func (d dice) hop(suffix string) string {
	labels := d.of("", "", "'follows'", "'followed_by'", "'rated'", "'friend'", "'saw'", "'rated', 'follows', 'none'")
	return "." + d.of("out", "in", "both") + suffix + "(" + labels + ")"
}

// firstBy ends with the values that it sorts by, since the choice among ties is open.
func (d dice) firstBy(keys ...string) string {
	key := d.of(keys...)
	order := fmt.Sprintf(".order().by('%s', %s)", key, d.of("asc", "desc"))
	limit := d.of(".limit(1)", ".limit(3)", ".range(1, 4)")
	return d.of(
		order+".by(T.id)"+limit+".id().fold()",
		order+".by('"+d.of(keys...)+"').by(T.id)"+limit+".id().fold()",
		order+limit+".values('"+key+"')"+d.of(".count()", ".is(gt("+d.value(key)+")).count()", ".is(lte("+d.value(key)+")).count()"))
}

func (d dice) walk(hops int) (text string) {
	for range hops {
		text += d.of(
			d.hop("")+d.vertexFilters(),
			d.hop("E")+d.edgeFilters()+d.of(".inV()", ".outV()", ".otherV()", ".barrier().otherV()")+d.vertexFilters(),
			".where("+d.hop("E")[1:]+d.edgeFilters()+".count().is(gt(1)))",
			".where("+d.hop("")[1:]+".as('s'))")
	}
	return text
}

func (d dice) query() string {
	edges := d.hop("E") + d.edgeFilters()
	end := d.of("", ".count()", ".path()", d.hop("")+".count()", edges, edges+".count()", edges+".limit(2).count()",
		edges+d.firstBy("~time", "weight", "kind"), ".local("+edges[1:]+d.firstBy("~time", "weight")+")",
		".project('id', 'n').by(T.id).by("+edges[1:]+".count())")
	return d.of(
		"V()"+d.vertexFilters()+d.vertexFilters(),
		"V()"+d.perhaps(".hasLabel('person')")+d.vertexFilters()+d.firstBy("age", "score", "born", "name", "rank"),
		"V()"+d.vertexFilters()+".as('s')"+d.walk(d.IntN(2))+end,
		"V('v0', 'v1', 'v22').as('s')"+d.walk(d.IntN(3))+end,
		"V('v0').as('s')"+end,
		"V('v1').as('s').V()"+d.vertexFilters()+d.hop("")+".count()",
		"E()"+d.of("", ".hasLabel('friend', 'saw')", ".hasId('v0/follows/v1', 'v0/friend/v2', 'x')", d.has("kind"))+d.perhaps(".count()"))
}

func (d dice) source() string {
	criteria := d.of(
		"vertices: __.hasLabel('person', 'vertex')", "edges: __.has('kind', neq('x'))", "vertexProperties: __.hasValue(neq(2))",
		"vertices: __.has('rank', gt(1)), edges: __.has('weight', 2), checkAdjacentVertices: false")
	return d.of("g", "g", "g", "g.withStrategies(new SubgraphStrategy("+criteria+"))")
}

func TestThePlannerChangesNoResult(t *testing.T) { comparePlans(t, newRig, 0, 2, 400) }

func TestThePlannerChangesNoResultThroughACache(t *testing.T) {
	comparePlans(t, newCachedRig, 8, 1, 300)
}

func TestBulkThePlannerChangesNoResult(t *testing.T) { comparePlans(t, newRig, 2, 6, 800) }

func comparePlans(t *testing.T, open func(*testing.T, string) *rig, firstSeed, graphs, queries uint64) {
	for seed := firstSeed; seed < firstSeed+graphs; seed++ {
		d := dice{rand.New(rand.NewPCG(seed, 19))}
		r := open(t, plannedSchema)
		d.fill(r)
		on, answered := r.store(), uint64(0)
		for range queries {
			g, steps, version := d.source(), d.query(), gtype.Version(d.IntN(2))
			var want, got []string
			var wantErr, err error
			r.atOneMoment(func() {
				want, _, wantErr = r.measure(on, g+".withoutStrategies(PlannerStrategy)."+steps, version)
				got, _, err = r.measure(on, g+"."+steps, version)
			})
			if wantErr != nil { // which the planner may avoid, by never coming to the element
				require.ErrorContains(t, wantErr, "no label of the path", "%s.%s", g, steps)
				continue
			}
			require.NoError(t, err, "seed %d: %s.%s", seed, g, steps)
			require.Equal(t, sorted(want), sorted(got), "seed %d, version %d: %s.%s", seed, version, g, steps)
			if len(want) > 0 && want[0] != "0L" && want[0] != "[]" {
				answered++
			}
		}
		require.Greater(t, answered, queries/3, "too few queries have results to show anything")
		r.check()
	}
}

func TestTheFirstOfAnIndexIncludeMinusInfinity(t *testing.T) {
	r := newRig(t, scanSchema)
	r.ask("g.inject(1, 2, 3, -Infinity).as('n').addV('user').property('age', select('n'))")
	for n, want := range []string{"-Infinity", "-Infinity 1", "-Infinity 1 2", "-Infinity 1 2 3"} {
		assert.Equal(t, want, r.ask(fmt.Sprintf("g.V().hasLabel('user').order().by('age').limit(%d).values('age').asString()", n+1)))
	}
}
