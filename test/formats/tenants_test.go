package formats

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// spreadEdges are enough for some to have their ends in two databases.
const spreadEdges = 8

var quotas = tenant.Quotas{ReadsPerSecond: 90_000, WritesPerSecond: 80_000, StoredBytes: 1 << 30, Connections: 7, CacheBytes: 1 << 20}

// fillTenants makes acme, which has two databases, and idle, which is suspended and on MySQL has been resharded.
func (s session) fillTenants(n *notes, reshard bool) {
	must(s.TenantCreate(s.ctx, tenant.Spec{Name: "acme", Databases: []string{tenant.MainDatabase, tenant.MainDatabase}}))
	must(s.TenantSet(s.ctx, tenant.Change{
		Name: "acme", ReadsPerSecond: &quotas.ReadsPerSecond, WritesPerSecond: &quotas.WritesPerSecond,
		StoredBytes: &quotas.StoredBytes, Connections: &quotas.Connections, CacheBytes: &quotas.CacheBytes,
	}))
	must(s.TenantRoute(s.ctx, tenant.Route{Name: "acme", Type: "buys", Cluster: "hot"}))
	acme := s.in("acme")
	must(s.SchemaApply(acme.ctx, must(graph.ParseSchema(strings.NewReader(`edges: {buys: {inverse: bought_by, databases: [0, 1]}}`)))))
	for i := range spreadEdges {
		n.Spread = n.Spread.Merge(acme.write(tao.AssocAdd{From: fan(i), Type: "buys", To: "tea"}))
	}

	must(s.TenantCreate(s.ctx, tenant.Spec{Name: "idle"}))
	idle := s.in("idle")
	must(s.SchemaApply(idle.ctx, graph.Schema{Edges: map[string]graph.EdgeType{"knows": {Symmetric: true}}}))
	idle.write(tao.AssocAdd{From: "ann", Type: "knows", To: "bob"}, tao.AssocAdd{From: "ann", Type: "knows", To: "cy"})
	if reshard {
		must(s.TenantMove(s.ctx, tenant.Move{Name: "idle", Shards: 2}))
		for s.tenants()["idle"].Move.Running() {
			time.Sleep(50 * time.Millisecond)
		}
		require.Equal(s.t, tenant.MoveDone, s.tenants()["idle"].Move.State)
	}
	must(s.TenantSuspend(s.ctx, "idle"))

	must(s.LimitsSet(s.ctx, tenant.LimitsChange{EdgeQueue: new(int64(777))}))
	n.OperatorKey = must(s.KeyCreate(s.ctx, tenant.KeySpec{Role: tenant.Operator})).Secret
	n.ReaderKey = must(s.KeyCreate(s.ctx, tenant.KeySpec{Role: tenant.Read, Tenant: "acme", Name: "reports", Expires: time.Now().Add(century)})).Secret
	revoked := must(s.KeyCreate(s.ctx, tenant.KeySpec{Role: tenant.Admin, Tenant: "acme", Name: "leaked"}))
	must(s.KeyRevoke(s.ctx, revoked.ID))
	n.RevokedKey = revoked.Secret
}

func (s session) tenants() map[string]tenant.Info {
	byName := map[string]tenant.Info{}
	for _, info := range must(s.TenantList(s.ctx)) {
		byName[info.Name] = info
	}
	return byName
}

func (s session) askTenants(n notes) {
	tenants := s.tenants()
	require.Len(s.t, tenants, 3)
	require.Equal(s.t, quotas, tenants["acme"].Quotas)
	require.Equal(s.t, map[string]string{"buys": "hot"}, tenants["acme"].Routes)
	require.Equal(s.t, tenant.Suspended, tenants["idle"].State)
	require.EqualValues(s.t, 777, must(s.LimitsGet(s.ctx)).EdgeQueue)
	s.askKeys(n)

	must(s.TenantResume(s.ctx, "idle"))
	idle, acme := s.in("idle"), s.in("acme")
	idle.write(tao.AssocAdd{From: "dee", Type: "knows", To: "ann"})
	idle.requireCount(tao.AssocCount{From: "ann", Type: "knows"}, 3)
	acme.requireCount(tao.AssocCount{From: "tea", Type: "bought_by", Consistency: after(n.Spread)}, spreadEdges)
	for i := range spreadEdges {
		acme.write(tao.AssocDelete{From: fan(i), Type: "buys", To: "tea"})
	}
	acme.requireCount(tao.AssocCount{From: "tea", Type: "bought_by"}, 0)
}

func (s session) askKeys(n notes) {
	var keys []string
	for _, k := range must(s.KeyList(s.ctx, "acme")) {
		keys = append(keys, fmt.Sprintf("%s %s expires=%t revoked=%t", k.Name, k.Role, !k.Expires.IsZero(), !k.Revoked.IsZero()))
	}
	require.ElementsMatch(s.t, []string{"reports read expires=true revoked=false", "leaked admin expires=false revoked=true"}, keys)

	served := must(server.Listen(s.DB, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0"}))
	ctx, stop := context.WithCancel(s.ctx)
	stopped := make(chan error)
	go func() { stopped <- served.Serve(ctx) }()
	defer func() {
		stop()
		require.NoError(s.t, <-stopped)
	}()
	for _, try := range []struct {
		key, tenant string
		want        error
	}{
		{n.OperatorKey, tenant.Default, nil}, {n.ReaderKey, "acme", nil}, {n.ReaderKey, tenant.Default, tao.ErrForbidden},
		{n.RevokedKey, "acme", tao.ErrUnauthenticated}, {"", tenant.Default, tao.ErrUnauthenticated},
	} {
		c := must(client.Dial(served.GRPCAddr(), client.Options{Key: try.key}))
		_, err := c.SchemaGet(s.in(try.tenant).ctx)
		require.NoError(s.t, c.Close())
		require.ErrorIs(s.t, err, try.want, "%+v", try)
	}
}
