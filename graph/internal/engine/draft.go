package engine

import (
	"cmp"
	"runtime/debug"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// draft is one run of a group of transactions: each row that they touch, as it is stored and as
// it is to be. Every change goes through set, so that a transaction that fails can be undone.
type draft struct {
	types *types.Set
	facts *facts

	rows   map[kcv.Row]*rowDraft
	edges  map[edgeID]*edgeDraft
	next   *types.Stored // the schema to be, if it changes
	events []byte

	// These are of the transaction being applied.
	now            int64
	catalog        bool
	purgesEntities bool
	undo           []func()

	// damage is stored data that makes no sense. It fails the group, which is then split.
	damage error
	work   int // about the bytes that the run has made
}

// A small request can call for a large commit: many updates of a large vertex, say. Past mostWork
// the group is split, and a transaction that is too large alone is refused.
const (
	mostWork = 192 << 20
	rowWork  = 1 << 10
)

var errTooMuchWork = fault.TooLarge.Errorf("the write would change more than the limit for one commit, about 190,000 rows or 190 MiB: split it")

func (d *draft) exhausted() bool { return d.work > mostWork }

type rowDraft struct {
	kcv.Row
	stored kcv.Header
	data   string          // of the header to be, unless the row is a list
	cells  map[string]cell // the columns written
	list   *listDraft
	dirty  bool
	erase  bool // if it ends up empty
}

type cell struct {
	value   string
	present bool
}

// rehearse runs a group on what is known, and gives each transaction its outcome.
func (p *part) rehearse(set *types.Set, f *facts, group []*transaction) (_ kcv.Batch, err error) {
	defer func() { // nothing has been written, so a bug need cost only the transaction that met it
		if cause := recover(); cause != nil {
			p.graph.log.Error("a write panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fault.Internal.Errorf("the write hit a bug, which the log describes")
		}
	}()
	d := &draft{types: set, facts: f, rows: make(map[kcv.Row]*rowDraft, max(len(f.headers), 2*len(group))), edges: make(map[edgeID]*edgeDraft, len(group))}
	now := time.Now().UnixMicro()
	for _, t := range group {
		d.now, d.catalog, d.undo = cmp.Or(t.now, now), t.catalog, d.undo[:0]
		d.purgesEntities = t.catalog && t.purges
		if t.run(d); t.Err != nil {
			for i := len(d.undo) - 1; i >= 0; i-- {
				d.undo[i]()
			}
		}
		if d.exhausted() {
			return kcv.Batch{}, errTooMuchWork
		}
	}
	if len(f.wantedHeaders) > 0 { // too little is known for the batch to ask anything useful
		return kcv.Batch{}, nil
	}
	return d.batch(), d.damage
}

func set[T any](d *draft, at *T, value T) {
	old := *at
	d.undo = append(d.undo, func() { *at = old })
	*at = value
}

func (d *draft) damaged(err error) { d.damage = cmp.Or(d.damage, err) }

// row returns a row, which will be locked.
func (d *draft) row(row kcv.Row) *rowDraft {
	r := d.rows[row]
	if r == nil {
		stored := recall(d.facts.headers, &d.facts.wantedHeaders, row)
		r = &rowDraft{Row: row, stored: stored, data: stored.Data}
		d.rows[row], d.work = r, d.work+rowWork
	}
	return r
}

func (d *draft) touch(r *rowDraft) {
	if !r.dirty {
		set(d, &r.dirty, true)
	}
}

func (d *draft) setData(r *rowDraft, data string) {
	if r.data != data {
		d.touch(r)
		set(d, &r.data, data)
	}
}

// stored returns columns as they were before the group.
func (d *draft) stored(r *rowDraft, s kcv.Slice) []kcv.Entry {
	return recall(d.facts.slices, &d.facts.wantedSlices, kcv.Query{Row: r.Row, Slice: s})
}

func (d *draft) get(r *rowDraft, column string) cell {
	if c, written := r.cells[column]; written {
		return c
	}
	for _, e := range d.stored(r, kcv.Column(column)) {
		return cell{e.Value, true}
	}
	return cell{}
}

func (d *draft) put(r *rowDraft, column, value string) { d.write(r, column, cell{value, true}) }

func (d *draft) drop(r *rowDraft, column string) { d.write(r, column, cell{}) }

func (d *draft) write(r *rowDraft, column string, c cell) {
	if d.touch(r); r.cells == nil {
		r.cells = map[string]cell{}
	}
	old, written := r.cells[column]
	d.undo = append(d.undo, func() {
		if r.cells[column] = old; !written {
			delete(r.cells, column)
		}
	})
	r.cells[column], d.work = c, d.work+len(column)+len(c.value)+rowWork/4
}

// schema returns the schema with the group's changes so far. Ops go by d.types all the same: a
// job covers whatever they write in the commit that starts it.
func (d *draft) schema() types.Stored { return *cmp.Or(d.next, &d.types.Stored) }

// setSchema moves the epoch, which turns back every write planned under the old schema.
func (d *draft) setSchema(s types.Stored) {
	s.Epoch = d.types.Epoch + 1
	data, err := s.Encode()
	d.damaged(err)
	d.setData(d.row(types.Row), data)
	d.touch(d.row(types.Row)) // even if another process has just stored the same
	set(d, &d.next, &s)
}

func (d *draft) tell(e layout.Event) {
	d.work += len(e.ID) + len(e.Edge.Props)
	set(d, &d.events, e.Append(d.events))
}

// unlogged is the note of a row that no follower of the log needs to know about.
const unlogged = "-"

// batch turns the rows that were written into changes.
func (d *draft) batch() kcv.Batch {
	b := kcv.Batch{Epoch: d.types.Epoch, NextEpoch: d.next != nil, Note: string(d.events), Changes: make([]kcv.Change, 0, len(d.rows))}
	for _, r := range d.rows {
		if !r.dirty {
			continue
		}
		c := kcv.Change{Mutation: kcv.Mutation{Row: r.Row}, Header: kcv.Header{Version: d.version(r), Data: r.data}}
		if r.list != nil {
			c.Header.Data, c.Note = d.finishList(r.list, &c.Mutation)
		} else if r.Store != layout.EdgeStore && r.Row != types.Row {
			c.Note = unlogged
		}
		for column, cell := range r.cells {
			if cell.present {
				c.Put = append(c.Put, kcv.Entry{Column: column, Value: cell.value})
			} else {
				c.Delete = append(c.Delete, column)
			}
		}
		c.Erase = r.erase && len(c.Put) == 0 && (c.Header.Data == "" || (r.list != nil && r.list.count == 0))
		b.Changes = append(b.Changes, c)
	}
	return b
}
