package snapshot

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// IDsAtOnce is how many ids to ask about in one read. It is low because each may have a vertex of 1 MiB.
const IDsAtOnce = 32

// OwningLists is the lists, parked or not, of the owning edges that leave an id.
type OwningLists struct {
	// Headers is in the order of keys, in which a list comes before its parked twin.
	Headers []kcv.Cell
	// Short is set if they hold all the edges.
	Short bool
}

// ReadOwningLists returns those of each id.
func ReadOwningLists(ctx context.Context, rows layout.Reader, set *types.Set, ids []string) ([]OwningLists, error) {
	var codes []layout.List
	for _, t := range set.Edges {
		if t.Owns {
			codes = append(codes, layout.Out(t.ID), layout.Out(t.ID).Park())
		}
	}
	slices.SortFunc(codes, func(a, b layout.List) int { return cmp.Compare(layout.Row("", a).Key, layout.Row("", b).Key) })
	var queries []kcv.Query
	for _, id := range ids {
		for _, code := range codes {
			queries = append(queries, layout.HeaderOf(layout.Row(id, code)))
		}
	}
	results, err := rows.Read(ctx, queries...)
	if err != nil {
		return nil, err
	}
	all := make([]OwningLists, len(ids))
	for i := range all {
		all[i].Short = true
	}
	for i, q := range queries {
		data := results[i].Header.Data
		h, err := list.DecodeHeader(q.Key, data)
		if err != nil {
			return nil, err
		}
		lists := &all[i/len(codes)]
		lists.Headers = append(lists.Headers, kcv.Cell{Key: q.Key, Entry: kcv.Entry{Value: data}})
		lists.Short = lists.Short && h.Short()
	}
	return all, nil
}

// OwningEdges returns the edges in a cell of such a list that had not expired at a time.
func OwningEdges(set *types.Set, c kcv.Cell, now int64) (edges []engine.EdgeID, err error) {
	_, err = EachItem(c, func(it Item) bool {
		if t := set.Edge(it.List.Type()); t.OwnsAt(it.Edge.Time, now) {
			id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
			id.Parked = it.List.Parked()
			edges = append(edges, id)
		}
		return true
	})
	return edges, err
}
