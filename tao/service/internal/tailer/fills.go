package tailer

import (
	"context"
	"errors"
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/kcv"
)

// The log keeps a cache true only if each fill comes from the history that the feed follows, and lacks
// none of the changes to its row that the feed has already applied. This file judges both.

const (
	// mostSightings is only reached if fills go on for long while the log cannot be read.
	mostSightings = 16384
	// sightingPatience is how long a follower leaves it to its leader to bring a record that a fill saw.
	sightingPatience = time.Second
	changeSlots      = 4096
)

// sighting is a commit that a fill saw before the feed did. Should a failover lose it, the log would
// show no gap.
type sighting struct {
	kcv.Position
	when time.Time
}

// Saw reports whether a fill that was read at p may be of this feed's history. If that proves wrong
// later, the sink is flushed.
func (f *Tailer) Saw(p kcv.Position) bool {
	if p == (kcv.Position{}) {
		return true
	}
	f.applying.Lock()
	defer f.applying.Unlock()
	if last := f.position(); p.Log != last.Log || p.Seq <= last.Seq {
		return f.Has(p)
	}
	seen, again := f.sightings[p.Seq]
	if !again && len(f.sightings) < mostSightings {
		f.sightings[p.Seq] = sighting{p, time.Now()}
		return true
	}
	return seen.Position == p
}

// Basis returns the positions on which all that the sink holds rests, for another node's Saw.
func (f *Tailer) Basis() []kcv.Position {
	f.applying.Lock()
	defer f.applying.Unlock()
	positions := []kcv.Position{f.position()}
	for _, s := range f.sightings {
		positions = append(positions, s.Position)
	}
	return positions
}

// Flush empties the sink, for a fill that Saw refused and that came from the primary.
func (f *Tailer) Flush() {
	f.applying.Lock()
	defer f.applying.Unlock()
	f.flush()
}

// flush is called under applying.
func (f *Tailer) flush() {
	clear(f.sightings)
	f.flushes.Add(1)
	f.sink.Flush()
}

// Flushes counts the times that the sink was emptied.
func (f *Tailer) Flushes() uint64 { return f.flushes.Load() }

// Losses counts those that were for lost history.
func (f *Tailer) Losses() uint64 { return f.losses.Load() }

func (f *Tailer) reportLoss(p kcv.Position) {
	f.losses.Add(1)
	f.Logger.Warn("the database has lost commits, in a failover or a restore, so the cache was emptied", "position", p.Seq)
}

// pass is called under applying, with each record's position.
func (f *Tailer) pass(p kcv.Position) {
	seen, ok := f.sightings[p.Seq]
	if delete(f.sightings, p.Seq); ok && seen.Position != p {
		f.reportLoss(p)
		f.flush()
	}
}

// doubt asks the database about the sightings from before a time, which should have been passed by now.
// A replica cannot say: another may simply be ahead of it.
func (f *Tailer) doubt(before time.Time) {
	var latest kcv.Position
	f.applying.Lock()
	for _, s := range f.sightings {
		if s.when.Before(before) && s.Seq > latest.Seq {
			latest = s.Position
		}
	}
	f.applying.Unlock()
	if f.Replica || latest.Seq == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(f.ctx, queryTimeout)
	defer cancel()
	if errors.Is(f.db.Verify(ctx, latest), kcv.ErrHistoryLost) {
		f.reportLoss(latest)
		f.Flush()
	}
}

// changed has, for the rows that share each slot, the number of the last record that changed any.
// With the log's position alone, a replica would be too far behind whenever anybody writes.
type changed struct {
	seed  maphash.Seed
	floor atomic.Uint64 // what came before it is not known
	slots [changeSlots]atomic.Uint64
}

func (c *changed) slot(key string) *atomic.Uint64 {
	return &c.slots[maphash.String(c.seed, key)%changeSlots]
}

// note comes before the sink is given r, so that a fill which misses r there finds it here.
func (c *changed) note(r kcv.Record) {
	for i := 0; c != nil && i < len(r.Changes); i++ {
		c.slot(r.Changes[i].Key).Store(r.Position.Seq)
	}
}

func (c *changed) restart(head kcv.Position) {
	if c == nil {
		return
	}
	c.floor.Store(head.Seq)
	for i := range c.slots {
		c.slots[i].Store(0)
	}
}

// raise is for a commit whose record could not be had.
func (c *changed) raise(p kcv.Position) {
	if c != nil {
		c.floor.Store(max(c.floor.Load(), p.Seq))
	}
}

// Needs returns the least position at which a row may be read for a fill that has been registered.
// The feed must have Options.Replicas.
func (f *Tailer) Needs(key string) uint64 {
	return max(f.changed.slot(key).Load(), f.changed.floor.Load())
}
