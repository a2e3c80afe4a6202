package walk

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
)

// frontier is a search from one end of a path.
type frontier struct {
	hop     Hop
	parents map[string]string // empty for the end itself
	// walkers are on the ids that were reached last. Each carries its id in its sack, and so through the next hop.
	walkers []traverse.Traverser
	cost    int64 // of the next hop; 0 until it is known
}

func newFrontier(end string) *frontier {
	v := &traverse.Vertex{ID: end}
	return &frontier{parents: map[string]string{end: ""}, walkers: []traverse.Traverser{{Value: v, Bulk: 1, Sack: v}}}
}

// ShortestPath returns the ids along a path with the fewest edges, both ends included, or none if there is
// no path within maxDepth, unless that is 0. It searches from whichever end has fewer edges to read.
func ShortestPath(s *traverse.Scope, from, to string, h Hop, maxDepth int) (path []string, err error) {
	s.Lazy = true // so that no edge past the meeting is paid for
	ahead, back := newFrontier(from), newFrontier(to)
	ahead.hop = h
	// The other end's lists do not hold one-way edges, and have other edges as their newest.
	if h.PerList == 0 && !slices.ContainsFunc(h.sides, func(s types.Side) bool { return s.OneWay }) {
		var opposite []types.Side
		for _, side := range h.sides {
			opposite = append(opposite, side.Opposite())
		}
		back.hop = h.along(opposite)
	}
	meeting := ""
	if from == to {
		meeting = from
	} else if direct, err := h.adjacent(s, from, to); err != nil {
		return nil, err
	} else if direct {
		return []string{from, to}, nil
	}
	for depth := 0; meeting == "" && len(ahead.walkers) > 0 && len(back.walkers) > 0 && (maxDepth == 0 || depth < maxDepth); depth++ {
		near, far := ahead, back
		if back.hop.sides != nil {
			if err := cmp.Or(ahead.estimate(s), back.estimate(s)); err != nil {
				return nil, err
			}
			if back.cost < ahead.cost {
				near, far = back, ahead
			}
		}
		if meeting, err = near.advance(s, far); err != nil {
			return nil, err
		}
	}
	for id := meeting; id != ""; id = ahead.parents[id] {
		path = append(path, id)
	}
	slices.Reverse(path)
	for id := back.parents[meeting]; id != ""; id = back.parents[id] {
		path = append(path, id)
	}
	return path, nil
}

// adjacent reports whether a lookup finds an edge of h between two ids. It cannot tell if one is among the newest.
func (h Hop) adjacent(s *traverse.Scope, from, to string) (bool, error) {
	if h.PerList > 0 {
		return false, nil
	}
	queries := make([]lookup.Query, len(h.sides))
	for i, side := range h.sides {
		queries[i] = h.Query(lookup.Get, from, traverse.List{Side: side})
		queries[i].Peers = []string{to}
		queries[i].Limit = 1 // of parallel edges: the search will find another that matches
	}
	answers := make([]lookup.Answer, len(queries))
	if err := s.Read(queries, answers); err != nil {
		return false, err
	}
	for _, a := range answers {
		for e := range a.Edges.All() {
			if h.Match == nil || h.Match(e) {
				return true, nil
			}
		}
	}
	return false, nil
}

func (f *frontier) estimate(s *traverse.Scope) error {
	if f.cost > 0 {
		return nil
	}
	degrees, err := f.hop.Degrees(s, f.walkers)
	for _, n := range degrees {
		f.cost += n
	}
	return err
}

// advance takes one hop, but stops at the first id that the other frontier has reached too, and returns that.
func (f *frontier) advance(s *traverse.Scope, other *frontier) (meeting string, _ error) {
	reached := f.hop.Open(s, all(f.walkers))
	f.walkers, f.cost = nil, 0
	for {
		batch, err := reached(traverse.Batch)
		if err != nil || len(batch) == 0 {
			return "", err
		}
		for _, t := range batch {
			id := idOf(t)
			if _, seen := f.parents[id]; seen {
				continue
			}
			f.parents[id] = t.Sack.(*traverse.Vertex).ID
			if _, met := other.parents[id]; met {
				return id, nil
			}
			t.Sack = t.Value
			f.walkers = append(f.walkers, t)
			if err := s.Hold(traverse.EntryBytes + traverse.TraverserBytes + s.Size(t.Value)); err != nil {
				return "", err
			}
		}
	}
}
