package gremlin

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/kcv"
)

const scanSchema = `
vertices:
  user: {indexes: [{name: by_age, on: [age], ordered: true}, {name: by_city, on: [city]}]}
  session: {ttl: 1h}
  topic: {}
edges:
  follows: {inverse: followed_by}
  friend:  {symmetric: true}
  saw:     {ttl: 1h}
  tagged:  {multiplicity: multi}
`

func link(from, edgeType, to string) graph.Op {
	return graph.PutEdge{From: from, Type: edgeType, To: to}
}

func TestInverseAndSymmetricTypesAreNotDoubled(t *testing.T) {
	r := newRig(t, scanSchema)
	r.write(link("a", "follows", "b"), link("b", "friend", "a"), link("c", "friend", "c"), link("c", "follows", "c"))
	for query, want := range map[string]string{
		"g.V()":                                     "v[a] v[b] v[c]",
		"g.V().label().dedup()":                     "vertex",
		"g.V('a', 'nobody', 'c')":                   "v[a] v[c]",
		"g.E().id()":                                "a/follows/b a/friend/b c/follows/c c/friend/c",
		"g.E().count()":                             "4L",
		"g.V('a').out()":                            "v[b] v[b]",
		"g.V('b').out('followed_by')":               "v[a]",
		"g.V('a').in('followed_by')":                "v[b]",
		"g.V('b').outE('followed_by')":              "e[b-followed_by->a]",
		"g.V('b').outE('followed_by').id()":         "a/follows/b",
		"g.V('a').both('follows', 'followed_by')":   "v[b]",
		"g.V('a').both('friend')":                   "v[b]",
		"g.V('b').in('friend')":                     "v[a]",
		"g.V('c').both('follows')":                  "v[c] v[c]",
		"g.V('c').both('friend')":                   "v[c]",
		"g.V().outE('friend').barrier().inV()":      "v[b] v[a] v[c]",
		"g.V('a', 'b').bothE().barrier().otherV()":  "v[b] v[b] v[a] v[a]",
		"g.V().outE('friend').dedup().count()":      "2L",
		"g.E('a/friend/b', 'a/follows/c', 'a/x/b')": "e[a-friend->b]",
	} {
		assert.Equal(t, want, r.ask(query), query)
	}
}

func TestOneWayTypes(t *testing.T) {
	r := newRig(t, "{vertices: {user: {}}, edges: {viewed: {one_way: true}, follows: {}}}")
	r.write(graph.AddVertex{ID: "z", Type: "user"}, link("m", "follows", "z"))
	r.write(link("m", "viewed", "a"), link("m", "viewed", "z"), link("z", "viewed", "a"), link("z", "viewed", "m"))
	assert.Equal(t, "v[m] v[z] v[a]", r.ask("g.V()"))
	assert.Equal(t, "5L", r.ask("g.E().count()"))
	assert.Equal(t, "v[m]", r.ask("g.V('z').in('follows')"))
	for _, hop := range []string{"in('viewed')", "in()", "both()", "inE().count()", "bothE('viewed', 'follows')"} {
		r.fails("g.V('z')."+hop, "viewed is one_way")
	}
}

func TestScansSkipWhatIsHiddenExpiredOrDropped(t *testing.T) {
	onBothBackends(t, scanSchema, func(t *testing.T, r *rig) {
		r.write(
			graph.AddVertex{ID: "ann", Type: "user", Props: `{"age":1,"city":"x"}`},
			graph.AddVertex{ID: "bob", Type: "user", Props: `{"age":2,"city":"x"}`},
			graph.AddVertex{ID: "gone", Type: "user"}, graph.AddVertex{ID: "s", Type: "session"}, graph.AddVertex{ID: "t", Type: "topic"},
			link("ann", "follows", "bob"), link("cat", "follows", "bob"), link("ann", "follows", "dan"), link("ann", "saw", "eve"))
		r.write(graph.PutEdge{From: "fay", Type: "tagged", To: "gil", Key: "1"})
		r.write(opsFor(60, func(i int) graph.Op { return link("long", "saw", fmt.Sprint("x", i)) })...)
		assert.Equal(t, "71L", r.ask("g.V().count()"))
		r.write(graph.DeleteVertex{ID: "gone"})
		r.write(graph.HideVertex{ID: "bob"})
		for _, name := range []string{"topic", "tagged"} {
			_, err := r.DropType(t.Context(), graph.TypeDrop{Type: name})
			require.NoError(t, err)
		}
		r.clock.Advance(time.Hour)
		for query, want := range map[string]string{
			"g.V()": "v[ann] v[dan]", "g.V('bob', 'cat', 'eve', 's', 't', 'fay', 'long', 'gone')": "",
			"g.V().hasLabel('user', 'session', 'topic')": "v[ann]", "g.V().has('city', 'x')": "v[ann]", "g.V().has('age', gt(0))": "v[ann]",
			"g.E()": "e[ann-follows->dan]", "g.E().count()": "1L", "g.E('ann/saw/eve', 'ann/follows/bob')": "",
		} {
			assert.Equal(t, want, r.ask(query), query)
			inTransaction := strings.Replace(query, "g.", "g.inject(1).sideEffect(V('nobody').drop()).", 1)
			assert.Equal(t, want, r.ask(inTransaction), inTransaction)
		}
		r.check()
	})
}

func TestScansCoverEveryDatabase(t *testing.T) {
	onBothBackends(t, "{vertices: {user: {}}, edges: {buys: {databases: [0, 1]}, owes: {databases: [1]}}}", func(t *testing.T, r *rig) {
		r.write(graph.AddVertex{ID: "ann", Type: "user"})
		r.writeEach(opsFor(40, func(i int) graph.Op { return link(fmt.Sprintf("b%02d", i/2), "buys", fmt.Sprintf("b%02d", i%20)) })...)
		r.write(link("x", "owes", "y"))
		assert.Equal(t, "23L", r.ask("g.V().count()"))
		assert.Equal(t, r.ask("g.V().order().by(T.id)"), r.ask("g.V()"))
		assert.Equal(t, "41L 41L", r.ask("g.union(E().count(), E().dedup().count())"))
		assert.Equal(t, "v[y]", r.ask("g.V('y', 'nobody').sideEffect(V('ann').property('seen', true))"))
		r.fails("g.V().property('seen', true)", "cannot scan the buys edges")
		assert.Equal(t, "v[ann]", r.ask("g.V().hasLabel('user').property('seen', false)"))
		assert.Empty(t, r.ask("g.E().hasLabel('owes').drop()"))
		assert.Equal(t, "40L", r.ask("g.E().count()"))
	})
}

func TestReservedTypesShowOnlyWhenTheyAreNamed(t *testing.T) {
	r := newRig(t, `
vertices: {user: {}, catalog.entity: {}}
edges: {owns: {}, catalog/audit: {one_way: true}, catalog.feeds: {from: catalog.entity, to: catalog.entity, inverse: catalog.feeds/back}}`)
	tx := r.Begin()
	require.NoError(t, tx.WriteCatalog(t.Context(), []graph.Op{
		graph.AddVertex{ID: "e1", Type: "catalog.entity", Props: `{"name":"n"}`}, graph.AddVertex{ID: "e2", Type: "catalog.entity"},
		link("e1", "catalog.feeds", "e2"), link("catalog/audit/e1", "catalog/audit", "1"),
	}, nil))
	require.NoError(t, tx.Commit(t.Context()).Err)
	r.write(graph.AddVertex{ID: "ann", Type: "user", Props: `{"name":"n"}`}, link("ann", "owns", "e1"))
	for query, want := range map[string]string{
		"V()": "v[ann]", "V().has('name', 'n')": "v[ann]", "V().hasLabel(neq('x'))": "v[ann]", "E()": "e[ann-owns->e1]",
		"V('ann').out().label()": "catalog.entity", "V('e1').both()": "v[ann]", "V('e1').out('catalog.feeds')": "v[e2]",
		"V().hasLabel('catalog.entity')": "v[e1] v[e2]", "V().has('catalog.entity', 'name', 'n')": "v[e1]",
		"E().hasLabel('catalog.feeds').count()": "1L", "V('e1').outE().hasLabel('catalog.feeds').inV()": "v[e2]",
	} {
		assert.Equal(t, want, r.ask("g."+query), query)
		assert.Equal(t, want, r.ask("g.withoutStrategies(PlannerStrategy)."+query), query)
	}
}

func TestATypeIsFoundBeforeAnUpgradeHasListedIt(t *testing.T) {
	r := newRig(t, "{vertices: {user: {}, topic: {}}, edges: {follows: {}}}")
	r.write(graph.AddVertex{ID: "a", Type: "user"}, graph.AddVertex{ID: "b", Type: "topic"}, graph.AddVertex{ID: "c", Type: "user"})
	db := r.dbs[0]
	var unlist []kcv.Mutation
	for c, err := range db.Scan(t.Context(), layout.IndexStore, "", "") {
		require.NoError(t, err)
		if c.Column != "" {
			unlist = append(unlist, kcv.Mutation{Row: kcv.Row{Store: layout.IndexStore, Key: c.Key}, Delete: []string{c.Column}})
		}
	}
	_, err := db.Update(t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(unlist...) })
	require.NoError(t, err)
	require.Empty(t, r.ask("g.V().hasLabel('user')"))
	set, err := types.Load(t.Context(), db)
	require.NoError(t, err)
	set.Upgrade = "under way"
	set.Epoch++
	_, err = db.Write(t.Context(), []kcv.Row{types.Row}, func(*kcv.Locked) (kcv.Batch, error) { return set.Batch() })
	require.NoError(t, err)
	assert.Equal(t, "v[a] v[c]", r.ask("g.V().hasLabel('user')"))
	assert.Equal(t, "2L", r.ask("g.V().hasLabel('user').addV('user').count()"))
	assert.Equal(t, "4L", r.ask("g.V().hasLabel('user').count()"))
}

func TestAnOldSchemaIsRefreshed(t *testing.T) {
	r := newRig(t, scanSchema)
	r.write(graph.AddVertex{ID: "ann", Type: "user", Props: `{"city":"x"}`})
	queries := map[string]string{
		"g.V().has('user', 'city', 'x')": "v[ann]", "g.V().hasLabel('pet')": "v[rex]", "g.V().count()": "2L", "g.E().count()": "1L",
		"g.V('ann').out('feeds')": "v[rex]", "g.E('ann/feeds/rex').count()": "1L",
	}
	old := map[string]gremlin.Store{}
	for query := range queries {
		old[query] = r.store()
	}
	require.NoError(t, r.DropIndex(t.Context(), "user", "by_city"))
	r.declare("{vertices: {pet: {}}, edges: {feeds: {}}}")
	r.write(graph.AddVertex{ID: "rex", Type: "pet"}, link("ann", "feeds", "rex"))
	for query, want := range queries {
		shown, _, err := r.measure(old[query], query, gtype.V38)
		require.NoError(t, err, query)
		assert.Equal(t, []string{want}, shown, query)
	}
}

func TestAScanFailsIfItsIndexIsDropped(t *testing.T) {
	r := newRig(t, scanSchema)
	r.write(opsFor(2000, func(i int) graph.Op { return graph.AddVertex{ID: fmt.Sprint(i), Type: "user", Props: `{"city":"x"}`} })...)
	drop := sync.OnceValue(func() error { return r.DropIndex(t.Context(), "user", "by_city") })
	all := request(t, "g.V().has('user', 'city', 'x')", gtype.V38)
	_, err := gremlin.Run(t.Context(), r.store(), all, func([]gtype.Traverser) error { return drop() })
	require.ErrorContains(t, err, "an index changed during the scan")
}
