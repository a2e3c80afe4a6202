package server_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/faultnet"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// caller stands for a driver's connection to one server.
type caller struct {
	*testing.T
	ctx context.Context
	run func(context.Context, gremlin.Request, gremlin.Sink) (tao.Token, error)
}

func callerAt(t *testing.T, s *server.Server) caller {
	d := s.Dispatcher()
	return caller{t, d.Identify(t.Context(), ""), func(ctx context.Context, r gremlin.Request, sink gremlin.Sink) (tao.Token, error) {
		return d.Gremlin(ctx, r, nil, sink)
	}}
}

func sessionAt(t *testing.T, s *server.Server) caller {
	c, session := callerAt(t, s), s.Dispatcher().NewGremlinSession()
	t.Cleanup(session.Close)
	c.run = session.Run
	return c
}

func (c caller) stream(text string, sink gremlin.Sink) error {
	script, err := gremlin.Parse(text, nil, gtype.V38)
	if err == nil {
		_, err = c.run(c.ctx, gremlin.Request{Script: script}, sink)
	}
	return err
}

func (c caller) try(text string) (string, error) {
	var results []string
	err := c.stream(text, func(batch []gtype.Traverser) error {
		for _, t := range batch {
			results = append(results, slices.Repeat([]string{gtype.Text(t.Value)}, int(t.Bulk))...)
		}
		return nil
	})
	return strings.Join(results, " "), err
}

func (c caller) ok(text string) string {
	c.Helper()
	results, err := c.try(text)
	require.NoError(c, err, text)
	return results
}

func (c caller) fails(text string, kind error, words string) {
	c.Helper()
	_, err := c.try(text)
	require.ErrorIs(c, err, kind, text)
	require.ErrorContains(c, err, words)
}

func declare(t *testing.T, s *client.Client) {
	_, err := s.SchemaApply(t.Context(), graph.Schema{
		Vertices: map[string]graph.VertexType{"user": {}}, Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}},
	})
	require.NoError(t, err)
}

func awaitIdle(t *testing.T, nodes ...*testcluster.Node) {
	t.Helper()
	busy := func(n *testcluster.Node) bool { return n.DB.Service().Memory().Used() > 0 }
	require.Eventually(t, func() bool { return !slices.ContainsFunc(nodes, busy) }, time.Minute, 5*time.Millisecond)
}

func leaderOf(t *testing.T, router *testcluster.Node, caches []*testcluster.Node) *testcluster.Node {
	l, err := router.Dispatcher().Node.LogLeader(tenant.Default)
	require.NoError(t, err)
	return caches[slices.IndexFunc(caches, func(n *testcluster.Node) bool { return n.GRPCAddr() == l.Member().Addr })]
}

func TestEveryNodeShowsItsWritesToGremlinAndToTheCalls(t *testing.T) {
	t.Parallel()
	redis, err := localdb.Start(t.Context(), localdb.Redis)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Stop()) })
	ctx, c := t.Context(), testcluster.New(t, testdb.MySQL(t))
	c.RedisURL = redis.URL
	router, caches := c.Serve(3)
	declare(t, c.Client(router))
	padding := strings.Repeat("x", 60000) // a large record takes a follower longer than the reply takes the caller
	for n, node := range append(caches, router) {
		g, session, writer, reader := callerAt(t, node.Server), sessionAt(t, node.Server), c.Client(node), c.Client(node)
		for i := range 8 {
			id := fmt.Sprint(n, "-", i)
			wantCount := func(want int64) {
				got, err := reader.AssocCount(ctx, tao.AssocCount{From: id, Type: "follows"})
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
			wantWalk := func(want string) { require.Equal(t, want, g.ok("g.V('"+id+"').out().count()")) }
			g.ok("g.addV('user').property(id, '" + id + "')")
			wantCount(0)
			wantWalk("0")
			add := fmt.Sprintf("g.addV('user').property('text', '%s').addE('follows').from(V('%s')).iterate()", padding, id)
			switch i % 4 {
			case 0:
				g.ok(add)
				wantCount(1)
			case 1:
				session.ok(add)
				wantCount(0)
				session.ok("g.tx().commit()")
				wantCount(1)
			case 2:
				_, err = writer.Gremlin(ctx, tao.Gremlin{Query: add})
				wantCount(1)
			case 3:
				_, err = writer.AssocAdd(ctx, tao.AssocAdd{From: id, Type: "follows", To: "x", Props: tao.Props(`{"text":"` + padding + `"}`)})
			}
			require.NoError(t, err)
			wantWalk("1")
		}
	}
	report, err := c.Client(router).Check(ctx)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
}

func TestARouterStreamsGremlin(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, t.TempDir())
	router, caches := c.Serve(1)
	declare(t, c.Client(router))
	g, direct := callerAt(t, router.Server), callerAt(t, caches[0].Server)
	g.ok("g.addV('user').property(id, 'a').property('n', 1L).addE('follows').to(addV('user').property(id, 'b')).property('w', 0.5f)")

	for _, text := range []string{
		"g.V('a').as('x').outE().inV().path()", "g.V('a').properties()", "g.V('a').outE().elementMap()", "g.V('a').out().tree()",
		"g.V().order().by(id).aggregate('x').cap('x')", "g.V('a').outE().subgraph('s').cap('s')", "g.inject(1, 1).barrier()",
		"g.V().has('n', gt(0).and(not(within(2, 3)))).valueMap().with(WithOptions.tokens)", "g.inject(1).asNumber(GType.LONG)",
		"g.withStrategies(new SubgraphStrategy(vertices: has('n'))).V()", "g.V().\nlocal(out().nope())", "g.V('a').values('n').trim()",
	} {
		want, wantErr := direct.try(text)
		got, err := g.try(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err), text)
	}

	const total = 2000 // which fill several windows
	many := fmt.Sprintf("g.inject(1..%d).unfold().constant('%s')", total, strings.Repeat("x", 1024))
	results := 0
	require.NoError(t, g.stream(many, func(batch []gtype.Traverser) error {
		for _, result := range batch {
			results += int(result.Bulk)
		}
		return nil
	}))
	assert.Equal(t, total, results)

	errEnough := errors.New("enough")
	endless := "g.inject(1).repeat(math('_ + 1')).emit()"
	require.ErrorIs(t, g.stream(endless, func([]gtype.Traverser) error { return errEnough }), errEnough)
	awaitIdle(t, router, caches[0])

	leaving := g
	var leave context.CancelFunc
	leaving.ctx, leave = context.WithCancel(g.ctx)
	require.ErrorIs(t, leaving.stream(endless, func([]gtype.Traverser) error { leave(); return nil }), context.Canceled)
	awaitIdle(t, router, caches[0])
	assert.Equal(t, "2", g.ok("g.V().count()"))
}

func TestASessionStaysOnItsNodeAndFailsClearlyIfThatGoes(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, t.TempDir())
	router, caches := c.Serve(2)
	declare(t, c.Client(router))
	g, leader := callerAt(t, router.Server), leaderOf(t, router, caches)
	first, second, idle := sessionAt(t, router.Server), sessionAt(t, router.Server), sessionAt(t, router.Server)

	first.ok("g.addV('user').property(id, 'a').property('text', '" + strings.Repeat("x", 100_000) + "')")
	assert.Greater(t, leader.DB.Service().Memory().Used(), int64(100_000), "between requests")
	errEnough := errors.New("enough")
	require.ErrorIs(t, first.stream("g.inject(1).repeat(math('_ + 1')).emit()", func([]gtype.Traverser) error { return errEnough }), errEnough)
	first.fails("g.addV('user').property(id, 'b').fail()", tao.ErrInvalid, "fail")
	assert.Equal(t, "v[a]", first.ok("g.V('a', 'b')"))
	assert.Empty(t, g.ok("g.V('a')"))
	elsewhere := first
	elsewhere.ctx = tenant.With(first.ctx, "other")
	elsewhere.fails("g.V()", tao.ErrInvalid, "on the tenant default")
	first.ok("g.tx().commit()")
	assert.Equal(t, "v[a]", g.ok("g.V()"))
	idle.ok("g.addV('user'); g.tx().rollback()")
	awaitIdle(t, router, leader)

	first.ok("g.addV('user').property(id, 'half')")
	second.ok("g.addV('user').property(id, 'other')")
	leader.Stop()
	for range 2 {
		first.fails("g.addV('user').property(id, 'rest')", tao.ErrUnavailable, "nothing of that was committed")
	}
	first.fails("g.tx().commit()", tao.ErrUnavailable, "nothing of that was committed")
	second.ok("g.tx().rollback()")
	for i, session := range []caller{first, second, idle} {
		session.ok(fmt.Sprintf("g.addV('user').property(id, %d)", i))
		session.ok("g.tx().commit()")
	}
	assert.Equal(t, "0 1 2 a", g.ok("g.V().id().order()"))
}

func TestAFurtherRegionPassesGremlinsWritesAndSessionsOn(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	c := testcluster.New(t, url)
	primary, _ := c.Serve(1)
	declare(t, c.Client(primary))
	between, err := faultnet.To(primary.GRPCAddr())
	require.NoError(t, err)
	defer between.Close()
	quiet := slog.New(slog.DiscardHandler)
	db, err := taograph.OpenReplica(t.Context(), url, taograph.Options{Logger: quiet})
	require.NoError(t, err)
	defer db.Close()
	further, err := server.Listen(db, server.Options{
		HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: quiet, Region: &server.Region{Primary: between.Addr()},
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- further.Serve(ctx) }()
	defer func() { stop(); assert.NoError(t, <-stopped) }()

	g, session := callerAt(t, further), sessionAt(t, further)
	assert.Equal(t, "v[a]", g.ok("g.addV('user').property(id, 'a')"))
	session.ok("g.V('a').addE('follows').to(addV('user').property(id, 'b'))")
	assert.Empty(t, g.ok("g.V('a').out()"))
	session.ok("g.tx().commit()")
	assert.Equal(t, "v[b]", g.ok("g.V('a').out()"))

	session.ok("g.V('a').drop()")
	between.Close()
	session.fails("g.V('b').drop()", tao.ErrUnavailable, "nothing of that was committed")
	_, err = g.try("g.V('a').drop()")
	assert.True(t, errors.Is(err, tao.ErrUnavailable) || errors.Is(err, tao.ErrOutcomeUnknown), err)
	assert.Equal(t, "v[b]", g.ok("g.V('a').out()"))
}
