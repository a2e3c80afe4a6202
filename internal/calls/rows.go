package calls

import (
	"context"
	"iter"
	"reflect"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// The functions of this file make a row from typed parts.

// unary makes a call of tao.Admin or tao.Operator that has one reply.
func unary[In, Out any](
	name, summary string, role tenant.Role, effect op.Effect, placement Placement, duration Duration,
	run func(Store, context.Context, In) (Out, error),
) *Call {
	return &Call{
		Name: name, Summary: summary, Role: role, Effect: effect, Placement: placement, Duration: duration, Form: Unary,
		Request: reflect.TypeFor[In](), Reply: reflect.TypeFor[Out](),
		Run: func(ctx context.Context, s Store, request any) (any, error) { return run(s, ctx, *request.(*In)) },
	}
}

// catalogCall makes a call of catalog.API.
func catalogCall[In, Out any](
	name, summary string, role tenant.Role, effect op.Effect, duration Duration,
	run func(catalog.API, context.Context, In) (Out, error),
) *Call {
	c := unary(name, summary, role, effect, OnLeader, duration, func(s Store, ctx context.Context, in In) (Out, error) {
		return run(s.Catalog(), ctx, in)
	})
	c.Form = Catalog
	return c
}

// export makes a call that replies with one list, which JSON and protobuf have in the named field.
func export[In, Item any](
	name, summary string, role tenant.Role, field string,
	open func(Store, context.Context, In) iter.Seq2[Item, error],
) *Call {
	list := reflect.StructField{Name: "Items", Type: reflect.TypeFor[[]Item](), Tag: reflect.StructTag(`json:"` + field + `"`)}
	return &Call{
		Name: name, Summary: summary, Role: role, Effect: op.Reads, Placement: OnLeader, Duration: Long, Form: Export,
		Request: reflect.TypeFor[In](), Reply: reflect.StructOf([]reflect.StructField{list}), Items: items(open),
	}
}

func items[In, Item any](
	open func(Store, context.Context, In) iter.Seq2[Item, error],
) func(context.Context, Store, any) iter.Seq2[any, error] {
	return func(ctx context.Context, s Store, request any) iter.Seq2[any, error] {
		return func(yield func(any, error) bool) {
			open(s, ctx, *request.(*In))(func(item Item, err error) bool { return yield(&item, err) })
		}
	}
}

// adminIf has some requests of a call need the role admin.
func adminIf[In any](test func(In) bool, c *Call) *Call {
	c.needsAdmin = func(request any) bool { return test(*request.(*In)) }
	return c
}

func noRequest[On, Out any](method func(On, context.Context) (Out, error)) func(On, context.Context, struct{}) (Out, error) {
	return func(on On, ctx context.Context, _ struct{}) (Out, error) { return method(on, ctx) }
}

func noReply[On, In any](method func(On, context.Context, In) error) func(On, context.Context, In) (struct{}, error) {
	return func(on On, ctx context.Context, in In) (struct{}, error) { return struct{}{}, method(on, ctx, in) }
}

// read is a request that embeds a tao.Consistency.
type read interface {
	tao.Call
	ReadConsistency() tao.Consistency
}

// lookupRow makes a read of one row, which a server can answer from its cache without allocating.
func lookupRow[In read, Out any](
	number uint8, name, summary string, asks lookup.Kind, reply func(tao.Result) Out,
	flatten func(In, *op.Call) error,
) *Call {
	kind := &op.Kind{Name: name, Number: number, Effect: op.Reads, Scope: op.OneRow, Lookup: asks}
	return data(kind, summary, tenant.Read, reply, func(in In, c *op.Call, r *op.Request) error {
		addConsistency(r, in.ReadConsistency())
		return flatten(in, c)
	})
}

// queryRow makes a read of many rows. Its handler gets the request as it is.
func queryRow[In read, Out any](
	number uint8, name, summary string, scope op.Scope, reply func(tao.Result) Out,
	run func(context.Context, op.Env, In) (tao.Result, error),
) *Call {
	return bodyRow(number, name, summary, scope, reply, func(ctx context.Context, env op.Env, in In, request *op.Body) (*op.Body, error) {
		result, err := run(ctx, env, in)
		if err != nil {
			return nil, err
		}
		return request.Reply(result)
	})
}

// bodyRow is queryRow for a handler that makes the body of its reply, given that of the request.
func bodyRow[In read, Out any](
	number uint8, name, summary string, scope op.Scope, reply func(tao.Result) Out,
	run func(context.Context, op.Env, In, *op.Body) (*op.Body, error),
) *Call {
	kind := &op.Kind{Name: name, Number: number, Effect: op.Reads, Scope: scope}
	kind.Query = func(ctx context.Context, env op.Env, c *op.Call) (*op.Body, error) {
		in, err := op.Decode[In](c.Body)
		if err != nil {
			return nil, err
		}
		return run(ctx, env, in, c.Body)
	}
	return data(kind, summary, tenant.Read, reply, func(in In, c *op.Call, r *op.Request) (err error) {
		addConsistency(r, in.ReadConsistency())
		c.Body, err = op.NewBody(in)
		return err
	})
}

// writeRow makes a write. flatten must set the ids that its scope names, and the RequestID. If the
// other fields do not fit an op.Call, it puts the request in Body, where the handler finds it with op.Decode.
func writeRow[In tao.Call, Out any](
	number uint8, name, summary string, effect op.Effect, scope op.Scope, reply func(tao.Result) Out,
	flatten func(In, *op.Call) error, handler func(*op.Call) (graph.Op, error),
) *Call {
	kind := &op.Kind{Name: name, Number: number, Effect: effect, Scope: scope, Write: handler}
	return data(kind, summary, tenant.Write, reply, func(in In, c *op.Call, _ *op.Request) error { return flatten(in, c) })
}

func data[In tao.Call, Out any](
	kind *op.Kind, summary string, role tenant.Role, reply func(tao.Result) Out,
	flatten func(In, *op.Call, *op.Request) error,
) *Call {
	c := &Call{
		Name: kind.Name, Summary: summary, Role: role, Effect: kind.Effect, Placement: ByScope, Duration: Brief, Form: Unary,
		Request: reflect.TypeFor[In](), Reply: reflect.TypeFor[Out](), Kind: kind,
	}
	c.reply = func(_ tao.Call, r tao.Result) any { return reply(r) }
	c.flatten = func(call tao.Call, flat *op.Call, r *op.Request) error {
		err := flatten(requestOf[In](call), flat, r)
		flat.Kind = kind
		if flat.Body != nil && c.variant != nil {
			flat.Kind = c.variant
		}
		return err
	}
	return c
}

// requestOf returns a request that came as itself, or as a pointer.
func requestOf[In tao.Call](call tao.Call) In {
	if in, isValue := call.(In); isValue {
		return in
	}
	return *any(call).(*In)
}

func addConsistency(r *op.Request, c tao.Consistency) {
	r.After = append(r.After, c.After...)
	r.Strong = r.Strong || c.Strong
}
