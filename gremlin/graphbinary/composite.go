package graphbinary

import (
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
)

// elementBytes is what a vertex, an edge or a property takes beside its values.
const elementBytes = 2 * gtype.EntryBytes

// composite reads a value that may hold others.
func (d *decoder) composite(c code) gtype.Value {
	switch c {
	case codeList:
		return d.list()
	case codeMap:
		return d.entries()
	case codeSet:
		return d.set()
	case codeBulkSet:
		return d.bulkSet()
	case codeTraverser:
		return gtype.Traverser{Bulk: d.int64(), Value: d.value()}
	case codePath:
		return d.Path(d.value(), d.value())
	case codeTree:
		return d.tree()
	case codeVertex:
		v := d.reference()
		v.Properties = decoding.AllAs[*gtype.DetachedVertexProperty](&d.State, d.value(), "the properties of a vertex")
		return &v
	case codeEdge:
		own := d.reference()
		edge := &gtype.DetachedEdge{ID: own.ID, Label: own.Label, In: d.reference(), Out: d.reference()}
		d.value() // its parent, which is null
		edge.Properties = d.properties(d.value())
		return edge
	case codeVertexProperty:
		p := d.vertexProperty()
		p.Properties = d.properties(d.value())
		return p
	case codeProperty:
		p := &gtype.DetachedProperty{Key: d.text(), Value: d.value()}
		d.value()
		return p
	case codeGraph:
		return d.graph()
	case codeMetrics:
		d.Take(elementBytes)
		return &gtype.Metrics{ID: d.text(), Name: d.text(), Nanos: d.int64(), Counts: d.entries(), Annotations: d.entries(), Nested: d.metrics()}
	case codeTraversalMetrics:
		return &gtype.TraversalMetrics{Nanos: d.int64(), Steps: d.metrics()}
	}
	return d.language(c)
}

func (d *decoder) language(c code) gtype.Value {
	switch c {
	case codeBytecode:
		return &gtype.Bytecode{Steps: d.instructions(), Source: d.instructions()}
	case codeP, codeTextP:
		p := gtype.P{Name: d.text(), Args: d.list()}
		if (p.Name == "eq" || p.Name == "neq") && len(p.Args) != 1 { // some drivers spread a list
			p.Args = []gtype.Value{gtype.List(p.Args)}
		}
		return p
	case codeStrategy:
		return decoding.Strategy(d.text(), d.entries())
	case codeBinding:
		return gtype.Binding{Name: d.text(), Value: d.value()}
	case codeLambda:
		return gtype.Lambda{Language: d.text(), Script: d.text(), Arguments: d.int32()}
	}
	if kind, isEnum := enumTypes[c]; isEnum {
		return decoding.Enum(kind, string(decoding.As[gtype.String](&d.State, d.value(), "the name of a token")))
	}
	if kind, isTemporal := temporalKinds[c]; isTemporal {
		return d.temporal(kind)
	}
	d.Failf("GraphBinary 1 has no type with the code %#x", byte(c))
	return nil
}

// list grows as it reads a long one. Each of many nested lists could declare all the bytes that are left.
func (d *decoder) list() gtype.List {
	const short = 256
	n := d.count(smallestValue, 0)
	if !d.Take(min(n, short) * gtype.ItemBytes) {
		return nil
	}
	values := make(gtype.List, 0, min(n, short))
	for i := 0; i < n && (i < short || d.Take(2*gtype.ItemBytes)) && d.Err == nil; i++ {
		values = append(values, d.value())
	}
	return values
}

func (d *decoder) set() *gtype.Set {
	set := new(gtype.Set)
	for range d.times(d.count(smallestValue, 0)) {
		start := d.Mark()
		if v := d.value(); d.Key(start, v, len(set.Items())) {
			set.Add(v)
		}
	}
	return set
}

func (d *decoder) bulkSet() *gtype.BulkSet {
	set := new(gtype.BulkSet)
	for range d.times(d.count(smallestValue, 0)) {
		start := d.Mark()
		d.AddBulk(set, start, d.value(), d.int64())
	}
	return set
}

func (d *decoder) entries() *gtype.Map {
	m := new(gtype.Map)
	d.fill(m, d.value)
	return m
}

func (d *decoder) fill(m *gtype.Map, value func() gtype.Value) {
	for range d.times(d.count(2*smallestValue, 0)) {
		start := d.Mark()
		if key := d.value(); d.Key(start, key, m.Len()) {
			m.Put(key, value())
		}
	}
}

func (d *decoder) tree() gtype.Value {
	t := new(gtype.Tree)
	if d.Enter() {
		d.fill(&t.Children, d.tree)
	}
	d.Leave()
	return t
}

func (d *decoder) instructions() (all []gtype.Instruction) {
	const leastBytes, instructionBytes = 8, 128
	for range d.times(d.count(leastBytes, 0)) {
		d.Take(instructionBytes)
		all = append(all, gtype.Instruction{Name: d.text(), Args: d.list()})
	}
	return all
}

func (d *decoder) metrics() []*gtype.Metrics {
	return decoding.AllAs[*gtype.Metrics](&d.State, d.list(), "the metrics of steps")
}

func (d *decoder) reference() gtype.DetachedVertex {
	d.Take(elementBytes)
	return gtype.DetachedVertex{ID: d.value(), Label: d.text()}
}

func (d *decoder) properties(list gtype.Value) []*gtype.DetachedProperty {
	return decoding.AllAs[*gtype.DetachedProperty](&d.State, list, "the properties of an element")
}

// vertexProperty stops before the meta-properties.
func (d *decoder) vertexProperty() *gtype.DetachedVertexProperty {
	own := d.reference()
	p := &gtype.DetachedVertexProperty{ID: own.ID, Label: own.Label, Value: d.value()}
	d.value()
	return p
}

func (d *decoder) graph() *gtype.Graph {
	g, labels := new(gtype.Graph), new(gtype.Map)
	for range d.times(d.count(smallestValue, 0)) {
		start := d.Mark()
		v := d.reference()
		if d.Key(start, v.ID, labels.Len()) {
			labels.Put(v.ID, gtype.String(v.Label))
		}
		for range d.times(d.count(smallestValue, 0)) {
			p := d.vertexProperty()
			p.Properties = d.properties(d.list())
			v.Properties = append(v.Properties, p)
		}
		g.Vertices = append(g.Vertices, &v)
	}
	for range d.times(d.count(smallestValue, 0)) {
		own := d.reference()
		edge := &gtype.DetachedEdge{ID: own.ID, Label: own.Label, In: d.graphEnd(labels), Out: d.graphEnd(labels)}
		d.value()
		edge.Properties = d.properties(d.list())
		g.Edges = append(g.Edges, edge)
	}
	return g
}

// graphEnd reads an end of an edge in a graph, where only the vertices have its label.
func (d *decoder) graphEnd(labels *gtype.Map) gtype.DetachedVertex {
	id := d.value()
	d.value()
	found, _ := labels.Get(id)
	label, _ := found.(gtype.String)
	d.Take(len(label))
	return gtype.DetachedVertex{ID: id, Label: string(label)}
}
