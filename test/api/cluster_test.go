package api

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcert"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

func figures(n *testcluster.Node) (sum tao.Figures) {
	for _, f := range n.DB.Figures() {
		sum.Add(f)
	}
	return sum
}

func counts(ids int, edgeType string) (b tao.Batch) {
	for i := range ids {
		b.Calls = append(b.Calls, tao.AssocCount{From: strconv.Itoa(i), Type: edgeType})
	}
	return b
}

// ladder gives each id as many edges as it says.
func ladder(ctx context.Context, t *testing.T, s store, ids int) {
	var calls []tao.Call
	for i := range ids {
		for j := range i {
			calls = append(calls, follow(strconv.Itoa(i), fmt.Sprint("to", j)))
		}
	}
	must(s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true}))(t)
}

func wantLadder(ctx context.Context, t *testing.T, s store, ids int) {
	t.Helper()
	for i, r := range must(s.Batch(ctx, counts(ids, "follows")))(t).Results {
		require.NoError(t, r.Err)
		require.EqualValues(t, i, r.Count)
	}
}

func TestABatchIsSplitAndWritesGoToOneLeader(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(3)
	s := c.Client(router)
	prepare(ctx, t, s)
	ladder(ctx, t, s, 60)
	wantLadder(ctx, t, s, 60)

	leader, reads := must(s.ClusterStatus(ctx))(t).Tenants[0].Leader, uint64(0)
	for _, n := range caches {
		f := figures(n)
		assert.Positive(t, f.Reads)
		assert.Equal(t, n.GRPCAddr() == leader, f.Commits > 0)
		reads += f.Reads
	}
	assert.GreaterOrEqual(t, uint64(must(s.Usage(ctx))(t).Reads), reads)
	assert.Empty(t, router.DB.Figures(), "a router opens no tenant")
}

func TestOnlyTheLeaderOfARowAsksMySQLForIt(t *testing.T) {
	t.Parallel()
	ctx, proxy := t.Context(), testdb.NewProxy(t, testdb.MySQL(t))
	c := testcluster.New(t, proxy.URL())
	router, caches := c.Serve(4)
	s := c.Client(router)
	prepare(ctx, t, s)
	token := must(s.AssocAdd(ctx, follow("rare-id", "b")))(t).Token
	var asked atomic.Int64
	proxy.Once(func(packet []byte) bool {
		if text := strings.ToLower(string(packet)); strings.Contains(text, "_edgestore") && strings.Contains(text, fmt.Sprintf("%x", "rare-id")) {
			asked.Add(1)
		}
		return false
	}, testdb.Freeze)

	for _, n := range caches {
		equal(t, count(ctx, t, n.DB, "rare-id", "follows", token), 1)
	}
	equal(t, asked.Load(), 1)

	// Each has it now, and changes it in place.
	token = must(s.AssocAdd(ctx, follow("rare-id", "c")))(t).Token
	asked.Store(0)
	for _, n := range caches {
		equal(t, count(ctx, t, n.DB, "rare-id", "follows", token), 2)
	}
	equal(t, asked.Load(), 0)
}

func TestNodesJoinAndDrainUnderLoadWithNoFailedCall(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(2)
	prepare(ctx, t, c.Client(router))

	var callers sync.WaitGroup
	var stop atomic.Bool
	defer callers.Wait()
	defer stop.Store(true)
	for i := range 4 {
		s, id := c.Dial(router.GRPCAddr(), client.Options{Direct: i%2 == 0}), strconv.Itoa(i)
		callers.Go(func() {
			for n := int64(1); !stop.Load(); n++ {
				_, err := s.AssocAdd(ctx, follow(id, fmt.Sprint("to", n)))
				got, readErr := s.AssocCount(ctx, tao.AssocCount{From: id, Type: "follows"})
				if !assert.NoError(t, err) || !assert.NoError(t, readErr) || !assert.Equal(t, n, got) {
					return
				}
			}
		})
	}
	for range 2 {
		caches = append(caches, c.Start(server.Cluster{}))
		c.Await(append(slices.Clone(caches), router)...)
		caches[0].Stop()
		caches = caches[1:]
		c.Await(append(slices.Clone(caches), router)...)
	}
}

func TestAClientTurnsToAnotherRouter(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	first, caches := c.Serve(1)
	second := c.Start(server.Cluster{Router: true})
	c.Await(first, second, caches[0])
	prepare(ctx, t, c.Client(second))
	var clients []*client.Client
	for i := range 8 { // some of which choose each router
		clients = append(clients, c.Dial(first.GRPCAddr()+","+second.GRPCAddr(), client.Options{}))
		must(clients[i].AssocAdd(ctx, follow(strconv.Itoa(i), "b")))(t)
	}
	first.Stop()
	for i, s := range clients {
		equal(t, count(ctx, t, s, strconv.Itoa(i), "follows"), 1)
	}

	caches[0].Stop()
	eventually(t, "the router says that it is alone", func() bool {
		_, err := clients[0].AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows"})
		wantError(t, err, tao.ErrUnavailable)
		return strings.Contains(err.Error(), "no cache node answers")
	})
	c.Await(second, c.Start(server.Cluster{}))
	equal(t, count(ctx, t, clients[0], "0", "follows"), 1)
}

func TestADirectClientNeedsNoRouter(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(2)
	prepare(ctx, t, c.Client(caches[0]))
	s := c.Dial(router.GRPCAddr(), client.Options{Direct: true})
	ladder(ctx, t, s, 20)
	router.Stop() // which takes longer than the client does to ask for the plan
	eventually(t, "the client reaches a node", func() bool { _, err := s.Batch(ctx, counts(20, "follows")); return err == nil })
	wantLadder(ctx, t, s, 20)
}

func TestAQuotaHoldsOnEachNodeAndIsToldThroughTheRouter(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, _ := c.Serve(2)
	s := c.Client(router)
	prepare(ctx, t, s)
	must(s.TenantSet(ctx, tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(1))}))(t)
	must(s.Batch(ctx, counts(600, "follows")))(t)
	request := must(http.NewRequestWithContext(ctx, "POST", "http://"+router.HTTPAddr()+"/v1/tenants/default/assoc_count", strings.NewReader(`{"from":"a","type":"follows"}`)))(t)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	equal(t, reply.StatusCode, http.StatusTooManyRequests)
	assert.InDelta(t, 300, must(strconv.Atoi(reply.Header.Get("Retry-After")))(t), 120)
	must(s.TenantSet(ctx, tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(0))}))(t)
}

func TestRoutesChangeWhileRunning(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	usual, apart, router := c.Start(server.Cluster{}), c.Start(server.Cluster{Name: "apart"}), c.Start(server.Cluster{Router: true})
	c.Await(usual, apart, router)
	s := c.Client(router)
	prepare(ctx, t, s)
	ladder(ctx, t, s, 10)
	servedApart := func(edgeType string) bool {
		before := figures(apart).Reads
		must(s.Batch(ctx, counts(10, edgeType)))(t)
		return figures(apart).Reads == before+10
	}
	assert.False(t, servedApart("follows"))

	must(s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Type: "follows", Cluster: "apart"}))(t)
	eventually(t, "the type is served apart", func() bool { return servedApart("follows") })
	assert.False(t, servedApart("blocks"))
	wantLadder(ctx, t, s, 10)

	must(s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Type: "follows", Cluster: "mistyped"}))(t)
	eventually(t, "the main cluster stands in", func() bool { return !servedApart("follows") })
	wantLadder(ctx, t, s, 10)
	assert.Contains(t, must(s.ClusterStatus(ctx))(t).Problems[0], "mistyped, which has no node")

	assert.Empty(t, must(s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Type: "follows"}))(t).Routes)
	_, err := s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Cluster: "Not A Name"})
	wantError(t, err, tao.ErrInvalid, "cluster name")
}

func TestAHotIDIsSpreadOverEveryNode(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(4)
	s := c.Client(router)
	prepare(ctx, t, s)
	must(s.AssocAdd(ctx, follow("star", "b")))(t)
	read := func(times int) (nodes int) {
		for _, r := range must(s.Batch(ctx, tao.Batch{Calls: slices.Repeat([]tao.Call{tao.AssocCount{From: "star", Type: "follows"}}, times)}))(t).Results {
			equal(t, r.Count, 1)
		}
		for _, n := range caches {
			if figures(n).Reads >= 100 {
				nodes++
			}
		}
		return nodes
	}
	equal(t, read(1000), 1)
	equal(t, read(4000), 4)
}

func TestCheckCachesFindsAndDropsWhatIsWrong(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	c, raw := testcluster.New(t, url), testdb.SQL(t, url+"?multiStatements=true")
	router, _ := c.Serve(3)
	s := c.Client(router)
	prepare(ctx, t, s)
	ladder(ctx, t, s, 5)
	must(raw.ExecContext(ctx, `CREATE TABLE edges AS SELECT * FROM default_edgestore`))(t)
	must(s.AssocAdd(ctx, follow("3", "undone")))(t)
	must(s.Batch(ctx, counts(5, "follows")))(t)
	report := must(s.CheckCaches(ctx))(t)
	assert.Equal(t, tao.CacheReport{Caches: 3, Entries: 10}, tao.CacheReport{Caches: report.Caches + int64(len(report.Problems)), Entries: report.Entries})

	// The log says nothing of this, so only a comparison can find it.
	must(raw.ExecContext(ctx, `BEGIN; DELETE FROM default_edgestore; INSERT INTO default_edgestore SELECT * FROM edges; COMMIT`))(t)
	problems := must(s.CheckCaches(ctx))(t).Problems
	var wrong uint64
	for _, n := range c.Nodes() {
		wrong += figures(n).Wrong
	}
	assert.EqualValues(t, 2, wrong, "on the leader and on the follower, unless their own samples were first")
	for _, problem := range problems {
		assert.Contains(t, problem, `the follows list of "3" is cached with 4 edges`)
	}
	wantLadder(ctx, t, s, 5)
}

func TestASampleFindsWhatIsWrong(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	db := open(t, url, taograph.Options{})
	prepare(ctx, t, db)
	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user"}))(t)
	must(db.ObjectGet(ctx, tao.ObjectGet{ID: "a"}))(t)
	must(testdb.SQL(t, url).ExecContext(ctx, `DELETE FROM default_edgestore`))(t)
	assert.Equal(t, []string{`the object "a" is cached as of version 1, and differs in the database at version 0`}, must(db.CheckCaches(ctx))(t).Problems)

	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "b", Type: "user"}))(t)
	must(db.ObjectGet(ctx, tao.ObjectGet{ID: "b"}))(t)
	must(testdb.SQL(t, url).ExecContext(ctx, `DELETE FROM default_edgestore`))(t)
	must(testdb.SQL(t, url).ExecContext(ctx, `DELETE FROM default_graphindex`))(t) // which lists them
	db.Service().SampleCache(ctx)
	assert.EqualValues(t, 2, db.Figures()[0].Wrong)
}

func TestNodesKnowEachOtherOverTLSAndKeysHoldThroughARouter(t *testing.T) {
	t.Parallel()
	ctx, c, certs := t.Context(), testcluster.New(t, folder(t)), testcert.New(t)
	trust := &tls.Config{RootCAs: certs.Pool}
	c.Options = func(o *server.Options) {
		o.TLS, o.Cluster.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(certs.Cert, certs.Key))(t)}}, trust
	}
	db := c.Open()
	c.Key = must(db.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator}))(t).Secret
	must(db.TenantCreate(ctx, tenant.Spec{Name: "acme"}))(t)
	reader := must(db.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read, Tenant: "acme"}))(t).Secret
	require.NoError(t, db.Close())
	router, caches := c.Serve(3)
	s, acme := c.Client(router), tenant.With(ctx, "acme")
	prepare(acme, t, s)
	ladder(acme, t, s, 20)
	must(s.TenantRoute(ctx, tenant.Route{Name: tenant.Default, Cluster: "not-for-acme"}))(t)

	for _, direct := range []bool{false, true} {
		limited := c.Dial(router.GRPCAddr(), client.Options{Key: reader, Direct: direct})
		wantLadder(acme, t, limited, 20)
		_, err := limited.AssocAdd(acme, follow("a", "b"))
		wantError(t, err, tao.ErrForbidden)
		_, err = limited.Batch(ctx, counts(2, "follows"))
		wantError(t, err, tao.ErrForbidden)
	}

	ask := func(key string, kind peer.Kind) ([]byte, error) {
		conn := must(link.Dial(caches[0].GRPCAddr(), key, trust))(t)
		defer conn.Close()
		return conn.Ask(ctx, kind, enc.AppendString(nil, "acme"))
	}
	for kind := peer.Ping; kind <= peer.Check+1; kind++ {
		_, err := ask("", kind)
		wantError(t, err, tao.ErrUnauthenticated)
		_, err = ask("tgn_"+strings.Repeat("0", 64), kind)
		wantError(t, err, tao.ErrUnavailable, "another store")
		_, err = ask(c.Key, kind)
		if kind > peer.Plan {
			wantError(t, err, tao.ErrForbidden, "only a node")
		}
	}
	eventually(t, "the route is in the plan", func() bool { return strings.Contains(string(must(ask(c.Key, peer.Plan))(t)), "not-for-acme") })
	assert.NotContains(t, string(must(ask(reader, peer.Plan))(t)), "not-for-acme")
}

func TestTheStatusSaysWhyANodeCannotBeReached(t *testing.T) {
	t.Parallel()
	c, certs := testcluster.New(t, folder(t)), testcert.New(t)
	router, _ := c.Serve(1)
	s := c.Client(router)
	c.Options = func(o *server.Options) {
		o.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(certs.Cert, certs.Key))(t)}}
		o.Cluster.TLS = &tls.Config{RootCAs: certs.Pool}
	}
	c.Start(server.Cluster{})
	eventually(t, "the status has the cause", func() bool {
		return strings.Contains(strings.Join(must(s.ClusterStatus(t.Context()))(t).Problems, "\n"), "both or neither use TLS")
	})
}

func TestTheCatalogueWorksThroughACluster(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(3)
	event := `{"eventType":"COMPLETE","eventTime":"2024-01-01T00:00:00Z","run":{"runId":"0190a000-0000-7000-8000-00000000000%d"},` +
		`"job":{"namespace":"etl","name":"step%[1]d"},"inputs":[{"namespace":"db","name":"t%[1]d"}],"outputs":[{"namespace":"db","name":"t%d"}]}`
	nodes, first := append(caches, router), catalog.Ref{TypeName: "DataSet", QualifiedName: "t0@db"}
	for i, n := range nodes {
		must(c.Client(n).Catalog().Ingest(ctx, catalog.Ingest{Events: []catalog.Props{catalog.Props(fmt.Sprintf(event, i, i+1))}}))(t)
		for _, n := range nodes { // each write shows at once, wherever it is asked for
			assert.Len(t, must(c.Client(n).Catalog().Lineage(ctx, catalog.Lineage{Ref: first}))(t).Relations, 2*(i+1))
		}
	}
	request := must(http.NewRequestWithContext(ctx, "GET", "http://"+router.HTTPAddr()+"/api/atlas/v2/search/basic?query=t4", nil))(t)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Contains(t, string(must(io.ReadAll(reply.Body))(t)), `"qualifiedName":"t4@db"`)
	assert.Empty(t, must(c.Client(router).Catalog().Check(ctx))(t).Problems)
}
