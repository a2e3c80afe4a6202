package mysql

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// The log's table holds, with every number in eight big-endian bytes:
//
//	g_key  g_column                   g_value
//	h                                 seq, commit, epoch, log, and perhaps a state: the head
//	l                                 format, shards, shard function: the layout
//	r      seq, commit, time, parts   a record
//	p      commit, part               a part of a record too long for its own row
//	q                                 from, to: the trimmed records whose series are on record
//	q      series                     the last trimmed record of that series
//	c, move, commit   part            the cells that a commit changed during a move
//	m                                 the progress of the move that made the namespace
//
// Parts are keyed by commit so that they can be written before the head is locked.

// partBytes is the longest record that stays in its own row.
const partBytes = 256 << 10

// maxReservedParts keeps a damaged count of parts from taking any amount of memory.
const maxReservedParts = 2048

type head struct {
	kcv.Position
	epoch uint64
	state
}

func bigEndian(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func (h head) encode() string {
	return bigEndian(h.Seq) + bigEndian(h.Commit) + bigEndian(h.epoch) + bigEndian(h.Log) + h.state.encode()
}

func parseHead(stored string) (h head, ok bool) {
	r := enc.NewReader(stored)
	h.Seq, h.Commit, h.epoch, h.Log = r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64()
	if !r.Done() {
		h.state = state{stage(r.Byte()), r.Uint64(), r.Uint64()}
	}
	return h, r.Done() && h.stage <= incoming
}

// decodeHead fails if the head shows that these tables are not the ones to use.
func (d *driver) decodeHead(stored string) (head, error) {
	if stored == demoted {
		return head{}, errDemoted
	}
	h, ok := parseHead(stored)
	if !ok {
		return head{}, fault.Corrupt.Errorf("the head of the log in %s is missing or damaged", d.log)
	}
	// Another process dropped the namespace and made it again, perhaps with other shards.
	if d.logID != 0 && h.Log != d.logID {
		d.replaced.Store(true)
		return head{}, callerError{d.checkAlive()}
	}
	return h, d.checkServed(h.state)
}

// stamp is a record's column after its number.
func stamp(commit uint64, t time.Time, parts int) string {
	return bigEndian(commit) + bigEndian(uint64(t.UnixMicro())) + bigEndian(uint64(parts))
}

func decodeColumn(column string) (record kcv.RawRecord, parts uint64) {
	r := enc.NewReader(column)
	return kcv.RawRecord{Seq: r.Uint64(), Commit: r.Uint64(), Time: time.UnixMicro(int64(r.Uint64()))}, r.Uint64()
}

// headCell is the number under which selectHead reports.
const headCell = -1

// demoted is what a read-only host gives for the head. Another may have taken writes since.
const demoted = "-"

func (s *statement) selectHead(d *driver) *statement {
	if d.replica {
		return s.selectCells(d.log, []address{{n: headCell, key: "h"}}, false)
	}
	s.sql("SELECT ").int(headCell).sql(", t.g_column, IF(", isWritable, ", t.g_value, ").bytes(demoted).sql(")")
	return s.fromCells(d.log, []address{{key: "h"}}, false)
}

func (d *driver) storedHead(ctx context.Context, from sqlx.QueryerContext) (stored string, err error) {
	err = eachCell(ctx, from, new(statement).selectHead(d).String(), func(_ int, _, value sql.RawBytes) { stored = string(value) })
	return stored, err
}

func (d *driver) readHead(ctx context.Context, from sqlx.QueryerContext) (head, error) {
	stored, err := d.storedHead(ctx, from)
	if err != nil {
		return head{}, err
	}
	return d.decodeHead(stored)
}

func (d *driver) head(ctx context.Context) (h head, err error) {
	err = d.run(ctx, d.logReads, func() (err error) {
		h, err = d.readHead(ctx, d.logReads.db)
		return err
	})
	return h, err
}

func (d *driver) Head(ctx context.Context) (kcv.Position, error) {
	h, err := d.head(ctx)
	return h.Position, err
}

// fromRecords writes the rest of a query over the records from number seq on.
func (s *statement) fromRecords(log string, seq uint64) *statement {
	return s.sql(" FROM ", log, " FORCE INDEX (PRIMARY) WHERE g_key = 'r' AND g_column >= ").bytes(bigEndian(seq))
}

func (s *statement) firstRecords(n int) *statement { return s.sql(" ORDER BY g_column LIMIT ").int(n) }

func (s *statement) partsOf(commit uint64) *statement {
	return s.sql(" WHERE g_key = 'p' AND g_column BETWEEN ").bytes(bigEndian(commit)).sql(" AND ").bytes(bigEndian(commit) + "\xff")
}

func (d *driver) Locate(ctx context.Context, seq uint64) (r kcv.RawRecord, found bool, err error) {
	err = d.run(ctx, d.logReads, func() (err error) {
		r, found, err = d.locate(ctx, d.logReads.db, seq)
		return err
	})
	return r, found, err
}

func (d *driver) locate(ctx context.Context, from sqlx.QueryerContext, seq uint64) (_ kcv.RawRecord, found bool, _ error) {
	var column string
	err := sqlx.GetContext(ctx, from, &column, new(statement).sql("SELECT g_column").fromRecords(d.log, seq).firstRecords(1).String())
	if errors.Is(err, sql.ErrNoRows) {
		return kcv.RawRecord{}, false, nil
	}
	record, _ := decodeColumn(column)
	return record, err == nil, err
}

func (d *driver) Records(ctx context.Context, seq uint64, limit int) (records []kcv.RawRecord, err error) {
	const maxRecords = 256 // at partBytes each, 64 MiB
	query := new(statement).sql("SELECT 0, g_column, g_value").fromRecords(d.log, seq).firstRecords(min(limit, maxRecords)).String()
	err = d.run(ctx, d.logReads, func() error {
		records = nil
		split := 0 // the parts of a split record, which ends the page, since it may be of any size
		admit := admitterOf(ctx)
		err := eachCellWithin(ctx, admit, d.logReads.db, query, func(_ int, column, value sql.RawBytes) {
			if split == 0 {
				r, parts := decodeColumn(string(column))
				r.Body = string(value)
				split = int(min(parts, maxReservedParts))
				records = append(records, r)
			}
		})
		if err != nil || split == 0 {
			return err
		}
		last := &records[len(records)-1]
		if err := admit(ctx, split*partBytes); err != nil {
			return err
		}
		body := make([]byte, 0, split*partBytes)
		parts := new(statement).sql("SELECT 0, g_column, g_value FROM ", d.log).partsOf(last.Commit).sql(" ORDER BY g_column")
		err = eachCell(ctx, d.logReads.db, parts.String(), func(_ int, _, value sql.RawBytes) { body = append(body, value...) })
		last.Body = enc.Freeze(body)
		return err
	})
	return records, err
}

// lockLayout orders trims and the start of a move, by a row that writers never touch.
func (d *driver) lockLayout() string {
	return "SELECT 1 FROM " + d.log + " WHERE g_key = 'l' AND g_column = '' FOR UPDATE"
}

// Trim deletes in small transactions of its own, which block no writer. It does nothing
// during a move, which copies the log and catches up by it.
func (d *driver) Trim(ctx context.Context, seq uint64) error {
	oldest := new(statement).sql("SELECT g_column").fromRecords(d.log, 0).sql(" AND g_column < ").bytes(bigEndian(seq)).
		firstRecords(maxCells).String()
	for done := d.replica; !done; {
		err := d.run(ctx, d.writes, func() error {
			conn, err := d.writes.db.Connx(ctx)
			if err != nil {
				return err
			}
			defer rollback(conn)
			if _, err := conn.ExecContext(ctx, d.lockLayout()); err != nil {
				return err
			}
			h, err := d.readHead(ctx, conn)
			done = h.stage != settled
			if done || err != nil {
				return err
			}
			var columns []string
			if err := conn.SelectContext(ctx, &columns, oldest); err != nil {
				return err
			}
			done = len(columns) == 0
			if done {
				return nil
			}
			var s statement
			if err := d.recordSeries(ctx, conn, &s, columns); err != nil {
				return err
			}
			s.next().sql("DELETE FROM ", d.log, " WHERE g_key = 'r' AND g_column <= ").bytes(columns[len(columns)-1])
			for _, column := range columns {
				if r, parts := decodeColumn(column); parts > 0 {
					s.next().sql("DELETE FROM ", d.log).partsOf(r.Commit)
				}
			}
			_, err = conn.ExecContext(ctx, s.next().sql("COMMIT").String())
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
