package mysql

import (
	"cmp"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/memory"
)

// eachCell runs one or more statements that yield a number, a column and a value, on a pool or on
// one of its connections. The bytes are valid only during the call of fn.
func eachCell(ctx context.Context, from sqlx.QueryerContext, statements string, fn func(n int, column, value sql.RawBytes)) (err error) {
	conn, held := from.(*sqlx.Conn)
	if !held {
		if conn, err = from.(*sqlx.DB).Connx(ctx); err != nil {
			return err
		}
		defer conn.Close()
	}
	return conn.Raw(func(s any) error { return s.(*session).eachCell(ctx, statements, fn) })
}

// admitter finds the memory for a cell, or says why there is none.
type admitter func(ctx context.Context, bytes int) error

// admitterOf takes it from the lease of a context.
func admitterOf(ctx context.Context) admitter { return new(memory.NewIntake(ctx)).Add }

// drainBytes is how much of a refused result is passed over, which keeps the connection. Past that, it is closed.
const drainBytes = 1 << 20

// eachCellWithin is eachCell for a caller that keeps the cells, for as long as there is memory for them.
func eachCellWithin(
	ctx context.Context, admit admitter, from sqlx.QueryerContext, statements string, fn func(n int, column, value sql.RawBytes),
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var refused error
	drained := 0
	err := eachCell(ctx, from, statements, func(n int, column, value sql.RawBytes) {
		if refused == nil {
			refused = admit(ctx, len(column)+len(value))
		}
		if refused == nil {
			fn(n, column, value)
		} else if drained += len(column) + len(value); drained > drainBytes {
			cancel()
		}
	})
	return cmp.Or(refused, err)
}

// eachCell watches ctx itself. database/sql and the driver would each wake a goroutine for that, twice
// a statement, which costs more than all else that this process does for a small one.
func (s *session) eachCell(ctx context.Context, statements string, fn func(n int, column, value sql.RawBytes)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer s.pings.start()
	spare := context.AfterFunc(ctx, s.sever)
	rows, err := s.QueryContext(context.WithoutCancel(ctx), statements, nil)
	if err == nil {
		err = cmp.Or(readCells(rows.(sqldriver.RowsNextResultSet), fn), rows.Close())
	}
	if !spare() {
		s.cut.Store(true) // sever may not have got so far
		return cmp.Or(ctx.Err(), err)
	}
	return err
}

func readCells(rows sqldriver.RowsNextResultSet, fn func(n int, column, value sql.RawBytes)) error {
	fields := make([]sqldriver.Value, 3)
	for {
		err := rows.Next(fields)
		if errors.Is(err, io.EOF) {
			if err = rows.NextResultSet(); err == nil {
				continue
			} else if errors.Is(err, io.EOF) {
				return nil
			}
		}
		if err != nil {
			return err
		}
		n, ok := fields[0].(int64)
		if !ok {
			return fmt.Errorf("the server gave a number as %T", fields[0])
		}
		column, _ := fields[1].([]byte)
		value, _ := fields[2].([]byte)
		fn(int(n), column, value)
	}
}
