// Package graphbinary reads and writes GraphBinary 1, the binary format of TinkerPop's drivers.
//
// A decoder checks each declared size against the bytes that are left, before it allocates anything. It holds values to
// message.MaxDepth and numbers to gtype.MaxDigits. It takes memory from the lease of its context, which keeps that until
// it is closed. What it returns shares nothing with its input.
package graphbinary

import (
	"context"
	"encoding/binary"

	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
)

// MediaType names the format in a frame, and in HTTP.
const MediaType = "application/vnd.graphbinary-v1.0"

// version is the first byte of a message.
const version = 0x81

// Append appends a value with its type. Its elements must be detached. An Entry is written as a map of one, and
// instructions lose their places.
func Append(b []byte, v gtype.Value) ([]byte, error) {
	e := encoder{b: b}
	e.value(v)
	return e.b, e.err
}

// Decode reads one value, which is all of data.
func Decode(ctx context.Context, data []byte) (gtype.Value, error) {
	d := newDecoder(ctx, data)
	v := d.value()
	if err := d.end(); err != nil {
		return nil, err
	}
	return v, nil
}

// AppendRequest appends a request.
func AppendRequest(b []byte, r message.Request) ([]byte, error) {
	e := encoder{b: append(append(b, version), r.ID.UUID[:]...)}
	e.text(r.Op)
	e.text(r.Processor)
	e.entries(r.Args)
	return e.b, e.err
}

// RequestID returns the id of a request from its first bytes, if they have one.
func RequestID(data []byte) (id uuid.NullUUID) {
	if len(data) > len(id.UUID) && data[0] == version {
		return uuid.NullUUID{UUID: uuid.UUID(data[1:]), Valid: true}
	}
	return id
}

// DecodeRequest reads a request.
func DecodeRequest(ctx context.Context, data []byte) (message.Request, error) {
	d := newDecoder(ctx, data)
	d.version()
	d.next(len(uuid.Nil))
	r := message.Request{ID: RequestID(data), Op: d.text(), Processor: d.text(), Args: d.entries()}
	return r, d.end()
}

// DecodeResponse reads a response.
func DecodeResponse(ctx context.Context, data []byte) (r message.Response, err error) {
	d := newDecoder(ctx, data)
	d.version()
	if d.present() {
		r.ID = uuid.NullUUID{UUID: uuid.UUID(d.fixed(len(uuid.Nil))), Valid: true}
	}
	r.Status = message.Status(d.int32())
	if d.present() {
		r.Message = d.text()
	}
	r.Attributes = d.entries()
	r.Meta = d.entries()
	r.Data = d.value()
	return r, d.end()
}

// Writer writes responses.
type Writer struct {
	// Substitute may be nil.
	Substitute message.Substitute
}

// AddResult adds a result to a batch: as a Traverser if bulked is set, and otherwise its value, once.
func (w Writer) AddResult(batch *message.Batch, t gtype.Traverser, bulked bool) error {
	if text, ok := t.Value.(gtype.String); ok && bulked { // the most common result, in a third of the time
		b := binary.BigEndian.AppendUint64(append(batch.Bytes, byte(codeTraverser), flagPresent), uint64(t.Bulk))
		b = binary.BigEndian.AppendUint32(append(b, byte(codeString), flagPresent), uint32(len(text)))
		batch.Bytes = append(b, text...)
		batch.Count++
		return nil
	}
	e := encoder{b: batch.Bytes, substitute: w.Substitute}
	if bulked {
		e.traverser(t)
	} else {
		e.value(t.Value)
	}
	if e.err == nil {
		batch.Bytes = e.b
		batch.Count++
	}
	return e.err
}

// AppendResponse appends a response. Unless batch is nil, it takes the place of the Data.
func (w Writer) AppendResponse(b []byte, r message.Response, batch *message.Batch) ([]byte, error) {
	e := encoder{b: append(b, version), substitute: w.Substitute}
	if r.ID.Valid {
		e.b = append(append(e.b, flagPresent), r.ID.UUID[:]...)
	} else {
		e.b = append(e.b, flagNull)
	}
	e.int32(int32(r.Status))
	e.b = append(e.b, flagPresent)
	e.text(r.Message)
	e.entries(r.Attributes)
	e.entries(r.Meta)
	if batch == nil {
		e.value(r.Data)
		return e.b, e.err
	}
	e.head(codeList)
	e.count(batch.Count)
	return append(e.b, batch.Bytes...), e.err
}
