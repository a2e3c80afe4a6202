package httpapi

import (
	"reflect"
	"sync"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/server/internal/decode"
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
		Headers     map[string]header    `json:"headers,omitempty"`
	}
	header struct {
		Description string  `json:"description"`
		Schema      *schema `json:"schema"`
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
	reflect.TypeFor[calls.Failure]():          "Error",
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
	step := named["Step"].Properties
	step["except"] = &schema{AnyOf: []*schema{step["except"], step["except_list"]}}
	d := &document{OpenAPI: "3.1.0", Paths: map[string]pathItem{}}
	d.Info.Title, d.Info.Version = "taograph", "1"
	d.Components.Schemas = named
	d.Components.Security = map[string]scheme{"key": {"http", "bearer"}}
	d.Security = []map[string][]string{{"key": {}}, {}}
	for _, c := range calls.Table {
		named[c.Title()+"Request"], named[c.Title()+"Response"] = describe(c.Request), describe(c.Reply)
		o := operation{
			OperationID: c.Name, Summary: c.Summary, Description: "Needs the role " + string(c.Role) + ", once the store has keys.",
			RequestBody: payloadOf("The call's fields", jsonMedia, requestRef(c)),
			Responses: map[string]payload{
				"200": payloadOf("The reply", mediaOf(c), responseRef(c)), "default": payloadOf("A failure", jsonMedia, ref("Error")),
			},
		}
		if c.Placement != calls.Global {
			o.Parameters = []parameter{{Name: "tenant", In: "path", Required: true, Schema: &schema{Type: "string"}}}
		}
		o.Parameters = append(o.Parameters, parameter{Name: timeoutHeader, In: "header", Schema: &schema{Type: "string"}})
		if c.Form == calls.Backup {
			file := o.Responses["200"]
			file.Headers = map[string]header{tokenHeader: {"The token of the backup's moment", &schema{Type: "string"}}}
			o.Responses["200"] = file
		}
		if c.Form == calls.Restore {
			o.RequestBody = payloadOf("A backup file", fileMedia, requestRef(c))
			o.Parameters = append(o.Parameters, parameter{Name: "replace", In: "query", Schema: &schema{Type: "boolean"}})
		}
		d.Paths[routeOf(c)] = pathItem{o}
	}
	return d
})

func ref(name string) *schema { return &schema{Ref: "#/components/schemas/" + name} }

func requestRef(c *calls.Call) *schema { return ref(c.Title() + "Request") }

func responseRef(c *calls.Call) *schema { return ref(c.Title() + "Response") }

func payloadOf(description, media string, s *schema) payload {
	return payload{Description: description, Content: map[string]mediaType{media: {s}}}
}

func describe(t reflect.Type) *schema {
	if name, ok := namedTypes[t]; ok {
		return ref(name)
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[[]byte]():
		return &schema{Type: "string", Format: "byte"}
	case reflect.TypeFor[tao.JSON]():
		return &schema{} // any value
	case reflect.TypeFor[calls.File]():
		return &schema{Type: "string", Format: "binary"}
	case reflect.TypeFor[catalog.Refs]():
		return &schema{AnyOf: []*schema{describe(reflect.TypeFor[[]catalog.Ref]()), ref("EntityRef"), {Type: "null"}}}
	case reflect.TypeFor[calls.Tokens]():
		return &schema{AnyOf: []*schema{{Type: "string"}, describe(reflect.TypeFor[[]tao.Token]())}}
	case reflect.TypeFor[calls.Outcome]():
		s := &schema{}
		for _, c := range calls.Data {
			s.AnyOf = append(s.AnyOf, responseRef(c))
		}
		s.AnyOf = append(s.AnyOf, ref("Error"))
		return s
	case reflect.TypeFor[calls.Member]():
		s := &schema{}
		for _, c := range calls.Data {
			s.AnyOf = append(s.AnyOf, &schema{Type: "object", Properties: schemas{c.Name: requestRef(c)}, Required: []string{c.Name}})
		}
		return s
	}
	s := &schema{Type: decode.JSONType(t)}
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
	for _, f := range calls.Fields(t) {
		s.Properties[f.JSON] = describe(f.Type)
		if !twoWay && !f.Optional && f.Type.Kind() != reflect.Map {
			s.Required = append(s.Required, f.JSON)
		}
	}
	return s
}
