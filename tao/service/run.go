package service

import (
	"context"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tao/service/internal/cache"
	"github.com/taograph/taograph/tenant"
)

var errStrongOnReplica = fault.Unavailable.Errorf("the store is a replica, and cannot answer a strong read: make it in the primary region")

// Try answers a request from the cache, or refuses it, if it can do so at once. The results lie in the cache's
// slabs, and keep those in memory: they are for sending on, and not for keeping.
func (s *Service) Try(r *op.Request, results []op.Result) (answered bool, refusal error) {
	e, ok := s.engines.Peek(r.Tenant)
	if !ok || e.meter.State() == tenant.Deleting {
		return false, nil
	}
	if r.Merged && e.meter.Quotas().ReadsPerSecond > 0 { // which admits requests one by one
		return false, nil
	}
	cost := costOf(r)
	cost.Grows = false // which is for Run to judge, as it may need a measurement
	if err := e.meter.Check(cost); err != nil {
		return true, err
	}
	answered = e.cached && !r.Strong && cost.Writes == 0 && r.Check() == nil && e.ready(r.After) && e.try(r.Calls, results)
	if answered {
		e.meter.Charge(cost)
	}
	return answered, nil
}

// Run runs a request in its flat form.
func (s *Service) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if answered, err := s.Try(r, results); answered {
		var room replyRoom
		for i := 0; i < len(results) && err == nil; i++ { // which reach callers, who may keep them
			room.add(ctx, &results[i])
			results[i].Edges, results[i].Props = cache.Detach(results[i].Edges), cache.Detach(results[i].Props)
		}
		return err
	}
	if err := r.Check(); err != nil {
		return err
	}
	if r.Strong && s.registry.Replica() {
		return errStrongOnReplica
	}
	e, err := s.engine(ctx, r.Tenant)
	if err != nil {
		return err
	}
	ctx, end := e.begin(ctx)
	defer end()
	if err := e.admitRequest(ctx, r); err != nil {
		return err
	}
	if r.Atomic {
		return e.writeAll(ctx, r, results)
	}
	// Waiting comes before any write, so that a bad token changes nothing.
	if r.Reads() {
		if err := e.await(ctx, r.After); err != nil {
			return err
		}
	}
	var room replyRoom
	for calls := r.Calls; len(calls) > 0; {
		n, writes := 1, calls[0].Kind.Writes()
		alone := calls[0].Kind.Scope == op.AnyRows
		for !alone && n < len(calls) && calls[n].Kind.Writes() == writes && calls[n].Kind.Scope != op.AnyRows {
			n++
		}
		switch {
		case alone:
			results[0] = e.writeQuery(ctx, r, &calls[0], &room)
		case writes:
			e.writeEach(ctx, calls[:n], results[:n])
		default:
			e.read(ctx, calls[:n], results[:n], r.Strong, &room)
		}
		calls, results = calls[n:], results[n:]
	}
	return nil
}
