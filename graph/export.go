package graph

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/valid"
)

// Element is a vertex or an edge.
type Element struct {
	Vertex *Vertex `json:"object,omitzero"`
	Edge   *Edge   `json:"assoc,omitzero"`
	// Hidden is set on what is out of sight. Deleted is set on a tombstone: an Edge with only its
	// ends, and the Time of its delete. Only [Graph.Held] yields either.
	Hidden  bool `json:"hidden,omitzero"`
	Deleted bool `json:"deleted,omitzero"`
}

// viewed yields what walk finds in a view of its own. It stops after yielding an error.
func viewed[T any](ctx context.Context, g *Graph, walk func(v view, yield func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		v, err := g.view(ctx)
		if err == nil {
			defer v.Close()
			err = walk(v, func(t T) bool { return yield(t, nil) })
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// Edges yields every edge of a type or an inverse as it is at one moment, by From and then newest
// first. A symmetric edge comes once, from its smaller id. It stops after yielding an error.
func (g *Graph) Edges(ctx context.Context, edgeType string) iter.Seq2[Edge, error] {
	return viewed(ctx, g, func(v view, yield func(Edge) bool) error {
		side, err := v.types.Side(edgeType)
		if err != nil {
			return err
		}
		for it, err := range v.items(ctx, "", "") {
			if err != nil || (it.first(side) && !yield(edgeOf(it.id, edgeType, it.edge))) {
				return err
			}
		}
		return nil
	})
}

// Elements yields every vertex and then every edge, as they are at one moment. It stops after
// yielding an error.
func (g *Graph) Elements(ctx context.Context) iter.Seq2[Element, error] {
	return viewed(ctx, g, func(v view, yield func(Element) bool) error {
		for _, edges := range []bool{false, true} {
			for it, err := range v.items(ctx, "", "") {
				t := v.types.Edge(it.list.Type())
				if err == nil && ((!edges && it.vertex.Visible().Label != 0) || (edges && t != nil && it.first(types.Side{Edge: t}))) {
					var e Element
					if e, err = v.element(it); err == nil && !yield(e) {
						return nil
					}
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// element gives an edge in its type's own direction, or from the item's id if that is symmetric.
func (v view) element(it item) (Element, error) {
	t := v.types.Edge(it.list.Type())
	if t == nil {
		vertex, err := vertexOf(v.types, it.id, it.vertex, it.version)
		return Element{Vertex: &vertex, Hidden: it.vertex.Hidden}, err
	}
	e := edgeOf(it.id, t.Name, it.edge)
	if it.list.Incoming() {
		e.From, e.To = e.To, e.From
	}
	return Element{Edge: &e, Hidden: it.list.Parked()}, nil
}

// Held yields all that is stored about an id at one moment, in sight or not: its vertex, the edges
// that leave and reach it, and the tombstones that name it. If any type is one-way or may have
// tombstones, it reads the whole graph to find those. It stops after yielding an error.
func (g *Graph) Held(ctx context.Context, id string) iter.Seq2[Element, error] {
	return viewed(ctx, g, func(v view, yield func(Element) bool) error {
		if err := valid.ID("id", id); err != nil {
			return err
		}
		anyTombstones, err := mayHaveTombstones(ctx, v.types, v)
		if err != nil {
			return err
		}
		ranges := [][2]string{{id + "\x00", id + "\x01"}}
		if anyTombstones || slices.ContainsFunc(v.types.Edges, func(t types.Edge) bool { return t.OneWay }) {
			ranges = append(ranges, [2]string{"", id + "\x00"}, [2]string{id + "\x01", ""})
		}
		for _, r := range ranges {
			if more, err := v.held(ctx, id, r[0], r[1], yield); !more {
				return err
			}
		}
		return nil
	})
}

func (v view) held(ctx context.Context, id, start, end string, yield func(Element) bool) (more bool, failed error) {
	offer := func(it item, deleted bool) bool {
		peer, _ := layout.SplitPeer(it.edge.Peer)
		t := v.types.Edge(it.list.Type())
		unmirrored := deleted || (t != nil && t.OneWay && !it.list.Parked())
		if (it.id == id && it.list.Incoming() && peer == id) || (it.id != id && (peer != id || !unmirrored)) {
			return true
		}
		e, err := v.element(it)
		if e.Deleted, failed = deleted, err; deleted && err == nil {
			e.Edge.UpdateTime = time.Time{}
		}
		return err == nil && yield(e)
	}
	for c, err := range v.Scan(ctx, layout.EdgeStore, start, end) {
		switch {
		case err != nil:
		case c.Column != "" && c.Column[0] == layout.Tombstone:
			owner, list, _ := layout.SplitKey(c.Key)
			grave, _ := layout.DecodeGrave(c.Value)
			more = offer(item{id: owner, list: list, edge: layout.Edge{Place: layout.Place{Time: grave.Time, Peer: c.Column[1:]}}}, true)
		default:
			more, err = cellItems(c, func(it item) bool { return offer(it, false) })
		}
		if err != nil || !more {
			return false, cmp.Or(err, failed)
		}
	}
	return true, nil
}
