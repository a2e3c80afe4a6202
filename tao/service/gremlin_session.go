package service

import (
	"context"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// GremlinSession runs requests as a gremlin.Session does. While it Holds anything, all must be on one tenant.
type GremlinSession struct {
	service *Service
	engine  *engine // of the last request
	session gremlin.Session
}

// GremlinSession returns a session, which must be closed.
func (s *Service) GremlinSession() *GremlinSession { return &GremlinSession{service: s} }

// Run runs a request. The token is zero unless it committed something.
func (s *GremlinSession) Run(ctx context.Context, r GremlinRequest, sink gremlin.Sink) (tao.Token, error) {
	e, err := s.service.admitGremlin(ctx, r, false)
	if err != nil {
		return tao.Token{}, err
	}
	if s.Holds() && s.engine != e {
		return tao.Token{}, fault.NotFound.Errorf("the session's tenant has been deleted: open another session")
	}
	s.engine = e
	ctx, end := e.begin(ctx)
	defer end()
	return s.session.Run(ctx, e.gremlinStore(r), r.Request, sink)
}

// Holds reports whether a transaction is open.
func (s *GremlinSession) Holds() bool { return s.session.InTransaction() }

// Close rolls back what has not been committed.
func (s *GremlinSession) Close() { s.session.Close() }
