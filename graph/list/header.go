package list

import (
	"encoding/binary"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/enc"
)

// A header holds edges within both bounds, which for nearly every list is all of them. Past either, they
// are cut off into blocks. The bounds are low because MySQL's binary log has a header twice for each write.
const (
	maxInlineEdges = 16
	maxInlineBytes = 2048
	// A list that has blocks saves no read by a full header.
	maxInlineEdgesOfLong = 12
)

// The bits of the first byte of a list's header. Any other bit is a newer format.
const (
	unconvertedFlag = 1 << iota
	tombstonesFlag
	blocksFlag
	indexedFlag
	boundFlag
	unknownFlags = ^byte(1<<iota - 1)
)

// Header is a list as the header of its row describes it. The zero Header is an empty list.
type Header struct {
	count       uint64
	inline      Edges  // the newest edges: none while any are unconverted
	inBlocks    uint64 // how many are in the tree by time
	unconverted uint64 // how many are in the columns of format 1
	newest      int64  // no edge in a block is later than this, and every inline one is
	indexed     bool   // whether there is a tree by peer, as there is once the one by time has split
	tombstones  bool   // whether the row may have tombstone columns
	bound       Bound
}

// Bound is a time that none of the edges which leave by a list is older than. Only a list of a type with a ttl has one.
type Bound struct {
	Time int64
	Set  bool
}

// Bound returns the list's.
func (h Header) Bound() Bound { return h.bound }

// Count returns the length of the list.
func (h Header) Count() uint64 { return h.count }

// Newest returns a time that no edge of the list is later than, but for those in the columns of format 1.
func (h Header) Newest() int64 {
	for e := range h.inline.All() {
		return e.Time
	}
	return h.newest
}

// Short reports whether the list's edges and views can be had without reading any column.
func (h Header) Short() bool { return h.inBlocks+h.unconverted == 0 }

// Inline returns the edges that are in the header itself, and a time that none of the others is later than.
func (h Header) Inline() (_ Edges, others int64) {
	switch {
	case h.unconverted > 0:
		return h.inline, NoHigh
	case h.inBlocks > 0:
		return h.inline, h.newest
	}
	return h.inline, NoLow
}

// room returns how many edges the header may hold.
func (h Header) room() int {
	if h.Short() {
		return maxInlineEdges
	}
	return maxInlineEdgesOfLong
}

// Unconverted reports whether any of the list's edges are still in the columns of format 1.
func (h Header) Unconverted() bool { return h.unconverted > 0 }

// Mixed reports whether some are, and others are not. A scan then meets each kind in list order, but not all.
func (h Header) Mixed() bool { return h.unconverted > 0 && h.inBlocks > 0 }

func flag(bit byte, set bool) byte {
	if set {
		return bit
	}
	return 0
}

func (h Header) encode() string {
	flags := flag(unconvertedFlag, h.unconverted > 0) | flag(tombstonesFlag, h.tombstones) |
		flag(blocksFlag, h.inBlocks > 0) | flag(indexedFlag, h.indexed) | flag(boundFlag, h.bound.Set)
	if flags == 0 && h.count == 0 {
		return ""
	}
	b := binary.AppendUvarint(append(make([]byte, 0, 32+len(h.inline)), flags), h.count)
	if h.inBlocks > 0 {
		b = binary.AppendVarint(binary.AppendUvarint(b, h.inBlocks), h.newest)
	}
	if h.bound.Set {
		b = binary.AppendVarint(b, h.bound.Time)
	}
	return enc.Freeze(append(b, h.inline...))
}

// DecodeHeader reads the data in the header of the row with that key.
func DecodeHeader(key, data string) (Header, error) {
	if data == "" {
		return Header{}, nil
	}
	r := enc.NewReader(data)
	flags := r.Byte()
	h := Header{count: r.Uvarint(), indexed: flags&indexedFlag != 0, tombstones: flags&tombstonesFlag != 0}
	if flags&blocksFlag != 0 {
		h.inBlocks = r.Uvarint()
		h.newest = r.Varint()
	}
	if flags&boundFlag != 0 {
		h.bound = Bound{r.Varint(), true}
	}
	h.inline = Edges(r.Rest())
	n, whole := h.inline.Len()
	rest := h.count - h.inBlocks
	fits := uint64(n) == rest
	if flags&unconvertedFlag != 0 {
		h.unconverted = rest
		fits = n == 0 && rest > 0
	}
	blocksFit := h.inBlocks <= h.count && (h.inBlocks > 0 || flags&(blocksFlag|indexedFlag) == 0)
	if !r.OK() || !whole || !fits || !blocksFit || flags&unknownFlags != 0 {
		return Header{}, layout.Damaged(key)
	}
	return h, nil
}
