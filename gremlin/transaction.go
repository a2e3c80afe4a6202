package gremlin

import (
	"context"
	"strings"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
)

const (
	// maxWrites and maxWriteBytes bound the changes of one transaction, and their properties.
	maxWrites     = 100_000
	maxWriteBytes = 32 << 20
	// writeBytes is about what a change takes until its commit has ended, beside propsCopies of its properties.
	writeBytes, propsCopies = 2 << 10, 4
)

// transaction is a graph.Tx that is held to Gremlin's limits, and to its caller's role and quotas. It implements plan.Writer.
type transaction struct {
	tx    *graph.Tx
	lease *memory.Lease
	held  memory.Holding
	// store is that of the request under way.
	store         Store
	writes, bytes int
	// madeIDs has those that the request under way has been given. It is given those in oldIDs first.
	madeIDs, oldIDs []string
}

// newTransaction returns one that takes its memory from a lease until it is closed.
func newTransaction(tx *graph.Tx, lease *memory.Lease) *transaction {
	t := &transaction{tx: tx, lease: lease}
	tx.ForQuery(t.hold)
	return t
}

// close rolls back, unless it has been committed.
func (t *transaction) close() {
	if t != nil {
		t.tx.Rollback()
		t.held.Release(memory.With(context.Background(), t.lease))
		t.held = memory.Holding{}
	}
}

// update is graph.Graph.Update for transactions.
func update(ctx context.Context, g *graph.Graph, fn func(*transaction) error) graph.Outcome {
	var t *transaction
	defer func() { t.close() }()
	return g.Update(ctx, func(tx *graph.Tx) error {
		t.close()
		t = newTransaction(tx, memory.From(ctx))
		return fn(t)
	})
}

func (t *transaction) run(ctx context.Context, store Store, r Request, sink Sink) error {
	t.store, t.madeIDs = store, nil
	return evaluation{Request: r, store: store, tx: t.tx, writer: t}.run(ctx, sink)
}

func (t *transaction) hold(ctx context.Context, bytes int) error {
	return t.held.Add(memory.With(ctx, t.lease), bytes)
}

func (t *transaction) Write(ctx context.Context, w plan.Write) error {
	if !t.store.MayWrite { // a session runs its requests again with the role of the latest
		return errMayNotWrite
	}
	if t.writes == maxWrites || t.bytes+w.Bytes > maxWriteBytes {
		return fault.TooLarge.Errorf("the transaction is past the limit of %d changes, or %d MiB of properties: write it in parts, "+
			"with limit() if need be", maxWrites, maxWriteBytes>>20)
	}
	if t.store.Quota != nil {
		if err := t.store.Quota.Write(ctx, w.Bytes, !w.Drops); err != nil {
			return err
		}
	}
	if err := t.hold(ctx, writeBytes+propsCopies*w.Bytes); err != nil {
		return err
	}
	t.writes++
	t.bytes += w.Bytes
	return t.tx.Write(w.Op)
}

func (t *transaction) Label(ctx context.Context, name string) (label *types.Label, err error) {
	err = t.declared(ctx, "vertex", name, t.tx.DeclareVertexType, func(set *types.Set) (found bool) {
		label, found = set.FindLabel(name)
		return found
	})
	return label, err
}

func (t *transaction) Side(ctx context.Context, name string) (side types.Side, err error) {
	err = t.declared(ctx, "edge", name, t.tx.DeclareEdgeType, func(set *types.Set) (found bool) {
		side, found = set.FindSide(name)
		return found
	})
	return side, err
}

// declared has find look for a type, which it declares if need be.
func (t *transaction) declared(
	ctx context.Context, kind, name string, declare func(context.Context, string) error, find func(*types.Set) bool,
) error {
	if strings.HasPrefix(name, valid.ImportPrefix) {
		return fault.Forbidden.Errorf("the label %s is reserved for taograph import mysql", fault.Quote(name))
	}
	view, err := t.tx.Traversable().Schema(ctx)
	if err != nil || find(view.Set) {
		return err
	}
	if !t.store.MayDeclare {
		return fault.Forbidden.Errorf("the schema has no %s type %s, and only the role admin declares one on first use: "+
			"use such a key, or declare the type with taograph schema apply", kind, fault.Quote(name))
	}
	if err := declare(ctx, name); err != nil {
		return err
	}
	return t.declared(ctx, kind, name, declare, find)
}

func (t *transaction) NewID() (id string) {
	if len(t.oldIDs) > 0 {
		id, t.oldIDs = t.oldIDs[0], t.oldIDs[1:]
	} else {
		id = t.tx.NewID()
	}
	t.madeIDs = append(t.madeIDs, id)
	return id
}

func (t *transaction) Now() int64 { return t.tx.Now() }

// heldResults are those of a request that writes, which wait until it is known to have succeeded.
type heldResults struct {
	ctx     context.Context
	batches [][]gtype.Traverser
	holding memory.Holding
	// bytes counts them all, and lastBytes those of the last batch.
	bytes, lastBytes int
}

var errTooManyResults = fault.TooLarge.Errorf(
	"the results of a traversal that writes are held until it has ended, and are past the limit of %d MiB: end it with iterate() or count()",
	gtype.MaxBytes>>20)

// add is a Sink. It joins the batches, which come with one result each.
func (h *heldResults) add(batch []gtype.Traverser) error {
	const batchResults = 1024
	for _, t := range batch {
		size := gtype.Size(t.Value) + gtype.ItemBytes
		if h.bytes += size; h.bytes > gtype.MaxBytes {
			return errTooManyResults
		}
		if err := h.holding.Add(h.ctx, size); err != nil {
			return err
		}
		if n := len(h.batches); n == 0 || len(h.batches[n-1]) == batchResults || h.lastBytes >= sendBytes {
			h.batches, h.lastBytes = append(h.batches, nil), 0
		}
		last := &h.batches[len(h.batches)-1]
		*last = append(*last, t)
		h.lastBytes += size
	}
	return nil
}

func (h *heldResults) send(sink Sink) error {
	for _, batch := range h.batches {
		if err := sink(batch); err != nil {
			return err
		}
	}
	return nil
}

func (h *heldResults) clear() {
	h.holding.Release(h.ctx)
	*h = heldResults{ctx: h.ctx}
}
