package service

import (
	"context"

	"github.com/taograph/taograph/graph/lookup"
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
			c.Reads++
		} else {
			c.Writes++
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
	if c.Grows && e.meter.Quotas().StoredBytes > 0 {
		e.size.refreshSoon(ctx)
	}
	return e.meter.Admit(c)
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

// metered counts each list or object that is looked up as a read, for the calls that look up many.
type metered struct {
	lookup.Source
	meter *quota.Meter
}

func (c metered) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	c.meter.Owe(quota.Cost{Reads: len(queries)})
	return c.Source.Read(ctx, queries, answers)
}
