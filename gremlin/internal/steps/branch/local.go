package branch

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func mapStep(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if token, ok := n.Args[0].(gtype.Enum); ok {
		by, err := c.By(gtype.Instruction{Name: n.Name, Args: gtype.List{token}, Place: n.Place})
		if err != nil {
			return nil, err
		}
		return traverse.Chain(plan.Preload(by), traverse.Map(by.Of)), nil
	}
	child, err := c.Local(n.Args[0])
	return traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		first, found, err := s.First(child.Step, t)
		return first.Value, found, err
	}), err
}

// coalesce is flatMap too, which has one child.
func coalesce(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	children := make([]traverse.Step, len(n.Args))
	for i, arg := range n.Args {
		child, err := c.Local(arg)
		if err != nil {
			return nil, err
		}
		children[i] = child.Step
	}
	return plan.FlatMap(firstProductive(children...)), nil
}

func optional(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	child, err := c.Local(n.Args[0])
	if err != nil {
		return nil, err
	}
	return perTraverser(c, n, firstProductive(child.Step, traverse.Chain())), nil
}

// firstProductive gives, for one traverser, the results of the first child that has any.
func firstProductive(children ...traverse.Step) traverse.Step {
	if len(children) == 1 {
		return children[0]
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		var chosen traverse.Stream
		return func(want int) ([]traverse.Traverser, error) {
			if chosen != nil {
				return chosen(want)
			}
			chosen = traverse.Empty
			one, err := in(1)
			for i := 0; i < len(children) && len(one) > 0 && err == nil; i++ {
				chosen = children[i](s, s.Of(one[0]))
				if batch, err := chosen(want); len(batch) > 0 || err != nil {
					return batch, err
				}
			}
			return nil, err
		}
	}
}

func local(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	child, err := c.Local(n.Args[0])
	if err != nil {
		return nil, err
	}
	if c.Version == gtype.V37 {
		return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
			return inPlaceOf(t, 1, child.Step(s, s.Of(t))), nil
		}), nil
	}
	return perTraverser(c, n, child.Step), nil
}

// perTraverser runs a child for each of those that a traverser stands for. One run does for all, if all would be alike.
func perTraverser(c *plan.Compiler, n *plan.Node, child traverse.Step) traverse.Step {
	step := traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		one := t
		one.Bulk = 1
		return inPlaceOf(t, t.Bulk, child(s, s.Of(one))), nil
	})
	if c.Table.TraitsOf(n.Args[0]).Has(plan.Writes|plan.SideEffects) || isRandom(n.Args[0]) {
		return traverse.Chain(splitBulks, step)
	}
	return step
}

func isRandom(v gtype.Value) (random bool) {
	plan.Walk(v, func(in gtype.Instruction) {
		shuffles := slices.ContainsFunc(in.Args, func(arg gtype.Value) bool { return plan.Is(arg, gtype.Shuffle) })
		random = random || shuffles || in.Name == "coin" || in.Name == "sample"
	})
	return random
}

// inPlaceOf multiplies the bulks of a child's results, and keeps them in t's loop, which a step that reduces has left.
func inPlaceOf(t traverse.Traverser, times int64, results traverse.Stream) traverse.Stream {
	return func(want int) ([]traverse.Traverser, error) {
		batch, err := results(want)
		for i := 0; i < len(batch) && err == nil; i++ {
			batch[i].Loop = t.Loop
			batch[i].Bulk, err = traverse.MultiplyBulk(batch[i].Bulk, times)
		}
		return batch, err
	}
}

func splitBulks(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	var waiting, out []traverse.Traverser
	return func(want int) (_ []traverse.Traverser, err error) {
		if len(waiting) == 0 {
			if waiting, err = in(want); err != nil {
				return nil, err
			}
		}
		for out = out[:0]; len(waiting) > 0 && len(out) < s.BatchSize(want); {
			one := waiting[0]
			one.Bulk = 1
			out = append(out, one)
			if waiting[0].Bulk--; waiting[0].Bulk == 0 {
				waiting = waiting[1:]
			}
		}
		return out, s.Check()
	}
}
