package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

// Graphs gives the graph of the tenant that a context names. The catalogue is written on it.
type Graphs interface {
	Graph(context.Context) (*graph.Graph, error)
	// Reader may read through a cache, but shows every write that has returned.
	Reader(context.Context) (graph.Reader, error)
	// Admit holds a call to the tenant's quotas, and returns the meter that it owes further work to.
	Admit(context.Context, quota.Cost) (*quota.Meter, error)
}

// New returns the catalogues of the tenants of source. It logs what goes wrong after a call has
// returned, and what it leaves out of OpenLineage events.
func New(source Graphs, log *slog.Logger) catalog.API {
	return &service{source: source, log: log, stepSize: 2000}
}

type service struct {
	source   Graphs
	log      *slog.Logger
	stepSize int      // the entities that one commit carries classifications through, and half the columns that it stores
	tenants  sync.Map // of *memory, by name
}

// memory is what a process keeps of one tenant's catalogue between calls.
type memory struct {
	types    atomic.Pointer[revision]
	draining chan struct{} // holds a value while this process works through the pending lists
	resuming atomic.Bool
	// upgradeTried is when a read last tried to upgrade the catalogue, in seconds since 1970.
	upgradeTried atomic.Int64
}

func (c *service) open(ctx context.Context) (*graph.Graph, *memory, error) {
	g, err := c.source.Graph(ctx)
	if err != nil {
		return nil, nil, err
	}
	m, known := c.tenants.Load(tenant.From(ctx))
	if !known {
		m, _ = c.tenants.LoadOrStore(tenant.From(ctx), &memory{draining: make(chan struct{}, 1)})
	}
	return g, m.(*memory), nil
}

type meterKey struct{}

var (
	oneRead    = quota.Cost{Reads: 1}
	inspection = quota.Cost{Reads: 1, Inspects: true}
	growth     = quota.Cost{Writes: 1, Grows: true}
	removal    = quota.Cost{Writes: 1}
)

// admit lets a call in once, however many reads and commits it makes under the context that it returns.
func (c *service) admit(ctx context.Context, cost quota.Cost) (context.Context, error) {
	if ctx.Value(meterKey{}) != nil {
		return ctx, nil
	}
	meter, err := c.source.Admit(ctx, cost)
	return context.WithValue(ctx, meterKey{}, meter), err
}

// read runs fn on a session that reads through the cache.
func read[T any](ctx context.Context, c *service, fn func(*session) (T, error)) (none T, _ error) {
	ctx, err := c.admit(ctx, oneRead)
	if err != nil {
		return none, err
	}
	s, err := c.reading(ctx)
	if err == nil && c.upgrade(ctx, s) {
		s, err = c.reading(ctx)
	}
	if err != nil {
		return none, err
	}
	if s.root.Pending {
		c.resume(ctx, s.memory)
	}
	reply, err := fn(s)
	if err := cmp.Or(s.err, err); err != nil {
		return none, err
	}
	return reply, nil
}

func (c *service) reading(ctx context.Context) (*session, error) {
	g, m, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := c.source.Reader(ctx)
	if err != nil {
		return nil, err
	}
	return newSession(ctx, g, m, reader, g)
}

// write runs fn in a transaction, again if that conflicts, and sees the classifications through.
// It returns the session that was committed.
func (c *service) write(ctx context.Context, fn func(*session) error) (*session, error) {
	ctx, err := c.admit(ctx, growth)
	if err != nil {
		return nil, err
	}
	s, err := c.transactUpgraded(ctx, fn)
	if err != nil {
		return nil, err
	}
	// The write has been made, so what goes wrong from here on is left to the background.
	if (s.deferred && c.drain(ctx, s.memory) != nil) || (!s.deferred && s.root.Pending) {
		c.resume(ctx, s.memory)
	}
	return s, nil
}

// undeclared is a write that needs types which the graph lacks.
type undeclared struct{ schema graph.Schema }

func (undeclared) Error() string { return "the graph lacks types that the catalogue needs" }

func (c *service) transact(ctx context.Context, fn func(*session) error) (s *session, err error) {
	g, m, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	for declared := map[string]bool{}; ; {
		var written int
		err := g.Update(ctx, func(tx *graph.Tx) (err error) {
			if s, err = newSession(ctx, g, m, tx.Reader, tx); err != nil {
				return err
			}
			s.beginUpgrade()
			if err := fn(s); err != nil || s.err != nil {
				return cmp.Or(s.err, err)
			}
			s.propagate(c.stepSize)
			ops, err := s.changes(declared)
			if err := cmp.Or(s.err, err); err != nil {
				return err
			}
			written = len(ops)
			return tx.WriteCatalog(ctx, ops, s.purgedIDs())
		}).Err
		if err == nil {
			ctx.Value(meterKey{}).(*quota.Meter).Owe(quota.Cost{Writes: written})
		}
		missing, lacks := errors.AsType[undeclared](err)
		if !lacks {
			return s, err
		}
		if _, err := g.ApplySchema(ctx, missing.schema); err != nil {
			return nil, fmt.Errorf("declare the catalogue's types in the graph: %w", err)
		}
		for name := range missing.schema.Edges {
			declared[name] = true
		}
	}
}

// drain carries on with the classifications that were too many for one commit, until none is left.
func (c *service) drain(ctx context.Context, m *memory) error {
	select {
	case m.draining <- struct{}{}:
		defer func() { <-m.draining }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		s, err := c.transact(ctx, func(s *session) error { return s.takePending(c.stepSize) })
		if err != nil || !s.root.Pending {
			return err
		}
	}
}

// resume drains in the background what another call, or a process that died, has left. It ends
// with the store at the latest.
func (c *service) resume(ctx context.Context, m *memory) {
	if m.resuming.CompareAndSwap(false, true) {
		go func() {
			defer m.resuming.Store(false)
			if err := c.drain(context.WithoutCancel(ctx), m); err != nil {
				c.log.Warn("classifications are still to propagate, and the next call will try again", "tenant", tenant.From(ctx), "error", err)
			}
		}()
	}
}
