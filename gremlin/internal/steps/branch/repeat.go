package branch

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

func repeat(c *plan.Compiler, n *plan.Node) (traverse.Step, error) { return buildRepeat(c, n, false) }

func buildRepeat(c *plan.Compiler, n *plan.Node, keepsOrder bool) (traverse.Step, error) {
	var r traverse.Repeat
	var body *plan.Child
	for _, m := range n.Modulators {
		var err error
		switch m.Name {
		case "repeat":
			r.Name, body, err = compileBody(c, &plan.Node{Instruction: m})
		case "emit":
			r.EmitFirst = body == nil
			r.Emit, err = compileCondition(c, &plan.Node{Instruction: m})
		default:
			r.UntilFirst = body == nil
			r.Until, err = compileCondition(c, &plan.Node{Instruction: m})
		}
		if err != nil {
			return nil, plan.At(m, err)
		}
	}
	r.Body, r.Whole = body.Step, body.Traits.Has(plan.Barrier|plan.Reduces)
	if r.Whole && c.Version == gtype.V37 && !c.UnrollsIn37(n) && slices.ContainsFunc(body.Nodes, gathers) {
		return oneAtATime(r.Open), nil
	}
	if keepsOrder && !r.Whole {
		return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) { return r.Open(s, s.Of(t)), nil }), nil
	}
	return r.Open, nil
}

// gathers reports whether it shows in a step's results which traversers it was given together.
func gathers(n *plan.Node) bool {
	return n.Traits().Has(plan.Barrier|plan.Reduces) && !slices.Contains([]string{"dedup", "barrier", "timeLimit"}, n.Name)
}

// oneAtATime has each traverser make all its rounds before the next starts, as in 3.7. Lasting state is shared.
func oneAtATime(step traverse.Step) traverse.Step {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		var waiting []traverse.Traverser
		var demand traverse.Demand
		scope, results := s.Round(), traverse.Stream(traverse.Empty)
		return func(want int) ([]traverse.Traverser, error) {
			for {
				batch, err := results(want)
				if len(batch) > 0 || err != nil {
					return batch, err
				}
				if len(waiting) == 0 {
					if waiting, err = in(demand.Next(want)); len(waiting) == 0 || err != nil {
						return nil, err
					}
				}
				scope.Close()
				scope = s.Round()
				results, waiting = step(scope, s.Of(waiting[0])), waiting[1:]
			}
		}
	}
}

func compileBody(c *plan.Compiler, n *plan.Node) (name string, body *plan.Child, err error) {
	switch len(n.Args) {
	case 1:
	case 2:
		if name, err = n.Text(n.Args[0]); err != nil {
			return "", nil, err
		}
	default:
		return "", nil, n.Errorf("it takes a traversal, or a name and a traversal, and was given %d arguments", len(n.Args))
	}
	body, err = c.Global(n.Args[len(n.Args)-1])
	return name, body, err
}

// compileCondition compiles an emit, an until or a times.
func compileCondition(c *plan.Compiler, n *plan.Node) (traverse.Test, error) {
	switch {
	case n.Name == "emit" && len(n.Args) == 0:
		return traverse.Always, nil
	case len(n.Args) != 1:
		return nil, n.Errorf("it takes 1 argument, and was given %d", len(n.Args))
	case n.Name == "times":
		times, err := n.Whole(n.Args[0])
		return traverse.Times(int(times)), err
	}
	return c.Condition(n.Args[0])
}

func loops(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	names, err := n.Texts(n.Args)
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		for loop := t.Loop; loop != nil; loop = loop.Outer {
			if len(names) == 0 || loop.Name == names[0] {
				return gtype.Whole(int64(loop.Count)), true, nil
			}
		}
		if len(names) > 0 {
			return nil, false, n.Errorf("it is inside no repeat() named %s", fault.Quote(names[0]))
		}
		return gtype.Int(0), true, nil
	}), err
}
