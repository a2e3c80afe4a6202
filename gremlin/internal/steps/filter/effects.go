package filter

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// How many traversers a write or a side effect acts on shows, so a limit after one must stop it just where TinkerPop's does.
// That moves the limit in front of steps that give one result for each traverser. Behind any other step, it finds that it is
// full only when one more traverser arrives.

// LimitEffects is the Rewrite that does so.
func LimitEffects(c *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	if !c.Traits.Has(plan.Writes | plan.SideEffects) {
		return nodes, nil
	}
	if !c.Source.Without["EarlyLimitStrategy"] {
		moveLimits(c, nodes)
	}
	// Of the steps so far: some have effects, those may go on after the first result, and there is at most one result.
	var effects, pending, single bool
	for _, n := range nodes {
		traits, acts := n.Traits(), hasEffects(c, n)
		makesOne := n.Start && (n.Name == "addV" || n.Name == "addE") || traits.Has(plan.Reduces)
		single = makesOne || single && (isOneToOne(c, n) || traits.Has(plan.Keeps) || n.Name == "coalesce")
		effects = effects || acts
		pending = (pending || acts && !single) && !takesAllFirst(c, n)
		if isRange(n) {
			if low, high, _ := Bounds(n); pending || effects && low == high {
				overrun(n)
			}
		}
	}
	return nodes, nil
}

func moveLimits(c *plan.Compiler, nodes []*plan.Node) {
	first, effects := -1, false // of the steps that a limit may pass
	for i, n := range nodes {
		switch {
		case isRange(n) && effects && first > 0:
			last := nodes[i-1]
			last.Labels, n.Labels = append(last.Labels, n.Labels...), nil
			copy(nodes[first+1:i+1], nodes[first:i])
			nodes[first] = n
			first++
		case n.Start || !isOneToOne(c, n):
			first, effects = i+1, false
		default:
			effects = effects || hasEffects(c, n)
		}
	}
}

func isRange(n *plan.Node) bool {
	return !n.IsLocal() && (n.Name == "limit" || n.Name == "range" || n.Name == "skip")
}

func hasEffects(c *plan.Compiler, n *plan.Node) bool {
	return c.Table.TraitsOf(n.Written()).Has(plan.Writes | plan.SideEffects)
}

// manyToMany has the steps, beside filters and barriers, that may give any number of results for a traverser.
var manyToMany = []string{
	"E", "V", "both", "bothE", "bothV", "branch", "choose", "coalesce", "coin", "discard", "drop", "flatMap", "in", "inE", "inV", "inject",
	"local", "match", "mergeE", "mergeV", "none", "optional", "out", "outE", "outV", "properties", "repeat", "to", "toE", "toV", "unfold",
	"union", "values",
}

func isOneToOne(c *plan.Compiler, n *plan.Node) bool {
	if n.Traits().Has(plan.Barrier) {
		return fillsLazily(c, n)
	}
	return n.Name == "identity" || !n.Traits().Has(plan.Keeps) && c.Table[n.Name] != nil && !slices.Contains(manyToMany, n.Name)
}

// fillsLazily reports whether a step is one of those that fill a side effect, and that are barriers only since 3.8.
func fillsLazily(c *plan.Compiler, n *plan.Node) bool {
	return c.Version == gtype.V37 && n.Traits().Has(plan.SideEffects) && n.Name != "aggregate"
}

func takesAllFirst(c *plan.Compiler, n *plan.Node) bool {
	streams := isRange(n) || n.Name == "dedup" || n.Name == "timeLimit" || n.Name == "barrier" && len(n.Args) > 0
	return n.Traits().Has(plan.Barrier) && !streams && !fillsLazily(c, n)
}

// overrun has a range take one more traverser once it is full. In a repeat of 3.8 it takes the rest of the round. It has
// another name, so that the planner does not take it for a plain limit.
func overrun(n *plan.Node) {
	name, def := n.Name, *n.Def
	def.Build = func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
		plain := *n
		plain.Name = name
		step, err := rangeStep(c, &plain)
		drains := c.Version != gtype.V37 && c.InRepeat() && !c.InLocal
		c.Lazy = true
		return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
			rest := traverse.Defer(func(int) (traverse.Stream, error) {
				if drains {
					return traverse.Empty, traverse.Drain(in, func([]traverse.Traverser) error { return nil })
				}
				_, err := in(1)
				return traverse.Empty, err
			})
			return traverse.Concat(step(s, in), rest)
		}, err
	}
	n.Name, n.Def = name+" after effects", &def
}
