package graph

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/txn"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/kcv"
)

// Tx is a serializable transaction. It reads from the database, sees its own writes, and at commit
// fails with kcv.ErrConflict if a vertex, a list or an index value that it read has changed, or
// the schema. What it reads may be inconsistent until Commit has succeeded, so a read-only Tx must
// commit too.
//
// It holds no connection or lock, so it can stay open for any time. It is safe for concurrent use.
//
// It works in one of a tenant's databases, and cannot read a type that is spread over several.
type Tx struct {
	Reader
	g     *Graph
	state *txn.Txn
}

// Begin starts a transaction.
func (g *Graph) Begin() *Tx {
	state := txn.Begin(g.parts)
	source := lookup.Unexpired{Source: lookup.Storage{Reader: state}, Schema: state.Schema, Clock: g.parts.Clock}
	return &Tx{Reader{source, state.Schema}, g, state}
}

// retryTime is how long Update goes on.
const retryTime = 30 * time.Second

// Update runs fn in a transaction and commits it. While what fn read keeps changing, it runs fn
// again, for up to 30 seconds. Calls that conflict with each other take turns. An error from fn
// rolls back, and is returned only if what fn read was consistent.
func (g *Graph) Update(ctx context.Context, fn func(*Tx) error) Outcome {
	var contended kcv.Row
	var leave func() // nil unless it has the turn for that row
	endTurn := func() {
		if leave != nil {
			leave()
		}
	}
	defer endTurn()
	deadline, retry := time.Now().Add(retryTime), backoff.Until(retryTime)
	for first := true; ; first = false {
		o := g.attempt(ctx, fn, first)
		stale, ok := errors.AsType[*txn.StaleError](o.Err)
		if !ok || ctx.Err() != nil || time.Now().After(deadline) {
			return o
		}
		// In its turn it makes no pause: its rival is another process, which has just committed and is about to read again.
		if leave == nil || stale.Row != contended {
			endTurn()
			contended = stale.Row
			leave = g.queues.Wait(ctx, contended)
		}
		if leave == nil && !retry.Wait(ctx) {
			return o
		}
	}
}

func (g *Graph) attempt(ctx context.Context, fn func(*Tx) error, first bool) Outcome {
	tx := g.Begin()
	if err := fn(tx); err != nil {
		tx.Rollback()
		return Outcome{Err: cmp.Or(tx.state.Validate(ctx), err)}
	}
	if first {
		if err := g.queues.GiveWay(tx.state); err != nil {
			tx.Rollback()
			return Outcome{Err: err}
		}
	}
	return tx.Commit(ctx)
}

// Write adds ops to the transaction: all of them or, if one is malformed, none. An error that
// depends on the data, such as an id that is taken, comes from Commit, or from a read of what the Op changes.
func (tx *Tx) Write(ops ...Op) error { return tx.write(nil, ops) }

func (tx *Tx) write(own []engine.Op, ops []Op) error {
	prepared, err := prepareAll(own, ops)
	if err != nil {
		return err
	}
	return tx.state.Write(prepared)
}

// WriteCatalog is [Tx.Write] for the catalogue, after its last read. No watch will give what the log holds
// of the properties of the ids that it has purged.
func (tx *Tx) WriteCatalog(ctx context.Context, ops []Op, purged []string) error {
	var record []engine.Op
	if len(purged) > 0 {
		var err error
		if record, err = watch.RecordPurges(ctx, tx.g.parts, purged...); err != nil {
			return err
		}
	}
	tx.state.ActForCatalog(len(purged) > 0)
	return tx.write(record, ops)
}

// Rollback ends the transaction without writing. After Commit it does nothing.
func (tx *Tx) Rollback() {
	_ = tx.state.End() // which fails only if it has ended already
}

// Commit validates the transaction and writes it durably. The outcome has an Effect for each Op
// that was written, in order.
func (tx *Tx) Commit(ctx context.Context) Outcome {
	t, err := tx.state.Prepare(ctx)
	if err != nil {
		return Outcome{Err: err}
	}
	if t == nil {
		token, err := tx.state.CommitReads(ctx)
		return Outcome{Token: token, Err: err}
	}
	return Outcome(tx.g.commit(ctx, t)[0])
}
