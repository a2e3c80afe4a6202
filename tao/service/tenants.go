package tao

import (
	"context"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

var _ Operator = (*service)(nil)

// TenantCreate implements [Operator]. Like the other calls that take or drop a database, it tells the
// operator all that the database said.
func (s *service) TenantCreate(ctx context.Context, spec tenant.Spec) (tenant.Info, error) {
	info, err := s.registry.Create(ctx, spec)
	if err != nil {
		return info, fault.Reveal(err)
	}
	// Making its tables now spares its first call the wait. If that fails, the call will say why.
	_, _ = s.engine(ctx, spec.Name)
	return info, nil
}

// TenantExtend implements [Operator].
func (s *service) TenantExtend(ctx context.Context, x tenant.Extension) (tenant.Info, error) {
	info, err := s.registry.Extend(ctx, x)
	return info, fault.Reveal(err)
}

// TenantMove implements [Operator].
func (s *service) TenantMove(ctx context.Context, m tenant.Move) (tenant.Info, error) {
	info, err := s.registry.Move(ctx, m)
	return info, fault.Reveal(err)
}

// TenantList implements [Operator].
func (s *service) TenantList(ctx context.Context) ([]tenant.Info, error) { return s.registry.List(ctx) }

// TenantSet implements [Operator].
func (s *service) TenantSet(ctx context.Context, c tenant.Change) (tenant.Info, error) {
	return s.registry.Set(ctx, c)
}

// TenantRoute implements [Operator].
func (s *service) TenantRoute(ctx context.Context, r tenant.Route) (tenant.Info, error) {
	return s.registry.SetRoute(ctx, r)
}

// TenantSuspend implements [Operator].
func (s *service) TenantSuspend(ctx context.Context, name string) (tenant.Info, error) {
	return s.registry.SetState(ctx, name, tenant.Suspended)
}

// TenantResume implements [Operator].
func (s *service) TenantResume(ctx context.Context, name string) (tenant.Info, error) {
	return s.registry.SetState(ctx, name, tenant.Active)
}

// TenantDelete implements [Operator].
func (s *service) TenantDelete(ctx context.Context, name string) error {
	return fault.Reveal(s.registry.Delete(ctx, name))
}

// KeyCreate implements [Operator].
func (s *service) KeyCreate(ctx context.Context, spec tenant.KeySpec) (tenant.Key, error) {
	return s.registry.CreateKey(ctx, spec)
}

// KeyList implements [Operator].
func (s *service) KeyList(ctx context.Context, tenantName string) ([]tenant.Key, error) {
	return s.registry.Keys(ctx, tenantName)
}

// KeyRevoke implements [Operator].
func (s *service) KeyRevoke(ctx context.Context, id string) (tenant.Key, error) {
	return s.registry.RevokeKey(ctx, id, "")
}

// LimitsGet implements [Operator].
func (s *service) LimitsGet(ctx context.Context) (tenant.Limits, error) {
	return s.registry.Limits(ctx)
}

// LimitsSet implements [Operator].
func (s *service) LimitsSet(ctx context.Context, c tenant.LimitsChange) (tenant.Limits, error) {
	return s.registry.SetLimits(ctx, c)
}
