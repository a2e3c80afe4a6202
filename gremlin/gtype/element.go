package gtype

import (
	"strconv"

	"github.com/taograph/taograph/graph/traverse"
)

// Within a traversal, elements are attached: they are these three types, and their properties are read from the graph.
type (
	// Vertex is used by its pointer.
	Vertex = traverse.Vertex
	// Edge is used by its pointer.
	Edge = traverse.Edge
)

// Property is one value of a property of a *Vertex or an *Edge. It is used by its pointer.
type Property struct {
	Owner Value
	Key   string
	Value Value
	// Index is its place among the values of a vertex's property that has several.
	Index int
}

// OfVertex reports whether p is what TinkerPop calls a VertexProperty.
func (p *Property) OfVertex() bool {
	_, ok := p.Owner.(*Vertex)
	return ok
}

// ID returns the id of a vertex's property. It is derived, and names no more than a place.
func (p *Property) ID() string {
	return p.Owner.(*Vertex).ID + "." + p.Key + "[" + strconv.Itoa(p.Index) + "]"
}

// In requests and results, elements are detached: they carry what is known of them. Each is used by its pointer.
type (
	// DetachedVertex is a vertex. Its Properties are nil in a reference.
	DetachedVertex struct {
		ID         Value
		Label      string
		Properties []*DetachedVertexProperty
	}
	// DetachedEdge is an edge, whose ends are references.
	DetachedEdge struct {
		ID         Value
		Label      string
		Out, In    DetachedVertex
		Properties []*DetachedProperty
	}
	// DetachedVertexProperty is a property of a vertex. Its Properties are meta-properties, which only a request can have.
	DetachedVertexProperty struct {
		ID         Value
		Label      string
		Value      Value
		Properties []*DetachedProperty
	}
	// DetachedProperty is a property of an edge.
	DetachedProperty struct {
		Key   string
		Value Value
	}
)

// Traverser is a result that stands for Bulk equal ones.
type Traverser struct {
	Value Value
	Bulk  int64
}
