package server

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // accepts compressed requests
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/pb"
	"github.com/taograph/taograph/internal/stream"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tenant"
)

const (
	exportCall = "export_edges"
	// exportChunk keeps a message of an export well below the 4 MiB that gRPC clients take by default.
	exportChunk = 256 << 10
)

func (s *Server) newGRPC() *grpc.Server {
	service := &grpc.ServiceDesc{
		ServiceName: pb.Taograph_ServiceDesc.ServiceName,
		Metadata:    pb.Taograph_ServiceDesc.Metadata,
		Methods:     wire.Each(calls, s.method),
		Streams: []grpc.StreamDesc{
			{StreamName: "Stream", Handler: s.streamHandler(s.frames), ServerStreams: true, ClientStreams: true},
			{StreamName: "ExportEdges", Handler: s.streamHandler(s.export), ServerStreams: true},
		},
	}
	g := grpc.NewServer(wire.ServerOptions()...)
	g.RegisterService(service, nil)
	grpc_health_v1.RegisterHealthServer(g, health{server: s})
	reflection.Register(g)
	return g
}

func (s *Server) method(c *call) grpc.MethodDesc {
	return grpc.MethodDesc{
		MethodName: strings.TrimSuffix(string(c.request.Name()), "Request"),
		Handler: func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			var request wire.Raw
			if err := receive(&request); err != nil {
				return nil, err
			}
			var response proto.Message
			err := s.contain(func() (err error) {
				response, err = c.serveProto(ctx, s, request)
				return err
			})
			return response, wire.Status(err)
		},
	}
}

func (s *Server) streamHandler(serve func(grpc.ServerStream) error) grpc.StreamHandler {
	return func(_ any, call grpc.ServerStream) error {
		return wire.Status(s.contain(func() error { return serve(call) }))
	}
}

func (s *Server) frames(call grpc.ServerStream) error {
	return stream.Serve(call.Context(), wire.NewConn(call), s.handler, s.stopping)
}

func (s *Server) export(call grpc.ServerStream) error {
	var raw wire.Raw
	if err := call.RecvMsg(&raw); err != nil {
		return err
	}
	var request pb.ExportEdgesRequest
	if err := decodeProto(raw, &request); err != nil {
		return s.metrics.failed(err)
	}
	ctx := tenant.With(call.Context(), tenantOf(&request, tenant.Default))
	return s.handler.admin(exportCall, reads, func() error {
		chunk, size := &pb.ExportEdgesResponse{}, 0
		for assoc, err := range s.db.ExportEdges(ctx, request.Type) {
			if err != nil {
				return err
			}
			m := wire.Assoc(assoc)
			if size += proto.Size(m); size > exportChunk {
				if err := call.SendMsg(chunk); err != nil {
					return errGone
				}
				chunk, size = &pb.ExportEdgesResponse{}, proto.Size(m)
			}
			chunk.Assocs = append(chunk.Assocs, m)
		}
		if len(chunk.Assocs) > 0 && call.SendMsg(chunk) != nil {
			return errGone
		}
		return nil
	})
}

var errGone = fault.Unavailable.Errorf("the client has gone")
