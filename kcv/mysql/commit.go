package mysql

import (
	"cmp"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/kcv"
)

const overwrite = " ON DUPLICATE KEY UPDATE g_value = VALUES(g_value)"

func (a *attempt) commit(ctx context.Context, plan kcv.Plan) (kcv.Receipt, error) {
	plans := make([]*kcv.RowPlan, len(a.rows))
	for i := range plan.Rows {
		plans[plan.Rows[i].Index] = &plan.Rows[i]
	}
	a.out.b = slices.Grow(a.out.b, min(literalBytes(a.rows, plan), packetBytes))
	for _, g := range a.tables {
		if err := a.writeTable(ctx, g, plans); err != nil {
			return kcv.Receipt{}, err
		}
	}
	id, err := a.commitID(ctx)
	if err != nil {
		return kcv.Receipt{}, err
	}
	next := a.head
	next.Seq++
	next.Commit = id
	if plan.NextEpoch {
		next.epoch++
	}
	at := next.Position
	if a.head.stage == capturing {
		if _, err := a.insertParts(ctx, captureKey(a.head.move, at.Commit), "", capture(a.rows, plan)); err != nil {
			return kcv.Receipt{}, err
		}
	}
	if err := a.appendRecord(ctx, plan, next); err != nil {
		return kcv.Receipt{}, err
	}
	if err := ctx.Err(); err != nil {
		return kcv.Receipt{}, err
	}
	// Once sent, the commit is seen through: hanging up would leave it in doubt.
	ctx = context.WithoutCancel(ctx)
	sent := false
	err = a.conn.Raw(func(any) error {
		sent = true
		defer time.AfterFunc(a.commitTimeout(), a.session.sever).Stop()
		result, err := a.session.ExecContext(ctx, a.out.String(), nil)
		if err == nil && !a.unlocked { // the statements end: take a position, append, commit
			ids := result.(mysql.Result).AllLastInsertIds()
			at.Seq = uint64(ids[len(ids)-3])
		}
		return err
	})
	switch {
	case err == nil:
		_ = a.conn.Close() // gives it back to the pool, which cannot fail
		a.conn = nil
	case number(err) == errNullValue: // the next attempt sees whether the epoch changed, or the state
		return kcv.Receipt{}, errStale
	case !sent, errors.Is(err, sqldriver.ErrBadConn), a.refused(ctx, err):
		return kcv.Receipt{}, err
	default:
		discard(a.conn)
		a.conn = nil
		if at.Seq, err = a.resolveLostCommit(ctx, at.Commit, err); err != nil {
			return kcv.Receipt{}, err
		}
	}
	a.series.committed(a.session.term, at)
	before := a.head
	if at != next.Position { // others have committed since the head was read
		before = head{}
		next.Position = at
	}
	a.cache.advance(before, next, a.rows, plan.Rows)
	return kcv.Receipt{Position: at, Previous: before.Position}, nil
}

// literalBytes returns about the length of the SQL that writes a plan.
func literalBytes(rows []kcv.Row, plan kcv.Plan) int {
	n := 512 + len(plan.Record)
	for _, p := range plan.Rows {
		overhead := len(rows[p.Index].Key) + 8
		n += overhead + len(p.Header)
		for _, e := range p.Put {
			n += overhead + len(e.Column) + len(e.Value)
		}
	}
	return 2 * n
}

// commitTimeout bounds the wait for a server that holds a commit up, since every other write waits too.
func (a *attempt) commitTimeout() time.Duration {
	const bytesPerSecond = 4 << 20
	return time.Duration(2*stuckSeconds+a.sent/bytesPerSecond) * time.Second
}

// refused reports whether the error of a commit proves that it did not happen.
func (a *attempt) refused(ctx context.Context, err error) bool {
	// A member that is expelled from its group rolls back too, though the others may have the commit.
	if number(err) == errGroupRollback {
		_, outside := a.readHead(ctx, a.conn)
		return outside == nil
	}
	return classOf(err) == collided || classOf(err) == readOnly
}

func (a *attempt) writeTable(ctx context.Context, g group, plans []*kcv.RowPlan) error {
	// An absent row that is only read is claimed too, or it could be made meanwhile.
	unclaimed := func(i int) bool { return a.optimistic && a.headers[i] == "" || a.guessed[a.rows[i]] }
	claims := a.inserter(g.table, "")
	for _, i := range g.items {
		if unclaimed(i) {
			claims.add(ctx, a.rows[i].Key, "", cmp.Or(plans[i], &kcv.RowPlan{}).Header)
		}
	}
	if err := claims.close(); err != nil {
		return err
	}
	var deletes []address
	puts := a.inserter(g.table, overwrite)
	for _, i := range g.items {
		key := a.rows[i].Key
		p := plans[i]
		if p == nil {
			if a.headers[i] == "" {
				deletes = append(deletes, address{key: key})
			}
			continue
		}
		if p.Header == "" {
			deletes = append(deletes, address{key: key})
		} else if !unclaimed(i) {
			puts.add(ctx, key, "", p.Header)
		}
		for _, e := range p.Put {
			puts.add(ctx, key, e.Column, e.Value)
		}
		for _, column := range p.Delete {
			deletes = append(deletes, address{key: key, column: column})
		}
	}
	if err := puts.close(); err != nil {
		return err
	}
	return a.deleteCells(ctx, g.table, deletes)
}

func (a *attempt) deleteCells(ctx context.Context, table string, cells []address) error {
	for chunk := range slices.Chunk(cells, maxCells) {
		if err := a.makeRoom(ctx); err != nil {
			return err
		}
		a.out.next().sql("DELETE t").fromCells(table, chunk, a.mariaDB)
	}
	return nil
}

// insertParts stores a text of any length in the log's table, in numbered columns.
func (a *attempt) insertParts(ctx context.Context, key, prefix, text string) (parts int, _ error) {
	rows := a.inserter(a.log, "")
	for ; text != ""; parts++ {
		n := min(len(text), partBytes)
		rows.add(ctx, key, prefix+bigEndian(uint64(parts)), text[:n])
		text = text[n:]
	}
	return parts, rows.close()
}

// appendRecord adds the statements that take the next position, write the record
// and commit. They travel together, so that only holdHead ever holds the log's head
// between round trips. A wrong epoch, position or state makes a NULL, which stops them. So does
// a demotion, which read_only alone would not hold a privileged user to.
func (a *attempt) appendRecord(ctx context.Context, plan kcv.Plan, next head) (err error) {
	commit := next.Commit
	body := plan.Record
	parts := 0
	if len(body) > partBytes {
		if parts, err = a.insertParts(ctx, "p", bigEndian(commit), body); err != nil {
			return err
		}
		body = ""
	}
	if err := a.makeRoom(ctx); err != nil {
		return err
	}
	if plan.Recheck != nil && !a.optimistic && !a.unlocked {
		if plan.After, err = a.holdHead(ctx, plan); err != nil {
			return err
		}
	}
	if a.unlocked { // the whole head is known, so one statement does both
		s := a.out.next().insertInto(a.log).cell("h", "", next.encode()).sql(",")
		s.cell("r", bigEndian(next.Seq)+stamp(commit, plan.Time, parts), body)
		s.sql(" ON DUPLICATE KEY UPDATE g_value = IF(", isWritable, " AND g_value = ").bytes(a.head.encode()).sql(",").bytes(next.encode())
		s.sql(", NULL)").next().sql("COMMIT")
		return nil
	}
	plusOne := func(field string) string { return "CAST(CONV(HEX(" + field + "), 16, 10) AS UNSIGNED) + 1" }
	eightBytes := func(number string) string { return "UNHEX(LPAD(HEX(" + number + "), 16, '0'))" }
	const seq, epoch, log = "LEFT(g_value, 8)", "MID(g_value, 17, 8)", "MID(g_value, 25)"

	s := a.out.next().sql("UPDATE ", a.log, " SET g_value = CONCAT(", eightBytes("LAST_INSERT_ID("+plusOne(seq)+")"), ",")
	s.bytes(bigEndian(commit))
	if plan.NextEpoch {
		s.sql(",", eightBytes(plusOne(epoch)), ",", log, ")")
	} else {
		s.sql(",", epoch, ",", log, ")")
	}
	s.sql(" WHERE g_key = 'h' AND g_column = '' AND ", isWritable, " AND MID(g_value, 33) = ").bytes(a.head.state.encode())
	if plan.Epoch != 0 {
		s.sql(" AND ", epoch, " = ").bytes(bigEndian(plan.Epoch))
	}
	if plan.After != (kcv.Position{}) {
		s.sql(" AND LEFT(g_value, 16) = ").bytes(bigEndian(plan.After.Seq) + bigEndian(plan.After.Commit))
	}
	s.next().insertInto(a.log).sql("('r', IF(ROW_COUNT() = 1, CONCAT(", eightBytes("LAST_INSERT_ID()"), ",")
	s.bytes(stamp(commit, plan.Time, parts))
	s.sql("), NULL),").bytes(body).sql(")").next().sql("COMMIT")
	return nil
}

// maxHeadHeld bounds how long holdHead keeps other writers waiting for its caller.
const maxHeadHeld = 500 * time.Millisecond

// holdHead is for a plan with a Recheck that has failed once. Other writers may never pause for as long as its statements take,
// so it sends those, and then locks the log's head for the last look. It returns the position that the commit must follow.
func (a *attempt) holdHead(ctx context.Context, plan kcv.Plan) (kcv.Position, error) {
	if len(a.out.b) > 0 {
		if err := a.flush(ctx); err != nil {
			return kcv.Position{}, err
		}
	}
	at, err := plan.Recheck(ctx) // which leaves little to read under the lock
	if err == nil {
		lock := new(statement).selectCells(a.log, []address{{key: "h"}}, a.mariaDB).sql(" FOR UPDATE")
		if err := eachCell(ctx, a.conn, lock.String(), func(int, sql.RawBytes, sql.RawBytes) {}); err != nil {
			return at, err
		}
		brief, cancel := context.WithTimeout(ctx, maxHeadHeld)
		defer cancel()
		at, err = plan.Recheck(brief)
	}
	if err != nil { // the next attempt's compute finds out why
		return at, errStale
	}
	return at, nil
}

// makeRoom sends the statements gathered so far if they fill a packet.
func (a *attempt) makeRoom(ctx context.Context) error {
	if len(a.out.b) < packetBytes {
		return nil
	}
	return a.flush(ctx)
}

func (a *attempt) flush(ctx context.Context) error {
	_, err := a.conn.ExecContext(ctx, a.out.String())
	a.sent += len(a.out.b)
	a.out.b = a.out.b[:0] // the driver keeps nothing of a statement
	return err
}

// inserter writes cells as multi-row INSERT statements of bounded size.
type inserter struct {
	a             *attempt
	table, suffix string
	open          bool
	err           error
}

func (a *attempt) inserter(table, suffix string) inserter {
	return inserter{a: a, table: table, suffix: suffix}
}

func (in *inserter) add(ctx context.Context, key, column, value string) {
	if in.err == nil && len(in.a.out.b) >= packetBytes {
		in.err = cmp.Or(in.close(), in.a.makeRoom(ctx))
	}
	if in.err != nil {
		return
	}
	if in.open {
		in.a.out.sql(",")
	} else {
		in.a.out.next().insertInto(in.table)
	}
	in.open = true
	in.a.out.cell(key, column, value)
}

// close ends the last statement, and returns the first error of any add.
func (in *inserter) close() error {
	if in.open {
		in.a.out.sql(in.suffix)
	}
	in.open = false
	return in.err
}
