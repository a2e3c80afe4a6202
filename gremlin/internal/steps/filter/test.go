package filter

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
)

func identity(*plan.Compiler, *plan.Node) (traverse.Step, error) { return traverse.Chain(), nil }

func filter(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	test, err := c.Condition(n.Args[0])
	return traverse.Filter(test), err
}

func connective(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	tests := make([]traverse.Test, len(n.Args))
	for i, arg := range n.Args {
		child, err := c.Local(arg)
		if err != nil {
			return nil, err
		}
		tests[i] = child.Test()
	}
	decides := n.Name == "or" // the result of one test that ends the search
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		for _, test := range tests {
			if passed, err := test(s, t); err != nil || passed == decides {
				return decides, err
			}
		}
		return !decides, nil
	}), nil
}

func not(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	child, err := c.Local(n.Args[0])
	if err != nil {
		return nil, err
	}
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		_, found, err := s.First(child.Step, *t)
		return !found, err
	}), nil
}

func is(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	test, err := c.Condition(predicate.Of(n.Args[0]))
	return traverse.Filter(test), err
}

// quantifier is all, any and none. Each drops a value that is no collection.
func quantifier(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	p, ok := n.Args[0].(gtype.P)
	if !ok {
		return nil, n.Needs("a predicate, such as gt(0)", n.Args[0])
	}
	test, err := predicate.Compile(c.Context(), p)
	sought, keepIfFound := n.Name != "all", n.Name == "any"
	return traverse.Filter(func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) {
		items, isCollection := distinctElements(t.Value)
		found := slices.ContainsFunc(items, func(v gtype.Value) bool { return test(v) == sought })
		return isCollection && found == keepIfFound, nil
	}), err
}

// distinctElements is gtype.Elements without the repeats of a BulkSet.
func distinctElements(v gtype.Value) (_ gtype.List, ok bool) {
	if set, ok := v.(*gtype.BulkSet); ok {
		return set.Items(), true
	}
	return gtype.Elements(v)
}

// none without a predicate is the older name of discard, which a driver's iterate() sends.
func none(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		return discard(c, n)
	}
	return quantifier(c, n)
}

func discard(*plan.Compiler, *plan.Node) (traverse.Step, error) {
	return func(_ *traverse.Scope, in traverse.Stream) traverse.Stream {
		return func(int) ([]traverse.Traverser, error) {
			return nil, traverse.Drain(in, func([]traverse.Traverser) error { return nil })
		}
	}, nil
}

func fail(c *plan.Compiler, n *plan.Node) (_ traverse.Step, err error) {
	message := "a traverser has reached it"
	if len(n.Args) == 1 {
		message, err = n.Text(n.Args[0])
	}
	c.Lazy = true // or a traverser that a later limit has no need of might reach it
	return traverse.Transform(func(*traverse.Scope, []traverse.Traverser) ([]traverse.Traverser, error) {
		return nil, n.Errorf("%s", message)
	}), err
}

func timeLimit(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	millis, err := n.Whole(n.Args[0])
	key := new(traverse.StateKey)
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		first := traverse.State[time.Time](s.Lasting(), key)
		over := func() bool { return !first.IsZero() && time.Since(*first).Milliseconds() >= millis }
		return func(want int) ([]traverse.Traverser, error) {
			if over() {
				return nil, nil
			}
			batch, err := in(min(want, traverse.Batch)) // never All, for which earlier steps would do all their work at once
			if first.IsZero() && len(batch) > 0 {
				*first = time.Now()
			}
			if over() {
				return nil, err
			}
			return batch, err
		}
	}, err
}
