package list

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// Cell is the header or a column of a list's row, as a scan gives it.
type Cell kcv.Cell

func (c Cell) is(kind byte) bool { return c.Column != "" && c.Column[0] == kind }

// EachEdge visits the edges that c holds, for as long as visit returns true. A scan of a row meets each
// edge once, in list order.
func (c Cell) EachEdge(visit func(Edge) bool) (more bool, err error) {
	switch {
	case c.Column == "":
		h, err := DecodeHeader(c.Key, c.Value)
		for e := range h.inline.All() {
			if !visit(e) {
				return false, nil
			}
		}
		return true, err
	case c.is(byTime):
		e, ok := decodeTimeEntry(c.Entry)
		if !ok {
			return false, layout.Damaged(c.Key)
		}
		return visit(e), nil
	}
	return true, nil
}

// Tombstone returns the tombstone that c holds, if it holds one. Deleting the column removes it.
func (c Cell) Tombstone() (peer string, t Tombstone, ok bool) {
	if !c.is(tombstone) {
		return "", Tombstone{}, false
	}
	t, _ = decodeTombstone(c.Value) // a check reports damage
	return c.Column[1:], t, true
}

// Filter returns the number of the filter that c belongs to, or 0. Once the filter has been dropped,
// the column can be deleted.
func (c Cell) Filter() uint32 {
	if !c.is(byValue) && !c.is(counter) {
		return 0
	}
	return View(c.Column[1:]).Filter()
}

// RaiseVersions returns c's value with no edge's version at or below a floor. Damage stays as it is.
func (c Cell) RaiseVersions(floor uint64) string {
	raise := func(packed Edges) Edges {
		var edges []Edge
		for e := range packed.All() {
			e.Version = max(e.Version, floor+1)
			edges = append(edges, e)
		}
		return Pack(edges)
	}
	switch {
	case c.Column == "":
		if h, err := DecodeHeader(c.Key, c.Value); err == nil {
			h.inline = raise(h.inline)
			return h.encode()
		}
	case c.is(byTime):
		if e, ok := decodeTimeEntry(c.Entry); ok {
			e.Version = max(e.Version, floor+1)
			return timeEntry(e).Value
		}
	case c.is(byValue):
		if _, ok := Edges(c.Value).Len(); ok {
			return string(raise(Edges(c.Value)))
		}
	}
	return c.Value
}
