package traverse

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// walker stands for so many walkers on one id. Merging them makes the cost of a hop that of its
// edges, however many paths there are. Walkers whose paths matter are not merged.
type walker struct {
	id     string
	bulk   int64
	before *walker
}

type stage func(context.Context, []*walker) ([]*walker, error)

type traverser struct {
	*explorer
	tracked bool // whether paths matter
	sets    map[string]map[string]bool
	steps   int
	hops    int
}

// Traverse runs a traversal, with one batched read for each hop.
func (r Reader) Traverse(ctx context.Context, t Traversal) (result Traversed, err error) {
	if err := oneOf("return", cmp.Or(t.Return, "ids"), "ids", "paths", "count", "rank"); err != nil {
		return result, err
	}
	if len(t.Start) == 0 || len(t.Start) > valid.MaxBatch || t.Limit < 0 {
		return result, fault.Invalid.Errorf("start holds from 1 to the limit of %d ids, and limit is not negative", valid.MaxBatch)
	}
	walkers := make([]*walker, len(t.Start))
	for i, id := range t.Start {
		if err := valid.ID("an id in start", id); err != nil {
			return result, err
		}
		walkers[i] = &walker{id: id, bulk: 1}
	}
	err = r.explore(ctx, t.Effort, func(ctx context.Context, x *explorer) error {
		var tr *traverser
		var run stage
		err := r.use(ctx, func(set *types.Set) (err error) {
			tr = &traverser{explorer: x, tracked: t.Return == "paths", sets: map[string]map[string]bool{"start": {}}}
			run, err = tr.compile(set, t.Steps)
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range t.Start {
			tr.sets["start"][id] = true
		}
		if walkers, err = run(ctx, walkers); err == nil {
			result, err = tr.result(t, walkers)
		}
		return err
	})
	return result, err
}

func (t *traverser) compile(set *types.Set, steps []Step) (stage, error) {
	stages := make([]stage, len(steps))
	for i, s := range steps {
		var err error
		if stages[i], err = t.compileStep(set, s); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return func(ctx context.Context, walkers []*walker) (_ []*walker, err error) {
		for i := 0; i < len(stages) && err == nil; i++ {
			walkers, err = stages[i](ctx, walkers)
		}
		return walkers, err
	}, nil
}

func (t *traverser) compileStep(set *types.Set, s Step) (stage, error) {
	moves := !s.empty() || s.Where != "" || s.Newest != 0
	actions := []bool{moves, s.Has != nil, s.Dedup, s.SimplePath, s.Remember != "", s.Except != "", s.Limit > 0, s.Repeat != nil}
	if t.steps++; t.steps > valid.MaxSteps {
		return nil, fault.Invalid.Errorf("the traversal is past the limit of %d steps", valid.MaxSteps)
	}
	if first := slices.Index(actions, true); first < 0 || slices.Contains(actions[first+1:], true) {
		return nil, fault.Invalid.Errorf("a step is exactly one of a hop (out, in, both), has, dedup, simple_path, remember, except, limit and repeat")
	}
	switch {
	case moves:
		h, err := s.compile(set)
		t.hops++
		return func(ctx context.Context, walkers []*walker) ([]*walker, error) { return t.move(ctx, h, walkers) }, err
	case s.Has != nil:
		return t.compileHas(set, *s.Has)
	case s.Repeat != nil:
		return t.compileRepeat(set, *s.Repeat)
	case s.Limit > 0:
		return func(_ context.Context, walkers []*walker) ([]*walker, error) { return first(walkers, s.Limit), nil }, nil
	case s.SimplePath:
		t.tracked = true
		return keep(func(w *walker) bool { return w.before == nil || !w.before.passed(w.id) }), nil
	case s.Except != "":
		ids := t.sets[s.Except]
		if ids == nil {
			return nil, fault.Invalid.Errorf("no step before it remembers a set %s", fault.Quote(s.Except))
		}
		return keep(func(w *walker) bool { return !ids[w.id] }), nil
	}
	ids := map[string]bool{}
	if s.Remember != "" {
		if t.sets[s.Remember] == nil {
			t.sets[s.Remember] = ids
		}
		ids = t.sets[s.Remember]
	}
	return keep(func(w *walker) bool {
		seen := ids[w.id]
		if ids[w.id] = true; s.Dedup {
			w.bulk = 1
		}
		return !s.Dedup || !seen
	}), nil
}

func keep(wanted func(*walker) bool) stage {
	return func(ctx context.Context, walkers []*walker) (kept []*walker, err error) {
		for i, w := range walkers {
			if i%1024 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if own := *w; wanted(&own) { // a copy, since a repeat may have emitted the walker
				kept = append(kept, &own)
			}
		}
		return kept, nil
	}
}

func (w *walker) passed(id string) bool {
	for ; w != nil; w = w.before {
		if w.id == id {
			return true
		}
	}
	return false
}

// first returns the first n walkers, or all if n is 0.
func first(walkers []*walker, n int) (kept []*walker) {
	left := cmp.Or(int64(n), math.MaxInt64)
	for _, w := range walkers {
		if w.bulk >= left {
			return append(kept, &walker{w.id, left, w.before})
		}
		kept, left = append(kept, w), left-w.bulk
	}
	return kept
}

// distinct returns the walkers' ids once each, and where each id stands among them.
func distinct(walkers []*walker) (ids []string, at map[string]int) {
	at = make(map[string]int, len(walkers))
	for _, w := range walkers {
		if _, seen := at[w.id]; !seen {
			at[w.id], ids = len(ids), append(ids, w.id)
		}
	}
	return ids, at
}

var errTooManyPaths = fault.TooLarge.Errorf("there are more paths than 64 bits can count: add dedup, or repeat fewer times")

func (t *traverser) move(ctx context.Context, h hop, walkers []*walker) (moved []*walker, err error) {
	ids, at := distinct(walkers)
	reached, err := t.neighbours(ctx, h, ids)
	if err != nil {
		return nil, err
	}
	merged, paid := map[string]*walker{}, make([]bool, len(ids))
	for _, w := range walkers {
		i := at[w.id]
		if paid[i] { // reading the list paid for one walker
			if err := t.spend(len(reached[i])); err != nil {
				return nil, err
			}
		}
		paid[i] = true
		for _, id := range reached[i] {
			switch there := merged[id]; {
			case t.tracked:
				moved = append(moved, &walker{id, 1, w})
			case there == nil:
				merged[id] = &walker{id: id, bulk: w.bulk}
				moved = append(moved, merged[id])
			case there.bulk > math.MaxInt64-w.bulk:
				return nil, errTooManyPaths
			default:
				there.bulk += w.bulk
			}
		}
	}
	return moved, nil
}

func (t *traverser) compileHas(set *types.Set, has Has) (stage, error) {
	where, err := value.ParseWhere(string(has.Where))
	label := &types.Label{}
	if has.Type != "" && err == nil {
		label, err = set.Label(has.Type)
	}
	return func(ctx context.Context, walkers []*walker) ([]*walker, error) {
		ids, _ := distinct(walkers)
		matches := map[string]bool{}
		for chunk := range slices.Chunk(ids, hopLists) {
			queries, answers := make([]lookup.Query, len(chunk)), make([]lookup.Answer, len(chunk))
			for i, id := range chunk {
				queries[i] = lookup.Query{Kind: lookup.Vertex, ID: id}
			}
			if err := cmp.Or(ctx.Err(), t.source.Read(ctx, queries, answers)); err != nil {
				return nil, err
			}
			for i, a := range answers {
				v := a.Vertex
				matches[chunk[i]] = v.Label != 0 && v.Label == cmp.Or(label.ID, v.Label) && where.Match(v.Props)
			}
		}
		return keep(func(w *walker) bool { return matches[w.id] })(ctx, walkers)
	}, err
}

// compileRepeat insists on a hop, so that each round that leaves a walker costs some of the budget.
func (t *traverser) compileRepeat(set *types.Set, r Repeat) (stage, error) {
	hops := t.hops
	body, err := t.compile(set, r.Steps)
	if err == nil && (t.hops == hops || r.Times < 0 || (r.Times == 0 && !r.Emit)) {
		err = fault.Invalid.Errorf("a repeat needs a hop among its steps, and either times or emit")
	}
	return func(ctx context.Context, walkers []*walker) (emitted []*walker, err error) {
		for round := 0; len(walkers) > 0 && (r.Times == 0 || round < r.Times); round++ {
			if walkers, err = body(ctx, walkers); err != nil {
				return nil, err
			}
			if r.Emit {
				emitted = append(emitted, walkers...)
			}
		}
		if r.Emit {
			return emitted, nil
		}
		return walkers, nil
	}, err
}

func (t *traverser) result(asked Traversal, walkers []*walker) (r Traversed, err error) {
	for _, w := range walkers {
		if r.Count > math.MaxInt64-w.bulk {
			return r, errTooManyPaths
		}
		r.Count += w.bulk
	}
	r.Visited = t.visited
	// What is returned is bounded too: merged walkers and shared paths can stand for far more.
	room := int64(max(t.budget, len(asked.Start)))
	tooMuch := fault.TooLarge.Errorf("the result holds more ids than the budget of %d: set limit, or ask for a count", t.budget)
	bytes := int64(valid.MaxReply / 2)
	fits := func(id string, times int64) bool {
		if room -= times; room < 0 {
			return false
		}
		if bytes -= times * int64(len(id)); bytes < 0 {
			tooMuch = fault.TooLarge.Errorf("the result is past the limit of %d MiB: set limit, or ask for a count", valid.MaxReply>>21)
		}
		return bytes >= 0
	}
	switch asked.Return {
	case "count":
	case "rank":
		r.Ranks = rank(walkers, asked.Limit)
	case "paths":
		r.Paths = [][]string{}
		for _, w := range first(walkers, asked.Limit) {
			var path []string
			for ; w != nil; w = w.before {
				if path = append(path, w.id); w.before != nil && !fits(w.id, 1) {
					return Traversed{}, tooMuch
				}
			}
			slices.Reverse(path)
			r.Paths = append(r.Paths, path)
		}
	default:
		r.IDs = []string{}
		for _, w := range first(walkers, asked.Limit) {
			if !fits(w.id, w.bulk) {
				return Traversed{}, tooMuch
			}
			for range w.bulk {
				r.IDs = append(r.IDs, w.id)
			}
		}
	}
	return r, nil
}

func rank(walkers []*walker, top int) []Rank {
	ids, at := distinct(walkers)
	ranks := make([]Rank, len(ids))
	for _, w := range walkers {
		ranks[at[w.id]] = Rank{w.id, ranks[at[w.id]].Paths + w.bulk}
	}
	slices.SortFunc(ranks, func(a, b Rank) int { return cmp.Or(cmp.Compare(b.Paths, a.Paths), cmp.Compare(a.ID, b.ID)) })
	return ranks[:min(len(ranks), cmp.Or(top, len(ranks)))]
}
