// Package server serves a store over gRPC and over HTTP with JSON. docs/api.md describes
// the calls, and docs/server.md how to run and watch a server.
//
// This package has the listeners. Beneath it, an adapter for each protocol hands its calls to internal/dispatch.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/fdlimit"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/internal/rawconn"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/server/internal/gremlinapi"
	"github.com/taograph/taograph/server/internal/grpcapi"
	"github.com/taograph/taograph/server/internal/httpapi"
)

const (
	defaultHTTP = "127.0.0.1:7420"
	// stopTimeout is how long a stop waits for the calls under way.
	stopTimeout = 10 * time.Second
)

// Options say where a Server listens and logs.
type Options struct {
	// HTTP and GRPC are host:port: 127.0.0.1:7420 and 127.0.0.1:7421 if empty. Port 0 takes a free one.
	HTTP, GRPC string
	// Metrics, unless empty, is a further address that serves /metrics, /healthz and /readyz alone,
	// without a key. So a scraper need not hold an operator's.
	Metrics string
	// TLS, unless nil, encrypts every address.
	TLS *tls.Config
	// Cluster, unless nil, makes the server a node.
	Cluster *Cluster
	// Region, unless nil, has it pass writes on to the primary region.
	Region *Region
	// Pprof serves Go's profiles to operators, under /debug/pprof/.
	Pprof bool
	// SlowCall is the time from which a call is logged: one second if zero, and never if negative.
	SlowCall time.Duration
	// Logger hears of slow calls, of changes to tenants and keys, and of failures that are the server's
	// own: slog.Default() if nil.
	Logger *slog.Logger
}

// Server serves one store.
type Server struct {
	dispatcher *dispatch.Dispatcher
	tls        *tls.Config
	pprof      bool

	httpListener, grpcListener net.Listener
	metricsListener            net.Listener // or nil
	stopTimeout, stallTimeout  time.Duration
	gremlinTimeouts            gremlinapi.Timeouts
}

// Listen binds the addresses, and holds them until Serve returns. Until the store has a key, it refuses
// an address that other machines could reach.
func Listen(db *taograph.DB, o Options) (*Server, error) {
	if o.SlowCall < 0 {
		o.SlowCall = math.MaxInt64
	}
	d, err := dispatch.New(db, loglimit.Wrap(o.Logger), cmp.Or(o.SlowCall, time.Second))
	if err != nil {
		return nil, err
	}
	s := &Server{dispatcher: d, tls: o.TLS, pprof: o.Pprof, stopTimeout: stopTimeout, stallTimeout: grpcapi.StallTimeout}
	s.gremlinTimeouts = gremlinapi.DefaultTimeouts()
	s.httpListener, err = s.listen("HTTP", cmp.Or(o.HTTP, defaultHTTP))
	if err == nil {
		s.grpcListener, err = s.listen("gRPC", cmp.Or(o.GRPC, wire.DefaultAddr))
	}
	if err == nil && o.Metrics != "" {
		s.metricsListener, err = s.listen("metrics", o.Metrics)
	}
	if err == nil {
		err = s.joinRegion(o.Region)
	}
	if err == nil && o.Cluster != nil {
		d.Node, err = s.newNode(*o.Cluster)
	}
	if err != nil {
		s.closeListeners()
		if d.Region != nil {
			d.Region.Close()
		}
		return nil, err
	}
	return s, nil
}

func (s *Server) closeListeners() {
	for _, l := range []net.Listener{s.httpListener, s.grpcListener, s.metricsListener} {
		if l != nil {
			_ = l.Close() // fails only if it is closed already
		}
	}
}

func splitAddr(what, addr string) (host, port string, _ error) {
	host, port, _ = net.SplitHostPort(addr)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.ContainsAny(host, "/@, ") || !utf8.ValidString(host) {
		return "", "", fault.Invalid.Errorf("the %s address %s is not host:port, such as %s", what, fault.Quote(addr), defaultHTTP)
	}
	return host, port, nil
}

func (s *Server) listen(protocol, addr string) (net.Listener, error) {
	host, port, err := splitAddr(protocol, addr)
	if err != nil {
		return nil, err
	}
	if !wire.Loopback(host) && !s.dispatcher.Registry.Keyed() {
		return nil, fault.Forbidden.Errorf("the %s address %s could be reached from other machines, and the store has no keys: "+
			"give one with --bootstrap-key-file or make one with taograph key create, or listen on 127.0.0.1:%s",
			protocol, fault.Quote(addr), port)
	}
	if !wire.Loopback(host) && s.tls == nil && protocol != "metrics" {
		s.dispatcher.Log.Warn("keys will cross the network unencrypted, unless a proxy in front has TLS",
			"protocol", protocol, "address", addr)
	}
	l, err := net.Listen("tcp", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fault.Conflict.Errorf("the %s address %s is in use: stop the program that has it, or choose another port",
			protocol, addr)
	} else if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", protocol, err)
	}
	return fdlimit.Shared().Listen(l.(*net.TCPListener), s.dispatcher.Log), nil
}

// HTTPAddr returns the host:port of the HTTP calls, the console, health and metrics.
func (s *Server) HTTPAddr() string { return s.httpListener.Addr().String() }

// GRPCAddr returns the host:port to give client.Dial.
func (s *Server) GRPCAddr() string { return s.grpcListener.Addr().String() }

// MetricsAddr returns the host:port of Options.Metrics, or "" if there is none.
func (s *Server) MetricsAddr() string {
	if s.metricsListener == nil {
		return ""
	}
	return s.metricsListener.Addr().String()
}

// Serve serves until ctx ends. Then a node first hands its shards on. The server takes no new calls,
// answers those under way, cuts off any that are left after 10 seconds, and returns nil.
// It leaves the store open. Call it once.
func (s *Server) Serve(ctx context.Context) error {
	gremlinHandler := gremlinapi.New(s.dispatcher, s.gremlinTimeouts)
	httpServer := httpapi.New(s.dispatcher, httpapi.Options{TLS: s.tls, Pprof: s.pprof, GremlinHandler: gremlinHandler})
	grpcServer := grpcapi.New(s.dispatcher, grpcapi.Options{TLS: s.tls, StallTimeout: s.stallTimeout})
	ended := make(chan error, 3)
	go func() { ended <- serveHTTP(httpServer, s.httpListener) }()
	if s.metricsListener != nil {
		metricsServer := httpapi.NewMetrics(s.dispatcher, httpapi.Options{TLS: s.tls})
		defer metricsServer.Close()
		go func() { ended <- serveHTTP(metricsServer, s.metricsListener) }()
	}
	go func() { ended <- grpcServer.Serve(s.grpcListener) }()
	if s.dispatcher.Region != nil {
		s.dispatcher.Region.Start()
		defer s.dispatcher.Region.Close()
	}
	if s.dispatcher.Node != nil {
		s.dispatcher.Node.Join()
		defer s.dispatcher.Node.Close()
	}
	var err error
	select {
	case <-ctx.Done():
	case err = <-ended:
	}
	s.dispatcher.Draining.Store(true)
	if s.dispatcher.Node != nil {
		s.dispatcher.Node.Drain()
	}
	s.stop(httpServer, grpcServer, gremlinHandler)
	return err
}

func serveHTTP(server *http.Server, l net.Listener) error {
	l = rawconn.Listener{Listener: l}
	if server.TLSConfig != nil {
		return server.ServeTLS(l, "", "")
	}
	return server.Serve(l)
}

func (s *Server) stop(httpServer *http.Server, grpcServer *grpc.Server, gremlinHandler *gremlinapi.Handler) {
	close(s.dispatcher.Stopping)
	ctx, cancel := context.WithTimeout(context.Background(), s.stopTimeout)
	defer cancel()
	var answering sync.WaitGroup
	answering.Go(grpcServer.GracefulStop)
	answering.Go(func() { _ = httpServer.Shutdown(ctx) }) // fails only as ctx ends
	answering.Go(func() { gremlinHandler.Shutdown(ctx) })
	answered := make(chan struct{})
	go func() { answering.Wait(); close(answered) }()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		s.dispatcher.Log.Warn("cutting off the calls that are still under way", "after", s.stopTimeout)
		_ = httpServer.Close()
		go grpcServer.Stop() // which would wait for a call that is stuck in the database
	}
	// If ctx ended before the servers had started, the listeners are not yet theirs to close.
	s.closeListeners()
}
