package mysql

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/kcv"
)

// defaultTrustTime is how long after a write the next may send its commit first thing. If the server has gone, the outcome
// of that commit is unknown, where a failed read costs nothing. So after a pause, the head is read first.
const defaultTrustTime = time.Second

// WriteUnlocked implements kcv.Optimistic. It takes one round trip if the cache has all that compute reads.
//
//  1. compute reads from the cache, which is of one head of the log. What that lacks is read without locks, together
//     with the head, which must be the same.
//  2. One packet locks the headers that change without waiting, writes, replaces the head if it is still that one,
//     and commits.
//
// Every commit replaces the head, and so does each stage of a move. So an unchanged head shows that nothing has
// changed, on whichever server. Rows that are only read need no lock: a writer that holds one commits later.
func (d *driver) WriteUnlocked(
	ctx context.Context, compute func(kcv.RawView) ([]kcv.Row, kcv.Plan, error),
) (receipt kcv.Receipt, _ error) {
	if _, usable := d.cache.state(); !usable {
		return receipt, kcv.ErrMustLock
	}
	var cause error
	err := d.run(ctx, d.writes, func() error {
		cached, usable := d.cache.state()
		if !usable {
			return callerError{kcv.ErrMustLock}
		}
		v := &view{attempt: attempt{unlocked: true, head: cached.head}, cached: cached}
		if d.newRows.likely() {
			v.guessed = map[kcv.Row]bool{}
		}
		err := d.attempt(ctx, &v.attempt, func() (err error) {
			receipt, err = v.write(ctx, compute)
			cause = err
			return err
		})
		if errors.Is(err, errStale) {
			d.cache.forget(cached)
		}
		if classOf(err) == collided {
			d.newRows.Store(0)
			return callerError{kcv.ErrMustLock}
		}
		return err
	})
	d.noteWrite(err, cause)
	return receipt, err
}

// view is an attempt without locks.
type view struct {
	attempt
	cached    cacheState
	confirmed bool // whether the head has been read since all else was
}

func (v *view) write(ctx context.Context, compute func(kcv.RawView) ([]kcv.Row, kcv.Plan, error)) (kcv.Receipt, error) {
	rows, plan, err := compute(v)
	if err == nil && plan.Epoch != 0 && plan.Epoch != v.head.epoch {
		err = kcv.ErrEpoch
	}
	if err == nil && plan.After != (kcv.Position{}) && plan.After != v.head.Position { // which may be the older of the two
		err = kcv.ErrMustLock
	}
	commits := err == nil && len(plan.Rows) > 0
	if !commits {
		rows = nil
	}
	if v.failed == nil {
		v.confirmGuesses(ctx, rows)
	}
	if v.failed == nil && !v.confirmed && (!commits || time.Since(v.cached.written) > v.trustTime) {
		_, _ = v.Slices(ctx, nil) // which keeps its error
	}
	switch {
	case v.failed != nil:
		return kcv.Receipt{}, v.failed
	case err != nil:
		return kcv.Receipt{}, callerError{err}
	case !commits:
		v.cache.advance(v.head, v.head, nil, nil)
		return kcv.Receipt{Position: v.head.Position}, nil
	}
	v.rows = rows
	v.tables = v.byTable(len(rows), func(i int) kcv.Row { return rows[i] })
	for table, cells := range v.headerCells(everyRow) {
		if err := v.makeRoom(ctx); err != nil {
			return kcv.Receipt{}, err
		}
		v.out.next().lockHeadersNow(table, cells, v.mariaDB)
	}
	return v.commit(ctx, plan)
}

func (v *view) Cached(row kcv.Row, column string) (value string, present, known bool) {
	value, present, known = v.cache.get(v.cached, row, column)
	if !known && column == "" && v.guessed != nil {
		v.guessed[row] = true
		return "", false, true
	}
	return value, present, known
}

func (v *view) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	results, stored, err := readSlices(ctx, admitterOf(ctx), v.conn, v.selectsWithHead(queries), queries)
	var now head
	if err == nil {
		now, err = v.decodeHead(stored)
	}
	if err == nil && now != v.head {
		err = errStale
	}
	if err != nil {
		v.failed = err
		return nil, err
	}
	v.confirmed = true
	v.cache.learn(v.cached, queries, results)
	v.newRows.count(queries, results)
	return results, nil
}

// Keys reads pages of cells, and starts each after the last row of the one before.
func (v *view) Keys(ctx context.Context, store, start, end string) (keys []string, _ error) {
	const page = 64
	v.confirmed = false
	for _, table := range v.tablesOf(store) {
		for from, cells := start, page; cells == page; {
			s := new(statement).sql("SELECT 0, g_key, '' FROM ", table, " FORCE INDEX (PRIMARY) WHERE g_key >= ").bytes(from)
			s.sql(" AND g_key < ").bytes(end).sql(" ORDER BY g_key LIMIT ").int(page)
			cells = 0
			err := eachCell(ctx, v.conn, s.String(), func(_ int, key, _ sql.RawBytes) {
				keys = append(keys, string(key))
				from = string(key) + "\x00"
				cells++
			})
			if err != nil {
				v.failed = err
				return nil, err
			}
		}
	}
	return slices.Compact(keys), nil
}
