// Package router takes each transaction to the committer of its database, and waits until the other
// halves of its edges are in theirs. With one database that is little more than a call of the committer.
package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Router submits the transactions of one graph.
type Router struct {
	parts         *partition.Set
	outbox        *outbox.Outbox
	schemaChanged chan struct{}
	// tombstonesNoted is the epoch in which engine.NoteTombstones was last committed. A restore may undo it.
	tombstonesNoted atomic.Uint64
}

// New returns the Router of some partitions.
func New(parts *partition.Set, o *outbox.Outbox) *Router {
	return &Router{parts: parts, outbox: o, schemaChanged: make(chan struct{}, 1)}
}

// SchemaChanged has a value when the further databases may have been left with an old copy of the schema.
func (d *Router) SchemaChanged() <-chan struct{} { return d.schemaChanged }

// Together returns how many of some transactions keep their order if they are submitted at once.
func (d *Router) Together(ctx context.Context, all []*engine.Transaction) int {
	first := all[0].ReachesEverywhere()
	n := slices.IndexFunc(all, func(t *engine.Transaction) bool { return t.ReachesEverywhere() != first })
	if n < 0 {
		return len(all)
	}
	view := d.parts.First.Schema.View()
	for _, t := range all {
		_, _ = locate(ctx, view, t) // to reload the schema: a type that is not known yet may be in another database
	}
	if len(view.Further) == 0 {
		return len(all)
	}
	return n
}

func locate(ctx context.Context, view *types.View, t *engine.Transaction) (database int, err error) {
	err = view.Use(ctx, func(set *types.Set) (err error) {
		database, err = t.Locate(set)
		return err
	})
	return database, err
}

// Submit commits each transaction in its database, and returns once the other halves of its edges are in theirs.
func (d *Router) Submit(ctx context.Context, all ...*engine.Transaction) []engine.Outcome {
	outcomes := d.submit(ctx, all)
	var misplaced []*engine.Transaction
	for i, t := range all {
		if errors.Is(outcomes[i].Err, engine.ErrMisplaced) {
			t.Outcome = engine.Outcome{}
			misplaced = append(misplaced, t)
		}
	}
	if len(misplaced) == 0 {
		return outcomes
	}
	if _, err := d.parts.First.Schema.Reload(ctx); err != nil {
		return outcomes
	}
	again := d.submit(ctx, misplaced)
	for i := range outcomes {
		if errors.Is(outcomes[i].Err, engine.ErrMisplaced) {
			outcomes[i], again = again[0], again[1:]
		}
	}
	return outcomes
}

// submit is Submit by the schema in hand.
func (d *Router) submit(ctx context.Context, all []*engine.Transaction) []engine.Outcome {
	first := d.parts.First
	view := first.Schema.View()
	databases := make([]int, len(all))
	for i, t := range all {
		if t.Err == nil {
			databases[i], t.Err = d.prepare(ctx, view, t)
		}
	}
	var outcomes []engine.Outcome
	if len(view.Further) == 0 {
		outcomes = first.Committer.Submit(ctx, all...)
	} else {
		outcomes = d.scatter(ctx, view.Set, all, databases)
	}
	if now := first.Schema.Get(); now.Epoch != view.Epoch && len(now.Further) > 0 {
		for _, n := range now.Further {
			_, _ = d.parts.Current(ctx, now, n) // the change stands, and the runner of jobs tries again
		}
		select {
		case d.schemaChanged <- struct{}{}:
		default:
		}
	}
	return outcomes
}

// prepare returns the database of a transaction, and commits what must come before it.
func (d *Router) prepare(ctx context.Context, view *types.View, t *engine.Transaction) (database int, err error) {
	database, err = locate(ctx, view, t)
	if types.Lacking(err) {
		err = d.declareCutOver(ctx, t) // any other unknown type the first database reports, with the call's number
	}
	if err != nil {
		return database, err
	}
	return database, d.noteTombstones(ctx, view, t)
}

// declareCutOver declares the importer's edge type if t needs it, since an application's key may not change the schema.
func (d *Router) declareCutOver(ctx context.Context, t *engine.Transaction) error {
	if !slices.ContainsFunc(t.Ops, func(op engine.Op) bool { return op.Traits().RecordsCutOver }) {
		return nil
	}
	declare := &schema.Extension{Edges: []schema.EdgeType{{Edge: types.Edge{Name: valid.CutOverType}}}}
	return d.Submit(ctx, &engine.Transaction{Ops: []engine.Op{declare}})[0].Err
}

// noteTombstones commits engine.NoteTombstones if a transaction needs that. It takes a commit of its own, since
// the transaction may be for another database, and comes first, so that no purge can miss the tombstone.
func (d *Router) noteTombstones(ctx context.Context, view *types.View, t *engine.Transaction) error {
	undeclared := func(op engine.Op) bool {
		edgeType := op.Traits().ForcedTombstone
		if edgeType == "" {
			return false
		}
		var side types.Side
		err := view.Use(ctx, func(set *types.Set) (err error) {
			side, err = set.Side(edgeType)
			return err
		})
		return err == nil && side.Tombstones == 0 // the commit reports a type that is unknown
	}
	if d.tombstonesNoted.Load() == view.Epoch || !slices.ContainsFunc(t.Ops, undeclared) {
		return nil
	}
	note := &engine.Transaction{Ops: []engine.Op{engine.Func(engine.NoteTombstones)}}
	err := d.parts.First.Committer.Submit(ctx, note)[0].Err
	if err == nil {
		d.tombstonesNoted.Store(view.Epoch)
	}
	return err
}

// scatter commits in several databases at once.
func (d *Router) scatter(ctx context.Context, set *types.Set, all []*engine.Transaction, databases []int) []engine.Outcome {
	byDatabase := map[int][]int{}
	for i, n := range databases {
		byDatabase[n] = append(byDatabase[n], i)
	}
	outcomes := make([]engine.Outcome, len(all))
	var committing sync.WaitGroup
	for n, which := range byDatabase {
		committing.Go(func() {
			own := make([]*engine.Transaction, len(which))
			for j, i := range which {
				own[j] = all[i]
			}
			for j, o := range d.commitIn(ctx, set, n, own) {
				outcomes[which[j]] = o
			}
		})
	}
	committing.Wait()
	return outcomes
}

func (d *Router) commitIn(ctx context.Context, set *types.Set, database int, all []*engine.Transaction) []engine.Outcome {
	p, err := d.parts.Current(ctx, set, database)
	if err != nil {
		outcomes := make([]engine.Outcome, len(all))
		for i, t := range all {
			outcomes[i].Err = cmp.Or(t.Err, err)
		}
		return outcomes
	}
	outcomes := p.Committer.Submit(ctx, all...)
	d.awaitMirrors(ctx, database, all, outcomes)
	return outcomes
}

// awaitMirrors has the other halves of some transactions' edges delivered, and adds that to their outcomes.
// Even a write that changed nothing waits, since what it found may not have reached its other half.
func (d *Router) awaitMirrors(ctx context.Context, database int, all []*engine.Transaction, outcomes []engine.Outcome) {
	through := map[int]kcv.Token{}
	for i, t := range all {
		for _, to := range t.Mirrors {
			if outcomes[i].Err == nil {
				through[to] = through[to].Merge(outcomes[i].Token)
			}
		}
	}
	var delivering sync.WaitGroup
	var mu sync.Mutex
	for to, token := range through {
		delivering.Go(func() {
			delivered, err := d.outbox.Deliver(ctx, outbox.Route{From: database, To: to}, token)
			mu.Lock()
			defer mu.Unlock()
			for i, t := range all {
				switch o := &outcomes[i]; {
				case o.Err != nil || !slices.Contains(t.Mirrors, to):
				case err != nil:
					*o = engine.Outcome{Err: fault.OutcomeUnknown.Errorf(
						"the write is committed at one end of its edge, and will show at the other once the database %d takes it (%v)",
						to, err)}
				default:
					o.Token = o.Token.Merge(delivered)
				}
			}
		})
	}
	delivering.Wait()
}
