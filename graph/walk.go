package graph

import (
	"context"
	"iter"
	"time"

	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// Stats counts a graph by type. An edge counts once, however many ends store it.
type Stats struct {
	Vertices map[string]int64 `json:"vertices"`
	Edges    map[string]int64 `json:"edges"`
}

// view is the graph at one moment, with the schema that it had then.
type view struct {
	*kcv.Snapshot
	types *types.Set
}

func (g *Graph) view(ctx context.Context) (view, error) {
	snapshot, err := g.db.Snapshot(ctx)
	if err != nil {
		return view{}, err
	}
	set, err := types.Load(ctx, snapshot)
	if err != nil {
		_ = snapshot.Close() // it holds no writes
		return view{}, err
	}
	return view{snapshot, set}, nil
}

// item is a vertex, or an edge in one of its lists.
type item struct {
	id     string
	list   layout.List
	vertex layout.Vertex
	edge   layout.Edge
}

// items yields all that is stored, by id and then in list order. It stops after
// yielding an error.
func (v view) items(ctx context.Context) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for c, err := range v.Scan(ctx, layout.EdgeStore, "", "") {
			more := true
			if err == nil {
				more, err = cellItems(c, func(it item) bool { return yield(it, nil) })
			}
			if err != nil {
				yield(item{}, err)
				return
			}
			if !more {
				return
			}
		}
	}
}

// cellItems calls yield for what one cell holds, for as long as yield returns true.
func cellItems(c kcv.Cell, yield func(item) bool) (more bool, err error) {
	id, list, ok := layout.SplitKey(c.Key)
	it := item{id: id, list: list}
	switch {
	case !ok || (list == layout.VertexRow && c.Column != ""):
		return false, layout.Damaged(c.Key)
	case list == layout.VertexRow:
		it.vertex, err = layout.DecodeVertex(c.Key, c.Value)
		return it.vertex.Label == 0 || yield(it), err
	case c.Column == "":
		h, err := layout.DecodeHeader(c.Key, c.Value)
		for it.edge = range h.Inline.All() {
			if !yield(it) {
				return false, nil
			}
		}
		return true, err
	case c.Column[0] == layout.ByTime:
		if it.edge, ok = layout.DecodeTimeEntry(c.Entry); !ok {
			return false, layout.Damaged(c.Key)
		}
		return yield(it), nil
	}
	return true, nil
}

// first reports whether it is the half by which an edge of side is counted.
func (it item) first(side types.Side) bool {
	return it.list == side.List() && (!side.Symmetric || it.id <= it.edge.Peer)
}

// Stats counts the graph as it is at one moment. It reads all of it.
func (g *Graph) Stats(ctx context.Context) (Stats, error) {
	v, err := g.view(ctx)
	if err != nil {
		return Stats{}, err
	}
	defer v.Close()
	counts := map[uint32]int64{}
	for it, err := range v.items(ctx) {
		if err != nil {
			return Stats{}, err
		}
		if it.list == layout.VertexRow {
			counts[it.vertex.Label]++
		} else if t := v.types.Edge(it.list.Type()); t != nil && it.first(types.Side{Edge: t}) {
			counts[t.ID]++
		}
	}
	s := Stats{Vertices: map[string]int64{}, Edges: map[string]int64{}}
	for _, l := range v.types.Labels {
		s.Vertices[l.Name] = counts[l.ID]
	}
	for _, e := range v.types.Edges {
		s.Edges[e.Name] = counts[e.ID]
	}
	return s, nil
}

// Edges yields every edge of a type or an inverse as it is at one moment, by From and
// then newest first. A symmetric edge comes once, from its smaller id. It stops after
// yielding an error.
func (g *Graph) Edges(ctx context.Context, edgeType string) iter.Seq2[Edge, error] {
	return func(yield func(Edge, error) bool) {
		v, err := g.view(ctx)
		if err != nil {
			yield(Edge{}, err)
			return
		}
		defer v.Close()
		side, ok := v.types.Side(edgeType)
		if !ok {
			yield(Edge{}, v.types.UnknownSide(edgeType))
			return
		}
		for it, err := range v.items(ctx) {
			if err != nil {
				yield(Edge{}, err)
				return
			}
			e := it.edge
			if it.first(side) && !yield(Edge{it.id, edgeType, e.Peer, time.UnixMicro(e.Time).UTC(), Props(e.Props), time.UnixMicro(e.Updated).UTC(), e.Version}, nil) {
				return
			}
		}
	}
}
