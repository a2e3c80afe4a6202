package socket

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rawconn"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
)

// Listener accepts sockets on a gRPC server's own port. It is given to the server as its transport credentials,
// and so sees each new connection first.
type Listener struct {
	credentials.TransportCredentials

	mu       sync.Mutex
	expected map[string]net.Conn // by ticket; nil until it comes
}

// NewListener returns a Listener whose connections, of either kind, first shake hands by transport.
func NewListener(transport credentials.TransportCredentials) *Listener {
	return &Listener{TransportCredentials: transport, expected: map[string]net.Conn{}}
}

var errNoTicket = errors.New("no call expects this socket")

// ServerHandshake keeps the sockets, and leaves all other connections to gRPC.
func (l *Listener) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, auth, err := l.TransportCredentials.ServerHandshake(rawconn.Wrap(raw))
	if err != nil {
		return nil, nil, err
	}
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return nil, nil, err
	}
	if first[0] != preface {
		return &peeked{conn, first}, auth, nil
	}
	ticket := make([]byte, len(rand.Text()))
	if _, err := io.ReadFull(conn, ticket); err != nil {
		return nil, nil, err
	}
	if !l.admit(string(ticket), conn) {
		return nil, nil, errNoTicket
	}
	_, _ = conn.Write(ticket) // if this fails, the client stays on its call
	return nil, nil, credentials.ErrConnDispatched
}

func (l *Listener) admit(ticket string, conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier, expected := l.expected[ticket]; !expected || earlier != nil {
		return false
	}
	l.expected[ticket] = conn
	return true
}

// peeked gives back the bytes that were read to tell its kind.
type peeked struct {
	net.Conn
	first []byte
}

func (p *peeked) Read(b []byte) (int, error) {
	if len(p.first) == 0 {
		return p.Conn.Read(b)
	}
	n := copy(b, p.first)
	p.first = p.first[n:]
	return n, nil
}

// Serve calls serve with the frames of a Stream call, wherever its client has them travel.
func (l *Listener) Serve(call grpc.ServerStream, serve func(stream.Conn) error) error {
	conn, err := l.offer(call)
	if err != nil {
		return err
	} else if conn == nil {
		return serve(wire.NewServerConn(call))
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Time{}) // gRPC's, for the handshake
	s := serverEnd{newFramed(conn, conn, stream.MaxFrame)}
	ctx, cancel := context.WithCancel(call.Context())
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go s.beat(ctx)
	return serve(s)
}

// offer returns nil if the frames stay on the call.
func (l *Listener) offer(call grpc.ServerStream) (conn net.Conn, err error) {
	if len(metadata.ValueFromIncomingContext(call.Context(), metadataKey)) == 0 {
		return nil, nil
	}
	ticket := rand.Text()
	l.mu.Lock()
	l.expected[ticket] = nil
	l.mu.Unlock()

	var choice []byte
	if err = call.SendHeader(metadata.Pairs(metadataKey, ticket)); err == nil {
		choice, err = wire.NewConn(call).Recv()
	}
	l.mu.Lock()
	conn = l.expected[ticket]
	delete(l.expected, ticket)
	l.mu.Unlock()

	switch wanted := len(choice) == 1 && choice[0] == moved; {
	case wanted && conn == nil:
		return nil, fault.Invalid.Errorf("the stream's socket never came")
	case wanted:
		return conn, nil
	case conn != nil:
		_ = conn.Close()
	}
	return nil, err
}

// LocalAddr returns that of the socket which Serve gave as c, or nil if the frames stayed on the call.
func LocalAddr(c stream.Conn) net.Addr {
	if s, moved := c.(serverEnd); moved {
		return s.conn.LocalAddr()
	}
	return nil
}

// A large frame holds memory that other callers share, so a client that stalls in one is cut off.
const (
	stallTimeout      = time.Minute
	minBytesPerSecond = 256 << 10
)

// serverEnd is a stream.Conn. A client finishes with an empty frame, since a connection that merely
// ends may have been cut.
type serverEnd struct{ *framed }

func (s serverEnd) Recv() ([]byte, error) {
	frame, err := s.receive()
	if err != nil {
		return nil, broke(err)
	} else if len(frame) == 0 {
		return nil, io.EOF
	}
	return frame, nil
}

// RecvSmall implements stream.Incremental.
func (s serverEnd) RecvSmall() ([]byte, *io.LimitedReader, error) {
	n, err := s.nextLength()
	switch {
	case err != nil:
		return nil, nil, broke(err)
	case n == 0:
		return nil, nil, io.EOF
	case n > stream.LargeFrame:
		return nil, &io.LimitedReader{R: steady(s), N: int64(n)}, nil
	}
	frame, err := s.read(n)
	return frame, nil, broke(err)
}

// steady reads a large frame, which must keep coming.
type steady struct{ *framed }

func (s steady) Read(b []byte) (int, error) {
	stalled := time.AfterFunc(stallTimeout, func() { _ = s.conn.Close() })
	defer stalled.Stop()
	n, err := s.in.Read(b)
	return n, broke(err)
}

func (s serverEnd) Send(frame []byte) error {
	if len(frame) > stream.LargeFrame {
		stalled := time.AfterFunc(stallTimeout+time.Duration(len(frame)/minBytesPerSecond)*time.Second, func() { _ = s.conn.Close() })
		defer stalled.Stop()
	}
	return broke(s.framed.Send(frame))
}

func broke(err error) error {
	if err == nil {
		return nil
	}
	return fault.Unavailable.Errorf("the stream's socket broke: %v", err)
}

func (s serverEnd) beat(ctx context.Context) {
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for {
		select {
		case <-beats.C:
			_ = s.Send(nil) // the reader notices a failure too
		case <-ctx.Done():
			return
		}
	}
}
