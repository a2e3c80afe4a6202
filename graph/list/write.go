package list

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Row is the row of a list during a write. Its Columns are as they were before the write.
type Row interface {
	Columns
	// Get returns a column as the write has left it so far.
	Get(column string) (value string, ok bool)
	Put(column, value string)
	Delete(column string)
	// HasWrites reports whether any column has been put or deleted.
	HasWrites() bool
	// AddWrites returns m as a mutation of the row, with those columns added.
	AddWrites(m kcv.Mutation) kcv.Mutation
}

// Find returns the stored edge to a peer, which does not exist if there is none. ok is false if the
// row is damaged, or if what it needs has not been fetched yet.
func (h Header) Find(row Columns, peer string) (e Edge, ok bool) {
	if h.Short() {
		return h.inline.find(peer), true
	}
	l := longList{Header: h, row: row}
	e = l.find(peer)
	if e.HasStub() {
		e, ok = e.WithProps(row.Stored(e.PropsColumn()))
		l.require(ok)
	}
	if l.failed {
		return Edge{}, false
	}
	return e, true
}

// EachPeer visits the peer of every stored edge. It is for a list that is known to be of a modest length.
// ok is as in Find.
func (h Header) EachPeer(row Columns, visit func(peer string)) (ok bool) {
	l := longList{Header: h, row: row}
	edges, _, _ := l.read(nil, btree.Range{})
	for _, e := range edges {
		visit(e.Peer)
	}
	return !l.failed
}

// Tombstone returns that of the edge to a peer, even if it has expired.
func (h Header) Tombstone(row Row, peer string) Tombstone {
	if !h.tombstones && !row.HasWrites() {
		return Tombstone{}
	}
	stored, _ := row.Get(tombstoneColumn(peer))
	t, _ := decodeTombstone(stored)
	return t
}

// SetTombstone stores that of the edge to a peer. The zero Tombstone removes it.
func SetTombstone(row Row, peer string, t Tombstone) {
	if t == (Tombstone{}) {
		row.Delete(tombstoneColumn(peer))
	} else {
		row.Put(tombstoneColumn(peer), t.encode())
	}
}

// Update is what a write does to the edges of a list. An edge that is overwritten is both removed and added.
type Update struct {
	Removed, Added []Edge // in any order, and without stubs
	Count          uint64 // of the list, afterwards
	Bound          Bound  // likewise
	Filters        []types.Index
	// Convert is how many edges to move from the columns of format 1 into blocks, if there are any.
	Convert int
}

func inListOrder(a, b Edge) int { return a.Compare(b.Place) }

// Apply returns the change that makes an update, with all else that has been written to the row. The
// change's note is a [Delta]. Its version is left to the caller. ok is as in Find.
func (h Header) Apply(row Row, u Update) (_ kcv.Change, ok bool) {
	slices.SortFunc(u.Removed, inListOrder)
	slices.SortFunc(u.Added, inListOrder)
	delta := Delta{Count: u.Count}
	for _, e := range u.Removed {
		delta.Removed = append(delta.Removed, e.Place)
	}
	next := h
	next.count = u.Count
	next.bound = u.Bound

	inline := delta
	added := h.countInline(u.Added)
	// Edges that cannot stay in the header are not copied into it first.
	overflows := added > h.room() || slices.ContainsFunc(u.Added[:added], func(e Edge) bool { return len(e.Props) > maxInlineBytes })
	if overflows {
		added = 0
	}
	inline.Added = Pack(u.Added[:added])
	next.inline = h.inline.Apply(inline, true)
	leaving, entering := u.Removed[h.countInline(u.Removed):], u.Added[added:]
	if n, _ := next.inline.Len(); overflows || n > h.room() || len(next.inline) > maxInlineBytes {
		entering = append(slices.Collect(next.inline.All()), entering...)
		next.inline = ""
	}

	var m kcv.Mutation
	ok = true
	if len(leaving)+len(entering)+len(u.Filters)+u.Convert > 0 {
		w := blockWriter{longList: longList{Header: h, row: row}, filters: u.Filters, next: next}
		delta.Views = w.viewDeltas(u)
		w.write(w.convert(leaving, entering, u.Convert))
		next, m, ok = w.next, w.mutation, !w.failed
	}
	m = row.AddWrites(m)
	if slices.ContainsFunc(m.Put, func(e kcv.Entry) bool { return e.Column[0] == tombstone }) {
		next.tombstones = true
	}
	return kcv.Change{Mutation: m, Header: kcv.Header{Data: next.encode()}, Note: delta.encodeWith(u.Added)}, ok
}

// countInline returns how many of some edges, which are in list order, belong in the header.
func (h Header) countInline(edges []Edge) (n int) {
	for n < len(edges) && h.unconverted == 0 && (h.inBlocks == 0 || edges[n].Time > h.newest) {
		n++
	}
	return n
}

// blockWriter works out the change of a list's columns.
type blockWriter struct {
	longList
	filters []types.Index

	next     Header
	mutation kcv.Mutation
}

// convert removes from the columns of format 1 the edges that leave them, and n more. It returns what
// then leaves and enters the blocks.
func (w *blockWriter) convert(leaving, entering []Edge, n int) (_, _ []Edge) {
	if w.unconverted == 0 {
		return leaving, entering
	}
	var old, fromBlocks []Edge
	for _, e := range leaving {
		if _, found := w.oldPlace(e.Peer); found {
			old = append(old, e)
		} else {
			fromBlocks = append(fromBlocks, e)
		}
	}
	entering = slices.Clip(entering)
	if n > 0 {
		entries := w.oldEdges(nil, btree.Range{Limit: n})
		for _, entry := range entries[:min(n, len(entries))] {
			e, _ := decodeEdgeEntry(entry) // which oldEdges has checked
			if _, leaves := slices.BinarySearchFunc(leaving, e, inListOrder); !leaves {
				old = append(old, e)
				entering = append(entering, e)
			}
		}
	}
	w.removeOld(old, w.filters, &w.mutation)
	w.next.unconverted -= uint64(len(old))
	return fromBlocks, entering
}

// write takes edges out of the blocks, and puts others in.
func (w *blockWriter) write(leaving, entering []Edge) {
	if len(leaving)+len(entering) == 0 {
		return
	}
	w.next.inBlocks += uint64(len(entering)) - uint64(len(leaving))
	for i, e := range entering {
		if e.Time > w.next.newest || (i == 0 && w.inBlocks == 0) {
			w.next.newest = e.Time
		}
	}

	asStored := func(e Edge) btree.Entry { return edgeEntry("", e.Stubbed(MaxBlockProps)) }
	height := w.edgeTree(nil).Write(changed(leaving, entering, asStored), &w.mutation)
	w.writeProps(leaving, entering)
	for _, x := range w.filters {
		f := Filter{ID: x.ID, Field: x.Name}
		byKey := func(e Edge) btree.Entry { return edgeEntry(f.KeyOf(e), e.Stubbed(MaxBlockProps)) }
		// An edge that is written as it was still goes in: that is how a filter is built.
		w.edgeTree(&f).Write(changesOf(leaving, entering, byKey, true), &w.mutation)
	}

	byPeer := func(e Edge) btree.Entry { return peerEntry(e.Place) }
	switch {
	case w.indexed:
		if changes := changed(leaving, entering, byPeer); len(changes) > 0 {
			w.peerTree().Write(changes, &w.mutation)
		}
	case height > 0:
		gone := func(e Edge) bool { return slices.ContainsFunc(leaving, func(l Edge) bool { return l.Peer == e.Peer }) }
		all := append(slices.DeleteFunc(slices.Clone(w.onlyBlock()), gone), entering...)
		w.peerTree().Write(changed(nil, all, byPeer), &w.mutation)
	}
	w.next.indexed = w.next.inBlocks > 0 && (w.indexed || height > 0)
}

func (w *blockWriter) writeProps(leaving, entering []Edge) {
	large := func(edges []Edge) (picked []Edge) {
		for _, e := range edges {
			if len(e.Props) > MaxBlockProps {
				picked = append(picked, e)
			}
		}
		return picked
	}
	column := func(e Edge) btree.Entry { return btree.Entry{Key: propsColumn(e.Peer), Value: e.Props} }
	for _, c := range changed(large(leaving), large(entering), column) {
		if c.Delete {
			w.mutation.Delete = append(w.mutation.Delete, c.Key)
		} else {
			w.mutation.Put = append(w.mutation.Put, kcv.Entry{Column: c.Key, Value: c.Value})
		}
	}
}

// changed is changesOf without the entries that stay as they are.
func changed(leaving, entering []Edge, entryOf func(Edge) btree.Entry) []btree.Change {
	return changesOf(leaving, entering, entryOf, false)
}

// changesOf returns, in order, one change for each key among the entries of some edges.
func changesOf(leaving, entering []Edge, entryOf func(Edge) btree.Entry, evenSame bool) []btree.Change {
	all := make([]btree.Change, 0, len(leaving)+len(entering))
	for _, e := range leaving {
		all = append(all, btree.Change{Entry: entryOf(e), Delete: true})
	}
	for _, e := range entering {
		all = append(all, btree.Change{Entry: entryOf(e), New: true})
	}
	slices.SortFunc(all, func(a, b btree.Change) int { return cmp.Compare(a.Key, b.Key) })
	changes := all[:0]
	for i := 0; i < len(all); i++ {
		c := all[i]
		if i+1 < len(all) && all[i+1].Key == c.Key {
			i++
			if c.Value == all[i].Value && !evenSame {
				continue
			}
			if c.Delete {
				c = all[i]
			}
			c.New = false
		}
		changes = append(changes, c)
	}
	return changes
}
