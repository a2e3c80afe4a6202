// Package index says where an index of vertices holds each vertex.
//
// The rows of an index start with its number:
//
//	row               column       value
//	number, hash      (header)     id      unique: locking the row decides who gets the value
//	number, hash      id           id      neither unique nor ordered
//	number            values, id   id      ordered
//	number of a type  id           empty   every vertex of that type
//
// Types and indexes share one series of numbers, so their rows never meet.
package index

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// OrderedBytes is how much of the values an ordered index sorts by.
	OrderedBytes = 700
	// maxEntries bounds the combinations that arrays give one vertex in one index.
	maxEntries    = 10_000
	maxEntryBytes = 4 << 20
)

// Entry is where an index holds a vertex. An empty Column is the header.
type Entry struct {
	Row    kcv.Row
	Column string
}

// OrderedRow returns the one row of an ordered index.
func OrderedRow(id uint32) kcv.Row {
	return kcv.Row{Store: layout.IndexStore, Key: string(binary.AppendUvarint(nil, uint64(id)))}
}

// TypeRow returns the row that has a column for each vertex of a type, hidden or not.
func TypeRow(label uint32) kcv.Row { return OrderedRow(label) }

// HashedRow returns the row of an index that holds the vertices with some values, given their keys.
func HashedRow(id uint32, keys string) kcv.Row {
	row := OrderedRow(id)
	hash := sha256.Sum256([]byte(keys))
	row.Key += string(hash[:20])
	return row
}

// Keys returns the range of the keys of an index's rows. No number is the start of another.
func Keys(id uint32) (start, end string) {
	start = OrderedRow(id).Key
	return start, start + strings.Repeat("\xff", sha256.Size)
}

// Truncate returns as much of the keys of some values as an ordered index holds.
func Truncate(keys string) string { return keys[:min(len(keys), OrderedBytes)] }

// Entries returns those of a vertex in an index. A missing vertex has none.
func Entries(x types.Index, id string, v layout.Vertex) (map[Entry]bool, error) {
	if v.Label == 0 {
		return nil, nil
	}
	fields := value.Parse(v.Props)
	combinations := [][]string{nil}
	for _, field := range x.On {
		keys := value.Keys(fields.Get(field))
		if x.FoldCase {
			for i := range keys {
				keys[i] = value.FoldKey(keys[i])
			}
			slices.Sort(keys)
			keys = slices.Compact(keys)
		}
		if len(combinations)*len(keys) > maxEntries {
			return nil, fault.TooLarge.Errorf("the arrays of %s give the index %s more than the limit of %d entries",
				fault.Quote(id), x.Name, maxEntries)
		}
		var longer [][]string
		for _, c := range combinations {
			for _, key := range keys {
				longer = append(longer, append(slices.Clip(c), key))
			}
		}
		combinations = longer
	}
	entries := make(map[Entry]bool, len(combinations))
	size := 0
	for _, c := range combinations {
		keys := strings.Join(c, "")
		size += len(keys)
		if size > maxEntryBytes {
			return nil, fault.TooLarge.Errorf("the arrays of %s give the index %s more than the limit of %d MiB of values",
				fault.Quote(id), x.Name, maxEntryBytes>>20)
		}
		if x.Ordered {
			entries[Entry{OrderedRow(x.ID), Truncate(keys) + id}] = true
		}
		switch {
		case slices.Contains(c, value.Null):
		case x.Unique:
			entries[Entry{Row: HashedRow(x.ID, keys)}] = true
		case !x.Ordered:
			entries[Entry{HashedRow(x.ID, keys), id}] = true
		}
	}
	return entries, nil
}
