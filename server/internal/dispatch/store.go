package dispatch

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// store is the calls.Store of this process. Its calls on keys are limited to those that the caller may manage.
type store struct {
	tao.API
	tao.Admin
	tao.Operator
	catalog catalog.API
	d       *Dispatcher
}

func (s store) Catalog() catalog.API { return s.catalog }

// WatchSelected spares each watcher a copy of the commit, which a server only encodes.
func (s store) WatchSelected(ctx context.Context, which graph.WatchSelection) iter.Seq2[graph.Commit, error] {
	return s.d.Service.WatchShared(ctx, which)
}

func (s store) ClusterStatus(ctx context.Context) (status tao.ClusterStatus, _ error) {
	if s.d.Node != nil {
		status = s.d.Node.Status(ctx)
	}
	if text, problem := s.d.RegionStatus(); problem {
		status.Problems = append(status.Problems, "this region is "+text)
	}
	return status, nil
}

// keysOf returns the tenant whose keys a call is on: the one asked for, or else the caller's own. Only
// for an operator can that be "", which is all.
func keysOf(ctx context.Context, asked string) (string, error) {
	name := cmp.Or(asked, OwnTenant(ctx))
	return name, May(ctx, tenant.Admin, name)
}

func (s store) KeyCreate(ctx context.Context, spec tenant.KeySpec) (_ tenant.Key, err error) {
	if spec.Role == tenant.Operator {
		err = May(ctx, tenant.Operator, "")
	} else {
		spec.Tenant, err = keysOf(ctx, spec.Tenant)
	}
	if err == nil {
		spec.Expires, err = expiryWithin(ctx, spec.Expires)
	}
	if err != nil {
		return tenant.Key{}, err
	}
	return s.Operator.KeyCreate(ctx, spec)
}

// expiryWithin keeps a caller from outliving its own key through one that it makes.
func expiryWithin(ctx context.Context, asked time.Time) (time.Time, error) {
	own, err := Key(ctx)
	switch {
	case err != nil || own.Expires.IsZero():
		return asked, err
	case asked.IsZero():
		return own.Expires, nil
	case asked.After(own.Expires):
		return asked, fault.Forbidden.Refuse(fault.ByRole, 0,
			"the key that makes this call expires at %s, and can make none that lasts longer: ask for less, or leave the expiry out",
			own.Expires.Format(time.RFC3339))
	}
	return asked, nil
}

func (s store) KeyList(ctx context.Context, asked string) ([]tenant.Key, error) {
	name, err := keysOf(ctx, asked)
	if err != nil {
		return nil, err
	}
	return s.Operator.KeyList(ctx, name)
}

func (s store) KeyRevoke(ctx context.Context, id string) (tenant.Key, error) {
	name, err := keysOf(ctx, "")
	if err != nil {
		return tenant.Key{}, err
	}
	return s.d.Registry.RevokeKey(ctx, id, name)
}
