package scan

import (
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/valid"
)

// VerticesByID gives those of some ids that have an object or an edge, in the order given.
func VerticesByID(_ *plan.Compiler, s *traverse.Scope, ids []string) Elements {
	return paged(s, func(want int) (page gtype.List, more bool, _ error) {
		var vertices []*gtype.Vertex
		for ; len(ids) > 0 && len(vertices) < s.BatchSize(want); ids = ids[1:] {
			if valid.ID("id", ids[0]) == nil {
				vertices = append(vertices, &gtype.Vertex{ID: ids[0]})
			}
		}
		exists, err := Exist(s, vertices)
		for i := range exists {
			if exists[i] {
				page = append(page, vertices[i])
			}
		}
		return page, len(ids) > 0, err
	})
}

// everyList counts all the edges that are stored at an id.
var everyList = &traverse.Hop{High: list.NoHigh, Low: list.NoLow, Lists: func(set *types.Set) (lists []traverse.List, _ error) {
	for i := range set.Edges {
		e := &set.Edges[i]
		lists = append(lists, traverse.List{Side: types.Side{Edge: e}})
		if !e.OneWay && !e.Symmetric {
			lists = append(lists, traverse.List{Side: types.Side{Edge: e}, Inward: true})
		}
	}
	return lists, nil
}}

// Exist reports for each vertex whether it has an object or an edge.
func Exist(s *traverse.Scope, vertices []*gtype.Vertex) ([]bool, error) {
	if err := s.LoadVertices(vertices); err != nil {
		return nil, err
	}
	exists := make([]bool, len(vertices))
	var bare []traverse.Traverser
	for i, v := range vertices {
		o, err := s.Object(v)
		if err != nil {
			return nil, err
		}
		if exists[i] = o.Label != nil; !exists[i] {
			bare = append(bare, traverse.Traverser{Value: v})
		}
	}
	degrees, err := everyList.Degrees(s, bare)
	for i := 0; len(degrees) > 0; i++ {
		if !exists[i] {
			exists[i], degrees = degrees[0] > 0, degrees[1:]
		}
	}
	return exists, err
}

// EdgesByID gives those of some ids that exist, in the order given. Each is one lookup.
func EdgesByID(s *traverse.Scope, ids []string) Elements {
	return paged(s, func(int) (page gtype.List, more bool, _ error) {
		if len(ids) == 0 {
			return nil, false, nil
		}
		id := ids[0]
		ids = ids[1:]
		from, label, to, _, ok := traverse.ParseEdgeID(id)
		if !ok {
			return nil, true, nil
		}
		edges, err := Between(s, from, to, label)
		for _, e := range edges {
			if e.ID() == id {
				page = append(page, e)
			}
		}
		return page, true, err
	})
}

// Between returns the edges from one id to another that have a label, or any label if that is empty. It looks them up.
func Between(s *traverse.Scope, from, to, label string) (edges []*gtype.Edge, err error) {
	if valid.ID("from", from) != nil || valid.ID("to", to) != nil {
		return nil, nil
	}
	var sides []types.Side
	err = s.UseSchema(func(set *types.Set) error {
		for i := 0; label == "" && i < len(set.Edges); i++ {
			sides = append(sides, types.Side{Edge: &set.Edges[i]})
		}
		if side, found := set.FindSide(label); found {
			sides = append(sides, side)
		}
		return nil
	})
	for _, side := range sides {
		l := traverse.List{Side: side}
		q := everyList.Query(lookup.Get, from, l)
		q.Peers, q.Brief = []string{to}, false
		a, err := s.One(q)
		if err != nil {
			return nil, err
		}
		for e := range a.Edges.All() {
			edges = append(edges, traverse.NewEdge(from, l, e))
		}
	}
	return edges, err
}
