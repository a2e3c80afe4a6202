package btree

import "slices"

// end is the end of a node at which a write has added to it.
type end uint8

const (
	neither end = iota
	front
	back
)

func endOf(atFront, atBack bool) end {
	switch {
	case atFront:
		return front
	case atBack:
		return back
	}
	return neither
}

// minItems is how many entries or children a node has room for, however large they are.
const minItems = 4

func weightOf(entries []Entry) (bytes int) {
	for _, e := range entries {
		bytes += len(e.Key) + len(e.Value)
	}
	return bytes
}

// items returns the number of a leaf's entries, or of an inner node's children.
func (n *node) items() int {
	if n.level == 0 {
		return len(n.entries)
	}
	return len(n.children)
}

// itemWeight returns how much of a node's bytes an item counts for.
func (w *writer) itemWeight(n *node, i int) int {
	s := w.Shape
	if n.level == 0 {
		return min(max(weightOf(n.entries[i:i+1]), s.Bytes/s.Entries), s.Bytes/minItems)
	}
	return min(max(len(n.children[i].last), s.Bytes/s.Children), s.Bytes/minItems)
}

func (w *writer) weight(n *node) (bytes int) {
	for i := range n.items() {
		bytes += w.itemWeight(n, i)
	}
	return bytes
}

// rebalance drops the children of n that are empty, merges those that have shrunk below a quarter with a
// neighbour, and splits those that are too large.
func (w *writer) rebalance(n *node) {
	rest := slices.DeleteFunc(n.children, func(c child) bool { return c.node != nil && c.node.empty() })
	done := make([]child, 0, len(rest)+1)
	for len(rest) > 0 {
		c := rest[0]
		rest = rest[1:]
		small := c.node != nil && c.node.shrunk && w.weight(c.node) < w.Shape.Bytes/4
		switch {
		case c.node == nil:
			done = append(done, c)
		case small && len(rest) > 0:
			rest[0].node = join(c.node, w.edit(n, &rest[0]))
		case small && len(done) > 0:
			joined := join(w.edit(n, &done[len(done)-1]), c.node)
			done = append(done[:len(done)-1], w.split(joined)...)
		default:
			done = append(done, w.split(c.node)...)
		}
	}
	n.shrunk = n.shrunk || len(done) < len(n.children)
	n.children = done
	if len(done) == 0 && len(n.entries) > 0 { // which have waited for children that are gone
		below := &node{level: n.level - 1, entries: n.entries}
		if below.level > 0 {
			w.rebalance(below)
		}
		n.children = w.split(below)
		n.entries = nil
	}
}

// join returns one node for two neighbours, or just one of them if the other could not be had.
func join(a, b *node) *node {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return &node{level: a.level, children: slices.Concat(a.children, b.children), entries: slices.Concat(a.entries, b.entries), shrunk: true}
}

// split cuts a node into as few as fit. One that grows at an end leaves full nodes behind, and any other
// equal ones.
func (w *writer) split(n *node) (pieces []child) {
	total := w.weight(n)
	room := w.Shape.Bytes
	count := (total + room - 1) / room
	target := room // for the next piece
	switch n.grewAt {
	case front:
		target = total - (count-1)*room
	case neither:
		room = (total + count - 1) / count
		target = room
	}
	entries := n.entries
	for from := 0; from < n.items(); {
		to := from + 1
		weight := w.itemWeight(n, from)
		for ; to < n.items() && weight < target && weight+w.itemWeight(n, to) <= w.Shape.Bytes; to++ {
			weight += w.itemWeight(n, to)
		}
		piece := &node{level: n.level, entries: entries}
		if n.level == 0 {
			piece.entries = entries[:to-from]
		} else {
			piece.children = n.children[from:to:to]
			if to < len(n.children) {
				piece.entries = entries[:through(entries, n.children[to-1].last)]
			}
		}
		entries = entries[len(piece.entries):]
		pieces = append(pieces, child{last: piece.last(), count: piece.count(w.Shape), node: piece})
		from = to
		target = room
	}
	return pieces
}
