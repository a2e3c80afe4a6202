package calls

import (
	"context"

	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// operatorCalls are those of tao.Operator, and the status of a cluster.
var operatorCalls = []*Call{
	unary("tenant_create", "Add a tenant", tenant.Operator, op.Changes, Global, Brief, Store.TenantCreate),
	unary("tenant_extend", "Give a tenant one more database", tenant.Operator, op.Changes, Global, Brief, Store.TenantExtend),
	unary("tenant_move", "Move or reshard one of a tenant's databases, while it is in use", tenant.Operator, op.Changes, Global, Brief,
		Store.TenantMove),
	unary("tenant_list", "List the tenants", tenant.Operator, op.Reads, Global, Brief,
		func(s Store, ctx context.Context, _ struct{}) (TenantList, error) {
			tenants, err := s.TenantList(ctx)
			return TenantList{tenants}, err
		}),
	unary("tenant_set", "Change a tenant's quotas", tenant.Operator, op.Changes, Global, Brief, Store.TenantSet),
	unary("tenant_route", "Have a cluster serve a tenant, or one of its edge types", tenant.Operator, op.Changes, Global, Brief,
		Store.TenantRoute),
	unary("cluster_status", "Describe the nodes of the cluster, and where each tenant is served", tenant.Operator, op.Reads, Global, Brief,
		noRequest(Store.ClusterStatus)),
	unary("tenant_suspend", "Stop serving a tenant", tenant.Operator, op.Changes, Global, Brief,
		func(s Store, ctx context.Context, t ByName) (tenant.Info, error) { return s.TenantSuspend(ctx, t.Name) }),
	unary("tenant_resume", "Serve a suspended tenant again", tenant.Operator, op.Changes, Global, Brief,
		func(s Store, ctx context.Context, t ByName) (tenant.Info, error) { return s.TenantResume(ctx, t.Name) }),
	unary("tenant_delete", "Remove a tenant for good, with its data and its keys", tenant.Operator, op.Changes, Global, Long,
		noReply(func(s Store, ctx context.Context, t ByName) error { return s.TenantDelete(ctx, t.Name) })),
	unary("key_create", "Make a key, whose secret is given this once", tenant.Admin, op.Changes, Global, Brief, Store.KeyCreate),
	unary("key_list", "List the keys, without their secrets", tenant.Admin, op.Reads, Global, Brief,
		func(s Store, ctx context.Context, t ByTenant) (KeyList, error) {
			keys, err := s.KeyList(ctx, t.TenantName)
			return KeyList{keys}, err
		}),
	unary("key_revoke", "End a key for good", tenant.Admin, op.Changes, Global, Brief,
		func(s Store, ctx context.Context, key ByID) (tenant.Key, error) { return s.KeyRevoke(ctx, key.ID) }),
	unary("limits_get", "Get the limits that protect the databases", tenant.Operator, op.Reads, Global, Brief, noRequest(Store.LimitsGet)),
	unary("limits_set", "Change those limits", tenant.Operator, op.Changes, Global, Brief, Store.LimitsSet),
}

type (
	// ByName names a tenant.
	ByName struct {
		Name string `json:"name"`
	}
	// ByTenant names the tenant whose keys are meant, or is empty for all that the caller may manage.
	ByTenant struct {
		TenantName string `json:"tenant,omitzero"`
	}
	// TenantList is every tenant.
	TenantList struct {
		Tenants []tenant.Info `json:"tenants"`
	}
	// KeyList is some keys.
	KeyList struct {
		Keys []tenant.Key `json:"keys"`
	}
)
