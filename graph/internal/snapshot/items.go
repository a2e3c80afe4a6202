package snapshot

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Stats counts a graph by type. An edge counts once, however many ends store it, and what is
// hidden does not count.
type Stats struct {
	Vertices map[string]int64 `json:"vertices"`
	Edges    map[string]int64 `json:"edges"`
}

// item is a vertex, or an edge in one of its lists.
type item struct {
	id      string
	list    layout.List
	vertex  layout.Vertex
	version uint64 // of the row
	edge    layout.Edge
}

// items yields what is stored in a range of keys, by id and then in list order. It stops after
// yielding an error.
func (v view) items(ctx context.Context, start, end string) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for c, err := range v.Scan(ctx, layout.EdgeStore, start, end) {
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
	it := item{id: id, list: list, version: c.Version}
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
	peer, _ := layout.SplitPeer(it.edge.Peer)
	return it.list == side.List() && (!side.Symmetric || it.id <= peer)
}

// Stats counts the graph as it is at one moment. It reads all of it.
func (g *Graph) Stats(ctx context.Context) (Stats, error) {
	v, err := g.view(ctx)
	if err != nil {
		return Stats{}, err
	}
	defer v.Close()
	counts := map[uint32]int64{}
	for it, err := range v.items(ctx, "", "") {
		if err != nil {
			return Stats{}, err
		}
		if it.list == layout.VertexRow {
			counts[it.vertex.Visible().Label]++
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
