package dispatch

import (
	"context"
	"errors"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/server/internal/forward"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// This file runs the requests of Gremlin's own protocol, whose results are streamed. Each goes where a flat request would:
// first to its node, and from there to its region.

// Gremlin runs a request for the caller and on the tenant that ctx names, once some writes show. It takes its memory from
// the lease of ctx, if that has one. The token is zero unless the request wrote, and may come with an error in sending results.
func (d *Dispatcher) Gremlin(ctx context.Context, r gremlin.Request, after []tao.Token, sink gremlin.Sink) (tao.Token, error) {
	var request forward.Request
	request.Request, request.After = r, after
	return d.guardGremlin(ctx, request, sink, d.routeGremlin)
}

type gremlinRunner func(context.Context, forward.Request, gremlin.Sink) (tao.Token, error)

// guardGremlin gives a request the role of its caller, unless that is a server which has done so.
func (d *Dispatcher) guardGremlin(
	ctx context.Context, r forward.Request, sink gremlin.Sink, run gremlinRunner,
) (token tao.Token, err error) {
	if memory.From(ctx) == nil {
		lease := d.Lease(ctx, tenant.From(ctx))
		defer lease.Close()
		ctx = memory.With(ctx, lease)
	}
	least, writes := tenant.Read, r.Writes()
	if writes {
		least = tenant.Write
	}
	err = d.guard(ctx, calls.Named("gremlin"), least, writes || r.Commits(), func(ctx context.Context) error {
		key, err := Key(ctx)
		if err != nil {
			return err
		}
		if !fromServer(ctx) {
			r.Role = key.Role
		}
		if d.routes(r) {
			r.OnCommit(func(t tao.Token) { d.Node.NoteAny(tenant.From(ctx), t) })
		}
		token, err = run(ctx, r, sink)
		return err
	})
	return token, err
}

func fromServer(ctx context.Context) bool { return callerOf(ctx).IsNode() || callerOf(ctx).IsRegion() }

// routes is the opposite of staysHere.
func (d *Dispatcher) routes(r forward.Request) bool {
	return d.Node != nil && (!r.Routed || !d.Node.IsCache())
}

// delivery is the attempts at one request. Once a result has reached the sink, no other may run.
type delivery struct {
	sink    gremlin.Sink
	started bool
	token   tao.Token
	err     error
}

func (a *delivery) attempt(ctx context.Context, r forward.Request, after []tao.Token, run gremlinRunner) error {
	if a.started {
		return a.err
	}
	r.After = after
	a.token, a.err = run(ctx, r, func(batch []gtype.Traverser) error {
		a.started = true
		return a.sink(batch)
	})
	return a.err
}

// repeatable reports whether the last attempt has left no trace.
func (a *delivery) repeatable() bool {
	return !a.started && a.token.IsZero() && !errors.Is(a.err, fault.OutcomeUnknown)
}

func (d *Dispatcher) routeGremlin(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
	if !d.routes(r) {
		return d.localGremlin(ctx, r, sink)
	}
	place := d.Node.ReadAny
	if r.Writes() {
		place = d.Node.WriteAny
	}
	attempts := delivery{sink: sink}
	err := place(ctx, tenant.From(ctx), r.After, func(ctx context.Context, l *route.Link, after []tao.Token) (broke bool, err error) {
		if l.Local() {
			return false, attempts.attempt(ctx, r, after, d.localGremlin)
		}
		s := forward.NewStream(l.GRPC())
		defer s.Close()
		err = attempts.attempt(ctx, r, after, onNode(l, s))
		return s.Broke() && attempts.repeatable(), err
	})
	return attempts.token, err
}

// localGremlin runs a request that falls to this node.
func (d *Dispatcher) localGremlin(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
	here := func(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
		return d.Service.Gremlin(ctx, r.GremlinRequest, sink)
	}
	if d.Region == nil {
		return here(ctx, r, sink)
	}
	there := func(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
		s := forward.NewStream(d.Region.GRPC())
		defer s.Close()
		return d.onPrimary(s)(ctx, r, sink)
	}
	if r.Writes() {
		return there(ctx, r, sink)
	}
	attempts := delivery{sink: sink}
	return tao.Token{}, d.Region.ReadAny(tenant.From(ctx), r.After,
		func(after []tao.Token) error { return attempts.attempt(ctx, r, after, here) },
		func(after []tao.Token) error { return attempts.attempt(ctx, r, after, there) })
}

// onNode runs requests on a stream to a node, until that falls silent.
func onNode(l *route.Link, s *forward.Stream) gremlinRunner {
	return func(ctx context.Context, r forward.Request, sink gremlin.Sink) (token tao.Token, err error) {
		r.Routed = true
		err = l.While(ctx, func(ctx context.Context) (err error) {
			token, err = s.Run(ctx, r, sink)
			return err
		})
		return token, err
	}
}

// onPrimary is onNode for a stream to the primary region.
func (d *Dispatcher) onPrimary(s *forward.Stream) gremlinRunner {
	return func(ctx context.Context, r forward.Request, sink gremlin.Sink) (token tao.Token, err error) {
		r.Routed = false // which spoke of this region's nodes
		r.OnCommit(func(t tao.Token) { d.Region.MarkAny(ctx, tenant.From(ctx), t) })
		err = d.Region.OnPrimary(ctx, func(ctx context.Context, _ *client.Client) (err error) {
			token, err = s.Run(ctx, r, sink)
			return err
		})
		return token, err
	}
}
