// Package localdb runs private MySQL, MariaDB and Redis servers for tests and benchmarks.
//
// Each server listens on a free loopback port and keeps its files in a temporary folder.
// Its binary comes from PATH or /usr/sbin, or else from .tools at the module root, where
// it is installed on first use. The package also builds and runs other programs beside them.
//
// A test that needs only an empty database should ask testdb, which shares one server.
package localdb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"
)

// Kind is a server product.
type Kind string

// The products that Start can run.
const (
	MySQL   Kind = "mysql"
	MariaDB Kind = "mariadb"
	Redis   Kind = "redis"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 3 * time.Minute
	portAttempts = 5
)

// Server is a running server. On Linux it dies with the process that started it.
type Server struct {
	Addr string // host:port
	PID  int
	// URL names no database. For MySQL and MariaDB it is a mysql:// URL with every
	// privilege; for Redis, a redis:// URL.
	URL string

	binary  string
	product product
	folder  *folder
	process *process
}

// product is what differs between the kinds of server.
type product interface {
	// prepare fills the server's folder before the first start.
	prepare(ctx context.Context) error
	args(port string) []string
	url(addr string) string
	// ping succeeds only if it is s that answers, not another server that took its port.
	ping(ctx context.Context, s *Server) error
}

// Start runs a server and returns once it answers; ctx bounds only that wait. The server has
// its maker's defaults, so MySQL and MariaDB are fully durable, except where flags, which
// go last on its command line, say otherwise.
func Start(ctx context.Context, kind Kind, flags ...string) (*Server, error) {
	if binaryNames[kind] == nil {
		return nil, fmt.Errorf("unknown server %q: choose %s, %s or %s", kind, MySQL, MariaDB, Redis)
	}
	binary, err := find(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("find %s: %w", kind, err)
	}
	dir, err := newFolder()
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", kind, err)
	}
	var p product = redis{flags: flags}
	if kind != Redis {
		p = newSQLServer(kind, binary, dir.path, flags)
	}
	s := &Server{binary: binary, product: p, folder: dir}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", kind, err), s.Stop())
	}
	return s, nil
}

// Stop kills the server and removes its folder. It may be called again.
func (s *Server) Stop() error {
	if s.process != nil {
		s.process.kill()
	}
	return s.folder.remove()
}

// Dir returns the folder that Stop removes.
func (s *Server) Dir() string { return s.folder.path }

// Kill ends the server as a crash would, and keeps its folder.
func (s *Server) Kill() { s.process.kill() }

// Shutdown ends the server cleanly, and keeps its folder.
func (s *Server) Shutdown() {
	_ = s.process.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has already ended
	<-s.process.exited
}

// Restart kills the server if it runs, and starts it on the same files and the same port. flags
// hold until the next start.
func (s *Server) Restart(ctx context.Context, flags ...string) error {
	s.Kill()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return s.listen(ctx, s.Addr, flags...)
}

func (s *Server) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.product.prepare(ctx); err != nil {
		return err
	}
	// Another process can take the port between its choice and the server's bind.
	for attempt := 1; ; attempt++ {
		addr, err := FreeAddr()
		if err == nil {
			err = s.listen(ctx, addr)
		}
		if err == nil || attempt == portAttempts || !strings.Contains(err.Error(), "already in use") {
			return err
		}
	}
}

func (s *Server) listen(ctx context.Context, addr string, flags ...string) error {
	_, port, err := net.SplitHostPort(addr)
	if err != nil {
		return err
	}
	started, err := spawn(s.folder.path, s.binary, append(s.product.args(port), flags...))
	if err != nil {
		return err
	}
	s.process, s.Addr, s.PID, s.URL = started, addr, started.cmd.Process.Pid, s.product.url(addr)
	for {
		pingCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		err := s.product.ping(pingCtx, s)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-s.process.exited:
			return s.process.failure()
		case <-ctx.Done():
			return fmt.Errorf("%w; its last answer: %w\n%s", ctx.Err(), err, s.process.logTail())
		case <-time.After(25 * time.Millisecond):
		}
	}
}
