package engine

import (
	"cmp"

	"github.com/taograph/taograph/graph/layout"
)

// No two edges with the same ends, type and key ever have the same version:
//
//  1. A new edge starts above the version of its list's row at the from end.
//  2. When an edge goes, that row's version rises to at least the edge's. It is seldom lower, since only
//     several changes in one commit put an edge ahead of its row.
//  3. A row that is erased, by a purge or a restore, starts again above the floor.

func (r *Row) lastVersion() uint64 { return cmp.Or(r.stored.Version, r.draft.Schema.Floor) }

// nextVersion returns the version that the row gets if it changes.
func (r *Row) nextVersion() uint64 {
	next := r.lastVersion() + 1
	if r.list != nil {
		return max(next, r.list.retired)
	}
	return next
}

// nextVersion returns the version that the edge gets if it is put.
func (e *Edge) nextVersion() uint64 {
	// The catalogue shows the version as a relationship's count of changes, and never writes by it.
	if e.now.Exists() || e.draft().Schema.CatalogEdge(e.Type) {
		return e.now.Version + 1
	}
	return e.live().halves[0].list.retired + 1
}

// retireVersion is for an edge that is about to leave its list, parked or not.
func (e *Edge) retireVersion() {
	d := e.draft()
	l := e.halves[0].list
	if e.Parked {
		l = d.list(e.From, layout.Out(e.Type.ID))
	}
	if e.now.Version > l.retired {
		l.row.touch()
		set(d, &l.retired, e.now.Version)
	}
}

// saveRetired keeps for the next group what this one has retired: see Group.Retired.
func (d *Draft) saveRetired() {
	for id, r := range d.rows {
		if r.dirty && r.list != nil {
			d.retired[id] = r.list.retired
		}
	}
}
