package engine

import (
	"cmp"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// No two edges with the same ends, type and key ever have the same version:
//
//  1. A new edge starts above the version of its list's row at the from end.
//  2. When an edge goes, that row's version rises to at least the edge's. It is seldom lower, since only
//     several changes in one commit put an edge ahead of its row.
//  3. A row that is erased, by a purge or a restore, starts again above the floor.

// version returns the version that a row gets if it changes.
func (d *draft) version(r *rowDraft) uint64 {
	next := d.lastVersion(r) + 1
	if r.list != nil {
		return max(next, r.list.used)
	}
	return next
}

func (d *draft) lastVersion(r *rowDraft) uint64 { return cmp.Or(r.stored.Version, d.types.Floor) }

// nextVersion returns the version that an edge gets if it is put.
func (d *draft) nextVersion(e *edgeDraft) uint64 {
	// The catalogue shows the version as a relationship's count of changes, and never writes by it.
	if e.now.Exists() || d.types.CatalogEdge(e.typ) {
		return e.now.Version + 1
	}
	return d.inSight(e).halves[0].list.used + 1
}

// retireVersion is for an edge that is about to leave its list, parked or not.
func (d *draft) retireVersion(e *edgeDraft) {
	l := e.halves[0].list
	if e.parked {
		l = d.list(e.from, layout.Out(e.typ.ID))
	}
	if e.now.Version > l.used {
		d.touch(l.row)
		set(d, &l.used, e.now.Version)
	}
}

// highestEdgeVersion returns that of the edges in a cell of the edge store.
func highestEdgeVersion(c kcv.Cell) (highest uint64) {
	_, _ = cellItems(c, func(it item) bool { // a damaged cell has served no version
		highest = max(highest, it.edge.Version)
		return true
	})
	return highest
}

// aboveFloor returns the value of a list's cell with no edge's version at or below a floor.
func aboveFloor(c kcv.Cell, floor uint64) string {
	raise := func(packed layout.Edges) layout.Edges {
		var edges []layout.Edge
		for e := range packed.All() {
			e.Version = max(e.Version, floor+1)
			edges = append(edges, e)
		}
		return layout.Pack(edges)
	}
	switch {
	case c.Column == "":
		if h, err := layout.DecodeHeader(c.Key, c.Value); err == nil {
			h.Inline = raise(h.Inline)
			return h.Encode()
		}
	case c.Column[0] == layout.ByTime:
		if e, ok := layout.DecodeTimeEntry(c.Entry); ok {
			e.Version = max(e.Version, floor+1)
			return layout.TimeEntry(e).Value
		}
	case c.Column[0] == layout.ByValue:
		if _, ok := layout.Edges(c.Value).Len(); ok {
			return string(raise(layout.Edges(c.Value)))
		}
	}
	return c.Value
}
