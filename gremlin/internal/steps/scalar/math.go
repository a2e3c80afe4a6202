package scalar

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// calculate builds math. The variables take the by() modulators in turn, in the order in which they first appear.
func calculate(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	s := step{c, n}
	text, bys, err := s.template()
	if err != nil {
		return nil, err
	}
	expr, names, err := parseExpression(text)
	if err != nil {
		return nil, err
	}
	return s.each(func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		variables := make([]float64, len(names))
		for i, name := range names {
			v, found, err := s.variable(scope, t, name, bys[i%len(bys)])
			if err != nil || !found {
				return nil, false, err
			}
			if !gtype.IsNumber(v) {
				return nil, false, s.Needs("a number for "+fault.Quote(name), v)
			}
			variables[i] = gtype.Float64(v)
		}
		result, err := expr(variables)
		return gtype.Double(result), true, err
	}), nil
}

func (s step) variable(scope *traverse.Scope, t traverse.Traverser, name string, by *plan.By) (_ gtype.Value, found bool, _ error) {
	if name == current {
		return by.Of(scope, t)
	}
	v, err := s.Named(s.Node, t, name)
	if err != nil {
		return nil, false, err
	}
	return by.Apply(scope, v)
}
