package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/tao"
)

// floodCallers bounds a sender's goroutines.
const floodCallers = 20_000

// sender sends one kind of call for one of flood's tenants.
type sender struct {
	tenant    system.Tenant
	truth     *gen.Graph
	stream    gen.Stream
	throttled bool // the tenant has a quota, whose refusals do not end the run

	sent int
	mu   sync.Mutex // for the tally
}

// tally is what became of a sender's calls.
type tally struct {
	offered int
	// These are of the calls that were served, from when each was due: to its answer, and to its sending.
	latencies, delays []time.Duration
	// steady is the latencies without those of each run's first second, in which a flooder spends its burst.
	steady []time.Duration
}

func (s *sender) send(ctx context.Context, perSecond int, duration time.Duration, into *tally) error {
	p := pace{perSecond: perSecond, duration: duration, callers: floodCallers, overtime: requestTimeout, coarse: s.throttled}
	made, err := p.run(ctx, func() func(context.Context, dueCall) error {
		op := make([]gen.Op, 1)
		return func(ctx context.Context, c dueCall) error {
			s.stream(s.sent+c.n, op)
			delay := time.Since(c.due)
			answered, err := ask(ctx, s.tenant, s.truth, op[0])
			if s.throttled && errors.Is(err, tao.ErrOverloaded) {
				return nil
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			into.latencies, into.delays = append(into.latencies, answered.Sub(c.due)), append(into.delays, delay)
			if c.n >= perSecond {
				into.steady = append(into.steady, answered.Sub(c.due))
			}
			return err
		}
	})
	s.sent, into.offered = s.sent+made, into.offered+made
	return err
}
