package layout

import (
	"cmp"
	"encoding/binary"
	"iter"

	"github.com/taograph/taograph/internal/enc"
)

// Place is where an edge stands in its list. Times are microseconds since 1970.
type Place struct {
	Time int64
	// Peer is the id at the other end. No id holds a NUL, so a NUL and a key can follow
	// it to tell parallel edges apart without changing the order.
	Peer string
}

// Compare gives the order of lists: newest first, then by peer.
func (p Place) Compare(q Place) int {
	if p.Time != q.Time {
		return cmp.Compare(q.Time, p.Time)
	}
	return cmp.Compare(p.Peer, q.Peer)
}

// Edge is an edge as seen from one of its ends.
type Edge struct {
	Place
	Updated int64
	Version uint64 // from 1; 0 in an Edge that stands for none
	Props   string // a JSON object, or empty for one without fields
}

// Exists reports whether e is an edge rather than the lack of one.
func (e Edge) Exists() bool { return e.Version != 0 }

// appendHistory writes Updated as a difference, which is mostly zero.
func (e Edge) appendHistory(b []byte) []byte {
	return binary.AppendUvarint(binary.AppendVarint(b, e.Updated-e.Time), e.Version)
}

func (e *Edge) readHistory(r *enc.Reader) {
	e.Updated = e.Time + r.Varint()
	if e.Version = r.Uvarint(); e.Version == 0 {
		r.Fail()
	}
}

// Append appends p in the form with which a packed edge starts.
func (p Place) Append(b []byte) []byte {
	return enc.AppendString(binary.BigEndian.AppendUint64(b, uint64(p.Time)), p.Peer)
}

// ReadPlace undoes Place.Append.
func ReadPlace(r *enc.Reader) Place { return Place{int64(r.Uint64()), r.Text()} }

// Append appends e, packed.
func (e Edge) Append(b []byte) []byte {
	return enc.AppendString(e.appendHistory(e.Place.Append(b)), e.Props)
}

// ReadEdge undoes Edge.Append.
func ReadEdge(r *enc.Reader) Edge {
	e := Edge{Place: ReadPlace(r)}
	e.readHistory(r)
	e.Props = r.Text()
	return e
}

// Edges is packed edges, one after another. Headers, log records, the cache and the
// network all use this form, so that serving a page is one copy.
type Edges string

// All yields the edges. It stops early at damage, which Len reports.
func (s Edges) All() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for r := enc.NewReader(string(s)); r.More(); {
			if e := ReadEdge(&r); !r.OK() || !yield(e) {
				return
			}
		}
	}
}

// Len counts the edges, and reports whether they are whole.
func (s Edges) Len() (n int, ok bool) {
	r := enc.NewReader(string(s))
	for ; r.More(); n++ {
		ReadEdge(&r)
	}
	return n, r.OK()
}

// Find returns the edge to peer, or an Edge that does not exist.
func (s Edges) Find(peer string) Edge {
	for e := range s.All() {
		if e.Peer == peer {
			return e
		}
	}
	return Edge{}
}

// Delta is what one commit did to a list. It is the note of the list's change in the
// log. An edge that was overwritten is both removed and added.
type Delta struct {
	Count   uint64  // of the list, afterwards
	Removed []Place // in list order
	Added   Edges   // in list order
}

// Encode returns d as a note.
func (d Delta) Encode() string {
	b := binary.AppendUvarint(make([]byte, 0, 4+len(d.Added)), d.Count)
	b = binary.AppendUvarint(b, uint64(len(d.Removed)))
	for _, p := range d.Removed {
		b = p.Append(b)
	}
	return enc.Freeze(append(b, d.Added...))
}

// DecodeDelta undoes Encode.
func DecodeDelta(note string) (d Delta, ok bool) {
	r := enc.NewReader(note)
	d.Count = r.Uvarint()
	for n := r.Count(); n > 0 && r.OK(); n-- {
		d.Removed = append(d.Removed, ReadPlace(&r))
	}
	d.Added = Edges(r.Rest())
	_, whole := d.Added.Len()
	return d, r.OK() && whole
}

// Apply returns the start of a list after d, given its start before. Unless s is the
// whole list, edges added past its end are left out: others may lie between.
func (s Edges) Apply(d Delta, whole bool) Edges {
	b := make([]byte, 0, len(s)+len(d.Added))
	added, removed := enc.NewReader(string(d.Added)), d.Removed
	next := ReadEdge(&added)
	for e := range s.All() {
		for added.OK() && next.Compare(e.Place) <= 0 {
			b, next = next.Append(b), ReadEdge(&added)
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
