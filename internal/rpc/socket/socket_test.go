package socket

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/test/testcert"
)

// echo is a server that sends back each frame, and fails at the frame "fail".
type echo struct {
	net.Listener
	pb.UnimplementedTaographServer
	listener *Listener
	ended    chan error
	// second, unless nil, takes the connections after the first.
	second   func(net.Conn)
	accepted atomic.Int64
}

func (e *echo) Accept() (net.Conn, error) {
	for {
		conn, err := e.Listener.Accept()
		if err != nil || e.accepted.Add(1) == 1 || e.second == nil {
			return conn, err
		}
		e.second(conn)
	}
}

func (e *echo) Stream(call grpc.BidiStreamingServer[pb.Frame, pb.Frame]) error {
	err := e.listener.Serve(call, func(c stream.Conn) error {
		for {
			frame, err := c.Recv()
			if string(frame) == "fail" {
				return fault.Forbidden.Errorf("as asked")
			} else if err != nil {
				return err
			} else if err := c.Send(frame); err != nil {
				return err
			}
		}
	})
	e.ended <- err
	if errors.Is(err, io.EOF) {
		return nil
	}
	return wire.Status(err)
}

func (e *echo) start(t *testing.T, transport credentials.TransportCredentials) *echo {
	var err error
	e.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	e.listener, e.ended = NewListener(transport), make(chan error, 1)
	server := grpc.NewServer(append(wire.ServerOptions(), grpc.Creds(e.listener))...)
	pb.RegisterTaographServer(server, e)
	go func() { _ = server.Serve(e) }()
	t.Cleanup(server.Stop)
	return e
}

func call(ctx context.Context, t *testing.T, addr string, transport credentials.TransportCredentials) grpc.ClientStream {
	conn, err := grpc.NewClient("passthrough:///"+addr, append(wire.DialOptions(), grpc.WithNoProxy(), grpc.WithTransportCredentials(transport))...)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	c, err := pb.NewTaographClient(conn).Stream(ctx)
	require.NoError(t, err)
	return c
}

var plain = insecure.NewCredentials()

func open(ctx context.Context, t *testing.T, e *echo) stream.ClientConn {
	return Open(Ask(ctx), call(Ask(ctx), t, e.Addr().String(), plain), plain)
}

// converse has frames of all sizes sent back, the last after it has finished.
func converse(t *testing.T, e *echo, c stream.ClientConn) {
	for i, size := range []int{1, smallFrame - 4, smallFrame, 3 << 20, 100} {
		frame := make([]byte, size)
		_, _ = rand.Read(frame)
		require.NoError(t, c.Send(frame))
		if i == 4 {
			require.NoError(t, c.CloseSend())
			require.ErrorIs(t, <-e.ended, io.EOF)
		}
		got, err := c.Recv()
		require.NoError(t, err)
		require.True(t, bytes.Equal(frame, got), "a frame of %d bytes came back as another, of %d", size, len(got))
	}
	_, err := c.Recv()
	require.ErrorIs(t, err, io.EOF)
	require.Empty(t, e.listener.expected)
}

func TestFramesMoveToASocket(t *testing.T) {
	files := testcert.New(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	served, trusting := credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{pair}}), credentials.NewTLS(&tls.Config{RootCAs: files.Pool})
	for name, c := range map[string]struct {
		host           string
		server, client credentials.TransportCredentials
	}{"plain": {"127.0.0.1", plain, plain}, "TLS by address": {"127.0.0.1", served, trusting}, "TLS by name": {"localhost", served, trusting}} {
		t.Run(name, func(t *testing.T) {
			e := new(echo).start(t, c.server)
			addr := strings.Replace(e.Addr().String(), "127.0.0.1", c.host, 1)
			conn := Open(Ask(t.Context()), call(Ask(t.Context()), t, addr, c.client), c.client)
			require.IsType(t, &clientEnd{}, conn)
			converse(t, e, conn)
		})
	}
}

func TestFramesStayOnTheCall(t *testing.T) {
	other := NewListener(plain)
	for name, second := range map[string]func(net.Conn){
		"the socket is cut": func(c net.Conn) { c.Close() },
		"it meets a proxy":  func(c net.Conn) { _, _ = c.Write(make([]byte, 100)) },
		"it meets another server": func(c net.Conn) {
			if _, _, err := other.ServerHandshake(c); !errors.Is(err, errNoTicket) {
				t.Errorf("a server took a ticket that it never gave: %v", err)
			}
			c.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := (&echo{second: second}).start(t, plain)
			conn := open(t.Context(), t, e)
			require.IsType(t, onCall{}, conn)
			converse(t, e, conn)
		})
	}
	t.Run("the client does not ask", func(t *testing.T) {
		e := new(echo).start(t, plain)
		conn := Open(t.Context(), call(t.Context(), t, e.Addr().String(), plain), plain)
		require.IsType(t, onCall{}, conn)
		converse(t, e, conn)
	})
}

func TestATicketAdmitsOneSocket(t *testing.T) {
	e := new(echo).start(t, plain)
	c := call(Ask(t.Context()), t, e.Addr().String(), plain)
	header, err := c.Header()
	require.NoError(t, err)
	ticket := header.Get(metadataKey)[0]
	first, err := dial(c.Context(), plain, ticket)
	require.NoError(t, err)
	_, err = dial(c.Context(), plain, ticket)
	require.Error(t, err)

	require.NoError(t, wire.NewConn(c).Send([]byte{stayed}))
	_, err = first.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "a socket that is not used is closed")
}

func TestTheCallSaysWhyASocketEnded(t *testing.T) {
	for name, c := range map[string]struct {
		cause func(*clientEnd) error
		want  fault.Code
	}{
		"the server refuses": {func(c *clientEnd) error { return c.Send([]byte("fail")) }, fault.Forbidden},
		"the socket is cut":  {func(c *clientEnd) error { return c.conn.Close() }, fault.Unavailable},
		"a frame is too large": {func(c *clientEnd) error {
			_, err := c.conn.Write([]byte{0xff, 0xff, 0xff, 0xff})
			return err
		}, fault.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			e := new(echo).start(t, plain)
			conn := open(t.Context(), t, e).(*clientEnd)
			require.NoError(t, c.cause(conn))
			require.ErrorIs(t, <-e.ended, c.want)
			<-conn.ended
			_, err := conn.Recv()
			require.ErrorIs(t, wire.FromStatus(err), c.want)
		})
	}
}

func TestCancellingEndsBothSides(t *testing.T) {
	e := new(echo).start(t, plain)
	ctx, cancel := context.WithCancel(t.Context())
	conn := open(ctx, t, e)
	cancel()
	_, err := conn.Recv()
	require.Error(t, err)
	require.NotErrorIs(t, <-e.ended, io.EOF, "which would have the server finish what is under way")
}

func TestASilentSocketIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		c := &clientEnd{framed: newFramed(near, &heartbeatReader{conn: near}, 100), ended: make(chan struct{})}
		const alive = time.Hour
		ctx, cancel := context.WithTimeout(t.Context(), alive)
		defer cancel()
		go serverEnd{newFramed(far, far, 100)}.beat(ctx)
		start := time.Now()
		_, err := c.Recv()
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.WithinRange(t, time.Now(), start.Add(alive+10*time.Second), start.Add(alive+25*time.Second))
	})
}
