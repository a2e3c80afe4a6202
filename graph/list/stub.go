package list

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// MaxBlockProps is the size of the largest properties that lie in a block. Larger ones have a column of their
// own, and the block has a stub in their place: a NUL, their size and their hash. So a count or a hop never
// reads them, and they can be read later than the block and still be known to be that edge's.
const MaxBlockProps = 512

// HasStub reports whether e's Props only stand for large properties.
func (e Edge) HasStub() bool { return e.Props != "" && e.Props[0] == 0 }

// Stubbed returns e with a stub for properties that are larger than a size, which is at least MaxBlockProps.
func (e Edge) Stubbed(size int) Edge {
	if len(e.Props) > size {
		b := binary.AppendUvarint(make([]byte, 1, 16), uint64(len(e.Props)))
		e.Props = enc.Freeze(binary.BigEndian.AppendUint64(b, xxhash.Sum64String(e.Props)))
	}
	return e
}

// Size returns about how many bytes e takes packed, with all its properties.
func (e Edge) Size() int {
	const fixed = 12
	if !e.HasStub() {
		return fixed + len(e.Peer) + len(e.Props)
	}
	r := enc.NewReader(e.Props[1:])
	return fixed + len(e.Peer) + int(min(r.Uvarint(), kcv.MaxValue))
}

// PropsColumn returns the column that holds the properties of an edge with a stub.
func (e Edge) PropsColumn() kcv.Slice { return kcv.Column(propsColumn(e.Peer)) }

// WithProps returns an edge that has a stub with what was read of its PropsColumn, if that is what the
// stub stands for.
func (e Edge) WithProps(stored []kcv.Entry) (whole Edge, ok bool) {
	if len(stored) == 0 {
		return e, false
	}
	whole = e
	whole.Props = stored[0].Value
	if whole.Stubbed(MaxBlockProps) != e {
		return e, false
	}
	return whole, true
}

// HasStub reports whether any of the edges has one.
func (s Edges) HasStub() bool {
	for e := range s.All() {
		if e.HasStub() {
			return true
		}
	}
	return false
}

// Stubbed is [Edge.Stubbed] for each edge.
func (s Edges) Stubbed(size int) Edges {
	if len(s) <= size {
		return s
	}
	edges := slices.Collect(s.All())
	for i, e := range edges {
		edges[i] = e.Stubbed(size)
	}
	return Pack(edges)
}
