package cache

import (
	"encoding/binary"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/lookup"
)

// Every entry starts with the version of its row. The rest of a list's is a
// lookup.Prefix; of a vertex's, its label and properties; of a single edge's, the
// packed edge. A vertex or an edge that does not exist has an entry too.

// listBytes bounds the edges held of one list, which every change to it copies.
const listBytes = 512 << 10

// entryOverhead is what otter spends on an entry: its node, its slot in the table and
// its part of the frequency sketch. TestBudgetHoldsInRealMemory checks it.
const entryOverhead = 144

// weigh allows an eighth for the allocator's rounding.
func weigh(key, entry string) uint32 { return uint32((len(key)+len(entry))*9/8 + entryOverhead) }

func versionOf(entry string) uint64 { return enc.Uint64(entry) }

func vertexEntry(version uint64, v layout.Vertex) string {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 12+len(v.Props)), version)
	return enc.Freeze(append(binary.BigEndian.AppendUint32(b, v.Label), v.Props...))
}

func vertexOf(entry string) layout.Vertex {
	return layout.Vertex{Label: enc.Uint32(entry[8:]), Props: entry[12:]}
}

func edgeEntry(version uint64, edge layout.Edges) string {
	return enc.Freeze(append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(edge)), version), edge...))
}

func edgeOf(entry string) layout.Edges { return layout.Edges(entry[8:]) }

func (c *Cache) listEntry(version, count uint64, edges layout.Edges) string {
	return string(lookup.NewPrefix(version, count, edges, c.listEdges, listBytes))
}
