package server

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tao"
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
			Schemas schemas `json:"schemas"`
		} `json:"components"`
	}
	pathItem struct {
		Post operation `json:"post"`
	}
	operation struct {
		OperationID string             `json:"operationId"`
		Summary     string             `json:"summary"`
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

var openAPI = sync.OnceValue(func() *document {
	named := schemas{"Error": describe(reflect.TypeFor[errorReply]()), "Step": describeStruct(reflect.TypeFor[graph.Step]())}
	d := &document{OpenAPI: "3.1.0", Paths: map[string]pathItem{}}
	d.Info.Title, d.Info.Version, d.Components.Schemas = "taograph", "1", named
	for _, c := range routes {
		named[string(c.request.Name())], named[string(c.response.Name())] = describe(c.body), describeReply(c)
		o := operation{
			OperationID: c.name, Summary: c.summary, RequestBody: payloadOf("The call's fields", jsonMedia, requestRef(c)),
			Responses: map[string]payload{
				"200": payloadOf("The reply", c.replyMedia, responseRef(c)), "default": payloadOf("A failure", jsonMedia, ref("Error")),
			},
		}
		if c.hasTenant() {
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

func requestRef(c *call) *schema { return ref(string(c.request.Name())) }

func responseRef(c *call) *schema { return ref(string(c.response.Name())) }

func payloadOf(description, media string, s *schema) payload {
	return payload{description, map[string]mediaType{media: {s}}}
}

func describe(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case file:
		return &schema{Type: "string", Format: "binary"}
	case reflect.TypeFor[graph.Step](): // which contains itself
		return ref("Step")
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
	for _, f := range jsonFields(t) {
		s.Properties[f.name] = describe(f.typ)
		if !f.optional && f.typ.Kind() != reflect.Map {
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
