package server

import (
	"context"
	"time"

	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// routed is the stream.Handler of a node. What has been routed once is not passed on again, so nodes
// that disagree about the placement cannot send a request in circles.
type routed struct {
	local stream.Handler
	node  *cluster.Node
}

func (r routed) here(req *op.Request) bool {
	return (req.Routed && r.node.Holds()) || r.node.IsLocal(req)
}

func (r routed) Try(req *op.Request, results []op.Result) (bool, error) {
	if !r.here(req) {
		return false, nil
	}
	return r.local.Try(req, results)
}

func (r routed) Run(ctx context.Context, req *op.Request, results []op.Result) error {
	if req.Routed && r.node.Holds() {
		return r.local.Run(ctx, req, results)
	}
	return r.node.Run(ctx, req, results)
}

// relay is the session of a router, as a stream.Relay.
type relay struct {
	session
	node *cluster.Node
}

func (r relay) Relays(req *op.Request) bool {
	return r.node.Relays(req) && may(r.caller, tenant.Read, req.Tenant) == nil
}

func (r relay) Pass(ctx context.Context, round *stream.Round, req *op.Request) stream.Passed {
	p := &passed{metered: r.metered, request: req, start: time.Since(epoch)}
	err := catch(r.log, reads, func() error {
		p.Passed = r.node.Pass(ctx, round, req)
		return nil
	})
	if err != nil || p.Passed == nil {
		return nil // and Run gets its turn
	}
	return p
}

// passed is the second half of metered.Run.
type passed struct {
	stream.Passed
	*metered
	request *op.Request
	start   time.Duration
}

func (p *passed) Finish(ctx context.Context, results []op.Result) error {
	err := catch(p.log, reads, func() error { return p.Passed.Finish(ctx, results) })
	return p.ran(ctx, p.request, results, err, p.start)
}
