package calls

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/calls/query"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// joins makes a read of one row a query whenever its flatten leaves a Body. The query has a number of its own, so that
// routers wait for writes to any id, and an older server refuses the call where it would have ignored the Body.
func (c *Call) joins(number uint8, run func(context.Context, op.Env, *op.Call) (*op.Body, error)) *Call {
	c.variant = &op.Kind{Name: c.Name, Number: number, Effect: op.Reads, Scope: op.ManyRows, Query: run}
	return c
}

type setCall interface {
	read
	tao.AssocIntersect | tao.AssocUnion | tao.AssocDifference
}

// setRow makes a set operation.
func setRow[In setCall](number uint8, operation query.Operation, summary string) *Call {
	c := bodyRow(number, string(operation), summary, op.ManyRows,
		func(r tao.Result) combined { return combined{Assocs: r.Assocs, NextCursor: r.NextCursor} },
		func(ctx context.Context, env op.Env, in In, request *op.Body) (*op.Body, error) {
			return query.Combine(ctx, env, operation, tao.AssocIntersect(in), request)
		})
	page := c.reply
	c.reply = func(call tao.Call, r tao.Result) any {
		if tao.AssocIntersect(requestOf[In](call)).Count {
			return combined{Count: &r.Count}
		}
		return page(call, r)
	}
	return c
}

// combined is the reply of a set operation: a page, or else a count.
type combined struct {
	Assocs     []tao.Assoc `json:"assocs,omitzero"`
	NextCursor string      `json:"next_cursor,omitzero"`
	Count      *int64      `json:"count,omitzero"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (c combined) MarshalJSONTo(e *jsontext.Encoder) error { return json.MarshalEncode(e, c.chosen()) }

func (c combined) chosen() any {
	if c.Count != nil {
		return count{*c.Count}
	}
	return tao.Page{Assocs: c.Assocs, NextCursor: c.NextCursor}
}
