package list

import (
	"encoding/binary"

	"github.com/taograph/taograph/internal/enc"
)

// Delta is what one commit did to a list. It is the note of the list's change in the
// log. An edge that was overwritten is both removed and added.
type Delta struct {
	Count   uint64  // of the list, afterwards
	Removed []Place // in list order
	Added   Edges   // in list order
	Views   []ViewDelta
}

// ViewDelta is what the commit did to one view of the list.
type ViewDelta struct {
	View  View
	Count uint64 // of the view, afterwards
	Added []int  // which of the list's added edges, in order
}

// Of returns the delta of a view. Removals from other views do no harm in it.
func (d Delta) Of(v ViewDelta) Delta {
	var added []Edge
	i := 0
	for e := range d.Added.All() {
		if len(added) < len(v.Added) && v.Added[len(added)] == i {
			added = append(added, e)
		}
		i++
	}
	return Delta{Count: v.Count, Removed: d.Removed, Added: Pack(added)}
}

// Encode returns d as a note.
func (d Delta) Encode() string { return d.encodeWith(nil) }

// encodeWith packs more added edges, which follow d's, straight into the note.
func (d Delta) encodeWith(more []Edge) string {
	b := binary.AppendUvarint(make([]byte, 0, 4+len(d.Added)+packedSize(more)), d.Count)
	b = binary.AppendUvarint(b, uint64(len(d.Removed)))
	for _, p := range d.Removed {
		b = p.Append(b)
	}
	b = binary.AppendUvarint(b, uint64(len(d.Views)))
	for _, v := range d.Views {
		b = binary.AppendUvarint(enc.AppendString(b, string(v.View)), v.Count)
		b = binary.AppendUvarint(b, uint64(len(v.Added)))
		for _, i := range v.Added {
			b = binary.AppendUvarint(b, uint64(i))
		}
	}
	return enc.Freeze(appendEdges(append(b, d.Added...), more))
}

// DecodeDelta undoes Encode.
func DecodeDelta(note string) (d Delta, ok bool) {
	r := enc.NewReader(note)
	d.Count = r.Uvarint()
	for n := r.Count(); n > 0 && r.OK(); n-- {
		d.Removed = append(d.Removed, ReadPlace(&r))
	}
	for n := r.Count(); n > 0 && r.OK(); n-- {
		v := ViewDelta{View: View(r.Text()), Count: r.Uvarint()}
		for range r.Count() {
			v.Added = append(v.Added, int(r.Uvarint()))
		}
		d.Views = append(d.Views, v)
	}
	d.Added = Edges(r.Rest())
	_, whole := d.Added.Len()
	return d, r.OK() && whole
}

// Apply returns the start of a list after d, given its start before. Unless s is the
// whole list, edges added past its end are left out: others may lie between.
func (s Edges) Apply(d Delta, whole bool) Edges {
	b := make([]byte, 0, len(s)+len(d.Added))
	added := enc.NewReader(string(d.Added))
	removed := d.Removed
	next := ReadEdge(&added)
	for e := range s.All() {
		for added.OK() && next.Compare(e.Place) <= 0 {
			b = next.Append(b)
			next = ReadEdge(&added)
		}
		for len(removed) > 0 && removed[0].Compare(e.Place) < 0 {
			removed = removed[1:]
		}
		if len(removed) == 0 || removed[0] != e.Place {
			b = e.Append(b)
		}
	}
	if whole && added.OK() {
		b = append(next.Append(b), added.Rest()...)
	}
	return Edges(enc.Freeze(b))
}
