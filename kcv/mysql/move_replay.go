package mysql

import (
	"context"
	"database/sql"
	"slices"
	"strconv"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// replayCommits and replayBytes, of captures, bound one transaction, unless one commit is larger.
const replayCommits, replayBytes = 500, 256 << 10

// catchUp replays the commits that the source has now, and takes the cells that they name out of unexplained.
func (m *mover) catchUp(ctx context.Context, unexplained map[cellAt]bool) error {
	h, err := m.readSource(ctx)
	for err == nil && m.progress.replayed.Seq < h.Seq {
		err = m.replay(ctx, h.Seq, unexplained)
	}
	return err
}

// replay copies anew the cells that the next commits changed. It takes their present values, so a cell
// that changes often is copied once.
func (m *mover) replay(ctx context.Context, until uint64, unexplained map[cellAt]bool) error {
	next := m.progress
	var changed map[cellAt]bool
	err := m.from.pooled(ctx, func(from sqlx.QueryerContext) (err error) {
		changed, next.replayed, err = m.readCaptures(ctx, from, until)
		return err
	})
	if err != nil {
		return err
	}
	byStore := map[string][]address{}
	for c := range changed {
		byStore[c.Store] = append(byStore[c.Store], address{key: c.Key, column: c.column})
		delete(unexplained, c)
	}
	for store := range byStore {
		if err := m.makeStore(ctx, store); err != nil {
			return err
		}
	}
	return m.advance(ctx, next, func(a *attempt) error {
		for store, cells := range byStore {
			if err := m.recopy(ctx, a, store, cells); err != nil {
				return err
			}
		}
		return nil
	})
}

// readCaptures returns the cells that the next commits changed, their records among them, and the last of those commits.
func (m *mover) readCaptures(
	ctx context.Context, from sqlx.QueryerContext, until uint64,
) (changed map[cellAt]bool, last kcv.Position, _ error) {
	last = m.progress.replayed
	var columns []string
	page := new(statement).sql("SELECT g_column").fromRecords(m.from.log, last.Seq+1).firstRecords(int(min(replayCommits, until-last.Seq)))
	if err := sqlx.SelectContext(ctx, from, &columns, page.String()); err != nil {
		return nil, last, err
	} else if len(columns) == 0 {
		return nil, last, callerError{m.errRewound()}
	}
	keys := make([]string, len(columns))
	for i, column := range columns {
		r, _ := decodeColumn(column)
		keys[i] = captureKey(m.id, r.Commit)
	}
	each := func(value, order string, fn func(key string, value sql.RawBytes)) error {
		s := new(statement).sql("SELECT 0, g_key, ", value, " FROM ", m.from.log, " FORCE INDEX (PRIMARY) WHERE g_key IN (").bytes(keys[0])
		for _, key := range keys[1:] {
			s.sql(",").bytes(key)
		}
		return eachCell(ctx, from, s.sql(") ", order).String(), func(_ int, key, value sql.RawBytes) { fn(string(key), value) })
	}
	sizes := map[string]int{}
	setSize := func(key string, sum sql.RawBytes) { sizes[key], _ = strconv.Atoi(string(sum)) }
	if err := each("SUM(LENGTH(g_value))", "GROUP BY g_key", setSize); err != nil {
		return nil, last, err
	}
	n := 0
	for size := 0; n < len(keys) && size < replayBytes; n++ {
		size += sizes[keys[n]]
	}
	keys = keys[:n]
	captures := map[string][]byte{}
	addPart := func(key string, part sql.RawBytes) { captures[key] = append(captures[key], part...) }
	if err := each("g_value", "ORDER BY g_key, g_column", addPart); err != nil {
		return nil, last, err
	}
	changed = map[cellAt]bool{}
	for i, key := range keys {
		r, parts := decodeColumn(columns[i])
		if r.Seq != last.Seq+1 || captures[key] == nil {
			return nil, last, callerError{m.errRewound()}
		}
		if !decodeCapture(enc.Freeze(captures[key]), func(c cellAt) { changed[c] = true }) {
			return nil, last, callerError{fault.Corrupt.Errorf("the capture of commit %d in %s is damaged", r.Seq, m.from.log)}
		}
		changed[cellAt{kcv.Row{Store: logStore, Key: "r"}, columns[i]}] = true
		for part := range parts {
			changed[cellAt{kcv.Row{Store: logStore, Key: "p"}, bigEndian(r.Commit) + bigEndian(part)}] = true
		}
		last.Seq, last.Commit = r.Seq, r.Commit
	}
	return changed, last, nil
}

// recopy makes cells of the copy what they are in the source. Values pass through in bounded memory.
func (m *mover) recopy(ctx context.Context, a *attempt, store string, cells []address) error {
	byTable := func(d *driver, cells []address) (tables []string, chunks [][]address) {
		for _, g := range d.byTable(len(cells), func(i int) kcv.Row { return kcv.Row{Store: store, Key: cells[i].key} }) {
			for items := range slices.Chunk(g.items, maxCells) {
				chunk := make([]address, len(items))
				for n, i := range items {
					chunk[n] = address{n, cells[i].key, cells[i].column}
				}
				tables = append(tables, g.table)
				chunks = append(chunks, chunk)
			}
		}
		return tables, chunks
	}
	var found []kcv.Cell
	var absent []address
	var size int
	var failed error // of the copy
	tables, chunks := byTable(m.from, cells)
	for i, chunk := range chunks {
		// One attempt, since a second could not take back what the first had passed on.
		if err := m.from.enter(ctx, m.from.reads); err != nil {
			return callerError{err}
		}
		present := make([]bool, len(chunk))
		query := new(statement).selectCells(tables[i], chunk, m.from.mariaDB).String()
		err := eachCell(ctx, m.from.reads.db, query, func(n int, _, value sql.RawBytes) {
			c := kcv.Cell{Key: chunk[n].key, Entry: kcv.Entry{Column: chunk[n].column, Value: string(value)}}
			present[n] = true
			found = append(found, c)
			size += sizeOf(c)
			if size >= chunkBytes {
				if failed == nil {
					failed = a.putCells(ctx, store, found)
				}
				found, size = found[:0], 0
			}
		})
		m.from.reads.leave()
		if err != nil {
			return callerError{m.from.report(ctx, err)}
		} else if failed != nil {
			return failed
		}
		for n, c := range chunk {
			if !present[n] {
				absent = append(absent, c)
			}
		}
	}
	tables, chunks = byTable(m.to, absent)
	for i, chunk := range chunks {
		if err := a.deleteCells(ctx, tables[i], chunk); err != nil {
			return err
		}
	}
	return a.putCells(ctx, store, found)
}
