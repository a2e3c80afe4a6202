package types

import (
	"encoding/binary"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// Dropping a type takes it out of the schema in one commit. Its numbers are never used again, so nothing can name its
// rows from then on, and a job frees them.

// Dropped is a type whose rows a job has yet to free.
type Dropped struct {
	Job string `json:"job"`
	// One of Label and Edge is its number.
	Label uint32 `json:"label,omitzero"`
	Edge  uint32 `json:"edge,omitzero"`
	// Indexes has the numbers under which it has rows in the index store.
	Indexes []uint32 `json:"indexes,omitempty"`
	// Databases has those other than the first that hold any of its rows.
	Databases []int `json:"databases,omitempty"`
	// Ranked is set if it had rankings.
	Ranked bool `json:"ranked,omitzero"`
}

// Gone reports whether a number that a row or the log gives for a type is that of one which has been dropped. The
// log and the caches may have it long after the rows are freed.
func (s *Set) Gone(number uint32) bool {
	return number != 0 && number <= s.LastID && s.labelsByID[number] == nil && s.edges[number] == nil &&
		!slices.ContainsFunc(s.Loads, func(l BulkLoad) bool { return l.Number == number })
}

// Holds reports whether a row is one of the type's lists, or of its indexes.
func (d Dropped) Holds(row kcv.Row) bool {
	switch row.Store {
	case layout.EdgeStore:
		_, code, _ := layout.SplitKey(row.Key)
		return d.Edge != 0 && code.Type() == d.Edge
	case layout.IndexStore:
		number, _ := binary.Uvarint([]byte(row.Key))
		return slices.Contains(d.Indexes, uint32(number))
	}
	return false
}

// HasVertex reports whether a cell of the edge store is a vertex of the type.
func (d Dropped) HasVertex(c kcv.Cell) bool {
	if _, code, _ := layout.SplitKey(c.Key); d.Label == 0 || code != layout.VertexRow {
		return false
	}
	v, _ := layout.DecodeVertex(c.Key, c.Value) // a damaged one is of no type
	return v.Label == d.Label
}

// Placed returns the edge types, and a stand-in for each set of databases that a dropped one was in.
func (s Stored) Placed() []Edge {
	placed := slices.Clip(s.Edges)
	for _, databases := range s.Vacated {
		placed = append(placed, Edge{Databases: databases})
	}
	return placed
}
