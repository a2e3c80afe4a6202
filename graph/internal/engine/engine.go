// Package engine works out what a group of transactions changes. It commits nothing itself.
//
// What a write must lock and read depends on what it finds: the old index entry of a vertex, say. So an
// [Op] never waits for the database. It is a function of a read set, which holds what has been read so
// far, and it writes to a [Draft]:
//
//  1. The group runs on a new Draft. An Op that asks for something unread gets an empty answer, and the
//     read set notes the question.
//  2. All that was noted is read at once.
//  3. The group runs again, on another Draft, until a run asks for nothing new.
//
// Without locks, the read set also has at once whatever the database's writer has cached, so one run is often enough.
//
// Only the last run counts: its outcomes are the transactions', and its Draft becomes the batch. So an Op
// must bear being run many times, at first on rows that look empty, and must change nothing but the Draft.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Engine runs transactions in one of a graph's databases.
type Engine struct {
	Database int
	Graph    Graph
	Log      *slog.Logger
	Clock    clockwork.Clock
}

// Graph gives an Engine what it reads without locks, which may lie in other databases.
type Graph interface {
	// Rows reads all the databases of a schema as if they were one.
	Rows(*types.Set) kcv.Reader
}

// Bounds keeps a group short, by giving some of its transactions a [Delay]. The zero Bounds leaves none out.
type Bounds struct {
	// Work, unless 0, ends the group with the transaction that passes it. It is about the bytes that a run makes,
	// with 1 KiB for each row.
	Work int
	// TransactionWork, unless 0, sets aside a transaction that passes it alone.
	TransactionWork int
	// Held sets aside the transactions that need one of these rows.
	Held map[kcv.Row]bool
}

// Group is some transactions that run in order under one schema, with all that they have read.
type Group struct {
	// Retired, unless nil, joins this group to earlier ones whose commit will make them all in one run. For
	// each list, it has a version at or above that of every edge that has left. Solve brings it up to date.
	Retired map[kcv.Row]uint64
	// Bounds says which of the transactions are to be left out.
	Bounds Bounds

	engine       *Engine
	schema       *types.Set
	transactions []*Transaction
	reads        readSet
	// now is the same in all the runs of one attempt. An Op that reads from a cut-off would otherwise ask anew in each.
	now int64
}

// NewGroup returns a Group that has read nothing yet.
func (e *Engine) NewGroup(set *types.Set, transactions ...*Transaction) *Group {
	for _, t := range transactions {
		t.Delay = NoDelay
	}
	return &Group{engine: e, schema: set, transactions: transactions, reads: newReadSet(2 * len(transactions))}
}

// Plan makes the first run, with nothing read, and returns the rows that it shows must be locked.
func (g *Group) Plan(ctx context.Context) ([]kcv.Row, error) {
	g.now = g.engine.Clock.Now().UnixMicro()
	if _, err := g.run(); errors.Is(err, ErrTooMuchWork) { // any other error may come of what is unread
		return nil, err
	}
	if err := g.fetchUnlocked(ctx); err != nil {
		return nil, err
	}
	return g.reads.wantedHeaders, nil
}

// Empty reports whether the runs so far have left out every transaction.
func (g *Group) Empty() bool {
	return !slices.ContainsFunc(g.transactions, func(t *Transaction) bool { return t.Delay == NoDelay })
}

// Invalidate has all that was read under locks read again, for an attempt that takes them anew.
func (g *Group) Invalidate() { g.reads.invalidate() }

// maxRuns bounds a group whose transactions each find out what the next must read.
const maxRuns = 64

// Solve runs the group until it has read all that it needs from rows. It gives each transaction its
// outcome, and returns the changes of those that succeeded. An error is the whole group's.
func (g *Group) Solve(ctx context.Context, rows layout.Reader) (kcv.Batch, error) {
	g.now = g.engine.Clock.Now().UnixMicro()
	for range maxRuns {
		if err := g.reads.fetch(ctx, rows); err != nil {
			return kcv.Batch{}, err
		}
		if err := g.fetchUnlocked(ctx); err != nil {
			return kcv.Batch{}, err
		}
		batch, err := g.run()
		if errors.Is(err, ErrTooMuchWork) || g.reads.complete() && (err != nil || g.recheck(ctx, &batch)) {
			return batch, err
		}
	}
	return kcv.Batch{}, fault.Conflict.Errorf("the write still needed more rows after %d rounds: split it", maxRuns)
}

// recheck calls each transaction's Recheck, and ties the batch to the earliest of their positions. It reports whether all
// passed: if not, the group must run again without those that failed.
func (g *Group) recheck(ctx context.Context, batch *kcv.Batch) (passed bool) {
	passed = true
	for t := range g.toRecheck {
		var at kcv.Position
		at, t.refusal = t.Recheck(ctx)
		passed = passed && t.refusal == nil
		batch.After, batch.Recheck = earlier(batch.After, at), g.recheckAgain
	}
	return passed
}

// recheckAgain is the batch's Recheck. It refuses nobody, since its time may be short: the group's next run does.
func (g *Group) recheckAgain(ctx context.Context) (after kcv.Position, _ error) {
	for t := range g.toRecheck {
		at, err := t.Recheck(ctx)
		if err != nil {
			return after, err
		}
		after = earlier(after, at)
	}
	return after, nil
}

func (g *Group) toRecheck(yield func(*Transaction) bool) {
	for _, t := range g.transactions {
		if t.Recheck != nil && t.refusal == nil && t.Delay == NoDelay && !yield(t) {
			return
		}
	}
}

// earlier takes the zero position for none.
func earlier(a, b kcv.Position) kcv.Position {
	if a == (kcv.Position{}) || b.Seq < a.Seq {
		return b
	}
	return a
}

// SolveUnlocked is Solve for a group that has not run yet. What the view has cached takes no further run.
func (g *Group) SolveUnlocked(ctx context.Context, view *kcv.View) (kcv.Batch, error) {
	g.reads.view = view
	g.reads.marksInView = g.engine.Database == 0
	return g.Solve(ctx, view)
}

func (g *Group) fetchUnlocked(ctx context.Context) error {
	return g.reads.fetchUnlocked(ctx, g.engine.Graph, g.schema)
}

// DryRun returns what some Ops would change in rows, which need not be locked.
func (e *Engine) DryRun(ctx context.Context, set *types.Set, rows layout.Reader, ops []Op) (kcv.Batch, error) {
	if len(ops) == 0 {
		return kcv.Batch{}, nil
	}
	return e.NewGroup(set, &Transaction{Ops: ops, Tentative: true}).Solve(ctx, rows)
}

// run runs the group once, on what has been read.
func (g *Group) run() (_ kcv.Batch, err error) {
	defer func() { // nothing has been written, so a bug need cost only the transaction that met it
		if cause := recover(); cause != nil {
			g.engine.Log.Error("a write panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fault.Internal.Errorf("the write hit a bug, which the log describes")
		}
	}()
	d, setAside := g.apply()
	for setAside { // what those asked for must be neither read nor locked
		g.reads.dropWanted()
		d, setAside = g.apply()
	}
	if d.work > maxWork {
		return kcv.Batch{}, ErrTooMuchWork
	}
	if len(g.reads.wantedHeaders) > 0 { // too little is known for the batch to ask anything useful
		return kcv.Batch{}, nil
	}
	batch := d.batch()
	if g.Retired != nil && g.reads.complete() && d.damage == nil {
		d.saveRetired()
	}
	return batch, d.damage
}

// apply runs the transactions that have no delay on a new Draft, and reports whether it set any aside. A delay
// stays for the group's later runs.
func (g *Group) apply() (_ *Draft, setAside bool) {
	d := &Draft{
		Schema:   g.schema,
		Database: g.engine.Database,
		reads:    &g.reads,
		retired:  g.Retired,
		bounds:   g.Bounds,
		rows:     make(map[kcv.Row]*Row, max(len(g.reads.headers), 2*len(g.transactions))),
		edges:    make(map[edgeKey]*Edge, len(g.transactions)),
	}
	for _, t := range g.transactions {
		full := g.Bounds.Work > 0 && d.work > g.Bounds.Work
		if t.Delay == NoDelay && (full || t.After != nil && t.After.Delay != NoDelay) {
			t.Delay = NextGroup
		}
		if t.Delay != NoDelay {
			continue
		}
		d.begin(t, g.now)
		t.run(d)
		switch {
		case d.blocked || d.heavy():
			t.Delay = Aside
			setAside = true
			d.rollBack()
			d.work = d.workBefore
		case d.exhausted():
			return d, setAside
		case t.Err != nil:
			d.rollBack()
		}
	}
	return d, setAside
}
