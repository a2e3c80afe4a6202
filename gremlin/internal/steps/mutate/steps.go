// Package mutate has the steps that write.
package mutate

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Steps has this package's rows of the table. A property() after addV or addE is a part of that step, so that they are one write.
var Steps = []plan.Def{
	{Name: "addV", Max: 1, Modulators: []string{"property", "with"}, Traits: plan.Starts | plan.Writes, Build: addV},
	{Name: "addE", Min: 1, Max: 1, Modulators: []string{"from", "to", "property", "with"}, Traits: plan.Starts | plan.Writes, Build: addE},
	{Name: "property", Min: 1, Max: plan.Many, Traits: plan.Writes, Build: property},
	{Name: "mergeV", Max: 1, Modulators: []string{"option"}, Traits: plan.Starts | plan.Writes, Build: mergeV},
	{Name: "mergeE", Max: 1, Modulators: []string{"option"}, Traits: plan.Starts | plan.Writes, Build: mergeE},
	{Name: "drop", Traits: plan.Writes, Build: drop},
}

// forEach moves each of the traversers that one stands for to the results of its own call of write.
func forEach(write func(*traverse.Scope, traverse.Traverser) (gtype.List, error)) traverse.Step {
	return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		left := t.Bulk
		t.Bulk = 1
		var results gtype.List
		return func(int) (_ []traverse.Traverser, err error) {
			for ; len(results) == 0 && left > 0; left-- {
				if err := s.Check(); err != nil {
					return nil, err
				}
				if results, err = write(s, t); err != nil {
					return nil, err
				}
			}
			if len(results) == 0 {
				return nil, nil
			}
			next := s.Move(t, results[0])
			results = results[1:]
			return []traverse.Traverser{next}, nil
		}, nil
	})
}

// required compiles an argument that is a value, or a traversal that must give one. what names it in the error.
func required(c *plan.Compiler, n *plan.Node, what string, arg gtype.Value) (operand, error) {
	of, err := c.Operand(arg)
	return func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, error) {
		v, found, err := of(s, t)
		if err == nil && !found {
			err = n.Errorf("the traversal for %s has no result", what)
		}
		return v, err
	}, err
}

type operand func(*traverse.Scope, traverse.Traverser) (gtype.Value, error)
