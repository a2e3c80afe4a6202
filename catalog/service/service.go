// Package service implements [catalog.API] on the graphs of a store's tenants. taograph.Open calls [New].
//
// A call is admitted to the tenant's quotas, and then works in a session, which loads entities and
// relationships as they are needed. A read goes through the cache. A write is one transaction of the graph,
// run again if it conflicts, which stores what the session has changed.
//
// The packages beneath do the work. Each imports only those further down this list:
//
//	ingest       stores OpenLineage events, in whatever order they come
//	mutate       Upsert, Relate, Unrelate, Classify and Label
//	search       Search
//	lineage      Lineage
//	check        Check
//	propagate    carries classifications along relationships
//	view         makes replies of stored entities: Get, Related, Audit and headers
//	edits        tells what people wrote from what tools did
//	store        the stored form, and the session
//	typesys      definitions of types, and the checks of values
//	openlineage  parses events
//	tokenize     splits text into words
//	slice        helpers for slices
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
	"github.com/taograph/taograph/catalog/service/internal/propagate"
	"github.com/taograph/taograph/catalog/service/internal/store"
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
	tenants  sync.Map // of *tenantState, by name
}

// tenantState is what a process keeps of one tenant's catalogue between calls.
type tenantState struct {
	types        store.TypeCache
	draining     chan struct{} // holds a value while this process works through the pending lists
	inBackground atomic.Bool
	// upgradeTried is when a read last tried to upgrade the catalogue, in seconds since 1970.
	upgradeTried atomic.Int64
}

// state is for a tenant whose graph has been found, since it is never dropped.
func (c *service) state(ctx context.Context) *tenantState {
	state, known := c.tenants.Load(tenant.From(ctx))
	if !known {
		state, _ = c.tenants.LoadOrStore(tenant.From(ctx), &tenantState{draining: make(chan struct{}, 1)})
	}
	return state.(*tenantState)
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
func read[T any](ctx context.Context, c *service, fn func(*store.Session) (T, error)) (none T, _ error) {
	ctx, err := c.admit(ctx, oneRead)
	if err != nil {
		return none, err
	}
	s, err := c.readSession(ctx)
	if err == nil && c.tryUpgrade(ctx, s) {
		s, err = c.readSession(ctx)
	}
	if err != nil {
		return none, err
	}
	if s.Root.Pending {
		c.drainInBackground(ctx)
	}
	reply, err := fn(s)
	if err := cmp.Or(s.Err, err); err != nil {
		return none, err
	}
	return reply, nil
}

func (c *service) readSession(ctx context.Context) (*store.Session, error) {
	g, err := c.source.Graph(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := c.source.Reader(ctx)
	if err != nil {
		return nil, err
	}
	return store.NewSession(ctx, g, &c.state(ctx).types, reader, g)
}

// transaction is one attempt at a write.
type transaction struct {
	*store.Session
	propagator *propagate.Propagator
}

// write runs fn in a transaction, again if that conflicts, and waits for classifications to propagate.
// It returns the session that was committed.
func (c *service) write(ctx context.Context, fn func(transaction) error) (*store.Session, error) {
	ctx, err := c.admit(ctx, growth)
	if err != nil {
		return nil, err
	}
	tx, err := c.transactUpgraded(ctx, fn)
	if err != nil {
		return nil, err
	}
	// The write has been made, so what goes wrong from here on is left to the background.
	pending := tx.Root.Pending
	if tx.propagator.Deferred {
		pending = c.drain(ctx) != nil
	}
	if pending {
		c.drainInBackground(ctx)
	}
	return tx.Session, nil
}

// transact commits what fn does to a session, with as much propagation as fits. If that needs edge types
// which the graph lacks, it declares them and starts again.
func (c *service) transact(ctx context.Context, fn func(transaction) error) (transaction, error) {
	g, err := c.source.Graph(ctx)
	if err != nil {
		return transaction{}, err
	}
	declared := map[string]bool{}
	for {
		var tx transaction
		var written int
		err := g.Update(ctx, func(graphTx *graph.Tx) error {
			s, err := store.NewSession(ctx, g, &c.state(ctx).types, graphTx.Reader, graphTx)
			if err != nil {
				return err
			}
			tx = transaction{s, propagate.New(s)}
			s.BeginUpgrade()
			if err := fn(tx); err != nil || s.Err != nil {
				return cmp.Or(s.Err, err)
			}
			tx.propagator.Run(c.stepSize)
			ops, err := s.Changes(declared)
			if err := cmp.Or(s.Err, err); err != nil {
				return err
			}
			written = len(ops)
			return graphTx.WriteCatalog(ctx, ops, s.PurgedIDs())
		}).Err
		if err == nil {
			ctx.Value(meterKey{}).(*quota.Meter).Owe(quota.Cost{Writes: written})
		}
		missing, lacks := errors.AsType[store.UndeclaredError](err)
		if !lacks {
			return tx, err
		}
		if _, err := g.ApplySchema(ctx, missing.Schema); err != nil {
			return transaction{}, fmt.Errorf("declare the catalogue's types in the graph: %w", err)
		}
		for name := range missing.Schema.Edges {
			declared[name] = true
		}
	}
}
