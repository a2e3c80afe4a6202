package graph

import (
	"slices"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/kcv"
)

// batch turns the differences in a draft into changes of rows.
func (d *draft) batch() kcv.Batch {
	b := kcv.Batch{Epoch: d.types.Epoch, Changes: make([]kcv.Change, 0, len(d.rows))}
	for _, v := range d.vertices {
		if v.now != v.was {
			b.Changes = append(b.Changes, kcv.Change{Mutation: kcv.Mutation{Row: v.row}, Header: kcv.Header{Data: v.now.Encode()}})
		}
	}
	for _, l := range d.lists {
		if slices.ContainsFunc(l.halves, func(h half) bool { return h.now != h.was }) {
			b.Changes = append(b.Changes, l.change())
		}
	}
	return b
}

func (l *listDraft) change() kcv.Change {
	c := kcv.Change{Mutation: kcv.Mutation{Row: l.row}}
	h, delta := l.header, l.delta()
	h.Count = delta.Count
	if h.Spilled {
		for _, p := range delta.Removed {
			c.Delete = append(c.Delete, layout.TimeColumn(p), layout.PeerColumn(p.Peer))
		}
		c.Put = columns(delta.Added)
		h.Spilled = h.Count > 0
	} else if h.Inline = h.Inline.Apply(delta, true); h.Count > layout.MaxInlineEdges || len(h.Inline) > layout.MaxInlineBytes {
		c.Put = columns(h.Inline)
		h.Spilled, h.Inline = true, ""
	}
	for _, e := range l.halves {
		switch {
		case e.owner != l || e.now.grave == e.was.grave:
		case e.now.grave == layout.Grave{}:
			c.Delete = append(c.Delete, layout.TombstoneColumn(e.peer))
		default:
			c.Put = append(c.Put, kcv.Entry{Column: layout.TombstoneColumn(e.peer), Value: e.now.grave.Encode()})
			h.Tombstones = true
		}
	}
	c.Header.Data, c.Note = h.Encode(), delta.Encode()
	return c
}

func (l *listDraft) delta() layout.Delta {
	var delta layout.Delta
	added := make([]layout.Edge, 0, 4)
	size := 0
	for _, h := range l.halves {
		was, now := h.was.edge, h.now.edge
		if was == now {
			continue
		}
		was.Peer, now.Peer = h.peer, h.peer
		if was.Exists() {
			delta.Removed = append(delta.Removed, was.Place)
		}
		if now.Exists() {
			added = append(added, now)
			size += len(now.Peer) + len(now.Props) + 24
		}
	}
	slices.SortFunc(delta.Removed, layout.Place.Compare)
	slices.SortFunc(added, func(a, b layout.Edge) int { return a.Compare(b.Place) })
	packed := make([]byte, 0, size)
	for _, e := range added {
		packed = e.Append(packed)
	}
	delta.Added = layout.Edges(enc.Freeze(packed))
	delta.Count = l.header.Count + uint64(len(added)) - uint64(len(delta.Removed))
	return delta
}

// columns returns edges as a spilled list stores them.
func columns(edges layout.Edges) (entries []kcv.Entry) {
	for e := range edges.All() {
		entries = append(entries, layout.TimeEntry(e), layout.PeerEntry(e.Place))
	}
	return entries
}
