package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/traverse"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Traverse runs a traversal, with one batched read for each hop.
func (r Reader) Traverse(ctx context.Context, t Traversal) (result Traversed, err error) {
	if err := t.validate(); err != nil {
		return result, err
	}
	err = traverse.Within(ctx, r.source, t.Budget, time.Duration(t.Timeout), func(ctx context.Context, w *traverse.Walk) error {
		var c compiler
		var stage traverse.Stage
		err := r.use(ctx, func(set *types.Set) (err error) {
			c = compiler{Traverser: traverse.NewTraverser(w, t.Start, t.Return == "paths"), set: set}
			stage, err = c.compile(t.Steps)
			return err
		})
		if err != nil {
			return err
		}
		end, err := c.Run(ctx, stage)
		if err == nil {
			result, err = t.result(end)
		}
		return err
	})
	return result, err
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

func (t Traversal) result(end *traverse.Result) (r Traversed, err error) {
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

// compiler turns steps into stages.
type compiler struct {
	*traverse.Traverser
	set         *types.Set
	steps, hops int // so far
	depth       int // of the repeats around the step in hand
}

func (c *compiler) compile(steps []Step) (traverse.Stage, error) {
	stages := make([]traverse.Stage, len(steps))
	for i, s := range steps {
		var err error
		if stages[i], err = c.compileStep(s, c.wantedBy(steps[i+1:])); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return traverse.Sequence(stages), nil
}

// wantedBy returns which walkers some steps need of the one before them.
func (c *compiler) wantedBy(next []Step) traverse.Wanted {
	switch {
	case len(next) > 1 && next[0].Dedup && c.depth == 0: // in a repeat, it remembers the ids past the limit too
		return traverse.Wanted{Limit: next[1].Limit, Distinct: true}
	case len(next) > 0:
		return traverse.Wanted{Limit: next[0].Limit}
	}
	return traverse.Wanted{}
}

func (c *compiler) compileStep(s Step, wanted traverse.Wanted) (traverse.Stage, error) {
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
		c.hops++
		h, err := s.compile(c.set)
		return c.Move(h, wanted), err
	case s.Has != nil:
		return c.Has(c.set, s.Has.Type, string(s.Has.Where))
	case s.Dedup:
		return traverse.Dedup(), nil
	case s.SimplePath:
		return c.SimplePath(), nil
	case s.Remember != "":
		return c.Remember(s.Remember), nil
	case s.Except != "":
		return c.Except(s.Except)
	case s.ExceptList != nil:
		return c.ExceptList(c.set, s.ExceptList.From, s.ExceptList.Type)
	case s.Limit > 0:
		return traverse.Limit(s.Limit), nil
	}
	return c.compileRepeat(*s.Repeat)
}

// compileRepeat insists on a hop, so that each round that leaves a walker costs some of the budget.
func (c *compiler) compileRepeat(r Repeat) (traverse.Stage, error) {
	hops := c.hops
	c.depth++
	body, err := c.compile(r.Steps)
	c.depth--
	if err == nil && (c.hops == hops || r.Times < 0 || (r.Times == 0 && !r.Emit)) {
		err = fault.Invalid.Errorf("a repeat needs a hop among its steps, and either times or emit")
	}
	return traverse.Repeat(body, r.Times, r.Emit), err
}

func (h Hop) compile(set *types.Set) (traverse.Hop, error) {
	hop, err := traverse.NewHop(set, h.Out, h.In, h.Both, string(h.Where), h.Newest)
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
	var hop traverse.Hop
	err = r.use(ctx, func(set *types.Set) (err error) {
		hop, err = route.compile(set)
		return err
	})
	if err != nil {
		return nil, err
	}
	timeout := time.Duration(route.Timeout)
	err = traverse.Within(ctx, r.source, route.Budget, timeout, func(ctx context.Context, w *traverse.Walk) (err error) {
		path, err = w.ShortestPath(ctx, route.From, route.To, hop, route.MaxDepth)
		return cmp.Or(err, hop.Mistake())
	})
	return path, err
}
