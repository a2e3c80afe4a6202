package server

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// The tests of this file fail when a call or a field is added in one place and not in another.

func protoFields(d protoreflect.MessageDescriptor) (names []string) {
	for i := range d.Fields().Len() {
		names = append(names, string(d.Fields().Get(i).Name()))
	}
	return names
}

func TestTableHasEveryCall(t *testing.T) {
	var kinds []string
	for kind := range op.Kinds {
		kinds = append(kinds, kind.String())
	}
	assert.ElementsMatch(t, kinds, strings.Split(names(dataCalls), ", "))
	assert.ElementsMatch(t, kinds, protoFields((&pb.Call{}).ProtoReflect().Descriptor()))
	assert.ElementsMatch(t, append(kinds, "error"), protoFields((&pb.Result{}).ProtoReflect().Descriptor()))

	var declared, served []string
	for _, m := range pb.Taograph_ServiceDesc.Methods {
		declared = append(declared, m.MethodName)
	}
	for _, s := range pb.Taograph_ServiceDesc.Streams {
		declared = append(declared, s.StreamName)
	}
	for _, c := range slices.Concat(methods(), streams) {
		name := c.method()
		served = append(served, name)
		assert.Equal(t, name+"Response", string(c.response.Name()))
		if !slices.Contains(catalogCalls, c) {
			assert.Equal(t, c.title(), name)
		}
	}
	assert.ElementsMatch(t, declared, append(served, "Stream"))
}

var someToken = kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token()

// only returns a request in which one field is set.
func only(t *testing.T, f protoreflect.FieldDescriptor) proto.Message {
	typ, err := protoregistry.GlobalTypes.FindMessageByName(f.ContainingMessage().FullName())
	require.NoError(t, err)
	m := typ.New()
	if f.IsList() && f.Message() != nil {
		m.Mutable(f).List().AppendMutable()
		return m.Interface()
	}
	if f.Message() != nil { // a time or a duration
		inner := m.Mutable(f).Message()
		inner.Set(f.Message().Fields().ByName("seconds"), protoreflect.ValueOf(int64(1)))
		return m.Interface()
	}
	value, ok := map[protoreflect.Kind]protoreflect.Value{
		protoreflect.StringKind: protoreflect.ValueOf(someToken.String()),
		protoreflect.BoolKind:   protoreflect.ValueOf(true),
		protoreflect.Int32Kind:  protoreflect.ValueOf(int32(1)),
		protoreflect.Int64Kind:  protoreflect.ValueOf(int64(1)),
	}[f.Kind()]
	require.True(t, ok, "%s needs a sample value", f.FullName())
	if f.IsList() {
		m.Mutable(f).List().Append(value)
	} else {
		m.Set(f, value)
	}
	return m.Interface()
}

func TestEachProtoFieldReachesItsJSONField(t *testing.T) {
	for _, c := range dataCalls {
		inJSON := wire.Each(jsonFields(c.body), func(f jsonField) string { return f.name })
		assert.ElementsMatch(t, append(inJSON, "tenant"), protoFields(c.request), c.name)
		for _, name := range inJSON {
			field := c.request.Fields().ByName(protoreflect.Name(name))
			require.NotNil(t, field, name)
			body := reflect.ValueOf(c.fromProto(only(t, field), &fields{}))
			var set []string
			for _, f := range reflect.VisibleFields(c.body) {
				if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); tag != "" && !body.FieldByIndex(f.Index).IsZero() {
					set = append(set, tag)
				}
			}
			assert.Equal(t, []string{name}, set, c.name)
		}
	}
}

func TestEachProtoResponseIsFilled(t *testing.T) {
	full := tao.Result{
		Written: tao.Written{Token: someToken, Created: true, Deleted: true, ID: "a", Key: "k", Job: "j"},
		Page:    tao.Page{Assocs: []tao.Assoc{{}}, NextCursor: "c"}, Count: 1,
		Objects: []tao.Object{{}}, Path: []string{"a"},
		Traversed: &graph.Traversed{IDs: []string{"a"}, Paths: [][]string{{"a"}}, Ranks: []graph.Rank{{}}, Count: 1, Visited: 1},
	}
	for _, c := range dataCalls {
		var set []string
		for f := range c.toProto(full).ProtoReflect().Range {
			set = append(set, string(f.Name()))
		}
		assert.ElementsMatch(t, protoFields(c.response), set, c.name)
		assert.ElementsMatch(t, set, slices.Collect(maps.Keys(describeReply(c).Properties)), c.name)
	}
}

func TestOpenAPI(t *testing.T) {
	body := start(t).do("GET", "/openapi.json", "").body
	var d document
	require.NoError(t, json.Unmarshal([]byte(body), &d))
	assert.ElementsMatch(t, wire.Each(routes, (*call).path), slices.Collect(maps.Keys(d.Paths)))
	assert.Len(t, d.Paths["/v1/tenants/{tenant}/batch"].Post.Parameters, 1)
	assert.Empty(t, d.Paths["/v1/tenant_list"].Post.Parameters)
	for _, match := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(body, -1) {
		assert.Contains(t, d.Components.Schemas, match[1])
	}
	step := d.Components.Schemas["Step"].Properties
	assert.Equal(t, ref("Step"), step["repeat"].Properties["steps"].Items)
	assert.Equal(t, "object", step["has"].Type)
	assert.Contains(t, d.Paths["/v1/tenants/{tenant}/watch"].Post.Responses["200"].Content, linesMedia)
	assert.Contains(t, d.Paths["/v1/tenants/{tenant}/restore"].Post.RequestBody.Content, fileMedia)
	got, err := json.Marshal(d.Components.Schemas["AssocGetRequest"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","required":["from","type","to"],"properties":{
		"from":{"type":"string"},"type":{"type":"string"},"to":{"type":"array","items":{"type":"string"}},
		"high":{"type":"string","format":"date-time"},"low":{"type":"string","format":"date-time"},
		"key":{"type":"string"},"after":{"type":"array","items":{"type":"string"}},"strong":{"type":"boolean"}}}`, string(got))
}

func TestEachFieldOfAStepArrives(t *testing.T) {
	const steps = `{"steps":[{"out":["a"],"in":["b"],"both":["c"],"newest":1,"has":{"type":"d"},"dedup":true,"simple_path":true,
		"remember":"e","except":"f","limit":2,"repeat":{"steps":[{"dedup":true}],"times":3,"emit":true}}]}`
	var m pb.TraverseRequest
	var want tao.Traverse
	require.NoError(t, protojson.Unmarshal([]byte(steps), &m))
	require.NoError(t, decodeJSON([]byte(steps), &want))
	m.Steps[0].Where, m.Steps[0].Has.Where = `{"x":1}`, `{"y":2}`
	want.Steps[0].Where, want.Steps[0].Has.Where = `{"x":1}`, `{"y":2}`
	assert.Equal(t, want, traverseFromProto(&m, &fields{}))
	inJSON := wire.Each(jsonFields(reflect.TypeFor[graph.Step]()), func(f jsonField) string { return f.name })
	assert.ElementsMatch(t, inJSON, protoFields(descriptor[*pb.Step]()))
}
