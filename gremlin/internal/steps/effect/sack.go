package effect

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/reduce"
)

func sack(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 0 {
		if len(n.Modulators) > 0 {
			return nil, n.Errorf("it takes a by() only with an Operator, as in sack(sum).by('weight')")
		}
		return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) { return t.Sack, true, nil }), nil
	}
	operator, err := c.Operator(n.Args[0])
	if err != nil {
		return nil, err
	}
	by, err := c.OnlyBy(n)
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		kept := batch[:0]
		err := reduce.Project(s, by, batch, func(t traverse.Traverser, v gtype.Value) (err error) {
			t.Sack, err = operator(t.Sack, v)
			kept = append(kept, t)
			return plan.At(n.Instruction, err)
		})
		return kept, err
	}), err
}

// MergeSacks is the Rewrite that puts barriers where TinkerPop's LazyBarrierStrategy does, if sacks have an Operator to merge
// them. Their values then show where traversers have merged: after each step that branches out, but for the first.
func MergeSacks(c *plan.Compiler, nodes []*plan.Node) (merged []*plan.Node, _ error) {
	if c.MergeSacks == nil || c.Paths || c.Traits.Has(plan.Writes) || c.Source.Without["LazyBarrierStrategy"] {
		return nodes, nil
	}
	const barrierSize = gtype.Int(2500)
	branched, labelled := false, false
	for i, n := range nodes {
		merged = append(merged, n)
		labelled = labelled || len(n.Labels) > 0
		if i == len(nodes)-1 || !branchesOut(n, nodes[i+1]) {
			continue
		}
		if branched && !labelled && !nodes[i+1].Traits().Has(plan.Barrier) {
			barrier := gtype.Instruction{Name: "barrier", Args: gtype.List{barrierSize}, Place: n.Place}
			merged = append(merged, &plan.Node{Instruction: barrier, Def: c.Table["barrier"]})
		}
		branched = true
	}
	return merged, nil
}

func branchesOut(n, next *plan.Node) bool {
	if n.Name == "V" || n.Name == "E" {
		return !n.Start || len(n.Args) == 0 && next.Name != "has" && next.Name != "hasLabel"
	}
	return slices.Contains([]string{"both", "bothV", "flatMap", "in", "inV", "out", "outV", "properties", "unfold", "values"}, n.Name)
}
