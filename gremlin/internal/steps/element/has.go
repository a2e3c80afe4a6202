package element

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
)

func has(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	conditions, err := Conditions(n)
	if err != nil {
		return nil, err
	}
	var steps []traverse.Step
	for _, condition := range conditions {
		test, err := condition.Test(c, n)
		if err != nil {
			return nil, err
		}
		if condition.Token == (gtype.Enum{}) || condition.Token == gtype.Label {
			steps = append(steps, load)
		}
		steps = append(steps, traverse.Filter(test))
	}
	return traverse.Chain(steps...), nil
}

// load reads the objects of each batch together.
func load(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return func(want int) ([]traverse.Traverser, error) {
		batch, err := in(want)
		if err != nil {
			return nil, err
		}
		return batch, s.Load(batch)
	}
}

// Test compiles a condition of a node.
func (cond Condition) Test(c *plan.Compiler, n *plan.Node) (traverse.Test, error) {
	passes, err := cond.valueTest(c)
	return func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		values, err := cond.values(c, n, t.Value)
		if err != nil {
			return false, plan.At(n.Instruction, err)
		}
		for _, v := range values {
			if passed, err := passes(s, t, v); passed || err != nil {
				return !cond.Absent, err
			}
		}
		return cond.Absent, nil
	}, err
}

type valueTest func(*traverse.Scope, *traverse.Traverser, gtype.Value) (bool, error)

func (cond Condition) valueTest(c *plan.Compiler) (valueTest, error) {
	switch {
	case cond.Child != nil:
		child, err := c.Local(cond.Child)
		return func(s *traverse.Scope, t *traverse.Traverser, v gtype.Value) (bool, error) {
			_, found, err := s.First(child.Step, s.Move(*t, v))
			return found, err
		}, err
	case cond.P.Name != "":
		test, err := predicate.Compile(c.Context(), cond.P)
		return func(_ *traverse.Scope, _ *traverse.Traverser, v gtype.Value) (bool, error) { return test(v), nil }, err
	}
	return func(*traverse.Scope, *traverse.Traverser, gtype.Value) (bool, error) { return true, nil }, nil
}

// values returns those that the condition tests. An element or a property that lacks the part has none.
func (cond Condition) values(c *plan.Compiler, n *plan.Node, of gtype.Value) (gtype.List, error) {
	switch of := of.(type) {
	case *gtype.Vertex, *gtype.Edge:
		if cond.Token == gtype.Key || cond.Token == gtype.ValueToken {
			return nil, nil
		}
	case *gtype.Property:
		if !of.OfVertex() && cond.Token != gtype.Key && cond.Token != gtype.ValueToken {
			return nil, nil
		}
	default:
		return nil, n.Needs("an element or a property", of)
	}
	if cond.Token != (gtype.Enum{}) {
		v, err := c.Token(of, cond.Token)
		return gtype.List{v}, err
	}
	fields, err := c.Fields(of, cond.Key)
	if len(fields) == 0 {
		return nil, err
	}
	return fields[0].Values, err
}
