package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// This file describes the table as the SDKs see it, in terms that suit any language.

const generatedNotice = "Code generated from the table in internal/calls. DO NOT EDIT."

// sdkNames are for the types whose names in Go would clash, or say too little, without their packages.
var sdkNames = map[reflect.Type]string{
	reflect.TypeFor[graph.Edge]():      "Assoc",
	reflect.TypeFor[graph.Vertex]():    "GraphObject",
	reflect.TypeFor[graph.Found]():     "ObjectPage",
	reflect.TypeFor[tao.Page]():        "AssocPage",
	reflect.TypeFor[tao.List]():        "ListName",
	reflect.TypeFor[tao.Node]():        "ClusterNode",
	reflect.TypeFor[tenant.Info]():     "Tenant",
	reflect.TypeFor[catalog.Header]():  "EntityHeader",
	reflect.TypeFor[catalog.Ref]():     "EntityRef",
	reflect.TypeFor[catalog.Warning](): "IngestWarning",
	reflect.TypeFor[graph.Element]():   "GraphElement",
	reflect.TypeFor[graph.Report]():    "CheckReport",
}

// These types have a JSON of their own, which each language spells out.
var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[graph.Duration]()
	tokenType    = reflect.TypeFor[tao.Token]()
	tokensType   = reflect.TypeFor[calls.Tokens]()
	propsType    = reflect.TypeFor[tao.Props]()
	jsonType     = reflect.TypeFor[tao.JSON]()
	bytesType    = reflect.TypeFor[[]byte]()
	refsType     = reflect.TypeFor[catalog.Refs]()
	refType      = reflect.TypeFor[catalog.Ref]()
	memberType   = reflect.TypeFor[calls.Member]()
	outcomeType  = reflect.TypeFor[calls.Outcome]()
	emptyType    = reflect.TypeFor[struct{}]()

	// Go has these as Props or a string. An SDK can say more of them.
	whereType     = reflect.TypeFor[where]()
	incrementType = reflect.TypeFor[increment]()
	setOrListType = reflect.TypeFor[setOrList]()
)

type (
	where     string
	increment string
	setOrList string
)

type sdk struct {
	calls []*sdkCall
	// records are the structs inside requests, and those of replies.
	records []*record
	byType  map[reflect.Type]*record
}

type sdkCall struct {
	*calls.Call
	request []field
	// reply is nil if the call has none. For a call that streams, it is one item.
	reply *record
	// items and nextCursor are the fields of a reply that is a page. Otherwise items is nil.
	items, nextCursor *field
}

type record struct {
	name           string
	fields         []field
	sent, returned bool
}

type field struct {
	name string
	typ  reflect.Type
	// required is for requests, and omitted for replies.
	required, omitted bool
}

// sentName tells the form that requests take from the one in replies, where a record has both.
func (r *record) sentName() string {
	if r.returned {
		return r.name + "Input"
	}
	return r.name
}

func describeSDK() (*sdk, error) {
	s := &sdk{byType: map[reflect.Type]*record{}}
	for _, c := range calls.Table {
		s.calls = append(s.calls, s.describe(c))
	}
	slices.SortStableFunc(s.records, func(a, b *record) int { return cmp.Compare(a.name, b.name) })
	var kept []*record
	for i, r := range s.records {
		if i == 0 || s.records[i-1].name != r.name {
			kept = append(kept, r)
		} else if !reflect.DeepEqual(s.records[i-1], r) {
			return nil, fmt.Errorf("two types would be named %s in the SDKs: give one another name in sdkNames", r.name)
		}
	}
	s.records = kept
	return s, nil
}

func (s *sdk) describe(c *calls.Call) *sdkCall {
	call := &sdkCall{Call: c}
	if c.Form != calls.Restore {
		call.request = fieldsOf(c.Request, false)
		s.reach(call.request, true)
	}
	switch {
	case c.Form == calls.Backup, c.Reply == emptyType:
	case c.Form == calls.Export:
		call.reply = s.add(c.Reply.Field(0).Type.Elem(), false)
	case c.Reply.PkgPath() == memberType.PkgPath(): // whose names are private
		call.reply = &record{name: c.Title() + "Response", fields: fieldsOf(c.Reply, true), returned: true}
		s.records = append(s.records, call.reply)
		s.reach(call.reply.fields, false)
	default:
		call.reply = s.add(c.Reply, false)
	}
	if call.takes("cursor") {
		call.findPage()
	}
	return call
}

// findPage leaves out a reply that has a map beside its list, since the items would be of no use without that.
func (c *sdkCall) findPage() {
	for i, f := range c.reply.fields {
		switch {
		case f.typ.Kind() == reflect.Map:
			c.items = nil
			return
		case f.typ.Kind() == reflect.Slice:
			c.items = &c.reply.fields[i]
		case f.name == "next_cursor" || f.name == "nextCursor":
			c.nextCursor = &c.reply.fields[i]
		}
	}
}

func (s *sdk) add(t reflect.Type, sent bool) *record {
	r := s.byType[t]
	if r == nil {
		r = &record{name: cmp.Or(sdkNames[t], t.Name()), fields: fieldsOf(t, true)}
		s.byType[t], s.records = r, append(s.records, r)
	}
	seen := &r.returned
	if sent {
		seen = &r.sent
	}
	if !*seen {
		*seen = true
		s.reach(r.fields, sent)
	}
	return r
}

// reach adds the records inside some fields.
func (s *sdk) reach(fields []field, sent bool) {
	for _, f := range fields {
		t := f.typ
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t == refsType {
			t = refType
		}
		if t.Kind() == reflect.Struct && len(calls.Fields(t)) > 0 {
			s.add(t, sent)
		}
	}
}

func fieldsOf(t reflect.Type, nested bool) (fields []field) {
	for _, f := range calls.Fields(t) {
		// The catalogue's definitions and entities come back with fields that a request may leave out.
		lenient := t.PkgPath() == refType.PkgPath() && (nested || len(f.Index) > 1)
		next := field{name: f.JSON, typ: f.Type, omitted: f.Optional, required: !f.Optional && !lenient && f.Type.Kind() != reflect.Map}
		switch inStep := t == reflect.TypeFor[graph.Step](); {
		case inStep && f.JSON == "except_list":
			continue
		case inStep && f.JSON == "except":
			next.typ = setOrListType
		case f.Type == propsType && strings.HasSuffix(f.JSON, "where"):
			next.typ = whereType
		case f.Type == propsType && f.JSON == "increment":
			next.typ = incrementType
		}
		fields = append(fields, next)
	}
	return fields
}

func (c *sdkCall) takes(name string) bool {
	return slices.ContainsFunc(c.request, func(f field) bool { return f.name == name })
}

// pageRequest is the request without what would turn a page into a count.
func (c *sdkCall) pageRequest() []field {
	return slices.DeleteFunc(slices.Clone(c.request), func(f field) bool { return f.name == "count" })
}

// travel says how an SDK sends a call. A gathered call holds up those that travel with it, so a walk or a scan goes alone.
func (c *sdkCall) travel() string {
	switch {
	case c.Duration != calls.Brief:
		return "long"
	case c.Kind != nil && c.Kind.Scope != op.Uncached && !c.takes("timeout"):
		return "gathered"
	}
	return "alone"
}

func (c *sdkCall) doc() string { return c.Summary + "." }

// writingStep is gremlin.MayWrite as a regular expression.
func writingStep() string {
	return `(` + strings.Join(gremlin.WritingSteps(), "|") + `)[\s\x85]*(\(|//|/\*)`
}

// errorClasses returns the codes in order, and the class of each.
func errorClasses() (codes []string, classes map[string]string) {
	classes = map[string]string{}
	for code := range wire.Codes {
		classes[string(code)] = (&calls.Call{Name: string(code)}).Title() + "Error"
	}
	return slices.Sorted(maps.Keys(classes)), classes
}

// text is a file that is written line by line.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

func (t *text) bytes() []byte { return []byte(t.String()) }
