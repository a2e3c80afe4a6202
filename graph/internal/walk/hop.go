package walk

import (
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

// Hop is the edges to follow from a vertex.
type Hop struct {
	traverse.Hop
	sides     []types.Side
	timeCheck *timeCheck
}

// NewHop checks a hop against the schema. It is given the types to follow in each direction, a condition on
// the edges' properties, and how many edges of each list to look at, which is all for 0.
func NewHop(set *types.Set, out, in, both []string, whereText string, newest int) (h Hop, err error) {
	const maxTypes = 100
	if n := len(out) + len(in) + len(both); n == 0 || n > maxTypes || newest < 0 {
		return h, fault.Invalid.Errorf("a hop names from 1 to %d edge types in out, in or both, and its newest is not negative",
			maxTypes)
	}
	var sides []types.Side
	for direction, names := range [][]string{out, in, both} {
		for _, name := range names {
			side, err := set.Side(name)
			if err != nil {
				return h, err
			}
			if direction > 0 && side.OneWay {
				return h, fault.Invalid.Errorf("%s is one_way, so it can be followed only with out", name)
			}
			for _, s := range [][]types.Side{{side}, {side.Opposite()}, {side, side.Opposite()}}[direction] {
				if !slices.Contains(sides, s) {
					sides = append(sides, s)
				}
			}
		}
	}
	where, err := value.ParseWhere(whereText)
	check := newTimeCheck(sides, where)
	h = Hop{Hop: traverse.Hop{High: list.NoHigh, Low: list.NoLow, PerList: newest}, timeCheck: check}
	if len(where) > 0 {
		h.Match = func(e list.Edge) bool {
			check.meet(e)
			return where.Match(e.Props)
		}
	}
	return h.along(sides), err
}

// along returns h over other lists.
func (h Hop) along(sides []types.Side) Hop {
	lists := make([]traverse.List, len(sides))
	for i, side := range sides {
		lists[i].Side = side
	}
	h.sides = sides
	h.Lists = func(*types.Set) ([]traverse.List, error) { return lists, nil }
	return h
}

// Mistake returns the error, once a walk has ended, of a hop whose condition cannot have been what was meant.
func (h Hop) Mistake() error { return h.timeCheck.err() }

// Wanted says which of a hop's walkers the steps after it keep. The zero value is all of them.
type Wanted struct {
	Limit    int  // the first so many
	Distinct bool // of those that are the first on their ids
}

// Move moves each walker along every edge of h, and merges those that meet. Only the wanted ones are sure to be there.
func (h Hop) Move(wanted Wanted) traverse.Step {
	whole := traverse.Chain(h.Open, traverse.Barrier)
	if h.Match != nil {
		whole = traverse.Chain(h.onceForEachID, traverse.Barrier)
	}
	if wanted.Limit == 0 {
		return whole
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			walkers, err := s.Collect(in)
			meet := len(walkers) > 1 || len(h.sides) > 1 || slices.ContainsFunc(h.sides, types.Side.Multi)
			switch {
			case err != nil:
				return nil, err
			case h.Match != nil && len(distinct(walkers)) < len(walkers):
				return whole(s, s.Of(walkers...)), nil
			case s.Paths || wanted.Distinct || !meet:
				return h.Open(s, s.Of(walkers...)), nil
			case h.PerList > 0 || wanted.Limit > lookup.FirstPage: // which lookups cannot serve, or not cheaply
				return whole(s, s.Of(walkers...)), nil
			}
			return h.first(s, walkers, wanted.Limit)
		})
	}
}

// onceForEachID is h's step for a hop with a condition. The first walker on an id pays for all the edges that are
// tested, and the others only for those that match.
func (h Hop) onceForEachID(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		walkers, err := s.Collect(in)
		if err != nil {
			return nil, err
		}
		var firsts []traverse.Traverser
		reached := map[string][]traverse.Value{}
		for _, t := range walkers {
			if _, seen := reached[idOf(t)]; !seen {
				reached[idOf(t)] = nil
				firsts = append(firsts, traverse.Traverser{Value: t.Value, Bulk: 1, Sack: t.Value})
			}
		}
		moved, err := s.Collect(h.Open(s, all(firsts)))
		for _, t := range moved {
			from := t.Sack.(*traverse.Vertex).ID
			reached[from] = append(reached[from], t.Value)
		}
		paid := Set{}
		return traverse.Expand(func(s *traverse.Scope, t traverse.Traverser) ([]traverse.Value, error) {
			id := idOf(t)
			if paid[id] {
				return reached[id], s.Spend(len(reached[id]))
			}
			paid[id] = true
			return reached[id], nil
		})(s, s.Of(walkers...)), err
	})
}

// first is Move for a limit of n. That needs only the first n ids that are reached. But walkers on one id count against
// it together, so it needs every edge to those ids too.
func (h Hop) first(s *traverse.Scope, walkers []traverse.Traverser, n int) (traverse.Stream, error) {
	var moved traverse.Bag
	var ids []string
	h.Peers = func() []string { return ids }
	for reached := h.Open(s, all(walkers)); ; {
		batch, err := reached(n)
		if err != nil || len(batch) == 0 {
			return s.Of(moved.Traversers...), err
		}
		if err := moved.AddAll(s, batch); err != nil {
			return nil, err
		}
		if ids == nil && len(moved.Traversers) >= n {
			ids = idsOf(moved.Traversers[:n])
		}
	}
}

// all returns a stream of some walkers in one batch, however few are wanted, so that their lists are read together.
func all(walkers []traverse.Traverser) traverse.Stream {
	return func(int) (batch []traverse.Traverser, _ error) {
		batch, walkers = walkers, nil
		return batch, nil
	}
}
