package branch

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// router returns the branches that a traverser takes, by their places.
type router func(*traverse.Scope, traverse.Traverser) ([]int, error)

// routed sends each traverser through its branches in turn. But if any branch needs all its input together, each is given all
// of its own, one branch after another. A branch that is given nothing does not run, so its count() gives no 0.
func routed(n *plan.Node, branches []*plan.Child, route router) traverse.Step {
	together := slices.ContainsFunc(branches, func(b *plan.Child) bool { return b.Traits.Has(plan.Barrier|plan.Reduces) || injects(b) })
	if together && !n.Start {
		return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
			return traverse.Defer(func(int) (traverse.Stream, error) { return routeAll(s, in, branches, route) })
		}
	}
	open := func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		taken, err := route(s, t)
		streams := make([]traverse.Stream, len(taken))
		for i, at := range taken {
			streams[i] = branches[at].Step(s, s.Of(t))
		}
		return traverse.Concat(streams...), err
	}
	return traverse.FlatMap(open)
}

// injects reports whether a branch adds values of its own, which it must do only once.
func injects(b *plan.Child) bool {
	return slices.ContainsFunc(b.Nodes, func(n *plan.Node) bool { return n.Name == "inject" })
}

func routeAll(s *traverse.Scope, in traverse.Stream, branches []*plan.Child, route router) (traverse.Stream, error) {
	inputs := make([][]traverse.Traverser, len(branches))
	err := traverse.Drain(in, func(batch []traverse.Traverser) error {
		taken := make([][]int, len(batch))
		err := s.Each(len(batch), func(i int) (err error) {
			taken[i], err = route(s, batch[i])
			return err
		})
		for i := 0; i < len(batch) && err == nil; i++ {
			err = cmp.Or(s.Keep(batch[i]), s.Hold(len(taken[i])*traverse.TraverserBytes))
			for _, at := range taken[i] {
				inputs[at] = append(inputs[at], batch[i])
			}
		}
		return err
	})
	var streams []traverse.Stream
	for at, input := range inputs {
		if len(input) > 0 {
			streams = append(streams, branches[at].Step(s, s.Of(input...)))
		}
	}
	return traverse.Concat(streams...), err
}

func union(c *plan.Compiler, n *plan.Node) (_ traverse.Step, err error) {
	branches, all := make([]*plan.Child, len(n.Args)), make([]int, len(n.Args))
	for i, arg := range n.Args {
		all[i] = i
		if branches[i], err = unionBranch(c, n, arg); err != nil {
			return nil, err
		}
	}
	return routed(n, branches, func(*traverse.Scope, traverse.Traverser) ([]int, error) { return all, nil }), nil
}

// unionBranch compiles one. In g.union(), its first step is one that starts the traversal.
func unionBranch(c *plan.Compiler, n *plan.Node, arg gtype.Value) (*plan.Child, error) {
	b, ok := arg.(*gtype.Bytecode)
	if !n.Start || !ok || len(b.Source) > 0 {
		return c.Global(arg)
	}
	nodes, err := c.Nodes(b)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 0 {
		nodes[0].Start = nodes[0].Traits().Has(plan.Starts)
	}
	return c.Compile(nodes, true)
}
