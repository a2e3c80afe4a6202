package gremlin

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
)

// Session runs requests in a transaction that lasts until g.tx().commit() or g.tx().rollback(), after which the next
// request begins another. It holds no connection or lock between requests. Its caller runs one request at a time.
// The zero value is ready.
type Session struct {
	tx *graph.Tx
}

// Run runs a request in the transaction. The token is zero unless the request committed something.
func (s *Session) Run(ctx context.Context, store Store, r Request, sink Sink) (kcv.Token, error) {
	if s.tx == nil {
		s.tx = store.Graph.Begin()
	}
	return kcv.Token{}, evaluation{Request: r, store: store, tx: s.tx}.run(ctx, sink)
}

// Close rolls back what has not been committed.
func (s *Session) Close() {
	if s.tx != nil {
		s.tx.Rollback()
		s.tx = nil
	}
}
