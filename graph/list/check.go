package list

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
)

// Checker checks that the cells of one row agree with each other, in constant memory.
type Checker struct {
	seed    maphash.Seed
	typ     *types.Edge // nil if the schema lacks it
	filters []Filter    // those that must hold every edge
	lastID  uint32

	header Header
	edges  uint64
	// blocks and old count the edges of each kind of column, and last is the place of the latest.
	blocks, old uint64
	last        Place

	tree     btree.Checker // of the tree that the scan is in
	prefix   string        // of that tree
	unlinked bool          // whether an earlier tree had a node too few or too many

	// These are sums of hashes that come to 0 in a sound row.
	places uint64 // by time, less by peer
	stubs  uint64 // stubs, less large properties
	values uint64 // what the edges call for in the filters, less what is there
}

// NewChecker returns a Checker of a list under a schema.
func NewChecker(set *types.Set, l layout.List) Checker {
	c := Checker{seed: maphash.MakeSeed(), typ: set.Edge(l.Type()), lastID: set.LastID}
	if c.typ == nil || l.Parked() {
		return c
	}
	for _, x := range c.typ.Filters {
		if x.Job == "" {
			c.filters = append(c.filters, Filter{ID: x.ID, Field: x.Name})
		}
	}
	return c
}

// claim is something that two cells must both say.
type claim struct {
	kind byte
	view View
	edge Edge
}

func (c *Checker) hash(kind byte, v View, e Edge) uint64 {
	return maphash.Comparable(c.seed, claim{kind, v, e})
}

// Add takes the row's next cell, and reports whether it can be where it is. It asks accept about each
// edge, which has a stub for any large properties.
func (c *Checker) Add(cell Cell, accept func(Edge) bool) (sound bool) {
	if cell.is(byTime) && c.blocks == 0 && c.old > 0 {
		c.last = Place{} // the two kinds are each in order
	}
	sound, err := cell.EachEdge(func(e Edge) bool { return c.addEdge(cell, e) && accept(e.Stubbed(MaxBlockProps)) })
	if err != nil || !sound || c.typ == nil && cell.Column != "" {
		return false
	}
	if cell.Column == "" {
		c.header, err = DecodeHeader(cell.Key, cell.Value)
		return err == nil
	}
	switch cell.Column[0] {
	case tombstone:
		_, ok := decodeTombstone(cell.Value)
		return ok && c.header.tombstones
	case byTime:
		_, sound = c.addNode(cell, cell.Column[:1], &edgeShape)
		return sound && (c.header.indexed || cell.Column == cell.Column[:1])
	case byPeer:
		return c.addPeers(cell) && c.header.indexed
	case largeProps:
		return c.addProps(Edge{Place: Place{Peer: cell.Column[1:]}, Props: cell.Value})
	case oldByTime:
		return true
	case oldByPeer:
		place, ok := decodeOldPlace(cell.Entry)
		c.places -= c.hash(oldByPeer, "", Edge{Place: place})
		return ok
	case byValue, oldByValue, oldCounter:
		return c.addFilterCell(cell)
	}
	return false
}

func (c *Checker) hasValidProps(e Edge) bool {
	return len(c.typ.Filters) == 0 && !value.Typed(e.Props) || value.Valid(e.Props)
}

func (c *Checker) addEdge(cell Cell, e Edge) bool {
	stub := e.HasStub() && cell.is(byTime)
	if c.typ == nil || (c.last.Peer != "" && c.last.Compare(e.Place) >= 0) || (!stub && (e.HasStub() || !c.hasValidProps(e))) {
		return false
	}
	c.edges++
	c.last = e.Place
	switch {
	case cell.Unconverted():
		c.old++
		c.places += c.hash(oldByPeer, "", Edge{Place: e.Place})
		for _, f := range c.filters {
			v := NewView(f.ID, f.KeyOf(e))
			c.values += c.hash(oldByValue, v, e) + c.hash(oldCounter, v, Edge{})
		}
	case cell.is(byTime):
		c.blocks++
		if c.header.indexed {
			c.places += c.hash(byPeer, "", Edge{Place: e.Place})
		}
		if stub {
			c.stubs += c.hash(largeProps, "", peerAndProps(e))
		}
		for _, f := range c.filters {
			c.values += c.hash(byValue, NewView(f.ID, ""), e)
		}
		return e.Time <= c.header.newest && len(e.Props) <= MaxBlockProps
	}
	return true
}

func peerAndProps(e Edge) Edge { return Edge{Place: Place{Peer: e.Peer}, Props: e.Props} }

func (c *Checker) addNode(cell Cell, prefix string, shape *btree.Shape) (entries []btree.Entry, sound bool) {
	if prefix != c.prefix {
		c.unlinked = c.unlinked || !c.tree.Whole()
		c.tree = btree.Checker{Shape: shape}
		c.prefix = prefix
	}
	return c.tree.Add(cell.Column[len(prefix):], cell.Value)
}

func (c *Checker) addPeers(cell Cell) bool {
	entries, sound := c.addNode(cell, cell.Column[:1], &peerShape)
	for _, entry := range entries {
		place, ok := decodePeerEntry(entry)
		c.places -= c.hash(byPeer, "", Edge{Place: place})
		sound = sound && ok
	}
	return sound
}

// addProps takes large properties. They say under which value each filter must hold their edge.
func (c *Checker) addProps(e Edge) bool {
	if !c.hasValidProps(e) {
		return false
	}
	stubbed := e.Stubbed(MaxBlockProps)
	c.stubs -= c.hash(largeProps, "", stubbed)
	for _, f := range c.filters {
		c.values += c.hash(largeProps, NewView(f.ID, f.KeyOf(e)), stubbed)
	}
	return true
}

func (c *Checker) addFilterCell(cell Cell) bool {
	at := slices.IndexFunc(c.filters, func(f Filter) bool { return f.ID == cell.Filter() })
	if at < 0 { // of a filter that a job is building, or removing
		return cell.Filter() <= c.lastID
	}
	f := c.filters[at]
	whole := NewView(f.ID, "")
	if len(cell.Column) <= len(whole) {
		return false
	}
	switch cell.Column[0] {
	case oldCounter:
		c.values -= decodeOldCount(cell.Value) * c.hash(oldCounter, View(cell.Column[1:]), Edge{})
		return true
	case oldByValue:
		e, ok := decodeOldEdge(cell.Entry)
		if !ok || !c.hasValidProps(e) {
			return false
		}
		v := NewView(f.ID, f.KeyOf(e))
		c.values -= c.hash(oldByValue, v, e)
		return cell.Column[1:] == placeKey(string(v), e.Place)
	}
	entries, sound := c.addNode(cell, cell.Column[:1+len(whole)], &edgeShape)
	for _, entry := range entries {
		valueKey, e, ok := decodeValueEntry(entry)
		c.values -= c.hash(byValue, whole, e)
		if e.HasStub() {
			c.values -= c.hash(largeProps, NewView(f.ID, valueKey), peerAndProps(e))
		}
		sound = sound && ok && (e.HasStub() || (c.hasValidProps(e) && f.KeyOf(e) == valueKey))
	}
	return sound
}

// Edges returns the number of edges so far.
func (c *Checker) Edges() uint64 { return c.edges }

// Bound returns that in the list's header.
func (c *Checker) Bound() Bound { return c.header.bound }

// Problem says, after the last cell, what is wrong, in words that follow the list's name. It is empty
// for a sound list.
func (c *Checker) Problem() string {
	switch {
	case c.edges != c.header.count || c.blocks != c.header.inBlocks || c.old != c.header.unconverted:
		return fmt.Sprintf("has the count %d and %d edges", c.header.count, c.edges)
	case c.places != 0:
		return "does not hold the same edges by time as by neighbour"
	case c.stubs != 0:
		return "disagrees with the large properties of its edges"
	case c.values != 0:
		return "disagrees with one of its filters"
	case c.unlinked || !c.tree.Whole():
		return "has blocks that do not fit together"
	}
	return ""
}
