package tao

import (
	"context"

	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/valid"
)

// Try answers a request from the cache if it can do so at once. Like Run, it is for this
// module's server.
func (s *Service) Try(r *op.Request, results []op.Result) bool {
	e, ok := s.engines.Peek(r.Tenant)
	return ok && e.cached && !r.Strong && !r.Atomic && !r.Writes() && r.Check() == nil &&
		e.feed.Ready(r.After) && e.try(r.Calls, results)
}

// Run runs a request in its flat form. It is for this module's server.
func (s *Service) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.Try(r, results) {
		return nil
	}
	if err := r.Check(); err != nil {
		return err
	}
	e, err := s.engines.Get(ctx, r.Tenant)
	if err != nil {
		return err
	}
	if r.Atomic {
		return e.writeAll(ctx, r, results)
	}
	// Waiting comes before any write, so that a bad token changes nothing.
	if r.Reads() {
		if err := e.feed.Await(ctx, r.After); err != nil {
			return err
		}
	}
	room := valid.MaxReply
	for calls := r.Calls; len(calls) > 0; {
		n, writes := 1, calls[0].Kind.Writes()
		for n < len(calls) && calls[n].Kind.Writes() == writes {
			n++
		}
		if writes {
			e.writeEach(ctx, calls[:n], results[:n])
		} else {
			e.read(ctx, calls[:n], results[:n], r.Strong, &room)
		}
		calls, results = calls[n:], results[n:]
	}
	return nil
}
