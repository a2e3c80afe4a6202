package server

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// call is an entry of the table of calls. The functions of this file make one from typed parts.
type call struct {
	task
	summary           string
	body, reply       reflect.Type
	request, response protoreflect.MessageDescriptor

	serveJSON  func(ctx context.Context, s *Server, body []byte) (reply any, err error)
	serveProto func(ctx context.Context, s *Server, request []byte) (proto.Message, error)

	// A call that streams has these in place of the two above.
	streamHTTP func(*Server, http.ResponseWriter, *http.Request)
	streamGRPC func(*Server, grpc.ServerStream) error
	replyMedia string

	// These are for a call in a batch, and nil if it cannot be in one.
	fromJSON  func(*jsontext.Decoder) (tao.Call, error)
	fromProto func(proto.Message, *fields) tao.Call
	toProto   func(tao.Result) proto.Message
}

func (c *call) method() string { return strings.TrimSuffix(string(c.request.Name()), "Request") }

// title is the name in camel case. It is the method too, but for the calls that share one.
func (c *call) title() (title string) {
	for word := range strings.SplitSeq(c.name, "_") {
		title += strings.ToUpper(word[:1]) + word[1:]
	}
	return title
}

func (c *call) path() string {
	if c.global {
		return "/v1/" + c.name
	}
	return "/v1/tenants/{tenant}/" + c.name
}

// effect is whether a call may change anything.
type effect bool

const (
	reads  effect = false
	writes effect = true
)

func define[In, Out any, Req, Resp proto.Message](
	t task, summary string, from func(Req, *fields) In, run func(context.Context, *Server, In) (Out, error), to func(Out) Resp,
) *call {
	return &call{
		task: t, summary: summary, body: reflect.TypeFor[In](), reply: reflect.TypeFor[Out](),
		request: descriptor[Req](), response: descriptor[Resp](), replyMedia: jsonMedia,
		serveJSON: func(ctx context.Context, s *Server, body []byte) (any, error) {
			var in In
			if err := decodeJSON(body, &in); err != nil {
				return nil, s.metrics.failed(err)
			}
			return run(ctx, s, in)
		},
		serveProto: func(ctx context.Context, s *Server, b []byte) (proto.Message, error) {
			in, name, err := readProto(b, from)
			if err != nil {
				return nil, s.metrics.failed(err)
			}
			ctx = tenant.With(ctx, name)
			if err := s.check(ctx, t); err != nil {
				return nil, err
			}
			out, err := run(ctx, s, in)
			if err != nil {
				return nil, err
			}
			return to(out), nil
		},
	}
}

func descriptor[M proto.Message]() protoreflect.MessageDescriptor {
	return (*new(M)).ProtoReflect().Descriptor()
}

// readProto returns a gRPC request as its Go type, with the tenant that it names.
func readProto[In any, Req proto.Message](b []byte, from func(Req, *fields) In) (in In, tenantName string, err error) {
	m := (*new(Req)).ProtoReflect().New().Interface().(Req)
	if err := decodeProto(b, m); err != nil {
		return in, "", err
	}
	f := fields{tenant: tenantOf(m, tenant.Default)}
	in = from(m, &f)
	return in, f.tenant, f.err
}

// data defines a call of tao.API.
func data[In tao.Call, Req, Resp proto.Message](kind op.Kind, summary string, from func(Req, *fields) In, to func(tao.Result) Resp) *call {
	t := task{name: kind.String(), role: tenant.Read}
	if kind.Writes() {
		t.role, t.effect = tenant.Write, writes
	}
	c := define(t, summary, from, func(ctx context.Context, s *Server, in In) (tao.Result, error) { return s.api.Do(ctx, in) }, to)
	c.fromJSON = func(d *jsontext.Decoder) (tao.Call, error) {
		var in In
		err := json.UnmarshalDecode(d, &in)
		return in, err
	}
	c.fromProto = func(m proto.Message, f *fields) tao.Call { return from(m.(Req), f) }
	c.toProto = func(r tao.Result) proto.Message { return to(r) }
	return c
}

// admin defines a call of tao.Admin.
func admin[In, Out any, Req, Resp proto.Message](
	name string, role tenant.Role, e effect, summary string, from func(Req, *fields) In, run func(tao.Admin, context.Context, In) (Out, error), to func(Out) Resp,
) *call {
	t := task{name: name, role: role, effect: e}
	return define(t, summary, from, func(ctx context.Context, s *Server, in In) (out Out, err error) {
		err = s.handler.admin(ctx, t, func(ctx context.Context) (err error) {
			out, err = run(storeOf(ctx), ctx, in)
			return err
		})
		return out, err
	}, to)
}

// query defines a call of tao.Admin that takes no arguments and changes nothing.
func query[Req proto.Message, Out any, Resp proto.Message](
	name string, role tenant.Role, summary string, run func(tao.Admin, context.Context) (Out, error), to func(Out) Resp,
) *call {
	return admin(name, role, reads, summary, func(Req, *fields) struct{} { return struct{}{} },
		func(a tao.Admin, ctx context.Context, _ struct{}) (Out, error) { return run(a, ctx) }, to)
}
