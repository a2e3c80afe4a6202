package dispatch

import (
	"context"
	"errors"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/server/internal/forward"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant"
)

// GremlinSession runs requests in a transaction, as a gremlin.Session does. Its caller runs one at a time, and closes it
// only between them.
//
// A transaction stays on the node that led the tenant when it began, in the primary region. The next may be elsewhere.
type GremlinSession struct {
	d      *Dispatcher
	tenant string

	// While a transaction is open, run and one of the other two are set.
	run    gremlinRunner
	local  *service.GremlinSession
	remote *forward.Stream
	// lost is set from the loss of a transaction until its caller ends it, so that its second half cannot commit alone.
	lost bool
}

var errSessionLost = fault.Unavailable.Errorf(
	"the server that held the session's transaction has gone, and nothing of that was committed: roll back, and run it again")

// NewGremlinSession returns a session, which must be closed.
func (d *Dispatcher) NewGremlinSession() *GremlinSession { return &GremlinSession{d: d} }

// Run is Dispatcher.Gremlin in the session. It reads the database, and so takes no tokens. The token is zero unless the
// request committed something.
func (s *GremlinSession) Run(ctx context.Context, r gremlin.Request, sink gremlin.Sink) (tao.Token, error) {
	request := forward.Request{Session: true}
	request.Request = r
	return s.d.guardGremlin(ctx, request, sink, s.route)
}

func (s *GremlinSession) route(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
	if s.lost {
		s.lost = !r.Commits() && !r.RollsBack()
		if r.RollsBack() {
			return tao.Token{}, nil
		}
		return tao.Token{}, errSessionLost
	}
	if s.run == nil {
		if err := s.begin(tenant.From(ctx), r); err != nil {
			return tao.Token{}, err
		}
	}
	if name := tenant.From(ctx); name != s.tenant {
		return tao.Token{}, fault.Invalid.Errorf("the session's transaction is on the tenant %s: end it before a request on %s",
			s.tenant, fault.Quote(name))
	}
	held := s.holds()
	token, err := s.run(ctx, r, sink)
	broke := s.remote != nil && s.remote.Broke()
	if broke || !s.holds() {
		s.Close()
	}
	switch {
	case !broke || !held || !token.IsZero() || errors.Is(err, fault.OutcomeUnknown):
		return token, err
	case r.RollsBack():
		return token, nil
	}
	s.lost = !r.Commits()
	return token, errSessionLost
}

func (s *GremlinSession) begin(tenantName string, r forward.Request) error {
	s.tenant = tenantName
	if s.d.routes(r) {
		l, err := s.d.Node.LogLeader(tenantName)
		if err != nil {
			return err
		}
		if !l.Local() {
			s.remote = forward.NewStream(l.GRPC())
			s.run = onNode(l, s.remote)
			return nil
		}
	}
	if s.d.Region != nil {
		s.remote = forward.NewStream(s.d.Region.GRPC())
		s.run = s.d.onPrimary(s.remote)
		return nil
	}
	s.local = s.d.Service.GremlinSession()
	s.run = func(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
		return s.local.Run(ctx, r.GremlinRequest, sink)
	}
	return nil
}

func (s *GremlinSession) holds() bool {
	return s.lost || s.local != nil && s.local.Holds() || s.remote != nil && s.remote.Holds()
}

// Close rolls back what has not been committed.
func (s *GremlinSession) Close() {
	if s.local != nil {
		s.local.Close()
	}
	if s.remote != nil {
		s.remote.Close()
	}
	*s = GremlinSession{d: s.d}
}

// ServeForwarded answers the requests in Gremlin that another node, or another region, passes on.
func (d *Dispatcher) ServeForwarded(ctx context.Context, conn stream.Conn) error {
	if !fromServer(ctx) {
		return errNotANode
	}
	session := d.NewGremlinSession()
	defer session.Close()
	return forward.Serve(ctx, conn, forwarded{d, session}, d.Stopping)
}

// forwarded implements forward.Handler.
type forwarded struct {
	*Dispatcher
	session *GremlinSession
}

func (f forwarded) Run(ctx context.Context, r forward.Request, sink gremlin.Sink) (tao.Token, error) {
	if r.Session {
		return f.guardGremlin(ctx, r, sink, f.session.route)
	}
	return f.guardGremlin(ctx, r, sink, f.routeGremlin)
}

func (f forwarded) Holds() bool { return f.session.holds() }
