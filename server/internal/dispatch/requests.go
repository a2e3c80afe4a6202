package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/server/internal/metrics"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
)

// This file runs the calls of tao.API, which arrive as requests in their flat form.

// Times are measured since epoch: that reads one clock, where time.Now reads two.
var epoch = time.Now()

// Run implements op.Runner.
func (d *Dispatcher) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	start := time.Since(epoch)
	err := May(ctx, roleFor(r), r.Tenant)
	if err == nil {
		err = limitQueries(ctx, r)
	}
	if err == nil {
		before := memory.From(ctx).Taken()
		err = d.Recover(r.Writes(), func() error {
			if d.staysHere(r) {
				return d.Local.Run(ctx, r, results)
			}
			return d.Node.Run(ctx, r, results)
		})
		if err == nil && (d.Node != nil || d.Region != nil) {
			takeForRelayed(ctx, r, results, before)
		}
	}
	return d.ran(ctx, r, results, err, start)
}

// staysHere reports whether a request passes by the router. What has been routed once is not passed on again,
// so nodes that disagree about the placement cannot send a request in circles.
func (d *Dispatcher) staysHere(r *op.Request) bool {
	return d.Node == nil || r.Routed && d.Node.IsCache()
}

// Session returns the handler of the caller's stream.
func (d *Dispatcher) Session(ctx context.Context) stream.Handler {
	s := session{d, callerOf(ctx)}
	if d.Node != nil && !d.Node.IsCache() {
		return relay{s}
	}
	return s
}

type session struct {
	*Dispatcher
	caller *meta.Caller
}

func (s session) Try(r *op.Request, results []op.Result) (answered bool, err error) {
	defer func() {
		if p := recover(); p != nil {
			s.logPanic(p)
			answered, err = false, nil // and Run gets its turn
		}
	}()
	start := time.Since(epoch)
	err = may(s.caller, roleFor(r), r.Tenant)
	switch {
	case err != nil:
		answered = true
	case s.staysHere(r) || s.Node.IsLocal(r):
		answered, err = s.Local.Try(r, results)
	}
	if answered && !s.caller.IsNode() { // whose calls were counted where they came in
		s.record(r, results, err, time.Since(epoch)-start)
	}
	return answered, err
}

// relay is the session of a router, as a stream.Relay.
type relay struct{ session }

func (r relay) Relays(req *op.Request) bool {
	return r.Node.Relays(req) && may(r.caller, tenant.Read, req.Tenant) == nil
}

func (r relay) Pass(ctx context.Context, round *stream.Round, req *op.Request) stream.Passed {
	p := &passed{d: r.Dispatcher, request: req, start: time.Since(epoch)}
	err := r.Recover(false, func() error {
		p.Passed = r.Node.Pass(ctx, round, req)
		return nil
	})
	if err != nil || p.Passed == nil {
		return nil // and Run gets its turn
	}
	return p
}

// passed is the second half of Run.
type passed struct {
	stream.Passed
	d       *Dispatcher
	request *op.Request
	start   time.Duration
}

func (p *passed) Finish(ctx context.Context, results []op.Result) error {
	err := p.d.Recover(false, func() error { return p.Passed.Finish(ctx, results) })
	if err == nil && memory.From(ctx) != nil { // a round's replies are sent on at once
		takeForRelayed(ctx, p.request, results, 0)
	}
	return p.d.ran(ctx, p.request, results, err, p.start)
}

// ran counts a request that has ended with err, and returns that.
func (d *Dispatcher) ran(ctx context.Context, r *op.Request, results []op.Result, err error, start time.Duration) error {
	took := time.Since(epoch) - start
	if !callerOf(ctx).IsNode() {
		d.record(r, results, err, took)
	}
	if took >= d.SlowCall {
		failure := err
		if err == nil && len(results) == 1 {
			failure = results[0].Err
		}
		d.logSlowRequest(ctx, r, took, failure)
	}
	return err
}

func (d *Dispatcher) record(r *op.Request, results []op.Result, err error, took time.Duration) {
	series := d.Metrics.Of(r.Tenant)
	if err == nil {
		d.countFailures(series, results)
	} else {
		d.failed(series, err, max(len(r.Calls), 1))
	}
	switch {
	case err != nil && refused(err):
	case r.Merged:
		for i := range r.Calls {
			series.Request(r.Calls[i:i+1], took)
		}
	default:
		series.Request(r.Calls, took)
	}
}

// countFailures takes the calls that fail with one error together, as the cache's missing
// objects do, or the writes of a commit that failed.
func (d *Dispatcher) countFailures(series *metrics.Tenant, results []op.Result) {
	var last error
	n := 0
	for i := range results {
		err := results[i].Err
		if err == nil {
			continue
		}
		if n > 0 && !errors.Is(err, last) {
			d.failed(series, last, n)
			n = 0
		}
		last = err
		n++
	}
	if n > 0 {
		d.failed(series, last, n)
	}
}
