package tao

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/valid"
)

// Try answers a request from the cache if it can do so at once. Like Run, it is for this
// module's server.
func (s *Service) Try(r *op.Request, results []op.Result) bool {
	e, ok := s.engines.Peek(r.Tenant)
	return ok && e.cached && !r.Strong && !r.Atomic && !r.Writes() && r.Check() == nil &&
		e.feed.Ready(r.After) && e.try(r.Calls, results)
}

// Run runs a request in its flat form. It is for this module's server.
func (s *Service) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.Try(r, results) {
		return nil
	}
	if err := r.Check(); err != nil {
		return err
	}
	e, err := s.engines.Get(ctx, r.Tenant)
	if err != nil {
		return err
	}
	if r.Atomic {
		return e.writeAll(ctx, r.Calls, results)
	}
	// Waiting comes before any write, so that a bad token changes nothing.
	if r.Reads() {
		if err := e.feed.Await(ctx, r.After); err != nil {
			return err
		}
	}
	room := valid.MaxReply
	for calls := r.Calls; len(calls) > 0; {
		n, writes := 1, calls[0].Kind.Writes()
		for n < len(calls) && calls[n].Kind.Writes() == writes {
			n++
		}
		if writes {
			e.writeEach(ctx, calls[:n], results[:n])
		} else {
			e.read(ctx, calls[:n], results[:n], r.Strong, &room)
		}
		calls, results = calls[n:], results[n:]
	}
	return nil
}

// writeEach makes each call a transaction of its own.
func (e *engine) writeEach(ctx context.Context, calls []op.Call, results []op.Result) {
	ops, transactions := make([]graph.Op, len(calls)), make([][]graph.Op, len(calls))
	for i := range calls {
		ops[i] = graphOp(&calls[i])
		transactions[i] = ops[i : i+1]
	}
	var token Token
	for i, outcome := range e.graph.WriteEach(ctx, transactions) {
		if results[i] = (op.Result{Err: outcome.Err}); outcome.Err == nil {
			results[i], token = effect(outcome, 0), outcome.Token
		}
	}
	e.feed.Wrote(token)
}

// writeAll makes the calls one transaction.
func (e *engine) writeAll(ctx context.Context, calls []op.Call, results []op.Result) error {
	ops := make([]graph.Op, len(calls))
	for i := range calls {
		if !calls[i].Kind.Writes() {
			return fault.Invalid.Errorf("call %d is %s, and an atomic batch takes only writes", i+1, calls[i].Kind)
		}
		ops[i] = graphOp(&calls[i])
	}
	outcome := e.graph.Write(ctx, ops...)
	if outcome.Err != nil {
		return outcome.Err
	}
	for i := range results {
		results[i] = effect(outcome, i)
	}
	e.feed.Wrote(outcome.Token)
	return nil
}

func effect(o graph.Outcome, i int) op.Result {
	did := o.Effects[i]
	return op.Result{Token: o.Token, Created: did.Created && did.ID == "", Deleted: did.Deleted, ID: did.ID}
}

func graphOp(c *op.Call) graph.Op {
	var at time.Time
	if c.Time.Set {
		at = time.UnixMicro(c.Time.Micros)
	}
	switch props := Props(c.Props); c.Kind {
	case op.AssocAdd:
		return graph.PutEdge{From: c.ID, Type: c.Type, To: c.To, Time: at, Props: props, IfAbsent: c.IfAbsent, IfNewer: c.IfNewer}
	case op.AssocDelete:
		return graph.DeleteEdge{From: c.ID, Type: c.Type, To: c.To, Time: at, IfNewer: c.IfNewer}
	case op.AssocChangeType:
		return graph.RetypeEdge{From: c.ID, Type: c.Type, To: c.To, NewType: c.NewType}
	case op.ObjectAdd:
		return graph.AddVertex{ID: c.ID, Type: c.Type, Props: props}
	case op.ObjectUpdate:
		return graph.UpdateVertex{ID: c.ID, Props: props}
	case op.ObjectDelete:
		return graph.DeleteVertex{ID: c.ID}
	}
	return nil
}
