// Package list is the only code that knows the bytes of an edge list, and the columns of its row.
// docs/formats.md describes both for people.
//
// A list's newest edges lie inside its row's header, and for nearly every list that is all of them. Older ones
// lie in blocks, which are the leaves of a B+tree by time. Further trees hold them by peer, for point
// lookups, and by value for each filter. Large properties have columns of their own. Callers see none of that:
//
//   - [Edges] is a run of packed edges, [Prefix] is the start of a list as a cache holds it, and [Delta]
//     is what a commit did to a list.
//   - [Read] reads a count, a page or single edges from storage.
//   - [Header] is a list as a writer finds it. It finds edges and tombstones, and turns changes of edges
//     into a change of the row.
//   - [Cell] tells a scan what one stored cell holds, and [Checker] whether the cells of a row agree.
//
// The package does no I/O: it names the slices that it needs, and is given them.
package list

import (
	"cmp"
	"encoding/binary"
	"iter"
	"strings"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
)

// Place is where an edge stands in its list. Times are microseconds since 1970.
type Place struct {
	Time int64
	// Peer is the id at the other end. In a type with parallel edges, a NUL and the edge's
	// key follow. No id holds a NUL, so that does not change the order.
	Peer string
}

// JoinPeer returns the Peer of an id and a key, which is empty unless edges may be parallel.
func JoinPeer(id, key string) string {
	if key == "" {
		return id
	}
	return id + "\x00" + key
}

// SplitPeer undoes JoinPeer.
func SplitPeer(peer string) (id, key string) {
	if i := strings.IndexByte(peer, 0); i >= 0 {
		return peer[:i], peer[i+1:]
	}
	return peer, ""
}

// HasKey reports whether a peer names one of several parallel edges.
func HasKey(peer string) bool { return strings.IndexByte(peer, 0) >= 0 }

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
	e.Version = r.Uvarint()
	if e.Version == 0 {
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

// Packed returns e as a list of its own.
func (e Edge) Packed() Edges { return Edges(enc.Freeze(e.Append(nil))) }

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

// Decoder reads packed edges one at a time, without allocating.
type Decoder struct{ r enc.Reader }

// Decoder returns a Decoder at the start of s.
func (s Edges) Decoder() Decoder { return Decoder{enc.NewReader(string(s))} }

// More reports whether there are bytes left.
func (d *Decoder) More() bool { return d.r.More() }

// Next reads the next edge into e. Past the end, or at damage, that means nothing.
func (d *Decoder) Next(e *Edge) {
	if size := e.readSmall(d.r.Rest()); size > 0 {
		d.r.Take(uint64(size))
	} else {
		*e = ReadEdge(&d.r)
	}
}

// readSmall is ReadEdge for the usual edge, whose lengths take one byte, in a third of the time. It returns the size of
// the edge, or else 0.
func (e *Edge) readSmall(s string) (size int) {
	const peerAt = 9
	if len(s) <= peerAt || s[peerAt-1] >= 0x80 {
		return 0
	}
	peerEnd := peerAt + int(s[peerAt-1])
	age, at := uvarintAt(s, peerEnd)
	version, at := uvarintAt(s, at)
	if version == 0 || at >= len(s) || s[at] >= 0x80 || at+1+int(s[at]) > len(s) {
		return 0
	}
	size = at + 1 + int(s[at])
	e.Time = int64(enc.Uint64(s))
	e.Peer = s[peerAt:peerEnd]
	e.Updated = e.Time + (int64(age>>1) ^ -int64(age&1))
	e.Version = version
	e.Props = s[at+1 : size]
	return size
}

// uvarintAt reads a number of up to 9 bytes. It returns the end of s for any other.
func uvarintAt(s string, at int) (v uint64, next int) {
	for shift := uint(0); shift < 63 && uint(at) < uint(len(s)); shift += 7 {
		c := s[at]
		at++
		v |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return v, at
		}
	}
	return 0, len(s)
}

// Done reports whether every edge has been read, and was whole.
func (d *Decoder) Done() bool { return d.r.Done() }

// Builder joins runs of edges. The zero value is empty.
type Builder struct {
	edges  Edges
	joined []byte // nil until there is a second run
}

// Add appends a run.
func (b *Builder) Add(run Edges) {
	switch {
	case run == "":
	case b.edges == "": // one run needs no copy
		b.edges = run
	default:
		if b.joined == nil {
			b.joined = append(b.joined, b.edges...)
		}
		b.joined = append(b.joined, run...)
		b.edges = Edges(enc.Freeze(b.joined))
	}
}

// Edges returns all that has been added.
func (b *Builder) Edges() Edges { return b.edges }

// Len counts the edges, and reports whether they are whole.
func (s Edges) Len() (n int, ok bool) {
	d := s.Decoder()
	for e := new(Edge); d.More(); n++ {
		d.Next(e)
	}
	return n, d.Done()
}

// Plain returns the edges without the types of their properties. It copies them only if some have any.
func (s Edges) Plain() Edges {
	if !value.MayHoldTyped(string(s)) {
		return s
	}
	b := make([]byte, 0, len(s))
	for e := range s.All() {
		if !e.HasStub() {
			e.Props = value.Plain(e.Props)
		}
		b = e.Append(b)
	}
	return Edges(enc.Freeze(b))
}

// find returns the edge to peer, or an Edge that does not exist.
func (s Edges) find(peer string) Edge {
	for e := range s.All() {
		if e.Peer == peer {
			return e
		}
	}
	return Edge{}
}

// Pack returns edges packed, in the order given.
func Pack(edges []Edge) Edges {
	return Edges(enc.Freeze(appendEdges(make([]byte, 0, packedSize(edges)), edges)))
}

// packedSize is about what edges take packed.
func packedSize(edges []Edge) (size int) {
	for i := range edges {
		size += len(edges[i].Peer) + len(edges[i].Props) + 24
	}
	return size
}

func appendEdges(b []byte, edges []Edge) []byte {
	for i := range edges {
		b = edges[i].Append(b)
	}
	return b
}
