package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// One commit takes up to so many halves, or bytes of them.
	deliveryHalves = 4096
	deliveryBytes  = 4 << 20
	// idleRecords is how far a cursor may trail over records that hold nothing for it.
	idleRecords = 1000
	// clockSlack allows for writers' clocks when a place in the log has to be found by time.
	clockSlack = time.Minute
)

var errCursorMoved = fault.Conflict.Errorf("another process has delivered those halves")

// relay serves one route for this process.
type relay struct {
	parts    *partition.Set
	route    Route
	from, to *partition.Partition
	recent   *recent       // of from
	turn     chan struct{} // holds a value during a delivery, and guards the rest

	loaded bool
	stored string // the cursor in the database
	kept   cursor // the same, decoded
	at     cursor // which may have gone on past records that held nothing
	// covered is a position in the log of to that has all up to at.
	covered kcv.Token
	// passed has the commit ids of recent records up to at.
	passed map[uint64]bool
}

func (r *relay) catchUp(ctx context.Context) error {
	head, err := r.from.DB.Head(ctx)
	if err != nil {
		return err
	}
	r.loaded = false // in case the cursor's database has lost history
	return r.deliverThrough(ctx, head)
}

func (r *relay) load(ctx context.Context) error {
	kept, stored, err := readCursor(ctx, r.route, r.from.DB, r.to.DB)
	if err != nil {
		return err
	}
	if stored != r.stored || r.passed == nil {
		head, err := r.to.DB.Head(ctx)
		if err != nil {
			return err
		}
		r.setCursor(kept, stored, head.Token())
		r.passed = map[uint64]bool{}
	}
	r.loaded = true
	return nil
}

func (r *relay) setCursor(c cursor, stored string, covered kcv.Token) {
	r.kept, r.at = c, c
	r.stored = stored
	r.covered = covered
}

func (r *relay) deliverThrough(ctx context.Context, goal kcv.Position) error {
	for {
		if !r.loaded {
			if err := r.load(ctx); err != nil {
				return err
			}
		}
		at := r.at.position()
		if at == goal || r.passed[goal.Commit] {
			return nil
		}
		var err error
		if at.Seq < goal.Seq {
			err = r.deliverNext(ctx)
		} else if err = r.from.DB.Verify(ctx, at); err == nil { // or it may be ahead only in lost history
			return nil
		}
		if errors.Is(err, kcv.ErrHistoryLost) || errors.Is(err, kcv.ErrTrimmed) {
			err = r.rewind(ctx, err)
		}
		if errors.Is(err, errCursorMoved) {
			r.loaded = false
		} else if err != nil {
			return err
		}
	}
}

// rewind goes back to before the place where the log forked.
func (r *relay) rewind(ctx context.Context, cause error) error {
	before := r.at
	if err := r.load(ctx); err != nil || r.at != before { // another process has gone on
		return err
	}
	r.parts.Log.Error("the log of a database has lost what was sent from it, so edges may be left with one half: run taograph check",
		"from", r.route.From, "to", r.route.To, "error", cause)
	since := r.at.Time.Add(-clockSlack)
	p, err := r.from.DB.Before(ctx, since)
	if err != nil {
		return err
	}
	clear(r.passed)
	set, err := r.parts.First.Schema.Reload(ctx)
	if err != nil {
		return err
	}
	return r.commit(ctx, set, cursor{After: p.Token(), Time: since}, nil)
}

// delivery is the halves of one commit.
type delivery struct {
	halves []engine.Op
	bytes  int
	next   cursor   // after them
	passed []uint64 // the commit ids of the records that it completes
}

// add takes as many of a record's halves as fit, and reports whether that was all of them.
func (d *delivery) add(record kcv.Record, halves []half) (whole bool) {
	for ; d.next.Done < len(halves); d.next.Done++ {
		h := halves[d.next.Done]
		full := len(d.halves) >= deliveryHalves || d.bytes >= deliveryBytes
		// An edge that is being parked must be in one of its lists at every moment.
		if full && (d.next.Done == 0 || halves[d.next.Done-1].id.Park() != h.id) {
			return false
		}
		d.halves = append(d.halves, h)
		d.bytes += len(h.id.From) + len(h.id.To) + len(h.edge.Props)
	}
	d.next = cursor{After: record.Position.Token(), Time: record.Time.UTC()}
	d.passed = append(d.passed, record.Position.Commit)
	return true
}

// deliverNext delivers one commit's worth.
func (r *relay) deliverNext(ctx context.Context) (err error) {
	records := r.recent.after(r.at.position())
	if len(records) == 0 {
		if records, err = r.from.DB.Log(ctx, r.at.position(), 256); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return fault.Unavailable.Errorf("the database %d has lost the commit in a failover", r.route.From)
	}
	view := r.parts.First.Schema.View()
	if err := view.Use(ctx, (*types.Set).Known); err != nil {
		return err
	}
	d := delivery{next: r.at}
	for _, record := range records {
		var halves []half
		if record.Position.Seq > r.from.Schema.Get().Since() { // before a restore, the numbers of types had other meanings
			err = view.Use(ctx, func(set *types.Set) (err error) {
				halves, err = halvesFor(set, record, r.route.To)
				return err
			})
		}
		if err != nil {
			return err
		}
		if d.next.Renumbered != view.Renumbered { // sending some again is harmless
			d.next.Done, d.next.Renumbered = 0, view.Renumbered
		}
		if !d.add(record, halves) {
			break
		}
	}
	if len(d.halves) > 0 || d.next.position().Seq >= r.kept.position().Seq+idleRecords {
		if err := r.commit(ctx, view.Set, d.next, d.halves); err != nil {
			return err
		}
	}
	r.at = d.next
	if len(r.passed) > idleRecords {
		clear(r.passed)
	}
	for _, id := range d.passed {
		r.passed[id] = true
	}
	return nil
}

// commit writes halves and the cursor after them, provided that the cursor is still as it was read.
func (r *relay) commit(ctx context.Context, set *types.Set, next cursor, halves []engine.Op) error {
	if _, err := r.parts.Current(ctx, set, r.route.To); err != nil {
		return err
	}
	was, now := r.stored, next.encode()
	o := r.to.Committer.Submit(ctx, &engine.Transaction{Ops: halves, Guard: func(d *engine.Draft) error {
		row := d.Row(CursorsRow)
		if stored, _ := row.Get(r.route.column()); stored != was {
			return errCursorMoved
		}
		if d.Schema.Restored != set.Restored {
			return engine.ErrMisplaced
		}
		row.Put(r.route.column(), now)
		return nil
	}})[0]
	if errors.Is(o.Err, engine.ErrMisplaced) {
		_, _ = r.parts.First.Schema.Reload(ctx) // for the next try
	}
	if o.Err == nil {
		r.setCursor(next, now, o.Token)
	}
	return o.Err
}
