// Package commit is group commit: it takes all the transactions that are waiting for one database, and
// commits them together. Many callers then share one flush to disk, and never wait for each other's locks.
//
// A transaction goes through these steps:
//
//  1. Queue. [Committer.Submit] puts the caller's transactions in the main lane of the queue, as one request, and waits.
//  2. Gather. The lane's goroutine takes a share of each request that is waiting. Those are a group.
//  3. Solve. The engine reads what it needs and runs the group, until it asks for nothing new. That gives each
//     transaction its outcome, and one batch. It leaves out the transactions past the bound on a group's work.
//  4. Commit. [kcv.DB.WriteUnlocked] stores the batch and its log record, provided that nothing has changed since
//     the reads, and that the epoch is still the schema's.
//  5. Lock, if another writer was in the way. The engine runs the group once with nothing read, which shows what rows
//     to lock. [kcv.DB.TryWrite] locks those, and steps 3 and 4 are made under the locks.
//  6. Answer. Each transaction that succeeded gets the commit's token. A request that has more goes back in the queue.
//
// A transaction that would hold the others up is set aside: one that needs a row which another writer holds for more
// than a moment, or one that is large. Its request moves to the side lane, which has a goroutine of its own, and
// starts at step 5. There it is tried until it is committed, and the rest of the request then returns to the main lane.
//
// It keeps these invariants:
//
//  1. The transactions of one request take effect in their order. Different requests take turns.
//  2. Each lane has one group in flight at a time. The lanes commit beside each other as two processes do, and the
//     database orders them.
//  3. An outcome stands only if its group was committed. Even a transaction's own error may rest on the write
//     of an earlier one, so the failure of a group replaces every outcome in it.
//  4. No transaction fails for another's fault. A group that fails for a reason that may be one transaction's
//     is halved, and each half is tried in turn, until that one stands alone.
//  5. A group is committed only under the current schema. If the epoch has moved, the group runs again under
//     a fresh one. So an unknown type is reported only once the schema is known to be current.
//  6. A caller that gives up is told the truth about each transaction: its outcome if it has one, that the outcome
//     is unknown if it is in a group, and otherwise the context's error. No later group takes any of them. The commit
//     never runs under a caller's context.
//
// In outline:
//
//	caller               lane's goroutine
//	Submit               loop
//	  queue.submit   ->    queue.next                 step 2
//	  (waits)              commitGroup                halves a group that fails
//	                         tryGroup                 reloads an old schema
//	                           write
//	                             kcv.DB.WriteUnlocked steps 3 and 4, with Group.SolveUnlocked
//	                             writeLocked          step 5, with Group.Plan and Group.Solve
//	  returns        <-    queue.release              step 6
package commit

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// commitTimeout is for a database that hangs.
	commitTimeout = 2 * time.Minute
	// These are in the measure of engine.Bounds: about 500 rows for a group, and 2,000 for a transaction in the main lane.
	groupWork       = 512 << 10
	transactionWork = 2 << 20
)

// Committer commits the transactions of one process in one database.
type Committer struct {
	db     *kcv.DB
	schema *types.Current // db's
	engine *engine.Engine
	queue  *queue
	lanes  sync.WaitGroup
}

// Start returns a Committer, which runs until Stop.
func Start(db *kcv.DB, schema *types.Current, e *engine.Engine) *Committer {
	c := &Committer{db: db, schema: schema, engine: e, queue: newQueue()}
	c.lanes.Go(func() { c.loop(&c.queue.main) })
	c.lanes.Go(func() { c.loop(&c.queue.side) })
	return c
}

// Stop refuses further transactions, and returns once all that are queued have their outcomes.
func (c *Committer) Stop() {
	c.queue.close()
	c.lanes.Wait()
}

// Submit commits transactions in order, and returns the outcome of each. One that has an error already keeps it.
func (c *Committer) Submit(ctx context.Context, all ...*engine.Transaction) []engine.Outcome {
	outcomes := make([]engine.Outcome, len(all))
	valid := make([]*engine.Transaction, 0, len(all))
	for i, t := range all {
		outcomes[i].Err = t.Err
		if t.Err == nil {
			valid = append(valid, t)
		}
	}
	finished, inFlight, err := c.queue.submit(ctx, valid)
	n := 0
	for i, t := range all {
		switch {
		case outcomes[i].Err != nil:
			continue
		case n < finished:
			outcomes[i] = t.Outcome
		case n < finished+inFlight: // the committer is still using t
			outcomes[i].Err = fault.OutcomeUnknown.Errorf(
				"the write was being committed when the call ended, and may or may not have happened: %w", err)
		default:
			outcomes[i].Err = err
		}
		n++
	}
	return outcomes
}

func (c *Committer) loop(l *lane) {
	for {
		requests, group := c.queue.next(l)
		if len(requests) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
		start := time.Now()
		outage := c.commitGroup(ctx, l, group)
		took := time.Since(start)
		cancel()
		time.Sleep(c.queue.release(l, requests, took, outage))
	}
}

// commitGroup gives every transaction of a group its final outcome, or a delay. It returns the error of a commit
// that failed for no transaction's fault.
func (c *Committer) commitGroup(ctx context.Context, l *lane, group []*engine.Transaction) (outage error) {
	position, err := c.tryGroup(ctx, l, group)
	_, held := errors.AsType[*kcv.HeldError](err) // and it is not known which rows
	code := fault.CodeOf(err)
	shared := code == fault.Unavailable || code == fault.Overloaded || code == fault.OutcomeUnknown || code == fault.Forbidden
	switch {
	case held && (!l.aside || len(group) == 1):
		for _, t := range group {
			t.Delay = engine.Aside
		}
		return nil
	case err != nil && (held || !shared) && len(group) > 1:
		return cmp.Or(c.commitGroup(ctx, l, group[:len(group)/2]), c.commitGroup(ctx, l, group[len(group)/2:]))
	}
	token := position.Token()
	for _, t := range group {
		if err != nil {
			t.Outcome = engine.Outcome{Err: err}
		} else if t.Err == nil {
			t.Token = token
		}
	}
	if shared {
		return err
	}
	return nil
}

// tryGroup commits a group under the schema in hand, and again under a fresh one if that proves to be old.
func (c *Committer) tryGroup(ctx context.Context, l *lane, group []*engine.Transaction) (kcv.Position, error) {
	set := c.schema.Get()
	for retry := backoff.Until(30 * time.Second); ; {
		position, err := c.write(ctx, l, set, group)
		if !errors.Is(err, kcv.ErrEpoch) {
			return position, err
		}
		if !retry.Wait(ctx) {
			return position, fault.Overloaded.Errorf("the schema kept changing during the write: try again")
		}
		if set, err = c.schema.Reload(ctx); err != nil {
			return position, err
		}
	}
}

// write makes one commit. If that changes the schema, the process has the new one before anybody is answered.
func (c *Committer) write(ctx context.Context, l *lane, set *types.Set, transactions []*engine.Transaction) (kcv.Position, error) {
	newGroup := func(held map[kcv.Row]bool) *engine.Group {
		group := c.engine.NewGroup(set, transactions...)
		group.Bounds = engine.Bounds{Work: groupWork, Held: held}
		if !l.aside {
			group.Bounds.TransactionWork = transactionWork
		}
		return group
	}
	var batch kcv.Batch
	var position kcv.Position
	err := kcv.ErrMustLock
	if !l.aside { // where the main lane's commits would keep turning it back
		position, err = c.db.WriteUnlocked(ctx, func(view *kcv.View) (_ kcv.Batch, err error) {
			batch, err = newGroup(nil).SolveUnlocked(ctx, view)
			return batch, err
		})
	}
	if errors.Is(err, kcv.ErrMustLock) {
		position, batch, err = c.writeLocked(ctx, newGroup)
	}
	if err != nil || !batch.NextEpoch {
		return position, err
	}
	for _, change := range batch.Changes {
		if change.Row == types.Row {
			c.schema.Follow(change.Header.Data)
		}
	}
	return position, nil
}

// writeLocked commits a group under locks. Each time that it meets rows which are held, it starts again without the
// transactions that need them.
func (c *Committer) writeLocked(
	ctx context.Context, newGroup func(held map[kcv.Row]bool) *engine.Group,
) (position kcv.Position, batch kcv.Batch, _ error) {
	for held := map[kcv.Row]bool{}; ; {
		group := newGroup(held)
		rows, err := group.Plan(ctx)
		if err != nil || group.Empty() {
			return kcv.Position{}, kcv.Batch{}, err
		}
		position, err = c.db.TryWrite(ctx, rows, func(locked *kcv.Locked) (_ kcv.Batch, err error) {
			group.Invalidate() // TryWrite calls again after it has lost its locks, or needed more
			batch, err = group.Solve(ctx, locked)
			return batch, err
		})
		others, ok := errors.AsType[*kcv.HeldError](err)
		if !ok || len(others.Rows) == 0 {
			return position, batch, err
		}
		for _, row := range others.Rows {
			held[row] = true
		}
	}
}
