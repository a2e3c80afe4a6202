package filter

import (
	"math"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func barrier(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		return traverse.Barrier, nil
	}
	if token, ok := n.Args[0].(gtype.Enum); ok && token.Name == "normSack" {
		return normSack(n), nil
	}
	size, err := n.Whole(n.Args[0])
	if err != nil {
		return nil, n.Needs("a size or Barrier.normSack", n.Args[0])
	}
	if size < 1 {
		return nil, n.Errorf("its size must be at least 1, and is %d", size)
	}
	return traverse.BoundedBarrier(int(min(size, math.MaxInt32))), nil
}

// normSack gives each traverser its share of the sum of all the sacks.
func normSack(n *plan.Node) traverse.Step {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			var bag traverse.Bag
			if err := traverse.Drain(in, func(batch []traverse.Traverser) error { return bag.AddAll(s, batch) }); err != nil {
				return nil, err
			}
			return s.Of(bag.Traversers...), plan.At(n.Instruction, normalise(n, bag.Traversers))
		})
	}
}

func normalise(n *plan.Node, all []traverse.Traverser) (err error) {
	var total gtype.Value = gtype.Double(0)
	for i, t := range all {
		if !gtype.IsNumber(t.Sack) {
			return n.Needs("a number in each sack", t.Sack)
		}
		if all[i].Sack, err = gtype.Multiply.Apply(t.Sack, gtype.Long(t.Bulk)); err != nil {
			return err
		}
		if total, err = gtype.Add.Apply(total, all[i].Sack); err != nil {
			return err
		}
	}
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].Sack, err = gtype.Divide.Apply(all[i].Sack, total)
	}
	return err
}
