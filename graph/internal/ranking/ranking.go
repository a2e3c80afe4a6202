// Package ranking finds the ids with the longest lists of a type, over all time or a sliding window.
//
// A write does nothing for a ranking. In each database, a ranking has a [tree] with an upper bound on the count of each id,
// and a cursor in the log. All its work is done in steps, each on one snapshot of that database:
//
//  1. Follow. The log from the cursor on says which lists have changed. They are measured, and entered in the tree.
//  2. Scan, while the ranking is being built. Some more of the stored lists are measured and entered.
//  3. Search. The ids whose bounds could put them in the top are measured, until none is left.
//  4. Commit the changed nodes with the new cursor, if the ranking's state is still as it was read. That only spares the
//     next step some work, so a replica leaves it out, as does a call that found little to do.
//
// It keeps these invariants:
//
//  1. Once the ranking is built, the tree bounds the count of every list that has not changed since the cursor.
//  2. Every count in an answer is read from the list itself.
//  3. A stored state that does not fit the schema or the log is built again. That is all that a new ranking, a restore,
//     a bulk load or a lost log needs.
package ranking

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

const (
	// The rankings follow the log in the background each time that this process has changed maxBacklog rows. A commit
	// counts as commitRows more.
	maxBacklog = 8192
	commitRows = 16
	retryPause = 30 * time.Second
)

// Account gives work that no call asked for a context that holds it to the memory budget. end has the tenant pay.
type Account func(context.Context) (_ context.Context, end func())

// Ranker keeps up the rankings of one graph in one process, and answers from them.
type Ranker struct {
	parts   *partition.Set
	account atomic.Pointer[Account]
	queues  sync.Map // of *queue, by the number of a ranking
	schemas sync.Map // of *parsedSchema, by the number of a database

	backlog atomic.Int64
	wake    chan struct{}
	cancel  context.CancelFunc
	work    sync.WaitGroup
}

// Start returns a Ranker, which runs until Stop. It must come before the first commit. On a replica it does nothing by itself.
func Start(parts *partition.Set) *Ranker {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Ranker{parts: parts, wake: make(chan struct{}, 1), cancel: cancel}
	if parts.Databases.Replica() {
		return r
	}
	parts.OnCommit(r.committed)
	if len(parts.First.Schema.Get().Ranked) > 0 {
		r.Wake()
	}
	r.work.Go(func() { r.run(ctx) })
	return r
}

// Stop ends the work in the background.
func (r *Ranker) Stop() {
	r.cancel()
	r.work.Wait()
}

// ChargeTo has the work in the background done on an account.
func (r *Ranker) ChargeTo(a Account) { r.account.Store(&a) }

func (r *Ranker) charged(ctx context.Context) (_ context.Context, end func()) {
	if a := r.account.Load(); a != nil {
		return (*a)(ctx)
	}
	return ctx, func() {}
}

// Wake has the rankings brought up to date in the background, and the rows of those that the schema has lost removed.
func (r *Ranker) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func ofEdgeStore(c kcv.Change) bool { return c.Store == layout.EdgeStore }

func (r *Ranker) committed(p *partition.Partition, record kcv.Record) {
	if len(p.Schema.Get().Ranked) == 0 || !slices.ContainsFunc(record.Changes, ofEdgeStore) {
		return
	}
	if r.backlog.Add(int64(len(record.Changes)+commitRows)) >= maxBacklog {
		r.backlog.Store(0)
		r.Wake()
	}
}

func (r *Ranker) run(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-r.wake:
		case <-retry:
		case <-ctx.Done():
			return
		}
		retry = nil
		if err := r.catchUp(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, types.ErrRestoring) {
			r.parts.Log.Warn("a ranking could not be brought up to date", "error", err)
			retry = time.After(retryPause)
		}
	}
}

// catchUp gives the rankings steps in turn, until none has more to do or there is another Wake.
func (r *Ranker) catchUp(ctx context.Context) (failed error) {
	set, err := r.parts.First.Schema.Reload(ctx)
	if err != nil {
		return err
	}
	for open := sharesOf(set); len(open) > 0; {
		open = slices.DeleteFunc(open, func(s share) bool {
			ctx, end := r.charged(ctx)
			defer end()
			o, err := r.stepInTurn(ctx, s, goal{upkeep: true})
			if !errors.Is(err, errGone) && !errors.Is(err, errMoved) { // or another process is at it
				failed = errors.Join(failed, err)
			}
			return err != nil || o.ready() && !o.full
		})
		if len(r.wake) > 0 {
			break
		}
	}
	return errors.Join(failed, r.RetireAll(ctx, set))
}
