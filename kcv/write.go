package kcv

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// Change is what a commit does to one row.
type Change struct {
	Mutation
	// Header is the row's header after the change. Write raises its Version to the
	// old one plus one, unless the writer set it higher.
	Header Header
	// Erase removes the header, so that not even the key is left, and is logged as
	// version 0. The change must delete all the row's columns, and its batch must move
	// the epoch. It is then up to the writer to start the row above its old versions.
	Erase bool
	// Note, if not empty, is logged in place of the deletions, additions and header
	// data, for a writer that can describe its change in fewer bytes.
	Note string
}

// Batch is the changes of one commit, at most one for each row.
//
// A namespace has an epoch, which starts at 1. A writer whose batches depend on
// state that it does not lock, such as a schema, moves the epoch whenever that
// state changes and names the epoch in every batch.
type Batch struct {
	Changes []Change
	// Epoch, unless 0, fails the commit with ErrEpoch if the namespace is in another.
	Epoch uint64
	// After, unless zero, must be the last commit. If there has been another, this one fails as it would in another epoch.
	After Position
	// Recheck, unless nil, returns a later After that will do as well, or fails. It is called if other commits keep coming first,
	// and may hold them up.
	Recheck func(context.Context) (Position, error)
	// NextEpoch moves the namespace to the next epoch with this commit.
	NextEpoch bool
	// Note is logged with the changes, to say what the commit as a whole means.
	Note string
}

// Locked is the view that [DB.Write] gives of the rows it holds. It is valid
// only during the call that receives it.
type Locked struct {
	db      *DB
	rows    []Row
	headers []Header
	slices  func(context.Context, []Query) ([][]Entry, error)
	missing []Row
}

var errMoreRows = errors.New("more rows must be locked")

// maxLockRounds bounds a write whose set of rows keeps growing.
const maxLockRounds = 32

// Lock asks for more rows. It returns nil if all are held already. Otherwise the
// caller should return at once: Write drops the result and starts again with the
// larger set, because locking out of order could deadlock.
func (l *Locked) Lock(rows ...Row) error {
	for _, row := range rows {
		if _, held := slices.BinarySearchFunc(l.rows, row, compareRows); !held {
			l.missing = append(l.missing, row)
		}
	}
	if l.missing != nil {
		return errMoreRows
	}
	return nil
}

// Header returns the header of a row, after asking for it as Lock does.
func (l *Locked) Header(row Row) (Header, error) {
	i, held := slices.BinarySearchFunc(l.rows, row, compareRows)
	if !held {
		return Header{}, l.Lock(row)
	}
	return l.headers[i], nil
}

// Read answers queries, after asking for their rows as Lock does.
func (l *Locked) Read(ctx context.Context, queries ...Query) ([]Result, error) {
	if err := l.db.checkQueries(queries); err != nil || len(queries) == 0 {
		return nil, err
	}
	results := make([]Result, len(queries))
	raw := make([]Query, 0, len(queries))
	for i, q := range queries {
		results[i].Header, _ = l.Header(q.Row) // missing rows are gathered, and reported below
		// A row without a header is empty. Asking could show one that is being made.
		if results[i].Header.Version > 0 {
			raw = append(raw, Query{q.Row, q.withoutHeader()})
		}
	}
	if err := l.Lock(); err != nil {
		return nil, err
	}
	entries, err := l.slices(ctx, raw)
	if err != nil {
		return nil, err
	}
	for i := range results {
		if results[i].Header.Version > 0 {
			results[i].Entries = entries[0]
			entries = entries[1:]
		}
	}
	return results, nil
}

// Write locks rows, lets compute read them and decide on a batch, and commits it
// durably with one log record. It returns that record's position or, for an empty
// batch, a position that covers what compute saw.
//
// Deadlocks and lost connections are retried, so compute may run several times,
// and only the last run counts: an earlier one may see a row as absent that another
// writer has just made. Other writers wait while it runs: keep it short, and start
// no other write from it.
func (db *DB) Write(ctx context.Context, rows []Row, compute func(*Locked) (Batch, error)) (Position, error) {
	return db.write(ctx, db.driver.Write, rows, compute)
}

func (db *DB) write(
	ctx context.Context, write func(context.Context, []Row, Compute) (Receipt, error), rows []Row, compute func(*Locked) (Batch, error),
) (Position, error) {
	rows = slices.Clone(rows)
	for range maxLockRounds {
		slices.SortFunc(rows, compareRows)
		rows = slices.Compact(rows)
		for _, row := range rows {
			if err := db.checkRow(row); err != nil {
				return Position{}, err
			}
		}
		var l *Locked
		var record Record
		attempt := func(headers []string, read func(context.Context, []Query) ([][]Entry, error)) (plan Plan, err error) {
			l = &Locked{db: db, rows: rows, headers: make([]Header, len(rows)), slices: read}
			for i, stored := range headers {
				if stored == "" {
					continue
				}
				if l.headers[i], err = decodeHeader(rows[i], stored); err != nil {
					return Plan{}, err
				}
			}
			batch, err := compute(l)
			// A run that lacked a row is void, whatever compute made of that.
			if err := cmp.Or(l.Lock(), err); err != nil {
				return Plan{}, err
			}
			batch.Changes = sortedChanges(batch.Changes)
			plan, record, err = l.plan(batch)
			return plan, err
		}
		receipt, err := write(ctx, rows, attempt)
		if errors.Is(err, errMoreRows) {
			rows = append(rows, l.missing...)
			continue
		}
		if err != nil {
			return Position{}, err
		}
		return db.committed(record, receipt), nil
	}
	return Position{}, fault.Conflict.Errorf("the set of rows to lock was still growing after %d rounds", maxLockRounds)
}

func (db *DB) committed(record Record, receipt Receipt) Position {
	if len(record.Changes) > 0 {
		record.Position, record.Previous = receipt.Position, receipt.Previous
		db.notify(record)
	}
	return receipt.Position
}

// sortedChanges returns a copy in the order of rows. It sorts pointers, as a Change is large.
func sortedChanges(changes []Change) []Change {
	order := make([]*Change, len(changes))
	for i := range changes {
		order[i] = &changes[i]
	}
	slices.SortFunc(order, func(a, b *Change) int { return compareRows(a.Row, b.Row) })
	sorted := make([]Change, len(changes))
	for i, c := range order {
		sorted[i] = *c
	}
	return sorted
}

// plan validates a batch and gives it the form that drivers and the log take. It takes over the changes, which are sorted.
func (l *Locked) plan(b Batch) (Plan, Record, error) {
	record := Record{Time: time.Now().Truncate(time.Microsecond), Changes: b.Changes, Note: b.Note}
	plan := Plan{
		Rows: make([]RowPlan, len(b.Changes)), Time: record.Time, Epoch: b.Epoch, After: b.After, Recheck: b.Recheck, NextEpoch: b.NextEpoch,
	}
	if b.NextEpoch && len(b.Changes) == 0 {
		return Plan{}, Record{}, fault.Invalid.Errorf("a batch that moves the epoch must change a row")
	}
	at := 0 // among the locked rows
	for i := range record.Changes {
		c := &record.Changes[i]
		if i > 0 && c.Row == record.Changes[i-1].Row {
			return Plan{}, Record{}, fault.Invalid.Errorf("the batch changes row %s of %s twice", fault.Quote(c.Key), c.Store)
		}
		if err := cmp.Or(c.checkColumns(), checkSize("header", c.Header.Data, 0, MaxValue)); err != nil {
			return Plan{}, Record{}, err
		}
		for at < len(l.rows) && compareRows(l.rows[at], c.Row) < 0 {
			at++
		}
		if at == len(l.rows) || l.rows[at] != c.Row {
			l.missing = append(l.missing, c.Row)
			continue
		}
		c.Mutation = c.normal()
		c.Header.Version = max(c.Header.Version, l.headers[at].Version+1)
		plan.Rows[i] = RowPlan{Index: at, Header: c.Header.encode(), Delete: c.Delete, Put: c.Put}
		if c.Erase {
			if !b.NextEpoch || len(c.Put) > 0 {
				return Plan{}, Record{}, fault.Invalid.Errorf(
					"a change that erases a row must add no column, and its batch must move the epoch")
			}
			plan.Rows[i].Header = ""
			c.Header = Header{}
		}
		if c.Note != "" {
			c.Delete, c.Put, c.Header.Data = nil, nil, ""
		}
	}
	plan.Record = encodeRecord(record.Changes, record.Note)
	return plan, record, l.Lock()
}

// normal returns m sorted, with each column in it once.
func (m Mutation) normal() Mutation {
	if len(m.Put)+len(m.Delete) == 0 {
		return m
	}
	byColumn := func(a, b Entry) int { return cmp.Compare(a.Column, b.Column) }
	m.Put = slices.Clone(m.Put)
	slices.Reverse(m.Put) // Compact keeps the first of equals, and the last must win
	slices.SortStableFunc(m.Put, byColumn)
	m.Put = slices.CompactFunc(m.Put, func(a, b Entry) bool { return a.Column == b.Column })

	m.Delete = slices.DeleteFunc(slices.Clone(m.Delete), func(column string) bool {
		_, put := slices.BinarySearchFunc(m.Put, Entry{Column: column}, byColumn)
		return put
	})
	slices.Sort(m.Delete)
	m.Delete = slices.Compact(m.Delete)
	return m
}
