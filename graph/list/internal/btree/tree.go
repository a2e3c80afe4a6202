// Package btree is a B+tree whose nodes are columns of one row. It does no I/O: it asks for the columns
// that it needs, and goes on as far as it can without those that have not been fetched, so that one round
// of reading brings a whole level.
//
// A tree's columns share a prefix:
//
//	prefix                    the root, which is a leaf while the tree is small
//	prefix, level, last key   any other node; leaves have the level 0
//
// So a scan of the row meets the entries in order. It keeps these invariants:
//
//  1. A node is named by the very last key under it. No key outlives its entry, as a separator could.
//  2. An entry is in the root, or in a column that does not sort before its key. It never goes back to the
//     root. So a scan that stops after a column, and goes on while the tree changes, misses no entry.
//  3. No node is empty, and an empty tree has no column.
//
// A tree is counted or buffered. In a counted one, a parent knows how many entries each child holds, so a
// count or an offset reads one path. In a buffered one, new entries wait in inner nodes and go down in
// groups, so keys that come in random order do not cost a leaf's rewrite each.
package btree

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// Entry is a key, which is not empty, and its value.
type Entry struct{ Key, Value string }

// Columns is the row that holds a tree.
type Columns interface {
	// Column returns a column, unless it is missing or has not been fetched yet.
	Column(name string) (value string, ok bool)
	// Fail says that a node is damaged or not at hand, and so that the result means nothing.
	Fail()
}

// Shape bounds the nodes of a tree. Readers do not depend on its numbers.
type Shape struct {
	// A node holds about so many bytes, and at most so many entries or children.
	Bytes, Entries, Children int
	// BufferBytes, unless 0, makes the tree buffered, with so much room in each inner node.
	BufferBytes int
}

func (s *Shape) counted() bool { return s.BufferBytes == 0 }

// Tree is a tree as it is stored.
type Tree struct {
	Prefix string
	Shape  *Shape
	Row    Columns
}

func (t Tree) column(level byte, last string) string { return t.Prefix + string([]byte{level}) + last }

// root returns an empty leaf for an empty tree.
func (t Tree) root() (n *node, stored string) {
	stored, ok := t.Row.Column(t.Prefix)
	if !ok {
		return &node{}, ""
	}
	if n, ok = decode(stored); !ok {
		t.Row.Fail()
		return &node{}, ""
	}
	return n, stored
}

// child returns nil if the node cannot be had.
func (t Tree) child(level byte, last string) (n *node, stored string) {
	stored, _ = t.Row.Column(t.column(level, last))
	n, ok := decode(stored)
	if !ok || n.level != level || n.last() != last {
		t.Row.Fail()
		return nil, ""
	}
	return n, stored
}

// Get returns the value of a key. It decodes nothing, since every write to a long list calls it.
func (t Tree) Get(key string) (value string, found bool) {
	stored, ok := t.Row.Column(t.Prefix)
	for ok {
		level, children, entries := sections(stored)
		for entries.next() {
			value := entries.r.Text()
			if order := cmp.Compare(enc.Freeze(entries.key), key); order == 0 && entries.r.OK() {
				return value, true
			} else if order > 0 {
				break
			}
		}
		below := false
		for !below && children.next() {
			children.r.Uvarint()
			below = enc.Freeze(children.key) >= key
		}
		if !entries.r.OK() || !children.r.OK() {
			t.Row.Fail()
			break
		}
		if !below {
			break
		}
		stored, ok = t.Row.Column(t.column(level-1, enc.Freeze(children.key)))
		if stored == "" || stored[0] != level-1 {
			t.Row.Fail()
			break
		}
	}
	return "", false
}

// Count returns the number of entries of a counted tree from start, and before end unless that is empty.
func (t Tree) Count(start, end string) uint64 {
	root, _ := t.root()
	return t.count(root, bounds{start, end}, "")
}

// count counts under a node whose keys all come after a key.
func (t Tree) count(n *node, b bounds, after string) uint64 {
	total := uint64(len(b.within(n.entries)))
	for _, c := range n.children {
		switch {
		case b.excludes(after, c.last):
		case b.covers(after, c.last):
			total += c.count
		default:
			if below, _ := t.child(n.level-1, c.last); below != nil {
				total += t.count(below, b, after)
			}
		}
		after = c.last
	}
	return total
}

// Path returns slices that fetch the nodes on the way to a key in one round, where following them would
// take several. It needs the root.
func (t Tree) Path(key string) (path []kcv.Slice) {
	root, _ := t.Row.Column(t.Prefix)
	height, _, _ := sections(root)
	for level := byte(1); level < height; level++ {
		path = append(path, kcv.Slice{Start: t.column(level-1, key), End: t.column(level, ""), Limit: 1})
	}
	return path
}

// Leaves returns a slice that fetches the leaves that a range is likely to need, if it skips nothing.
func (t Tree) Leaves(r Range) kcv.Slice {
	s := kcv.Slice{Start: t.column(0, r.Start), End: t.column(1, ""), Limit: r.Limit/t.Shape.Entries + 2, Reverse: r.Reverse}
	if r.End != "" {
		s.End = t.column(0, r.End)
	}
	return s
}

// Start returns a slice that fetches the root, and the leaves that the first n entries are likely to need.
func (t Tree) Start(n int) kcv.Slice {
	s := t.Leaves(Range{Limit: n})
	s.Start = t.Prefix
	s.Limit++
	return s
}

// bounds are those of a range of keys. An empty end is none.
type bounds struct{ start, end string }

// excludes and covers are about the keys that come after one key, and up to another.
func (b bounds) excludes(after, last string) bool {
	return last < b.start || (b.end != "" && after >= b.end)
}

func (b bounds) covers(after, last string) bool {
	return after >= b.start && (b.end == "" || last < b.end)
}

func (b bounds) within(entries []Entry) []Entry {
	entries = entries[before(entries, b.start):]
	if b.end != "" {
		entries = entries[:before(entries, b.end)]
	}
	return entries
}

func search(entries []Entry, key string) (at int, found bool) {
	return slices.BinarySearchFunc(entries, key, func(e Entry, key string) int { return cmp.Compare(e.Key, key) })
}

// before counts the entries that come before a key.
func before(entries []Entry, key string) int {
	at, _ := search(entries, key)
	return at
}

// through counts the entries up to and including a key.
func through(entries []Entry, key string) int {
	at, found := search(entries, key)
	if found {
		at++
	}
	return at
}

// merge returns the entries of two runs that have no key in common.
func merge(a, b []Entry) []Entry {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	merged := make([]Entry, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Key < a[0].Key {
			a, b = b, a
		}
		merged = append(merged, a[0])
		a = a[1:]
	}
	return append(append(merged, a...), b...)
}
