package server

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // accepts compressed requests
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/fdlimit"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/socket"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
)

func (s *Server) newGRPC() *grpc.Server {
	transport := insecure.NewCredentials()
	if s.tls != nil {
		transport = grpccredentials.NewTLS(s.tls)
	}
	door := socket.NewDoor(transport)
	frames := func(call grpc.ServerStream) error {
		conn := connOf(call.Context())
		conn.Begin() // or its own socket might take the place of a connection that was idle until now
		conn.End()
		return door.Serve(call, func(c stream.Conn) error { return s.frames(call.Context(), c) })
	}
	service := &grpc.ServiceDesc{
		ServiceName: pb.Taograph_ServiceDesc.ServiceName,
		Metadata:    pb.Taograph_ServiceDesc.Metadata,
		Methods:     wire.Each(methods(), s.method),
		Streams: []grpc.StreamDesc{
			{StreamName: "Stream", Handler: s.streamHandler(frames), ServerStreams: true, ClientStreams: true},
		},
	}
	for _, c := range streams {
		service.Streams = append(service.Streams, grpc.StreamDesc{
			StreamName: c.method(), ClientStreams: c.uploads(), ServerStreams: !c.uploads(),
			Handler: s.streamHandler(func(call grpc.ServerStream) error {
				conn := connOf(call.Context())
				conn.Begin()
				defer conn.End()
				return c.streamGRPC(s, call)
			}),
		})
	}
	g := grpc.NewServer(append(wire.ServerOptions(), grpc.Creds(door))...)
	g.RegisterService(service, nil)
	grpc_health_v1.RegisterHealthServer(g, health{server: s})
	reflection.Register(described{g})
	g.RegisterService(s.peerService(), nil)
	return g
}

// described keeps the private service, which has no descriptor, out of reflection.
type described struct{ *grpc.Server }

func (d described) GetServiceInfo() map[string]grpc.ServiceInfo {
	services := d.Server.GetServiceInfo()
	delete(services, wire.PeerService)
	return services
}

// methods returns a call for each unary method. The catalogue's first stands for them all.
func methods() []*call {
	return slices.CompactFunc(slices.Clone(calls), func(a, b *call) bool { return a.method() == b.method() })
}

func (s *Server) method(c *call) grpc.MethodDesc {
	return grpc.MethodDesc{
		MethodName: c.method(),
		Handler: func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			ctx, err := s.letIn(ctx)
			if err != nil {
				return nil, wire.Status(err)
			}
			var request wire.Raw
			if err := receive(&request); err != nil {
				return nil, err
			}
			conn := connOf(ctx)
			conn.Begin()
			defer conn.End()
			var response proto.Message
			err = s.contain(func() (err error) {
				response, err = c.serveProto(ctx, s, request)
				return err
			})
			return response, wire.Status(err)
		},
	}
}

// letIn turns a caller without a valid key away before a message is decoded. What the key may do is
// judged once the tenant is known.
func (s *Server) letIn(ctx context.Context) (context.Context, error) {
	authorization := cmp.Or(metadata.ValueFromIncomingContext(ctx, "authorization")...)
	_, secret := credentials(authorization)
	if region, err := s.core.Registry().Region(secret); err != nil || region != nil {
		return context.WithValue(ctx, callerKey{}, region), err
	}
	if s.node != nil {
		if isNode, err := s.node.Admits(secret); err != nil || isNode {
			return context.WithValue(ctx, callerKey{}, s.core.Registry().Node()), err
		}
	}
	ctx = s.identify(ctx, authorization)
	if _, err := keyOf(ctx); err != nil {
		return nil, s.metrics.failed(err)
	}
	return ctx, nil
}

// identified is a stream whose context carries its caller.
type identified struct {
	grpc.ServerStream
	ctx context.Context
}

func (i identified) Context() context.Context { return i.ctx }

func (s *Server) streamHandler(serve func(grpc.ServerStream) error) grpc.StreamHandler {
	return func(_ any, call grpc.ServerStream) error {
		ctx, err := s.letIn(call.Context())
		if err == nil {
			err = s.contain(func() error { return serve(identified{call, ctx}) })
		}
		return wire.Status(err)
	}
}

func (s *Server) frames(ctx context.Context, c stream.Conn) error {
	own := session{s.handler, callerOf(ctx)}
	var handler stream.Handler = own
	if s.node != nil && !s.node.Holds() {
		handler = relay{own, s.node}
	}
	conns := streamConns{connOf(ctx), fdlimit.ConnAt(socket.LocalAddr(c))}
	return stream.Serve(ctx, c, handler, conns, s.stopping)
}
