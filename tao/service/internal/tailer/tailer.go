// Package tailer follows one of a tenant's logs for its cache, and tells readers when the cache
// has seen the commits that their tokens name.
package tailer

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Sink is given every commit in order, or a Flush in place of some.
type Sink interface {
	Apply([]kcv.Change)
	// Evict drops what a commit changed, ahead of its turn.
	Evict([]kcv.Change)
	Flush()
}

// Options set a feed's pace.
type Options struct {
	Pace *Pace
	// MaxStaleness is how long the cache is used without news of the log.
	MaxStaleness time.Duration
	// Upstream returns nil while this process is to read the log from the database.
	Upstream func() Upstream
	// Replica says that the log is a replica's, and Replicas that fills may come from one.
	Replica, Replicas bool
	Logger            *slog.Logger
}

const (
	// After this long without a reader the feed stops polling, and the next reader waits
	// for it to catch up. So an idle tenant costs no SQL.
	idleAfter = 10 * time.Second
	// wakePatience is how long that reader waits before it settles for what is cached.
	wakePatience = time.Second
	// mostBehind is the number of records past which a flush is cheaper than catching up.
	mostBehind   = 8192
	pageRecords  = 256
	queryTimeout = 10 * time.Second
	// A token that is ahead of a replica looks so many times, so far apart, before it gives up.
	replicaLooks = 6
	replicaPause = 3 * time.Millisecond
)

var errAhead = fault.Unavailable.Errorf("the replica has not got the token's write yet: try again, or read in the primary region")

// Tailer follows one log.
type Tailer struct {
	db   *kcv.DB
	sink Sink
	Options

	ctx       context.Context // ends with Close
	cancel    context.CancelFunc
	work      sync.WaitGroup
	wake      chan struct{}
	awake     atomic.Bool               // whether the log is being polled
	read      atomic.Bool               // whether there was a reader since the last poll
	listening atomic.Bool               // whether the leader is being pulled from
	current   atomic.Pointer[time.Time] // when the sink last had all that there was
	woke      atomic.Pointer[time.Time] // when polling last began

	// applying is held while the sink is fed, which may take a while. Readers need only mu.
	applying        sync.Mutex
	sightings       map[uint64]sighting // by number, under applying
	early           []kcv.Record        // commits of this process that wait for their turn, under applying
	changed         *changed            // nil without replicas
	flushes, losses atomic.Uint64

	mu      sync.RWMutex
	history history
	recent  recent
	moved   chan struct{} // unless nil, is closed when history moves
	next    *round        // that callers are waiting for, and that has not begun
}

// round is one catching up with the log.
type round struct {
	done chan struct{}
	err  error
}

// Start follows db's log from now on, for a sink that holds nothing yet.
func Start(ctx context.Context, db *kcv.DB, sink Sink, o Options) (*Tailer, error) {
	began := time.Now()
	head, err := db.Head(ctx)
	if err != nil {
		return nil, err
	}
	f := &Tailer{db: db, sink: sink, Options: o, wake: make(chan struct{}, 1), sightings: map[uint64]sighting{}}
	if o.Replicas {
		f.changed = &changed{seed: maphash.MakeSeed()}
	}
	f.changed.restart(head)
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.history.restart(head)
	f.current.Store(&began)
	context.AfterFunc(f.ctx, db.Notify(f.committed))
	f.work.Go(f.follow)
	return f, nil
}

// Close stops the feed.
func (f *Tailer) Close() {
	f.cancel()
	f.work.Wait()
}

// Lag returns how old the sink's news of the log is, or zero while nobody reads.
func (f *Tailer) Lag() time.Duration {
	if !f.awake.Load() {
		return 0
	}
	return min(f.age(), time.Since(*f.woke.Load())) // the time spent idle is no lag
}

func (f *Tailer) age() time.Duration { return time.Since(*f.current.Load()) }

func (f *Tailer) stale() bool { return f.age() > f.MaxStaleness }

// Ready reports, without blocking, whether a read without a token can use the cache.
func (f *Tailer) Ready() bool {
	if !f.read.Load() {
		f.read.Store(true)
	}
	return f.awake.Load() && !f.stale()
}

// Has reports whether the sink is known to have had a commit.
func (f *Tailer) Has(p kcv.Position) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.history.has(p)
}

// Log returns the id of the log.
func (f *Tailer) Log() uint64 { return f.position().Log }

// Freshen catches up, unless the database is away: then cached reads go on, until MaxStaleness.
func (f *Tailer) Freshen(ctx context.Context) error {
	f.read.Store(true)
	if !f.stale() {
		brief, cancel := context.WithTimeout(ctx, wakePatience)
		defer cancel()
		_ = f.CatchUp(brief)
		return ctx.Err()
	}
	if err := f.CatchUp(ctx); err != nil {
		return cmp.Or(ctx.Err(), fault.Unavailable.Errorf("the cache has had no news from the database for over %v, and is not used: %w", f.MaxStaleness, err))
	}
	return nil
}

// Await returns once a read after these commits can use the cache. One that is not
// in this log's history is kcv.ErrHistoryLost.
func (f *Tailer) Await(ctx context.Context, commits ...kcv.Position) error {
	ahead := slices.DeleteFunc(slices.Clone(commits), f.Has)
	if awake := f.Ready(); len(ahead) == 0 && awake {
		return nil
	} else if len(ahead) == 0 {
		return f.Freshen(ctx)
	}
	if f.listening.Load() {
		f.wait(ctx, pushPatience, func() bool { return !f.history.trails(ahead) })
		if ahead = slices.DeleteFunc(ahead, f.Has); len(ahead) == 0 && f.Ready() {
			return nil
		}
	}
	if err := f.catchUpWith(ctx, ahead); err != nil {
		return err
	}
	// The cache is now at least as new as any true token. What is still unknown is too old
	// to be remembered, or false.
	for _, p := range slices.DeleteFunc(ahead, f.Has) {
		f.mu.RLock()
		era := f.history.era
		f.mu.RUnlock()
		if err := f.db.Verify(ctx, p); err != nil && !errors.Is(err, kcv.ErrTrimmed) {
			return err
		}
		f.mu.Lock()
		f.history.vouch(p, era)
		f.mu.Unlock()
	}
	return nil
}

// catchUpWith gives a replica a moment to get commits that it lacks.
func (f *Tailer) catchUpWith(ctx context.Context, commits []kcv.Position) error {
	for range replicaLooks {
		err := f.CatchUp(ctx)
		f.mu.RLock()
		trails := f.history.trails(commits)
		f.mu.RUnlock()
		if err != nil || !f.Replica || !trails {
			return err
		}
		time.Sleep(replicaPause)
	}
	return errAhead
}

// CatchUp returns once the sink has all that was committed before the call. Callers share
// a round, but only one that begins after they came.
func (f *Tailer) CatchUp(ctx context.Context) error {
	f.mu.Lock()
	if f.next == nil {
		f.next = &round{done: make(chan struct{})}
	}
	r := f.next
	f.mu.Unlock()
	select {
	case f.wake <- struct{}{}:
	default:
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	case <-f.ctx.Done():
		return fault.Unavailable.Errorf("the store is closed")
	}
}

func (f *Tailer) follow() {
	var poll <-chan time.Time
	var lastRead time.Time
	var failing, polling bool
	defer func() { f.Pace.move(polling, false) }()
	for {
		select {
		case <-f.wake:
		case <-poll:
		case <-f.ctx.Done():
			return
		}
		f.mu.Lock()
		r := f.next
		f.next = nil
		f.mu.Unlock()
		if poll == nil {
			f.woke.Store(new(time.Now()))
		}
		// A slow round must not hold up every reader who would settle for the cache.
		impatient := time.AfterFunc(wakePatience, func() { f.awake.Store(true) })
		var err error
		if began := time.Now(); r == nil && f.listening.Load() {
			f.doubt(began.Add(-sightingPatience))
		} else if err = f.advance(); err == nil {
			f.doubt(began)
		} else {
			f.evictEarly()
		}
		if !impatient.Stop() { // it has said, or is about to say, that the feed is awake
			lastRead = time.Now()
		}
		if err != nil && !failing && f.ctx.Err() == nil {
			f.Logger.Warn("the cache cannot follow the log, and may lag", "error", err)
		} else if err == nil && failing {
			f.Logger.Info("the cache follows the log again")
		}
		if failing = err != nil; f.read.Swap(false) {
			lastRead = time.Now()
		}
		poll = nil
		if time.Since(lastRead) < idleAfter {
			poll = time.After(f.Pace.interval())
		} else if failing {
			poll = time.After(idleAfter)
		}
		f.awake.Store(poll != nil)
		if poll != nil && f.Upstream() != nil && f.listening.CompareAndSwap(false, true) {
			f.work.Go(f.listen)
		}
		was := polling
		polling = poll != nil && !f.listening.Load()
		f.Pace.move(was, polling)
		if r != nil {
			r.err = err
			close(r.done)
		}
	}
}

// advance feeds the sink up to the log's present head.
func (f *Tailer) advance() error {
	if upstream := f.Upstream(); upstream != nil && f.pull(upstream, true) == nil {
		return nil
	}
	began := time.Now()
	err := f.readLog()
	if err == nil {
		f.current.Store(&began)
	}
	return err
}

func (f *Tailer) readLog() error {
	ctx, cancel := context.WithTimeout(f.ctx, queryTimeout)
	defer cancel()
	head, err := f.db.Head(ctx)
	if err != nil {
		return err
	}
	for at := f.position(); at != head; at = f.position() {
		var records []kcv.Record
		if head.Seq <= at.Seq+mostBehind {
			records, err = f.db.Log(ctx, at, pageRecords)
		}
		lost := errors.Is(err, kcv.ErrHistoryLost) || errors.Is(err, kcv.ErrTrimmed) || errors.Is(err, kcv.ErrCorrupt)
		// A backlog that takes too long to read is no better than a gap, but an outage is no backlog.
		if err != nil && ctx.Err() != nil {
			if head, err = f.head(); err != nil {
				return err
			}
			lost = true
		}
		if lost || head.Seq > at.Seq+mostBehind {
			if errors.Is(err, kcv.ErrHistoryLost) {
				f.reportLoss(at)
			} else {
				f.Logger.Info("the cache was emptied, having lost its place in the log", "position", at.Seq, "head", head.Seq, "error", err)
			}
			f.restart(head)
			return nil
		}
		for _, r := range records {
			f.offer(r)
		}
		if err != nil || len(records) == 0 || f.position().Seq >= head.Seq {
			return err
		}
	}
	return nil
}

func (f *Tailer) head() (kcv.Position, error) {
	ctx, cancel := context.WithTimeout(f.ctx, wakePatience)
	defer cancel()
	return f.db.Head(ctx)
}

func (f *Tailer) position() kcv.Position {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.history.last
}

// offer applies a record if it is the next one. It may come from the log, from a commit
// in this process, or from both.
func (f *Tailer) offer(r kcv.Record) {
	f.applying.Lock()
	defer f.applying.Unlock()
	if r.Previous != f.position() {
		return
	}
	f.pass(r.Position)
	f.forgetEarly(r.Position)
	f.changed.note(r)
	f.sink.Apply(r.Changes)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history.add(r.Position)
	f.recent.add(r)
	f.announce()
}

func (f *Tailer) restart(head kcv.Position) {
	f.applying.Lock()
	defer f.applying.Unlock()
	f.changed.restart(head)
	f.flush()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history.restart(head)
	f.recent = recent{pulled: f.recent.pulled}
	f.announce()
}
