package snapshot

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Item is a vertex, or an edge in one of its lists.
type Item struct {
	ID      string
	List    layout.List
	Version uint64 // of the row
	Vertex  layout.Vertex
	Edge    list.Edge // which may have a stub: see View.WithProps
	// Deleted is set on a tombstone, whose Edge has only its peer, the time of its delete, and its expiry as Updated.
	Deleted bool

	stubs *stubs // nil unless Edge has a stub
	stub  int    // its index there
}

// EachItem visits the vertex or the edges in a cell of the edge store, for as long as visit returns true.
func EachItem(c kcv.Cell, visit func(Item) bool) (more bool, err error) {
	id, code, ok := layout.SplitKey(c.Key)
	it := Item{ID: id, List: code, Version: c.Version}
	switch {
	case !ok || (code == layout.VertexRow && c.Column != ""):
		return false, layout.Damaged(c.Key)
	case code == layout.VertexRow:
		it.Vertex, err = layout.DecodeVertex(c.Key, c.Value)
		return it.Vertex.Label == 0 || visit(it), err
	}
	var large *stubs
	met := 0
	return list.Cell(c).EachEdge(func(e list.Edge) bool {
		it.Edge = e
		it.stubs = nil
		if e.HasStub() {
			if large == nil {
				large = stubsOf(c)
			}
			it.stubs, it.stub = large, met
			met++
		}
		return visit(it)
	})
}

// Items yields what is stored in a range of keys, by id and then in list order. It stops after
// yielding an error.
func (v View) Items(ctx context.Context, start, end string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var merged string // the key of the last row that was
		for c, err := range v.Scan(ctx, layout.EdgeStore, start, end) {
			more := true
			switch {
			case err != nil, c.Key == merged:
			case isMixed(c):
				merged = c.Key
				more = v.mergeRow(ctx, c.Key, yield)
			default:
				more, err = EachItem(c, func(it Item) bool { return yield(it, nil) })
			}
			if err != nil {
				yield(Item{}, err)
				return
			}
			if !more {
				return
			}
		}
	}
}

// isMixed reports whether a cell is the header of a list that the upgrade has begun to convert.
func isMixed(c kcv.Cell) bool {
	if c.Column != "" {
		return false
	}
	_, code, _ := layout.SplitKey(c.Key)
	h, _ := list.DecodeHeader(c.Key, c.Value) // EachItem reports damage
	return code != layout.VertexRow && h.Mixed()
}

// mergeRow yields the edges of such a list in order, from one scan for each kind of column.
func (v View) mergeRow(ctx context.Context, key string, yield func(Item, error) bool) (more bool) {
	scan := func(unconverted bool) iter.Seq2[Item, error] {
		return func(yield func(Item, error) bool) {
			for c, err := range v.Scan(ctx, layout.EdgeStore, key, key+"\x00") {
				more := true
				if err == nil && list.Cell(c).Unconverted() == unconverted {
					more, err = EachItem(c, func(it Item) bool { return yield(it, nil) })
				}
				if err != nil {
					yield(Item{}, err)
				}
				if err != nil || !more {
					return
				}
			}
		}
	}
	next, stop := iter.Pull2(scan(false))
	defer stop()
	converted, failed, left := next()
	for it, err := range scan(true) {
		for err == nil && left && (failed != nil || converted.Edge.Compare(it.Edge.Place) < 0) {
			if !yield(converted, failed) || failed != nil {
				return false
			}
			converted, failed, left = next()
		}
		if !yield(it, err) || err != nil {
			return false
		}
	}
	for ; left; converted, failed, left = next() {
		if !yield(converted, failed) || failed != nil {
			return false
		}
	}
	return true
}

// Expired reports whether a vertex or an edge has.
func (v View) Expired(it Item) bool {
	if it.List == layout.VertexRow {
		return v.Schema.VertexExpired(it.Vertex, v.Now)
	}
	return !it.Deleted && it.Edge.Time <= v.Schema.ListCutoff(it.List, v.Now)
}

// OtherID returns the id at the other end of an edge.
func (it Item) OtherID() string {
	id, _ := list.SplitPeer(it.Edge.Peer)
	return id
}

// First reports whether it is the half by which an edge of side is counted.
func (it Item) First(side types.Side) bool {
	return it.List == side.List() && (!side.Symmetric || it.ID <= it.OtherID())
}

// reversed returns an edge with its ends swapped. It keeps the List in which it was found.
func (it Item) reversed() Item {
	other, key := list.SplitPeer(it.Edge.Peer)
	it.ID, it.Edge.Peer = other, list.JoinPeer(it.ID, key)
	return it
}

// Counts returns the number of vertices or edges in sight of each type, by the type's number.
func (v View) Counts(ctx context.Context) (map[uint32]int64, error) {
	counts := map[uint32]int64{}
	for it, err := range v.Items(ctx, "", "") {
		if err != nil {
			return nil, err
		}
		if v.Expired(it) {
			continue
		}
		if it.List == layout.VertexRow {
			counts[it.Vertex.Visible().Label]++
		} else if t := v.Schema.Edge(it.List.Type()); t != nil && it.First(types.Side{Edge: t}) {
			counts[t.ID]++
		}
	}
	return counts, nil
}
