package wire

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
)

// A Go type and its message are converted field by field: a field's name in JSON is its name in the .proto
// file. If either side has a field that the other lacks, the first conversion panics, and so does a test.
// There are two exceptions. A request's tenant has no field in Go. And a message may wrap a value in its
// only field, as TenantCreateResponse does a Tenant.

// ToProto fills m from a value, or from a pointer to one.
func ToProto(value any, m proto.Message) {
	v, message := reflect.Indirect(reflect.ValueOf(value)), reflect.ValueOf(m).Elem()
	converterOf(v.Type(), message.Type()).to(v, message)
}

// FromProto fills what into points to. It refuses a time, a duration or a token that is malformed.
func FromProto(m proto.Message, into any) error {
	v, message := reflect.ValueOf(into).Elem(), reflect.ValueOf(m).Elem()
	return converterOf(v.Type(), message.Type()).from(v, message)
}

// converter sets m from v, or v from m. The one that it sets starts as the zero value.
type converter struct {
	to   func(v, m reflect.Value)
	from func(v, m reflect.Value) error
}

type typePair struct{ value, message reflect.Type }

var converters sync.Map // of *converter, by typePair

func converterOf(value, message reflect.Type) *converter {
	pair := typePair{value, message}
	c, known := converters.Load(pair)
	if !known {
		c, _ = converters.LoadOrStore(pair, builder{}.message(value, message))
	}
	return c.(*converter)
}

// builder has the converters of the structs that it has begun, since a type may contain itself.
type builder map[typePair]*converter

// message converts between a value and the struct of a message.
func (b builder) message(value, message reflect.Type) *converter {
	pair := typePair{value, message}
	if b[pair] != nil {
		return b[pair]
	}
	c := &converter{}
	b[pair] = c
	var fields []calls.Field
	if value.Kind() == reflect.Struct {
		fields = calls.Fields(value)
	}
	inProto := protoFields(message)
	hasTenant := slices.ContainsFunc(fields, func(f calls.Field) bool { return f.JSON == "tenant" })
	if !hasTenant && inProto["tenant"].Type == reflect.TypeFor[string]() {
		delete(inProto, "tenant")
	}
	// A wrapper holds a message where Go has several fields, or a list where Go has only that list.
	if all := slices.Collect(maps.Values(inProto)); len(all) == 1 {
		only := all[0]
		if value.Kind() == reflect.Slice || len(fields) > 1 && only.Type.Kind() == reflect.Pointer {
			inner := b.field(calls.Field{}, value, only.Type)
			c.to = func(v, m reflect.Value) { inner.to(v, m.FieldByIndex(only.Index)) }
			c.from = func(v, m reflect.Value) error { return inner.from(v, m.FieldByIndex(only.Index)) }
			return c
		}
	}
	*c = b.fields(fields, inProto, message)
	return c
}

func (b builder) fields(fields []calls.Field, inProto map[string]reflect.StructField, message reflect.Type) converter {
	type pairing struct {
		value, message []int
		converter
	}
	var pairs []pairing
	for _, f := range fields {
		twin, found := inProto[f.JSON]
		if !found {
			panic(fmt.Sprintf("the message %s lacks the field %s", message.Name(), f.JSON))
		}
		delete(inProto, f.JSON)
		pairs = append(pairs, pairing{f.Index, twin.Index, b.field(f, f.Type, twin.Type)})
	}
	for name := range inProto {
		panic(fmt.Sprintf("the field %s of the message %s has none in Go", name, message.Name()))
	}
	return converter{
		to: func(v, m reflect.Value) {
			for _, p := range pairs {
				if field, err := v.FieldByIndexErr(p.value); err == nil { // else it is inside an embedded pointer that is nil
					p.to(field, m.FieldByIndex(p.message))
				}
			}
		},
		from: func(v, m reflect.Value) error {
			for _, p := range pairs {
				twin := m.FieldByIndex(p.message)
				if embedded := v.Field(p.value[0]); len(p.value) > 1 && embedded.Kind() == reflect.Pointer && embedded.IsNil() {
					if twin.IsZero() {
						continue
					}
					embedded.Set(reflect.New(embedded.Type().Elem()))
				}
				if err := p.from(v.FieldByIndex(p.value), twin); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// protoFields returns the fields of a generated struct, by their names in the .proto file.
func protoFields(message reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for f := range message.Fields() {
		if _, rest, isField := strings.Cut(f.Tag.Get("protobuf"), ",name="); isField {
			name, _, _ := strings.Cut(rest, ",")
			fields[name] = f
		}
	}
	return fields
}

// field converts the value of f, or an item of that.
func (b builder) field(f calls.Field, value, inProto reflect.Type) converter {
	if c, found := special(f, value); found {
		return c
	}
	switch kind := inProto.Kind(); {
	case value == reflect.TypeFor[[]tao.Assoc]():
		return converter{to: pageToProto, from: list(b.field(f, value.Elem(), inProto.Elem()), f).from}
	case kind == reflect.Slice && value != reflect.TypeFor[[]byte]():
		return list(b.field(f, value.Elem(), inProto.Elem()), f)
	case kind == reflect.Map:
		return dictionary(b.field(f, value.Elem(), inProto.Elem()), f)
	case value == inProto:
		return converter{
			to:   func(v, m reflect.Value) { m.Set(v) },
			from: func(v, m reflect.Value) error { v.Set(m); return nil },
		}
	case kind == reflect.String:
		return converter{
			to:   func(v, m reflect.Value) { m.SetString(v.String()) },
			from: func(v, m reflect.Value) error { v.SetString(m.String()); return nil },
		}
	case kind == reflect.Int32 || kind == reflect.Int64:
		return converter{
			to:   func(v, m reflect.Value) { m.SetInt(v.Int()) },
			from: func(v, m reflect.Value) error { v.SetInt(m.Int()); return nil },
		}
	case kind == reflect.Pointer && inProto.Elem().Kind() != reflect.Struct:
		return optional(boxed(new(b.field(f, value.Elem(), inProto.Elem()))))
	case kind == reflect.Pointer && value.Kind() == reflect.Pointer:
		f.Optional = false // a zero that is pointed to is stated
		return optional(b.field(f, value.Elem(), inProto))
	case kind == reflect.Pointer:
		return boxed(b.message(value, inProto.Elem()))
	}
	panic(fmt.Sprintf("the field %s is a %s in Go, and a %s in protobuf", f.JSON, value, inProto))
}

// boxed is for what protobuf has behind a pointer.
func boxed(message *converter) converter {
	return converter{
		to: func(v, m reflect.Value) {
			m.Set(reflect.New(m.Type().Elem()))
			message.to(v, m.Elem())
		},
		from: func(v, m reflect.Value) error {
			if m.IsNil() {
				m = reflect.New(m.Type().Elem())
			}
			return message.from(v, m.Elem())
		},
	}
}

func optional(message converter) converter {
	return converter{
		to: func(v, m reflect.Value) {
			if !v.IsNil() {
				message.to(v.Elem(), m)
			}
		},
		from: func(v, m reflect.Value) error {
			if m.IsNil() {
				return nil
			}
			v.Set(reflect.New(v.Type().Elem()))
			return message.from(v.Elem(), m)
		},
	}
}

func list(item converter, f calls.Field) converter {
	return converter{
		to: func(v, m reflect.Value) {
			m.Grow(v.Len())
			m.SetLen(v.Len())
			for i := range v.Len() {
				item.to(v.Index(i), m.Index(i))
			}
		},
		from: func(v, m reflect.Value) error {
			v.Grow(m.Len())
			v.SetLen(m.Len())
			for i := range m.Len() {
				err := item.from(v.Index(i), m.Index(i))
				if err != nil && f.JSON == "calls" {
					return fmt.Errorf("calls[%d]: %w", i, err)
				} else if err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func dictionary(item converter, f calls.Field) converter {
	return converter{
		to: func(v, m reflect.Value) {
			m.Set(reflect.MakeMapWithSize(m.Type(), v.Len()))
			for key, value := range v.Seq2() {
				converted := reflect.New(m.Type().Elem()).Elem()
				item.to(value, converted)
				m.SetMapIndex(key, converted)
			}
		},
		from: func(v, m reflect.Value) error {
			if m.Len() > 0 || !f.Optional { // protobuf does not tell an empty map from none
				v.Set(reflect.MakeMapWithSize(v.Type(), m.Len()))
			}
			for key, value := range m.Seq2() {
				converted := reflect.New(v.Type().Elem()).Elem()
				if err := item.from(converted, value); err != nil {
					return err
				}
				v.SetMapIndex(key, converted)
			}
			return nil
		},
	}
}
