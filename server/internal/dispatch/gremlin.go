package dispatch

import (
	"context"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant"
)

// This file runs the requests of Gremlin's own protocol, whose results are streamed.

// gremlinCall is what they are counted as.
var gremlinCall = &calls.Call{Name: "gremlin", Placement: calls.ByScope, Duration: calls.Brief}

// Gremlin runs a request for the caller and on the tenant that ctx names, once some writes show. It takes its memory from
// the lease of ctx, if that has one. The token is zero unless the request wrote, and may come with the sink's error.
func (d *Dispatcher) Gremlin(ctx context.Context, r gremlin.Request, after []tao.Token, sink gremlin.Sink) (tao.Token, error) {
	return d.guardGremlin(ctx, r, after, r.Writes(), func(ctx context.Context, r service.GremlinRequest) (tao.Token, error) {
		return d.Service.Gremlin(ctx, r, sink)
	})
}

func (d *Dispatcher) guardGremlin(
	ctx context.Context, r gremlin.Request, after []tao.Token, commits bool,
	run func(context.Context, service.GremlinRequest) (tao.Token, error),
) (token tao.Token, err error) {
	least := tenant.Read
	if r.Writes() {
		least = tenant.Write
	}
	err = d.guard(ctx, gremlinCall, least, commits, func(ctx context.Context) error {
		key, err := Key(ctx)
		if err == nil {
			token, err = run(ctx, service.GremlinRequest{Request: r, Consistency: tao.Consistency{After: after}, Role: key.Role})
		}
		return err
	})
	return token, err
}

// GremlinSession runs requests in a transaction, as a gremlin.Session does. All are on one tenant. Its caller runs one
// at a time, and closes it only between them.
type GremlinSession struct {
	d       *Dispatcher
	session *service.GremlinSession
}

// NewGremlinSession returns a session, which must be closed.
func (d *Dispatcher) NewGremlinSession() *GremlinSession {
	return &GremlinSession{d: d, session: d.Service.GremlinSession()}
}

// Run is Dispatcher.Gremlin in the session. It reads the database, and so takes no tokens. The token is zero unless the
// request committed something.
func (s *GremlinSession) Run(ctx context.Context, r gremlin.Request, sink gremlin.Sink) (tao.Token, error) {
	return s.d.guardGremlin(ctx, r, nil, true, func(ctx context.Context, r service.GremlinRequest) (tao.Token, error) {
		return s.session.Run(ctx, r, sink)
	})
}

// Close rolls back what has not been committed.
func (s *GremlinSession) Close() { s.session.Close() }
