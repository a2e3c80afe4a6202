package query

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
)

// Lists are scanned without their large properties. Only the edges of the reply get theirs, at the end.

// withProps returns items with all their properties, in place. It leaves out one that has left its place in its list meanwhile.
func (r *reader) withProps(ctx context.Context, items []item) ([]item, error) {
	if !slices.ContainsFunc(items, func(it item) bool { return it.HasStub() }) {
		return items, nil
	}
	type row struct {
		origin *origin
		id     string
	}
	queries := r.start(len(items))[:0]
	asked := map[row]int{}
	for _, it := range items {
		if !it.HasStub() {
			continue
		}
		i, ok := asked[row{it.origin, it.from}]
		if !ok {
			i = len(queries)
			asked[row{it.origin, it.from}] = i
			l := &it.origin.query
			queries = append(queries, lookup.Query{Kind: lookup.Get, ID: it.from, List: l.List, Multi: l.Multi, Window: list.Newest(0)})
		}
		queries[i].Peers = append(queries[i].Peers, it.Peer)
	}
	answers, err := r.read(ctx, queries)
	if err != nil {
		return nil, err
	}
	whole := make([]map[list.Place]list.Edge, len(answers))
	for i, a := range answers {
		whole[i] = map[list.Place]list.Edge{}
		for e := range a.Edges.All() {
			whole[i][e.Place] = e
		}
	}
	gone := make([]bool, len(items))
	for i := range items {
		if it := &items[i]; it.HasStub() {
			now, there := whole[asked[row{it.origin, it.from}]][it.Place]
			it.Edge, gone[i] = now, !there || !it.origin.query.Admits(now)
		}
	}
	return without(items, gone), nil
}
