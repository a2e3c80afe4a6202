package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// Outcome is the result of one transaction.
type Outcome struct {
	// Err, unless it is kcv.ErrOutcomeUnknown, means that nothing was written.
	Err error
	// Effects has one item for each Op.
	Effects []Effect
	// Token covers the transaction and all that it saw.
	Token kcv.Token
}

// transaction is a list of Ops on its way through the committer.
type transaction struct {
	ops   []Op
	bytes int
	steps []step
	Outcome
}

// fail names the Op at fault where there is a choice.
func (t *transaction) fail(op int, err error) {
	if len(t.ops) > 1 {
		err = fmt.Errorf("call %d: %w", op+1, err)
	}
	t.Outcome = Outcome{Err: err}
}

// Write applies ops in order, durably: all of them, or on an error none.
func (g *Graph) Write(ctx context.Context, ops ...Op) Outcome {
	return g.WriteEach(ctx, [][]Op{ops})[0]
}

// WriteEach is [Graph.Write] for several transactions, which take effect in order and
// each succeed or fail alone.
func (g *Graph) WriteEach(ctx context.Context, transactions [][]Op) []Outcome {
	all := make([]transaction, len(transactions))
	r := &request{done: make(chan struct{})}
	for i, ops := range transactions {
		t := &all[i]
		if t.prepare(ops); t.Err == nil {
			r.transactions = append(r.transactions, t)
			r.ops, r.bytes = r.ops+len(ops), r.bytes+t.bytes
		}
	}
	outcomes := make([]Outcome, len(all))
	for i := range all {
		outcomes[i].Err = all[i].Err
	}
	err := g.committer.submit(ctx, r)
	for i := range all {
		switch {
		case outcomes[i].Err != nil:
		case err != nil: // the committer may still be using all[i]
			outcomes[i].Err = err
		default:
			outcomes[i] = all[i].Outcome
		}
	}
	return outcomes
}

func (t *transaction) prepare(ops []Op) {
	t.ops = make([]Op, len(ops))
	for i, op := range ops {
		if op == nil {
			t.fail(i, fault.Invalid.Errorf("the operation is nil"))
			return
		}
		prepared, size, err := op.prepare()
		if err != nil {
			t.fail(i, err)
			return
		}
		t.ops[i], t.bytes = prepared, t.bytes+size
	}
}

// commit settles every transaction of a group. If the group fails for a reason that
// may be one transaction's, it is split until that one stands alone.
func (g *Graph) commit(ctx context.Context, group []*transaction) {
	position, err := g.tryGroup(ctx, group)
	code := fault.CodeOf(err)
	shared := code == fault.Unavailable || code == fault.Overloaded || code == fault.OutcomeUnknown || code == fault.Forbidden
	if err != nil && !shared && len(group) > 1 {
		g.commit(ctx, group[:len(group)/2])
		g.commit(ctx, group[len(group)/2:])
		return
	}
	token := position.Token()
	for _, t := range group {
		switch {
		case err != nil && (t.steps != nil || t.Err == nil):
			t.Outcome = Outcome{Err: err} // even its own error may rest on a write that failed
		case t.Err == nil:
			t.Token = token
		}
	}
}

// schemaRounds bounds the retries of a group while the schema keeps changing.
const schemaRounds = 16

// tryGroup commits a group under the schema in hand, and again under a fresh one if
// that proves to be old.
func (g *Graph) tryGroup(ctx context.Context, group []*transaction) (position kcv.Position, err error) {
	set := g.types.Get()
	for round := range schemaRounds {
		if d := plan(set, group); !d.stale || round > 0 {
			if position, err = g.write(ctx, d, group); !errors.Is(err, kcv.ErrEpoch) {
				return position, err
			}
		}
		if set, err = g.types.Reload(ctx); err != nil {
			for _, t := range group {
				t.Err = nil // an unknown type is not certain to be so
			}
			return position, err
		}
	}
	return position, fault.Overloaded.Errorf("the schema kept changing during the write: try again")
}

// plan gives each transaction its steps, or an error and no steps.
func plan(set *types.Set, group []*transaction) *draft {
	d := newDraft(set, len(group))
	for _, t := range group {
		t.steps, t.Outcome = make([]step, len(t.ops)), Outcome{}
		for i, op := range t.ops {
			var err error
			if t.steps[i], err = op.plan(d); err != nil {
				t.steps = nil
				t.fail(i, err)
				break
			}
		}
	}
	return d
}

func (g *Graph) write(ctx context.Context, d *draft, group []*transaction) (kcv.Position, error) {
	return g.db.Write(ctx, d.rows, func(locked *kcv.Locked) (kcv.Batch, error) {
		if err := d.load(ctx, locked); err != nil {
			return kcv.Batch{}, err
		}
		for _, t := range group {
			if t.steps == nil {
				continue
			}
			t.Outcome = Outcome{Effects: make([]Effect, len(t.steps))}
			if op, err := d.apply(t.steps, t.Effects); err != nil {
				t.fail(op, err)
			}
		}
		return d.batch(), nil
	})
}
