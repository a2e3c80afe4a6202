package tailer

import (
	"slices"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/kcv"
)

// A commit of this process cannot be applied before those of other processes that precede it. If the
// log cannot be read for those, only what the commit changed is evicted: the rest of the cache is
// needed most when the database is away.

// maxPending bounds the commits that wait for their turn.
const maxPending = 64

// committed is told of each commit of this process.
func (t *Tailer) committed(r kcv.Record) {
	t.apply(r)
	t.applying.Lock()
	if !t.Has(r.Position) {
		t.pending = append(t.pending, r)
	}
	waiting := len(t.pending)
	t.applying.Unlock()
	if waiting > maxPending || waiting > 0 && !t.active.Load() {
		t.evictPending()
	}
}

// Wrote makes sure that the cache shows a write made through this process. Mostly it does
// already; not so if another process committed just before.
func (t *Tailer) Wrote(p kcv.Position) {
	if t.Has(p) {
		return
	}
	ctx, cancel := clock.WithTimeout(t.ctx, t.Clock, wakeTimeout)
	defer cancel()
	if t.CatchUp(ctx) != nil {
		t.evictPending()
	}
}

func (t *Tailer) evictPending() {
	t.applying.Lock()
	defer t.applying.Unlock()
	for _, r := range t.pending {
		t.lastChanges.raise(r.Position)
		t.sink.Evict(r.Changes)
	}
	t.pending = nil
}

// forgetPending is called under applying, with each record's position.
func (t *Tailer) forgetPending(p kcv.Position) {
	t.pending = slices.DeleteFunc(t.pending, func(r kcv.Record) bool { return r.Position == p })
}
