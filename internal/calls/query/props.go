package query

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Lists are read without their large properties. Only the edges of the reply get theirs, at the end.

// chosen is an edge of a reply, with the list that it is from.
type chosen struct {
	list.Edge
	from     *lookup.Query
	id, name string // of the list, and of its type as the caller gave it
}

// assocsOf returns edges with all their properties. It leaves out one that has left its place in its list meanwhile.
func assocsOf(ctx context.Context, source lookup.Source, edges []chosen) (assocs []tao.Assoc, _ error) {
	type row struct {
		from *lookup.Query
		id   string
	}
	var queries []lookup.Query
	asked := map[row]int{}
	for _, e := range edges {
		if !e.HasStub() {
			continue
		}
		i, ok := asked[row{e.from, e.id}]
		if !ok {
			i = len(queries)
			asked[row{e.from, e.id}] = i
			queries = append(queries, lookup.Query{Kind: lookup.Get, ID: e.id, List: e.from.List, Multi: e.from.Multi, Window: list.Newest(0)})
		}
		queries[i].Peers = append(queries[i].Peers, e.Peer)
	}
	whole := make([]map[list.Place]list.Edge, len(queries))
	if len(queries) > 0 {
		answers := make([]lookup.Answer, len(queries))
		if err := source.Read(ctx, queries, answers); err != nil {
			return nil, err
		}
		for i, a := range answers {
			whole[i] = map[list.Place]list.Edge{}
			for e := range a.Edges.All() {
				whole[i][e.Place] = e
			}
		}
	}
	assocs = slices.Grow(assocs, len(edges))
	for _, e := range edges {
		if e.HasStub() {
			now, there := whole[asked[row{e.from, e.id}]][e.Place]
			if !there || slices.ContainsFunc(e.from.Where, func(f list.Filter) bool { return f.KeyOf(now) != f.Key }) {
				continue
			}
			e.Edge = now
		}
		assocs = append(assocs, tao.Assoc{})
		op.SetAssoc(&assocs[len(assocs)-1], e.id, e.name, &e.Edge)
	}
	return assocs, nil
}
