// Package scan lists a graph's ids and edges in pages, for the traversals that do not start from given ids.
//
// A scan holds no connection or snapshot between its pages. Outside a transaction, it gives whatever is there throughout,
// and perhaps what comes or goes meanwhile. In one, it has the transaction's writes as they were when it began, and the
// commit fails if another has changed what it passed.
package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/txn"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Scanner begins scans. Each goes by a schema that its caller gives.
type Scanner struct {
	parts *partition.Set
	tx    *txn.Txn // nil outside one
	last  *atomic.Pointer[decoded]
}

// decoded is a schema as it was last read, which saves decoding it for each page.
type decoded struct {
	data string
	set  *types.Set
}

// New returns the Scanner of a graph.
func New(parts *partition.Set) Scanner {
	return Scanner{parts: parts, last: new(atomic.Pointer[decoded])}
}

// In returns s within a transaction.
func (s Scanner) In(tx *txn.Txn) Scanner {
	s.tx = tx
	return s
}

// Page is a part of a scan. It may be empty, and yet not the last.
type Page[T any] struct {
	Items []T
	// Passed counts the vertices that were read, and gave no item.
	Passed int
	More   bool
}

// Pager reads the next page, of about n items. It is not called again after the last, or after an error.
type Pager[T any] func(ctx context.Context, n int) (Page[T], error)

// errSchemaChanged is marked as a lack, so that whoever meets it gets the new schema.
var errSchemaChanged = types.Lacks(fault.Conflict.Errorf("a type or an index changed during the scan: run the traversal again"))

// checked reads the first database with its schema, and fails if rows no longer mean what they did under set.
type checked struct {
	Scanner
	set *types.Set
	// index, unless 0, is the number of one that must still be there.
	index uint32
}

func (c checked) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := c.parts.First.DB.Read(ctx, append(slices.Clip(queries), layout.HeaderOf(types.Row))...)
	if err != nil {
		return nil, err
	}
	now := c.last.Load()
	if data := results[len(queries)].Header.Data; now == nil || now.data != data {
		set, err := types.Decode(data)
		if err != nil {
			return nil, err
		}
		now = &decoded{data, set}
		c.last.Store(now)
	}
	if now.set.Restored != c.set.Restored || now.set.Renumbered != c.set.Renumbered || c.index != 0 && !hasIndex(now.set, c.index) {
		return nil, errSchemaChanged
	}
	return results[:len(queries)], nil
}

func hasIndex(set *types.Set, number uint32) bool {
	return slices.ContainsFunc(set.Labels, func(l types.Label) bool {
		return slices.ContainsFunc(l.Indexes, func(x types.Index) bool { return x.ID == number })
	})
}

// Stored returns a source that reads all the databases as they are now, outside any transaction.
func (s Scanner) Stored(set *types.Set) lookup.Source { return s.source(set, s.parts.Rows(set)) }

func (s Scanner) source(set *types.Set, rows layout.Reader) lookup.Source {
	schema := func(context.Context) (*types.View, error) { return set.Fixed(), nil }
	return lookup.Unexpired{Source: lookup.Storage{Reader: rows}, Schema: schema, Clock: s.parts.Clock}
}
