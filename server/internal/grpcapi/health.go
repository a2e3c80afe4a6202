package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/server/internal/dispatch"
)

const watchInterval = time.Second

// health is gRPC's health service. The stock one would not ask the database, and its Watch
// would hold up a stop.
type health struct {
	healthpb.UnimplementedHealthServer
	d *dispatch.Dispatcher
}

func (h health) status(ctx context.Context, service string) healthpb.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != pb.Taograph_ServiceDesc.ServiceName:
		return healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	case h.d.Ready(ctx) != nil:
		return healthpb.HealthCheckResponse_NOT_SERVING
	}
	return healthpb.HealthCheckResponse_SERVING
}

func (h health) Check(ctx context.Context, r *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	now := h.status(ctx, r.Service)
	if now == healthpb.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Errorf(codes.NotFound, "there is no service %s", fault.Quote(r.Service))
	}
	return &healthpb.HealthCheckResponse{Status: now}, nil
}

func (h health) Watch(r *healthpb.HealthCheckRequest, watcher healthpb.Health_WatchServer) error {
	ctx, last := watcher.Context(), healthpb.HealthCheckResponse_UNKNOWN
	for stopped := false; ; {
		if now := h.status(ctx, r.Service); now != last {
			if err := watcher.Send(&healthpb.HealthCheckResponse{Status: now}); err != nil {
				return err
			}
			last = now
		}
		if stopped {
			return nil
		}
		select {
		case <-time.After(watchInterval):
		case <-h.d.Stopping:
			stopped = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
