package mysql

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/kcv"
)

// Write takes two round trips: one locks the headers, the other writes and commits.
//
// READ COMMITTED cannot lock a row that is absent. The first attempt is optimistic: it
// inserts the absent headers with the rest of the batch, and a duplicate-key error
// shows that another writer came first. Later attempts insert an empty placeholder
// for each absent header before they read anything. Placeholders never outlive
// their transaction.
func (d *driver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return d.write(ctx, rows, 0, compute)
}

func (d *driver) write(ctx context.Context, rows []kcv.Row, maxWait time.Duration, compute kcv.Compute) (receipt kcv.Receipt, _ error) {
	if err := d.checkWritable(); err != nil {
		return receipt, err
	}
	tables := d.byTable(len(rows), func(i int) kcv.Row { return rows[i] })
	optimistic := true
	var cause error
	try := func() error {
		a := &attempt{rows: rows, tables: tables, optimistic: optimistic, maxWait: maxWait, headers: make([]string, len(rows))}
		err := d.attempt(ctx, a, func() (err error) {
			receipt, err = a.write(ctx, compute)
			cause = a.explainTimeout(ctx, a.explainWait(ctx, err))
			return cause
		})
		if errors.Is(err, errSlow) {
			maxWait = min(2*maxWait, time.Minute)
		} else {
			optimistic = false
		}
		return err
	}
	for {
		err := d.run(ctx, d.writes, try)
		if !errors.Is(err, errFrozen) {
			d.noteWrite(err, cause)
			return receipt, err
		}
		if err := d.awaitThaw(ctx); err != nil {
			return receipt, err
		}
	}
}

// attempt gives a a connection for as long as run takes.
func (d *driver) attempt(ctx context.Context, a *attempt, run func() error) (err error) {
	a.driver = d
	a.previous = d.series.latest()
	if a.conn, err = d.writes.db.Connx(ctx); err != nil {
		return err
	}
	defer a.release()
	if a.session, err = sessionOf(a.conn); err != nil {
		return err
	}
	return run()
}

// attempt is one SQL transaction.
type attempt struct {
	*driver
	conn       *sqlx.Conn // nil once given up
	session    *session
	rows       []kcv.Row
	tables     []group
	optimistic bool          // whether absent headers are left unlocked until the commit
	unlocked   bool          // whether it is WriteUnlocked's
	maxWait    time.Duration // for a header, unless 0
	previous   lastCommit    // of this driver, from before the head was read

	headers []string         // by row; empty where absent
	guessed map[kcv.Row]bool // taken for absent, unread; nil unless the attempt guesses
	head    head             // as it was after the locks were taken, or as the cache has it
	out     statement
	sent    int   // bytes of it, before the commit
	failed  error // of a read made for the caller, who may have wrapped or dropped it
}

func (a *attempt) write(ctx context.Context, compute kcv.Compute) (kcv.Receipt, error) {
	if err := a.lock(ctx); err != nil {
		return kcv.Receipt{}, err
	}
	if a.head.stage == frozen {
		return kcv.Receipt{}, callerError{errFrozen}
	}
	plan, err := compute(a.headers, a.slices)
	if a.failed != nil {
		return kcv.Receipt{}, a.failed
	}
	// compute may have read a later head than this attempt has, and then the commit checks.
	passed := plan.After != kcv.Position{} && plan.After != a.head.Position && plan.After.Seq <= a.head.Seq
	if err == nil && (passed || plan.Epoch != 0 && plan.Epoch != a.head.epoch) {
		err = kcv.ErrEpoch
	}
	if err == nil && len(plan.Rows) > 0 {
		return a.commit(ctx, plan)
	}
	if err := a.confirmAbsent(ctx); err != nil {
		return kcv.Receipt{}, err
	}
	if err != nil {
		return kcv.Receipt{}, callerError{err}
	}
	a.cache.advance(a.head, a.head, nil, nil)
	return kcv.Receipt{Position: a.head.Position}, nil
}

func (a *attempt) lock(ctx context.Context) error {
	if !a.optimistic {
		if err := a.insertPlaceholders(ctx); err != nil {
			return err
		}
	}
	var stored string
	err := a.readHeaders(ctx, everyRow, true, func(n int, value sql.RawBytes) {
		if n == headCell {
			stored = string(value)
		} else {
			a.headers[n] = string(value)
		}
	})
	if err == nil {
		a.head, err = a.decodeHead(stored)
	}
	return err
}

func (a *attempt) insertPlaceholders(ctx context.Context) error {
	if a.maxWait > 0 { // an INSERT cannot be told to wait briefly
		if err := a.readHeaders(ctx, everyRow, true, func(int, sql.RawBytes) {}); err != nil {
			return err
		}
	}
	for _, g := range a.tables {
		placeholders := a.inserter(g.table, " ON DUPLICATE KEY UPDATE g_key = g_key")
		for _, i := range g.items {
			placeholders.add(ctx, a.rows[i].Key, "", "")
		}
		if err := placeholders.close(); err != nil {
			return err
		}
	}
	return nil
}

func everyRow(int) bool { return true }

// headerCells yields the headers of the rows that are wanted, as many at a time as one statement takes, with their table.
func (a *attempt) headerCells(wanted func(row int) bool) iter.Seq2[string, []address] {
	return func(yield func(string, []address) bool) {
		for _, g := range a.tables {
			cells := make([]address, 0, len(g.items))
			for _, i := range g.items {
				if wanted(i) {
					cells = append(cells, address{n: i, key: a.rows[i].Key})
				}
			}
			for chunk := range slices.Chunk(cells, maxCells) {
				if !yield(g.table, chunk) {
					return
				}
			}
		}
	}
}

// readHeaders reads the headers of the rows that are wanted, and then the log's head.
func (a *attempt) readHeaders(ctx context.Context, wanted func(row int) bool, lock bool, found func(n int, value sql.RawBytes)) error {
	send := func() error {
		statements := a.out.String()
		a.out = statement{make([]byte, 0, min(8*len(statements), packetBytes))} // about what the commit will take
		return eachCell(ctx, a.conn, statements, func(n int, _, value sql.RawBytes) { found(n, value) })
	}
	for table, cells := range a.headerCells(wanted) {
		if len(a.out.b) >= packetBytes {
			if err := send(); err != nil {
				return err
			}
		}
		if lock {
			a.out.next().selectWithin(a.maxWait, len(cells), a.mariaDB).cellFields(table, cells, a.mariaDB).sql(" FOR UPDATE")
		} else {
			a.out.next().selectCells(table, cells, a.mariaDB)
		}
	}
	a.out.next().selectHead(a.driver)
	return send()
}

// confirmAbsent does for an attempt that writes nothing what the inserts do for
// one that does. Within an epoch no header is deleted, so a row that is still absent
// was so all along.
func (a *attempt) confirmAbsent(ctx context.Context) error {
	if !a.optimistic || !slices.Contains(a.headers, "") {
		return nil
	}
	appeared := false
	err := a.readHeaders(ctx, func(i int) bool { return a.headers[i] == "" }, false, func(n int, value sql.RawBytes) {
		now, _ := parseHead(string(value))
		appeared = appeared || n != headCell || now.epoch != a.head.epoch
	})
	if err == nil && appeared {
		return errStale
	}
	return err
}

func (a *attempt) slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	results, _, err := readSlices(ctx, admitterOf(ctx), a.conn, a.selects(queries), queries)
	if err != nil {
		a.failed = err
	}
	return results, err
}

// release ends an attempt that did not commit, even one whose caller panicked.
func (a *attempt) release() {
	if a.conn != nil {
		rollback(a.conn)
	}
}

// rollback ends a connection's transaction and gives it back to its pool.
func rollback(conn *sqlx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		discard(conn)
	}
	_ = conn.Close() // fails only if it is closed already
}
