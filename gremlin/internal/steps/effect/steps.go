// Package effect has the steps that use side effects and sacks.
package effect

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/reduce"
	"github.com/taograph/taograph/internal/fault"
)

const (
	fills        = plan.Barrier | plan.SideEffects
	fillsIfKeyed = fills | plan.Reduces
)

var by = []string{"by"}

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "aggregate", Min: 1, Max: 2, Modulators: by, Traits: fills, Build: fill},
	{Name: "cap", Min: 1, Max: plan.Many, Traits: plan.Barrier | plan.Reduces, Build: capStep},
	{Name: "group", Max: 1, Modulators: by, Traits: fillsIfKeyed, Build: fillOrReduce},
	{Name: "groupCount", Max: 1, Modulators: by, Traits: fillsIfKeyed, Build: fillOrReduce},
	{Name: "sack", Max: 1, Modulators: by, Build: sack},
	{Name: "sideEffect", Min: 1, Max: 1, Traits: plan.SideEffects, Build: sideEffect},
	{Name: "store", Min: 1, Max: 1, Modulators: by, Traits: plan.SideEffects, Build: fill},
	{Name: "subgraph", Min: 1, Max: 1, Traits: fills, Build: fill},
	{Name: "tree", Max: 1, Modulators: by, Traits: fillsIfKeyed | plan.Paths, Build: fillOrReduce},
}

func fillOrReduce(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		return reduce.Build(c, n)
	}
	return fill(c, n)
}

func capStep(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	keys := make([]string, len(n.Args))
	for i, arg := range n.Args {
		var err error
		if keys[i], err = n.Text(arg); err != nil {
			return nil, err
		}
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			if at := slices.IndexFunc(keys, func(key string) bool { return c.SideEffects[key] == nil }); at >= 0 {
				return nil, n.Errorf("there is no side effect named %s", fault.Quote(keys[at]))
			}
			if err := traverse.Drain(in, func([]traverse.Traverser) error { return nil }); err != nil {
				return nil, err
			}
			v, err := capped(c, keys)
			return s.Of(s.Start(v)), plan.At(n.Instruction, err)
		})
	}, nil
}

// capped returns one side effect, or a map of several.
func capped(c *plan.Compiler, keys []string) (gtype.Value, error) {
	if len(keys) == 1 {
		return c.SideEffects[keys[0]].Get()
	}
	all := new(gtype.Map)
	for _, key := range keys {
		v, err := c.SideEffects[key].Get()
		if err != nil {
			return nil, err
		}
		all.Put(gtype.String(key), v)
	}
	return c.Made(all)
}

func sideEffect(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	child, err := c.Local(n.Args[0])
	if err != nil {
		return nil, err
	}
	// The child acts for each of the traversers that one stands for. It can take them together unless it counts them.
	alone := c.Table.TraitsOf(n.Args[0]).Has(plan.SideEffects|plan.Writes) && slices.ContainsFunc(child.Nodes, countsInput)
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (_ bool, err error) {
		start, runs := *t, int64(1)
		if alone {
			start.Bulk, runs = 1, t.Bulk
		}
		for ; runs > 0 && err == nil; runs-- {
			inner := s.Inner()
			err = traverse.Drain(child.Step(inner, s.Of(start)), func([]traverse.Traverser) error { return nil })
			inner.Close()
		}
		return true, err
	}), nil
}

// countsInput reports whether a step may act on many traversers otherwise than on each of them.
func countsInput(n *plan.Node) bool {
	return n.Traits().Has(plan.Barrier) && !n.Traits().Has(plan.SideEffects) ||
		slices.ContainsFunc(n.Children, func(child *plan.Child) bool { return child.Global && slices.ContainsFunc(child.Nodes, countsInput) })
}
