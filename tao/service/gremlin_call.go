package service

import (
	"cmp"
	"context"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// This file runs the call gremlin, which comes in a flat request that has been admitted.

// gremlinReader returns the Env.Gremlin of a query that was sent as a read, and so may be sent again.
func (e *engine) gremlinReader(strong bool) func(context.Context, gremlin.Request, gremlin.Sink) error {
	return func(ctx context.Context, r gremlin.Request, sink gremlin.Sink) error {
		if r.Writes() {
			return fault.Invalid.Errorf("the query writes, and its client sent it as a read: use a client of the server's release")
		}
		return e.readGremlin(ctx, GremlinRequest{Request: r, Consistency: tao.Consistency{Strong: strong}}, sink)
	}
}

// writeQuery runs a query that may write.
func (e *engine) writeQuery(ctx context.Context, r *op.Request, c *op.Call, room *replyRoom) (result op.Result) {
	if c.RequestID != "" {
		return op.Result{Err: fault.Invalid.Errorf("a query that writes cannot be made to take effect once: " +
			"send it outside the batch that has a request_id, and write it with mergeV and mergeE")}
	}
	env := op.Env{Gremlin: func(ctx context.Context, query gremlin.Request, sink gremlin.Sink) (err error) {
		query.ReplyBytes = room.size
		if len(r.After) > 0 {
			if err := e.await(ctx, r.After); err != nil {
				return err
			}
		}
		// If it only reads after all, it lacks the tokens that clients and routers add to reads. So it is strong.
		request := GremlinRequest{Request: query, Consistency: tao.Consistency{Strong: true}, Role: cmp.Or(r.Role, tenant.Operator)}
		result.Token, err = e.runGremlin(ctx, request, sink)
		return err
	}}
	var err error
	if result.Body, err = c.Kind.Query(ctx, env, c); err != nil {
		return op.Result{Err: afterCommit(result.Token, err)}
	}
	// The traversal had this much until it ended, and its reply cannot be refused now.
	memory.From(ctx).Force(memory.Reply(result.Size()))
	room.size += result.Size()
	room.paid += result.Size()
	return result
}

// afterCommit keeps an error from saying that nothing was written.
func afterCommit(token tao.Token, err error) error {
	if token.IsZero() {
		return err
	}
	return fault.OutcomeUnknown.Errorf("the write was committed, and its results were lost: %w", err)
}
