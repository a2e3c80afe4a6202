package list

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
)

// Prefix is the start of a list, indexed to answer queries without allocating. It is
// one string, so that the garbage collector sees a single pointer however long it is:
//
//	version (8), count (8), n (4), n tags (1), n ends (4), n packed edges
//
// A tag is a byte of the hash of the id that an edge leads to. An end is the offset past an edge. The top
// bit of n is set if any edge may have a stub, and the next if any may have typed properties.
type Prefix string

const (
	prefixFixed = 20
	stubsBit    = 1 << 31
	typesBit    = 1 << 30
)

// NewPrefix indexes the first of edges, as many as fit both bounds.
func NewPrefix(version, count uint64, edges Edges, maxEdges, maxBytes int) Prefix {
	n, size := 0, 0
	for r := enc.NewReader(string(edges)); r.More() && n < maxEdges; n++ {
		ReadEdge(&r)
		end := len(edges) - len(r.Rest())
		if end > maxBytes {
			break
		}
		size = end
	}
	b := make([]byte, prefixFixed+5*n, prefixFixed+5*n+size)
	binary.BigEndian.PutUint64(b, version)
	binary.BigEndian.PutUint64(b[8:], count)
	length := uint32(n)
	r := enc.NewReader(string(edges))
	for i := range n {
		e := ReadEdge(&r)
		length |= flagsOf(&e)
		b[prefixFixed+i] = tag(e.Peer)
		binary.BigEndian.PutUint32(b[prefixFixed+n+4*i:], uint32(len(edges)-len(r.Rest())))
	}
	binary.BigEndian.PutUint32(b[16:], length)
	return Prefix(enc.Freeze(append(b, edges[:size]...)))
}

func flagsOf(e *Edge) uint32 {
	switch {
	case e.HasStub():
		return stubsBit | typesBit
	case value.Typed(e.Props):
		return typesBit
	}
	return 0
}

func tag(peer string) byte {
	id, _ := SplitPeer(peer)
	return byte(xxhash.Sum64String(id))
}

// Version returns the version of the list's row.
func (p Prefix) Version() uint64 { return enc.Uint64(string(p)) }

// Count returns the length of the whole list.
func (p Prefix) Count() uint64 { return enc.Uint64(string(p[8:])) }

// Len returns the number of edges held.
func (p Prefix) Len() int { return int(enc.Uint32(string(p[16:])) &^ (stubsBit | typesBit)) }

func (p Prefix) flags() uint32 { return enc.Uint32(string(p[16:])) & (stubsBit | typesBit) }

// MayHaveStubs reports, without reading the edges, whether any may have a stub.
func (p Prefix) MayHaveStubs() bool { return p.flags()&stubsBit != 0 }

// MayHaveTypes reports the same of typed properties.
func (p Prefix) MayHaveTypes() bool { return p.flags()&typesBit != 0 }

// Whole reports whether p holds all of the list.
func (p Prefix) Whole() bool { return uint64(p.Len()) == p.Count() }

// Edges returns the edges held.
func (p Prefix) Edges() Edges { return Edges(p[prefixFixed+5*p.Len():]) }

// offset returns where edge i starts.
func (p Prefix) offset(i int) uint32 {
	if i == 0 {
		return 0
	}
	return enc.Uint32(string(p[prefixFixed+p.Len()+4*(i-1):]))
}

func (p Prefix) slice(from, to int) Edges { return p.Edges()[p.offset(from):p.offset(to)] }

func (p Prefix) place(i int) Place {
	r := enc.NewReader(string(p.Edges()[p.offset(i):]))
	return ReadPlace(&r)
}

// tagged yields the edges that may lead to the id in peer.
func (p Prefix) tagged(peer string) iter.Seq[int] {
	return func(yield func(int) bool) {
		tags := string(p[prefixFixed : prefixFixed+p.Len()])
		want := tag(peer)
		for i := 0; ; i++ {
			skip := strings.IndexByte(tags[i:], want)
			i += skip
			if skip < 0 || !yield(i) {
				return
			}
		}
	}
}

// Find returns the edge to peer, empty if p does not hold one.
func (p Prefix) Find(peer string) Edges {
	for i := range p.tagged(peer) {
		if p.place(i).Peer == peer {
			return p.slice(i, i+1)
		}
	}
	return ""
}

// FindParallel returns the edges to an id that p holds, by key. w is as in [ReadPeers].
func (p Prefix) FindParallel(id string, w *Window) Edges {
	var edges []Edge
	for i := range p.tagged(id) {
		if other, _ := SplitPeer(p.place(i).Peer); other == id && w.Includes(p.place(i).Time) {
			edges = slices.AppendSeq(edges, p.slice(i, i+1).All())
		}
	}
	return byKey(edges, w.Limit)
}

// Page returns the edges in w, and whether more follow. ok is false if the answer
// depends on edges that p does not hold.
func (p Prefix) Page(w *Window) (edges Edges, more, ok bool) {
	n := p.Len()
	from, to := p.span(w)
	if w.After.Peer != "" && w.Oldest {
		to = min(to, sort.Search(n, func(i int) bool { return p.place(i).Compare(w.After) >= 0 }))
	} else if w.After.Peer != "" {
		from = max(from, sort.Search(n, func(i int) bool { return p.place(i).Compare(w.After) > 0 }))
	}
	closed := to < n || p.Whole() // whether the window's old end is known
	left := max(0, to-from) - w.Offset
	switch {
	case left <= 0:
		return "", false, closed
	case w.Oldest:
		to -= w.Offset
		return p.slice(to-min(left, w.Limit), to), left > w.Limit, closed
	}
	from += w.Offset
	edges = p.slice(from, from+min(left, w.Limit))
	if closed || left > w.Limit {
		return edges, left > w.Limit, true
	}
	// The page ends with the last edge held. More follow, but maybe not within a bound.
	return edges, true, left == w.Limit && w.Low == NoLow
}
