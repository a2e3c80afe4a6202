package atlas

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// request is one call of a route.
type request struct {
	ctx     context.Context
	catalog catalog.API
	names   pathNames
	params  params
	body    []byte
}

// pathNames are the parts of a path that stand for {guid}, {type} and {name}.
type pathNames struct{ guid, typeName, name string }

// params reads a query. It keeps the first error, so that a route checks once.
type params struct {
	url.Values
	err error
}

func parseParams(query string) (params, error) {
	// A semicolon is an ordinary character to Atlas, and JDBC names have them.
	values, err := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
	if err != nil {
		return params{}, badRequest.errorf("the query cannot be read: %w; write %% as %%25", err)
	}
	return params{Values: values}, nil
}

func (p *params) refuse(name, want string) {
	p.err = cmp.Or(p.err, badParameters.errorf("the parameter %s is %s: it must be %s", name, fault.Quote(p.Get(name)), want))
}

func (p *params) flag(name string) bool { return p.choice(name, "FALSE", "TRUE") == "TRUE" }

func (p *params) number(name string, absent int) int {
	if p.Get(name) == "" {
		return absent
	}
	n, err := strconv.Atoi(p.Get(name))
	if err != nil {
		p.refuse(name, "a whole number")
	}
	return n
}

// choice returns one of the choices, the first if the parameter is absent. Python writes an enum
// after the name of its class and a dot.
func (p *params) choice(name string, choices ...string) string {
	text := p.Get(name)
	text = cmp.Or(strings.ToUpper(text[strings.LastIndexByte(text, '.')+1:]), choices[0])
	if !slices.Contains(choices, text) {
		p.refuse(name, "one of "+strings.Join(choices, ", "))
	}
	return text
}

// ref returns the entity that the URL names: by its guid, or by a type and attr:NAME=VALUE.
func (q *request) ref() (catalog.Ref, error) {
	if q.names.guid != "" {
		return catalog.Ref{GUID: q.names.guid}, nil
	}
	return uniqueRef(q.names.typeName, q.uniqueAttributes()["attr"])
}

// uniqueAttributes groups the parameters GROUP:NAME=VALUE.
func (q *request) uniqueAttributes() map[string]map[string]string {
	groups := map[string]map[string]string{}
	for key := range q.params.Values {
		if group, name, ok := strings.Cut(key, ":"); ok {
			if groups[group] == nil {
				groups[group] = map[string]string{}
			}
			groups[group][name] = q.params.Get(key)
		}
	}
	return groups
}

func uniqueRef(typeName string, attributes map[string]string) (catalog.Ref, error) {
	if len(attributes) == 0 {
		return catalog.Ref{}, badUniqueAttribute.errorf("no unique attribute names the %s: add ?attr:qualifiedName=NAME",
			fault.Quote(typeName))
	}
	props, err := graph.MarshalProps(attributes)
	if err != nil {
		return catalog.Ref{}, badUniqueAttribute.errorf("a unique attribute is not UTF-8")
	}
	return catalog.Ref{TypeName: typeName, UniqueAttributes: props}, nil
}

func (q *request) get(call catalog.Get) (catalog.Entities, error) {
	found, err := q.catalog.Get(q.ctx, call)
	return found, badUniqueAttribute.replace(reason.NoAttribute, err)
}

func byGUID(guids ...string) []catalog.Ref {
	return each(guids, func(guid string) catalog.Ref { return catalog.Ref{GUID: guid} })
}

func each[In, Out any](list []In, f func(In) Out) []Out {
	out := make([]Out, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
