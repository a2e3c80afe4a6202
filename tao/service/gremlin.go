package service

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

// GremlinRequest is a query, and what its caller is to see and may do.
type GremlinRequest struct {
	gremlin.Request
	tao.Consistency
	// Role is the caller's. It takes Write to write, and Admin to declare types.
	Role tenant.Role
	// Committed, unless nil, is given the token of a write before the sink is given its results.
	Committed func(tao.Token)
}

// OnCommit has fn called before Committed.
func (r *GremlinRequest) OnCommit(fn func(tao.Token)) {
	later := *r
	r.Committed = func(token tao.Token) {
		fn(token)
		later.Acknowledge(token)
	}
}

// Acknowledge calls Committed, if there is that and a write.
func (r GremlinRequest) Acknowledge(token tao.Token) {
	if r.Committed != nil && !token.IsZero() {
		r.Committed(token)
	}
}

// Gremlin runs a request on the tenant that ctx names. The token is zero unless it wrote, and may come with the sink's error.
func (s *Service) Gremlin(ctx context.Context, r GremlinRequest, sink gremlin.Sink) (tao.Token, error) {
	e, err := s.admitGremlin(ctx, r, true)
	if err != nil {
		return tao.Token{}, err
	}
	ctx, end := e.begin(ctx)
	defer end()
	return e.runGremlin(ctx, r, sink)
}

func (e *engine) runGremlin(ctx context.Context, r GremlinRequest, sink gremlin.Sink) (tao.Token, error) {
	if r.Writes() {
		return gremlin.Run(ctx, e.gremlinStore(r), r.Request, sink)
	}
	return tao.Token{}, e.readGremlin(ctx, r, sink)
}

// admitGremlin waits for the request's tokens too, so that a bad one changes nothing.
func (s *Service) admitGremlin(ctx context.Context, r GremlinRequest, cached bool) (*engine, error) {
	if r.Strong && s.registry.Replica() {
		return nil, errStrongOnReplica
	}
	if err := op.CheckTokens(r.After); err != nil {
		return nil, err
	}
	cost := oneRead
	if r.Writes() {
		cost.Writes, cached = 1, false
	}
	e, err := s.admit(ctx, cost)
	if err != nil || !cached && len(r.After) == 0 {
		return e, err
	}
	return e, e.await(ctx, r.After)
}

func (e *engine) gremlinStore(r GremlinRequest) gremlin.Store {
	admin := r.Role == tenant.Admin || r.Role == tenant.Operator
	r.OnCommit(e.wrote)
	return gremlin.Store{
		Graph: e.graph, MayWrite: admin || r.Role == tenant.Write, MayDeclare: admin,
		Quota: &gremlinQuota{engine: e, prepaid: 1}, Committed: r.Committed,
	}
}

var errRenumbered = fault.Conflict.Errorf("a restore, a load or a change of a type's name came during the traversal: run it again")

// readGremlin starts again as read does, unless some results have gone already.
func (e *engine) readGremlin(ctx context.Context, r GremlinRequest, sink gremlin.Sink) error {
	var source lookup.Source = stored{e}
	if !r.Strong && e.cached {
		source = e.cache
	} else if !r.Strong {
		e.uncached.Add(1)
	}
	for sent := false; ; {
		schema := e.types.View()
		err := schema.Use(ctx, (*types.Set).Known)
		if err == nil && r.Strong { // it may go over all the types, and name none that the copy in hand lacks
			err = schema.Refresh(ctx)
		}
		if err != nil {
			return err
		}
		restored, renumbered := schema.Restored, schema.Renumbered
		changed := func() bool {
			now := e.types.Get()
			return now.Restored != restored || now.Renumbered > renumbered
		}
		store := e.gremlinStore(r)
		store.Reader = graph.NewReader(e.unexpired(metered{Source: source, meter: e.meter}), schema)
		_, err = gremlin.Run(ctx, store, r.Request, func(batch []gtype.Traverser) error {
			if changed() {
				return errRenumbered
			}
			sent = true
			return sink(batch)
		})
		if !errors.Is(err, errRenumbered) && !changed() {
			return err
		}
		if sent {
			return errRenumbered
		}
	}
}

// gremlinQuota implements gremlin.Quota.
type gremlinQuota struct {
	*engine
	prepaid int // the write that the request was admitted as
}

func (q *gremlinQuota) Metered(source lookup.Source) lookup.Source {
	return metered{Source: source, meter: q.meter}
}

func (q *gremlinQuota) Write(ctx context.Context, bytes int, grows bool) error {
	if grows {
		q.measureFor(ctx, growth)
		if err := q.meter.CheckRoom(); err != nil {
			return err
		}
	}
	q.meter.Owe(quota.Cost{Writes: 1 + quota.ForBytes(bytes) - q.prepaid})
	q.prepaid = 0
	return nil
}
