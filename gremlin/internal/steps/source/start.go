package source

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/element"
)

// IDs returns the ids that V() or E() was given. A value that can be no id, such as null, finds nothing.
func IDs(n *plan.Node) []string {
	ids := []string{}
	for _, arg := range element.Flatten(n.Args) {
		if id, ok := plan.IDText(arg); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// From moves each traverser to every element that open gives.
func From(n *plan.Node, open func(*traverse.Scope) scan.Elements) traverse.Step {
	return Each(n, func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		return Moves(s, t, open(s)), nil
	})
}

// Moves returns the stream of a traverser moved to each of some elements.
func Moves(s *traverse.Scope, t traverse.Traverser, elements scan.Elements) traverse.Stream {
	var out []traverse.Traverser
	return func(want int) ([]traverse.Traverser, error) {
		values, err := elements(want)
		out = out[:0]
		for _, v := range values {
			out = append(out, s.Move(t, v))
		}
		return out, err
	}
}

// Each is traverse.FlatMap for a node. At the start there is one traverser, whose stream is pulled just as it is wanted.
func Each(n *plan.Node, open func(*traverse.Scope, traverse.Traverser) (traverse.Stream, error)) traverse.Step {
	if !n.Start {
		return Named(n, traverse.FlatMap(open))
	}
	return Named(n, func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			first, err := in(1)
			if err != nil || len(first) == 0 {
				return traverse.Empty, err
			}
			return open(s, first[0])
		})
	})
}

// Named names a node in the errors of its step, which the engine cannot do.
func Named(n *plan.Node, step traverse.Step) traverse.Step {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		stream := step(s, in)
		return func(want int) ([]traverse.Traverser, error) {
			batch, err := stream(want)
			if err != nil {
				return nil, plan.At(n.Instruction, err)
			}
			return batch, nil
		}
	}
}

func vertices(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		return From(n, func(s *traverse.Scope) scan.Elements { return scan.AllVertices(c, s) }), nil
	}
	ids := IDs(n)
	return From(n, func(s *traverse.Scope) scan.Elements { return scan.VerticesByID(c, s, ids) }), nil
}

func edges(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		return From(n, func(s *traverse.Scope) scan.Elements { return scan.EdgeScan{}.Open(c, s) }), nil
	}
	ids := IDs(n)
	return From(n, func(s *traverse.Scope) scan.Elements { return scan.EdgesByID(s, ids) }), nil
}

// inject gives its values before its input, but after the traverser that a child starts with. In a repeat
// it gives them once, and not in each round.
func inject(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if c.InRepeat() && c.Version != gtype.V37 && c.Parents[len(c.Parents)-2].Name == "repeat" {
		return nil, n.Errorf("it cannot be a step of a repeat(): use union() with constant()")
	}
	key := new(traverse.StateKey)
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		if n.Start {
			in = traverse.Empty
		}
		given := traverse.State[bool](s.Lasting(), key)
		if *given {
			return in
		}
		*given = true
		starts := make([]traverse.Traverser, len(n.Args))
		for i, v := range n.Args {
			starts[i] = s.Start(v)
		}
		if !n.First {
			return traverse.Concat(s.Of(starts...), in)
		}
		return traverse.Defer(func(int) (traverse.Stream, error) {
			first, err := in(1)
			return traverse.Concat(s.Of(first...), s.Of(starts...), in), err
		})
	}, nil
}
