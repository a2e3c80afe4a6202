package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Draft is one run of a group of transactions: each row that they touch, as it is stored and as it is
// to be. Every change is noted in an undo log, so that a transaction that fails leaves nothing.
type Draft struct {
	// Schema is the one that the group runs under, whatever it changes but by Extend: a job covers what is
	// written in the commit that starts it.
	Schema   *types.Set
	Database int
	// Now is the time of the transaction being applied, in microseconds.
	Now int64

	reads   *readSet
	retired map[kcv.Row]uint64 // see Group
	bounds  Bounds

	rows   map[kcv.Row]*Row
	edges  map[edgeKey]*Edge
	next   *types.Stored // the schema to be, if it changes
	events []event.Event
	// increments has the indexes of some events: see Merging.
	increments []int

	transaction *Transaction // being applied
	cause       event.Cause  // of the events that it makes now
	grown       []*edgeList  // the lists that it has yet to trim
	undo        []func()
	blocked     bool // whether it has asked for a row that is held
	workBefore  int

	// damage is stored data that makes no sense. It fails the group, which is then split.
	damage error
	work   int // about the bytes that the run has made
}

// A small request can call for a large commit: many updates of a large vertex, say. Past maxWork
// the group is split, and a transaction that is too large alone is refused.
const (
	maxWork = 192 << 20
	rowWork = 1 << 10
	// lockWork is that of a row which is only locked.
	lockWork = rowWork / 8
)

// ErrTooMuchWork is for a group that would change more than one commit may.
var ErrTooMuchWork = fault.TooLarge.Errorf(
	"the write would change more than the limit for one commit, about 190,000 rows or 190 MiB: split it")

// exhausted reports whether the transaction may as well stop.
func (d *Draft) exhausted() bool { return d.work > maxWork || d.heavy() }

func (d *Draft) heavy() bool {
	return d.bounds.TransactionWork > 0 && d.work-d.workBefore > d.bounds.TransactionWork
}

// Complete reports whether all that the run has asked for so far had been read.
func (d *Draft) Complete() bool { return d.reads.complete() }

// Written yields the rows that the group has changed so far.
func (d *Draft) Written(yield func(kcv.Row) bool) {
	for id, r := range d.rows {
		if r.dirty && !yield(id) {
			return
		}
	}
}

// fail fails the whole group, unless err is nil.
func (d *Draft) fail(err error) { d.damage = cmp.Or(d.damage, err) }

func (d *Draft) begin(t *Transaction, now int64) {
	d.transaction = t
	d.Now = cmp.Or(t.Now, now)
	d.cause = t.Cause
	d.undo = d.undo[:0]
	d.blocked = false
	d.workBefore = d.work
}

func (d *Draft) time() time.Time { return time.UnixMicro(d.Now).UTC() }

func (d *Draft) rollBack() {
	for _, undo := range slices.Backward(d.undo) {
		undo()
	}
}

// set is an assignment that can be undone.
func set[T any](d *Draft, at *T, value T) {
	old := *at
	d.undo = append(d.undo, func() { *at = old })
	*at = value
}

// NextSchema returns the schema with the group's changes so far.
func (d *Draft) NextSchema() types.Stored { return *cmp.Or(d.next, &d.Schema.Stored) }

// SetSchema moves the epoch, which turns back every write planned under the old schema.
func (d *Draft) SetSchema(s types.Stored) {
	s.Epoch = d.Schema.Epoch + 1
	d.Row(types.Row).touch() // even if another process has just stored the same
	set(d, &d.next, &s)
}

// Extend has the rest of the group run under a schema that differs only by new types, which no job can need to cover.
func (d *Draft) Extend(s *types.Set) { set(d, &d.Schema, s) }

// Renumber is SetSchema for a schema in which a name has another number, none, or another ttl. Readers of storage notice that too.
func (d *Draft) Renumber(s types.Stored) {
	s.Renumbered++
	d.Row(types.RestoreRow).SetData(s.Stamp())
	d.SetSchema(s)
}

// MoveEpoch moves the epoch, unless the group does so already.
func (d *Draft) MoveEpoch() {
	if d.next == nil {
		d.SetSchema(d.Schema.Stored)
	}
}

// Because gives a cause to the events that fn makes. All that follows from an expiry keeps that cause.
func (d *Draft) Because(cause event.Cause, fn func()) {
	outer := d.cause
	if outer != event.Expired {
		d.cause = cause
	}
	fn()
	d.cause = outer
}

// Emit adds an event to the commit's note.
func (d *Draft) Emit(e event.Event) {
	e.Cause = d.cause
	d.work += len(e.ID) + len(e.Edge.Props)
	set(d, &d.events, append(d.events, e))
}

// batch turns the rows that were written into changes.
func (d *Draft) batch() kcv.Batch {
	if d.next != nil { // which is encoded once, however many marks have changed it
		data, err := d.next.Encode()
		d.fail(err)
		d.rows[types.Row].data = data
	}
	b := kcv.Batch{Epoch: d.Schema.Epoch, NextEpoch: d.next != nil, Changes: make([]kcv.Change, 0, len(d.rows))}
	b.Note = event.Encode(d.loggedEvents())
	for _, r := range d.rows {
		if r.dirty {
			b.Changes = append(b.Changes, r.change())
		}
	}
	return b
}
