package testdb

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
)

// A MySQL packet travels in frames: a 3-byte length, a sequence number, then the payload.
// A frame of the greatest length is continued by the next.
const (
	frameHeader = 4
	maxFrame    = 1<<24 - 1
)

var quit = packet{frames: []byte{1, 0, 0, 0, 0x01}} // COM_QUIT

type packet struct {
	frames  []byte // as they were on the wire
	payload []byte
}

func readPacket(r io.Reader) (packet, error) {
	var p packet
	for {
		var header [frameHeader]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return packet{}, err
		}
		body := make([]byte, int(header[0])|int(header[1])<<8|int(header[2])<<16)
		if _, err := io.ReadFull(r, body); err != nil {
			return packet{}, err
		}
		p.frames = slices.Concat(p.frames, header[:], body)
		p.payload = append(p.payload, body...)
		if len(body) < maxFrame {
			return p, nil
		}
	}
}

// link is one client's connection through a Proxy.
type link struct {
	client, server net.Conn
	muted          atomic.Bool   // nothing from the server reaches the client any more
	serverDone     chan struct{} // the server's side has ended
	closed         chan struct{}
	close          func() // closes both sides
}

// newLink connects a client to the server at addr, until ctx ends at the latest.
func newLink(ctx context.Context, client net.Conn, addr string) (*link, error) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	l := &link{client: client, server: server, serverDone: make(chan struct{}), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() {
		server.Close()
		client.Close()
		close(l.closed)
	})
	context.AfterFunc(ctx, l.close)
	return l, nil
}

func (l *link) send(p packet) error {
	_, err := l.server.Write(p.frames)
	return err
}

// sendLast forwards a request and waits until the server has dealt with all of it. A server takes
// commands in order, so it hangs up on the COM_QUIT that follows only after its whole reply,
// however many results that has.
func (l *link) sendLast(p packet) {
	if l.send(p) == nil && l.send(quit) == nil {
		<-l.serverDone
	}
}

func (l *link) relayReplies() {
	defer close(l.serverDone)
	buf := make([]byte, 32<<10)
	for {
		n, err := l.server.Read(buf)
		muted := l.muted.Load()
		if err == nil && !muted {
			_, err = l.client.Write(buf[:n])
		}
		if err != nil {
			if !muted {
				l.close()
			}
			return
		}
	}
}
