package wire

import (
	"reflect"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// special returns the converter of a type whose form in protobuf is not that of its fields.
func special(f calls.Field, value reflect.Type) (_ converter, found bool) {
	switch value {
	case reflect.TypeFor[time.Time]():
		return typed(f, timestamppb.New, timeFromProto), true
	case reflect.TypeFor[graph.Duration]():
		return typed(f, func(d graph.Duration) *durationpb.Duration { return durationpb.New(time.Duration(d)) }, durationFromProto), true
	case reflect.TypeFor[graph.EdgeType]():
		return typed(f, edgeTypeToProto, edgeTypeFromProto), true
	case reflect.TypeFor[tao.Token]():
		return typed(f, tao.Token.String, tokenFromProto), true
	case reflect.TypeFor[graph.Props]():
		return typed(f, graph.Props.String, propsFromProto), true
	case reflect.TypeFor[calls.Member]():
		return typed(f, nil, memberFromProto), true
	case reflect.TypeFor[calls.Outcome]():
		return typed(f, outcomeToProto, nil), true
	}
	if value == reflect.TypeFor[string]() && (f.JSON == "problems" || f.JSON == "reason") { // which may quote damaged data
		return typed(f, validText, func(_, text string) (string, error) { return text, nil }), true
	}
	return converter{}, false
}

// typed leaves out what JSON does. from gets the field's name, for its errors.
func typed[V, M any](f calls.Field, to func(V) M, from func(string, M) (V, error)) converter {
	return converter{
		to: func(v, m reflect.Value) {
			if !f.Optional || !v.IsZero() {
				value, _ := reflect.TypeAssert[V](v)
				*m.Addr().Interface().(*M) = to(value)
			}
		},
		from: func(v, m reflect.Value) (err error) {
			message, _ := reflect.TypeAssert[M](m)
			*v.Addr().Interface().(*V), err = from(f.JSON, message)
			return err
		},
	}
}

func timeFromProto(field string, t *timestamppb.Timestamp) (time.Time, error) {
	if t == nil {
		return time.Time{}, nil
	}
	if !t.IsValid() {
		return time.Time{}, fault.Invalid.Errorf("the field %q must be a time in the years 1 to 9999, with nanos from 0 to 999999999",
			field)
	}
	return t.AsTime(), nil
}

func durationFromProto(field string, d *durationpb.Duration) (graph.Duration, error) {
	if d != nil && !d.IsValid() {
		return 0, fault.Invalid.Errorf("the field %q is not a valid duration", field)
	}
	return graph.Duration(d.AsDuration()), nil
}

func tokenFromProto(field, text string) (tao.Token, error) {
	token, err := kcv.ParseToken(text)
	if err != nil {
		return token, fault.Invalid.Errorf("the field %q: %w", field, err)
	}
	return token, nil
}

func propsFromProto(_, text string) (graph.Props, error) {
	if text == "{}" {
		return "", nil
	}
	return graph.Props(text), nil
}

// Chosen returns the name and the request of one call of a batch, or nil if it names none.
func Chosen(call *pb.Call) (name string, request proto.Message) {
	m := call.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if field == nil {
		return "", nil
	}
	return string(field.Name()), m.Get(field).Message().Interface()
}

func memberFromProto(_ string, call *pb.Call) (calls.Member, error) {
	name, message := Chosen(call)
	if message == nil {
		return calls.Member{}, fault.Invalid.Errorf("it names no call")
	}
	row := calls.Named(name)
	request := row.NewRequest().(tao.Call)
	return calls.Member{Row: row, Request: request}, FromProto(message, request)
}

func outcomeToProto(o calls.Outcome) *pb.Result {
	if o.Err != nil {
		return &pb.Result{Result: &pb.Result_Error{Error: Error(o.Err)}}
	}
	result := &pb.Result{}
	m := result.ProtoReflect()
	ToProto(o.Reply, m.Mutable(m.Descriptor().Fields().ByName(protoreflect.Name(o.Row.Name))).Message().Interface())
	return result
}
