// Package graphson reads and writes GraphSON 3, the JSON format of TinkerPop's drivers, with types and without.
//
// A decoder reads both forms. A bare number is an Integer, a Long or a BigInteger, whichever is the first to hold it, and
// with a fraction or an exponent it is a Double. A bare array is a List, and a bare object a Map. It has the limits of
// package graphbinary, and takes memory as that does.
package graphson

import (
	"bytes"
	"context"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
	"github.com/taograph/taograph/gremlin/message"
)

// MediaType names the format in a frame, and in HTTP. The parameter types=false asks for the form without types.
const MediaType = "application/vnd.gremlin-v3.0+json"

// Decode reads one value, which is all of data.
func Decode(ctx context.Context, data []byte) (gtype.Value, error) {
	d, root := newDecoder(ctx, data)
	v := d.value(root)
	return v, d.Err
}

// RequestID returns the id of a request, if data has one before it ends or goes wrong.
func RequestID(data []byte) (id uuid.NullUUID) {
	const longestID = 256
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if start, err := in.ReadToken(); err != nil || start.Kind() != '{' {
		return id
	}
	for {
		name, err := in.ReadValue()
		isID := string(name) == `"requestId"`
		if err != nil {
			return id
		}
		value, err := in.ReadValue()
		if err != nil || isID && len(value) > longestID {
			return id
		}
		if isID {
			d, root := newDecoder(context.Background(), value)
			return d.id(root)
		}
	}
}

// DecodeRequest reads a request. One with neither op nor args is the body of Gremlin Server's POST, whose fields are the
// arguments of an eval.
func DecodeRequest(ctx context.Context, data []byte) (message.Request, error) {
	d, root := newDecoder(ctx, data)
	d.expect(root, '{', "a request")
	r := message.Request{ID: d.id(d.field(root, "requestId")), Op: "eval"}
	op, args := d.field(root, "op"), d.field(root, "args")
	if op == absent && args == absent {
		args = root
	} else {
		r.Op, r.Processor = d.text(op, "the op"), d.optionalText(d.field(root, "processor"), "the processor")
	}
	r.Args = d.optionalMap(args, "the arguments")
	if d.Err != nil && !r.ID.Valid {
		r.ID = RequestID(data)
	}
	return r, d.Err
}

// DecodeResponse reads a response.
func DecodeResponse(ctx context.Context, data []byte) (message.Response, error) {
	d, root := newDecoder(ctx, data)
	status, result := d.field(root, "status"), d.field(root, "result")
	r := message.Response{
		ID:         d.id(d.field(root, "requestId")),
		Status:     message.Status(d.whole(d.field(status, "code"), 32)),
		Message:    d.optionalText(d.field(status, "message"), "the message"),
		Attributes: d.optionalMap(d.field(status, "attributes"), "the attributes"),
		Meta:       d.optionalMap(d.field(result, "meta"), "the meta"),
		Data:       d.value(d.field(result, "data")),
	}
	return r, d.Err
}

func (d *decoder) id(at node) (id uuid.NullUUID) {
	switch v := d.value(at).(type) {
	case nil:
	case gtype.UUID:
		id.UUID, id.Valid = uuid.UUID(v), true
	default:
		id.UUID = uuid.UUID(d.uuid(string(decoding.As[gtype.String](&d.State, v, "the requestId"))))
		id.Valid = d.Err == nil
	}
	return id
}

// Writer writes values and messages. The elements in them must be detached.
type Writer struct {
	// Untyped leaves the types out. The keys of maps become text.
	Untyped bool
	// Substitute may be nil.
	Substitute message.Substitute
}

// Append appends a value.
func (w Writer) Append(b []byte, v gtype.Value) ([]byte, error) {
	e := encoder{Writer: w, b: b}
	e.value(v)
	return e.b, e.err
}

// AppendRequest appends a request.
func (w Writer) AppendRequest(b []byte, r message.Request) ([]byte, error) {
	e := encoder{Writer: w, b: b}
	e.id(r.ID)
	e.textField(`,"op":`, r.Op)
	e.textField(`,"processor":`, r.Processor)
	e.raw(`,"args":`)
	e.entries(r.Args)
	return append(e.b, '}'), e.err
}

// AddResult adds a result to a batch: as a Traverser if bulked is set, and otherwise its value, once.
func (w Writer) AddResult(batch *message.Batch, t gtype.Traverser, bulked bool) error {
	e := encoder{Writer: w, b: batch.Bytes}
	e.comma(batch.Count)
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
	e := encoder{Writer: w, b: b}
	e.id(r.ID)
	e.textField(`,"status":{"message":`, r.Message)
	e.raw(`,"code":` + strconv.Itoa(int(r.Status)) + `,"attributes":`)
	e.entries(r.Attributes)
	e.raw(`},"result":{"data":`)
	if batch == nil {
		e.value(r.Data)
	} else {
		e.open("g:List")
		e.b = append(append(append(e.b, '['), batch.Bytes...), ']')
		e.close()
	}
	e.raw(`,"meta":`)
	e.entries(r.Meta)
	return append(e.b, "}}"...), e.err
}

func (e *encoder) id(id uuid.NullUUID) {
	if id.Valid {
		e.textField(`{"requestId":`, id.UUID.String())
	} else {
		e.raw(`{"requestId":null`)
	}
}
