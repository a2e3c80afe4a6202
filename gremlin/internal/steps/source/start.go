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
	each := func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		elements := open(s)
		var out []traverse.Traverser
		return func(want int) ([]traverse.Traverser, error) {
			values, err := elements(want)
			out = out[:0]
			for _, v := range values {
				out = append(out, s.Move(t, v))
			}
			return out, plan.At(n.Instruction, err)
		}, nil
	}
	if !n.Start {
		return traverse.FlatMap(each)
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			first, err := in(1)
			if err != nil || len(first) == 0 {
				return traverse.Empty, err
			}
			return each(s, first[0])
		})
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
		all := Hop{Direction: gtype.Out, All: true, Edges: true}.Engine(n)
		once := traverse.Filter(func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) {
			e := t.Value.(*gtype.Edge)
			return !e.Type.Symmetric || e.From <= e.To, nil
		})
		start := From(&plan.Node{Instruction: n.Instruction, Start: true}, func(s *traverse.Scope) scan.Elements { return scan.AllVertices(c, s) })
		return From(n, func(s *traverse.Scope) scan.Elements {
			stream := traverse.Chain(start, all.Open, once)(s, s.Of(traverse.Traverser{Bulk: 1}))
			return func(want int) (values gtype.List, _ error) {
				batch, err := stream(want)
				for _, t := range batch {
					values = append(values, t.Value)
				}
				return values, err
			}
		}), nil
	}
	ids := IDs(n)
	return From(n, func(s *traverse.Scope) scan.Elements { return scan.EdgesByID(s, ids) }), nil
}

// inject gives its values before its input. In a repeat it gives them once, and not in each round.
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
		return traverse.Concat(s.Of(starts...), in)
	}, nil
}
