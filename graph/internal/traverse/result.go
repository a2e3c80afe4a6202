package traverse

import (
	"cmp"
	"math"
	"slices"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Result is the walkers at the end of a traversal. Its methods take a limit, which is none if 0.
type Result struct {
	Count   int64 // of the walkers
	Visited int   // how much of the budget was used

	walkers []*walker
	budget  int
	// What is returned is bounded too: merged walkers and shared paths can stand for far more.
	idsLeft, bytesLeft int64
}

func (t *Traverser) result(walkers []*walker) (*Result, error) {
	r := &Result{
		Visited: t.walk.visited, walkers: walkers, budget: t.walk.budget,
		idsLeft: int64(max(t.walk.budget, len(t.start))), bytesLeft: valid.MaxReply / 2,
	}
	for _, w := range walkers {
		if r.Count > math.MaxInt64-w.bulk {
			return nil, errTooManyPaths
		}
		r.Count += w.bulk
	}
	return r, nil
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
	for _, w := range first(r.walkers, limit) {
		if err := r.reserve(w.id, w.bulk); err != nil {
			return nil, err
		}
		for range w.bulk {
			ids = append(ids, w.id)
		}
	}
	return ids, nil
}

// Paths returns the path of each walker.
func (r *Result) Paths(limit int) ([][]string, error) {
	paths := [][]string{}
	for _, w := range first(r.walkers, limit) {
		var path []string
		for ; w.before != nil; w = w.before {
			if err := r.reserve(w.id, 1); err != nil {
				return nil, err
			}
			path = append(path, w.id)
		}
		path = append(path, w.id)
		slices.Reverse(path)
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
	ids, at := distinct(r.walkers)
	ranks := make([]Rank, len(ids))
	for _, w := range r.walkers {
		ranks[at[w.id]] = Rank{w.id, ranks[at[w.id]].Paths + w.bulk}
	}
	slices.SortFunc(ranks, func(a, b Rank) int { return cmp.Or(cmp.Compare(b.Paths, a.Paths), cmp.Compare(a.ID, b.ID)) })
	return ranks[:min(len(ranks), cmp.Or(limit, len(ranks)))]
}
