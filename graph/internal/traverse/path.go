package traverse

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// frontier is a search from one end of a path.
type frontier struct {
	hop     Hop
	parents map[string]string // empty for the end itself
	ids     []string          // reached last
	cost    uint64            // of the next hop; 0 until it is known
}

// ShortestPath returns the ids along a path with the fewest edges, both ends included, or none if there is
// no path within maxDepth, unless that is 0. It searches from whichever end has fewer edges to read.
func (w *Walk) ShortestPath(ctx context.Context, from, to string, h Hop, maxDepth int) (path []string, err error) {
	ahead := &frontier{hop: h, parents: map[string]string{from: ""}, ids: []string{from}}
	back := &frontier{parents: map[string]string{to: ""}, ids: []string{to}}
	// The other end's lists do not hold one-way edges, and have other edges as their newest.
	if h.newest == 0 && !slices.ContainsFunc(h.sides, func(s types.Side) bool { return s.OneWay }) {
		back.hop = h
		back.hop.sides = nil
		for _, side := range h.sides {
			back.hop.sides = append(back.hop.sides, side.Opposite())
		}
	}
	meeting := ""
	if from == to {
		meeting = from
	} else if direct, err := w.adjacent(ctx, h, from, to); err != nil {
		return nil, err
	} else if direct {
		return []string{from, to}, nil
	}
	for depth := 0; meeting == "" && len(ahead.ids) > 0 && len(back.ids) > 0 && (maxDepth == 0 || depth < maxDepth); depth++ {
		near, far := ahead, back
		if back.hop.sides != nil {
			if err := cmp.Or(ahead.estimate(ctx, w), back.estimate(ctx, w)); err != nil {
				return nil, err
			}
			if back.cost < ahead.cost {
				near, far = back, ahead
			}
		}
		if meeting, err = near.advance(ctx, w, far); err != nil {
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

// adjacent reports whether a lookup finds an edge of a hop between two ids. It cannot tell if one is among the newest.
func (w *Walk) adjacent(ctx context.Context, h Hop, from, to string) (bool, error) {
	if h.newest > 0 {
		return false, nil
	}
	queries := make([]lookup.Query, len(h.sides))
	for i, side := range h.sides {
		queries[i] = h.get(lookup.Query{ID: from, List: side.List(), Multi: side.Multi()}, []string{to})
		queries[i].Limit = 1 // of parallel edges: the search will find another that matches
	}
	answers, err := w.read(ctx, queries)
	if err != nil {
		return false, err
	}
	for _, a := range answers {
		for e := range a.Edges.All() {
			if h.match(e) {
				return true, nil
			}
		}
	}
	return false, nil
}

func (f *frontier) estimate(ctx context.Context, w *Walk) error {
	if f.cost > 0 {
		return nil
	}
	return w.eachList(ctx, f.hop, f.ids, lookup.Count, 0, func(_ int, _ lookup.Query, a lookup.Answer) error {
		f.cost += a.Count
		return nil
	})
}

// advance takes one hop, but stops at the first id that the other frontier has reached too, and returns that.
func (f *frontier) advance(ctx context.Context, w *Walk, other *frontier) (meeting string, err error) {
	from := f.ids
	f.ids = nil
	f.cost = 0
	err = w.eachList(ctx, f.hop, from, lookup.Range, lookup.FirstPage, func(at int, q lookup.Query, a lookup.Answer) error {
		for page, err := range w.pages(ctx, f.hop, q, a) {
			if err != nil {
				return err
			}
			for e := range page.All() {
				if err := w.spend(1); err != nil {
					return err
				}
				id, _ := list.SplitPeer(e.Peer)
				if _, seen := f.parents[id]; seen || !f.hop.match(e) {
					continue
				}
				id = w.keepID(e)
				w.held += entryBytes
				f.parents[id] = from[at]
				f.ids = append(f.ids, id)
				if _, met := other.parents[id]; met {
					meeting = id
					return errEnough
				}
			}
		}
		return nil
	})
	return meeting, err
}
