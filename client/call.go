package client

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// call makes a unary call that does not go by the stream, and decodes its reply.
func (c *Client) call(ctx context.Context, name string, request, reply any) error {
	row := calls.Named(name)
	response := wire.NewResponse(row)
	if err := c.invoke(ctx, row, newRequest(ctx, row, request), response); err != nil {
		return err
	}
	return wire.FromProto(response, reply)
}

// newRequest returns a request's message, for the tenant that ctx names.
func newRequest(ctx context.Context, row *calls.Call, request any) proto.Message {
	m := wire.NewRequest(row)
	wire.ToProto(request, m)
	if row.Placement != calls.Global {
		field := m.ProtoReflect().Descriptor().Fields().ByName("tenant")
		m.ProtoReflect().Set(field, protoreflect.ValueOfString(tenantOf(ctx)))
	}
	return m
}

func (c *Client) invoke(ctx context.Context, row *calls.Call, request, response proto.Message, options ...grpc.CallOption) error {
	if err := checkRequest(request); err != nil {
		return err
	}
	var reached peer.Peer
	err := c.rpc.GRPC().Invoke(ctx, wire.Path(row), request, response, append(options, grpc.Peer(&reached))...)
	if err == nil {
		return nil
	}
	if reached.Addr == nil {
		return cmp.Or(ctx.Err(), c.rpc.Unreachable(err))
	}
	return c.failed(ctx, row.Writes(), err)
}

// open starts a call that streams, and sends its first message.
func (c *Client) open(ctx context.Context, row *calls.Call, request proto.Message) (grpc.ClientStream, error) {
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	uploads := row.Form == calls.Restore
	messages, err := c.rpc.GRPC().NewStream(ctx, &grpc.StreamDesc{ClientStreams: uploads, ServerStreams: !uploads}, wire.Path(row))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.rpc.Unreachable(err))
	}
	_ = messages.SendMsg(request) // if this fails, receiving says why
	return messages, nil
}

// checkRequest finds what gRPC would report as its own failure.
func checkRequest(m proto.Message) error {
	b, err := proto.Marshal(m)
	if err != nil {
		return fault.Invalid.Errorf("a name in the request is not UTF-8, which it must be")
	}
	if len(b) > valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	return nil
}

// failed explains the error of a call that was sent.
func (c *Client) failed(ctx context.Context, writes bool, err error) error {
	if answer := wire.FromStatus(err); answer != nil {
		return answer
	}
	if status.Code(err) == codes.Unimplemented {
		return c.rpc.Unreachable(err)
	}
	if writes {
		cause := cmp.Or(ctx.Err(), c.rpc.Broken(err))
		return fault.OutcomeUnknown.Errorf("no reply came to a write, which may or may not have happened: %w", cause)
	}
	return cmp.Or(ctx.Err(), fault.Unavailable.Errorf("%w", c.rpc.Broken(err)))
}

// ClusterStatus describes the cluster that the server is a node of. It needs an operator's key.
func (c *Client) ClusterStatus(ctx context.Context) (status tao.ClusterStatus, err error) {
	err = c.call(ctx, "cluster_status", struct{}{}, &status)
	return status, err
}

// IndexDrop implements [tao.Admin].
func (c *Client) IndexDrop(ctx context.Context, typeName, index string) error {
	return c.call(ctx, "index_drop", calls.IndexName{TypeName: typeName, Index: index}, &struct{}{})
}

// TenantDelete implements [tao.Operator].
func (c *Client) TenantDelete(ctx context.Context, name string) error {
	err := c.call(ctx, "tenant_delete", calls.ByName{Name: name}, &struct{}{})
	if err == nil {
		c.memory.Forget(name)
	}
	return err
}

// tenantOf keeps an empty name from passing for the default tenant, as it would in a
// request: it is as invalid here as in an embedded store.
func tenantOf(ctx context.Context) string { return cmp.Or(tenant.From(ctx), " ") }
