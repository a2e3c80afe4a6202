package wire

import (
	"encoding/binary"
	"errors"
	"sync"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// Raw is a message as it arrived, for a receiver that wants to look before it decodes.
type Raw []byte

// frame is pb.Frame, without protobuf's runtime.
type frame []byte

const (
	frameTag    = 1<<3 | byte(protowire.BytesType)
	frameHeader = 1 + binary.MaxVarintLen32
)

var (
	standard = encoding.GetCodecV2(grpcproto.Name)
	buffers  = new(bufferPool)

	errNotFrame = errors.New("the message is not a frame")
)

// bufferPool does not clear what it hands out, as gRPC's pools do: a frame overwrites all that is sent.
type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get(length int) *[]byte {
	if b, ok := p.pool.Get().(*[]byte); ok && cap(*b) >= length {
		*b = (*b)[:length]
		return b
	}
	return new(make([]byte, length, length+min(length, 1<<20)))
}

func (p *bufferPool) Put(b *[]byte) {
	if cap(*b) <= 4<<20 {
		p.pool.Put(b)
	}
}

// codec is the standard codec, which it leaves every other type to, plus Raw, Leased and frame.
type codec struct{}

func (codec) Name() string { return grpcproto.Name }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	if leased, ok := v.(Leased); ok {
		return leased.marshal()
	}
	f, ok := v.(*frame)
	if !ok {
		return standard.Marshal(v)
	}
	size := frameHeader + len(*f)
	if mem.IsBelowBufferPoolingThreshold(size) {
		return mem.BufferSlice{mem.SliceBuffer(f.appendTo(make([]byte, 0, size)))}, nil
	}
	b := buffers.Get(size)
	*b = f.appendTo((*b)[:0])
	return mem.BufferSlice{mem.NewBuffer(b, buffers)}, nil
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	switch v := v.(type) {
	case *Raw:
		*v = data.Materialize()
		return nil
	case *frame:
		return v.read(data.Materialize())
	}
	return standard.Unmarshal(data, v)
}

func (f frame) appendTo(b []byte) []byte { return protowire.AppendBytes(append(b, frameTag), f) }

func (f *frame) read(b []byte) error {
	*f = nil
	if len(b) == 0 {
		return nil
	}
	packed, n := protowire.ConsumeBytes(b[1:])
	if b[0] != frameTag || n != len(b)-1 {
		return errNotFrame
	}
	*f = packed
	return nil
}

// Messages is either end of a gRPC stream.
type Messages interface {
	SendMsg(any) error
	RecvMsg(any) error
}

// Conn is a stream.Conn on the Stream call of a connection with this package's options.
type Conn struct {
	messages Messages
	// These are fields so that passing their addresses allocates nothing.
	out, in frame
}

// NewConn returns the frames of m.
func NewConn(m Messages) *Conn { return &Conn{messages: m} }

// Send implements stream.Conn.
func (c *Conn) Send(b []byte) error {
	c.out = b
	err := c.messages.SendMsg(&c.out)
	c.out = nil
	return err
}

// Recv implements stream.Conn.
func (c *Conn) Recv() ([]byte, error) {
	err := c.messages.RecvMsg(&c.in)
	b := c.in
	c.in = nil
	return b, err
}
