package txn

import (
	"cmp"
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// ErrStaleRead marks the conflicts that running again can cure.
var ErrStaleRead = fault.Conflict.Errorf("another transaction changed what this one read")

// StaleError is an ErrStaleRead with a row that has changed.
type StaleError struct{ Row kcv.Row }

func (*StaleError) Error() string { return ErrStaleRead.Error() }
func (*StaleError) Unwrap() error { return ErrStaleRead }

// changes keeps the first of the rows that have changed, so that rivals name the same one.
type changes struct{ first *StaleError }

func (c *changes) add(row kcv.Row) {
	if c.first == nil || cmp.Or(cmp.Compare(row.Store, c.first.Row.Store), cmp.Compare(row.Key, c.first.Row.Key)) < 0 {
		c.first = &StaleError{row}
	}
}

func (c *changes) err() error {
	if c.first == nil {
		return nil
	}
	return c.first
}

// Prepare ends the transaction, and returns what is to be committed, guarded by what it read. That is nil
// if it wrote nothing, and then CommitReads is all that is left.
func (tx *Txn) Prepare(ctx context.Context) (*engine.Transaction, error) {
	if err := tx.End(); err != nil || len(tx.writes.Ops) == 0 {
		return nil, err
	}
	if tx.schema == nil {
		return &tx.writes, nil
	}
	if tx.site != nil || tx.anywhere {
		// An unknown type is left to the commit, which may have a newer schema.
		if err := tx.pinWrites(ctx); err != nil && !types.Lacking(err) {
			return nil, err
		}
		tx.writes.Pinned, tx.writes.Database = true, tx.part.Number
	}
	if tx.scanned.any() {
		tx.writes.Recheck = tx.recheck
		if _, err := tx.recheck(ctx); err != nil { // which leaves little of the log for the committer to read
			return nil, err
		}
	}
	here := map[kcv.Row]uint64{}
	var elsewhere []kcv.Row
	for row, r := range tx.reads.rows {
		if r.used && engine.SiteOf(tx.schema, row).Database() == tx.part.Number {
			here[row] = r.version
		} else if r.used {
			elsewhere = append(elsewhere, row)
		}
	}
	tx.writes.Guard = func(d *engine.Draft) error { return tx.guard(d, here) }
	if len(elsewhere) == 0 {
		return &tx.writes, nil
	}
	return &tx.writes, tx.validate(ctx, elsewhere)
}

// guard validates under the commit's locks, and declares the transaction's types. A row that an earlier transaction of
// the same group has written has changed as surely as one with a new version.
func (tx *Txn) guard(d *engine.Draft, versions map[kcv.Row]uint64) error {
	if !d.NextSchema().SameTypes(tx.stored.Stored) {
		return &StaleError{types.Row}
	}
	var changed changes
	for row, version := range versions {
		if !d.Unchanged(row, version) {
			changed.add(row)
		}
	}
	if tx.scanned.any() && tx.scanned.includesAny(d.Written) {
		changed.add(errScanChanged.Row)
	}
	if tx.schema == tx.stored {
		return changed.err()
	}
	return cmp.Or(changed.err(), schema.Declare(d, tx.schema.Stored))
}

// CommitReads validates a transaction that has ended without a write, and returns a token that covers its reads.
func (tx *Txn) CommitReads(ctx context.Context) (kcv.Token, error) {
	if err := tx.Validate(ctx); err != nil {
		return kcv.Token{}, err
	}
	if tx.anywhere {
		return tx.parts.Head(ctx)
	}
	head, err := tx.part.DB.Head(ctx)
	return head.Token(), err
}

// Validate checks, without locks, that all that an ended transaction read is true at one moment.
func (tx *Txn) Validate(ctx context.Context) error {
	if tx.schema == nil {
		return nil
	}
	var used []kcv.Row
	for row, r := range tx.reads.rows {
		if r.used {
			used = append(used, row)
		}
	}
	err := tx.validate(ctx, used)
	if err == nil && tx.scanned.any() {
		_, err = tx.recheck(ctx)
	}
	return err
}

// validate may read in parts: versions only grow, so each row that is unchanged was so when the first part was read.
func (tx *Txn) validate(ctx context.Context, rows []kcv.Row) error {
	var changed changes
	for queries := []kcv.Query{layout.HeaderOf(types.Row)}; len(queries)+len(rows) > 0; queries = queries[:0] {
		for ; len(rows) > 0 && len(queries) < layout.BatchRows; rows = rows[1:] {
			queries = append(queries, layout.HeaderOf(rows[0]))
		}
		results, err := tx.parts.Rows(tx.schema).Read(ctx, queries...)
		if err != nil {
			return err
		}
		for i, q := range queries {
			if r := tx.reads.rows[q.Row]; q.Row != types.Row && r.version != results[i].Header.Version {
				changed.add(q.Row)
			} else if q.Row == types.Row {
				if set, err := types.Decode(results[i].Header.Data); err != nil || !set.SameTypes(tx.stored.Stored) {
					return cmp.Or(err, error(&StaleError{types.Row}))
				}
			}
		}
	}
	return changed.err()
}
