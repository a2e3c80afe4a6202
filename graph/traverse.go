package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/walk"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Traverse runs a traversal, with one batched read for each hop.
func (r Reader) Traverse(ctx context.Context, t Traversal) (result Traversed, err error) {
	if err := t.validate(); err != nil {
		return result, err
	}
	err = traverse.Within(ctx, r.Traversable(), t.limits(), func(s *traverse.Scope) error {
		var c compiler
		var steps traverse.Step
		err := s.UseSchema(func(set *types.Set) (err error) {
			c = compiler{set: set, sets: map[string]walk.Set{"start": {}}, paths: t.Return == "paths"}
			steps, err = c.compile(t.Steps)
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range t.Start {
			c.sets["start"][id] = true
		}
		s.Paths = c.paths
		end, err := walk.Finish(s, steps(s, walk.Start(s, t.Start)), len(t.Start))
		for _, h := range c.hops {
			err = cmp.Or(err, h.Mistake())
		}
		if err == nil {
			result, err = t.result(end)
		}
		return err
	})
	return result, err
}

func (e Effort) limits() traverse.Limits {
	return traverse.Limits{
		Budget: e.Budget, Timeout: time.Duration(e.Timeout),
		Advice: "narrow it with dedup, newest or a limit step right after a hop, or raise budget", TimeAdvice: "raise timeout",
	}
}

func (t Traversal) validate() error {
	if err := oneOf("return", cmp.Or(t.Return, "ids"), "ids", "paths", "count", "rank"); err != nil {
		return err
	}
	if len(t.Start) == 0 || len(t.Start) > valid.MaxBatch || t.Limit < 0 {
		return fault.Invalid.Errorf("start holds from 1 to the limit of %d ids, and limit is not negative", valid.MaxBatch)
	}
	for _, id := range t.Start {
		if err := valid.ID("an id in start", id); err != nil {
			return err
		}
	}
	return nil
}

func (t Traversal) result(end *walk.Result) (r Traversed, err error) {
	switch t.Return {
	case "count":
	case "rank":
		ranks := end.Ranks(t.Limit)
		r.Ranks = make([]Rank, len(ranks))
		for i, rank := range ranks {
			r.Ranks[i] = Rank(rank)
		}
	case "paths":
		r.Paths, err = end.Paths(t.Limit)
	default:
		r.IDs, err = end.IDs(t.Limit)
	}
	if err != nil {
		return Traversed{}, err
	}
	r.Count, r.Visited = end.Count, end.Visited
	return r, nil
}

// compiler turns steps into those of the engine.
type compiler struct {
	set   *types.Set
	sets  map[string]walk.Set
	hops  []walk.Hop
	paths bool // whether they matter
	steps int  // so far
	depth int  // of the repeats around the step in hand
}

func (c *compiler) compile(steps []Step) (traverse.Step, error) {
	compiled := make([]traverse.Step, len(steps))
	for i, s := range steps {
		var err error
		if compiled[i], err = c.compileStep(s, c.wantedBy(steps[i+1:])); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return traverse.Chain(compiled...), nil
}

// wantedBy returns which walkers some steps need of the one before them.
func (c *compiler) wantedBy(next []Step) walk.Wanted {
	switch {
	case len(next) > 1 && next[0].Dedup && c.depth == 0: // in a repeat, it remembers the ids past the limit too
		return walk.Wanted{Limit: next[1].Limit, Distinct: true}
	case len(next) > 0:
		return walk.Wanted{Limit: next[0].Limit}
	}
	return walk.Wanted{}
}

func (c *compiler) compileStep(s Step, wanted walk.Wanted) (traverse.Step, error) {
	c.steps++
	if c.steps > valid.MaxSteps {
		return nil, fault.Invalid.Errorf("the traversal is past the limit of %d steps", valid.MaxSteps)
	}
	moves := len(s.Out)+len(s.In)+len(s.Both) > 0 || s.Where != "" || s.Newest != 0 || !s.High.IsZero() || !s.Low.IsZero()
	actions := []bool{
		moves, s.Has != nil, s.Dedup, s.SimplePath, s.Remember != "", s.Except != "", s.ExceptList != nil, s.Limit > 0, s.Repeat != nil,
	}
	if first := slices.Index(actions, true); first < 0 || slices.Contains(actions[first+1:], true) {
		return nil, fault.Invalid.Errorf(
			"a step is exactly one of a hop (out, in, both), has, dedup, simple_path, remember, except, limit and repeat")
	}
	switch {
	case moves:
		h, err := s.compile(c.set)
		c.hops = append(c.hops, h)
		return h.Move(wanted), err
	case s.Has != nil:
		return walk.Has(c.set, s.Has.Type, string(s.Has.Where))
	case s.Dedup && c.depth > 0:
		return traverse.Chain(traverse.Dedup(nil), walk.Gather), nil
	case s.Dedup:
		return traverse.Dedup(nil), nil
	case s.SimplePath:
		c.paths = true
		return walk.SimplePath(), nil
	case s.Remember != "":
		if c.sets[s.Remember] == nil {
			c.sets[s.Remember] = walk.Set{}
		}
		return c.sets[s.Remember].Remember(), nil
	case s.Except != "" && c.sets[s.Except] == nil:
		return nil, fault.Invalid.Errorf("no step before it remembers a set %s", fault.Quote(s.Except))
	case s.Except != "":
		return c.sets[s.Except].Except(), nil
	case s.ExceptList != nil:
		return walk.ExceptList(c.set, s.ExceptList.From, s.ExceptList.Type)
	case s.Limit > 0:
		return traverse.Range(0, int64(s.Limit), false), nil
	}
	return c.compileRepeat(*s.Repeat)
}

// compileRepeat insists on a hop, so that each round that leaves a walker costs some of the budget.
func (c *compiler) compileRepeat(r Repeat) (traverse.Step, error) {
	hops := len(c.hops)
	c.depth++
	body, err := c.compile(r.Steps)
	c.depth--
	if err == nil && (len(c.hops) == hops || r.Times < 0 || (r.Times == 0 && !r.Emit)) {
		err = fault.Invalid.Errorf("a repeat needs a hop among its steps, and either times or emit")
	}
	return walk.Repeat(body, r.Times, r.Emit), err
}

func (h Hop) compile(set *types.Set) (walk.Hop, error) {
	hop, err := walk.NewHop(set, h.Out, h.In, h.Both, string(h.Where), h.Newest)
	hop.High, hop.Low = micros(h.High, list.NoHigh), micros(h.Low, list.NoLow)
	return hop, cmp.Or(err, valid.Time("high", h.High), valid.Time("low", h.Low))
}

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

// ShortestPath returns the ids along such a path, both ends included, or none if there is no path.
// It searches from whichever end has fewer edges to read, so it gets past most supernodes.
func (r Reader) ShortestPath(ctx context.Context, route Route) (path []string, err error) {
	if err := cmp.Or(valid.ID("from", route.From), valid.ID("to", route.To)); err != nil {
		return nil, err
	}
	if route.MaxDepth < 0 {
		return nil, fault.Invalid.Errorf("max_depth cannot be negative")
	}
	var hop walk.Hop
	err = r.use(ctx, func(set *types.Set) (err error) {
		hop, err = route.compile(set)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = traverse.Within(ctx, r.Traversable(), route.limits(), func(s *traverse.Scope) (err error) {
		path, err = walk.ShortestPath(s, route.From, route.To, hop, route.MaxDepth)
		return cmp.Or(err, hop.Mistake())
	})
	return path, err
}
