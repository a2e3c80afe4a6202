package main

import (
	"fmt"
	"go/format"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
)

const module = "github.com/taograph/taograph/"

// goFiles returns the typed methods of Go.
func goFiles(root string) (map[string][]byte, error) {
	clientMethods, err := clientMethods(filepath.Join(root, "client"))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, file := range map[string]struct {
		text    string
		methods []method
	}{
		"tao/api_gen.go":            {apiInterface, dataMethods()},
		"internal/calls/api_gen.go": {apiMethods, dataMethods()},
		"client/calls_gen.go":       {remoteMethods, clientMethods},
	} {
		var body strings.Builder
		if err := template.Must(template.New(name).Parse(file.text)).Execute(&body, file.methods); err != nil {
			return nil, err
		}
		if files[name], err = source(filepath.Base(filepath.Dir(name)), body.String()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}

// method is what the templates need of a call. Its types and expressions are Go source.
type method struct {
	*calls.Call
	Receiver, Method, Doc string
	Params, Returns       string
	// Argument makes the Request from the Params. Result takes what is returned from the reply.
	Argument, Result string
	ReplyType        string
}

const apiInterface = `
// API is the calls on objects and associations, each of which its request type describes. It is safe for
// concurrent use. Later releases add methods, so a type that wraps or fakes it must embed it.
type API interface {
{{- range .}}
	{{.Method}}(context.Context, {{.Params}}) ({{.Returns}}, error)
{{- end}}

	// Do runs any one call.
	Do(context.Context, Call) (Result, error)
	// Batch runs calls in order. Unless it is atomic, each succeeds or fails alone, and
	// the error is only for a batch that could not be run or answered at all.
	Batch(context.Context, Batch) (BatchResult, error)
}`

const apiMethods = `
// rowOf returns nil for what is no request type.
func rowOf(call tao.Call) *Call {
	switch call.(type) {
{{- range .}}
	case {{.Params}}, *{{.Params}}:
		return byNumber[{{.Kind.Number}}]
{{- end}}
	}
	return nil
}
{{range .}}
func (a API) {{.Method}}(ctx context.Context, call {{.Params}}) ({{.Returns}}, error) {
	r, err := a.Do(ctx, call)
	return {{.Result}}, err
}
{{end}}`

const remoteMethods = `{{range .}}
{{with .Doc}}// {{.}}
{{end}}func (c {{.Receiver}}) {{.Method}}(ctx context.Context{{.Params}}) {{.Returns}} {
{{- if .Streams}}
	return export[{{.ReplyType}}](ctx, c, "{{.Name}}", {{.Argument}})
{{- else if .Result}}
	var reply {{.ReplyType}}
	err := c.call(ctx, "{{.Name}}", {{.Argument}}, &reply)
	return {{.Result}}, err
{{- else}}
	return c.call(ctx, "{{.Name}}", {{.Argument}}, &struct{}{})
{{- end}}
}
{{end}}`

// dataMethods describes those of tao.API. A write returns a tao.Written. A read returns its reply, or the only
// field of that.
func dataMethods() (methods []method) {
	for _, c := range calls.Data {
		m := method{Call: c, Method: c.Title(), Params: typeName(c.Request)}
		switch {
		case c.Writes():
			m.Returns, m.Result = "tao.Written", "r.Written"
		case c.Reply.NumField() == 1:
			only := c.Reply.Field(0)
			m.Returns, m.Result = typeName(only.Type), "ReplyTo(call, r).("+typeName(c.Reply)+")."+only.Name
			if same, found := reflect.TypeFor[tao.Result]().FieldByName(only.Name); found && same.Type == only.Type {
				m.Result = "r." + only.Name
			}
		case c.Reply.Field(0).Type == reflect.TypeFor[[]tao.Assoc](): // a page, or the reply of a set operation
			m.Returns, m.Result = "tao.Page", "r.Page"
		default:
			m.Returns, m.Result = typeName(c.Reply), "ReplyTo(call, r).("+typeName(c.Reply)+")"
		}
		methods = append(methods, m)
	}
	return methods
}

// clientMethods describes the other calls, but for those that the client in dir has written by hand.
func clientMethods(dir string) (methods []method, _ error) {
	byHand, err := handWritten(dir)
	if err != nil {
		return nil, err
	}
	for _, c := range calls.Table {
		m := method{Call: c, Receiver: "*Client", Method: c.Title()}
		owner := reflect.TypeFor[calls.Store]()
		if c.Form == calls.Catalog {
			m.Receiver, m.Method, owner = "catalogClient", strings.TrimPrefix(m.Method, "Catalog"), reflect.TypeFor[catalog.API]()
		}
		if c.Placement == calls.ByScope || strings.Contains(byHand, m.Receiver+") "+m.Method+"(") {
			continue
		}
		declared, found := owner.MethodByName(m.Method)
		if !found {
			return nil, fmt.Errorf("the call %s needs the method %s in tao.Admin, tao.Operator or catalog.API", c.Name, m.Method)
		}
		// Nothing would say which of two arguments belongs in which field.
		if declared.Type.NumIn() > 2 {
			return nil, fmt.Errorf("%s takes several arguments: give it one request type instead", m.Method)
		}
		m.describe(declared.Type)
		methods = append(methods, m)
	}
	return methods, nil
}

func handWritten(dir string) (source string, _ error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return "", err
		}
		if !strings.HasSuffix(name, "_gen.go") {
			source += string(text)
		}
	}
	return source, err
}

// describe fits a method's signature to the Request and the Reply of its row.
func (m *method) describe(signature reflect.Type) {
	for _, owner := range []reflect.Type{reflect.TypeFor[tao.Admin](), reflect.TypeFor[tao.Operator]()} {
		if _, found := owner.MethodByName(m.Method); found && m.Form != calls.Catalog {
			m.Doc = m.Method + " implements [" + owner.String() + "]."
		}
	}
	switch {
	case signature.NumIn() == 1:
		m.Argument = "struct{}{}"
	case signature.In(1) == m.Request:
		m.Params, m.Argument = ", request "+typeName(m.Request), "request"
	default:
		only := m.Request.Field(0)
		param := strings.Replace(strings.ToLower(only.Name[:1])+only.Name[1:], "iD", "id", 1)
		if token.IsKeyword(param) {
			param += "Name"
		}
		m.Params, m.Argument = ", "+param+" "+typeName(only.Type), typeName(m.Request)+"{"+only.Name+": "+param+"}"
	}
	result := signature.Out(0)
	m.Returns, m.ReplyType = typeName(result), typeName(m.Reply)
	switch {
	case m.Form == calls.Export:
		m.ReplyType = typeName(m.Reply.Field(0).Type.Elem())
	case signature.NumOut() == 1:
	case result == m.Reply:
		m.Returns, m.Result = "("+m.Returns+", error)", "reply"
	default:
		m.Returns, m.Result = "("+m.Returns+", error)", "reply."+m.Reply.Field(0).Name
	}
}

func typeName(t reflect.Type) string { return strings.ReplaceAll(t.String(), module, "") }

// aliases are the names that the package tao has for the graph's types.
var aliases = strings.NewReplacer("graph.Edge,", "tao.Assoc,", "graph.Vertex,", "tao.Object,")

// source puts a body in a package, with the imports that it uses.
func source(pkg, body string) ([]byte, error) {
	body = strings.ReplaceAll(aliases.Replace(body), pkg+".", "")
	var groups [2][]string
	for _, path := range []string{"context", "iter", "catalog", "graph", "internal/calls", "tao", "tenant"} {
		if !regexp.MustCompile(`\b` + filepath.Base(path) + `\.[A-Z]`).MatchString(body) {
			continue
		}
		if slices.Contains([]string{"context", "iter"}, path) {
			groups[0] = append(groups[0], `"`+path+`"`)
		} else {
			groups[1] = append(groups[1], `"`+module+path+`"`)
		}
	}
	const layout = "// Code generated from the table in internal/calls. DO NOT EDIT.\n\npackage %s\n\nimport (\n%s\n\n%s\n)\n%s"
	return format.Source(fmt.Appendf(nil, layout, pkg, strings.Join(groups[0], "\n"), strings.Join(groups[1], "\n"), body))
}
