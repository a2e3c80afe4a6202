// Package layout says how vertices and edges lie in kcv rows and in log records.
// docs/formats.md describes the same for people.
package layout

import (
	"context"
	"encoding/binary"
	"math"
	"strings"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// The stores of a tenant, beside its log.
const (
	EdgeStore  = "edgestore"
	IndexStore = "graphindex"
	SystemRows = "system_properties"
)

// Reader reads rows: a database, a snapshot of one, or a transaction.
type Reader interface {
	Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error)
}

// List tells apart the rows of one id: the vertex itself, and a list for each edge
// type and direction.
type List uint32

// VertexRow is the List of the vertex's own row.
const VertexRow List = 0

// The low bits of a List. The rest is the number of its edge type, from 1.
const (
	incoming = 1 << iota
	parked
	typeShift = iota
)

// Out returns the list of the edges of a type that leave an id.
func Out(edgeType uint32) List { return List(edgeType << typeShift) }

// In returns the list of the edges of a type that reach an id.
func In(edgeType uint32) List { return Out(edgeType) | incoming }

// Type returns the number of the list's edge type.
func (l List) Type() uint32 { return uint32(l >> typeShift) }

// Incoming reports whether the list's edges reach its id.
func (l List) Incoming() bool { return l&incoming != 0 }

// Park returns the list, which no reader sees, where l's edges wait while an end is hidden.
func (l List) Park() List { return l | parked }

// Parked reports whether l is such a list.
func (l List) Parked() bool { return l&parked != 0 }

// AppendKey appends the key of a row. An id holds no NUL, so all the rows of one id
// are neighbours, and no other row lies among them.
func AppendKey(b []byte, id string, l List) []byte {
	return binary.AppendUvarint(append(append(b, id...), 0), uint64(l))
}

// Row returns the row of a vertex or a list.
func Row(id string, l List) kcv.Row {
	return kcv.Row{Store: EdgeStore, Key: enc.Freeze(AppendKey(make([]byte, 0, len(id)+3), id, l))}
}

// SplitKey undoes AppendKey.
func SplitKey(key string) (id string, l List, ok bool) {
	id, rest, _ := strings.Cut(key, "\x00")
	r := enc.NewReader(rest)
	n := r.Uvarint()
	return id, List(n), r.Done() && id != "" && n <= math.MaxUint32
}

// The first byte of a list's column says what it is. ByTime comes first, so that
// one slice reads the header and the newest edges.
const (
	ByTime    = 1 // time and peer -> the rest of the edge
	ByPeer    = 2 // peer -> time
	Tombstone = 3 // peer -> when it was deleted, and until when that is remembered
	ByValue   = 4 // filter, value, time and peer -> the packed edge
	Counter   = 5 // filter and value -> the number of such ByValue columns
)

// newestFirst maps times to numbers in the opposite order, and back.
func newestFirst(n uint64) uint64 { return n ^ math.MaxInt64 }

// TimePrefix starts every ByTime column.
const TimePrefix = string(rune(ByTime))

// Column returns the column of the edge at p, among those with a prefix. They sort as places do.
func Column(prefix string, p Place) string {
	b := append(make([]byte, 0, len(prefix)+8+len(p.Peer)), prefix...)
	return enc.Freeze(append(binary.BigEndian.AppendUint64(b, newestFirst(uint64(p.Time))), p.Peer...))
}

// TimeColumn returns the ByTime column of the edge at p.
func TimeColumn(p Place) string { return Column(TimePrefix, p) }

// View names the edges of a list that have one value in a filter: the filter's number, then
// the value's key. Without a key it is the prefix of all the filter's views.
type View string

// NewView returns the View of a filter and a value's key.
func NewView(filter uint32, key string) View {
	return View(enc.Freeze(append(binary.AppendUvarint(nil, uint64(filter)), key...)))
}

// Filter returns the number of v's filter.
func (v View) Filter() uint32 {
	r := enc.NewReader(string(v))
	return uint32(r.Uvarint())
}

// Prefix returns the start of v's ByValue columns.
func (v View) Prefix() string { return string(rune(ByValue)) + string(v) }

// Counter returns v's Counter column.
func (v View) Counter() string { return string(rune(Counter)) + string(v) }

// EncodeCount returns the value of a Counter column.
func EncodeCount(n uint64) string { return enc.Freeze(binary.AppendUvarint(nil, n)) }

// DecodeCount undoes EncodeCount. A missing column counts 0.
func DecodeCount(value string) uint64 {
	r := enc.NewReader(value)
	return r.Uvarint()
}

// PeerColumn returns the column that holds the time of the edge to peer.
func PeerColumn(peer string) string { return string(rune(ByPeer)) + peer }

// TombstoneColumn returns the column that remembers a delete of the edge to peer.
func TombstoneColumn(peer string) string { return string(rune(Tombstone)) + peer }

// TimeEntry returns the ByTime column of e.
func TimeEntry(e Edge) kcv.Entry {
	return kcv.Entry{Column: TimeColumn(e.Place), Value: enc.Freeze(append(e.appendHistory(nil), e.Props...))}
}

// DecodeTimeEntry undoes TimeEntry.
func DecodeTimeEntry(entry kcv.Entry) (e Edge, ok bool) {
	column, value := enc.NewReader(entry.Column), enc.NewReader(entry.Value)
	kind := column.Byte()
	e.Time = int64(newestFirst(column.Uint64()))
	e.Peer = column.Rest()
	e.readHistory(&value)
	e.Props = value.Rest()
	return e, kind == ByTime && e.Peer != "" && value.OK()
}

// PeerEntry returns the ByPeer column of the edge at p.
func PeerEntry(p Place) kcv.Entry {
	return kcv.Entry{Column: PeerColumn(p.Peer), Value: enc.Freeze(binary.BigEndian.AppendUint64(nil, uint64(p.Time)))}
}

// DecodePeerEntry undoes PeerEntry.
func DecodePeerEntry(entry kcv.Entry) (p Place, ok bool) {
	column, value := enc.NewReader(entry.Column), enc.NewReader(entry.Value)
	kind := column.Byte()
	p = Place{Time: int64(value.Uint64()), Peer: column.Rest()}
	return p, kind == ByPeer && p.Peer != "" && value.Done()
}

// Grave is the value of a Tombstone column. The zero Grave is none.
type Grave struct {
	Time    int64 // of the delete
	Expires int64
}

// Encode returns the stored form of g.
func (g Grave) Encode() string {
	return enc.Freeze(binary.AppendVarint(binary.AppendVarint(nil, g.Time), g.Expires))
}

// DecodeGrave undoes Encode.
func DecodeGrave(value string) (g Grave, ok bool) {
	r := enc.NewReader(value)
	return Grave{r.Varint(), r.Varint()}, r.Done()
}
