package tailer

import (
	"errors"
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/kcv"
)

// The log keeps a cache true only if each fill comes from the history that the Tailer follows, and lacks
// none of the changes to its row that the Tailer has already applied. This file judges both.

const (
	// maxUnconfirmed is only reached if fills go on for long while the log cannot be read.
	maxUnconfirmed = 16384
	// confirmTimeout is how long a follower leaves it to its leader to bring a record that a fill saw.
	confirmTimeout = time.Second
	changeSlots    = 4096
)

// unconfirmed is a commit that a fill saw before the Tailer did. Should a failover lose it, the log would
// show no gap, and the cache would keep what it wrote. So it is held until the log brings the same commit.
type unconfirmed struct {
	kcv.Position
	when time.Time
}

// AcceptFill reports whether a fill that was read at p may be of this log's history. If that proves wrong
// later, the sink is flushed.
func (t *Tailer) AcceptFill(p kcv.Position) bool {
	if p == (kcv.Position{}) {
		return true
	}
	t.applying.Lock()
	defer t.applying.Unlock()
	if last := t.position(); p.Log != last.Log || p.Seq <= last.Seq {
		return t.Has(p)
	}
	seen, again := t.unconfirmed[p.Seq]
	if !again && len(t.unconfirmed) < maxUnconfirmed {
		t.unconfirmed[p.Seq] = unconfirmed{p, t.Clock.Now()}
		return true
	}
	return seen.Position == p
}

// Basis returns the positions on which all that the sink holds rests, for another node's AcceptFill.
func (t *Tailer) Basis() []kcv.Position {
	t.applying.Lock()
	defer t.applying.Unlock()
	positions := []kcv.Position{t.position()}
	for _, s := range t.unconfirmed {
		positions = append(positions, s.Position)
	}
	return positions
}

// Flush empties the sink, for a fill that AcceptFill refused and that came from the primary.
func (t *Tailer) Flush() {
	t.applying.Lock()
	defer t.applying.Unlock()
	t.flush()
}

// flush is called under applying.
func (t *Tailer) flush() {
	clear(t.unconfirmed)
	t.flushes.Add(1)
	t.sink.Flush()
}

// Flushes counts the times that the sink was emptied.
func (t *Tailer) Flushes() uint64 { return t.flushes.Load() }

// Losses counts those that were for lost history.
func (t *Tailer) Losses() uint64 { return t.losses.Load() }

func (t *Tailer) reportLoss(p kcv.Position) {
	t.losses.Add(1)
	t.Logger.Warn("the database has lost commits, in a failover or a restore, so the cache was emptied", "position", p.Seq)
}

// confirmFills flushes the sink if a fill saw another commit with p's number. It is called under applying.
func (t *Tailer) confirmFills(p kcv.Position) {
	seen, ok := t.unconfirmed[p.Seq]
	delete(t.unconfirmed, p.Seq)
	if ok && seen.Position != p {
		t.reportLoss(p)
		t.flush()
	}
}

// verifyFills asks the database about the commits that fills saw before a time, which the log should have brought by now.
// A replica cannot say: another may simply be ahead of it.
func (t *Tailer) verifyFills(before time.Time) {
	var latest kcv.Position
	t.applying.Lock()
	for _, s := range t.unconfirmed {
		if s.when.Before(before) && s.Seq > latest.Seq {
			latest = s.Position
		}
	}
	t.applying.Unlock()
	if t.Replica || latest.Seq == 0 {
		return
	}
	ctx, cancel := clock.WithTimeout(t.ctx, t.Clock, queryTimeout)
	defer cancel()
	if errors.Is(t.db.Verify(ctx, latest), kcv.ErrHistoryLost) {
		t.reportLoss(latest)
		t.Flush()
	}
}

// lastChanges has, for the rows that share each slot, the number of the last record that changed any.
// With the log's position alone, a replica would be too far behind whenever anybody writes.
type lastChanges struct {
	seed  maphash.Seed
	floor atomic.Uint64 // what came before it is not known
	slots [changeSlots]atomic.Uint64
}

func (c *lastChanges) slot(key string) *atomic.Uint64 {
	return &c.slots[maphash.String(c.seed, key)%changeSlots]
}

// note comes before the sink is given r, so that a fill which misses r there finds it here.
func (c *lastChanges) note(r kcv.Record) {
	for i := 0; c != nil && i < len(r.Changes); i++ {
		c.slot(r.Changes[i].Key).Store(r.Position.Seq)
	}
}

func (c *lastChanges) restart(head kcv.Position) {
	if c == nil {
		return
	}
	c.floor.Store(head.Seq)
	for i := range c.slots {
		c.slots[i].Store(0)
	}
}

// raise is for a commit whose record could not be had.
func (c *lastChanges) raise(p kcv.Position) {
	if c != nil {
		c.floor.Store(max(c.floor.Load(), p.Seq))
	}
}

// Needs returns the least position at which a row may be read for a fill that has been registered.
// The Tailer must have Options.Replicas.
func (t *Tailer) Needs(key string) uint64 {
	return max(t.lastChanges.slot(key).Load(), t.lastChanges.floor.Load())
}
