package system

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/bench/internal/gen"
)

const bothLinks = " WHERE (type = ? AND id1 = ? AND id2 = ?) OR (type = ? AND id1 = ? AND id2 = ?)"

var (
	insertNodes = shape{head: "INSERT INTO nodes (id, data) VALUES ", part: "(?, ?)", between: ","}
	updateNode  = shape{head: "UPDATE nodes SET data = ?, version = version + 1 WHERE id = ?"}
	deleteNode  = shape{head: "DELETE FROM nodes WHERE id = ?"}

	// The version makes every overwrite a change, so a row counts as affected once if it is
	// new and twice if it is not.
	upsertLinks = shape{
		head: "INSERT INTO links (type, id1, id2, time, data) VALUES ", part: "(?, ?, ?, ?, ?)", between: ",",
		tail: " AS new ON DUPLICATE KEY UPDATE time = new.time, data = new.data, version = links.version + 1",
	}
	updateLinks = shape{head: "UPDATE links FORCE INDEX (PRIMARY) SET time = ?, data = ?, version = version + 1" + bothLinks}
	deleteLinks = shape{head: "DELETE /*+ INDEX(links PRIMARY) */ FROM links" + bothLinks}
	lockLink    = shape{head: "SELECT time, data FROM links WHERE type = ? AND id1 = ? AND id2 = ? FOR UPDATE"}

	raiseCounts = shape{
		head: "INSERT INTO counts (type, id, count) VALUES ", part: "(?, ?, ?)", between: ",",
		tail: " AS new ON DUPLICATE KEY UPDATE count = counts.count + new.count",
	}
)

// write needs no BEGIN and COMMIT for what one statement can do.
func (m *MySQL) write(ctx context.Context, op gen.Op) (err error) {
	alone, halves := session{m: m}, op.Edge().Halves()
	switch op.Kind {
	case gen.Add:
		return m.add(ctx, []gen.Edge{op.Edge()})
	case gen.Delete:
		return m.transact(ctx, func(s session) error { return s.remove(ctx, halves) })
	case gen.ChangeType:
		return m.transact(ctx, func(s session) error { return s.retype(ctx, op.Edge()) })
	case gen.Update:
		_, err = alone.exec(ctx, updateLinks, append([]any{op.Time, op.Data}, linkKeys(halves)...))
	case gen.AddObject:
		_, err = alone.exec(ctx, insertNodes.times(1), []any{op.ID, op.Data})
	case gen.UpdateObject:
		_, err = alone.exec(ctx, updateNode, []any{op.Data, op.ID})
	case gen.DeleteObject:
		_, err = alone.exec(ctx, deleteNode, []any{op.ID})
	default:
		err = fmt.Errorf("%s is not a write", op.Kind)
	}
	return err
}

var errSomeExist = errors.New("some of the edges exist")

// add writes edges in one transaction. If some exist, which is rare, it cannot tell whose
// counts to raise, and writes them one by one.
func (m *MySQL) add(ctx context.Context, edges []gen.Edge) error {
	commit := func(edges []gen.Edge) error {
		return m.transact(ctx, func(s session) error { return s.insert(ctx, halvesOf(edges)) })
	}
	if err := commit(edges); !errors.Is(err, errSomeExist) {
		return err
	}
	for one := range slices.Chunk(edges, 1) {
		if err := commit(one); err != nil {
			return err
		}
	}
	return nil
}

// session runs statements in a transaction or, with none, each on its own.
type session struct {
	m  *MySQL
	tx *sql.Tx
}

// transact tries again after a deadlock. Only a change of type, or the lock on a deleted link, can cause one:
// otherwise links and then counts are locked, each in key order. Counts go last because they are what writers wait for.
func (m *MySQL) transact(ctx context.Context, run func(session) error) error {
	const deadlock, attempts = 1213, 5
	m.transactions <- struct{}{}
	defer func() { <-m.transactions }()
	for attempt := 1; ; attempt++ {
		tx, err := m.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err = run(session{m, tx}); err == nil {
			return tx.Commit()
		}
		_ = tx.Rollback() // the error in hand says more
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); !ok || refusal.Number != deadlock || attempt == attempts {
			return err
		}
	}
}

// statement returns one that is closed with the pool or with the transaction.
func (s session) statement(ctx context.Context, of shape) (*sql.Stmt, error) {
	stmt, err := s.m.prepare(ctx, of)
	if err != nil || s.tx == nil {
		return stmt, err
	}
	return s.tx.StmtContext(ctx, stmt), nil
}

func (s session) exec(ctx context.Context, of shape, args []any) (affected int64, err error) {
	stmt, err := s.statement(ctx, of) //nolint:sqlclosecheck // see statement
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s session) insert(ctx context.Context, halves []gen.Half) error {
	switch affected, err := s.exec(ctx, upsertLinks.times(len(halves)), linkRows(halves)); {
	case err != nil:
		return err
	case affected == int64(len(halves)):
		return s.count(ctx, countRows(halves, 1))
	case len(halves) > 2:
		return errSomeExist
	}
	return nil
}

func (s session) remove(ctx context.Context, halves [2]gen.Half) error {
	if affected, err := s.exec(ctx, deleteLinks, linkKeys(halves)); err != nil || affected == 0 {
		return err
	}
	return s.count(ctx, countRows(halves[:], -1))
}

func (s session) retype(ctx context.Context, e gen.Edge) error {
	lock, err := s.statement(ctx, lockLink) //nolint:sqlclosecheck // see statement
	if err != nil {
		return err
	}
	switch err := lock.QueryRowContext(ctx, linkKeys(e.Halves())[:3]...).Scan(&e.Time, &e.Data); {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	halves := e.Halves()
	if err := s.remove(ctx, halves); err != nil {
		return err
	}
	for i := range halves {
		halves[i].List = halves[i].Retype()
	}
	return s.insert(ctx, halves[:])
}

func (s session) count(ctx context.Context, rows []any) error {
	_, err := s.exec(ctx, raiseCounts.times(len(rows)/3), rows)
	return err
}

// halvesOf returns the edges and their inverses in key order.
func halvesOf(edges []gen.Edge) (halves []gen.Half) {
	for _, e := range edges {
		both := e.Halves()
		halves = append(halves, both[:]...)
	}
	slices.SortFunc(halves, func(a, b gen.Half) int {
		return cmp.Or(cmp.Compare(linkType(a.List), linkType(b.List)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Peer, b.Peer))
	})
	return halves
}

func linkKeys(halves [2]gen.Half) (args []any) {
	for _, h := range halves {
		args = append(args, linkType(h.List), h.ID, h.Peer)
	}
	return args
}

func linkRows(halves []gen.Half) (args []any) {
	for _, h := range halves {
		args = append(args, linkType(h.List), h.ID, h.Peer, h.Time, h.Data)
	}
	return args
}

// countRows returns the arguments of raiseCounts for halves in key order, each of which changes its list's count by step.
func countRows(halves []gen.Half, step int) (args []any) {
	change := 0
	for i, h := range halves {
		change += step
		if i+1 == len(halves) || halves[i+1].List != h.List {
			args, change = append(args, linkType(h.List), h.ID, change), 0
		}
	}
	return args
}
