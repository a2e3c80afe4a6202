package gtype

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/internal/enc"
)

// KeyOf returns the key by which dedup, group, sets and maps tell values apart. That is TinkerPop's equivalence:
// unlike in [Equal], NaN is itself, and numbers of different types differ.
func KeyOf(v Value) traverse.Key {
	switch v := v.(type) {
	case nil:
		return traverse.Key{}
	case *Vertex:
		return traverse.Key{Kind: traverse.VertexKey, Text: v.ID}
	case *Edge:
		return traverse.Key{Kind: traverse.EdgeKey, Text: v.ID()}
	case String:
		return traverse.Key{Kind: 's', Text: string(v)}
	case Int:
		return bitsKey('i', uint64(v))
	case Long:
		return bitsKey('l', uint64(v))
	case Double:
		if math.IsNaN(float64(v)) { // of which there are many
			v = Double(math.NaN())
		}
		return bitsKey('d', math.Float64bits(float64(v)))
	case Binary:
		return traverse.Key{Kind: 'b', Text: string(v)}
	case *Property:
		if v.OfVertex() {
			return joinedKey('q', String(v.ID()), v.Value)
		}
		return joinedKey('p', String(v.Key), v.Value)
	case List:
		return joinedKey('L', v...)
	case Entry:
		return joinedKey('E', v.Key, v.Value)
	case *Path:
		return joinedKey('P', v.Objects, String(fmt.Sprintf("%q", v.Labels)))
	case *Set:
		return sortedKey('S', len(v.items), func(i int) Value { return v.items[i] })
	case *BulkSet:
		return sortedKey('B', len(v.items), func(i int) Value { return Entry{v.items[i], Long(v.bulks[i])} })
	case *Map:
		return sortedKey('M', v.Len(), func(i int) Value { return v.entries[i] })
	case *Tree:
		return joinedKey('T', &v.Children)
	case *Graph:
		return joinedKey('G', v.Vertices, v.Edges)
	case *DetachedVertex:
		return joinedKey('V', v.ID)
	case *DetachedEdge:
		return joinedKey('W', v.ID)
	case *DetachedVertexProperty:
		return joinedKey('Q', v.ID, v.Value)
	case *DetachedProperty:
		return joinedKey('p', String(v.Key), v.Value)
	}
	return traverse.Key{Kind: '?', Text: v.TypeName() + " " + Text(v)}
}

func bitsKey(kind byte, bits uint64) traverse.Key {
	return traverse.Key{Kind: kind, Text: string(binary.BigEndian.AppendUint64(make([]byte, 0, 8), bits))}
}

// longKey is the length past which the key of a collection is replaced by its SHA-256. The parts of a value may be shared,
// so a key that spelt them all out could be far larger than the value.
const longKey = 256

// keyWriter joins the keys of a value's parts.
type keyWriter struct {
	text   []byte
	digest hash.Hash // nil until the text is long
}

func (w *keyWriter) add(k traverse.Key) {
	w.text = binary.AppendUvarint(append(w.text, k.Kind), uint64(len(k.Text)))
	const piece = 4 << 10
	for rest := k.Text; ; rest = rest[piece:] {
		w.text = append(w.text, rest[:min(len(rest), piece)]...)
		w.spill(piece)
		if len(rest) <= piece {
			return
		}
	}
}

func (w *keyWriter) spill(past int) {
	if len(w.text) <= past {
		return
	}
	if w.digest == nil {
		w.digest = sha256.New()
	}
	w.digest.Write(w.text)
	w.text = w.text[:0]
}

func (w *keyWriter) key(kind byte) traverse.Key {
	if w.digest == nil && len(w.text) <= longKey {
		return traverse.Key{Kind: kind, Text: enc.Freeze(w.text)}
	}
	w.spill(0)
	const digested = '#' // which is the kind of no part
	return traverse.Key{Kind: kind, Text: enc.Freeze(w.digest.Sum([]byte{digested}))}
}

func joinedKey(kind byte, values ...Value) traverse.Key {
	var w keyWriter
	for _, v := range values {
		w.add(KeyOf(v))
	}
	return w.key(kind)
}

func sortedKey(kind byte, n int, at func(int) Value) traverse.Key {
	keys := make([]traverse.Key, n)
	for i := range keys {
		keys[i] = KeyOf(at(i))
	}
	slices.SortFunc(keys, func(a, b traverse.Key) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Text, b.Text))
	})
	var w keyWriter
	for _, k := range keys {
		w.add(k)
	}
	return w.key(kind)
}
