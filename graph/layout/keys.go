// Package layout names a graph's stores and rows, and encodes the row of a vertex. What is inside the
// row of a list is the package list's to know. docs/formats.md describes the same for people.
package layout

import (
	"context"
	"encoding/binary"
	"math"
	"strings"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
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

// BatchRows is how many rows to ask a Reader for at once.
const BatchRows = 1000

// HeaderOf returns the query for a row's header alone.
func HeaderOf(row kcv.Row) kcv.Query { return kcv.Query{Row: row, Slice: kcv.Column("")} }

// Unlogged is the note of a change that no reader of the log needs to know about.
const Unlogged = "-"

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

// KeysOf returns the range of keys that holds all the rows of an id.
func KeysOf(id string) (start, end string) { return id + "\x00", id + "\x01" }

// SplitKey undoes AppendKey.
func SplitKey(key string) (id string, l List, ok bool) {
	id, rest, _ := strings.Cut(key, "\x00")
	r := enc.NewReader(rest)
	n := r.Uvarint()
	return id, List(n), r.Done() && id != "" && n <= math.MaxUint32
}

// Damaged returns the error for a row that makes no sense.
func Damaged(key string) error {
	id, _, _ := SplitKey(key)
	return fault.Corrupt.Errorf("a row of %s is damaged or of a newer format: run taograph check", fault.Quote(id))
}
