package service

import (
	"context"

	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

// What the calls on a whole tenant cost.
var (
	inspection = quota.Cost{Reads: 1, Inspects: true}
	oneRead    = quota.Cost{Reads: 1}
	oneWrite   = quota.Cost{Writes: 1}
	growth     = quota.Cost{Writes: 1, Grows: true}
)

// costOf returns what r takes of its tenant's quotas.
func costOf(r *op.Request) (c quota.Cost) {
	for i := range r.Calls {
		if effect := r.Calls[i].Kind.Effect; effect == op.Reads {
			c.Reads += 1 + quota.ForIDs(len(r.Calls[i].Peers))
		} else {
			c.Writes++
			if r.Calls[i].Kind.IsQuery() {
				c.Reads++
			}
			c.Grows = c.Grows || effect == op.Grows
		}
	}
	if r.Atomic { // its requirements are locked, even without a call
		c.Writes = max(c.Writes, 1)
	}
	return c
}

// admit returns the engine of the tenant that ctx names, if that may spend so much.
func (s *Service) admit(ctx context.Context, c quota.Cost) (*engine, error) {
	e, err := s.engine(ctx, tenant.From(ctx))
	if err == nil {
		err = e.admit(ctx, c)
	}
	return e, err
}

func (e *engine) admit(ctx context.Context, c quota.Cost) error {
	e.measureFor(ctx, c)
	return e.meter.Admit(c)
}

func (e *engine) measureFor(ctx context.Context, c quota.Cost) {
	if c.Grows && e.meter.Quotas().StoredBytes > 0 {
		e.size.refreshSoon(ctx)
	}
}

// Admit holds a call of the catalogue to its tenant's quotas, and returns the meter that it owes
// further work to.
func (s *Service) Admit(ctx context.Context, c quota.Cost) (*quota.Meter, error) {
	e, err := s.admit(ctx, c)
	if err != nil {
		return nil, err
	}
	return e.meter, nil
}

// Precheck refuses work that a tenant's quotas would refuse now, and charges nothing. It lets a server turn a large
// request away unread.
func (s *Service) Precheck(ctx context.Context, tenantName string, c quota.Cost) error {
	e, open := s.engines.Peek(tenantName)
	if !open || e.meter.State() != tenant.Active {
		return nil // the call itself will be judged
	}
	e.measureFor(ctx, c)
	return e.meter.Check(c)
}
