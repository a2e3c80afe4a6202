package tailer

import (
	"context"
	"slices"

	"github.com/taograph/taograph/kcv"
)

// A commit of this process cannot be applied before those of other processes that precede it. If the
// log cannot be read for those, only what the commit changed is evicted: the rest of the cache is
// needed most when the database is away.

// mostEarly bounds the commits that wait for their turn.
const mostEarly = 64

// committed is told of each commit of this process.
func (f *Tailer) committed(r kcv.Record) {
	f.offer(r)
	f.applying.Lock()
	if !f.Has(r.Position) {
		f.early = append(f.early, r)
	}
	waiting := len(f.early)
	f.applying.Unlock()
	if waiting > mostEarly || waiting > 0 && !f.awake.Load() {
		f.evictEarly()
	}
}

// Wrote makes sure that the cache shows a write made through this process. Mostly it does
// already; not so if another process committed just before.
func (f *Tailer) Wrote(p kcv.Position) {
	if f.Has(p) {
		return
	}
	ctx, cancel := context.WithTimeout(f.ctx, wakePatience)
	defer cancel()
	if f.CatchUp(ctx) != nil {
		f.evictEarly()
	}
}

func (f *Tailer) evictEarly() {
	f.applying.Lock()
	defer f.applying.Unlock()
	for _, r := range f.early {
		f.changed.raise(r.Position)
		f.sink.Evict(r.Changes)
	}
	f.early = nil
}

// forgetEarly is called under applying, with each record's position.
func (f *Tailer) forgetEarly(p kcv.Position) {
	f.early = slices.DeleteFunc(f.early, func(r kcv.Record) bool { return r.Position == p })
}
