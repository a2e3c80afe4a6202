package service

import (
	"cmp"
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// writeEach makes each call a transaction of its own.
func (e *engine) writeEach(ctx context.Context, calls []op.Call, results []op.Result) {
	entered, refused := e.queues.enter(e.types.Get(), calls)
	defer e.queues.leave(entered)
	ops := make([]graph.Op, len(calls))
	transactions := make([]graph.Transaction, 0, len(calls))
	for i := range calls {
		c := &calls[i]
		results[i] = op.Result{}
		ops[i], results[i].Err = c.Kind.Write(c)
		if refused != nil {
			results[i].Err = cmp.Or(results[i].Err, refused[i])
		}
		if results[i].Err == nil {
			transactions = append(transactions, graph.Transaction{Ops: ops[i : i+1], RequestID: c.RequestID})
		}
	}
	outcomes := e.graph.WriteEach(ctx, transactions)
	var token tao.Token
	for i := range calls {
		if results[i].Err != nil {
			continue
		}
		outcome := outcomes[0]
		outcomes = outcomes[1:]
		if outcome.Err != nil {
			results[i].Err = outcome.Err
			continue
		}
		results[i] = effect(outcome, 0)
		token = token.Merge(outcome.Token)
	}
	e.wrote(token)
}

// writeAll makes the requirements and the calls one transaction.
func (e *engine) writeAll(ctx context.Context, r *op.Request, results []op.Result) error {
	ops, err := requirements(r.Require)
	if err != nil {
		return err
	}
	required := len(ops)
	for i := range r.Calls {
		c := &r.Calls[i]
		switch {
		case !c.Kind.Writes():
			return fault.Invalid.Errorf("call %d is %s, and an atomic batch takes only writes: test what it needs with require",
				i+1, c.Kind.Name)
		case c.Kind.IsQuery():
			return fault.Invalid.Errorf("call %d is %s, which is a transaction of its own, and cannot be in an atomic batch", i+1, c.Kind.Name)
		case c.RequestID != "":
			return fault.Invalid.Errorf("call %d has a request_id, which in an atomic batch belongs to the batch", i+1)
		}
		write, err := c.Kind.Write(c)
		if err != nil {
			return err
		}
		ops = append(ops, write)
	}
	entered, refused := e.queues.enter(e.types.Get(), r.Calls)
	defer e.queues.leave(entered)
	if refused != nil {
		return cmp.Or(refused...)
	}
	outcome := e.graph.WriteEach(ctx, []graph.Transaction{{Ops: ops, RequestID: r.RequestID}})[0]
	if outcome.Err != nil {
		return outcome.Err
	}
	for i := range results {
		results[i] = effect(outcome, required+i)
	}
	e.wrote(outcome.Token)
	return nil
}

func requirements(body *op.Body) (ops []graph.Op, err error) {
	var all []tao.Requirement
	if body != nil {
		all, err = op.Decode[[]tao.Requirement](body)
	}
	for i, r := range all {
		switch {
		case r.CountBelow != nil && r == tao.Requirement{From: r.From, Type: r.Type, CountBelow: r.CountBelow}:
			ops = append(ops, graph.RequireCount{From: r.From, Type: r.Type, Below: *r.CountBelow})
		case r.CountBelow != nil:
			return nil, fault.Invalid.Errorf("require[%d] has count_below, and so must name a list, by from and type alone", i)
		case r.ID == "":
			ops = append(ops, graph.RequireEdge{From: r.From, Type: r.Type, To: r.To, Key: r.Key, Absent: r.Absent, Version: r.Version})
		case r.From+r.Type+r.To+r.Key == "":
			ops = append(ops, graph.RequireVertex{ID: r.ID, Absent: r.Absent, Version: r.Version})
		default:
			return nil, fault.Invalid.Errorf("require[%d] must name either an object, by id alone, or an association, by from, type and to", i)
		}
	}
	if err != nil {
		return nil, err
	}
	return ops, valid.Batch(len(ops))
}

func effect(o graph.Outcome, i int) op.Result {
	did := o.Effects[i]
	return op.Result{
		Token: o.Token, Created: did.Created, Deleted: did.Deleted, ID: did.ID, Key: did.Key, Job: did.Job,
		Props: did.Values, Trimmed: did.Trimmed,
	}
}
