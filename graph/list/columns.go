package list

import (
	"encoding/binary"
	"math"

	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
)

// The first byte of a list's column says what it is. The others below 6 are format 1's. An edge only ever
// moves to a later column, from the header or from those, so that a scan in several steps misses none.
const (
	tombstone  = 3 // peer -> when it was deleted, and until when that is remembered
	byTime     = 6 // a tree of time and peer -> the rest of the edge
	byPeer     = 7 // a tree of peer -> time
	byValue    = 8 // for each filter, a tree of value, time and peer -> the rest of the edge
	largeProps = 9 // peer -> properties
)

var (
	// The leaves of a tree of edges are the list's blocks.
	edgeShape = btree.Shape{Bytes: 4096, Entries: 51, Children: 64}
	// Peers come in any order, so their tree is buffered. Its nodes are small, as the binary log has each one that changes twice.
	peerShape = btree.Shape{Bytes: 4096, Entries: 112, Children: 24, BufferBytes: 1024}
)

// pastPeers sorts after every peer, since the byte ff is not UTF-8.
const pastPeers = "\xff"

// newestFirst maps times to numbers in the opposite order, and back.
func newestFirst(n uint64) uint64 { return n ^ math.MaxInt64 }

// placeKey returns the key of the edge at p, among those with a prefix. They sort as places do.
func placeKey(prefix string, p Place) string {
	b := append(make([]byte, 0, len(prefix)+8+len(p.Peer)), prefix...)
	return enc.Freeze(append(binary.BigEndian.AppendUint64(b, newestFirst(uint64(p.Time))), p.Peer...))
}

// edgeEntry returns an edge as a tree holds it, under the key of a filter's value or else none.
func edgeEntry(valueKey string, e Edge) btree.Entry {
	rest := append(e.appendHistory(make([]byte, 0, 16+len(e.Props))), e.Props...)
	return btree.Entry{Key: placeKey(valueKey, e.Place), Value: enc.Freeze(rest)}
}

// decodeEdgeEntry undoes edgeEntry for an entry without the key of a value.
func decodeEdgeEntry(entry btree.Entry) (e Edge, ok bool) {
	key, rest := enc.NewReader(entry.Key), enc.NewReader(entry.Value)
	e.Time = int64(newestFirst(key.Uint64()))
	e.Peer = key.Rest()
	e.readHistory(&rest)
	e.Props = rest.Rest()
	return e, e.Peer != "" && rest.OK()
}

// decodeValueEntry undoes edgeEntry for an entry of a filter.
func decodeValueEntry(entry btree.Entry) (valueKey string, e Edge, ok bool) {
	valueKey, entry.Key = value.CutKey(entry.Key)
	e, ok = decodeEdgeEntry(entry)
	return valueKey, e, ok && valueKey != ""
}

func peerEntry(p Place) btree.Entry {
	return btree.Entry{Key: p.Peer, Value: enc.Freeze(binary.AppendVarint(nil, p.Time))}
}

func decodePeerEntry(entry btree.Entry) (p Place, ok bool) {
	r := enc.NewReader(entry.Value)
	return Place{Time: r.Varint(), Peer: entry.Key}, r.Done()
}

func propsColumn(peer string) string { return string(rune(largeProps)) + peer }

// Tombstone remembers the delete of an edge. The zero Tombstone is none.
type Tombstone struct {
	Time    int64 // of the delete
	Expires int64
}

func tombstoneColumn(peer string) string { return string(rune(tombstone)) + peer }

func (t Tombstone) encode() string {
	return enc.Freeze(binary.AppendVarint(binary.AppendVarint(nil, t.Time), t.Expires))
}

func decodeTombstone(value string) (t Tombstone, ok bool) {
	r := enc.NewReader(value)
	return Tombstone{r.Varint(), r.Varint()}, r.Done()
}
