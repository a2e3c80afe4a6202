// Package server serves a store over gRPC and over HTTP with JSON. docs/api.md describes
// the calls, and docs/server.md how to run and watch a server.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tao"
)

const (
	defaultHTTP = "127.0.0.1:7420"
	// stopTimeout is how long a stop waits for the calls under way.
	stopTimeout = 10 * time.Second
)

// Options say where a Server listens and logs.
type Options struct {
	// HTTP and GRPC are host:port on loopback: 127.0.0.1:7420 and 127.0.0.1:7421 if empty.
	// Port 0 takes a free one.
	HTTP, GRPC string
	// Logger hears of failures that are the server's own: slog.Default() if nil.
	Logger *slog.Logger
}

// Server serves one store.
type Server struct {
	db      *taograph.DB
	log     *slog.Logger
	metrics *metrics
	handler *metered // db, for the calls of api and of streams
	api     tao.API

	httpListener, grpcListener net.Listener
	stopping                   chan struct{}
	stopTimeout                time.Duration
}

// Listen binds both addresses, and holds them until Serve returns. Since calls need no key,
// it refuses an address that other machines could reach.
func Listen(db *taograph.DB, o Options) (*Server, error) {
	s := &Server{db: db, log: cmp.Or(o.Logger, slog.Default()), stopping: make(chan struct{}), stopTimeout: stopTimeout}
	var err error
	if s.metrics, err = newMetrics(db.CacheStats); err != nil {
		return nil, err
	}
	s.handler = &metered{next: db, metrics: s.metrics, log: s.log}
	s.api = tao.Over(s.handler)
	if s.httpListener, err = listen("HTTP", cmp.Or(o.HTTP, defaultHTTP)); err != nil {
		return nil, err
	}
	if s.grpcListener, err = listen("gRPC", cmp.Or(o.GRPC, wire.DefaultAddr)); err != nil {
		return nil, errors.Join(err, s.httpListener.Close())
	}
	return s, nil
}

func listen(protocol, addr string) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(addr)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fault.Invalid.Errorf("the %s address %s is not host:port, such as %s", protocol, fault.Quote(addr), defaultHTTP)
	}
	if !wire.Loopback(host) {
		return nil, fault.Forbidden.Errorf("the %s address %s could be reached from other machines, and calls need no key: listen on 127.0.0.1:%s",
			protocol, fault.Quote(addr), port)
	}
	l, err := net.Listen("tcp", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fault.Conflict.Errorf("the %s address %s is in use: stop the program that has it, or choose another port", protocol, addr)
	} else if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", protocol, err)
	}
	return l, nil
}

// HTTPAddr returns the host:port of the HTTP calls, health and metrics.
func (s *Server) HTTPAddr() string { return s.httpListener.Addr().String() }

// GRPCAddr returns the host:port to give client.Dial.
func (s *Server) GRPCAddr() string { return s.grpcListener.Addr().String() }

// Serve serves until ctx ends. Then it takes no new calls, answers those under way, cuts off
// any that are left after 10 seconds, and returns nil. It leaves the store open. Call it once.
func (s *Server) Serve(ctx context.Context) error {
	httpServer, grpcServer := s.newHTTP(), s.newGRPC()
	ended := make(chan error, 2)
	go func() { ended <- httpServer.Serve(s.httpListener) }()
	go func() { ended <- grpcServer.Serve(s.grpcListener) }()
	var err error
	select {
	case <-ctx.Done():
	case err = <-ended:
	}
	s.stop(httpServer, grpcServer)
	return err
}

// untilStop runs a call that may go on for ever. A stop ends it at once, and does not wait for it to
// be done.
func (s *Server) untilStop(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-s.stopping:
			cancel(errStopping)
		case <-ctx.Done():
		}
	}()
	err := run(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *Server) stop(httpServer *http.Server, grpcServer *grpc.Server) {
	close(s.stopping)
	ctx, cancel := context.WithTimeout(context.Background(), s.stopTimeout)
	defer cancel()
	var answering sync.WaitGroup
	answering.Go(grpcServer.GracefulStop)
	answering.Go(func() { _ = httpServer.Shutdown(ctx) }) // fails only as ctx ends
	answered := make(chan struct{})
	go func() { answering.Wait(); close(answered) }()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		s.log.Warn("cutting off the calls that are still under way", "after", s.stopTimeout)
		_ = httpServer.Close()
		go grpcServer.Stop() // which would wait for a call that is stuck in the database
	}
	// If ctx ended before the two servers had started, the listeners are not yet theirs to close.
	_, _ = s.httpListener.Close(), s.grpcListener.Close()
}
