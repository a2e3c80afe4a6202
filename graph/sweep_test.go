package graph

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// sweepAt sweeps, due or not.
func (p process) sweepAt(now time.Time) {
	p.t.Helper()
	ok(p.t, p.runner.Sweep(p.t.Context(), p.sweepState(), now))
}

func (p process) sweepState() jobs.SweepState {
	p.t.Helper()
	s, err := p.runner.ReadSweep(p.t.Context())
	ok(p.t, err)
	return s
}

func (p process) tombstones() int {
	return len(p.cellsWith(func(store string, c kcv.Cell) bool {
		it, isTombstone := snapshot.TombstoneIn(c)
		return store == layout.EdgeStore && isTombstone && !it.List.Incoming() // a check holds the other copy to it
	}))
}

// leaveExpiredTombstones writes as if it were a day earlier.
func (p process) leaveExpiredTombstones(n int) {
	t := Transaction{Ops: numbered(n, func(i int) Op { return DeleteEdge{From: "a", Type: "follows", To: fmt.Sprint("b", i)} })}.prepare()
	t.Now = time.Now().Add(-24 * time.Hour).UnixMicro()
	ok(p.t, p.router.Submit(p.t.Context(), t)[0].Err)
}

func TestAProcessThatStartsTakesUpASweepThatIsDue(t *testing.T) {
	a, _ := twoProcesses(t)
	a.leaveExpiredTombstones(3)
	a.do(internal(func(d *engine.Draft) (Effect, error) { // as the last release leaves a store
		d.Row(engine.SweepRow).SetData("")
		return Effect{}, nil
	}))
	next := a.watcher(kcv.Token{})
	startProcess(t, a.url)
	for marks := 0; a.tombstones() > 0; marks++ {
		next()
		if marks > 30 {
			t.Fatal("the new process does not sweep")
		}
	}
}

func TestSweepIsDoneOnceForAllProcesses(t *testing.T) {
	a, b := twoProcesses(t)
	a.leaveExpiredTombstones(3)
	b.runner.SweepIfDue(t.Context(), time.Now())
	prints(t, a.tombstones(), "3")

	before := a.sweepState()
	a.runner.SweepIfDue(t.Context(), before.Due)
	prints(t, a.tombstones(), "0")
	refused(t, b.runner.Sweep(t.Context(), before, before.Due), jobs.ErrSweepMoved)

	a.leaveExpiredTombstones(3)
	prints(t, b.runner.SweepIfDue(t.Context(), time.Now()) > engine.SweepInterval/2, "true")
	prints(t, a.tombstones(), "3")
}

func TestSweepGoesOnWhereAnotherProcessStopped(t *testing.T) {
	a, b := twoProcesses(t)
	a.leaveExpiredTombstones(jobs.StepOps + 5)
	ctx, die := context.WithCancel(t.Context())
	stop := a.db().Notify(func(kcv.Record) { die() })
	refused(t, a.runner.Sweep(ctx, a.sweepState(), time.Now()), context.Canceled)
	stop()
	left := b.sweepState()
	prints(t, fmt.Sprint(a.tombstones(), len(left.Column) > 0), "5 true")

	b.runner.SweepIfDue(t.Context(), left.Due)
	prints(t, a.tombstones(), "0")
}
