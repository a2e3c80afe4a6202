package traverse

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Route asks for a path with the fewest edges.
type Route struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Hop names the edges that the path may take.
	Hop
	// MaxDepth, unless 0, is the most edges that it may have.
	MaxDepth int `json:"max_depth,omitzero"`
	Effort
}

// front is a search from one end of a route.
type front struct {
	hop
	parents map[string]string // empty for the end itself
	ids     []string          // reached last
	cost    uint64            // of the next hop; 0 until it is known
}

// ShortestPath returns the ids along such a path, both ends included, or none if there is no path.
// It searches from whichever end has fewer edges to read, so it gets past most supernodes.
func (r Reader) ShortestPath(ctx context.Context, route Route) (path []string, err error) {
	if err := cmp.Or(valid.ID("from", route.From), valid.ID("to", route.To)); err != nil {
		return nil, err
	}
	if route.MaxDepth < 0 {
		return nil, fault.Invalid.Errorf("max_depth cannot be negative")
	}
	ahead := &front{parents: map[string]string{route.From: ""}, ids: []string{route.From}}
	back := &front{parents: map[string]string{route.To: ""}, ids: []string{route.To}}
	err = r.use(ctx, func(set *types.Set) (err error) {
		ahead.hop, err = route.compile(set)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The other end's lists do not hold one-way edges, and have other edges as their newest.
	if route.Newest == 0 && !slices.ContainsFunc(ahead.sides, func(s types.Side) bool { return s.OneWay }) {
		back.where = ahead.where
		for _, side := range ahead.sides {
			back.sides = append(back.sides, side.Opposite())
		}
	}
	err = r.explore(ctx, route.Effort, func(ctx context.Context, x *explorer) (err error) {
		meeting := ""
		if route.From == route.To {
			meeting = route.From
		}
		for depth := 0; meeting == "" && len(ahead.ids) > 0 && len(back.ids) > 0 && (route.MaxDepth == 0 || depth < route.MaxDepth); depth++ {
			near, far := ahead, back
			if back.sides != nil {
				if err := cmp.Or(ahead.price(ctx, x), back.price(ctx, x)); err != nil {
					return err
				}
				if back.cost < ahead.cost {
					near, far = back, ahead
				}
			}
			if meeting, err = near.advance(ctx, x, far); err != nil {
				return err
			}
		}
		for id := meeting; id != ""; id = ahead.parents[id] {
			path = append(path, id)
		}
		slices.Reverse(path)
		for id := back.parents[meeting]; id != ""; id = back.parents[id] {
			path = append(path, id)
		}
		return nil
	})
	return path, err
}

func (f *front) price(ctx context.Context, x *explorer) error {
	if f.cost > 0 {
		return nil
	}
	return x.eachList(ctx, f.hop, f.ids, lookup.Count, func(_ int, _ lookup.Query, a lookup.Answer) error {
		f.cost += a.Count
		return nil
	})
}

// advance takes one hop, and returns the first id that the other front has reached too.
func (f *front) advance(ctx context.Context, x *explorer, other *front) (meeting string, err error) {
	from := f.ids
	reached, err := x.neighbours(ctx, f.hop, from)
	f.ids, f.cost = nil, 0
	for i := 0; i < len(from) && err == nil; i++ {
		for _, id := range reached[i] {
			if _, seen := f.parents[id]; seen {
				continue
			}
			f.parents[id], f.ids = from[i], append(f.ids, id)
			if _, met := other.parents[id]; met {
				return id, nil
			}
		}
	}
	return "", err
}
