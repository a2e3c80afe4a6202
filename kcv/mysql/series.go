package mysql

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/internal/commitid"
)

// restoreTime is the least in which a server can be put back to an earlier time and written to again.
const restoreTime = time.Second

// series gives a driver's commits their ids. The package commitid says why.
type series struct {
	mu   sync.Mutex
	ids  commitid.Series
	term *term
	last lastCommit
}

type lastCommit struct {
	kcv.Position
	at time.Time
}

func (s *series) latest() lastCommit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

func (s *series) next(t *term) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.term != t {
		s.ids = commitid.Series{}
		s.term = t
		s.last = lastCommit{}
	}
	return s.ids.Next()
}

func (s *series) committed(t *term, p kcv.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.term == t && p.Seq > s.last.Seq {
		s.last = lastCommit{p, time.Now()}
	}
}

func (s *series) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.term, s.last = nil, lastCommit{}
}

// commitID goes on with the series only if the log still has its last commit. That takes a query when
// another process has written since, and this one has paused.
func (a *attempt) commitID(ctx context.Context) (uint64, error) {
	last := a.previous
	kept := last.Seq == 0 || a.head.Position == last.Position || a.head.Seq > last.Seq && time.Since(last.at) < restoreTime
	if !kept && a.head.Seq > last.Seq {
		r, _, err := a.locate(ctx, a.conn, last.Seq)
		if err != nil {
			return 0, err
		}
		kept = r.Commit == last.Commit
	}
	if !kept {
		a.series.end()
	}
	return a.series.next(a.session.term), nil
}

// seriesKey is of the row that says what was trimmed. A move copies it, as it lies between p and r.
const seriesKey = "q"

// readSeries returns what is on record of the trimmed commits, and how far the series of one got.
func (d *driver) readSeries(ctx context.Context, from sqlx.QueryerContext, commit uint64) (span commitid.Span, reached uint64, err error) {
	cells := []address{{0, seriesKey, ""}, {1, seriesKey, bigEndian(commitid.SeriesOf(commit))}}
	err = eachCell(ctx, from, new(statement).selectCells(d.log, cells, d.mariaDB).String(), func(n int, _, value sql.RawBytes) {
		if r := enc.NewReader(string(value)); n == 0 {
			span = commitid.Span{From: r.Uint64(), To: r.Uint64()}
		} else {
			reached = r.Uint64()
		}
	})
	return span, reached, err
}

// Lost implements kcv.History.
func (d *driver) Lost(ctx context.Context, p kcv.Position) (lost bool, err error) {
	err = d.run(ctx, d.logReads, func() error {
		span, reached, err := d.readSeries(ctx, d.logReads.db, p.Commit)
		lost = span.Lost(p.Seq, reached)
		return err
	})
	return lost, err
}

// recordSeries writes the statement that keeps the series of some records, which are to be trimmed.
func (d *driver) recordSeries(ctx context.Context, conn *sqlx.Conn, s *statement, columns []string) error {
	span, _, err := d.readSeries(ctx, conn, 0)
	reached := map[uint64]uint64{}
	for _, column := range columns {
		r, _ := decodeColumn(column)
		reached[commitid.SeriesOf(r.Commit)] = r.Seq
		span = span.Extend(r.Seq, r.Seq)
	}
	s.insertInto(d.log).cell(seriesKey, "", bigEndian(span.From)+bigEndian(span.To))
	for _, id := range slices.Sorted(maps.Keys(reached)) {
		s.sql(",").cell(seriesKey, bigEndian(id), bigEndian(reached[id]))
	}
	s.sql(overwrite)
	return err
}
