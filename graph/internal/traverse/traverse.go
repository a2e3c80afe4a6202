package traverse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

// walker stands for so many walkers on one id. Merging them makes the cost of a hop that of its
// edges, however many paths there are. Walkers whose paths matter are not merged.
type walker struct {
	id     string
	bulk   int64
	before *walker
}

// Stage turns the walkers before a step into the walkers after it.
type Stage func(context.Context, []*walker) ([]*walker, error)

// Traverser makes the stages of one traversal, and then runs them.
type Traverser struct {
	walk    *Walk
	start   []string
	tracked bool // whether paths matter
	sets    map[string]map[string]bool
	hops    []Hop
}

// NewTraverser returns a Traverser from some ids. Unless paths is set, its result may have none.
func NewTraverser(w *Walk, start []string, paths bool) *Traverser {
	ids := map[string]bool{}
	for _, id := range start {
		ids[id] = true
	}
	return &Traverser{walk: w, start: start, tracked: paths, sets: map[string]map[string]bool{"start": ids}}
}

// Run runs a stage from the start.
func (t *Traverser) Run(ctx context.Context, s Stage) (*Result, error) {
	walkers := make([]*walker, len(t.start))
	for i, id := range t.start {
		walkers[i] = &walker{id: id, bulk: 1}
	}
	walkers, err := s(ctx, walkers)
	for _, h := range t.hops {
		err = cmp.Or(err, h.Mistake())
	}
	if err != nil {
		return nil, err
	}
	return t.result(walkers)
}

// Sequence takes some stages in turn.
func Sequence(stages []Stage) Stage {
	return func(ctx context.Context, walkers []*walker) (_ []*walker, err error) {
		for i := 0; i < len(stages) && err == nil; i++ {
			walkers, err = stages[i](ctx, walkers)
		}
		return walkers, err
	}
}

// Repeat takes a stage so many times or, for 0, until no walker is left. With emit, it keeps the walkers of every round.
func Repeat(body Stage, times int, emit bool) Stage {
	return func(ctx context.Context, walkers []*walker) (emitted []*walker, err error) {
		for round := 0; len(walkers) > 0 && (times == 0 || round < times); round++ {
			if walkers, err = body(ctx, walkers); err != nil {
				return nil, err
			}
			if emit {
				emitted = append(emitted, walkers...)
			}
		}
		if emit {
			return emitted, nil
		}
		return walkers, nil
	}
}

// Limit keeps the first n walkers.
func Limit(n int) Stage {
	return func(_ context.Context, walkers []*walker) ([]*walker, error) { return first(walkers, n), nil }
}

// Dedup keeps the first walker on each id, however often it runs.
func Dedup() Stage {
	seen := map[string]bool{}
	return keep(func(w *walker) bool {
		if seen[w.id] {
			return false
		}
		seen[w.id] = true
		w.bulk = 1
		return true
	})
}

// SimplePath drops the walkers that have been on their id before.
func (t *Traverser) SimplePath() Stage {
	t.tracked = true
	return keep(func(w *walker) bool { return !w.before.passed(w.id) })
}

// Remember adds the walkers' ids to a named set.
func (t *Traverser) Remember(name string) Stage {
	if t.sets[name] == nil {
		t.sets[name] = map[string]bool{}
	}
	ids := t.sets[name]
	return keep(func(w *walker) bool {
		ids[w.id] = true
		return true
	})
}

// Except drops the walkers on ids in a named set.
func (t *Traverser) Except(name string) (Stage, error) {
	ids := t.sets[name]
	if ids == nil {
		return nil, fault.Invalid.Errorf("no step before it remembers a set %s", fault.Quote(name))
	}
	return keep(func(w *walker) bool { return !ids[w.id] }), nil
}

// Has keeps the walkers on stored vertices of a type, unless that is empty, whose properties match.
func (t *Traverser) Has(set *types.Set, vertexType, whereText string) (Stage, error) {
	where, err := value.ParseWhere(whereText)
	label := &types.Label{}
	if vertexType != "" && err == nil {
		label, err = set.Label(vertexType)
	}
	return func(ctx context.Context, walkers []*walker) ([]*walker, error) {
		ids, _ := distinct(walkers)
		matches := map[string]bool{}
		for chunk := range slices.Chunk(ids, hasVertices) {
			queries := make([]lookup.Query, len(chunk))
			for i, id := range chunk {
				queries[i] = lookup.Query{Kind: lookup.Vertex, ID: id}
			}
			answers, err := t.walk.read(ctx, queries)
			if err != nil {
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

// Wanted says which of a hop's walkers the steps after it keep. The zero value is all of them.
type Wanted struct {
	Limit    int  // the first so many
	Distinct bool // of those that are the first on their ids
}

// Move moves each walker along every edge of a hop. Only the wanted walkers are sure to be there.
func (t *Traverser) Move(h Hop, wanted Wanted) Stage {
	t.hops = append(t.hops, h)
	return func(ctx context.Context, walkers []*walker) ([]*walker, error) {
		return t.move(ctx, h, wanted, walkers)
	}
}

var errTooManyPaths = fault.TooLarge.Errorf("there are more paths than 64 bits can count: add dedup, or repeat fewer times")

func (t *Traverser) move(ctx context.Context, h Hop, wanted Wanted, walkers []*walker) (moved []*walker, err error) {
	ids, at := distinct(walkers)
	var reached [][]string
	if wanted.Limit > 0 {
		reached, err = t.walk.firstNeighbours(ctx, h, ids, wanted.Limit, !t.tracked && !wanted.Distinct)
	} else {
		reached, err = t.walk.neighbours(ctx, h, ids)
	}
	if err != nil {
		return nil, err
	}
	merged := map[string]*walker{}
	paid := make([]bool, len(ids))
	for _, w := range walkers {
		i := at[w.id]
		if paid[i] { // reading the list paid for one walker
			if err := t.walk.spend(len(reached[i])); err != nil {
				return nil, err
			}
		}
		paid[i] = true
		before, known := len(moved), len(merged)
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
		if err := t.walk.hold(ctx, walkerBytes*(len(moved)-before)+entryBytes*(len(merged)-known)); err != nil {
			return nil, err
		}
	}
	for _, ids := range reached {
		t.walk.held -= reachedBytes * len(ids)
	}
	t.walk.held -= entryBytes * len(merged)
	return moved, nil
}

func keep(wanted func(*walker) bool) Stage {
	return func(ctx context.Context, walkers []*walker) (kept []*walker, err error) {
		for i, w := range walkers {
			if i%1024 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			own := *w // a copy, since a repeat may have emitted the walker
			if wanted(&own) {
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
		kept = append(kept, w)
		left -= w.bulk
	}
	return kept
}

// distinct returns the walkers' ids once each, and where each id stands among them.
func distinct(walkers []*walker) (ids []string, at map[string]int) {
	at = make(map[string]int, len(walkers))
	for _, w := range walkers {
		if _, seen := at[w.id]; !seen {
			at[w.id] = len(ids)
			ids = append(ids, w.id)
		}
	}
	return ids, at
}
