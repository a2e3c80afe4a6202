package list

import (
	"encoding/binary"
	"math"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// The first byte of a list's column says what it is. byTime comes first, so that
// one slice reads the header and the newest edges.
const (
	byTime    = 1 // time and peer -> the rest of the edge
	byPeer    = 2 // peer -> time
	tombstone = 3 // peer -> when it was deleted, and until when that is remembered
	byValue   = 4 // filter, value, time and peer -> the packed edge
	counter   = 5 // filter and value -> the number of such byValue columns
)

const (
	timePrefix = string(rune(byTime))
	// pastPeers sorts after every peer, since the byte ff is not UTF-8.
	pastPeers = "\xff"
)

// newestFirst maps times to numbers in the opposite order, and back.
func newestFirst(n uint64) uint64 { return n ^ math.MaxInt64 }

// placeColumn returns the column of the edge at p, among those with a prefix. They sort as places do.
func placeColumn(prefix string, p Place) string {
	b := append(make([]byte, 0, len(prefix)+8+len(p.Peer)), prefix...)
	return enc.Freeze(append(binary.BigEndian.AppendUint64(b, newestFirst(uint64(p.Time))), p.Peer...))
}

func timeColumn(p Place) string { return placeColumn(timePrefix, p) }

func timeEntry(e Edge) kcv.Entry {
	return kcv.Entry{Column: timeColumn(e.Place), Value: enc.Freeze(append(e.appendHistory(nil), e.Props...))}
}

func decodeTimeEntry(entry kcv.Entry) (e Edge, ok bool) {
	column, value := enc.NewReader(entry.Column), enc.NewReader(entry.Value)
	kind := column.Byte()
	e.Time = int64(newestFirst(column.Uint64()))
	e.Peer = column.Rest()
	e.readHistory(&value)
	e.Props = value.Rest()
	return e, kind == byTime && e.Peer != "" && value.OK()
}

func peerColumn(peer string) string { return string(rune(byPeer)) + peer }

func peerEntry(p Place) kcv.Entry {
	return kcv.Entry{Column: peerColumn(p.Peer), Value: enc.Freeze(binary.BigEndian.AppendUint64(nil, uint64(p.Time)))}
}

func decodePeerEntry(entry kcv.Entry) (p Place, ok bool) {
	column, value := enc.NewReader(entry.Column), enc.NewReader(entry.Value)
	kind := column.Byte()
	p = Place{Time: int64(value.Uint64()), Peer: column.Rest()}
	return p, kind == byPeer && p.Peer != "" && value.Done()
}

func (v View) prefix() string { return string(rune(byValue)) + string(v) }

func (v View) counterColumn() string { return string(rune(counter)) + string(v) }

func valueEntry(v View, e Edge) kcv.Entry {
	return kcv.Entry{Column: placeColumn(v.prefix(), e.Place), Value: string(e.Packed())}
}

// decodeEdgeEntry reads a byTime or byValue column.
func decodeEdgeEntry(entry kcv.Entry) (Edge, bool) {
	if entry.Column[0] == byTime {
		return decodeTimeEntry(entry)
	}
	d := Edges(entry.Value).Decoder()
	e := d.Next()
	return e, d.Done()
}

func encodeCount(n uint64) string { return enc.Freeze(binary.AppendUvarint(nil, n)) }

// decodeCount reads a counter column. A missing one counts 0.
func decodeCount(value string) uint64 {
	r := enc.NewReader(value)
	return r.Uvarint()
}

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
