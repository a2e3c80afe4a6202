package list

import (
	"encoding/binary"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/enc"
)

// A list within both bounds stays inside its header, as nearly all do. Once past
// either it is spilled into columns, until it is empty again.
const (
	maxInlineEdges = 16
	maxInlineBytes = 2048
)

// The bits of the first byte of a list's header. Any other bit is a newer format.
const (
	spilledFlag = 1 << iota
	tombstonesFlag
)

// Header is a list as the header of its row describes it. The zero Header is an empty list.
type Header struct {
	count      uint64
	spilled    bool
	tombstones bool  // whether the row may have tombstone columns
	inline     Edges // the whole list, unless it is spilled
}

// Count returns the length of the list.
func (h Header) Count() uint64 { return h.count }

// Short reports whether the list's edges and views can be had without reading or writing any column.
func (h Header) Short() bool { return !h.spilled }

func (h Header) encode() string {
	var flags byte
	if h.spilled {
		flags |= spilledFlag
	}
	if h.tombstones {
		flags |= tombstonesFlag
	}
	if flags == 0 && h.count == 0 {
		return ""
	}
	b := append(make([]byte, 0, 4+len(h.inline)), flags)
	return enc.Freeze(append(binary.AppendUvarint(b, h.count), h.inline...))
}

// DecodeHeader reads the data in the header of the row with that key.
func DecodeHeader(key, data string) (Header, error) {
	if data == "" {
		return Header{}, nil
	}
	r := enc.NewReader(data)
	flags := r.Byte()
	h := Header{count: r.Uvarint(), spilled: flags&spilledFlag != 0, tombstones: flags&tombstonesFlag != 0, inline: Edges(r.Rest())}
	n, whole := h.inline.Len()
	fits := (h.spilled && n == 0) || (!h.spilled && uint64(n) == h.count)
	if !r.OK() || !whole || !fits || flags&^(spilledFlag|tombstonesFlag) != 0 {
		return Header{}, layout.Damaged(key)
	}
	return h, nil
}
