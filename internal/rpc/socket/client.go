package socket

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/taograph/taograph/internal/rawconn"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
)

const (
	dialTimeout = 2 * time.Second
	// statusTimeout is how long a broken socket waits for its call to say why.
	statusTimeout = 250 * time.Millisecond
	// A socket is given up after so many heartbeat intervals in which nothing came. They are counted,
	// not timed, so that a client that was itself frozen does not blame the server.
	maxMissedHeartbeats = 4
)

// Ask returns the context with which to open a Stream call that is to move to a socket.
func Ask(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, metadataKey, "1")
}

// Open returns the frames of a call: on a socket if ctx asks for one and it can be had, or else on the call.
func Open(ctx context.Context, call grpc.ClientStream, transport credentials.TransportCredentials) stream.ClientConn {
	own := onCall{wire.NewConn(call), call}
	if asked, _ := metadata.FromOutgoingContext(ctx); len(asked.Get(metadataKey)) == 0 {
		return own
	}
	header, _ := call.Header() // a failure shows again in Recv, as does one of Send
	tickets := header.Get(metadataKey)
	if len(tickets) != 1 {
		return own
	}
	conn, err := dial(call.Context(), transport, tickets[0])
	if err != nil {
		_ = own.Send([]byte{stayed})
		return own
	}
	_ = own.Send([]byte{moved})
	c := &clientEnd{framed: newFramed(conn, &heartbeatReader{conn: conn}, wire.MaxReply), ended: make(chan struct{})}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go func() {
		defer close(c.ended)
		// After a call that ends well, the last replies may still be on their way.
		_, c.status = own.Recv()
		if !errors.Is(c.status, io.EOF) {
			_ = conn.Close()
		}
	}()
	return c
}

type onCall struct {
	*wire.Conn
	call grpc.ClientStream
}

func (c onCall) CloseSend() error { return c.call.CloseSend() }

// dial connects to where a call went, under the name by which that was verified.
func dial(call context.Context, transport credentials.TransportCredentials, ticket string) (_ net.Conn, err error) {
	server, ok := peer.FromContext(call)
	if !ok {
		return nil, errors.New("the call has no peer")
	}
	name := server.Addr.String()
	if auth, ok := server.AuthInfo.(credentials.TLSInfo); ok {
		name = cmp.Or(auth.State.ServerName, name)
	}
	ctx, cancel := context.WithTimeout(call, dialTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, server.Addr.Network(), server.Addr.String())
	if err != nil {
		return nil, err
	}
	stopClosing := context.AfterFunc(ctx, func() { _ = raw.Close() })
	conn, _, err := transport.ClientHandshake(ctx, name, rawconn.Wrap(raw))
	if err == nil {
		_, err = conn.Write(append([]byte{preface}, ticket...))
	}
	answer := make([]byte, len(ticket))
	if err == nil {
		_, err = io.ReadFull(conn, answer)
	}
	if err != nil || string(answer) != ticket || !stopClosing() {
		return nil, cmp.Or(err, errNoTicket)
	}
	return conn, nil
}

// heartbeatReader reads a connection on which the server is never silent for long.
type heartbeatReader struct {
	conn   net.Conn
	timed  bool
	silent int
}

func (w *heartbeatReader) Read(b []byte) (int, error) {
	for {
		if !w.timed {
			w.timed = w.conn.SetReadDeadline(time.Now().Add(heartbeat)) == nil
		}
		n, err := w.conn.Read(b)
		if n > 0 {
			w.silent = 0
			return n, nil // an error comes again
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || w.silent == maxMissedHeartbeats {
			return 0, err
		}
		w.timed = false
		w.silent++
	}
}

// clientEnd is a stream.ClientConn.
type clientEnd struct {
	*framed
	ended  chan struct{}
	status error // of the call, once it has ended
}

func (c *clientEnd) CloseSend() error { return c.Send(nil) }

func (c *clientEnd) Send(frame []byte) error {
	err := c.framed.Send(frame)
	if err != nil {
		_ = c.conn.Close() // so that Recv fails too
	}
	return err
}

func (c *clientEnd) Recv() ([]byte, error) {
	frame, err := c.receive()
	for err == nil && len(frame) == 0 {
		frame, err = c.receive()
	}
	if err == nil {
		return frame, nil
	}
	_ = c.conn.Close()
	select {
	case <-c.ended:
		return nil, cmp.Or(c.status, err)
	case <-time.After(statusTimeout):
		return nil, err
	}
}
