package list

import (
	"slices"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Row is the row of a list during a write. A column that the writer has not fetched yet reads as
// missing. The writer notes that it was asked for, and runs the write again once it has it.
type Row interface {
	// Stored returns columns as they were before the write.
	Stored(kcv.Slice) []kcv.Entry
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
func (h Header) Find(row Row, peer string) (e Edge, ok bool) {
	if !h.spilled {
		return h.inline.find(peer), true
	}
	times := row.Stored(kcv.Column(peerColumn(peer)))
	if len(times) == 0 {
		return Edge{}, true
	}
	place, _ := decodePeerEntry(times[0])
	for _, entry := range row.Stored(kcv.Column(timeColumn(place))) {
		if e, ok := decodeTimeEntry(entry); ok {
			return e, true
		}
	}
	return Edge{}, false
}

// EachPeer visits the peer of every stored edge. It is for a list that is known to be of a modest length.
func (h Header) EachPeer(row Row, visit func(peer string)) {
	for e := range h.inline.All() {
		visit(e.Peer)
	}
	if h.spilled {
		for _, entry := range row.Stored(kcv.Slice{Start: peerColumn(""), End: peerColumn(pastPeers)}) {
			place, _ := decodePeerEntry(entry)
			visit(place.Peer)
		}
	}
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
	Removed, Added []Edge // in any order
	Count          uint64 // of the list, afterwards
	Filters        []types.Index
}

// Apply returns the change that makes an update, with all else that has been written to the row. The
// change's note is a [Delta]. Its version is left to the caller.
func (h Header) Apply(row Row, u Update) kcv.Change {
	inListOrder := func(a, b Edge) int { return a.Compare(b.Place) }
	slices.SortFunc(u.Removed, inListOrder)
	slices.SortFunc(u.Added, inListOrder)
	delta := Delta{Count: u.Count, Added: Pack(u.Added)}
	for _, e := range u.Removed {
		delta.Removed = append(delta.Removed, e.Place)
	}

	next := h
	next.count = u.Count
	var leaving, entering []Edge // the columns
	var counts map[View]uint64
	if h.spilled {
		leaving, entering = u.Removed, u.Added
		counts = h.updateViews(row, u.Filters, leaving, entering)
		next.spilled = u.Count > 0
	} else {
		next.inline = h.inline.Apply(delta, true)
		counts = countViews(u.Filters, next.inline)
		if u.Count > maxInlineEdges || len(next.inline) > maxInlineBytes {
			entering = slices.Collect(next.inline.All())
			h.updateViews(row, u.Filters, nil, entering)
			next.spilled = true
			next.inline = ""
		}
	}
	delta.Views = viewDeltas(u.Filters, u.Removed, u.Added, counts)

	var m kcv.Mutation
	for _, e := range leaving {
		m.Delete = append(m.Delete, timeColumn(e.Place), peerColumn(e.Peer))
	}
	for _, e := range entering {
		m.Put = append(m.Put, timeEntry(e), peerEntry(e.Place))
	}
	m = row.AddWrites(m)
	if slices.ContainsFunc(m.Put, func(e kcv.Entry) bool { return e.Column[0] == tombstone }) {
		next.tombstones = true
	}
	return kcv.Change{Mutation: m, Header: kcv.Header{Data: next.encode()}, Note: delta.Encode()}
}

// updateViews keeps up the byValue columns and their counters, and returns the counts that it touched.
func (h Header) updateViews(row Row, filters []types.Index, removed, added []Edge) map[View]uint64 {
	if len(filters) == 0 {
		return nil
	}
	counts := map[View]uint64{}
	count := func(v View) uint64 {
		n, known := counts[v]
		if !known && h.spilled {
			stored, _ := row.Get(v.counterColumn())
			n = decodeCount(stored)
		}
		return n
	}
	for _, e := range removed {
		for i, v := range viewsOf(filters, e) {
			counts[v] = count(v)
			column := placeColumn(v.prefix(), e.Place)
			present := true
			if filters[i].Job != "" { // a build may not have come to this edge yet
				_, present = row.Get(column)
			}
			if present {
				counts[v]--
				row.Delete(column)
			}
		}
	}
	for _, e := range added {
		for _, v := range viewsOf(filters, e) {
			counts[v] = count(v) + 1
			entry := valueEntry(v, e)
			row.Put(entry.Column, entry.Value)
		}
	}
	for v, n := range counts {
		if n > 0 {
			row.Put(v.counterColumn(), encodeCount(n))
		} else {
			row.Delete(v.counterColumn())
		}
	}
	return counts
}
