package wire

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// The tests of this file fail when a call or a field is in the table and not in the .proto file, or the other way round.

func fieldNames(m proto.Message) (names []string) {
	fields := m.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		names = append(names, string(fields.Get(i).Name()))
	}
	return names
}

func TestTheServiceHasEveryCallAndNoOther(t *testing.T) {
	var inBatches []string
	for _, c := range calls.Data {
		inBatches = append(inBatches, c.Name)
	}
	assert.ElementsMatch(t, inBatches, fieldNames(&pb.Call{}))
	assert.ElementsMatch(t, append(inBatches, "error"), fieldNames(&pb.Result{}))

	declared := pb.File_taograph_v1_taograph_proto.Services().Get(0).Methods()
	served := map[string]bool{"Stream": true}
	for _, c := range calls.Table {
		served[Method(c)] = true
		m := declared.ByName(protoreflect.Name(Method(c)))
		require.NotNil(t, m, c.Name)
		assert.Equal(t, proto.MessageName(NewRequest(c)), m.Input().FullName())
		assert.Equal(t, proto.MessageName(NewResponse(c)), m.Output().FullName())
		assert.Equal(t, c.Form == calls.Restore, m.IsStreamingClient(), c.Name)
		assert.Equal(t, c.Streams() && c.Form != calls.Restore, m.IsStreamingServer(), c.Name)
		if c.Placement != calls.Global {
			assert.Contains(t, fieldNames(NewRequest(c)), "tenant", c.Name)
		}
	}
	assert.Len(t, served, declared.Len())
}

// fill gives each field under v a value of its own or, now and then, none.
func fill(r *rand.Rand, v reflect.Value, depth int) {
	if depth > 8 || depth > 0 && r.IntN(5) == 0 && v.Kind() != reflect.Map {
		return
	}
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Unix(r.Int64N(1e10), r.Int64N(1e9)).UTC()))
		return
	case kcv.Token:
		v.Set(reflect.ValueOf(kcv.Position{Log: 1, Seq: 1 + r.Uint64N(1e6), Commit: 3}.Token()))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).Tag.Get("json") != "-" {
				fill(r, v.Field(i), depth+1)
			}
			if included, ok := v.Field(i).Interface().(*tao.Included); ok && included != nil && v.Field(i).Elem().IsZero() {
				v.Field(i).SetZero() // its fields lie in the association's message, so an empty one is none
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem(), depth)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(r, v.Index(0), depth+1)
		fill(r, v.Index(1), depth+1)
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(r, item, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	case reflect.String:
		v.SetString(fmt.Sprintf(`{"n":%d}`, r.Int()))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(r.Float64())
	case reflect.Uint64:
		v.SetUint(r.Uint64())
	case reflect.Uint8:
		v.SetUint(r.Uint64N(256))
	default:
		v.SetInt(int64(r.Int32()))
	}
}

func TestEveryRequestAndReplyCrossesWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	cross := func(goType reflect.Type, newMessage func(*calls.Call) proto.Message, c *calls.Call) {
		if goType == reflect.TypeFor[calls.File]() {
			return
		}
		for range 20 {
			want, got := reflect.New(goType), reflect.New(goType)
			fill(r, want.Elem(), 0)
			sent, received := newMessage(c), newMessage(c)
			ToProto(want.Interface(), sent)
			b, err := proto.Marshal(sent)
			require.NoError(t, err)
			require.NoError(t, proto.Unmarshal(b, received))
			require.NoError(t, FromProto(received, got.Interface()))
			require.Equal(t, want.Interface(), got.Interface(), c.Name)
		}
	}
	for _, c := range calls.Table {
		if c.Form != calls.Catalog && c.Name != "batch" { // which the server's tests send
			cross(c.Request, NewRequest, c)
			cross(c.Reply, NewResponse, c)
		}
	}
}

func TestAFieldMeansTheSameInJSONAndInProtobuf(t *testing.T) {
	const text = `{"start":["s"],"timeout":"3s","steps":[{"out":["a"],"in":["b"],"both":["c"],"newest":1,"has":{"type":"d"},"dedup":true,
		"simple_path":true,"remember":"e","except":"f","limit":2,"repeat":{"steps":[{"dedup":true}],"times":3,"emit":true}}]}`
	var m pb.TraverseRequest
	var want, got tao.Traverse
	require.NoError(t, protojson.Unmarshal([]byte(text), &m))
	require.NoError(t, json.Unmarshal([]byte(text), &want))
	m.Steps[0].Where, m.Steps[0].Has.Where = `{"x":1}`, `{"y":2}`
	want.Steps[0].Where, want.Steps[0].Has.Where = `{"x":1}`, `{"y":2}`
	require.NoError(t, FromProto(&m, &got))
	assert.Equal(t, want, got)
}

func TestAFieldOnOneSideAloneIsABug(t *testing.T) {
	assert.PanicsWithValue(t, "the message List lacks the field id", func() { ToProto(tao.Requirement{}, &pb.List{}) })
	assert.Panics(t, func() { ToProto(tao.List{}, &pb.Requirement{}) })
}

func TestOnlyADescriptionIsMadeValidText(t *testing.T) {
	var m pb.Job
	ToProto(graph.Job{Target: "\xff", Reason: "\xff"}, &m)
	assert.Equal(t, []string{"\xff", "\uFFFD"}, []string{m.Target, m.Reason})
}
