package api

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// answers returns the results of a call, as one JSON list.
func answers(ctx context.Context, t *testing.T, s tao.API, call tao.Gremlin) string {
	t.Helper()
	return string(must(json.Marshal(must(s.Gremlin(ctx, call))(t).Results))(t))
}

func query(ctx context.Context, t *testing.T, s tao.API, text string) string {
	t.Helper()
	return answers(ctx, t, s, tao.Gremlin{Query: text})
}

func queryError(ctx context.Context, s tao.API, text string) error {
	return failure(s.Gremlin(ctx, tao.Gremlin{Query: text}))
}

func TestGremlinAndTheOtherCallsShareOneGraph(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user", Props: `{"n":9007199254740993,"tags":["x"]}`}))(t)
		must(s.AssocAdd(ctx, follow("a", "b")))(t)
		read := must(s.Gremlin(ctx, tao.Gremlin{Query: "g.V(x).union(identity(), out())", Bindings: `{"x": "a"}`}))(t)
		assert.ElementsMatch(t, []tao.JSON{
			`{"id":"a","type":"user","props":{"n":9007199254740993,"tags":["x"]}}`, `{"id":"b","type":"vertex","props":{}}`,
		}, read.Results)
		assert.True(t, read.Token.IsZero())

		written := must(s.Gremlin(ctx, tao.Gremlin{Query: "g.V('a').addE('likes').to(addV('post').property(id, 'p')).property('w', 1L)"}))(t)
		assert.False(t, written.Token.IsZero())
		var added, walked tao.Assoc
		stored := must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "likes"}))(t).Assocs[0]
		equal(t, written.Results[0].Unmarshal(&added), nil)
		equal(t, must(s.Gremlin(ctx, tao.Gremlin{Query: "g.V('p').inE('likes')"}))(t).Results[0].Unmarshal(&walked), nil)
		assert.Equal(t, stored, walked)
		equal(t, added.Version, 0)
		added.Version = stored.Version
		assert.Equal(t, stored, added)
		equal(t, stored.Props, `{"w":1}`)

		equal(t, answers(ctx, t, s, tao.Gremlin{Query: "g.V('p').label()", Consistency: tao.Consistency{Strong: true}}), `["post"]`)
		equal(t, query(ctx, t, s, "g.V('p').drop()"), "[]")
		equal(t, count(ctx, t, s, "a", "likes"), 0)

		wantError(t, queryError(ctx, s, "g.addV('user').property(id, 'half').fail()"), tao.ErrInvalid)
		wantError(t, failure(s.ObjectGet(ctx, tao.ObjectGet{ID: "half"})), tao.ErrNotFound)
		wantError(t, queryError(ctx, s, "g.V().\nout("), tao.ErrInvalid, "line 2, column 5")
		wantError(t, failure(s.Gremlin(ctx, tao.Gremlin{Query: "g.V(x)", Bindings: `[1]`})), tao.ErrInvalid, "bindings")
		must(s.AssocAdd(ctx, follow("a", "c")))(t)
		costly := tao.Gremlin{Query: "g.V('a').out().id()", Effort: graph.Effort{Budget: 1}}
		wantError(t, failure(s.Gremlin(ctx, costly)), tao.ErrTooLarge, "budget")
		endless := tao.Gremlin{Query: "g.inject(1).repeat(identity())", Effort: graph.Effort{Timeout: graph.Duration(10 * time.Millisecond)}}
		wantError(t, failure(s.Gremlin(ctx, endless)), tao.ErrTooLarge, "timeout")
	})
}

func TestGremlinInABatch(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		add, counted := tao.Gremlin{Query: "g.V('a').addE('follows').to(V('b')).inV().id()"}, tao.Gremlin{Query: "g.V('a').out().count()"}
		done := must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{
			follow("a", "c"), follow("b", "c"), counted, add, tao.Gremlin{Query: "g.V("}, counted, tao.AssocCount{From: "b", Type: "followed_by"},
		}}))(t)
		r := done.Results
		equal(t, fmt.Sprint(r[2].Results, r[3].Results, r[5].Results, r[6].Count), `[1] ["b"] [2] 1`)
		wantError(t, r[4].Err, tao.ErrInvalid)
		equal(t, done.Token, r[3].Token)

		drop := tao.Gremlin{Query: "g.V('a').outE().drop()"}
		wantError(t, failure(s.Batch(ctx, tao.Batch{Calls: []tao.Call{drop}, Atomic: true})), tao.ErrInvalid, "transaction of its own")
		once := must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{drop, counted}, RequestID: "r"}))(t).Results
		wantError(t, once[0].Err, tao.ErrInvalid, "request_id")
		equal(t, fmt.Sprint(once[1].Results), "[2]")
	})
}

func TestTheFormsOfGremlinsResults(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user", Props: `{"id":7,"bio":"x\ny\u001b"}`}))(t)
	must(db.AssocAdd(ctx, follow("a", "b")))(t)
	const b = `{"id":"b","type":"vertex","props":{}}`
	for text, want := range map[string][2]string{
		"g.inject(null, true, 1.5d, 12345678901234567890n, 1.50m)": {`null,true,1.5,12345678901234567890,1.50`, ""},
		"g.inject(NaN, -Infinity, '')":                             {`"NaN","-Infinity",""`, `NaN|-Infinity|""`},
		"g.inject(datetime('2024-05-01T12:00:00+02:00'))":          {`"2024-05-01T12:00:00+02:00"`, "2024-05-01T12:00:00+02:00"},
		"g.inject(1, 1, 1).barrier()":                              {"1,1,1", "1|1|1"},
		"g.inject(1, 1).aggregate('x').cap('x')":                   {"[1,1]", "[1, 1]"},
		"g.inject({1, 2})":                                         {"[1,2]", "[1, 2]"},
		"g.inject([1: 'a', '1': 'b'])":                             {`{"1 (Integer)":"a","1":"b"}`, "{1: a, 1: b}"},
		"g.V('a').elementMap('id')":                                {`{"id (T)":"a","label":"user","id":7}`, "{id: a, label: user, id: 7}"},
		"g.V('a').values('bio')":                                   {`"x\ny\u001b"`, `"x\ny\x1b"`},
		"g.V('a').properties('id')":                                {`{"key":"id","value":7}`, "vp[id->7]"},
		"g.V('a').out().groupCount()":                              {`{"b":1}`, "{v[b]: 1}"},
		"g.V('a').out().groupCount().unfold()":                     {`{"b":1}`, "v[b]: 1"},
		"g.V('b').constant(1).path()":                              {"[" + b + ",1]", "path[v[b], 1]"},
		"g.V('a').out().tree().by(id)":                             {`[{"key":"a","children":[{"key":"b","children":[]}]}]`, "a\n  b"},
		"g.inject(g.V('a').values('id').next())":                   {"7", "7"},
		"g.V('a').outE()":                                          {"", "e[a-follows->b]"},
		"g.with('materializeProperties', 'tokens').V('a')":         {`{"id":"a","type":"user","props":{}}`, "v[a]"},
	} {
		if want[0] != "" {
			assert.Equal(t, "["+want[0]+"]", query(ctx, t, db, text), text)
		}
		var lines []string
		equal(t, json.Unmarshal([]byte(answers(ctx, t, db, tao.Gremlin{Query: text, Text: true})), &lines), nil)
		if want[1] != "" {
			assert.Equal(t, want[1], strings.Join(lines, "|"), text)
		}
	}
}

func TestAWriteWhoseReplyIsTooLargeChangesNothing(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{MemoryBytes: 16 << 20})
	prepare(ctx, t, db)
	doubled := func(times int) string { return strings.Repeat(".union(identity(), identity()).barrier()", times) }
	for times, limit := range map[int]string{20: "memory", 40: "reply"} {
		wantError(t, queryError(ctx, db, "g.inject(1)"+doubled(times)), tao.ErrTooLarge, limit)
		wantError(t, queryError(ctx, db, "g.addV('user').property(id, 'a').constant(1)"+doubled(times)), tao.ErrTooLarge, limit)
	}
	wantError(t, failure(db.ObjectGet(ctx, tao.ObjectGet{ID: "a"})), tao.ErrNotFound)
	equal(t, db.Service().Memory().Used(), 0)
}

func TestGremlinIsHeldToTheQuotas(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	cost := func(text string) (reads, writes int) {
		before := db.Figures()[0]
		query(ctx, t, db, text)
		after := db.Figures()[0]
		return int(after.Reads - before.Reads), int(after.Writes - before.Writes)
	}
	_, writes := cost("g.addV('user').property(id, 'hub').property('n', 1)")
	equal(t, writes, 1)
	_, writes = cost("g.inject(1..100).unfold().addV('user').addE('follows').from(V('hub')).iterate()")
	equal(t, writes, 200)
	reads, writes := cost("g.V('hub').out().out().count()")
	assert.True(t, reads >= 100 && writes == 0, "%d reads, %d writes", reads, writes)
	reads, _ = cost("g.V('hub').out().out().drop()")
	assert.GreaterOrEqual(t, reads, 100, "in a transaction")

	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, StoredBytes: new(int64(1))}))(t)
	for _, grows := range []string{"g.addV('user')", "g.V('hub').property('m', 1)", "g.V('hub').addE('x').to(V('hub'))", "g.addV('new')"} {
		wantError(t, queryError(ctx, db, grows), tao.ErrStorageFull)
	}
	assert.NotContains(t, must(db.SchemaGet(ctx))(t).Vertices, "new")
	query(ctx, t, db, "g.V('hub').properties('n').drop(); g.V('hub').outE().limit(1).drop(); g.V('hub').out().limit(1).drop()")
	equal(t, count(ctx, t, db, "hub", "follows"), 98)

	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(1))}))(t)
	query(ctx, t, db, "g.V('hub').out().out().count()")
	wantError(t, queryError(ctx, db, "g.V('hub')"), tao.ErrOverloaded, "reads")
	wantError(t, queryError(ctx, db, "g.V('hub').drop()"), tao.ErrOverloaded, "reads")
	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(0))}))(t)
}
