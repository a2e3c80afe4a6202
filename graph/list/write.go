package list

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/kcv"
)

// finishList turns the changes of a list's edges into those of its columns, and returns its new
// header and its note.
func (d *draft) finishList(l *listDraft, m *kcv.Mutation) (header, note string) {
	removed, added := l.difference()
	delta := layout.Delta{Count: l.count, Added: layout.Pack(added)}
	for _, e := range removed {
		delta.Removed = append(delta.Removed, e.Place)
	}
	h := l.header
	h.Count = l.count
	filters := d.filtersOf(l)
	columns := added
	if h.Spilled {
		for _, e := range removed {
			m.Delete = append(m.Delete, layout.TimeColumn(e.Place), layout.PeerColumn(e.Peer))
		}
		counts := d.file(l, filters, removed, added)
		delta.Views = views(filters, removed, added, counts)
		h.Spilled = h.Count > 0
	} else {
		h.Inline, columns = h.Inline.Apply(delta, true), nil
		delta.Views = views(filters, removed, added, countViews(filters, h.Inline))
		if h.Count > layout.MaxInlineEdges || len(h.Inline) > layout.MaxInlineBytes {
			columns = slices.Collect(h.Inline.All())
			h.Spilled, h.Inline = true, ""
			d.file(l, filters, nil, columns)
		}
	}
	for _, e := range columns {
		m.Put = append(m.Put, layout.TimeEntry(e), layout.PeerEntry(e.Place))
	}
	for column, c := range l.row.cells {
		h.Tombstones = h.Tombstones || (c.present && column[0] == layout.Tombstone)
	}
	return h.Encode(), delta.Encode()
}

// difference returns the edges that leave and enter the list, in list order.
func (l *listDraft) difference() (removed, added []layout.Edge) {
	for _, h := range l.halves {
		was, now := h.edge.was, h.edge.now
		if was == now && !h.edge.refresh {
			continue
		}
		if was.Peer = h.peer; was.Exists() {
			removed = append(removed, was)
		}
		if now.Peer = h.peer; now.Exists() {
			added = append(added, now)
		}
	}
	inListOrder := func(a, b layout.Edge) int { return a.Compare(b.Place) }
	slices.SortFunc(removed, inListOrder)
	slices.SortFunc(added, inListOrder)
	return removed, added
}

func (d *draft) filtersOf(l *listDraft) []types.Index {
	if t := d.types.Edge(l.code.Type()); t != nil && !l.code.Parked() {
		return t.Filters
	}
	return nil
}

// viewsOf returns the view that each filter puts an edge in.
func viewsOf(filters []types.Index, e layout.Edge) []layout.View {
	if len(filters) == 0 {
		return nil
	}
	fields, in := value.Parse(e.Props), make([]layout.View, len(filters))
	for i, f := range filters {
		key, _ := value.FilterKey(fields.Get(f.Name))
		in[i] = layout.NewView(f.ID, key)
	}
	return in
}

func countViews(filters []types.Index, edges layout.Edges) map[layout.View]uint64 {
	if len(filters) == 0 {
		return nil
	}
	counts := map[layout.View]uint64{}
	for e := range edges.All() {
		for _, v := range viewsOf(filters, e) {
			counts[v]++
		}
	}
	return counts
}

// file keeps up the ByValue columns of a spilled list and their counters, and returns the counts
// that it touched.
func (d *draft) file(l *listDraft, filters []types.Index, removed, added []layout.Edge) map[layout.View]uint64 {
	if len(filters) == 0 {
		return nil
	}
	counts := map[layout.View]uint64{}
	count := func(v layout.View) uint64 {
		n, known := counts[v]
		if !known && l.header.Spilled {
			n = layout.DecodeCount(d.get(l.row, v.Counter()).value)
		}
		return n
	}
	for _, e := range removed {
		for i, v := range viewsOf(filters, e) {
			column := layout.Column(v.Prefix(), e.Place)
			// A build may not have come to this edge yet.
			if counts[v] = count(v); filters[i].Job == "" || d.get(l.row, column).present {
				counts[v]--
				d.drop(l.row, column)
			}
		}
	}
	for _, e := range added {
		for _, v := range viewsOf(filters, e) {
			counts[v] = count(v) + 1
			d.put(l.row, layout.Column(v.Prefix(), e.Place), string(e.Packed()))
		}
	}
	for v, n := range counts {
		d.write(l.row, v.Counter(), cell{layout.EncodeCount(n), n > 0})
	}
	return counts
}

// views tells caches of each view that a change touches.
func views(filters []types.Index, removed, added []layout.Edge, counts map[layout.View]uint64) (deltas []layout.ViewDelta) {
	if len(filters) == 0 {
		return nil
	}
	touched := map[layout.View][]int{}
	for _, e := range removed {
		for _, v := range viewsOf(filters, e) {
			touched[v] = nil
		}
	}
	for i, e := range added {
		for _, v := range viewsOf(filters, e) {
			touched[v] = append(touched[v], i)
		}
	}
	for v, which := range touched {
		deltas = append(deltas, layout.ViewDelta{View: v, Count: counts[v], Added: which})
	}
	slices.SortFunc(deltas, func(a, b layout.ViewDelta) int { return cmp.Compare(a.View, b.View) })
	return deltas
}
