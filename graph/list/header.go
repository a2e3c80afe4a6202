package list

import (
	"encoding/binary"
	"math"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// A list within both bounds stays inside its header, as nearly all do. Once past
// either it is spilled into columns, until it is empty again.
const (
	MaxInlineEdges = 16
	MaxInlineBytes = 2048
)

// The bits of the first byte of a list's header. Any other bit is a newer format.
const (
	spilled = 1 << iota
	tombstones
)

// Header is the data in the header of a list. A row without data is an empty list.
type Header struct {
	Count      uint64
	Spilled    bool
	Tombstones bool  // whether the row may have Tombstone columns
	Inline     Edges // the whole list, unless it is spilled
}

// Encode returns h as a header's data.
func (h Header) Encode() string {
	var flags byte
	if h.Spilled {
		flags |= spilled
	}
	if h.Tombstones {
		flags |= tombstones
	}
	if flags == 0 && h.Count == 0 {
		return ""
	}
	b := append(make([]byte, 0, 4+len(h.Inline)), flags)
	return enc.Freeze(append(binary.AppendUvarint(b, h.Count), h.Inline...))
}

// DecodeHeader undoes Encode, for the row with that key.
func DecodeHeader(key, data string) (Header, error) {
	if data == "" {
		return Header{}, nil
	}
	r := enc.NewReader(data)
	flags := r.Byte()
	h := Header{Count: r.Uvarint(), Spilled: flags&spilled != 0, Tombstones: flags&tombstones != 0, Inline: Edges(r.Rest())}
	n, whole := h.Inline.Len()
	if !r.OK() || !whole || flags&^(spilled|tombstones) != 0 || (h.Spilled && n > 0) || (!h.Spilled && uint64(n) != h.Count) {
		return Header{}, Damaged(key)
	}
	return h, nil
}

// Vertex is the data in the header of a vertex's row. A row without data is no vertex.
type Vertex struct {
	Label  uint32 // from 1; 0 in a Vertex that stands for none
	Hidden bool
	Props  string // as an Edge's
}

// The bits of the first byte of a vertex.
const hidden = 1

// Visible returns v as readers see it.
func (v Vertex) Visible() Vertex {
	if v.Hidden {
		return Vertex{}
	}
	return v
}

// Encode returns v as a header's data.
func (v Vertex) Encode() string {
	if v.Label == 0 {
		return ""
	}
	b := make([]byte, 1, 4+len(v.Props))
	if v.Hidden {
		b[0] = hidden
	}
	return enc.Freeze(append(binary.AppendUvarint(b, uint64(v.Label)), v.Props...))
}

// DecodeVertex undoes Encode, for the row with that key or id.
func DecodeVertex(key, data string) (Vertex, error) {
	if data == "" {
		return Vertex{}, nil
	}
	r := enc.NewReader(data)
	flags, label := r.Byte(), r.Uvarint()
	if flags > hidden || label == 0 || label > math.MaxUint32 {
		return Vertex{}, Damaged(key)
	}
	return Vertex{uint32(label), flags == hidden, r.Rest()}, nil
}

// Damaged returns the error for a row that makes no sense.
func Damaged(key string) error {
	id, _, _ := SplitKey(key)
	return fault.Corrupt.Errorf("a row of %s is damaged or of a newer format: run taograph check", fault.Quote(id))
}
