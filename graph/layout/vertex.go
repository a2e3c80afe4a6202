package layout

import (
	"encoding/binary"
	"math"

	"github.com/taograph/taograph/internal/enc"
)

// Vertex is the data in the header of a vertex's row. A row without data is no vertex.
type Vertex struct {
	Label  uint32 // from 1; 0 in a Vertex that stands for none
	Hidden bool
	// Created is in microseconds, and 0 in a vertex of format 1.
	Created int64
	Props   string // a JSON object, or empty for one without fields
}

// The bits of the first byte of a vertex.
const (
	hidden = 1 << iota
	created
)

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
	b := make([]byte, 1, 16+len(v.Props))
	if v.Hidden {
		b[0] = hidden
	}
	b = binary.AppendUvarint(b, uint64(v.Label))
	if v.Created != 0 {
		b[0] |= created
		b = binary.AppendVarint(b, v.Created)
	}
	return enc.Freeze(append(b, v.Props...))
}

// DecodeVertex undoes Encode, for the row with that key or id.
func DecodeVertex(key, data string) (Vertex, error) {
	if data == "" {
		return Vertex{}, nil
	}
	r := enc.NewReader(data)
	flags := r.Byte()
	label := r.Uvarint()
	v := Vertex{Label: uint32(label), Hidden: flags&hidden != 0}
	if flags&created != 0 {
		v.Created = r.Varint()
	}
	if flags > hidden|created || label == 0 || label > math.MaxUint32 || !r.OK() {
		return Vertex{}, Damaged(key)
	}
	v.Props = r.Rest()
	return v, nil
}
