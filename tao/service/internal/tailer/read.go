package tailer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A token that is ahead of a replica is looked for so many times, so far apart.
const (
	replicaAttempts = 6
	replicaPause    = 3 * time.Millisecond
)

var errAhead = fault.Unavailable.Errorf("the replica has not got the token's write yet: try again, or read in the primary region")

// Lag returns how long ago the sink was last known to be up to date, or zero while nobody reads.
func (t *Tailer) Lag() time.Duration {
	if !t.active.Load() {
		return 0
	}
	return min(t.age(), t.Clock.Since(*t.activeSince.Load())) // the time spent idle is no lag
}

func (t *Tailer) age() time.Duration { return t.Clock.Since(*t.syncedAt.Load()) }

func (t *Tailer) stale() bool { return t.age() > t.MaxStaleness }

// Ready reports, without blocking, whether a read without a token can use the cache.
func (t *Tailer) Ready() bool {
	if !t.hadReader.Load() {
		t.hadReader.Store(true)
	}
	return t.active.Load() && !t.stale()
}

// Has reports whether the sink is known to have had a commit.
func (t *Tailer) Has(p kcv.Position) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.history.has(p)
}

// Freshen catches up, unless the database is away: then cached reads go on, until MaxStaleness.
func (t *Tailer) Freshen(ctx context.Context) error {
	t.hadReader.Store(true)
	if !t.stale() {
		brief, cancel := clock.WithTimeout(ctx, t.Clock, wakeTimeout)
		defer cancel()
		_ = t.CatchUp(brief)
		return ctx.Err()
	}
	if err := t.CatchUp(ctx); err != nil {
		const stale = "the cache has had no news from the database for over %v, and is not used: %w"
		return cmp.Or(ctx.Err(), fault.Unavailable.Errorf(stale, t.MaxStaleness, err))
	}
	return nil
}

// Await returns once a read after these commits can use the cache. One that is not
// in this log's history is kcv.ErrHistoryLost.
func (t *Tailer) Await(ctx context.Context, commits ...kcv.Position) error {
	ahead := slices.DeleteFunc(slices.Clone(commits), t.Has)
	ready := t.Ready() // which also counts the reader
	if len(ahead) == 0 {
		if ready {
			return nil
		}
		return t.Freshen(ctx)
	}
	if t.pulling.Load() {
		t.wait(ctx, relayTimeout, func() bool { return !t.history.isBehind(ahead) })
		ahead = slices.DeleteFunc(ahead, t.Has)
		if len(ahead) == 0 && t.Ready() {
			return nil
		}
	}
	if err := t.catchUpWith(ctx, ahead); err != nil {
		return err
	}
	// The cache is now at least as new as any true token. What is still unknown is too old
	// to be remembered, or false.
	for _, p := range slices.DeleteFunc(ahead, t.Has) {
		t.mu.RLock()
		generation := t.history.generation
		t.mu.RUnlock()
		if err := t.db.Verify(ctx, p); err != nil && !errors.Is(err, kcv.ErrTrimmed) {
			return err
		}
		t.mu.Lock()
		t.history.addVerified(p, generation)
		t.mu.Unlock()
	}
	return nil
}

// catchUpWith gives a replica a moment to get commits that it lacks.
func (t *Tailer) catchUpWith(ctx context.Context, commits []kcv.Position) error {
	for range replicaAttempts {
		err := t.CatchUp(ctx)
		t.mu.RLock()
		behind := t.history.isBehind(commits)
		t.mu.RUnlock()
		if err != nil || !t.Replica || !behind {
			return err
		}
		t.Clock.Sleep(replicaPause)
	}
	return errAhead
}

// CatchUp returns once the sink has all that was committed before the call. Callers share
// a round, but only one that begins after they came.
func (t *Tailer) CatchUp(ctx context.Context) error {
	t.mu.Lock()
	if t.next == nil {
		t.next = &round{done: make(chan struct{})}
	}
	r := t.next
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	case <-t.ctx.Done():
		return fault.Unavailable.Errorf("the store is closed")
	}
}
