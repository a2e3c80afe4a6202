package tao

import (
	"context"

	"github.com/taograph/taograph/tenant"
)

// Operator is the calls that manage tenants, keys and limits. A change holds in the process that
// made it at once, and in every other within about a second. What is said of [API] holds for it too.
type Operator interface {
	// TenantCreate adds a tenant. A name that is taken is ErrConflict.
	TenantCreate(context.Context, tenant.Spec) (tenant.Info, error)
	// TenantExtend gives a tenant one more database.
	TenantExtend(context.Context, tenant.Extension) (tenant.Info, error)
	// TenantMove starts, resumes or cancels the move of one of a tenant's databases, and returns while
	// that runs. TenantList shows how it goes. If this process ends first, any other takes it over.
	TenantMove(context.Context, tenant.Move) (tenant.Info, error)
	// TenantList returns every tenant, by name.
	TenantList(context.Context) ([]tenant.Info, error)
	// TenantSet changes a tenant's quotas.
	TenantSet(context.Context, tenant.Change) (tenant.Info, error)
	// TenantRoute changes the routing table of a cluster.
	TenantRoute(context.Context, tenant.Route) (tenant.Info, error)
	// TenantSuspend makes a tenant [tenant.Suspended], until TenantResume.
	TenantSuspend(ctx context.Context, name string) (tenant.Info, error)
	TenantResume(ctx context.Context, name string) (tenant.Info, error)
	// TenantDelete removes a tenant for good, with its data and its keys. If it is cut off, calling
	// it again finishes it.
	TenantDelete(ctx context.Context, name string) error

	// KeyCreate makes a key. From then on, for good, every call to a server of the store needs one.
	KeyCreate(context.Context, tenant.KeySpec) (tenant.Key, error)
	// KeyList returns the keys of a tenant or, for "", all that the caller may manage.
	KeyList(ctx context.Context, tenantName string) ([]tenant.Key, error)
	// KeyRevoke ends a key for good, in calls that are still streaming too.
	KeyRevoke(ctx context.Context, id string) (tenant.Key, error)

	// LimitsGet returns the limits in force, and LimitsSet does so after changing them.
	LimitsGet(context.Context) (tenant.Limits, error)
	LimitsSet(context.Context, tenant.LimitsChange) (tenant.Limits, error)
}
