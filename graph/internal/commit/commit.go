// Package commit is group commit: it takes all the transactions that are waiting for one database, and
// commits them together. Many callers then share one flush to disk, and never wait for each other's locks.
//
// A transaction goes through these steps:
//
//  1. Queue. [Committer.Submit] puts the caller's transactions in the queue, as one request, and waits.
//  2. Gather. The committer's goroutine takes the requests that are waiting. They are a group.
//  3. Plan. The engine runs the group once with nothing read, which shows what rows to lock.
//  4. Lock and solve. [kcv.DB.Write] locks those rows, and calls back. The engine reads what it needs and runs
//     the group again, until it asks for nothing new. That gives each transaction its outcome, and one batch.
//  5. Commit. Write stores the batch and its log record, provided that the epoch is still the schema's.
//  6. Answer. Each transaction that succeeded gets the commit's token, and the callers are woken.
//
// It keeps these invariants:
//
//  1. Transactions take effect in the order of the queue. Those of one request are never put in different
//     groups, though a group that fails may be committed in parts.
//  2. One group is in flight at a time. Other processes commit beside it, and the database's locks order them.
//  3. An outcome stands only if its group was committed. Even a transaction's own error may rest on the write
//     of an earlier one, so the failure of a group replaces every outcome in it.
//  4. No transaction fails for another's fault. A group that fails for a reason that may be one transaction's
//     is halved, and each half is tried in turn, until that one stands alone.
//  5. A group is committed only under the current schema. If the epoch has moved, the group runs again under
//     a fresh one. So an unknown type is reported only once the schema is known to be current.
//  6. A caller that gives up is told the truth: its context's error if the request was still in the queue, and
//     that the outcome is unknown if a group had taken it. The commit never runs under a caller's context.
//
// In outline:
//
//	caller               committer's goroutine
//	Submit               loop
//	  queue.submit   ->    queue.next           step 2
//	  (waits)              commitGroup          halves a group that fails
//	                         tryGroup           reloads an old schema
//	                           write
//	                             Group.Plan     step 3
//	                             kcv.DB.Write   steps 4 and 5, with Group.Solve under the locks
//	  returns        <-    queue.release        step 6
package commit

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// commitTimeout is for a database that hangs.
const commitTimeout = 2 * time.Minute

// Committer commits the transactions of one process in one database.
type Committer struct {
	db      *kcv.DB
	schema  *types.Current // db's
	engine  *engine.Engine
	queue   *queue
	stopped chan struct{}
}

// Start returns a Committer, which runs until Stop.
func Start(db *kcv.DB, schema *types.Current, e *engine.Engine) *Committer {
	c := &Committer{db: db, schema: schema, engine: e, queue: newQueue(), stopped: make(chan struct{})}
	go c.loop()
	return c
}

// Stop refuses further transactions, and returns once all that are queued have their outcomes.
func (c *Committer) Stop() {
	c.queue.close()
	<-c.stopped
}

// Submit commits transactions in order, and returns the outcome of each. One that has an error already keeps it.
func (c *Committer) Submit(ctx context.Context, all ...*engine.Transaction) []engine.Outcome {
	r := &request{done: make(chan struct{})}
	outcomes := make([]engine.Outcome, len(all))
	for i, t := range all {
		outcomes[i].Err = t.Err
		if t.Err == nil {
			r.transactions = append(r.transactions, t)
			r.ops += len(t.Ops)
			r.bytes += t.Bytes
		}
	}
	err := c.queue.submit(ctx, r)
	for i, t := range all {
		switch {
		case outcomes[i].Err != nil:
		case err != nil: // the committer may still be using t
			outcomes[i].Err = err
		default:
			outcomes[i] = t.Outcome
		}
	}
	return outcomes
}

func (c *Committer) loop() {
	defer close(c.stopped)
	for {
		requests, open := c.queue.next()
		if !open {
			return
		}
		var group []*engine.Transaction
		for _, r := range requests {
			group = append(group, r.transactions...)
		}
		ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
		start := time.Now()
		c.commitGroup(ctx, group)
		took := time.Since(start)
		cancel()
		c.queue.release(requests, took)
	}
}

// commitGroup gives every transaction of a group its final outcome.
func (c *Committer) commitGroup(ctx context.Context, group []*engine.Transaction) {
	position, err := c.tryGroup(ctx, group)
	code := fault.CodeOf(err)
	shared := code == fault.Unavailable || code == fault.Overloaded || code == fault.OutcomeUnknown || code == fault.Forbidden
	if err != nil && !shared && len(group) > 1 {
		c.commitGroup(ctx, group[:len(group)/2])
		c.commitGroup(ctx, group[len(group)/2:])
		return
	}
	token := position.Token()
	for _, t := range group {
		if err != nil {
			t.Outcome = engine.Outcome{Err: err}
		} else if t.Err == nil {
			t.Token = token
		}
	}
}

// tryGroup commits a group under the schema in hand, and again under a fresh one if that proves to be old.
func (c *Committer) tryGroup(ctx context.Context, group []*engine.Transaction) (kcv.Position, error) {
	set := c.schema.Get()
	for retry := backoff.Until(30 * time.Second); ; {
		position, err := c.write(ctx, c.engine.NewGroup(set, group...))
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
func (c *Committer) write(ctx context.Context, group *engine.Group) (kcv.Position, error) {
	rows, err := group.Plan(ctx)
	if err != nil {
		return kcv.Position{}, err
	}
	var batch kcv.Batch
	position, err := c.db.Write(ctx, rows, func(locked *kcv.Locked) (_ kcv.Batch, err error) {
		group.Invalidate() // Write calls again after it has lost its locks, or needed more
		batch, err = group.Solve(ctx, locked)
		return batch, err
	})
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
