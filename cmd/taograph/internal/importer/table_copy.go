package importer

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

// commitGrace lets the commits that are in the binary log become visible.
const commitGrace = time.Second

// Copy copies the rows that an earlier run has not. If the table is to be followed, it reads them in short
// statements, and Follow makes up for what changes meanwhile. Otherwise it reads one snapshot.
func (t *Table) Copy(ctx context.Context, toFollow bool) (s Summary, err error) {
	t.displaces = toFollow
	if needed, err := t.beginCopy(ctx, toFollow); err != nil || !needed {
		return s, err
	}
	var from oldtable.Querier = t.source.DB
	if !toFollow {
		snapshot, err := t.source.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
		if err != nil {
			return s, t.source.Explain(err)
		}
		defer func() { _ = snapshot.Rollback() }() // it holds no writes
		from = snapshot
	}
	s, done, err := t.copyWhole(ctx, from)
	if !done && err == nil {
		s, err = t.copyInBatches(ctx, from)
	}
	if err != nil {
		return s, fmt.Errorf("%w (run the import again to go on from there)", err)
	}
	t.state.Table, t.state.Key, t.state.Copied = "", nil, true
	return s, t.save(ctx, true)
}

func (t *Table) copyInBatches(ctx context.Context, from oldtable.Querier) (s Summary, _ error) {
	c := copier{Table: t}
	defer c.newest.close()
	err := t.scan(ctx, from, t.state.Table, t.state.Key, func(table *oldtable.Table, rows []oldtable.Row) error {
		if err := c.copy(ctx, rows); err != nil {
			return err
		}
		s = Summary{s.Rows + int64(len(rows)), t.created}
		t.state.Table, t.state.Key = table.String(), rows[len(rows)-1].Key()
		t.Progress(s.Rows)
		return t.save(ctx, false)
	})
	return s, err
}

// beginCopy saves the checkpoint that the copy starts from, and reports whether there is anything to copy.
func (t *Table) beginCopy(ctx context.Context, toFollow bool) (needed bool, _ error) {
	now, err := t.source.Now(ctx)
	if err != nil {
		return false, err
	}
	log, cannotFollow := t.checkLog(ctx, toFollow)
	if errors.Is(cannotFollow, binlog.ErrIncomplete) && t.findState(ctx) == nil {
		cannotFollow = t.dropPosition(ctx, cannotFollow)
	}
	if toFollow && cannotFollow != nil {
		return false, cannotFollow
	}
	if err = t.declare(ctx, true); err == nil {
		err = t.loadState(ctx)
	}
	if err != nil {
		return false, err
	}
	begun, placed := t.state.Copied || t.state.Table != "", t.state.Position != binlog.Position{}
	if toFollow && t.state.Copied && placed {
		return false, t.save(ctx, true)
	}
	if err := t.refuseAfterCutOver(ctx, "a copy"); err != nil {
		return false, err
	}
	if err := t.readOthers(ctx); err != nil {
		return false, err
	}
	switch {
	case toFollow && begun && !placed:
		return false, fault.Conflict.Errorf("the binary log could not be read when the table was copied, " +
			"or has lacked its changes since, " +
			"so there is no place to follow from: give --restart, and then run it with --repair")
	case toFollow && len(t.foreign) > 0 && len(log.cascades.Parents()) > 0:
		return false, t.errForeignCascade(log.cascades)
	case t.state.Table != "" && t.spools():
		t.Notify("the copy that was cut off starts again, since no index finds the other rows of a pair")
		t.state.Table, t.state.Key = "", nil
	case t.state.Table != "":
		t.Notify("going on with the copy of " + t.state.Table + " that was cut off")
	case !begun && !placed:
		t.state.Position = log.End
		if log.cascades != nil {
			t.state.Parents = log.cascades.Ordinals()
		}
	}
	t.state.Began, t.state.Copied = now, false
	if t.state.Position != (binlog.Position{}) {
		time.Sleep(commitGrace)
	}
	return true, t.save(ctx, true)
}

// checkLog returns the state of the binary log. With thorough, it makes sure that that can be followed.
func (t *Table) checkLog(ctx context.Context, thorough bool) (log followable, err error) {
	if !thorough {
		if log.Status, err = binlog.Current(ctx, t.source); err == nil {
			log.cascades, _ = t.source.Cascades(ctx, log.IsReplica) // which only a later follower needs, and refuses
		}
		return log, err
	}
	if log, err = t.followable(ctx); err != nil {
		return log, err
	}
	r, err := binlog.Open(ctx, t.source, log.End, binlog.Options{})
	if err != nil {
		return log, err
	}
	r.Close()
	return log, t.source.Indexed()
}

// mayRepeat reports whether an edge can have several rows.
func (t *Table) mayRepeat() bool { return !t.source.Unique() || t.symmetric || len(t.siblings) > 0 }

// spools reports whether a copy must remember its rows to know which of an edge's is the newest.
func (t *Table) spools() bool { return t.mayRepeat() && t.source.Indexed() != nil }

// copier leaves each edge as its newest row, in whatever order the rows come.
type copier struct {
	*Table
	newest spool[*spooledRow]
}

type spooledRow struct {
	Time  time.Time
	Props string
}

func (c *copier) copy(ctx context.Context, rows []oldtable.Row) (err error) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r oldtable.Row) bool { return !r.Live() })
	if c.spools() {
		if rows, err = c.dropOlder(rows); err != nil {
			return err
		}
	}
	calls := make([]tao.Call, len(rows))
	for i, r := range rows {
		calls[i] = c.write(r.Pair, &rows[i], c.state.Began)
	}
	results, err := c.store(ctx, calls)
	if err != nil || !c.mayRepeat() || c.spools() {
		return err
	}
	// Only a row that met an edge can have overwritten a newer one, so a first copy of distinct pairs looks nothing up.
	overwriting := map[oldtable.Pair]oldtable.Row{}
	for i, r := range rows {
		if !results[i].Created {
			overwriting[c.edgeOf(r.Pair)] = r
		}
	}
	found, err := c.look(ctx, slices.Collect(maps.Keys(overwriting)), false)
	if err != nil {
		return err
	}
	calls = calls[:0]
	for edge, written := range overwriting {
		if newest := cmp.Or(oldtable.Newest(found.Rows[edge]), &written); newest.Compare(written) > 0 {
			calls = append(calls, c.write(edge, newest, c.state.Began))
		}
	}
	_, err = c.store(ctx, calls)
	return err
}

// dropOlder leaves out each row that is older than an earlier one of its edge.
func (c *copier) dropOlder(rows []oldtable.Row) (kept []oldtable.Row, _ error) {
	for _, r := range rows {
		edge := c.edgeOf(r.Pair)
		key := join(edge.From, edge.To)
		earlier, err := c.newest.get(key)
		if err != nil {
			return nil, err
		}
		if earlier != nil && r.Compare(oldtable.Row{Time: earlier.Time, Props: tao.Props(earlier.Props)}) <= 0 {
			continue
		}
		if err := c.newest.put(key, &spooledRow{r.Time, string(r.Props)}); err != nil {
			return nil, err
		}
		kept = append(kept, r)
	}
	return kept, nil
}
