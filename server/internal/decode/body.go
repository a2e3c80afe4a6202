package decode

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/valid"
)

const (
	// headBytes is how much of a body is read first, to see what calls it has.
	headBytes = 4 << 10
	// A body up to smallBody is simply read, and its call judged afterwards.
	smallBody = 64 << 10

	// About what each object, and each other item, becomes when it is decoded.
	objectBytes, itemBytes = 256, 32
	// maxExpansion bounds that estimate, as a multiple of the body. Properties have items too, but stay text.
	maxExpansion = 8
)

// Body reads a request of a length, which is negative if unknown. It takes memory through the lease of ctx before it
// reads. Before it reads a large body, and again once it has the memory, it gives precheck what it has so far.
func Body(ctx context.Context, from io.Reader, length int64, precheck func(head []byte) error) ([]byte, error) {
	if length > valid.MaxRequest {
		return nil, valid.ErrRequestTooLarge
	}
	lease := memory.From(ctx)
	var body []byte
	for taken := 0; len(body) <= valid.MaxRequest; {
		size := nextSize(len(body), int(length), (lease.Max()-memory.CallBytes)/memory.RequestCopies)
		check := func() error {
			if max(size, int(length)) <= smallBody {
				return nil
			}
			return precheck(body[:min(len(body), headBytes)])
		}
		if err := check(); err != nil {
			return nil, err
		}
		if err := lease.Take(ctx, memory.Request(size)-taken); err != nil {
			return nil, err
		}
		taken = memory.Request(size)
		if err := check(); err != nil { // those that it has waited for may have used the quota
			return nil, err
		}
		body = append(make([]byte, 0, size), body...)
		for len(body) < size {
			n, err := from.Read(body[len(body):size])
			body = body[:len(body)+n]
			if errors.Is(err, io.EOF) && len(body) <= valid.MaxRequest {
				lease.Give(taken - memory.Request(len(body)))
				return body, nil
			} else if err != nil && !errors.Is(err, io.EOF) {
				return nil, unreadable(err)
			}
		}
	}
	return nil, valid.ErrRequestTooLarge
}

// nextSize returns the size of a body's next buffer. The last has a byte to spare, with which to see the end.
func nextSize(have, length, fitting int) int {
	switch {
	case length >= have && (have > 0 || length <= smallBody):
		return length + 1
	case have == 0:
		return headBytes
	case 4*have >= valid.MaxRequest:
		return max(have+1, min(valid.MaxRequest+1, fitting))
	}
	return max(have+1, min(4*have, fitting))
}

func unreadable(err error) error {
	if _, coded := errors.AsType[fault.Code](err); coded {
		return err
	}
	return fault.Invalid.Errorf("the body cannot be read: %w", err)
}

// TakeForJSON takes the memory for the objects and the lists that a body will become.
func TakeForJSON(ctx context.Context, body []byte) error {
	if len(body) <= headBytes {
		return nil
	}
	need := objectBytes*bytes.Count(body, []byte("{")) + itemBytes/2*bytes.Count(body, []byte(`"`))
	return memory.From(ctx).Take(ctx, min(need, maxExpansion*len(body)))
}

// CallsInJSON returns the calls that the start of a body shows: c, or those of a batch.
func CallsInJSON(c *calls.Call, head []byte) (found []*calls.Call) {
	if !c.IsBatch() {
		return []*calls.Call{c}
	}
	const depth = 3 // of the name in {"calls": [{"assoc_add":
	for d := jsontext.NewDecoder(bytes.NewReader(head)); ; {
		token, err := d.ReadToken()
		if err != nil {
			return found
		}
		if d.StackDepth() == depth && token.Kind() == '"' && calls.Named(token.String()) != nil {
			found = append(found, calls.Named(token.String()))
		}
	}
}

// CallsInProto is CallsInJSON for a message. c is nil for the method Catalog, whose message names its call.
func CallsInProto(c *calls.Call, head []byte) (found []*calls.Call) {
	if c != nil && !c.IsBatch() {
		return []*calls.Call{c}
	}
	wanted := new(pb.CatalogRequest).ProtoReflect().Descriptor().Fields().ByName("call")
	if c != nil {
		wanted = new(pb.BatchRequest).ProtoReflect().Descriptor().Fields().ByName("calls")
	}
	for {
		number, value, rest, ok := firstField(head)
		if !ok {
			return found
		}
		head = rest
		if number != wanted.Number() {
			continue
		}
		name := string(value)
		if c != nil {
			chosen, _, _ := protowire.ConsumeTag(value)
			field := wanted.Message().Fields().ByNumber(chosen)
			if field == nil {
				continue
			}
			name = string(field.Name())
		}
		if call := calls.Named(name); call != nil {
			found = append(found, call)
		}
	}
}

// TenantInProto returns the tenant that the start of a request's message names, or "".
func TenantInProto(head []byte) string {
	const tenantField = 1
	if number, value, _, ok := firstField(head); ok && number == tenantField {
		return string(value)
	}
	return ""
}

// firstField returns as much as b has of its first field, if that is text or a message.
func firstField(b []byte) (number protowire.Number, value, rest []byte, ok bool) {
	number, typ, tag := protowire.ConsumeTag(b)
	if tag < 0 || typ != protowire.BytesType {
		return 0, nil, nil, false
	}
	length, n := protowire.ConsumeVarint(b[tag:])
	if n < 0 {
		return 0, nil, nil, false
	}
	b = b[tag+n:]
	end := min(length, uint64(len(b)))
	return number, b[:end], b[end:], true
}
