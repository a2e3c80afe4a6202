package mysql

import (
	"context"
	"database/sql"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/kcv"
)

// access runs a read on some connection, and translates its error.
type access func(ctx context.Context, read func(sqlx.QueryerContext) error) error

func (d *driver) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return d.scan(ctx, d.tablesOf(store), address{key: start}, end, true, d.pooled)
}

// pooled is the access outside a snapshot.
func (d *driver) pooled(ctx context.Context, read func(sqlx.QueryerContext) error) error {
	return d.run(ctx, d.reads, func() error { return read(d.reads.db) })
}

// scan merges the shards' pages into key order. It holds no connection of its own
// while its caller works. If current is set, the first page comes with the head, which
// shows whether the tables are still the ones to read.
func (d *driver) scan(
	ctx context.Context, tables []string, start address, end string, current bool, with access,
) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		pagers := make([]pager, len(tables))
		pageBytes := max(64<<10, 4<<20/len(tables))
		for i, table := range tables {
			pagers[i] = pager{table: table, key: start.key, column: start.column, end: end, limit: 16, bytes: pageBytes}
		}
		if current {
			pagers[0].headOf = d
		}
		for {
			var least *pager
			for i := range pagers {
				p := &pagers[i]
				if len(p.page) == 0 && !p.done {
					if err := with(ctx, func(from sqlx.QueryerContext) error { return p.nextPage(ctx, from) }); err != nil {
						yield(kcv.Cell{}, err)
						return
					}
				}
				if len(p.page) > 0 && (least == nil || p.page[0].Key < least.page[0].Key) {
					least = p
				}
			}
			if least == nil || !yield(least.page[0], nil) {
				return
			}
			least.page = least.page[1:]
		}
	}
}

// pager walks one table.
type pager struct {
	table       string
	key, column string // where the next page starts
	end         string
	limit       int // of the next page: follows the size of the values met
	bytes       int // the most that a page should hold
	page        []kcv.Cell
	done        bool
	headOf      *driver // whose head is to be read before the next page
}

func (p *pager) nextPage(ctx context.Context, from sqlx.QueryerContext) error {
	var s statement
	if p.headOf != nil {
		s.selectHead(p.headOf).next()
	}
	s.sql("SELECT g_key, g_column, g_value FROM ", p.table, " FORCE INDEX (PRIMARY) WHERE (g_key > ").bytes(p.key)
	s.sql(" OR (g_key = ").bytes(p.key).sql(" AND g_column >= ").bytes(p.column).sql("))")
	if p.end != "" {
		s.sql(" AND g_key < ").bytes(p.end)
	}
	rows, err := from.QueryContext(ctx, s.sql(" ORDER BY g_key, g_column LIMIT ").int(p.limit).String())
	if err != nil {
		return err
	}
	defer rows.Close()
	if p.headOf != nil {
		if err := p.headOf.passHead(rows); err != nil {
			return err
		}
	}
	var page []kcv.Cell
	size := 0
	for size < p.bytes && rows.Next() {
		var c kcv.Cell
		if err := rows.Scan(&c.Key, &c.Column, &c.Value); err != nil {
			return err
		}
		page = append(page, c)
		size += len(c.Key) + len(c.Column) + len(c.Value) + 64
	}
	if err := rows.Err(); err != nil {
		return err
	}
	p.page = page
	p.done = len(page) < p.limit && size < p.bytes
	p.headOf = nil
	if !p.done {
		last := page[len(page)-1]
		p.key, p.column = last.Key, last.Column+"\x00"
		p.limit = max(1, min(4*p.limit, 5000, len(page)*p.bytes/size))
	}
	return nil
}

// passHead judges the head in the first result of rows, and goes on to the second.
func (d *driver) passHead(rows *sql.Rows) error {
	var n, column, stored string
	for rows.Next() {
		if err := rows.Scan(&n, &column, &stored); err != nil {
			return err
		}
	}
	if !rows.NextResultSet() && rows.Err() != nil {
		return rows.Err()
	}
	_, err := d.decodeHead(stored)
	return err
}

// snapshot is a read-only transaction on a connection of its own.
type snapshot struct {
	*driver
	queue *queue
	conn  *sqlx.Conn
	head  head
	close sync.Once

	reading  sync.Mutex // held through each read, and guards evicted
	evicted  bool
	lastRead atomic.Pointer[time.Time] // nil during one
}

func (d *driver) Snapshot(ctx context.Context, brief bool) (kcv.RawSnapshot, error) {
	s := &snapshot{driver: d, queue: d.snapshots}
	if brief {
		s.queue = d.reads
	}
	if err := d.enter(ctx, s.queue); err != nil {
		return nil, err
	}
	err := d.retry(ctx, d.account, func() (err error) {
		if s.conn, err = d.beginSnapshot(ctx); err != nil {
			return err
		}
		if s.head, err = d.readHead(ctx, s.conn); err != nil {
			rollback(s.conn)
		}
		return err
	})
	if err != nil {
		s.queue.leave()
		return nil, err
	}
	if !brief {
		s.lastRead.Store(new(time.Now()))
		d.track(s)
	}
	return s, nil
}

func (d *driver) beginSnapshot(ctx context.Context) (*sqlx.Conn, error) {
	conn, err := d.reads.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	// Whoever reads a snapshot may pause, as an export into a pager does.
	const begin = "SET SESSION wait_timeout = 28800; START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
	if _, err := conn.ExecContext(ctx, begin); err != nil {
		discard(conn)
		return nil, err
	}
	return conn, nil
}

// once is the access of a snapshot, which cannot retry on another connection.
func (s *snapshot) once(ctx context.Context, read func(sqlx.QueryerContext) error) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.evicted {
		return errEvicted
	}
	s.lastRead.Store(nil)
	defer func() { s.lastRead.Store(new(time.Now())) }()
	if s.closed.Load() { // closing a pool spares the connections in use
		return errClosed
	}
	if err := s.checkAlive(); err != nil {
		return err
	}
	s.queries.Add(1)
	if err := read(s.conn); err != nil {
		return s.report(ctx, err)
	}
	return nil
}

func (s *snapshot) Slices(ctx context.Context, queries []kcv.Query) (results [][]kcv.Entry, err error) {
	err = s.once(ctx, func(from sqlx.QueryerContext) (err error) {
		results, _, err = readSlices(ctx, admitterOf(ctx), from, s.selects(queries), queries)
		return err
	})
	return results, err
}

func (s *snapshot) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return s.scan(ctx, s.tablesOf(store), address{key: start}, end, false, s.once)
}

func (s *snapshot) Head(ctx context.Context) (kcv.Position, error) {
	return s.head.Position, s.once(ctx, func(sqlx.QueryerContext) error {
		_, err := sessionOf(s.conn) // fails once the snapshot is closed
		return err
	})
}

func (s *snapshot) Close() error {
	s.close.Do(func() {
		s.untrack(s)
		rollback(s.conn)
		s.queue.leave()
	})
	return nil
}
