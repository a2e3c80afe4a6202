package calls

import (
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/calls/query"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// gremlinRow makes the call gremlin, whose traits are the least that it can have. A query that may write is of another kind,
// with a number of its own, so that it goes where writes go and is never sent twice.
func gremlinRow(number, writingNumber uint8, summary string) *Call {
	reply := func(r tao.Result) tao.GremlinResult { return tao.GremlinResult{Results: r.Results, Token: r.Token} }
	c := queryRow(number, "gremlin", summary, op.ManyRows, reply, query.Gremlin)
	c.variant = &op.Kind{Name: c.Name, Number: writingNumber, Effect: op.Changes, Scope: op.AnyRows, Query: c.Kind.Query}
	flatten := c.flatten
	c.flatten = func(call tao.Call, flat *op.Call, r *op.Request) error {
		err := flatten(call, flat, r)
		flat.Kind = c.Kind
		if gremlin.MayWrite(requestOf[tao.Gremlin](call).Query) {
			flat.Kind = c.variant
		}
		return err
	}
	return c
}
