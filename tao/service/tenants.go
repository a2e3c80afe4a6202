package service

import (
	"context"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

// TenantCreate implements [tao.Operator]. Like the other calls that take or drop a database, it tells the
// operator all that the database said.
func (s *Service) TenantCreate(ctx context.Context, spec tenant.Spec) (tenant.Info, error) {
	info, err := s.registry.Create(ctx, spec)
	if err != nil {
		return info, fault.Reveal(err)
	}
	// Making its tables now spares its first call the wait. If that fails, the call will say why.
	_, _ = s.engine(ctx, spec.Name)
	return info, nil
}

// TenantExtend implements [tao.Operator].
func (s *Service) TenantExtend(ctx context.Context, x tenant.Extension) (tenant.Info, error) {
	info, err := s.registry.Extend(ctx, x)
	return info, fault.Reveal(err)
}

// TenantMove implements [tao.Operator].
func (s *Service) TenantMove(ctx context.Context, m tenant.Move) (tenant.Info, error) {
	info, err := s.registry.Move(ctx, m)
	return info, fault.Reveal(err)
}

// TenantList implements [tao.Operator].
func (s *Service) TenantList(ctx context.Context) ([]tenant.Info, error) { return s.registry.List(ctx) }

// TenantSet implements [tao.Operator].
func (s *Service) TenantSet(ctx context.Context, c tenant.Change) (tenant.Info, error) {
	return s.registry.Set(ctx, c)
}

// TenantRoute implements [tao.Operator].
func (s *Service) TenantRoute(ctx context.Context, r tenant.Route) (tenant.Info, error) {
	return s.registry.SetRoute(ctx, r)
}

// TenantSuspend implements [tao.Operator].
func (s *Service) TenantSuspend(ctx context.Context, name string) (tenant.Info, error) {
	return s.registry.SetState(ctx, name, tenant.Suspended)
}

// TenantResume implements [tao.Operator].
func (s *Service) TenantResume(ctx context.Context, name string) (tenant.Info, error) {
	return s.registry.SetState(ctx, name, tenant.Active)
}

// TenantDelete implements [tao.Operator].
func (s *Service) TenantDelete(ctx context.Context, name string) error {
	return fault.Reveal(s.registry.Delete(ctx, name))
}

// KeyCreate implements [tao.Operator].
func (s *Service) KeyCreate(ctx context.Context, spec tenant.KeySpec) (tenant.Key, error) {
	return s.registry.CreateKey(ctx, spec)
}

// KeyList implements [tao.Operator].
func (s *Service) KeyList(ctx context.Context, tenantName string) ([]tenant.Key, error) {
	return s.registry.Keys(ctx, tenantName)
}

// KeyRevoke implements [tao.Operator].
func (s *Service) KeyRevoke(ctx context.Context, id string) (tenant.Key, error) {
	return s.registry.RevokeKey(ctx, id, "")
}

// LimitsGet implements [tao.Operator].
func (s *Service) LimitsGet(ctx context.Context) (tenant.Limits, error) {
	return s.registry.Limits(ctx)
}

// LimitsSet implements [tao.Operator].
func (s *Service) LimitsSet(ctx context.Context, c tenant.LimitsChange) (tenant.Limits, error) {
	return s.registry.SetLimits(ctx, c)
}
