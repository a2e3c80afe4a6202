// Package walk has what graph.Traversal and the search for a shortest path add to the engine in the package traverse.
//
// Each step of a graph.Traversal is defined on all the walkers before it. The engine's steps stream, so where the
// difference could show, a step here first gathers its input.
package walk

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
)

func idOf(t traverse.Traverser) string { return t.Value.(*traverse.Vertex).ID }

func idsOf(walkers []traverse.Traverser) []string {
	ids := make([]string, len(walkers))
	for i, t := range walkers {
		ids[i] = idOf(t)
	}
	return ids
}

// distinct returns the walkers' ids once each.
func distinct(walkers []traverse.Traverser) []string {
	return slices.Compact(slices.Sorted(slices.Values(idsOf(walkers))))
}

// Start returns a walker on each of some ids.
func Start(s *traverse.Scope, ids []string) traverse.Stream {
	walkers := make([]traverse.Traverser, len(ids))
	for i, id := range ids {
		walkers[i] = s.Start(&traverse.Vertex{ID: id})
	}
	return s.Of(walkers...)
}

// Gather takes all its input before it gives any, and merges none.
func Gather(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		walkers, err := s.Collect(in)
		return s.Of(walkers...), err
	})
}

// Repeat takes a step so many times or, for 0, until no walker is left. With emit, it keeps the walkers of every round.
func Repeat(body traverse.Step, times int, emit bool) traverse.Step {
	r := traverse.Repeat{Body: body, Whole: true, Unmerged: true}
	if times > 0 {
		r.Until = traverse.Times(times)
	}
	if emit {
		r.Emit = traverse.Always
	}
	return traverse.Chain(r.Open, Gather)
}

// SimplePath drops the walkers that have been on their id before. The run must record paths.
func SimplePath() traverse.Step {
	return traverse.Filter(func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) {
		id := idOf(*t)
		for p := t.Path.Before; p != nil; p = p.Before {
			if p.Value.(*traverse.Vertex).ID == id {
				return false, nil
			}
		}
		return true, nil
	})
}

// Set is the ids that a traversal has remembered under one name.
type Set map[string]bool

// Remember adds the walkers' ids.
func (ids Set) Remember() traverse.Step {
	add := traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		id := idOf(*t)
		if ids[id] {
			return true, nil
		}
		ids[id] = true
		return true, s.Lasting().Hold(traverse.EntryBytes + len(id))
	})
	return traverse.Chain(Gather, add, Gather)
}

// Except drops the walkers on them.
func (ids Set) Except() traverse.Step {
	return traverse.Filter(func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) { return !ids[idOf(*t)], nil })
}

// ExceptList drops the walkers on ids that a list leads to. It asks only about the walkers' ids, which
// their hops have paid for, so the list may be of any length.
func ExceptList(set *types.Set, from, edgeType string) (traverse.Step, error) {
	var q lookup.Query
	err := q.Set(set, lookup.Get, from, edgeType, "", "")
	q.Limit, q.Brief = 1, true // one of parallel edges will do
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		q.Peers = distinct(batch)
		a, err := s.One(q)
		listed := Set{}
		for e := range a.Edges.All() {
			id, _ := list.SplitPeer(e.Peer)
			listed[id] = true
		}
		return slices.DeleteFunc(batch, func(t traverse.Traverser) bool { return listed[idOf(t)] }), err
	}), err
}

// Has keeps the walkers on stored vertices of a type, unless that is empty, whose properties match.
func Has(set *types.Set, vertexType, whereText string) (traverse.Step, error) {
	where, err := value.ParseWhere(whereText)
	label := &types.Label{}
	if vertexType != "" && err == nil {
		label, err = set.Label(vertexType)
	}
	load := traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		return batch, s.Load(batch)
	})
	return traverse.Chain(load, traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		o, err := s.Object(t.Value.(*traverse.Vertex))
		return err == nil && o.Label != nil && o.Label.ID == cmp.Or(label.ID, o.Label.ID) && where.Match(o.Props), err
	})), err
}
