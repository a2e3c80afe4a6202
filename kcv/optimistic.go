package kcv

import (
	"context"
	"errors"
	"fmt"
)

// ErrMustLock is a write without locks that was given up, and left nothing. Make it with locks.
var ErrMustLock = errors.New("another writer is at work, so the write needs locks")

// HeldError is a write that gave up because others hold its rows. It left nothing, and matches ErrOverloaded.
type HeldError struct {
	// Rows is empty if the back end cannot tell which they are.
	Rows []Row
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("%v: other writers hold the rows", ErrOverloaded)
}

func (e *HeldError) Unwrap() error { return ErrOverloaded }

// Optimistic is a Driver whose writes need not wait for other writers.
type Optimistic interface {
	// WriteUnlocked is Write for a compute that reads any rows, and returns the sorted rows that its plan is
	// numbered by. Unless all that compute saw is still true at the commit, it fails with ErrMustLock. It may
	// do so at any time, and must rather than wait for a row.
	WriteUnlocked(ctx context.Context, compute func(RawView) ([]Row, Plan, error)) (Receipt, error)
	// TryWrite is Write, but fails with a *HeldError rather than wait more than a moment for a row.
	TryWrite(ctx context.Context, rows []Row, compute Compute) (Receipt, error)
}

// RawView reads for [Optimistic.WriteUnlocked]. It need not be safe for concurrent use.
type RawView interface {
	Slices(ctx context.Context, queries []Query) ([][]Entry, error)
	// Cached returns a column's value, and whether it is present, if that is known without waiting.
	Cached(row Row, column string) (value string, present, known bool)
	// Keys returns, in any order, the keys of the rows in [start, end), without reading through long ones.
	Keys(ctx context.Context, store, start, end string) ([]string, error)
}

// View is what [DB.WriteUnlocked] reads by. It is valid only during the call that receives it.
type View struct {
	db      *DB
	raw     RawView
	headers map[Row]Header
}

// CachedHeader returns the header of a row, if that is known without waiting.
func (v *View) CachedHeader(row Row) (h Header, known bool) {
	if h, known := v.headers[row]; known {
		return h, true
	}
	stored, present, known := v.raw.Cached(row, "")
	if present {
		var err error
		if h, err = decodeHeader(row, stored); err != nil {
			return Header{}, false // Read reports it
		}
	}
	if known {
		v.headers[row] = h
	}
	return h, known
}

// CachedEntries returns the columns that a query selects, if they are known without waiting.
func (v *View) CachedEntries(q Query) (entries []Entry, known bool) {
	if !q.Single() {
		return nil, false
	}
	if q.Start == "" {
		return nil, true
	}
	value, present, known := v.raw.Cached(q.Row, q.Start)
	if present {
		entries = []Entry{{q.Start, value}}
	}
	return entries, known
}

// Read answers queries. It asks the database only for what is not cached.
func (v *View) Read(ctx context.Context, queries ...Query) ([]Result, error) {
	if err := v.db.checkQueries(queries); err != nil {
		return nil, err
	}
	results := make([]Result, len(queries))
	var headers, columns []Query
	var askedBy []int // for each of columns
	for i, q := range queries {
		h, known := v.CachedHeader(q.Row)
		if !known && (len(headers) == 0 || headers[len(headers)-1].Row != q.Row) {
			headers = append(headers, Query{q.Row, Column("")})
		}
		if known && h.Version == 0 { // a row without a header is empty
			continue
		}
		results[i].Entries, known = v.CachedEntries(q)
		if !known {
			columns = append(columns, Query{q.Row, q.withoutHeader()})
			askedBy = append(askedBy, i)
		}
	}
	if len(headers)+len(columns) > 0 {
		entries, err := v.raw.Slices(ctx, append(headers, columns...))
		if err != nil {
			return nil, err
		}
		for i, q := range headers {
			var h Header
			for _, e := range entries[i] {
				if h, err = decodeHeader(q.Row, e.Value); err != nil {
					return nil, err
				}
			}
			v.headers[q.Row] = h
		}
		for i, by := range askedBy {
			results[by].Entries = entries[len(headers)+i]
		}
	}
	for i, q := range queries {
		results[i].Header = v.headers[q.Row]
	}
	return results, nil
}

// Keys returns, in any order, the keys in [start, end) that have a header. It is for a range with few.
func (v *View) Keys(ctx context.Context, store, start, end string) ([]string, error) {
	if err := errors.Join(v.db.checkRow(Row{store, start}), checkSize("bound", end, 1, MaxKey+1)); err != nil {
		return nil, err
	}
	return v.raw.Keys(ctx, store, start, end)
}

// WriteUnlocked is [DB.Write] without locks. compute may read any rows, and its batch is committed only if
// nothing that it saw has changed. Otherwise, and on a back end that is not [Optimistic], the error is
// ErrMustLock. An error from compute is returned only if what it saw was current.
func (db *DB) WriteUnlocked(ctx context.Context, compute func(*View) (Batch, error)) (Position, error) {
	driver, ok := db.driver.(Optimistic)
	if !ok {
		return Position{}, ErrMustLock
	}
	var record Record
	receipt, err := driver.WriteUnlocked(ctx, func(raw RawView) (rows []Row, plan Plan, err error) {
		v := &View{db: db, raw: raw, headers: map[Row]Header{}}
		batch, err := compute(v)
		if err != nil {
			return nil, Plan{}, err
		}
		batch.Changes = sortedChanges(batch.Changes)
		changed, err := v.changed(ctx, batch.Changes)
		if err != nil {
			return nil, Plan{}, err
		}
		plan, record, err = changed.plan(batch)
		return changed.rows, plan, err
	})
	if err != nil {
		return Position{}, err
	}
	return db.committed(record, receipt), nil
}

// changed returns the rows of some changes with their headers, as if they were locked.
func (v *View) changed(ctx context.Context, changes []Change) (*Locked, error) {
	l := &Locked{rows: make([]Row, len(changes)), headers: make([]Header, len(changes))}
	var unread []Query
	var at []int
	for i := range changes {
		row := changes[i].Row
		if err := v.db.checkRow(row); err != nil {
			return nil, err
		}
		h, known := v.CachedHeader(row)
		l.rows[i], l.headers[i] = row, h
		if !known {
			unread = append(unread, Query{row, Column("")})
			at = append(at, i)
		}
	}
	results, err := v.Read(ctx, unread...)
	for i, r := range results {
		l.headers[at[i]] = r.Header
	}
	return l, err
}

// TryWrite is [DB.Write], but fails with a [*HeldError] rather than wait more than a moment for a row. On a
// back end that is not [Optimistic], it waits.
func (db *DB) TryWrite(ctx context.Context, rows []Row, compute func(*Locked) (Batch, error)) (Position, error) {
	if driver, ok := db.driver.(Optimistic); ok {
		return db.write(ctx, driver.TryWrite, rows, compute)
	}
	return db.Write(ctx, rows, compute)
}
