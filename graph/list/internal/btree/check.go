package btree

import "hash/maphash"

// Checker checks that the nodes of one tree fit together, given them in the order of their columns. It
// takes constant memory.
type Checker struct {
	Shape *Shape

	seed maphash.Seed
	// links is the sum of the hashes of what parents say of their children, less what those are.
	links    uint64
	level    byte
	previous string // the last key of the node before, on that level
}

type link struct {
	level byte
	last  string
	count uint64
}

// Add takes a node and what follows the tree's prefix in its column. It returns the node's entries, and
// whether it can be where it is.
func (c *Checker) Add(name, stored string) (entries []Entry, sound bool) {
	n, ok := decode(stored)
	if !ok || (n.level > 0 && len(n.entries) > 0 && c.Shape.counted()) {
		return nil, false
	}
	if c.seed == (maphash.Seed{}) {
		c.seed = maphash.MakeSeed()
	}
	for _, below := range n.children {
		c.links += maphash.Comparable(c.seed, link{n.level - 1, below.last, below.count})
	}
	if name == "" {
		return n.entries, true
	}
	c.links -= maphash.Comparable(c.seed, link{n.level, n.last(), n.count(c.Shape)})
	if n.level != c.level {
		c.level = n.level
		c.previous = ""
	}
	follows := through(n.entries, c.previous) == 0 && (n.level == 0 || n.children[0].last > c.previous)
	c.previous = n.last()
	return n.entries, follows && name[0] == n.level && name[1:] == n.last()
}

// Whole reports, after the last node, whether each but the root is the child of one other.
func (c *Checker) Whole() bool { return c.links == 0 }
