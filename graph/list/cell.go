package list

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// Cell is the header or a column of a list's row, as a scan gives it.
type Cell kcv.Cell

func (c Cell) is(kind byte) bool { return c.Column != "" && c.Column[0] == kind }

// EachEdge visits the edges that c holds, for as long as visit returns true. They may have stubs. A scan of
// a row meets each edge once, in list order unless the header is [Header.Mixed]. A scan of a row that changes
// misses none that stays in its place, if it goes on from just past the last column that it visited.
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
		entries, ok := btree.Entries(c.Value)
		for i := 0; ok && i < len(entries); i++ {
			var e Edge
			e, ok = decodeEdgeEntry(entries[i])
			if ok && !visit(e) {
				return false, nil
			}
		}
		if !ok {
			return false, layout.Damaged(c.Key)
		}
	case c.Unconverted():
		e, ok := decodeOldEdge(c.Entry)
		if !ok {
			return false, layout.Damaged(c.Key)
		}
		return visit(e), nil
	}
	return true, nil
}

// Unconverted reports whether c is an edge in a column of format 1.
func (c Cell) Unconverted() bool { return c.is(oldByTime) }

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
	if !c.is(byValue) && !c.is(oldByValue) && !c.is(oldCounter) {
		return 0
	}
	return View(c.Column[1:]).Filter()
}

// RaiseVersions returns c's value with no edge's version at or below a floor. Damage stays as it is.
func (c Cell) RaiseVersions(floor uint64) string {
	raisePacked := func(packed Edges) Edges {
		var edges []Edge
		for e := range packed.All() {
			e.Version = max(e.Version, floor+1)
			edges = append(edges, e)
		}
		return Pack(edges)
	}
	raiseValue := func(stored string) string {
		var e Edge
		r := enc.NewReader(stored)
		e.readHistory(&r)
		if !r.OK() {
			return stored
		}
		e.Version = max(e.Version, floor+1)
		return enc.Freeze(append(e.appendHistory(nil), r.Rest()...))
	}
	switch {
	case c.Column == "":
		if h, err := DecodeHeader(c.Key, c.Value); err == nil {
			h.inline = raisePacked(h.inline)
			return h.encode()
		}
	case c.is(byTime), c.is(byValue):
		return btree.MapValues(c.Value, raiseValue)
	case c.is(oldByTime):
		return raiseValue(c.Value)
	case c.is(oldByValue):
		if _, ok := Edges(c.Value).Len(); ok {
			return string(raisePacked(Edges(c.Value)))
		}
	}
	return c.Value
}
