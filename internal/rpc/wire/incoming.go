package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"runtime"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/stream"
)

// RecvMsg reads and inflates a whole message before a handler learns its size. A server must take the memory first, so
// it reads from the stream beneath, by the methods that RecvMsg itself uses. gRPC does not promise those. With a
// release that lacks them, messages are read whole and counted afterwards.

type transportStream interface {
	ReadMessageHeader([]byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// readStep is how much of a message gRPC is asked for at once, and so may buffer.
const readStep = 1 << 20

var errBroken = fault.Unavailable.Errorf("the client has gone")

// NextMessage returns a reader of the next message of a server's call, and its length: -1 if it is compressed. receive
// is the call's RecvMsg. The error is io.EOF if the client has finished.
func NextMessage(ctx context.Context, receive func(any) error) (message io.Reader, length int64, _ error) {
	from, ok := grpc.ServerTransportStreamFromContext(ctx).(transportStream)
	if !ok {
		var raw Raw
		err := receive(&raw)
		return bytes.NewReader(raw), int64(len(raw)), err
	}
	var header [5]byte
	if err := from.ReadMessageHeader(header[:]); errors.Is(err, io.EOF) {
		return nil, 0, io.EOF
	} else if err != nil {
		return nil, 0, errBroken
	}
	body := &messageReader{from: from, left: int(binary.BigEndian.Uint32(header[1:]))}
	if header[0] == 0 {
		return body, int64(body.left), nil
	}
	compressor := encoding.GetCompressor(from.RecvCompress())
	if compressor == nil || header[0] != 1 {
		return nil, 0, fault.Invalid.Errorf("the message is marked as compressed, and its call names no compression that the server has")
	}
	message, err := compressor.Decompress(body)
	if err != nil {
		return nil, 0, fault.Invalid.Errorf("the message cannot be decompressed: %w", err)
	}
	return message, -1, nil
}

type messageReader struct {
	from transportStream
	left int
}

func (m *messageReader) Read(b []byte) (int, error) {
	if m.left == 0 {
		return 0, io.EOF
	}
	data, err := m.from.Read(min(len(b), m.left, readStep))
	if err != nil {
		return 0, errBroken
	}
	defer data.Free()
	n := data.CopyTo(b)
	m.left -= n
	return n, nil
}

// ServerConn is the server's Conn on a Stream call. It is a stream.Incremental.
type ServerConn struct {
	*Conn
	call grpc.ServerStream
}

// NewServerConn returns the frames of a call.
func NewServerConn(call grpc.ServerStream) ServerConn { return ServerConn{NewConn(call), call} }

// RecvSmall implements stream.Incremental.
func (c ServerConn) RecvSmall() ([]byte, *io.LimitedReader, error) {
	message, length, err := NextMessage(c.call.Context(), c.call.RecvMsg)
	if err != nil || length == 0 {
		return nil, nil, err
	}
	in := byteReader{message}
	tag, _ := in.ReadByte()
	size, err := binary.ReadUvarint(in)
	if err != nil || tag != frameTag || size > stream.MaxFrame {
		return nil, nil, errNotFrame
	}
	body := &io.LimitedReader{R: &lastField{message, int(size)}, N: int64(size)}
	if size > stream.LargeFrame {
		return nil, body, nil
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(body, frame); err != nil {
		return nil, nil, errNotFrame
	}
	return frame, nil, nil
}

type byteReader struct{ io.Reader }

func (r byteReader) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(r, b[:])
	return b[0], err
}

// lastField reads a field of a length, and then the end of its message, so that the next can be read.
type lastField struct {
	message io.Reader
	left    int
}

func (f *lastField) Read(b []byte) (int, error) {
	n, err := io.ReadFull(f.message, b)
	f.left -= n
	if err == nil && f.left == 0 {
		if _, end := (byteReader{f.message}).ReadByte(); !errors.Is(end, io.EOF) {
			return 0, errNotFrame
		}
	}
	return n, err
}

// Leased is a reply with the memory of its call. gRPC sends a reply after its handler has returned, so the lease goes
// with the bytes, and is closed when gRPC has done with those.
type Leased struct {
	Message proto.Message
	Lease   *memory.Lease
}

func (l Leased) marshal() (mem.BufferSlice, error) {
	if proto.Size(l.Message) < Chunk {
		defer l.Lease.Close()
		return standard.Marshal(l.Message)
	}
	b, err := proto.Marshal(l.Message)
	if err != nil {
		l.Lease.Close()
		return nil, err
	}
	l.Lease.Give(l.Lease.Taken() - len(b))
	runtime.AddCleanup(&b[0], (*memory.Lease).Close, l.Lease) // gRPC frees nothing of a connection that breaks
	return mem.BufferSlice{mem.NewBuffer(&b, leasePool{l.Lease})}, nil
}

// leasePool is the pool of one buffer.
type leasePool struct{ lease *memory.Lease }

func (leasePool) Get(length int) *[]byte { return new(make([]byte, length)) }
func (p leasePool) Put(*[]byte)          { p.lease.Close() }
