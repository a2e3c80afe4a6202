package server

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// decodeProto holds a gRPC request to the rules that decodeJSON holds a body to.
func decodeProto(b []byte, m proto.Message) error {
	if len(b) > valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	d := m.ProtoReflect().Descriptor()
	if err := screen(b, d, new(int)); err != nil {
		return err
	}
	if proto.Unmarshal(b, m) != nil {
		return damaged(d)
	}
	return nil
}

func damaged(d protoreflect.MessageDescriptor) error {
	return fault.Invalid.Errorf("the %s is not valid protobuf, or has a string that is not UTF-8", d.Name())
}

// screen refuses unknown fields, which protobuf would ignore, and lists past their limits,
// which it would first build. Only a step can contain its own type, so counting the steps of each
// traversal keeps this recursion shallow.
func screen(b []byte, d protoreflect.MessageDescriptor, steps *int) error {
	switch d.Name() {
	case "TraverseRequest":
		*steps = 0
	case "Step":
		if *steps++; *steps > valid.MaxSteps {
			return errManySteps
		}
	}
	var items []int // by the index of a list's field
	for len(b) > 0 {
		number, typ, size := protowire.ConsumeField(b)
		if size < 0 {
			return damaged(d)
		}
		f := d.Fields().ByNumber(number)
		if f == nil {
			return fault.Invalid.Errorf("the field %d of %s is unknown: the server may be older than its client", number, d.Name())
		}
		if f.IsList() {
			if items == nil {
				items = make([]int, d.Fields().Len())
			}
			items[f.Index()]++
			if most, tooMany := listLimit(f); items[f.Index()] > most {
				return fault.CodeOf(tooMany).Errorf("the field %q: %w", f.Name(), tooMany)
			}
		}
		if f.Message() != nil && typ == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(b)
			inner, _ := protowire.ConsumeBytes(b[tag:])
			if err := screen(inner, f.Message(), steps); err != nil {
				return err
			}
		}
		b = b[size:]
	}
	return nil
}

func listLimit(f protoreflect.FieldDescriptor) (most int, tooMany error) {
	switch f.Name() {
	case "calls":
		return valid.MaxBatch, errManyCalls
	case "require":
		return valid.MaxBatch, errManyRequirements
	case "after":
		return valid.MaxTokens, errManyTokens
	}
	return mostItems, errManyItems
}

// tenantOf returns the tenant that a request names, if it does.
func tenantOf(request proto.Message, otherwise string) string {
	if m, ok := request.(interface{ GetTenant() string }); ok {
		return cmp.Or(m.GetTenant(), otherwise)
	}
	return otherwise
}

// fields converts those fields of a gRPC request that can be malformed. It keeps the first failure.
type fields struct {
	tenant string
	err    error
}

func (f *fields) fail(err error) { f.err = cmp.Or(f.err, err) }

func (f *fields) time(name string, t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	if !t.IsValid() {
		f.fail(fault.Invalid.Errorf("the field %q must be a time in the years 1 to 9999, with nanos from 0 to 999999999", name))
	}
	return t.AsTime()
}

type readRequest interface {
	GetAfter() []string
	GetStrong() bool
}

func (f *fields) consistency(m readRequest) tao.Consistency {
	return tao.Consistency{After: f.after(m.GetAfter()), Strong: m.GetStrong()}
}

func (f *fields) after(texts []string) []tao.Token {
	return wire.Each(texts, func(text string) tao.Token {
		token, err := kcv.ParseToken(text)
		if err != nil {
			f.fail(fault.Invalid.Errorf(`the field "after": %w`, err))
		}
		return token
	})
}

type listsRequest interface {
	readRequest
	GetLists() []*pb.List
	GetLimit() int32
	GetCursor() string
}

func (f *fields) lists(m listsRequest) tao.AssocIntersect {
	lists := wire.Each(m.GetLists(), func(l *pb.List) tao.List { return tao.List{From: l.From, Type: l.Type} })
	return tao.AssocIntersect{Lists: lists, Limit: int(m.GetLimit()), Cursor: m.GetCursor(), Consistency: f.consistency(m)}
}
