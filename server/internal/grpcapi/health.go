package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/route"
)

const (
	pingTimeout   = 2 * time.Second
	watchInterval = time.Second
)

var errStopping = fault.Unavailable.Errorf("the server is stopping")

// ready says why the server should be sent no calls, or returns nil.
func (s *Server) ready(ctx context.Context) error {
	if s.draining.Load() {
		return errStopping
	}
	if s.node != nil && !s.node.Ready() {
		return route.ErrNoNode
	}
	// Anybody may ask, so those who ask together share one query.
	_, err, _ := s.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingTimeout)
		defer cancel()
		return nil, s.contain(func() error { return s.core.Registry().Ready(ctx) })
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Unavailable.Errorf("the database does not answer")
	}
	return err
}

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	err := s.ready(r.Context())
	if err == nil {
		body := "ok\n"
		if s.region != nil {
			standing, _ := s.standing()
			body += standing + "\n"
		}
		text(body)(w, r)
		return
	}
	writeError(w, fault.Unavailable.New(err.Error()))
}

// health is gRPC's health service. The stock one would not ask the database, and its Watch
// would hold up a stop.
type health struct {
	healthpb.UnimplementedHealthServer
	server *Server
}

func (h health) status(ctx context.Context, service string) healthpb.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != pb.Taograph_ServiceDesc.ServiceName:
		return healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	case h.server.ready(ctx) != nil:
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
		case <-h.server.stopping:
			stopped = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
