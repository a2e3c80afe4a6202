package graph

import (
	"context"

	"github.com/taograph/taograph/graph/internal/find"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
)

// Find asks for the vertices of a type by their properties.
type Find struct {
	Type string `json:"type"`
	// Where maps each field to a value, or to an object of gt, gte, lt, lte, prefix, ne and in:
	// {"city": {"in": ["Oslo", "Bergen"]}, "age": {"gte": 18}}. null matches a missing field. An array matches
	// if one of its elements does, and none is the value of ne. An index must serve some of it; the rest is
	// tested on each vertex. Case is ignored in the fields of an index with FoldCase.
	Where Props `json:"where,omitzero"`
	// OrderBy names a field of an ordered index, all of whose earlier fields Where fixes. Without it,
	// the order is that of whichever index is used.
	OrderBy    string `json:"order_by,omitzero"`
	Descending bool   `json:"descending,omitzero"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// Scan reads every vertex of the type, in the order of ids, if no index serves. Without it that is an error.
	Scan bool `json:"scan,omitzero"`
}

// Found is a page of vertices.
type Found struct {
	Vertices []Vertex `json:"objects"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor"`
}

// Find returns a page of vertices as they are at one moment.
func (g *Graph) Find(ctx context.Context, f Find) (Found, error) {
	take := g.parts.First.DB.BriefSnapshot // so that no export or backup holds it up
	if f.Scan {
		take = g.parts.First.DB.Snapshot
	}
	v, err := snapshot.OfFirst(ctx, take)
	if err != nil {
		return Found{}, err
	}
	defer v.Close()
	return f.run(ctx, v.Schema, v, &v, g.now())
}

// Find is [Graph.Find] within the transaction, where it cannot scan.
func (tx *Tx) Find(ctx context.Context, f Find) (Found, error) {
	v, err := tx.state.Schema(ctx)
	if err != nil {
		return Found{}, err
	}
	return f.run(ctx, v.Set, tx.state, nil, tx.g.now())
}

func (f Find) run(ctx context.Context, set *types.Set, rows layout.Reader, v *snapshot.View, now int64) (Found, error) {
	q := find.Query{
		Type: f.Type, Where: string(f.Where), OrderBy: f.OrderBy, Descending: f.Descending, Limit: f.Limit, Cursor: f.Cursor, Scan: f.Scan,
		Now: now,
	}
	var vertices []Vertex
	next, err := q.Run(ctx, set, rows, v, func(m find.Match) {
		vertices = append(vertices, Vertex{ID: m.ID, Type: f.Type, Props: plainProps(m.Vertex.Props), Version: m.Version})
	})
	if err != nil {
		return Found{}, err
	}
	return Found{vertices, next}, nil
}

// Span is a run of the entries of an index on text. It has these fields:
//
//	Values []string  fixes the first fields of the index: all of them, unless it is ordered
//	Prefix string    unless empty, is how the next field starts. With Values, it is at most 600 bytes
//	After  string    is the Place of the entry past which to start
//	Limit  int       is 100 if zero, and at most 6,000
type Span = find.Span

// Entry is a vertex in an index. A field that holds an array gives it several. It has these fields:
//
//	ID    string  of the vertex
//	Value string  the text in the first field that the span leaves open, as far as the index holds it
//	Place string  for a later span's After
type Entry = find.Entry

// Seek returns the entries in each span of one index, in a few batched reads. Unlike [Graph.Find],
// it reads no vertex, unless the type has a TTL. An index with FoldCase folds the text of a span, and gives folded values.
func (g *Graph) Seek(ctx context.Context, vertexType, index string, spans ...Span) (entries [][]Entry, err error) {
	first := g.parts.First
	for {
		view := first.Schema.View()
		err = view.Use(ctx, func(set *types.Set) (err error) {
			entries, err = find.Seek(ctx, set, types.Checked{Current: first.Schema, From: first.DB}, g.now(), vertexType, index, spans)
			return err
		})
		if first.Schema.Get().Renumbered <= view.Renumbered { // or the name may have come to mean another type
			return entries, err
		}
	}
}

// Seek is [Graph.Seek] within the transaction. Any change to an ordered index conflicts with a
// read of it.
func (tx *Tx) Seek(ctx context.Context, vertexType, index string, spans ...Span) ([][]Entry, error) {
	v, err := tx.state.Schema(ctx)
	if err != nil {
		return nil, err
	}
	return find.Seek(ctx, v.Set, tx.state, tx.g.now(), vertexType, index, spans)
}
