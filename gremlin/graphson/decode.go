package graphson

import (
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
)

// elementBytes is what a vertex, an edge or a property takes beside its values.
const elementBytes = 2 * gtype.EntryBytes

func (d *decoder) value(at node) (v gtype.Value) {
	if !d.Take(3 * gtype.ItemBytes) { // with its place in a list that grows
		return nil
	}
	switch kind := d.kind(at); kind {
	case 'n':
	case 't', 'f':
		v = gtype.Bool(kind == 't')
	case '"':
		v = gtype.String(d.text(at, "a string"))
	case '0':
		v = d.bareNumber(at)
	default:
		if d.Enter() {
			v = d.composite(at)
		}
		d.Leave()
	}
	if d.Err != nil {
		return nil
	}
	return v
}

func (d *decoder) composite(at node) gtype.Value {
	if d.kind(at) == '[' {
		return d.list(at)
	}
	name, content := d.field(at, "@type"), d.field(at, "@value")
	if d.kind(name) != '"' || content == absent {
		return d.entries(at, '{')
	}
	if d.kind(content) == 'n' {
		return nil
	}
	typeName := string(d.unquoted(name))
	if v := d.scalar(typeName, content); v != nil {
		return v
	}
	if v := d.structure(typeName, content); v != nil {
		return v
	}
	return d.language(typeName, content)
}

// structure returns nil for any other type.
func (d *decoder) structure(typeName string, at node) gtype.Value {
	switch typeName {
	case "g:List":
		return d.list(at)
	case "g:Map":
		return d.entries(at, '[')
	case "g:Set":
		set := new(gtype.Set)
		for item := range d.items(at, "a set") {
			start := d.Mark()
			if v := d.value(item); d.Key(start, v, len(set.Items())) {
				set.Add(v)
			}
		}
		return set
	case "g:BulkSet":
		set := new(gtype.BulkSet)
		for item, bulk := range d.pairs(at, '[', "a BulkSet") {
			start := d.Mark()
			d.AddBulk(set, start, d.value(item), d.whole(bulk, 64))
		}
		return set
	case "g:Traverser":
		return gtype.Traverser{Bulk: d.whole(d.field(at, "bulk"), 64), Value: d.member(at, "value")}
	case "g:Path":
		return d.Path(d.member(at, "labels"), d.member(at, "objects"))
	case "g:Tree":
		return d.tree(at)
	case "g:Vertex":
		return d.vertex(at)
	case "g:Edge":
		return d.edge(at)
	case "g:VertexProperty":
		own := d.reference(at, "id", "label")
		return &gtype.DetachedVertexProperty{ID: own.ID, Label: own.Label, Value: d.member(at, "value"), Properties: d.properties(at)}
	case "g:Property":
		return &gtype.DetachedProperty{Key: d.text(d.field(at, "key"), "a property's key"), Value: d.member(at, "value")}
	case "tinker:graph":
		g := &gtype.Graph{Vertices: d.list(d.field(at, "vertices")), Edges: d.list(d.field(at, "edges"))}
		decoding.AllAs[*gtype.DetachedVertex](&d.State, g.Vertices, "the vertices of a graph")
		decoding.AllAs[*gtype.DetachedEdge](&d.State, g.Edges, "the edges of a graph")
		return g
	case "g:Metrics":
		return d.metrics(at)
	case "g:TraversalMetrics":
		m := d.metrics(at)
		return &gtype.TraversalMetrics{Nanos: m.Nanos, Steps: m.Nested}
	}
	return nil
}

func (d *decoder) language(typeName string, at node) gtype.Value {
	kind, isCore := strings.CutPrefix(typeName, "g:")
	switch typeName {
	case "g:Bytecode":
		d.expect(at, '{', "bytecode")
		return &gtype.Bytecode{Source: d.instructions(d.field(at, "source")), Steps: d.instructions(d.field(at, "step"))}
	case "g:P", "g:TextP":
		return d.predicate(at)
	case "g:Binding":
		return gtype.Binding{Name: d.text(d.field(at, "key"), "a binding's key"), Value: d.member(at, "value")}
	case "g:Lambda":
		return gtype.Lambda{
			Script:    d.text(d.field(at, "script"), "a lambda's script"),
			Language:  d.optionalText(d.field(at, "language"), "a lambda's language"),
			Arguments: int32(d.whole(d.field(at, "arguments"), 32)),
		}
	case "g:Barrier", "g:Cardinality", "g:Column", "g:Direction", "g:DT", "g:GType", "g:Merge", "g:Operator", "g:Order", "g:Pick",
		"g:Pop", "g:Scope", "g:T":
		return decoding.Enum(kind, d.text(at, "the name of a token"))
	}
	if !isCore || !strings.HasSuffix(kind, "Strategy") {
		d.Unsupported(typeName)
		return nil
	}
	d.Take(len(kind))
	if class := d.field(at, "fqcn"); class != absent { // as from 3.8
		kind, at = d.text(class, "a strategy's class"), d.field(at, "conf")
	}
	return decoding.Strategy(kind, d.optionalMap(at, "the configuration of a strategy"))
}

func (d *decoder) member(object node, name string) gtype.Value { return d.value(d.field(object, name)) }

func (d *decoder) list(at node) gtype.List {
	values := gtype.List{}
	for item := range d.items(at, "a list") {
		values = append(values, d.value(item))
	}
	return values
}

func (d *decoder) entries(at node, kind jsontext.Kind) *gtype.Map {
	m := new(gtype.Map)
	for key, value := range d.pairs(at, kind, "a map") {
		d.put(m, key, value)
	}
	return m
}

func (d *decoder) put(m *gtype.Map, key, value node) {
	start := d.Mark()
	if k := d.value(key); d.Key(start, k, m.Len()) {
		m.Put(k, d.value(value))
	}
}

func (d *decoder) optionalMap(at node, what string) *gtype.Map {
	if v := d.value(at); v != nil {
		return decoding.As[*gtype.Map](&d.State, v, what)
	}
	return nil
}

func (d *decoder) tree(at node) *gtype.Tree {
	t := new(gtype.Tree)
	for item := range d.items(at, "a tree") {
		d.put(&t.Children, d.field(item, "key"), d.field(item, "value"))
	}
	decoding.AllAs[*gtype.Tree](&d.State, t.Children.Values(), "the branches of a tree")
	return t
}

func (d *decoder) instructions(at node) (all []gtype.Instruction) {
	if d.kind(at) == 'n' {
		return nil
	}
	for item := range d.items(at, "the steps of bytecode") {
		values := d.list(item)
		if len(values) == 0 {
			d.Failf("an instruction in bytecode has no name")
		}
		if d.Take(elementBytes) {
			name := decoding.As[gtype.String](&d.State, values[0], "the name of an instruction")
			all = append(all, gtype.NewInstruction(string(name), values[1:]...))
		}
	}
	return all
}

func (d *decoder) predicate(at node) gtype.P {
	p := gtype.P{Name: d.text(d.field(at, "predicate"), "the name of a predicate"), Args: gtype.List{d.member(at, "value")}}
	if list, isList := p.Args[0].(gtype.List); isList && takesTwo(p.Name) {
		p.Args = list
	}
	return p
}

func takesTwo(predicate string) bool {
	switch predicate {
	case "and", "or", "between", "inside", "outside":
		return true
	}
	return false
}

func (d *decoder) reference(at node, id, label string) gtype.DetachedVertex {
	d.expect(at, '{', "an element")
	d.Take(elementBytes)
	return gtype.DetachedVertex{ID: d.member(at, id), Label: d.optionalText(d.field(at, label), "a label")}
}

func (d *decoder) vertex(at node) *gtype.DetachedVertex {
	const what = "the properties of a vertex"
	v := d.reference(at, "id", "label")
	if m := d.optionalMap(d.field(at, "properties"), what); m != nil {
		for _, list := range m.All() {
			v.Properties = append(v.Properties, decoding.AllAs[*gtype.DetachedVertexProperty](&d.State, list, what)...)
		}
	}
	return &v
}

func (d *decoder) edge(at node) *gtype.DetachedEdge {
	own := d.reference(at, "id", "label")
	return &gtype.DetachedEdge{
		ID: own.ID, Label: own.Label, In: d.reference(at, "inV", "inVLabel"), Out: d.reference(at, "outV", "outVLabel"),
		Properties: d.properties(at),
	}
}

// properties reads those of an edge, which are Property values, or those of a vertex's property, which are bare.
func (d *decoder) properties(element node) (all []*gtype.DetachedProperty) {
	const what = "the properties of an element"
	m := d.optionalMap(d.field(element, "properties"), what)
	if m == nil {
		return nil
	}
	for key, v := range m.All() {
		p, ok := v.(*gtype.DetachedProperty)
		if !ok {
			p = &gtype.DetachedProperty{Key: string(decoding.As[gtype.String](&d.State, key, what)), Value: v}
		}
		all = append(all, p)
	}
	return all
}

func (d *decoder) metrics(at node) *gtype.Metrics {
	const what = "a part of some metrics"
	m, fields := new(gtype.Metrics), d.optionalMap(at, what)
	if fields == nil {
		return m
	}
	for key, v := range fields.All() {
		switch name, _ := key.(gtype.String); name {
		case "dur":
			m.Nanos = int64(math.Round(float64(decoding.As[gtype.Double](&d.State, v, what)) * 1e6))
		case "id":
			m.ID = string(decoding.As[gtype.String](&d.State, v, what))
		case "name":
			m.Name = string(decoding.As[gtype.String](&d.State, v, what))
		case "counts":
			m.Counts = decoding.As[*gtype.Map](&d.State, v, what)
		case "annotations":
			m.Annotations = decoding.As[*gtype.Map](&d.State, v, what)
		case "metrics":
			m.Nested = decoding.AllAs[*gtype.Metrics](&d.State, v, what)
		}
	}
	return m
}
