package graph

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Reader reads vertices and lists, and walks them. A [Tx] is one.
type Reader struct {
	source lookup.Source
	schema func(context.Context) (*types.View, error)
}

// NewReader returns a Reader of a cache.
func NewReader(source lookup.Source, schema *types.View) Reader {
	return Reader{source, func(context.Context) (*types.View, error) { return schema, nil }}
}

// Traversable returns what r reads, for the traversal engine.
func (r Reader) Traversable() traverse.Graph {
	return traverse.Graph{Source: r.source, Schema: r.schema}
}

func (r Reader) use(ctx context.Context, fn func(*types.Set) error) error {
	schema, err := r.schema(ctx)
	if err != nil {
		return err
	}
	return schema.Use(ctx, fn)
}

// List names the edges of one type at one id, newest first.
type List struct {
	From, Type string
	// Where keeps the edges with these values, as {"status": "open"}, in fields that are filters of the type.
	// A value may also be {"ne": VALUE} or {"in": [VALUE, ...]}.
	Where Props
	// OrderBy sorts the list by such a field first.
	OrderBy string
	// Reverse reads it in exactly the opposite order.
	Reverse bool
}

func (r Reader) query(ctx context.Context, kind lookup.Kind, l List) (q lookup.Query, err error) {
	err = r.use(ctx, func(set *types.Set) error { return q.Set(set, kind, l.From, l.Type, string(l.Where), l.OrderBy) })
	q.Oldest = l.Reverse
	return q, err
}

// Vertex returns a vertex. A missing one is ErrNotFound.
func (r Reader) Vertex(ctx context.Context, id string) (v Vertex, err error) {
	if err := valid.ID("id", id); err != nil {
		return v, err
	}
	a, err := lookup.One(ctx, r.source, lookup.Query{Kind: lookup.Vertex, ID: id})
	if err != nil {
		return v, err
	}
	if a.Vertex.Label == 0 {
		return v, fault.NotFound.Errorf("there is no object %s", fault.Quote(id))
	}
	err = r.use(ctx, func(set *types.Set) (err error) {
		v, err = vertexOf(set, id, a.Vertex, a.Version)
		return err
	})
	return v, err
}

func vertexOf(set *types.Set, id string, v layout.Vertex, version uint64) (Vertex, error) {
	label, err := set.LabelOf(v)
	if err != nil {
		return Vertex{}, err
	}
	return Vertex{ID: id, Type: label.Name, Props: plainProps(v.Props), Version: version}, nil
}

// Between returns the edges of a type from one id to another: none, one, or up to 6,000 parallel ones.
func (r Reader) Between(ctx context.Context, from, edgeType, to string) (edges []Edge, err error) {
	q, err := r.query(ctx, lookup.Get, List{From: from, Type: edgeType})
	if err != nil {
		return nil, err
	}
	if err := valid.ID("to", to); err != nil {
		return nil, err
	}
	q.Peers = []string{to}
	a, err := lookup.One(ctx, r.source, q)
	for e := range a.Edges.All() {
		edges = append(edges, edgeOf(from, edgeType, e))
	}
	if q.TooMany(&a) {
		return nil, valid.ErrTooManyParallel
	}
	return edges, err
}

// Count returns the length of a list.
func (r Reader) Count(ctx context.Context, l List) (int64, error) {
	l.OrderBy = ""
	q, err := r.query(ctx, lookup.Count, l)
	if err != nil {
		return 0, err
	}
	a, err := lookup.One(ctx, r.source, q)
	return int64(a.Count), err
}

// Edges yields a list, which it reads in pages as they are needed. It stops after yielding an error.
func (r Reader) Edges(ctx context.Context, l List) iter.Seq2[Edge, error] {
	return func(yield func(Edge, error) bool) {
		q, err := r.query(ctx, lookup.Range, l)
		if err != nil {
			yield(Edge{}, err)
			return
		}
		q.Limit = 64
		for page, err := range lookup.Pages(ctx, r.source, q) {
			if err != nil {
				yield(Edge{}, err)
				return
			}
			for _, e := range page {
				if !yield(edgeOf(l.From, l.Type, e), nil) {
					return
				}
			}
		}
	}
}
