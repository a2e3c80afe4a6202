package txn

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/taograph/taograph/kcv"
)

// writtenRow is a row in an overlay.
type writtenRow struct {
	version uint64
	header  *cell
	cells   map[string]*cell
	// Between them, these have the columns of cells.
	sorted, unsorted []string
	deletes          int
}

// cell is what a generation has written last. Those of earlier generations stay, for the scans that began in them.
type cell struct {
	value      string
	present    bool
	generation int
	before     *cell
}

// at returns nil if nothing had been written by the end of a generation.
func (c *cell) at(generation int) *cell {
	for c != nil && c.generation > generation {
		c = c.before
	}
	return c
}

func (o *overlay) apply(c kcv.Change) {
	w := o.rows[c.Row]
	if w == nil { // however many times the transaction changes a row, its commit does so once
		w = &writtenRow{version: c.Header.Version}
		put(&o.rows, c.Row, w)
		o.bytes += rowBytes + len(c.Key)
	}
	if w.header == nil || w.header.value != c.Header.Data {
		w.header = o.replace(w.header, c.Header.Data, true)
	}
	write := func(column, value string, present bool) {
		if w.cells[column] == nil {
			w.unsorted = append(w.unsorted, column)
			o.bytes += columnBytes + len(column)
		}
		put(&w.cells, column, o.replace(w.cells[column], value, present))
	}
	w.deletes += len(c.Delete)
	for _, column := range c.Delete {
		write(column, "", false)
	}
	for _, e := range c.Put {
		write(e.Column, e.Value, true)
	}
}

func (o *overlay) replace(old *cell, value string, present bool) *cell {
	o.bytes += columnBytes + len(value)
	if old != nil && old.generation == o.generation {
		o.bytes -= columnBytes + len(old.value)
		old = old.before
	}
	return &cell{value, present, o.generation, old}
}

// view reads the database with an overlay's rows on top, as they were at the end of a generation.
type view struct {
	tx         *Txn
	rows       map[kcv.Row]*writtenRow
	generation int
	uses       func(kcv.Row) bool
}

func (tx *Txn) view(uses func(kcv.Row) bool) view {
	return view{tx, tx.overlay.rows, math.MaxInt, uses}
}

func (v view) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	wider := slices.Clone(queries)
	for i, q := range queries {
		// To make up for the columns that are deleted. The steps are large, so that the answer may be cached.
		if w := v.rows[q.Row]; w != nil && w.deletes > 0 && q.Limit > 0 {
			wider[i].Limit = max(q.Limit, q.Limit+1<<bits.Len(uint(w.deletes)))
		}
	}
	results, err := v.tx.reads.read(ctx, v.tx.parts.Rows(v.tx.schema), v.uses, wider)
	for i := range results {
		r, w := &results[i], v.rows[queries[i].Row]
		if w == nil {
			r.Entries = slices.Clone(r.Entries)
			continue
		}
		if h, written := w.headerAt(v.generation); written {
			r.Header = h
		}
		r.Entries = w.over(r.Entries, queries[i].Slice, v.generation)
	}
	return results, err
}

func (w *writtenRow) headerAt(generation int) (_ kcv.Header, written bool) {
	c := w.header.at(generation)
	if c == nil {
		return kcv.Header{}, false
	}
	return kcv.Header{Version: w.version, Data: c.value}, true
}

// columns returns in order those that are written within a slice's bounds.
func (w *writtenRow) columns(s kcv.Slice) []string {
	if _, written := w.cells[s.Start]; s.Single() && written {
		return []string{s.Start}
	} else if s.Single() {
		return nil
	}
	// A merge from the end, so that a few new columns move only those after them.
	slices.Sort(w.unsorted)
	end := len(w.sorted)
	w.sorted = append(w.sorted, w.unsorted...)
	for i, column := range slices.Backward(w.unsorted) {
		at, _ := slices.BinarySearch(w.sorted[:end], column)
		copy(w.sorted[at+i+1:], w.sorted[at:end])
		w.sorted[at+i], end = column, at
	}
	w.unsorted = w.unsorted[:0]

	from, _ := slices.BinarySearch(w.sorted, s.Start)
	to := len(w.sorted)
	if s.End != "" {
		to, _ = slices.BinarySearch(w.sorted, s.End)
	}
	return w.sorted[from:max(from, to)]
}

// over returns a slice of the row, given its stored entries in the slice's order.
func (w *writtenRow) over(stored []kcv.Entry, s kcv.Slice, generation int) (entries []kcv.Entry) {
	columns := w.columns(s)
	for (s.Limit == 0 || len(entries) < s.Limit) && len(columns) > 0 {
		column, rest := columns[0], columns[1:]
		if s.Reverse {
			column, rest = columns[len(columns)-1], columns[:len(columns)-1]
		}
		c := w.cells[column].at(generation)
		switch {
		case c == nil || len(stored) == 0:
		case stored[0].Column == column:
			stored = stored[1:]
		case (stored[0].Column < column) != s.Reverse:
			entries, stored = append(entries, stored[0]), stored[1:]
			continue
		}
		if c != nil && c.present {
			entries = append(entries, kcv.Entry{Column: column, Value: c.value})
		}
		columns = rest
	}
	if s.Limit > 0 {
		stored = stored[:min(len(stored), s.Limit-len(entries))]
	}
	return append(entries, stored...)
}
