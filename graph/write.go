package graph

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Transaction is Ops to apply in order: all of them, or on an error none.
type Transaction struct {
	Ops []Op
	// RequestID, unless empty, makes the transaction take effect once: for 24 hours, sending it
	// again returns the first Effects. Sending other Ops under the same id is a conflict.
	RequestID string
}

// Outcome is the result of one transaction.
type Outcome struct {
	// Err, unless it is kcv.ErrOutcomeUnknown, means that nothing was written.
	Err error
	// Effects has one item for each Op.
	Effects []Effect
	// Token covers the transaction and all that it saw.
	Token kcv.Token
}

// transaction is a Transaction on its way through the committer.
type transaction struct {
	ops   []Op
	bytes int
	once  *once              // for a RequestID
	guard func(*draft) error // runs first, and fails the transaction as a whole
	now   int64              // unless 0, the time that it goes by
	on    *part              // unless nil, the database that it must be in
	// catalog is set if it is the catalogue's, which alone may change that.
	catalog bool
	purges  bool
	// mirrors has the other databases that hold a half of one of its edges.
	mirrors []int
	Outcome
}

func newTransaction(t Transaction) *transaction {
	out := &transaction{ops: make([]Op, len(t.Ops))}
	for i, op := range t.Ops {
		if op == nil {
			out.fail(t.Ops, i, fault.Invalid.Errorf("the operation is nil"))
			return out
		}
		prepared, size, err := op.prepare()
		if err != nil {
			out.fail(t.Ops, i, err)
			return out
		}
		out.ops[i], out.bytes = prepared, out.bytes+size
		if _, is := op.(PurgeVertex); is {
			out.purges = true
		}
	}
	if t.RequestID != "" {
		out.once, out.Err = newOnce(t)
	}
	return out
}

// fail names the Op at fault where there is a choice. Requirements are counted apart.
func (t *transaction) fail(ops []Op, at int, err error) {
	isCall := func(op Op) bool {
		switch op.(type) {
		case RequireEdge, RequireVertex, internal:
			return false
		}
		return true
	}
	if len(ops) > 1 && isCall(ops[at]) {
		n := 0
		for _, op := range ops[:at+1] {
			if isCall(op) {
				n++
			}
		}
		err = fmt.Errorf("call %d: %w", n, err)
	}
	t.Outcome = Outcome{Err: err}
}

func (t *transaction) run(d *draft) {
	t.Outcome = Outcome{}
	if t.once != nil && t.once.replay(d, &t.Outcome) {
		return
	}
	if t.guard != nil {
		t.Err = t.guard(d)
	}
	effects := make([]Effect, len(t.ops))
	// An error that may come of something unread does not stop it from asking for the rest.
	for i := 0; i < len(t.ops) && !d.exhausted() && (t.Err == nil || !d.facts.complete()); i++ {
		var err error
		if effects[i], err = t.ops[i].run(d); err != nil && t.Err == nil {
			t.fail(t.ops, i, err)
		}
	}
	if t.Err == nil {
		if t.Effects = effects; t.once != nil {
			t.once.record(d, effects)
		}
	}
}

// Write applies ops in order, durably: all of them, or on an error none. It reads nothing on the
// caller's behalf, so it never conflicts with another writer.
func (g *Graph) Write(ctx context.Context, ops ...Op) Outcome {
	return g.WriteEach(ctx, []Transaction{{Ops: ops}})[0]
}

// WriteEach is [Graph.Write] for several transactions, which take effect in order and each succeed
// or fail alone.
func (g *Graph) WriteEach(ctx context.Context, transactions []Transaction) []Outcome {
	all := make([]*transaction, len(transactions))
	for i, t := range transactions {
		all[i] = newTransaction(t)
	}
	outcomes := make([]Outcome, 0, len(all))
	for len(all) > 0 {
		n := g.together(ctx, all)
		outcomes = append(outcomes, g.complete(ctx, all[:n]...)...)
		all = all[n:]
	}
	return outcomes
}

// complete submits a caller's transactions, and does what must follow before they are answered.
func (g *Graph) complete(ctx context.Context, all ...*transaction) []Outcome {
	outcomes := g.submit(ctx, all...)
	committed := time.Now()
	g.hurryJobs(ctx, outcomes)
	awaitWatches(ctx, committed, all)
	return outcomes
}

// enqueue commits transactions in this database.
func (p *part) enqueue(ctx context.Context, all ...*transaction) []Outcome {
	r := &request{done: make(chan struct{})}
	outcomes := make([]Outcome, len(all))
	for i, t := range all {
		if outcomes[i].Err = t.Err; t.Err == nil {
			r.transactions = append(r.transactions, t)
			r.ops, r.bytes = r.ops+len(t.ops), r.bytes+t.bytes
		}
	}
	err := p.committer.submit(ctx, r)
	for i, t := range all {
		switch {
		case outcomes[i].Err != nil:
		case err != nil: // the committer may still be using t
			outcomes[i].Err = err
		default:
			outcomes[i] = t.Outcome
		}
	}
	return outcomes
}

// commit settles every transaction of a group. If the group fails for a reason that
// may be one transaction's, it is split until that one stands alone.
func (p *part) commit(ctx context.Context, group []*transaction) {
	position, err := p.tryGroup(ctx, group)
	code := fault.CodeOf(err)
	shared := code == fault.Unavailable || code == fault.Overloaded || code == fault.OutcomeUnknown || code == fault.Forbidden
	if err != nil && !shared && len(group) > 1 {
		p.commit(ctx, group[:len(group)/2])
		p.commit(ctx, group[len(group)/2:])
		return
	}
	token := position.Token()
	for _, t := range group {
		if err != nil {
			t.Outcome = Outcome{Err: err} // even its own error may rest on a write that failed
		} else if t.Err == nil {
			t.Token = token
		}
	}
}

// tryGroup commits a group under the schema in hand, and again under a fresh one if that proves to
// be old. So an unknown type is reported only once the schema is known to be current.
func (p *part) tryGroup(ctx context.Context, group []*transaction) (kcv.Position, error) {
	set := p.types.Get()
	for retry := backoff.Until(30 * time.Second); ; {
		position, moved, err := p.write(ctx, set, group)
		if moved != "" {
			p.types.Follow(moved)
		}
		if !errors.Is(err, kcv.ErrEpoch) {
			return position, err
		}
		if !retry.Wait(ctx) {
			return position, fault.Overloaded.Errorf("the schema kept changing during the write: try again")
		}
		if set, err = p.types.Reload(ctx); err != nil {
			return position, err
		}
	}
}

// write also returns the schema that it stored, if it changed that.
func (p *part) write(ctx context.Context, set *types.Set, group []*transaction) (position kcv.Position, schema string, err error) {
	f := newFacts(p.number, 2*len(group))
	if _, err := p.rehearse(set, f, group); errors.Is(err, errTooMuchWork) { // run for the rows that it asks for
		return position, "", err
	}
	if err := f.fetchFar(ctx, p.graph, set); err != nil {
		return position, "", err
	}
	var batch kcv.Batch
	position, err = p.db.Write(ctx, f.wantedHeaders, func(locked *kcv.Locked) (_ kcv.Batch, err error) {
		f.doubt()
		batch, err = p.solve(ctx, set, f, locked, group)
		return batch, err
	})
	for i := 0; err == nil && batch.NextEpoch && i < len(batch.Changes); i++ {
		if c := batch.Changes[i]; c.Row == types.Row {
			schema = c.Header.Data
		}
	}
	return position, schema, err
}

// mostRuns bounds a group whose transactions each find out what the next must read.
const mostRuns = 64

// solve runs a group until it has read all that it needs from rows.
func (p *part) solve(ctx context.Context, set *types.Set, f *facts, rows layout.Reader, group []*transaction) (kcv.Batch, error) {
	for range mostRuns {
		if err := f.fetch(ctx, rows); err != nil {
			return kcv.Batch{}, err
		}
		if err := f.fetchFar(ctx, p.graph, set); err != nil {
			return kcv.Batch{}, err
		}
		if batch, err := p.rehearse(set, f, group); f.complete() || errors.Is(err, errTooMuchWork) {
			return batch, err
		}
	}
	return kcv.Batch{}, fault.Conflict.Errorf("the write still needed more rows after %d rounds: split it", mostRuns)
}
