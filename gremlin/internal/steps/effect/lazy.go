package effect

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// A side effect must be as it would be if traversers went one at a time. That turns batching off for the whole run, so
// this file finds the cases in which no one could tell.

// needsLazy reports whether batches could change what a step adds, or what others see of it. whole is set if the step
// takes all of its input before it passes any on.
func needsLazy(c *plan.Compiler, n *plan.Node, key string, whole bool) bool {
	if !c.InLocal {
		return !whole && (isRead(c, key) || hasLimit(c) || hasReducer(c, key))
	}
	// Local children that share their reads do not end in order, and most parents take only their first result.
	keepsOrder := !slices.Contains([]string{"groupCount", "subgraph", "tree"}, n.Name)
	mayStop := slices.ContainsFunc(c.Parents[:len(c.Parents)-1], func(parent *plan.Node) bool {
		return !slices.Contains([]string{"flatMap", "local", "repeat", "sideEffect", "union"}, parent.Name)
	})
	return keepsOrder || mayStop || isRead(c, key) || hasLimit(c) || hasReducer(c, key)
}

func hasReducer(c *plan.Compiler, key string) bool {
	effect := c.SideEffects[key]
	return effect != nil && effect.Reducer != gtype.Enum{}
}

func hasLimit(c *plan.Compiler) bool { return c.Uses().Limit }

// isRead reports whether a step may read a side effect before all the steps that come before it have ended.
func isRead(c *plan.Compiler, key string) bool { return c.Uses().Has(key) }

// Unseen is the Rewrite that lets a step add to its side effect a batch at a time, and keep no traversers, where nothing
// can tell. That is one that is given a single traverser, one just before cap(), or one that is all there is in a local() or a
// sideEffect().
func Unseen(c *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	single := false
	for i, n := range nodes {
		step := cmp.Or(soleChild(c, n), n)
		capped := step == n && i+1 < len(nodes) && nodes[i+1].Name == "cap"
		unwrapped := step != n && !c.InLocal && !hasLimit(c)
		key, adds := filledKey(step)
		if adds && !c.Traits.Has(plan.Writes) && (single || (capped || unwrapped) && isUnseen(c, key)) {
			def := *step.Def
			def.Build, def.Traits = fillUnseen, def.Traits&^(plan.Barrier|plan.Reduces)
			step.Def, step.Labels, nodes[i] = &def, n.Labels, step
		}
		single = len(c.Parents) == 0 && startsAtOneID(n) || single && (adds || n.Traits().Has(plan.Keeps))
	}
	return nodes, nil
}

func startsAtOneID(n *plan.Node) bool {
	if !n.Start || n.Name != "V" || len(n.Args) != 1 {
		return false
	}
	_, isID := plan.IDText(n.Args[0])
	return isID
}

// filledKey returns the name of the side effect that a step adds to, if it is such a step.
func filledKey(n *plan.Node) (_ string, ok bool) {
	if !slices.Contains([]string{"aggregate", "group", "groupCount", "store", "subgraph", "tree"}, n.Name) || len(n.Args) == 0 {
		return "", false
	}
	key, err := keyOf(n)
	return key, err == nil
}

func isUnseen(c *plan.Compiler, key string) bool {
	return !isRead(c, key) && !hasReducer(c, key) && !c.OneBulk && c.MergeSacks == nil
}

// soleChild returns the step of a local() or a sideEffect() that has only one, without a label.
func soleChild(c *plan.Compiler, n *plan.Node) *plan.Node {
	if n.Name != "local" && n.Name != "sideEffect" || len(n.Args) != 1 {
		return nil
	}
	child, ok := n.Args[0].(*gtype.Bytecode)
	if !ok || len(child.Source) > 0 {
		return nil
	}
	nodes, err := c.Nodes(child)
	if err != nil || len(nodes) != 1 || len(nodes[0].Labels) > 0 {
		return nil // the step reports an error when it is built
	}
	return nodes[0]
}
