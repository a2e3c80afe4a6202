package branch

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

const (
	// maxUnrolled is the most steps that a repeat is written out as.
	maxUnrolled   = 64
	maxLazyRounds = 2
)

// Unroll is the Rewrite that writes out the rounds of a repeat with times(). A limit after it then reaches back through every
// round, and the planner sees the last hop.
func Unroll(c *plan.Compiler, nodes []*plan.Node) (unrolled []*plan.Node, _ error) {
	for _, n := range nodes {
		body, times := unrollable(c, n)
		if body == nil {
			unrolled = append(unrolled, n)
			continue
		}
		for round := range times {
			steps, err := c.Nodes(body)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				unrolled = append(unrolled, plan.MergeAt(n.Place))
			}
			unrolled = append(unrolled, steps...)
		}
		last := unrolled[len(unrolled)-1]
		last.Labels = append(last.Labels, n.Labels...)
	}
	return unrolled, nil
}

// unrollable returns the body of a repeat that makes a few rounds, with no state between them, and otherwise nil.
func unrollable(c *plan.Compiler, n *plan.Node) (body *gtype.Bytecode, times int64) {
	if n.Name != "repeat" || len(n.Modulators) != 2 || c.Source.Without["RepeatUnrollStrategy"] {
		return nil, 0
	}
	given, counts := n.Modulated("repeat")[0].Args, n.Modulated("times")
	if len(given) != 1 || len(counts) != 1 || len(counts[0].Args) != 1 {
		return nil, 0
	}
	body, ok := given[0].(*gtype.Bytecode)
	times, err := n.Whole(counts[0].Args[0])
	if !ok || err != nil || len(body.Source) > 0 || len(body.Steps) == 0 || times < 1 || times > maxUnrolled/int64(len(body.Steps)) {
		return nil, 0
	}
	stateful := plan.HasStep(body, "cap", "dedup", "inject", "loops", "repeat", "timeLimit")
	if stateful || c.Table.TraitsOf(body).Has(plan.Writes|plan.SideEffects) {
		return nil, 0
	}
	// Written out, its traversers merge only where that cannot be noticed, and not at all if they go one at a time.
	mayBeLazy := c.Traits.Has(plan.Writes|plan.SideEffects) || c.Uses().Fail
	if c.OneBulk || c.MergeSacks != nil || mayBeLazy && times > maxLazyRounds {
		return nil, 0
	}
	return body, times
}

// KeepOrder is the Rewrite that has a repeat give all the results of one traverser before those of the next, if an order() has
// sorted them. Otherwise the rounds of many are made together, which lets them merge.
func KeepOrder(_ *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	sorted := false
	for _, n := range nodes {
		sorted = sorted && !n.Traits().Has(plan.Reduces) || n.Name == "order" && !n.IsLocal()
		if sorted && n.Name == "repeat" {
			def := *n.Def
			def.Build = func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) { return buildRepeat(c, n, true) }
			n.Def = &def
		}
	}
	return nodes, nil
}
