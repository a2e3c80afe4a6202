package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/kcv"
)

// maxSlices bounds the branches of a UNION, which the server parses and plans
// one by one.
const maxSlices = 256

func (d *driver) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	results, _, err := d.SlicesAt(ctx, queries)
	return results, err
}

func (d *driver) SlicesAt(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, kcv.Position, error) {
	admit := admitterOf(ctx)
	results, at, err := d.readSharing(ctx, admit, queries)
	if errors.Is(err, errNotShared) {
		return d.read(ctx, admit, queries)
	}
	return results, at, err
}

func (d *driver) read(ctx context.Context, admit admitter, queries []kcv.Query) (results [][]kcv.Entry, _ kcv.Position, err error) {
	statements := d.selectsWithHead(queries)
	cached, usable := d.cache.state()
	var h head
	err = d.run(ctx, d.reads, func() (err error) {
		var from sqlx.QueryerContext = d.reads.db
		if len(statements) > 1 { // which need a transaction to share a snapshot
			conn, err := d.beginSnapshot(ctx)
			if err != nil {
				return err
			}
			defer rollback(conn)
			from = conn
		}
		var stored string
		if results, stored, err = readSlices(ctx, admit, from, statements, queries); err == nil {
			h, err = d.decodeHead(stored)
		}
		return err
	})
	if err == nil && usable && h == cached.head && time.Since(cached.written) < warmingTime { // what is read is often written next
		d.cache.learn(cached, queries, results)
	}
	return results, h.Position, err
}

// selectsWithHead reads the log's head as one more cell of the last statement.
func (d *driver) selectsWithHead(queries []kcv.Query) []string {
	statements := d.selects(queries)
	headOnly := new(statement).selectHead(d).String()
	if len(statements) == 0 {
		return []string{headOnly}
	}
	statements[len(statements)-1] += " UNION ALL " + headOnly
	return statements
}

// selects returns the fewest statements that answer queries. Each yields rows of
// a query's index, a column and a value.
func (d *driver) selects(queries []kcv.Query) (statements []string) {
	s := statement{make([]byte, 0, 512+48*min(len(queries), maxCells))} // about what headers take
	var ranges, cells int
	flush := func() {
		if len(s.b) > 0 {
			statements = append(statements, s.String())
		}
		s, ranges, cells = statement{}, 0, 0
	}
	branch := func() *statement {
		if ranges >= maxSlices || cells >= maxCells {
			flush()
		}
		if len(s.b) > 0 {
			s.sql(" UNION ALL ")
		}
		return &s
	}
	for _, g := range d.byTable(len(queries), func(i int) kcv.Row { return queries[i].Row }) {
		singles := make([]address, 0, len(g.items))
		for _, i := range g.items {
			switch q := queries[i]; {
			case q.Single():
				singles = append(singles, address{i, q.Key, q.Start})
			case q.End == "" || q.Start < q.End:
				branch().selectSlice(g.table, i, q)
				ranges++
			}
		}
		for chunk := range slices.Chunk(singles, maxCells) {
			branch().selectCells(g.table, chunk, d.mariaDB)
			cells += len(chunk)
		}
	}
	flush()
	return statements
}

func (s *statement) selectSlice(table string, n int, q kcv.Query) {
	s.sql("(SELECT ").int(n).sql(", g_column, g_value FROM ", table, " FORCE INDEX (PRIMARY) WHERE g_key = ").bytes(q.Key)
	s.sql(" AND g_column >= ").bytes(q.Start)
	if q.End != "" {
		s.sql(" AND g_column < ").bytes(q.End)
	}
	if q.Limit > 0 {
		s.sql(" ORDER BY g_column")
		if q.Reverse {
			s.sql(" DESC")
		}
		s.sql(" LIMIT ").int(q.Limit)
	}
	s.sql(")")
}

// readSlices also returns the log's head as it is stored, if a statement asks for that.
func readSlices(
	ctx context.Context, admit admitter, from sqlx.QueryerContext, statements []string, queries []kcv.Query,
) (results [][]kcv.Entry, head string, _ error) {
	results = make([][]kcv.Entry, len(queries))
	for _, s := range statements {
		err := eachCellWithin(ctx, admit, from, s, func(n int, column, value sql.RawBytes) {
			if n == headCell {
				head = string(value)
				return
			}
			both := string(column) + string(value)
			results[n] = append(results[n], kcv.Entry{Column: both[:len(column)], Value: both[len(column):]})
		})
		if err != nil {
			return nil, "", err
		}
	}
	// A UNION promises no order, though it nearly always has the right one already.
	for i, entries := range results {
		slices.SortFunc(entries, func(a, b kcv.Entry) int { return cmp.Compare(a.Column, b.Column) })
		if queries[i].Reverse {
			slices.Reverse(entries)
		}
	}
	return results, head, nil
}
