package kcv

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// Limits in bytes. Key and column together fill an InnoDB index entry.
const (
	MaxKey    = 1280
	MaxColumn = 1792
	MaxValue  = 4 << 20
)

// Row names a row.
type Row struct {
	Store string
	Key   string // 1 to MaxKey bytes
}

func compareRows(a, b Row) int {
	if a.Store != b.Store {
		return strings.Compare(a.Store, b.Store)
	}
	return strings.Compare(a.Key, b.Key)
}

// Entry is a column with its value.
type Entry struct {
	Column string // 1 to MaxColumn bytes
	Value  string // up to MaxValue bytes
}

// Slice selects the columns in [Start, End) of a row. The zero Slice selects all.
type Slice struct {
	Start   string
	End     string // empty means no upper bound
	Limit   int    // 0 means no limit
	Reverse bool   // the same columns, from the last one down
}

// Column returns the slice of that one column. Column("") selects none, which
// reads just the row's header.
func Column(name string) Slice { return Slice{Start: name, End: name + "\x00"} }

// Single reports whether s was made by [Column], which a back end can serve
// with a point lookup.
func (s Slice) Single() bool {
	return len(s.End) == len(s.Start)+1 && s.End[len(s.Start)] == 0 && strings.HasPrefix(s.End, s.Start)
}

func (s Slice) contains(column string) bool {
	return column >= s.Start && (s.End == "" || column < s.End)
}

// Query is a slice of a row.
type Query struct {
	Row
	Slice
}

// Result answers a Query.
type Result struct {
	Header  Header
	Entries []Entry
}

// Mutation changes one row. Deletions apply before additions, and of two
// additions to one column the later wins.
type Mutation struct {
	Row
	Delete []string
	Put    []Entry
}

// Header is the part of a row that writers lock. It is stored in the column with
// the empty name, so it is read together with the row's first columns.
type Header struct {
	// Version is 0 for a row that was never written. Each commit that changes the
	// row adds at least one.
	Version uint64
	// Data is free for callers of [DB.Write] to use.
	Data string
}

const headerFormat = 1

func (h Header) encode() string {
	b := make([]byte, 0, 1+binary.MaxVarintLen64+len(h.Data))
	b = binary.AppendUvarint(append(b, headerFormat), h.Version)
	return enc.Freeze(append(b, h.Data...))
}

func decodeHeader(row Row, stored string) (Header, error) {
	r := enc.NewReader(stored)
	format, version := r.Byte(), r.Uvarint()
	if format != headerFormat || version == 0 {
		return Header{}, fault.Corrupt.Errorf("the header of row %s in %s is damaged or of a newer format", fault.Quote(row.Key), row.Store)
	}
	return Header{Version: version, Data: r.Rest()}, nil
}

func checkSize(what, s string, least, most int) error {
	switch {
	case len(s) < least:
		return fault.Invalid.Errorf("a %s cannot be empty", what)
	case len(s) > most:
		return fault.TooLarge.Errorf("a %s of %d bytes is past the limit of %d", what, len(s), most)
	}
	return nil
}

func (m Mutation) checkColumns() error {
	for _, column := range m.Delete {
		if err := checkSize("column", column, 1, MaxColumn); err != nil {
			return err
		}
	}
	for _, e := range m.Put {
		if err := cmp.Or(checkSize("column", e.Column, 1, MaxColumn), checkSize("value", e.Value, 0, MaxValue)); err != nil {
			return err
		}
	}
	return nil
}
