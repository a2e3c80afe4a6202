package traverse

import (
	"cmp"
	"context"
	"slices"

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
		back.hop.where = h.where
		for _, side := range h.sides {
			back.hop.sides = append(back.hop.sides, side.Opposite())
		}
	}
	meeting := ""
	if from == to {
		meeting = from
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

func (f *frontier) estimate(ctx context.Context, w *Walk) error {
	if f.cost > 0 {
		return nil
	}
	return w.eachList(ctx, f.hop, f.ids, lookup.Count, func(_ int, _ lookup.Query, a lookup.Answer) error {
		f.cost += a.Count
		return nil
	})
}

// advance takes one hop, and returns the first id that the other frontier has reached too.
func (f *frontier) advance(ctx context.Context, w *Walk, other *frontier) (meeting string, err error) {
	from := f.ids
	reached, err := w.neighbours(ctx, f.hop, from)
	f.ids = nil
	f.cost = 0
	for i := 0; i < len(from) && err == nil; i++ {
		for _, id := range reached[i] {
			if _, seen := f.parents[id]; seen {
				continue
			}
			f.parents[id] = from[i]
			f.ids = append(f.ids, id)
			if _, met := other.parents[id]; met {
				return id, nil
			}
		}
	}
	return "", err
}
