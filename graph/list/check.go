package list

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
)

// Checker checks that the cells of one row agree with each other, in constant memory.
type Checker struct {
	seed   maphash.Seed
	typ    *types.Edge // nil if the schema lacks it
	parked bool
	lastID uint32

	header       Header
	edges, peers uint64
	last         Place
	// These are sums of hashes that come to 0 in a sound row.
	places   uint64 // by time, less by peer
	values   uint64 // byValue columns that the edges call for, less those there are
	counters uint64 // byValue columns, less the counters
}

// NewChecker returns a Checker of a list under a schema.
func NewChecker(set *types.Set, l layout.List) Checker {
	return Checker{seed: maphash.MakeSeed(), typ: set.Edge(l.Type()), parked: l.Parked(), lastID: set.LastID}
}

// Add takes the row's next cell, and reports whether it can be where it is. It asks accept about each edge.
func (c *Checker) Add(cell Cell, accept func(Edge) bool) (sound bool) {
	sound, err := cell.EachEdge(func(e Edge) bool { return c.addEdge(e) && accept(e) })
	if err != nil || !sound {
		return false
	}
	if cell.Column == "" {
		c.header, err = DecodeHeader(cell.Key, cell.Value)
		return err == nil
	}
	switch cell.Column[0] {
	case byTime:
		return c.header.spilled
	case byPeer:
		place, ok := decodePeerEntry(cell.Entry)
		c.peers++
		c.places -= maphash.Comparable(c.seed, place)
		return ok && c.header.spilled
	case tombstone:
		_, ok := decodeTombstone(cell.Value)
		return ok && c.header.tombstones
	case byValue, counter:
		return c.typ != nil && c.addFilterCell(cell)
	}
	return false
}

func (c *Checker) addEdge(e Edge) bool {
	if c.typ == nil || (c.edges > 0 && c.last.Compare(e.Place) >= 0) {
		return false
	}
	if len(c.typ.Filters) > 0 && !hasValidProps(e) {
		return false
	}
	c.edges++
	c.last = e.Place
	c.places += maphash.Comparable(c.seed, e.Place)
	if !c.header.spilled || c.parked {
		return true
	}
	for i, view := range viewsOf(c.typ.Filters, e) {
		if c.typ.Filters[i].Job == "" {
			c.values += maphash.Comparable(c.seed, valueEntry(view, e))
		}
	}
	return true
}

func hasValidProps(e Edge) bool { return e.Props == "" || jsontext.Value(e.Props).IsValid() }

func (c *Checker) addFilterCell(cell Cell) bool {
	filters := c.typ.Filters
	i := slices.IndexFunc(filters, func(f types.Index) bool { return f.ID == cell.Filter() })
	if i < 0 { // of a dropped filter, which a job is removing
		return cell.Filter() <= c.lastID
	}
	if cell.is(counter) {
		c.counters -= decodeCount(cell.Value) * maphash.Comparable(c.seed, View(cell.Column[1:]))
		return true
	}
	for e := range Edges(cell.Value).All() {
		if !hasValidProps(e) {
			return false
		}
		c.counters += maphash.Comparable(c.seed, viewsOf(filters[i:i+1], e)[0])
	}
	if filters[i].Job == "" {
		c.values -= maphash.Comparable(c.seed, cell.Entry)
	}
	return true
}

// Edges returns the number of edges so far.
func (c *Checker) Edges() uint64 { return c.edges }

// Problem says, after the last cell, what is wrong, in words that follow the list's name. It is empty
// for a sound list.
func (c *Checker) Problem() string {
	switch {
	case c.edges != c.header.count:
		return fmt.Sprintf("has the count %d and %d edges", c.header.count, c.edges)
	case c.header.spilled && (c.peers != c.edges || c.places != 0):
		return "does not hold the same edges by time as by neighbour"
	case c.values != 0 || c.counters != 0:
		return "disagrees with one of its filters"
	}
	return ""
}
