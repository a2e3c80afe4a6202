package client

import (
	"context"

	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

var _ tao.Operator = (*Client)(nil)

// TenantCreate implements [tao.Operator].
func (c *Client) TenantCreate(ctx context.Context, s tenant.Spec) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantCreate, &pb.TenantCreateRequest{Name: s.Name, Shards: int64(s.Shards), Databases: s.Databases})
	return wire.FromTenant(r.GetTenant()), err
}

// TenantExtend implements [tao.Operator].
func (c *Client) TenantExtend(ctx context.Context, x tenant.Extension) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantExtend, &pb.TenantExtendRequest{Name: x.Name, Database: x.Database, Shards: int64(x.Shards)})
	return wire.FromTenant(r.GetTenant()), err
}

// TenantMove implements [tao.Operator].
func (c *Client) TenantMove(ctx context.Context, m tenant.Move) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantMove, wire.Move(m))
	return wire.FromTenant(r.GetTenant()), err
}

// TenantList implements [tao.Operator].
func (c *Client) TenantList(ctx context.Context) ([]tenant.Info, error) {
	r, err := invoke(ctx, c, reads, c.rpc.TenantList, &pb.TenantListRequest{})
	return wire.Each(r.GetTenants(), wire.FromTenant), err
}

// TenantSet implements [tao.Operator].
func (c *Client) TenantSet(ctx context.Context, change tenant.Change) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantSet, wire.TenantChange(change))
	return wire.FromTenant(r.GetTenant()), err
}

// TenantSuspend implements [tao.Operator].
func (c *Client) TenantSuspend(ctx context.Context, name string) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantSuspend, &pb.TenantSuspendRequest{Name: name})
	return wire.FromTenant(r.GetTenant()), err
}

// TenantResume implements [tao.Operator].
func (c *Client) TenantResume(ctx context.Context, name string) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantResume, &pb.TenantResumeRequest{Name: name})
	return wire.FromTenant(r.GetTenant()), err
}

// TenantDelete implements [tao.Operator].
func (c *Client) TenantDelete(ctx context.Context, name string) error {
	_, err := invoke(ctx, c, writes, c.rpc.TenantDelete, &pb.TenantDeleteRequest{Name: name})
	if err == nil {
		c.memory.Forget(name)
	}
	return err
}

// KeyCreate implements [tao.Operator].
func (c *Client) KeyCreate(ctx context.Context, s tenant.KeySpec) (tenant.Key, error) {
	r, err := invoke(ctx, c, writes, c.rpc.KeyCreate, wire.KeySpec(s))
	return wire.FromKey(r.GetKey()), err
}

// KeyList implements [tao.Operator].
func (c *Client) KeyList(ctx context.Context, tenantName string) ([]tenant.Key, error) {
	r, err := invoke(ctx, c, reads, c.rpc.KeyList, &pb.KeyListRequest{Tenant: tenantName})
	return wire.Each(r.GetKeys(), wire.FromKey), err
}

// KeyRevoke implements [tao.Operator].
func (c *Client) KeyRevoke(ctx context.Context, id string) (tenant.Key, error) {
	r, err := invoke(ctx, c, writes, c.rpc.KeyRevoke, &pb.KeyRevokeRequest{Id: id})
	return wire.FromKey(r.GetKey()), err
}

// LimitsGet implements [tao.Operator].
func (c *Client) LimitsGet(ctx context.Context) (tenant.Limits, error) {
	r, err := invoke(ctx, c, reads, c.rpc.LimitsGet, &pb.LimitsGetRequest{})
	return wire.FromLimits(r.GetLimits()), err
}

// LimitsSet implements [tao.Operator].
func (c *Client) LimitsSet(ctx context.Context, change tenant.LimitsChange) (tenant.Limits, error) {
	r, err := invoke(ctx, c, writes, c.rpc.LimitsSet, wire.LimitsChange(change))
	return wire.FromLimits(r.GetLimits()), err
}

// TenantRoute implements [tao.Operator].
func (c *Client) TenantRoute(ctx context.Context, route tenant.Route) (tenant.Info, error) {
	r, err := invoke(ctx, c, writes, c.rpc.TenantRoute, &pb.TenantRouteRequest{Name: route.Name, Type: route.Type, Cluster: route.Cluster})
	return wire.FromTenant(r.GetTenant()), err
}
