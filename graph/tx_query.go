package graph

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/txn"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// This file has what a query language needs of a transaction.

// ErrStaleRead is the conflict of a transaction that may succeed if it is run again.
var ErrStaleRead = txn.ErrStaleRead

// ForQuery comes before any other call. The transaction then tells hold by how many bytes its reads grow or shrink, and
// numbers no Op in its errors. It may read all the tenant's databases, though it still writes in one. What it has read in the
// others is checked just before the commit, and not under its locks.
func (tx *Tx) ForQuery(hold func(ctx context.Context, bytes int) error) { tx.state.ForQuery(hold) }

// NewID is [NewID] for an id that the transaction need not look up.
func (tx *Tx) NewID() string { return tx.state.NewID() }

// Now returns the time of the edges that the transaction adds, in microseconds.
func (tx *Tx) Now() int64 { return tx.state.Now() }

// Check returns now the error that the commit would find in the writes so far.
func (tx *Tx) Check(ctx context.Context) error { return tx.state.Check(ctx) }

// Savepoint returns a function that takes back the writes and the declarations from now on.
func (tx *Tx) Savepoint() (undo func()) { return tx.state.Savepoint() }

// DeclareVertexType adds one that the transaction's schema lacks. It is stored only by a commit that writes.
func (tx *Tx) DeclareVertexType(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return fmt.Errorf("the vertex type %s: %w", fault.Quote(name), err)
	}
	return tx.state.Declare(ctx, func(s *types.Stored, number uint32) { s.Labels = append(s.Labels, types.Label{ID: number, Name: name}) })
}

// DeclareEdgeType is DeclareVertexType for a type of edges that may be parallel.
func (tx *Tx) DeclareEdgeType(ctx context.Context, name string) error {
	t := EdgeType{Multiplicity: "multi"}
	if err := cmp.Or(checkName(name), t.checkReserved(name)); err != nil {
		return fmt.Errorf("the edge type %s: %w", fault.Quote(name), err)
	}
	return tx.state.Declare(ctx, func(s *types.Stored, number uint32) {
		s.Edges = append(s.Edges, types.Edge{ID: number, Name: name, Multiplicity: t.Multiplicity})
	})
}

// maxPrefetch bounds the rows of each round of a Prefetch.
const maxPrefetch = 50_000

// Prefetch reads in a few trips what the transaction is likely to look up one at a time: each vertex by its ID, or by those
// of its Props that are indexed, and the lists of some edge types at those ids. Any field of a Vertex may be empty.
func (tx *Tx) Prefetch(ctx context.Context, likely []Vertex, edgeTypes []string) error {
	view, err := tx.state.Schema(ctx)
	if err != nil {
		return err
	}
	var ids []string
	var entries []kcv.Row
	for _, v := range likely {
		if v.ID != "" {
			ids = append(ids, v.ID)
		}
		if len(entries) < maxPrefetch {
			entries = appendIndexRows(entries, view.Set, v)
		}
	}
	holders, err := tx.state.Prefetch(ctx, entries)
	if err != nil {
		return err
	}
	for _, h := range holders {
		if h.Header.Data != "" {
			ids = append(ids, h.Header.Data)
		}
	}
	return tx.prefetchIDs(ctx, view.Set, ids[:min(len(ids), maxPrefetch)], edgeTypes)
}

func appendIndexRows(rows []kcv.Row, set *types.Set, v Vertex) []kcv.Row {
	for i := 0; v.Props != "" && i < len(set.Labels); i++ {
		label := &set.Labels[i]
		if v.Type != "" && v.Type != label.Name {
			continue
		}
		for _, x := range label.Indexes {
			entries, _ := index.Entries(x, "", layout.Vertex{Label: label.ID, Props: string(v.Props)}) // a write reports too many
			for e := range entries {
				rows = append(rows, e.Row)
			}
		}
	}
	return rows
}

// prefetchIDs reads all the lists of an id without an object, since those say whether it is a vertex.
func (tx *Tx) prefetchIDs(ctx context.Context, set *types.Set, ids, edgeTypes []string) error {
	var rows, lists []kcv.Row
	for _, id := range ids {
		rows = append(rows, layout.Row(id, layout.VertexRow))
	}
	objects, err := tx.state.Prefetch(ctx, rows)
	if err != nil {
		return err
	}
	named := map[uint32]bool{}
	for _, name := range edgeTypes {
		if side, ok := set.FindSide(name); ok {
			named[side.ID] = true
		}
	}
	for i := 0; i < len(ids) && len(lists) < maxPrefetch; i++ {
		for j := range set.Edges {
			if t := set.Edges[j].ID; named[t] || objects[i].Header.Data == "" {
				lists = append(lists, layout.Row(ids[i], layout.Out(t)), layout.Row(ids[i], layout.In(t)))
			}
		}
	}
	_, err = tx.state.Prefetch(ctx, lists)
	return err
}
