package server

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// A batch that holds a write needs more than its role, which metered sees to.
var batchCall = define(task{name: "batch", role: tenant.Read}, "Run up to 10,000 calls in order", batchFromProto, runBatch, batchToProto)

type batch struct {
	Calls     []member          `json:"calls"`
	Atomic    bool              `json:"atomic,omitzero"`
	Require   []tao.Requirement `json:"require,omitempty"`
	RequestID string            `json:"request_id,omitzero"`
	tao.Consistency
}

// member is one call of a batch. In JSON it is {NAME: BODY}.
type member struct {
	entry *call
	body  tao.Call
}

type batchReply struct {
	tao.BatchResult
	members []member
}

func runBatch(ctx context.Context, s *Server, b batch) (batchReply, error) {
	bodies := wire.Each(b.Calls, func(m member) tao.Call { return m.body })
	result, err := s.api.Batch(ctx, tao.Batch{Calls: bodies, Atomic: b.Atomic, Require: b.Require, RequestID: b.RequestID, Consistency: b.Consistency})
	return batchReply{result, b.Calls}, err
}

func dataCall(name string) *call {
	if i := slices.IndexFunc(dataCalls, func(c *call) bool { return c.name == name }); i >= 0 {
		return dataCalls[i]
	}
	return nil
}

func names(calls []*call) string {
	return strings.Join(wire.Each(calls, func(c *call) string { return c.name }), ", ")
}

var errOneCall = fault.Invalid.Errorf(`it must name exactly one call, as in {"assoc_count": {...}}`)

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (m *member) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	open, err := d.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' || d.PeekKind() == '}' {
		return errOneCall
	}
	name, err := d.ReadToken()
	if err != nil {
		return err
	}
	if m.entry = dataCall(name.String()); m.entry == nil {
		return fault.Invalid.Errorf("a batch can hold only %s", names(dataCalls))
	}
	if m.body, err = m.entry.fromJSON(d); err != nil {
		return err
	}
	end, err := d.ReadToken()
	if err == nil && end.Kind() != '}' {
		return fault.Invalid.Errorf("an item of calls holds one call: give this one an item of its own")
	}
	return err
}

func batchFromProto(m *pb.BatchRequest, f *fields) batch {
	b := batch{Calls: make([]member, len(m.Calls)), Atomic: m.Atomic, RequestID: m.RequestId, Consistency: f.consistency(m)}
	b.Require = wire.Each(m.Require, func(r *pb.Requirement) tao.Requirement {
		return tao.Requirement{ID: r.Id, From: r.From, Type: r.Type, To: r.To, Key: r.Key, Absent: r.Absent, Version: r.Version}
	})
	for i := 0; i < len(m.Calls) && f.err == nil; i++ {
		if b.Calls[i] = memberFromProto(m.Calls[i].ProtoReflect(), f); f.err != nil {
			f.err = fault.Invalid.Errorf("calls[%d]: %w", i, f.err)
		}
	}
	return b
}

func memberFromProto(m protoreflect.Message, f *fields) member {
	field := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if field == nil {
		f.fail(fault.Invalid.Errorf("it names no call"))
		return member{}
	}
	request := m.Get(field).Message().Interface()
	if name := tenantOf(request, f.tenant); name != f.tenant {
		f.fail(fault.Invalid.Errorf("its tenant %s is not that of the batch: leave it empty", fault.Quote(name)))
	}
	entry := dataCall(string(field.Name()))
	return member{entry, entry.fromProto(request, f)}
}

func batchToProto(r batchReply) *pb.BatchResponse {
	out := &pb.BatchResponse{Results: make([]*pb.Result, len(r.Results)), Token: r.Token.String()}
	for i, result := range r.Results {
		if result.Err != nil {
			out.Results[i] = &pb.Result{Result: &pb.Result_Error{Error: wire.Error(result.Err)}}
			continue
		}
		out.Results[i] = &pb.Result{}
		entry, m := r.members[i].entry, out.Results[i].ProtoReflect()
		field := m.Descriptor().Fields().ByName(protoreflect.Name(entry.name))
		m.Set(field, protoreflect.ValueOfMessage(entry.toProto(result).ProtoReflect()))
	}
	return out
}
