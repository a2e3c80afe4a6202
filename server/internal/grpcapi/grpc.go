// Package grpcapi serves the table of calls over gRPC, and beside it the stream of the Go client, the private
// service of nodes, health and reflection.
package grpcapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"time"

	"github.com/go-json-experiment/json"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // accepts compressed requests
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/fdlimit"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/socket"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/server/internal/forward"
	"github.com/taograph/taograph/tenant"
)

// Options say how a gRPC address is served.
type Options struct {
	TLS *tls.Config
	// StallTimeout bounds a pause in an export, a backup or a restore.
	StallTimeout time.Duration
}

type adapter struct {
	*dispatch.Dispatcher
	Options
}

// New returns a server of all services.
func New(d *dispatch.Dispatcher, o Options) *grpc.Server {
	a := &adapter{d, o}
	transport := insecure.NewCredentials()
	if o.TLS != nil {
		transport = credentials.NewTLS(o.TLS)
	}
	sockets := socket.NewListener(transport)
	frames := func(call grpc.ServerStream) error {
		conn := connOf(call.Context())
		conn.Begin() // or its own socket might take the place of a connection that was idle until now
		conn.End()
		return sockets.Serve(call, func(c stream.Conn) error {
			conns := streamConns{conn, fdlimit.ConnAt(socket.LocalAddr(c))}
			return stream.Serve(call.Context(), c, d.Session(call.Context()), conns, d.Stopping)
		})
	}
	service := &grpc.ServiceDesc{
		ServiceName: pb.Taograph_ServiceDesc.ServiceName,
		Metadata:    pb.Taograph_ServiceDesc.Metadata,
		Methods:     []grpc.MethodDesc{a.unary("Catalog", nil, a.serveCatalog)},
		Streams:     []grpc.StreamDesc{{StreamName: "Stream", Handler: a.streamHandler(frames), ServerStreams: true, ClientStreams: true}},
	}
	for _, c := range calls.Table {
		if c.Streams() {
			service.Streams = append(service.Streams, a.streaming(c))
		} else if c.Form != calls.Catalog {
			serve := func(ctx context.Context, request []byte) (proto.Message, error) { return a.serveCall(ctx, c, request) }
			service.Methods = append(service.Methods, a.unary(wire.Method(c), c, serve))
		}
	}
	g := grpc.NewServer(append(wire.ServerOptions(), grpc.Creds(sockets))...)
	g.RegisterService(service, nil)
	grpc_health_v1.RegisterHealthServer(g, health{d: d})
	reflection.Register(described{g})
	// This one is private to the module's nodes and clients, and so is not in the .proto file.
	ask := a.unary(wire.PeerCall, peerCall, a.servePeer)
	gremlin := grpc.StreamDesc{
		StreamName: forward.Method, Handler: a.streamHandler(a.serveForwarded), ServerStreams: true, ClientStreams: true,
	}
	g.RegisterService(&grpc.ServiceDesc{
		ServiceName: wire.PeerService, Methods: []grpc.MethodDesc{ask}, Streams: []grpc.StreamDesc{gremlin},
	}, nil)
	return g
}

// described keeps the private service, which has no descriptor, out of reflection.
type described struct{ *grpc.Server }

func (d described) GetServiceInfo() map[string]grpc.ServiceInfo {
	services := d.Server.GetServiceInfo()
	delete(services, wire.PeerService)
	return services
}

// unary turns a caller without a valid key away before a message is decoded.
func (a *adapter) unary(name string, c *calls.Call, serve func(context.Context, []byte) (proto.Message, error)) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		ctx, err := a.authenticate(ctx)
		if err != nil {
			return nil, wire.Status(err)
		}
		request, lease, err := a.receive(ctx, c, receive)
		if err != nil {
			return nil, wire.Status(err)
		}
		conn := connOf(ctx)
		conn.Begin()
		defer conn.End()
		var response proto.Message
		err = a.Recover(name != wire.PeerCall, func() (err error) {
			response, err = serve(memory.With(ctx, lease), request)
			return err
		})
		if err != nil {
			lease.Close()
			return nil, wire.Status(err)
		}
		return wire.Leased{Message: response, Lease: lease}, nil
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}

func (a *adapter) serveCall(ctx context.Context, c *calls.Call, message []byte) (proto.Message, error) {
	request, tenantName, err := decode.Proto(ctx, c, message)
	if err != nil {
		return nil, a.Metrics.Failed(err)
	}
	ctx = tenant.With(ctx, tenantName)
	if err := a.Permit(ctx, c); err != nil {
		return nil, err
	}
	reply, err := a.Call(ctx, c, request)
	if err != nil {
		return nil, err
	}
	response := wire.NewResponse(c)
	wire.ToProto(reply, response)
	return response, nil
}

func (a *adapter) serveCatalog(ctx context.Context, message []byte) (proto.Message, error) {
	var m pb.CatalogRequest
	if err := decode.Message(ctx, message, &m); err != nil {
		return nil, a.Metrics.Failed(err)
	}
	c := calls.Named(m.Call)
	if c == nil || c.Form != calls.Catalog {
		err := fault.NotFound.Errorf("the catalogue has no call %s: /openapi.json lists those of this server", fault.Quote(m.Call))
		return nil, a.Metrics.Failed(err)
	}
	ctx = dispatch.WithUser(tenant.With(ctx, decode.Tenant(&m, tenant.Default)), m.User)
	if err := a.Permit(ctx, c); err != nil {
		return nil, err
	}
	request, err := decode.JSON(ctx, c, m.Body)
	if err != nil {
		return nil, a.Metrics.Failed(err)
	}
	reply, err := a.Call(ctx, c, request)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(reply, wire.ReplyJSON)
	return &pb.CatalogResponse{Body: body}, err
}

func (a *adapter) servePeer(ctx context.Context, message []byte) (proto.Message, error) {
	var request pb.Frame
	if proto.Unmarshal(message, &request) != nil {
		return nil, fault.Invalid.Errorf("the request is damaged, or from another release")
	}
	reply, err := a.AnswerPeer(ctx, request.Packed)
	return &pb.Frame{Packed: reply}, err
}

func (a *adapter) serveForwarded(call grpc.ServerStream) error {
	conn := connOf(call.Context())
	conn.Begin()
	defer conn.End()
	return a.ServeForwarded(call.Context(), wire.NewConn(call))
}

func (a *adapter) authenticate(ctx context.Context) (context.Context, error) {
	return a.Authenticate(ctx, cmp.Or(metadata.ValueFromIncomingContext(ctx, "authorization")...))
}

// identified is a stream whose context carries its caller.
type identified struct {
	grpc.ServerStream
	ctx context.Context
}

func (i identified) Context() context.Context { return i.ctx }

func (a *adapter) streamHandler(serve func(grpc.ServerStream) error) grpc.StreamHandler {
	return func(_ any, call grpc.ServerStream) error {
		ctx, err := a.authenticate(call.Context())
		if err == nil {
			err = a.Recover(true, func() error { return serve(identified{call, ctx}) })
		}
		return wire.Status(err)
	}
}
