// Package tailer follows one of a tenant's logs for its cache, and tells readers when the cache
// has seen the commits that their tokens name.
//
// A record reaches a Tailer in one of three ways: from a poll of the database (poll.go), from a commit
// in this process (own.go), or from the node that leads the log in a cluster (relay.go). All three end
// in apply, which keeps these invariants:
//
//  1. The sink is given records in the log's order, each once. One that is not the next is ignored.
//  2. The position moves only after the sink has had the record. So once Has holds for a commit, a read
//     of the cache shows it (read.go).
//  3. Where the next record cannot be had, after a trim, a failover or a long backlog, the sink is
//     flushed, and the position jumps to the log's head.
//
// The cache is also filled from the database, and fills.go checks those reads against the log.
package tailer

import (
	"context"
	"hash/maphash"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// Sink is given every commit in order, or a Flush in place of some.
type Sink interface {
	Apply([]kcv.Change)
	// Evict drops what a commit changed, ahead of its turn.
	Evict([]kcv.Change)
	Flush()
}

// Options are for Start.
type Options struct {
	Pace *Pace
	// MaxStaleness is how long the cache is used while the log cannot be read.
	MaxStaleness time.Duration
	// Upstream returns nil while this process is to read the log from the database.
	Upstream func() Upstream
	// Replica says that the log is a replica's, and Replicas that fills may come from one.
	Replica, Replicas bool
	Logger            *slog.Logger
	// Lease, unless nil, gives the memory for one reading of the log.
	Lease func() *memory.Lease
	// Clock is the real one if nil.
	Clock clockwork.Clock
}

// Tailer follows one log.
type Tailer struct {
	db   *kcv.DB
	sink Sink
	Options

	ctx         context.Context // ends with Close
	cancel      context.CancelFunc
	work        sync.WaitGroup
	wake        chan struct{}
	active      atomic.Bool               // whether the log is being polled, or the Tailer is idle
	hadReader   atomic.Bool               // whether there was a reader since the last poll
	pulling     atomic.Bool               // whether the leader is being pulled from
	syncedAt    atomic.Pointer[time.Time] // when the sink last had all that there was
	activeSince atomic.Pointer[time.Time]

	// applying is held while the sink is fed, which may take a while. Readers need only mu.
	applying        sync.Mutex
	unconfirmed     map[uint64]unconfirmed // by number, under applying
	pending         []kcv.Record           // commits of this process that wait for their turn, under applying
	lastChanges     *lastChanges           // nil without replicas
	flushes, losses atomic.Uint64

	mu      sync.RWMutex
	history history
	recent  recent
	moved   chan struct{} // unless nil, is closed when history moves
	next    *round        // that callers are waiting for, and that has not begun
}

// Start follows db's log from now on, for a sink that holds nothing yet.
func Start(ctx context.Context, db *kcv.DB, sink Sink, o Options) (*Tailer, error) {
	o.Clock = clock.OrReal(o.Clock)
	began := o.Clock.Now()
	head, err := db.Head(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tailer{db: db, sink: sink, Options: o, wake: make(chan struct{}, 1), unconfirmed: map[uint64]unconfirmed{}}
	if o.Replicas {
		t.lastChanges = &lastChanges{seed: maphash.MakeSeed()}
	}
	t.lastChanges.restart(head)
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.history.restart(head)
	t.syncedAt.Store(&began)
	context.AfterFunc(t.ctx, db.Notify(t.committed))
	t.work.Go(t.poll)
	return t, nil
}

// Close stops following the log.
func (t *Tailer) Close() {
	t.cancel()
	t.work.Wait()
}

// Log returns the id of the log.
func (t *Tailer) Log() uint64 { return t.position().Log }

func (t *Tailer) position() kcv.Position {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.history.last
}

// apply gives the sink a record if it is the next one.
func (t *Tailer) apply(r kcv.Record) {
	t.applying.Lock()
	defer t.applying.Unlock()
	if r.Previous != t.position() {
		return
	}
	t.confirmFills(r.Position)
	t.forgetPending(r.Position)
	t.lastChanges.note(r)
	t.sink.Apply(r.Changes)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.history.add(r.Position)
	t.recent.add(r, t.Clock)
	t.wakeWaiters()
}

// restart flushes the sink, and goes on from head.
func (t *Tailer) restart(head kcv.Position) {
	t.applying.Lock()
	defer t.applying.Unlock()
	t.lastChanges.restart(head)
	t.flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.history.restart(head)
	t.recent = recent{pulled: t.recent.pulled}
	t.wakeWaiters()
}
