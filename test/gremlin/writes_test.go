package gremlin

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// writer makes requests of one process, in a session or without one.
type writer struct {
	t       *testing.T
	ctx     context.Context
	db      *taograph.DB
	graph   *graph.Graph
	role    tenant.Role
	session *service.GremlinSession
}

// newWriter opens a store, whose integrity is checked when the test ends.
func newWriter(t *testing.T, url, schema string) writer {
	db, err := taograph.Open(t.Context(), url, taograph.Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	w := writer{t: t, ctx: context.Background(), db: db, role: tenant.Admin}
	w.graph, err = db.Graph(w.ctx)
	require.NoError(t, err)
	t.Cleanup(func() {
		report, err := db.Check(w.ctx)
		assert.NoError(t, err)
		assert.Empty(t, report.Problems)
		assert.NoError(t, db.Close())
	})
	if schema != "" {
		w.declare(schema)
	}
	return w
}

func (w writer) declare(schema string) {
	parsed, err := graph.ParseSchema(strings.NewReader(schema))
	require.NoError(w.t, err)
	_, err = w.db.SchemaApply(w.ctx, parsed)
	require.NoError(w.t, err)
}

func (w writer) inSession() writer {
	w.session = w.db.Service().GremlinSession()
	w.t.Cleanup(w.session.Close)
	return w
}

func (w writer) try(query string) (string, error) {
	script, err := gremlin.Parse(query, nil, gtype.V38)
	if err != nil {
		return "", err
	}
	run := w.db.Service().Gremlin
	if w.session != nil {
		run = w.session.Run
	}
	var results gtype.List
	_, err = run(w.ctx, service.GremlinRequest{Request: gremlin.Request{Script: script}, Role: w.role}, func(batch []gtype.Traverser) error {
		for _, t := range batch {
			results = append(results, slices.Repeat(gtype.List{t.Value}, int(t.Bulk))...)
		}
		return nil
	})
	return strings.Join(asItIs.each(results), " "), err
}

func (w writer) do(query string) string {
	w.t.Helper()
	results, err := w.try(query)
	require.NoError(w.t, err, query[:min(len(query), 200)])
	return results
}

func (w writer) gives(query, want string) {
	w.t.Helper()
	assert.Equal(w.t, want, w.do(query), query)
}

func (w writer) fails(query string, code fault.Code, part string) {
	w.t.Helper()
	_, err := w.try(query)
	require.ErrorContains(w.t, err, part, query[:min(len(query), 200)])
	assert.Equal(w.t, code, fault.CodeOf(err), err)
}

func (w writer) types() (names []string) {
	schema, err := w.graph.Schema(w.ctx)
	require.NoError(w.t, err)
	for name := range schema.Vertices {
		names = append(names, name)
	}
	for name, e := range schema.Edges {
		names = append(names, name+":"+e.Multiplicity)
	}
	slices.Sort(names)
	return names
}

func (w writer) fill(n int, op func(i int) graph.Op) {
	for start := 0; start < n; start += 1000 {
		var ops []graph.Op
		for i := start; i < min(n, start+1000); i++ {
			ops = append(ops, op(i))
		}
		require.NoError(w.t, w.graph.Write(w.ctx, ops...).Err)
	}
}

func onEachBackEnd(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("pebble", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("mysql", func(t *testing.T) { test(t, testdb.MySQL(t)) })
}

// each joins a format for each number below n.
func each(n int, format, between string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, between)
}

const writtenSchema = `
vertices:
  user:
    properties:
      email: {type: string, required: true}
      tags: {type: string, cardinality: set}
      visits: {type: int, cardinality: list}
    indexes: [{name: by_email, on: [email], unique: true}]
  note: {}
edges:
  follows: {inverse: followed_by}
  friend: {symmetric: true}
  paid: {multiplicity: multi}
  wrote: {from: user, to: note, multiplicity: one_to_many}
`

func TestGremlinWritesTheSameGraph(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, url string) {
		w := newWriter(t, url, writtenSchema)
		before := w.graph.Write(w.ctx, graph.PutEdge{From: "old", Type: "follows", To: "older"}).Token
		count := func(from, edgeType string) int64 {
			n, err := w.db.AssocCount(w.ctx, tao.AssocCount{From: from, Type: edgeType})
			require.NoError(t, err)
			return n
		}
		require.Zero(t, count("old", "followed_by")) // which is then in the cache

		w.do(`g.addV('user').property(id, 'ann').property('email', 'a@x').as('a').V('old').addE('follows').from('a').property('n', 1).
			addV('place').property(id, 'york').addE('near').to('a')`)
		object, err := w.db.ObjectGet(w.ctx, tao.ObjectGet{ID: "ann"})
		require.NoError(t, err)
		assert.JSONEq(t, `{"email":"a@x"}`, object.Props.String())
		page, err := w.db.AssocRange(w.ctx, tao.AssocRange{From: "old", Type: "followed_by"})
		require.NoError(t, err)
		require.Len(t, page.Assocs, 1)
		assert.Equal(t, "ann", page.Assocs[0].To)
		assert.JSONEq(t, `{"n":1}`, page.Assocs[0].Props.String())
		assert.EqualValues(t, 1, count("old", "followed_by"))
		assert.EqualValues(t, 1, count("york", "near"))

		for commit, err := range w.graph.Watch(w.ctx, before) {
			require.NoError(t, err)
			if len(commit.Changes) == 0 {
				continue
			}
			var changes []string
			for _, c := range commit.Changes {
				if c.Edge != nil {
					changes = append(changes, c.Kind+" "+c.Edge.Type)
				} else {
					changes = append(changes, c.Kind+" "+c.Vertex.Type)
				}
			}
			assert.Equal(t, []string{"object_put user", "assoc_put follows", "object_put place", "assoc_put near"}, changes)
			break
		}

		w.gives(`g.V('older').property('name', 'Older').label()`, "'vertex'")
		w.do(`g.V('ann').drop()`)
		assert.Zero(t, count("old", "followed_by")+count("york", "near"))
	})
}

func TestWritesKeepToTheSchema(t *testing.T) {
	w := newWriter(t, t.TempDir(), writtenSchema)
	w.do(`g.addV('user').property(id, 'ann').property(single, 'email', 'a@x').property('tags', 'x').
		addV('user').property(id, 'bob').property('email', 'old').property('email', 'b@x').addV('note').property(id, 'n')`)
	w.gives(`g.V('ann').property('tags', 'x').property(list, 'tags', 'x').property('tags', 'y').property('visits', 1).property('visits', 1).
		property(set, 'email', 'a@x').valueMap()`, "['tags': ['x', 'y'], 'email': ['a@x'], 'visits': [1, 1]]")
	w.gives(`g.V('ann').property(single, 'tags', 'z').values('tags')`, "'z'")
	w.fails(`g.addV('user')`, fault.Invalid, "required")
	w.fails(`g.V('ann').properties('email').drop()`, fault.Invalid, "required")
	w.fails(`g.V('ann').property(list, 'email', 'second')`, fault.Invalid, "a single string")
	w.fails(`g.addV('user').property('email', 'b@x')`, fault.Conflict, "by_email is unique")

	w.gives(`g.V('ann').addE('followed_by').to(V('bob')).property('n', 1).id()`, "'bob/follows/ann'")
	w.fails(`g.V('bob').addE('follows').to(V('ann')).property('n', 2)`, fault.Conflict, "exists already")
	w.fails(`g.mergeE([(T.label): 'follows', (OUT): 'bob', (IN): 'ann', n: 2])`, fault.Conflict, "exists already")
	w.gives(`g.V('bob').outE('follows').values('n')`, "1")
	w.gives(`g.V('bob').outE('follows').property('n', 3).sideEffect(drop()).V('bob').addE('follows').to(V('ann')).property('m', 4).valueMap()`,
		"['m': 4]")
	w.do(`g.V('bob').addE('friend').to(V('ann'))`)
	w.fails(`g.V('ann').addE('friend').to(V('bob'))`, fault.Conflict, "exists already")
	w.gives(`g.mergeE([(T.label): 'friend', (OUT): 'ann', (IN): 'bob']).count()`, "1L")
	w.fails(`g.V('n').addE('wrote').to(V('ann'))`, fault.Invalid, "to be of type user")
	w.fails(`g.V('ann', 'bob').addE('wrote').to(V('n'))`, fault.Conflict, "one_to_many")

	require.NoError(t, w.graph.Write(w.ctx, graph.HideVertex{ID: "n"}).Err)
	w.fails(`g.addV('note').property(id, 'n')`, fault.Conflict, "hidden")
	w.fails(`g.addV('note').property(id, 'import.mysql/x')`, fault.Forbidden, "reserved")
	w.fails(`g.V('ann').addE('import.mysql/graph-only')`, fault.Forbidden, "reserved")
}

func TestALabelIsDeclaredWithItsTransaction(t *testing.T) {
	w := newWriter(t, t.TempDir(), "")
	w.fails(`g.addV('lost').property(id, 1).addE('gone').addV('lost').property(id, 1)`, fault.Conflict, "taken")
	w.fails(`g.addV('bad name ')`, fault.Invalid, "printable")
	assert.Empty(t, w.types())
	w.do(`g.addV('kept').property(id, 1).addE('loop')`)
	assert.Equal(t, []string{"kept", "loop:multi"}, w.types())

	w.role = tenant.Write
	w.gives(`g.addV('kept').addE('loop').count()`, "1L")
	w.fails(`g.addV()`, fault.Forbidden, "taograph schema apply")
	w.fails(`g.V(1).addE('other')`, fault.Forbidden, "only the role admin")
	w.role = tenant.Read
	w.fails(`g.V(1).property('a', 1)`, fault.Forbidden, "role write")
}

func TestDropTakesEveryEdgeAtOnce(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, url string) {
		w := newWriter(t, url, writtenSchema)
		w.declare("edges: {saw: {one_way: true}}")
		w.fill(600, func(i int) graph.Op { return graph.PutEdge{From: fmt.Sprint(i), Type: "follows", To: "hub"} })
		w.do(`g.V('1').addE('saw').to(V('hub')).V('1').addE('saw').to(V('2')).V('hub').addE('saw').to(V('3'))`)

		w.fails(`g.V('hub').sideEffect(drop()).fail('no')`, fault.Invalid, "no")
		w.gives(`g.V('hub').in('follows').count()`, "600L")
		w.gives(`g.V('hub').sideEffect(drop()).V('1').out().id()`, "'2'")
		w.gives(`g.E().id()`, "'1/saw/2'")
		jobs, err := w.graph.Jobs(w.ctx)
		require.NoError(t, err)
		assert.Empty(t, jobs)
	})
}

func TestWritesInSeveralDatabases(t *testing.T) {
	second := testdb.WithPasswordFile(t, testdb.MySQL(t))
	w := newWriter(t, testdb.MySQL(t), "")
	_, err := w.db.TenantExtend(w.ctx, tenant.Extension{Name: "default", Database: second})
	require.NoError(t, err)
	w.declare("edges: {far: {databases: [1]}, spread: {databases: [0, 1]}}")
	w.do("g" + each(8, ".addV().property(id, #)", ""))

	w.gives(`g.V(0).as('a').V(`+each(8, "#", ",")+`).addE('spread').from('a').count()`, "8L")
	w.gives(`g.V(1, 2).addE('far').to(V(0)).outV().out('far').count()`, "2L")
	w.gives(`g.V(0).out('spread').property('n', 1).in('spread').count()`, "8L")
	w.fails(`g.V(1, 2).addE('spread').to(V(3))`, fault.Invalid, "no one commit can cover")
	w.fails(`g.addV().addE('far').to(V(3))`, fault.Invalid, "no one commit can cover")
	w.fails(`g.V(1).as('a').V(`+each(8, "#", ",")+`).addE('spread').from('a').inV().in('spread')`, fault.Invalid, "until it has committed")
	w.gives(`g.E().count()`, "10L")

	s := w.inSession()
	s.gives(`g.V(1).out('far').count()`, "1L")
	s.do(`g.V(1).property('edges', 1)`)
	w.do(`g.V(1).addE('far').to(V(5))`)
	s.fails(`g.tx().commit()`, fault.Conflict, "run it again")

	w.fails(`g.V(0).sideEffect(drop()).V(1).out('far')`, fault.TooLarge, "a job will delete them")
	w.do(`g.V(0).drop()`)
	w.gives(`g.E().id()`, "'1/far/5'")
}

func TestALostCommitHasAnUnknownOutcome(t *testing.T) {
	url := testdb.MySQL(t)
	direct := newWriter(t, url, writtenSchema)
	proxy := testdb.NewProxy(t, url)
	w := newWriter(t, proxy.URL(), "")
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	sent := proxy.Once(func(packet []byte) bool {
		return strings.Contains(string(packet), fmt.Sprintf("%x", "doubtful")) && strings.Contains(string(packet), "COMMIT")
	}, testdb.Freeze)
	go func() {
		<-sent
		cancel()
	}()
	leaving := w
	leaving.ctx = ctx
	results, err := leaving.try(`g.addV('note').property(id, 'doubtful')`)
	require.ErrorIs(t, err, kcv.ErrOutcomeUnknown)
	assert.Empty(t, results)
	proxy.SetDown(true)
	proxy.SetDown(false)
	direct.gives(`g.mergeV([(T.id): 'doubtful', (T.label): 'note']).count()`, "1L")
}

func TestATransactionIsBounded(t *testing.T) {
	w := newWriter(t, t.TempDir(), writtenSchema)
	large := fmt.Sprintf(`g.inject(0).repeat(addV('note').property('text', '%s')).times(%%d).count()`, strings.Repeat("x", 500_000))
	w.fails(fmt.Sprintf(large, 70), fault.TooLarge, "32 MiB of properties")

	budget := memory.NewBudget(8 << 20)
	lease := budget.Lease("default")
	w.ctx = memory.With(w.ctx, lease)
	w.fails(`g.inject(0).repeat(addV('note')).times(10000).count()`, fault.TooLarge, "memory")
	w.gives(`g.V().count()`, "0L")
	s := w.inSession()
	s.do(`g.inject(0).repeat(addV('note')).times(100).count()`)
	lease.Close()
	assert.Greater(t, budget.Used(), int64(100<<10), "the session's writes outlast the request")
	s.session.Close()
	assert.Zero(t, budget.Used())
}

func TestBulkTheChangesOfATransactionAreBounded(t *testing.T) {
	w := newWriter(t, t.TempDir(), writtenSchema)
	w.fails(`g.inject(0).repeat(addV('note')).times(100001).count()`, fault.TooLarge, "100000 changes")
	w.gives(`g.V().count()`, "0L")
}

func TestABatchTakesFewTrips(t *testing.T) {
	url := testdb.MySQL(t)
	newWriter(t, url, writtenSchema)
	proxy := testdb.NewProxy(t, url)
	w := newWriter(t, proxy.URL(), "")
	var trips atomic.Int64
	proxy.Once(func(packet []byte) bool {
		if strings.Contains(string(packet), "edgestore") || strings.Contains(string(packet), "graphindex") {
			trips.Add(1)
		}
		return false
	}, testdb.DropRequest)

	const n = 300
	upserts := "g.inject(" + each(n, "[(T.label): 'user', email: '#']", ",") + ").mergeV().option(onMatch, [seen: true]).count()"
	for _, query := range []string{
		"g.addV('note').property(id, 'hub').as('hub')" + each(n, ".addV('note').property(id, 'n#').addE('paid').to('hub')", "") + ".count()",
		upserts,
		upserts,
		"g" + each(n, ".V('c#').fold().coalesce(unfold(), addV('note').property(id, 'c#'))", "") + ".count()",
		"g" + each(n, ".V('c#').addE('follows').to(V('n#'))", "") + ".count()",
		"g.inject(" + each(n, "[(T.label): 'friend', (OUT): 'c#', (IN): 'hub']", ",") + ").mergeE().count()",
	} {
		trips.Store(0)
		w.do(query)
		t.Log(trips.Load(), query[:80])
		assert.Positive(t, trips.Load())
		assert.Less(t, trips.Load(), int64(n/8), query[:80])
	}
	w.gives(`g.V().has('seen').count()`, "300L")
	w.gives(`g.E().count()`, "900L")
}
