package tao

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// writeEach makes each call a transaction of its own.
func (e *engine) writeEach(ctx context.Context, calls []op.Call, results []op.Result) {
	entered, refused := e.queues.enter(e.types.Get(), calls)
	defer e.queues.leave(entered)
	admitted := func(i int) bool { return refused == nil || refused[i] == nil }
	ops, transactions := make([]graph.Op, len(calls)), make([]graph.Transaction, 0, len(calls))
	for i := range calls {
		if ops[i] = graphOp(&calls[i]); admitted(i) {
			transactions = append(transactions, graph.Transaction{Ops: ops[i : i+1], RequestID: calls[i].RequestID})
		}
	}
	outcomes := e.graph.WriteEach(ctx, transactions)
	var token Token
	for i := range calls {
		if !admitted(i) {
			results[i] = op.Result{Err: refused[i]}
			continue
		}
		outcome := outcomes[0]
		if results[i], outcomes = (op.Result{Err: outcome.Err}), outcomes[1:]; outcome.Err == nil {
			results[i], token = effect(outcome, 0), token.Merge(outcome.Token)
		}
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
		switch c := &r.Calls[i]; {
		case !c.Kind.Writes():
			return fault.Invalid.Errorf("call %d is %s, and an atomic batch takes only writes: test what it needs with require", i+1, c.Kind)
		case c.RequestID != "":
			return fault.Invalid.Errorf("call %d has a request_id, which in an atomic batch belongs to the batch", i+1)
		}
		ops = append(ops, graphOp(&r.Calls[i]))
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

func requirements(body string) (ops []graph.Op, err error) {
	var all []Requirement
	if body != "" {
		err = decodeBody(body, &all)
	}
	for i, r := range all {
		switch {
		case r.ID == "":
			ops = append(ops, graph.RequireEdge{From: r.From, Type: r.Type, To: r.To, Key: r.Key, Absent: r.Absent, Version: r.Version})
		case r.From+r.Type+r.To+r.Key == "":
			ops = append(ops, graph.RequireVertex{ID: r.ID, Absent: r.Absent, Version: r.Version})
		default:
			return nil, fault.Invalid.Errorf("requirement %d must name either an object, by id alone, or an association, by from, type and to", i+1)
		}
	}
	if err != nil {
		return nil, err
	}
	return ops, valid.Batch(len(ops))
}

func effect(o graph.Outcome, i int) op.Result {
	did := o.Effects[i]
	return op.Result{Token: o.Token, Created: did.Created, Deleted: did.Deleted, ID: did.ID, Key: did.Key, Job: did.Job}
}

func timeOf(t op.Time) time.Time {
	if !t.Set {
		return time.Time{}
	}
	return time.UnixMicro(t.Micros).UTC()
}

func graphOp(c *op.Call) graph.Op {
	switch props, at := Props(c.Props), timeOf(c.Time); c.Kind {
	case op.AssocAdd:
		return graph.PutEdge{From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: at, Props: props, IfAbsent: c.IfAbsent, IfNewer: c.IfNewer, AsOf: timeOf(c.AsOf)}
	case op.AssocUpdate:
		return graph.UpdateEdge{From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: at, Props: props}
	case op.AssocDelete:
		return graph.DeleteEdge{From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: at, IfNewer: c.IfNewer, AsOf: timeOf(c.AsOf)}
	case op.AssocChangeType:
		return graph.RetypeEdge{From: c.ID, Type: c.Type, To: c.To, Key: c.Key, NewType: c.NewType}
	case op.ObjectAdd:
		return graph.AddVertex{ID: c.ID, Type: c.Type, Props: props, Replace: c.Replace}
	case op.ObjectUpdate:
		return graph.UpdateVertex{ID: c.ID, Props: props}
	case op.ObjectDelete:
		return graph.DeleteVertex{ID: c.ID}
	case op.ObjectHide:
		return graph.HideVertex{ID: c.ID}
	case op.ObjectUnhide:
		return graph.UnhideVertex{ID: c.ID}
	case op.ObjectPurge:
		return graph.PurgeVertex{ID: c.ID}
	}
	return nil
}
