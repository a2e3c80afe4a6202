// Package socket moves the frames of a Stream call onto a plain connection to the same port. gRPC
// passes each frame between three goroutines and copies it twice, which was nearly half of a
// server's CPU. Here one goroutine reads a request and writes its reply.
//
//	client                               server
//	Stream, with the metadata's key  ->
//	                                 <-  a ticket, in the header
//	connects: a NUL and the ticket   ->
//	                                 <-  the ticket again
//	on the call: moved, or stayed    ->
//
// The call stays open. It says who the caller is, its end is the socket's end, and its status says
// why. Where the socket cannot be had, as behind a proxy that reads HTTP/2, the frames stay on the call.
package socket

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/rawconn"
)

const (
	metadataKey = "taograph-socket"
	// preface starts a socket. No HTTP/2 connection starts with it.
	preface = 0

	stayed, moved = 0, 1

	// A server sends an empty frame this often, so that a client can tell a lost socket from a slow reply.
	heartbeat = 4 * time.Second

	readBuffer = 64 << 10
	// Under TLS, a frame up to this size is copied behind its length, and so takes one write.
	smallFrame = 8 << 10
)

// framed is a connection on which each frame follows its length, in four bytes.
type framed struct {
	conn     net.Conn
	in       *bufio.Reader
	maxFrame uint32

	sending sync.Mutex
	out     [smallFrame]byte
}

func newFramed(conn net.Conn, from io.Reader, maxFrame uint32) *framed {
	return &framed{conn: conn, in: bufio.NewReaderSize(from, readBuffer), maxFrame: maxFrame}
}

func (f *framed) Send(frame []byte) error {
	f.sending.Lock()
	defer f.sending.Unlock()
	return rawconn.WriteBoth(f.conn, binary.BigEndian.AppendUint32(f.out[:0], uint32(len(frame))), frame)
}

func (f *framed) receive() ([]byte, error) {
	n, err := f.nextLength()
	if err != nil {
		return nil, err
	}
	return f.read(n)
}

func (f *framed) nextLength() (uint32, error) {
	length, err := f.in.Peek(4)
	if err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint32(length)
	if n > f.maxFrame {
		return 0, fmt.Errorf("a frame of %d bytes is past the limit of %d", n, f.maxFrame)
	}
	_, _ = f.in.Discard(4) // which are buffered
	return n, nil
}

func (f *framed) read(n uint32) ([]byte, error) {
	frame := make([]byte, n)
	_, err := io.ReadFull(f.in, frame)
	return frame, err
}
