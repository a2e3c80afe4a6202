package engine

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Row is a row in a Draft.
type Row struct {
	draft  *Draft
	id     kcv.Row
	stored kcv.Header
	data   string          // of the header to be, unless the row is a list
	cells  map[string]cell // the columns written
	list   *edgeList
	note   string // for the log, of a list that is changed without being read as one
	dirty  bool
	erase  bool // if it ends up empty
	held   bool // see Bounds
}

type cell struct {
	value   string
	present bool
}

// Row returns a row, which will be locked.
func (d *Draft) Row(id kcv.Row) *Row {
	r := d.rows[id]
	if r == nil {
		stored := d.reads.header(id)
		r = &Row{draft: d, id: id, stored: stored, data: stored.Data, held: d.bounds.Held[id]}
		d.rows[id] = r
		d.work += rowWork
	}
	d.blocked = d.blocked || r.held
	return r
}

// Locks reports whether the run has asked for a row so far.
func (d *Draft) Locks(id kcv.Row) bool {
	_, asked := d.reads.headers[id]
	return asked || d.rows[id] != nil
}

// Unchanged reports whether a row, which will be locked, is stored with a version, and the group has not written it.
func (d *Draft) Unchanged(id kcv.Row, version uint64) bool {
	d.work += lockWork
	d.blocked = d.blocked || d.bounds.Held[id]
	r, stored := d.rows[id], d.reads.header(id)
	d.reads.headers[id] = stored // for Locks, since it may have come from the write cache
	return stored.Version == version && (r == nil || !r.dirty)
}

// touch makes the row part of the commit.
func (r *Row) touch() {
	if !r.dirty {
		set(r.draft, &r.dirty, true)
	}
}

// Data returns the data of the row's header.
func (r *Row) Data() string { return r.data }

// SetData sets the data of the row's header.
func (r *Row) SetData(data string) {
	if r.data != data {
		r.touch()
		set(r.draft, &r.data, data)
	}
}

// Erase removes the row, key and all, if it ends up empty. The commit must move the epoch.
func (r *Row) Erase() {
	r.touch()
	set(r.draft, &r.erase, true)
}

// Stored returns columns as they were before the group.
func (r *Row) Stored(s kcv.Slice) []kcv.Entry {
	return r.draft.reads.slice(kcv.Query{Row: r.id, Slice: s})
}

// Get returns a column as the group has left it so far.
func (r *Row) Get(column string) (value string, ok bool) {
	if c, written := r.cells[column]; written {
		return c.value, c.present
	}
	for _, e := range r.Stored(kcv.Column(column)) {
		return e.Value, true
	}
	return "", false
}

// Put writes a column.
func (r *Row) Put(column, value string) { r.write(column, cell{value, true}) }

// Delete removes a column.
func (r *Row) Delete(column string) { r.write(column, cell{}) }

func (r *Row) write(column string, c cell) {
	r.touch()
	if r.cells == nil {
		r.cells = map[string]cell{}
	}
	d := r.draft
	old, written := r.cells[column]
	d.undo = append(d.undo, func() {
		if written {
			r.cells[column] = old
		} else {
			delete(r.cells, column)
		}
	})
	r.cells[column] = c
	d.work += len(column) + len(c.value) + rowWork/4
}

// DeleteCell deletes a column that a scan has found, unless it has changed since.
func (d *Draft) DeleteCell(store string, c kcv.Cell) {
	r := d.Row(kcv.Row{Store: store, Key: c.Key})
	if store == layout.EdgeStore {
		id, code, _ := layout.SplitKey(c.Key)
		d.list(id, code) // for its header and its note
	}
	if stored, _ := r.Get(c.Column); stored == c.Value {
		r.Delete(c.Column)
	}
}

// HasWrites reports whether any column has been put or deleted.
func (r *Row) HasWrites() bool { return len(r.cells) > 0 }

// AddWrites returns m as a mutation of the row, with the columns that have been put and deleted.
func (r *Row) AddWrites(m kcv.Mutation) kcv.Mutation {
	m.Row = r.id
	for column, c := range r.cells {
		if c.present {
			m.Put = append(m.Put, kcv.Entry{Column: column, Value: c.value})
		} else {
			m.Delete = append(m.Delete, column)
		}
	}
	return m
}

func (r *Row) change() (c kcv.Change) {
	if r.list != nil {
		c = r.list.change()
	} else {
		c = kcv.Change{Mutation: r.AddWrites(kcv.Mutation{}), Header: kcv.Header{Data: r.data}, Note: r.note}
		if r.id.Store != layout.EdgeStore && r.id != types.Row {
			c.Note = layout.Unlogged
		}
	}
	c.Header.Version = r.nextVersion()
	c.Erase = r.erase && len(c.Put) == 0 && (c.Header.Data == "" || (r.list != nil && r.list.count == 0))
	return c
}
