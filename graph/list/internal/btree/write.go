package btree

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/kcv"
)

// Change puts an entry, or deletes that of a key if there is one.
type Change struct {
	Entry
	Delete bool
	// New says that the tree lacks the key, so the entry may wait in an inner node.
	New bool
}

// Write adds to m what makes some changes, which are sorted and have different keys. It returns the
// level of the root.
func (t Tree) Write(changes []Change, m *kcv.Mutation) (height int) {
	root, stored := t.root()
	w := writer{Tree: t, replaced: map[string]string{}}
	if stored != "" {
		w.replaced[t.Prefix] = stored
	}
	w.apply(root, changes)
	for !w.failed && w.weight(root) > t.Shape.Bytes {
		root = &node{level: root.level + 1, children: w.split(root), grewAt: root.grewAt}
	}
	for !w.failed && root.level > 1 && len(root.children) == 1 {
		if only := w.edit(root, &root.children[0]); only != nil {
			only.entries = merge(root.entries, only.entries)
			root = only
		}
	}
	if w.failed {
		return 0
	}
	if !root.empty() {
		w.store(t.Prefix, root, m)
	}
	for column := range w.replaced {
		m.Delete = append(m.Delete, column)
	}
	return int(root.level)
}

// writer is one Write. It changes nodes in memory, and then stores those that differ.
type writer struct {
	Tree
	replaced map[string]string // the columns whose nodes are being changed
	failed   bool
}

// edit returns a child of n to be changed, or nil if that cannot be had.
func (w *writer) edit(n *node, c *child) *node {
	if c.node == nil {
		var stored string
		c.node, stored = w.child(n.level-1, c.last)
		w.replaced[w.column(n.level-1, c.last)] = stored
		w.failed = w.failed || c.node == nil
	}
	return c.node
}

func (w *writer) store(column string, n *node, m *kcv.Mutation) {
	for _, c := range n.children {
		if c.node != nil {
			w.store(w.column(n.level-1, c.last), c.node, m)
		}
	}
	if value := n.encode(); value != w.replaced[column] {
		m.Put = append(m.Put, kcv.Entry{Column: column, Value: value})
	}
	delete(w.replaced, column)
}

// apply makes changes under n. It leaves n's children within their bounds, but not n itself.
func (w *writer) apply(n *node, changes []Change) {
	if n.level == 0 {
		n.change(changes)
		return
	}
	if !w.Shape.counted() {
		changes = w.buffer(n, changes)
	}
	last := len(n.children) - 1
	if len(changes) > 0 {
		n.grewAt = endOf(changes[len(changes)-1].Key <= n.children[0].last, last > 0 && changes[0].Key > n.children[last-1].last)
	}
	for i := 0; len(changes) > 0; i++ {
		own := 0
		for own < len(changes) && (i == last || changes[own].Key <= n.children[i].last) {
			own++
		}
		if own == 0 {
			continue
		}
		if below := w.edit(n, &n.children[i]); below != nil {
			w.apply(below, changes[:own])
		}
		changes = changes[own:]
	}
	w.rebalance(n)
}

// change makes changes among the entries of n itself.
func (n *node) change(changes []Change) {
	if len(changes) == 0 {
		return
	}
	old := n.entries
	n.grewAt = endOf(len(old) == 0 || changes[len(changes)-1].Key < old[0].Key, changes[0].Key > n.last())
	n.entries = make([]Entry, 0, len(old)+len(changes))
	for _, c := range changes {
		at, found := search(old, c.Key)
		n.entries = append(n.entries, old[:at]...)
		if found {
			at++
		}
		old = old[at:]
		if c.Delete {
			n.shrunk = true
		} else {
			n.entries = append(n.entries, c.Entry)
		}
	}
	n.entries = append(n.entries, old...)
}

// buffer makes in an inner node the changes that can be made there. It returns those that must go down:
// the others, and the largest shares of the waiting entries, until the rest fit.
func (w *writer) buffer(n *node, changes []Change) (down []Change) {
	var here []Change
	for _, c := range changes {
		if _, waiting := search(n.entries, c.Key); waiting || c.New {
			here = append(here, c)
		} else {
			down = append(down, c)
		}
	}
	n.change(here)
	excess := weightOf(n.entries) - w.Shape.BufferBytes
	if excess <= 0 {
		return down
	}
	shares := make([][]Entry, len(n.children))
	for i := range shares {
		shares[i] = n.share(i, n.entries)
	}
	slices.SortStableFunc(shares, func(a, b []Entry) int { return cmp.Compare(len(b), len(a)) })
	n.entries = nil
	for _, share := range shares {
		if excess <= 0 {
			n.entries = append(n.entries, share...)
			continue
		}
		excess -= weightOf(share)
		for _, e := range share {
			down = append(down, Change{Entry: e, New: true})
		}
	}
	slices.SortFunc(n.entries, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
	slices.SortFunc(down, func(a, b Change) int { return cmp.Compare(a.Key, b.Key) })
	return down
}
