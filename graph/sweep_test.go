package graph

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// sweepAt sweeps, due or not.
func (p process) sweepAt(now time.Time) {
	p.t.Helper()
	ok(p.t, p.sweep(p.t.Context(), p.sweepState(), now))
}

func (p process) sweepState() sweepState {
	p.t.Helper()
	s, err := p.readSweep(p.t.Context())
	ok(p.t, err)
	return s
}

func (p process) tombstones() int {
	return len(p.cellsWith(func(store string, c kcv.Cell) bool {
		return store == layout.EdgeStore && strings.HasPrefix(c.Column, layout.TombstoneColumn(""))
	}))
}

// leaveExpiredTombstones writes as if it were a day earlier.
func (p process) leaveExpiredTombstones(n int) {
	t := newTransaction(Transaction{Ops: numbered(n, func(i int) Op { return DeleteEdge{From: "a", Type: "follows", To: fmt.Sprint(i)} })})
	t.now = time.Now().Add(-24 * time.Hour).UnixMicro()
	ok(p.t, p.submit(p.t.Context(), t)[0].Err)
}

func TestAProcessThatStartsTakesUpASweepThatIsDue(t *testing.T) {
	a, _ := twoProcesses(t)
	a.leaveExpiredTombstones(3)
	a.do(internal(func(d *draft) (Effect, error) { // as the last release leaves a store
		d.setData(d.row(sweepRow), "")
		return Effect{}, nil
	}))
	next := a.watcher(kcv.Token{})
	startProcess(t, a.url)
	for marks := 0; a.tombstones() > 0; marks++ {
		if next(); marks > 30 {
			t.Fatal("the new process does not sweep")
		}
	}
}

func TestSweepIsDoneOnceForAllProcesses(t *testing.T) {
	a, b := twoProcesses(t)
	a.leaveExpiredTombstones(3)
	b.sweepIfDue(t.Context(), time.Now())
	prints(t, a.tombstones(), "3")

	before := a.sweepState()
	a.sweepIfDue(t.Context(), before.Due)
	prints(t, a.tombstones(), "0")
	refused(t, b.sweep(t.Context(), before, before.Due), errSweepMoved)

	a.leaveExpiredTombstones(3)
	prints(t, b.sweepIfDue(t.Context(), time.Now()) > sweepPause/2, "true")
	prints(t, a.tombstones(), "3")
}

func TestSweepGoesOnWhereAnotherProcessStopped(t *testing.T) {
	a, b := twoProcesses(t)
	a.leaveExpiredTombstones(stepOps + 5)
	ctx, die := context.WithCancel(t.Context())
	stop := a.db.Notify(func(kcv.Record) { die() })
	refused(t, a.sweep(ctx, a.sweepState(), time.Now()), context.Canceled)
	stop()
	left := b.sweepState()
	prints(t, fmt.Sprint(a.tombstones(), len(left.Column) > 0), "5 true")

	b.sweepIfDue(t.Context(), left.Due)
	prints(t, a.tombstones(), "0")
}
