package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/kcv"
)

const (
	// briefWait is how long TryWrite waits for a lock: enough for another process's commit, which keeps its place
	// in the line for a hot row. A statement gets rowTime more for each row.
	briefWait = 10 * time.Millisecond
	rowTime   = 20 * time.Microsecond
)

// errSlow is a statement that ran out of its time although no row is held, or none any more.
var errSlow = errors.New("locking the rows took long")

// TryWrite implements kcv.Optimistic.
func (d *driver) TryWrite(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return d.write(ctx, rows, briefWait, compute)
}

// selectWithin starts a SELECT that fails after a time, unless that is 0. MySQL cannot limit a wait for a lock to
// less than a second, but it can a SELECT.
func (s *statement) selectWithin(limit time.Duration, rows int, mariaDB bool) *statement {
	if limit == 0 {
		return s.sql("SELECT ")
	}
	limit += time.Duration(rows) * rowTime
	if mariaDB {
		return s.sql(fmt.Sprintf("SET STATEMENT max_statement_time = %.3f FOR SELECT ", limit.Seconds()))
	}
	return s.sql("SELECT /*+ MAX_EXECUTION_TIME(").int(int(limit.Milliseconds())).sql(") */ ")
}

// lockHeadersNow fails if any of the headers is held. An INSERT would wait for a second at least.
func (s *statement) lockHeadersNow(table string, cells []address, mariaDB bool) {
	const few = 8 // for which a list costs the server less than a join
	if len(cells) > few {
		s.sql("SELECT COUNT(*)").fromCells(table, cells, mariaDB).sql(" FOR UPDATE NOWAIT")
		return
	}
	s.sql("SELECT 1 FROM ", table, " FORCE INDEX (PRIMARY) WHERE g_column = '' AND g_key IN (").bytes(cells[0].key)
	for _, c := range cells[1:] {
		s.sql(",").bytes(c.key)
	}
	s.sql(") FOR UPDATE NOWAIT")
}

// explainTimeout says which rows are held, if err ended a brief wait.
func (a *attempt) explainTimeout(ctx context.Context, err error) error {
	n := number(err)
	if a.maxWait == 0 || a.conn == nil || n != errSelectTimeout && n != errStatementTimeout && n != errLockTimeout {
		return err
	}
	held, err := a.findHeld(ctx)
	switch {
	case number(err) == errSyntax: // MariaDB 10.5 has no SKIP LOCKED
		held = nil
	case err != nil:
		return err
	case len(held) == 0 && n != errLockTimeout: // which an INSERT gives, as at a locked gap
		return errSlow
	}
	a.retries.Add(1)
	return callerError{&kcv.HeldError{Rows: held}}
}

// findHeld gives up the attempt's locks, and returns the rows whose headers are there but cannot be locked. Under READ
// UNCOMMITTED, those include the ones that another writer has just inserted.
func (a *attempt) findHeld(ctx context.Context) (held []kcv.Row, _ error) {
	if _, err := a.conn.ExecContext(ctx, "ROLLBACK;SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"); err != nil {
		return nil, err
	}
	there, free := make([]bool, len(a.rows)), make([]bool, len(a.rows))
	for table, cells := range a.headerCells(everyRow) {
		var s statement
		s.sql("SELECT ").cellNumber(cells).sql(", '', ''").fromCells(table, cells, a.mariaDB).next()
		s.sql("SELECT ").cellNumber(cells).sql(", '', 'free'").fromCells(table, cells, a.mariaDB).sql(" FOR UPDATE SKIP LOCKED")
		err := eachCell(ctx, a.conn, s.String(), func(n int, _, value sql.RawBytes) {
			there[n] = true
			free[n] = free[n] || len(value) > 0
		})
		if err != nil {
			return nil, err
		}
	}
	for i, row := range a.rows {
		if there[i] && !free[i] {
			held = append(held, row)
		}
	}
	return held, nil
}
