package gtype

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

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

func appendKey(b []byte, v Value) []byte {
	k := KeyOf(v)
	return enc.AppendString(append(b, k.Kind), k.Text)
}

func joinedKey(kind byte, values ...Value) traverse.Key {
	var b []byte
	for _, v := range values {
		b = appendKey(b, v)
	}
	return traverse.Key{Kind: kind, Text: enc.Freeze(b)}
}

func sortedKey(kind byte, n int, at func(int) Value) traverse.Key {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = enc.Freeze(appendKey(nil, at(i)))
	}
	slices.Sort(keys)
	var b []byte
	for _, k := range keys {
		b = append(b, k...)
	}
	return traverse.Key{Kind: kind, Text: enc.Freeze(b)}
}
