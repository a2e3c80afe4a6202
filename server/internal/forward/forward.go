// Package forward carries Gremlin's requests to another node, or to the primary region, and streams their results back.
//
// A stream is one call of a private gRPC method. It has one request at a time, and all that belong to a session share its
// transaction, which ends with the stream. Each frame starts with its kind:
//
//	request    then, from the server: committed if it wrote, any number of results, and end
//	credit     says how many bytes of results the caller has used. The server sends at most a window more
//	cancel     asks for the end at once
//
// gRPC's own flow control would let 16 MiB of results gather for each caller who has stalled.
package forward

import (
	"context"
	"encoding/binary"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant"
)

// Method is the name of the call, in wire.PeerService.
const Method = "Gremlin"

// The kinds of frames.
const (
	requestFrame byte = iota + 1
	creditFrame
	cancelFrame
	committedFrame
	resultsFrame
	endFrame
)

const (
	window = 256 << 10
	// creditStep is how much a caller uses before it says so.
	creditStep = window / 4
)

// The flags of a request.
const (
	flagSession = 1 << iota
	flagRouted
	flagReferences
	flagStrong
	knownFlags = 1<<iota - 1
)

var errDamaged = fault.Invalid.Errorf("a message between nodes is damaged, or from another release")

// Request is one for the tenant that its context names. Its results are Detached.
type Request struct {
	service.GremlinRequest
	// Session runs it in the stream's transaction.
	Session bool
	// Routed asks a cache node to run it, whichever node leads.
	Routed bool
}

func flag(bit uint64, set bool) uint64 {
	if set {
		return bit
	}
	return 0
}

func encodeRequest(tenantName string, r Request) (b []byte, err error) {
	b = enc.AppendString([]byte{requestFrame}, tenantName)
	b = binary.AppendUvarint(b,
		flag(flagSession, r.Session)|flag(flagRouted, r.Routed)|flag(flagReferences, r.References)|flag(flagStrong, r.Strong))
	b = enc.AppendString(append(b, byte(r.Version)), string(r.Role))
	b = binary.AppendVarint(binary.AppendVarint(b, int64(r.Budget)), int64(r.Timeout))
	b = binary.AppendUvarint(b, uint64(len(r.After)))
	for _, t := range r.After {
		b = appendToken(b, t)
	}
	places := gremlin.Places(r.Script) // which GraphBinary lacks
	b = binary.AppendUvarint(b, uint64(len(places)))
	for _, p := range places {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(p.Line)), uint64(p.Column))
	}
	if b, err = graphbinary.Append(b, gtype.List(r.Script)); len(b) > valid.MaxRequest {
		return nil, valid.ErrRequestTooLarge
	}
	return b, err
}

// tenantIn returns the tenant of a request's frame.
func tenantIn(frame []byte) string {
	in := enc.NewReader(enc.Freeze(frame[1:]))
	return string([]byte(in.Text())) // a copy, which a session may keep
}

func decodeRequest(ctx context.Context, frame []byte) (r Request, _ error) {
	if err := memory.From(ctx).Take(ctx, memory.CallBytes+len(frame)); err != nil {
		return r, err
	}
	in := enc.NewReader(enc.Freeze(frame[1:]))
	in.Text()
	flags := in.Uvarint()
	r.Session, r.Routed = flags&flagSession != 0, flags&flagRouted != 0
	r.References, r.Strong = flags&flagReferences != 0, flags&flagStrong != 0
	r.Version, r.Role = gtype.Version(in.Byte()), tenant.Role(in.Text())
	r.Budget, r.Timeout = int(in.Varint()), time.Duration(in.Varint())
	for n := in.Count(); n > 0 && in.OK(); n-- {
		r.After = append(r.After, readToken(&in))
	}
	var places []gtype.Place
	for n := in.Count(); n > 0 && in.OK(); n-- {
		places = append(places, gtype.Place{Line: int(in.Uvarint()), Column: int(in.Uvarint())})
	}
	if !in.OK() || flags&^knownFlags != 0 {
		return r, errDamaged
	}
	script, err := decodeList(ctx, frame[len(frame)-len(in.Rest()):])
	r.Script = gtype.Script(script)
	if into := gremlin.Places(r.Script); len(into) == len(places) {
		for i, p := range places {
			*into[i] = p
		}
	}
	return r, err
}

func decodeList(ctx context.Context, b []byte) (gtype.List, error) {
	v, err := graphbinary.Decode(ctx, b)
	list, isList := v.(gtype.List)
	if err == nil && !isList {
		return nil, errDamaged
	}
	return list, err
}

func appendToken(b []byte, t tao.Token) []byte {
	packed, _ := t.AppendBinary(nil) // cannot fail
	return enc.AppendString(b, enc.Freeze(packed))
}

func readToken(in *enc.Reader) (t tao.Token) {
	if packed := in.Text(); packed != "" && t.UnmarshalBinary([]byte(packed)) != nil {
		in.Fail()
	}
	return t
}

func encodeResults(batch []gtype.Traverser) ([]byte, error) {
	list := make(gtype.List, len(batch))
	for i, t := range batch {
		list[i] = t
	}
	return graphbinary.Append([]byte{resultsFrame}, list)
}

func decodeResults(ctx context.Context, frame []byte) ([]gtype.Traverser, error) {
	list, err := decodeList(ctx, frame[1:])
	batch := make([]gtype.Traverser, len(list))
	for i, v := range list {
		t, ok := v.(gtype.Traverser)
		if !ok {
			return nil, errDamaged
		}
		batch[i] = t
	}
	return batch, err
}

// end is how a request ended.
type end struct {
	// held is whether the session has state that the stream must keep.
	held bool
	err  error
}

func (e end) encode() []byte {
	b := []byte{endFrame, byte(flag(1, e.held))}
	if e.err != nil {
		b, _ = proto.MarshalOptions{}.MarshalAppend(b, wire.Error(e.err)) // whose text is valid
	}
	return b
}

func decodeEnd(frame []byte) (e end, ok bool) {
	var failure pb.Error
	if len(frame) < 2 || proto.Unmarshal(frame[2:], &failure) != nil {
		return e, false
	}
	e.held = frame[1] != 0
	if failure.Code != "" {
		e.err = wire.FromError(&failure)
	}
	return e, true
}
