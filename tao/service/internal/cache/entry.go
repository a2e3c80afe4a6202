package cache

import (
	"encoding/binary"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
)

// An entry's key is that of its row, followed by:
//
//	nothing                the vertex, or the start of the list
//	a peer                 a single edge
//	NUL, v, a view         the start of a filtered list
//	NUL, a or d, a filter  the start of the list in ascending or descending order of a field
//	NUL, r                 the count from a time on: see recent
//
// Every entry starts with the version of its row. The rest of a list's is a list.Prefix; of a
// vertex's, its label, creation and properties; of a single edge's, the packed edge. A vertex or an edge that
// does not exist has an entry too.
const (
	viewMark       = "\x00v"
	ascendingMark  = "\x00a"
	descendingMark = "\x00d"
	recentMark     = "\x00r"
)

const (
	// listBytes bounds the edges held of one list, which every change to it copies.
	listBytes = 512 << 10
	// orderEdges is how many are held in the order of a field. It is small, since a change drops them.
	orderEdges = 128
	// loggedProps is the size of the largest properties that a change brings into a list. Larger ones wait for a reader.
	loggedProps = 4 << 10
)

// appendKey appends the key of the entry that a query needs first.
func appendKey(b []byte, q *lookup.Query) []byte {
	b = layout.AppendKey(b, q.ID, q.List)
	switch {
	case q.Ordered() && q.Oldest:
		return append(append(b, descendingMark...), q.Order.View()...)
	case q.Ordered():
		return append(append(b, ascendingMark...), q.Order.View()...)
	case len(q.Where) > 0:
		return append(append(b, viewMark...), q.Where[0].View()...)
	}
	return b
}

// fillQuery returns the query that reads that entry. It leaves out large properties.
func (c *Cache) fillQuery(q *lookup.Query) lookup.Query {
	f := lookup.Query{Kind: lookup.Range, ID: q.ID, List: q.List, Window: list.Newest(c.listEdges), Where: q.Where, Order: q.Order}
	if q.Kind == lookup.Vertex {
		f.Kind = lookup.Vertex
		return f
	}
	f.Detail = list.Detail{Brief: true, MaxBytes: listBytes}
	if q.Ordered() {
		f.Limit, f.Oldest = orderEdges, q.Oldest
	}
	return f
}

func (c *Cache) entryOf(q *lookup.Query, a lookup.Answer) string {
	switch {
	case q.Kind == lookup.Vertex:
		return vertexEntry(a.Version, a.Vertex)
	case q.Kind == lookup.Get:
		return edgeEntry(a.Version, a.Edges)
	case q.Counted:
		return string(recentOf(q, a))
	case q.Ordered():
		return string(list.NewPrefix(a.Version, a.Count, a.Edges, orderEdges, len(a.Edges)))
	}
	return string(list.NewPrefix(a.Version, a.Count, a.Edges, c.listEdges, listBytes))
}

func versionOf(entry string) uint64 { return enc.Uint64(entry) }

func vertexEntry(version uint64, v layout.Vertex) string {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 20+len(v.Props)), version)
	b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, v.Label), uint64(v.Created))
	return enc.Freeze(append(b, v.Props...))
}

func vertexOf(entry string) layout.Vertex {
	return layout.Vertex{Label: enc.Uint32(entry[8:]), Created: int64(enc.Uint64(entry[12:])), Props: entry[20:]}
}

func edgeEntry(version uint64, edge list.Edges) string {
	return enc.Freeze(append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(edge)), version), edge...))
}

func edgeOf(entry string) list.Edges { return list.Edges(entry[8:]) }
