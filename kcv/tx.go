package kcv

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
)

// Tx is a serializable transaction. It reads committed data overlaid with its own
// writes, and at commit fails with ErrConflict if a row that it read has changed.
// Writes to rows that it did not read never conflict. What it reads may be
// inconsistent until Commit has succeeded, so a read-only Tx must commit too.
//
// A Tx holds no connection or lock, so it can stay open for any time, and one that
// is abandoned leaks nothing. It is safe for concurrent use.
type Tx struct {
	db *DB

	mu      sync.Mutex
	done    bool
	reads   map[Row]uint64
	writes  map[Row]map[string]cell
	expects []expectation
}

// cell is the state of a column: a value, or absent.
type cell struct {
	value   string
	present bool
}

type expectation struct {
	Query
	want cell
}

var errTxDone = fault.Invalid.Errorf("the transaction has already been committed or rolled back")

// errStaleRead marks the conflicts that running again can cure.
var errStaleRead = fault.Conflict.Errorf("another transaction changed a row that this one read")

// Begin starts a transaction.
func (db *DB) Begin() *Tx {
	return &Tx{db: db, reads: map[Row]uint64{}, writes: map[Row]map[string]cell{}}
}

// Update runs fn in a transaction and commits it. While rows that fn read keep
// changing, it runs fn again, for up to 30 seconds. An error from fn rolls back,
// and is returned only if what fn read was consistent.
func (db *DB) Update(ctx context.Context, fn func(*Tx) error) (Position, error) {
	retry := backoff.Until(30 * time.Second)
	for {
		p, err := db.attempt(ctx, fn)
		if !errors.Is(err, errStaleRead) || !retry.Wait(ctx) {
			return p, err
		}
	}
}

func (db *DB) attempt(ctx context.Context, fn func(*Tx) error) (Position, error) {
	tx := db.Begin()
	if err := fn(tx); err != nil {
		tx.Rollback()
		return Position{}, cmp.Or(tx.validate(ctx), err)
	}
	return tx.Commit(ctx)
}

// Get returns the value of one column, and whether there is one.
func (tx *Tx) Get(ctx context.Context, row Row, column string) (value string, found bool, err error) {
	entries, err := tx.Slice(ctx, row, Column(column))
	if len(entries) == 0 {
		return "", false, err
	}
	return entries[0].Value, true, nil
}

// Slice returns a slice of one row.
func (tx *Tx) Slice(ctx context.Context, row Row, s Slice) ([]Entry, error) {
	results, err := tx.Read(ctx, Query{row, s})
	if err != nil {
		return nil, err
	}
	return results[0].Entries, nil
}

// Read answers many queries in one trip to the database. The headers are those stored.
func (tx *Tx) Read(ctx context.Context, queries ...Query) ([]Result, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return nil, errTxDone
	}
	wider := slices.Clone(queries)
	for i, q := range wider {
		if q.Limit > 0 { // make up for the columns that this transaction deleted
			wider[i].Limit = max(q.Limit, q.Limit+len(tx.writes[q.Row]))
		}
	}
	results, err := tx.db.Read(ctx, wider...)
	if err != nil {
		return nil, err
	}
	for i, q := range queries {
		version := results[i].Header.Version
		if seen, ok := tx.reads[q.Row]; ok && seen != version {
			return nil, errStaleRead
		}
		tx.reads[q.Row] = version
		results[i].Entries = overlay(results[i].Entries, tx.writes[q.Row], q.Slice)
	}
	return results, nil
}

func overlay(stored []Entry, writes map[string]cell, s Slice) []Entry {
	if len(writes) == 0 {
		return stored
	}
	entries := slices.DeleteFunc(stored, func(e Entry) bool { _, written := writes[e.Column]; return written })
	if s.Single() { // spares a loop of Gets from walking all of a row's writes each time
		writes = map[string]cell{s.Start: writes[s.Start]}
	}
	for column, c := range writes {
		if c.present && s.contains(column) {
			entries = append(entries, Entry{column, c.value})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Column, b.Column) })
	if s.Reverse {
		slices.Reverse(entries)
	}
	if s.Limit > 0 && len(entries) > s.Limit {
		entries = entries[:s.Limit]
	}
	return entries
}

// Mutate buffers mutations of any rows in any stores: all of them, or on an error none.
func (tx *Tx) Mutate(mutations ...Mutation) error {
	for _, m := range mutations {
		if err := cmp.Or(tx.db.checkRow(m.Row), m.checkColumns()); err != nil {
			return err
		}
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return errTxDone
	}
	for _, m := range mutations {
		if len(m.Delete)+len(m.Put) > 0 && tx.writes[m.Row] == nil {
			tx.writes[m.Row] = map[string]cell{}
		}
		for _, column := range m.Delete {
			tx.writes[m.Row][column] = cell{}
		}
		for _, e := range m.Put {
			tx.writes[m.Row][e.Column] = cell{e.Value, true}
		}
	}
	return nil
}

// Expect makes Commit fail with ErrConflict unless the column then holds value,
// before this transaction's own writes. Unlike a read, it does not mind changes to
// the row's other columns.
func (tx *Tx) Expect(row Row, column, value string) error {
	return tx.expect(row, column, cell{value, true})
}

// ExpectAbsent is like Expect for a column that must not exist.
func (tx *Tx) ExpectAbsent(row Row, column string) error { return tx.expect(row, column, cell{}) }

func (tx *Tx) expect(row Row, column string, want cell) error {
	if err := cmp.Or(tx.db.checkRow(row), checkSize("column", column, 1, MaxColumn)); err != nil {
		return err
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return errTxDone
	}
	tx.expects = append(tx.expects, expectation{Query{row, Column(column)}, want})
	return nil
}

// Rollback ends the transaction without writing. After Commit it does nothing.
func (tx *Tx) Rollback() { tx.finish() }

// finish reports whether the transaction was still open.
func (tx *Tx) finish() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	open := !tx.done
	tx.done = true
	return open
}

// Commit validates the transaction and writes it durably. It returns the position
// of the commit or, if there was nothing to write, one that covers what was read.
func (tx *Tx) Commit(ctx context.Context) (Position, error) {
	if !tx.finish() {
		return Position{}, errTxDone
	}
	if len(tx.writes)+len(tx.expects) == 0 {
		if err := tx.validate(ctx); err != nil {
			return Position{}, err
		}
		return tx.db.Head(ctx)
	}
	rows := slices.AppendSeq(slices.Collect(maps.Keys(tx.reads)), maps.Keys(tx.writes))
	for _, e := range tx.expects {
		rows = append(rows, e.Row)
	}
	return tx.db.Write(ctx, rows, func(l *Locked) (Batch, error) {
		for row, version := range tx.reads {
			if h, err := l.Header(row); err != nil || h.Version != version {
				return Batch{}, cmp.Or(err, errStaleRead)
			}
		}
		if err := tx.checkExpectations(ctx, l); err != nil {
			return Batch{}, err
		}
		return tx.batch(l)
	})
}

// validate checks, without locks, that all that was read is true at one moment.
func (tx *Tx) validate(ctx context.Context) error {
	var queries []Query
	for row := range tx.reads {
		queries = append(queries, Query{row, Column("")})
	}
	results, err := tx.db.Read(ctx, queries...)
	for i, r := range results {
		if r.Header.Version != tx.reads[queries[i].Row] {
			return errStaleRead
		}
	}
	return err
}

func (tx *Tx) checkExpectations(ctx context.Context, l *Locked) error {
	queries := make([]Query, len(tx.expects))
	for i, e := range tx.expects {
		queries[i] = e.Query
	}
	results, err := l.Read(ctx, queries...)
	for i, r := range results {
		var got cell
		if len(r.Entries) > 0 {
			got = cell{r.Entries[0].Value, true}
		}
		if e := tx.expects[i]; got != e.want {
			return fault.Conflict.Errorf("column %s of row %s in %s is not as expected", fault.Quote(e.Start), fault.Quote(e.Key), e.Store)
		}
	}
	return err
}

func (tx *Tx) batch(l *Locked) (Batch, error) {
	var b Batch
	for row, writes := range tx.writes {
		h, err := l.Header(row)
		if err != nil {
			return Batch{}, err
		}
		change := Change{Mutation: Mutation{Row: row}, Header: h}
		for column, c := range writes {
			if c.present {
				change.Put = append(change.Put, Entry{column, c.value})
			} else {
				change.Delete = append(change.Delete, column)
			}
		}
		b.Changes = append(b.Changes, change)
	}
	return b, nil
}
