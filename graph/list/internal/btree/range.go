package btree

// Range selects entries from Start, and before End unless that is empty.
type Range struct {
	Start, End string
	Reverse    bool
	// Skip entries are passed over, and up to Limit are taken. The Limit 0 is none.
	Skip, Limit int
	// MaxBytes, unless 0, ends the range with the entry that reaches it.
	MaxBytes int
}

// Read returns the entries of a range in the order of reading, and whether more follow. It reads as if
// the tree also held extra, which is sorted.
func (t Tree) Read(r Range, extra []Entry) (entries []Entry, more bool) {
	w := walk{tree: t, Range: r, bounds: bounds{r.Start, r.End}}
	if r.End == "" || r.Start < r.End {
		root, _ := t.root()
		w.visit(root, w.within(extra), "")
	}
	return w.entries, w.done
}

// walk is one Read.
type walk struct {
	Range
	bounds
	tree Tree

	entries []Entry
	// taken and bytes include what is expected of the nodes that are not at hand.
	taken, bytes int
	done         bool
}

// visit goes through a node whose keys all come after a key, with the entries that wait above it.
func (w *walk) visit(n *node, above []Entry, after string) {
	entries := merge(above, w.within(n.entries))
	if n.level == 0 {
		w.take(entries)
	}
	for step := 0; step < len(n.children) && !w.done; step++ {
		i := step
		if w.Reverse {
			i = len(n.children) - 1 - step
		}
		if i == 0 {
			w.visitChild(n.level-1, n.children[i], n.share(i, entries), after)
		} else {
			w.visitChild(n.level-1, n.children[i], n.share(i, entries), n.children[i-1].last)
		}
	}
}

func (w *walk) visitChild(level byte, c child, above []Entry, after string) {
	if w.excludes(after, c.last) {
		w.take(above)
		return
	}
	count := 0 // unless it is known how many of the child's entries are in the range
	if w.tree.Shape.counted() && w.covers(after, c.last) {
		count = int(c.count) + len(above)
	}
	switch {
	case count > 0 && w.Skip >= count:
		w.Skip -= count
		return
	case count > 0 && w.full():
		w.done = true
		return
	}
	n, _ := w.tree.child(level, c.last)
	if n == nil {
		w.expect(level, count)
		return
	}
	w.visit(n, above, after)
}

// expect stands in for a node that is not at hand, so that those which follow it are asked for too.
func (w *walk) expect(level byte, count int) {
	shape := w.tree.Shape
	if !shape.counted() && level == 0 {
		count = shape.Entries / 4
	}
	if count == 0 && (w.Skip > 0 || !shape.counted()) {
		w.done = true
		return
	}
	w.taken += count - w.Skip
	w.bytes += shape.Bytes / 2 * max(1, count/shape.Entries)
	w.Skip = 0
	w.done = w.full()
}

func (w *walk) full() bool {
	return (w.Limit > 0 && w.taken >= w.Limit) || (w.MaxBytes > 0 && w.bytes >= w.MaxBytes)
}

func (w *walk) take(entries []Entry) {
	skipped := min(w.Skip, len(entries))
	w.Skip -= skipped
	for i := skipped; i < len(entries); i++ {
		if w.full() {
			w.done = true
			return
		}
		e := entries[i]
		if w.Reverse {
			e = entries[len(entries)-1-i]
		}
		w.entries = append(w.entries, e)
		w.taken++
		w.bytes += len(e.Key) + len(e.Value)
	}
}
