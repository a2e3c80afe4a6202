package server

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// These types are as much of OpenAPI 3.1 as the calls need.
type (
	document struct {
		OpenAPI string `json:"openapi"`
		Info    struct {
			Title   string `json:"title"`
			Version string `json:"version"`
		} `json:"info"`
		Paths      map[string]pathItem `json:"paths"`
		Components struct {
			Schemas  schemas           `json:"schemas"`
			Security map[string]scheme `json:"securitySchemes"`
		} `json:"components"`
		Security []map[string][]string `json:"security"`
	}
	scheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	pathItem struct {
		Post operation `json:"post"`
	}
	operation struct {
		OperationID string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Description string             `json:"description"`
		Parameters  []parameter        `json:"parameters,omitempty"`
		RequestBody payload            `json:"requestBody"`
		Responses   map[string]payload `json:"responses"`
	}
	parameter struct {
		Name     string  `json:"name"`
		In       string  `json:"in"`
		Required bool    `json:"required"`
		Schema   *schema `json:"schema"`
	}
	payload struct {
		Description string               `json:"description"`
		Content     map[string]mediaType `json:"content"`
	}
	mediaType struct {
		Schema *schema `json:"schema"`
	}
	schema struct {
		Ref        string    `json:"$ref,omitzero"`
		Type       string    `json:"type,omitzero"`
		Format     string    `json:"format,omitzero"`
		Items      *schema   `json:"items,omitzero"`
		Properties schemas   `json:"properties,omitempty"`
		Required   []string  `json:"required,omitempty"`
		Values     *schema   `json:"additionalProperties,omitzero"`
		AnyOf      []*schema `json:"anyOf,omitempty"`
	}
	// schemas holds schemas by name.
	schemas map[string]*schema
)

// namedTypes are described once and referred to, since they are common or contain themselves.
var namedTypes = map[reflect.Type]string{
	reflect.TypeFor[errorReply]():             "Error",
	reflect.TypeFor[graph.Step]():             "Step",
	reflect.TypeFor[catalog.Entity]():         "Entity",
	reflect.TypeFor[catalog.Header]():         "EntityHeader",
	reflect.TypeFor[catalog.Ref]():            "EntityRef",
	reflect.TypeFor[catalog.Classification](): "Classification",
	reflect.TypeFor[catalog.Relationship]():   "Relationship",
	reflect.TypeFor[catalog.Filter]():         "Filter",
	reflect.TypeFor[catalog.TypeDefs]():       "TypeDefs",
	reflect.TypeFor[catalog.AttributeDef]():   "AttributeDef",
}

var openAPI = sync.OnceValue(func() *document {
	named := schemas{}
	for t, name := range namedTypes {
		named[name] = describeStruct(t)
	}
	d := &document{OpenAPI: "3.1.0", Paths: map[string]pathItem{}}
	d.Info.Title, d.Info.Version, d.Components.Schemas = "taograph", "1", named
	d.Components.Security, d.Security = map[string]scheme{"key": {"http", "bearer"}}, []map[string][]string{{"key": {}}, {}}
	for _, c := range routes {
		named[c.title()+"Request"], named[c.title()+"Response"] = describe(c.body), describeReply(c)
		o := operation{
			OperationID: c.name, Summary: c.summary, Description: "Needs the role " + string(c.role) + ", once the store has keys.",
			RequestBody: payloadOf("The call's fields", jsonMedia, requestRef(c)),
			Responses: map[string]payload{
				"200": payloadOf("The reply", c.replyMedia, responseRef(c)), "default": payloadOf("A failure", jsonMedia, ref("Error")),
			},
		}
		if !c.global {
			o.Parameters = []parameter{{Name: "tenant", In: "path", Required: true, Schema: &schema{Type: "string"}}}
		}
		if c.uploads() {
			o.RequestBody = payloadOf("A backup file", fileMedia, requestRef(c))
			o.Parameters = append(o.Parameters, parameter{Name: "replace", In: "query", Schema: &schema{Type: "boolean"}})
		}
		d.Paths[c.path()] = pathItem{o}
	}
	return d
})

func ref(name string) *schema { return &schema{Ref: "#/components/schemas/" + name} }

func requestRef(c *call) *schema { return ref(c.title() + "Request") }

func responseRef(c *call) *schema { return ref(c.title() + "Response") }

func payloadOf(description, media string, s *schema) payload {
	return payload{description, map[string]mediaType{media: {s}}}
}

func describe(t reflect.Type) *schema {
	if name, ok := namedTypes[t]; ok {
		return ref(name)
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case file:
		return &schema{Type: "string", Format: "binary"}
	case reflect.TypeFor[catalog.Refs]():
		return &schema{AnyOf: []*schema{describe(reflect.TypeFor[[]catalog.Ref]()), ref("EntityRef"), {Type: "null"}}}
	case reflect.TypeFor[tokens]():
		return &schema{AnyOf: []*schema{{Type: "string"}, describe(reflect.TypeFor[[]tao.Token]())}}
	case reflect.TypeFor[tao.Result]():
		return &schema{AnyOf: append(wire.Each(dataCalls, responseRef), ref("Error"))}
	case reflect.TypeFor[member]():
		return &schema{AnyOf: wire.Each(dataCalls, func(c *call) *schema {
			return &schema{Type: "object", Properties: schemas{c.name: requestRef(c)}, Required: []string{c.name}}
		})}
	}
	s := &schema{Type: jsonType(t)}
	switch {
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case s.Type == "integer":
		s.Format = "int64"
	case s.Type == "array":
		s.Items = describe(t.Elem())
	case t.Kind() == reflect.Map:
		s.Values = describe(t.Elem())
	case t.Kind() == reflect.Struct && s.Type == "object":
		return describeStruct(t)
	}
	return s
}

func describeStruct(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: schemas{}}
	// The catalogue's types are both sent and returned, and a request may omit what a reply never does.
	twoWay := t.PkgPath() == reflect.TypeFor[catalog.Entity]().PkgPath()
	for _, f := range jsonFields(t) {
		s.Properties[f.name] = describe(f.typ)
		if !twoWay && !f.optional && f.typ.Kind() != reflect.Map {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

// describeReply narrows a tao.Result to the fields that its call's gRPC response has.
func describeReply(c *call) *schema {
	if c.reply != reflect.TypeFor[tao.Result]() {
		return describe(c.reply)
	}
	if c.name == op.Traverse.String() {
		return describe(reflect.TypeFor[graph.Traversed]())
	}
	s := &schema{Type: "object", Properties: schemas{}}
	for i := range c.response.Fields().Len() {
		f := c.response.Fields().Get(i)
		if field, ok := c.reply.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, f.JSONName()) }); ok {
			s.Properties[string(f.Name())] = describe(field.Type)
			if f.Name() != "key" && f.Name() != "job" { // which are left out when empty
				s.Required = append(s.Required, string(f.Name()))
			}
		}
	}
	return s
}
