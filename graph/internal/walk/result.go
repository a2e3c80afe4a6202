package walk

import (
	"cmp"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Result is the walkers at the end of a traversal. Its methods take a limit, which is none if 0.
type Result struct {
	Count   int64 // of the walkers
	Visited int   // how much of the budget was used

	walkers []traverse.Traverser
	budget  int
	// What is returned is bounded too: merged walkers and shared paths can stand for far more.
	idsLeft, bytesLeft int64
}

// Finish runs a traversal from so many ids to its end.
func Finish(s *traverse.Scope, end traverse.Stream, starts int) (*Result, error) {
	walkers, err := s.Collect(end)
	r := &Result{
		Visited: s.Visited(), walkers: walkers, budget: s.Budget(),
		idsLeft: int64(max(s.Budget(), starts)), bytesLeft: valid.MaxReply / 2,
	}
	for i := 0; i < len(walkers) && err == nil; i++ {
		r.Count, err = traverse.AddBulk(r.Count, walkers[i].Bulk)
	}
	return r, err
}

// reserve makes room for so many copies of an id.
func (r *Result) reserve(id string, times int64) error {
	r.idsLeft -= times
	if r.idsLeft < 0 {
		return fault.TooLarge.Errorf("the result holds more ids than the budget of %d: set limit, or ask for a count", r.budget)
	}
	r.bytesLeft -= times * int64(len(id))
	if r.bytesLeft < 0 {
		return fault.TooLarge.Errorf("the result is past the limit of %d MiB: set limit, or ask for a count", valid.MaxReply>>21)
	}
	return nil
}

// IDs returns where each walker ends.
func (r *Result) IDs(limit int) ([]string, error) {
	ids := []string{}
	left := cmp.Or(int64(limit), math.MaxInt64)
	for _, t := range r.walkers {
		id, n := idOf(t), min(t.Bulk, left)
		if err := r.reserve(id, n); err != nil {
			return nil, err
		}
		for range n {
			ids = append(ids, id)
		}
		left -= n
	}
	return ids, nil
}

// Paths returns the path of each walker.
func (r *Result) Paths(limit int) ([][]string, error) {
	paths := [][]string{}
	for _, t := range r.walkers[:min(len(r.walkers), cmp.Or(limit, len(r.walkers)))] {
		var path []string
		for _, p := range t.Path.Nodes() {
			id := p.Value.(*traverse.Vertex).ID
			if p.Before != nil {
				if err := r.reserve(id, 1); err != nil {
					return nil, err
				}
			}
			path = append(path, id)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// Rank is an id with the number of its walkers.
type Rank struct {
	ID    string
	Paths int64
}

// Ranks returns each id once, those with the most walkers first.
func (r *Result) Ranks(limit int) []Rank {
	var ranks []Rank
	at := map[string]int{}
	for _, t := range r.walkers {
		id := idOf(t)
		if _, seen := at[id]; !seen {
			at[id] = len(ranks)
			ranks = append(ranks, Rank{ID: id})
		}
		ranks[at[id]].Paths += t.Bulk
	}
	slices.SortFunc(ranks, func(a, b Rank) int { return cmp.Or(cmp.Compare(b.Paths, a.Paths), cmp.Compare(a.ID, b.ID)) })
	return ranks[:min(len(ranks), cmp.Or(limit, len(ranks)))]
}
