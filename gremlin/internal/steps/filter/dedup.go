package filter

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func dedup(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if n.IsLocal() {
		return dedupLocal(c, n)
	}
	labels, err := n.Texts(n.Unscoped())
	if err != nil {
		return nil, err
	}
	by, err := c.OnlyBy(n)
	switch {
	case err != nil:
		return nil, err
	case len(labels) > 0:
		return traverse.Dedup(labelled(c, n, labels, by)), nil
	case by.Identity:
		return traverse.Dedup(nil), nil
	}
	return traverse.Chain(plan.Preload(by), traverse.Dedup(by.Of)), nil
}

// labelled gives the list of what some labels stand for.
func labelled(c *plan.Compiler, n *plan.Node, labels []string, by *plan.By) plan.Operand {
	return func(s *traverse.Scope, t traverse.Traverser) (_ gtype.Value, found bool, _ error) {
		values := make(gtype.List, len(labels))
		for i, label := range labels {
			v, err := c.Named(n, t, label)
			if err != nil {
				return nil, false, err
			}
			if values[i], found, err = by.Apply(s, v); err != nil || !found {
				return nil, false, err
			}
		}
		return values, true, nil
	}
}

// dedupLocal takes labels, as TinkerPop's does, but the items of a collection have no paths to look them up in.
func dedupLocal(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if _, err := n.Texts(n.Unscoped()); err != nil {
		return nil, err
	}
	if len(n.Modulators) > 0 {
		return nil, n.Errorf("with Scope.local it takes no by(): use local(unfold().dedup().by(...).fold())")
	}
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		items, isCollection := distinctElements(t.Value)
		if !isCollection {
			items = plan.Unfolded(t.Value)
		}
		set, err := c.Made(gtype.NewSet(items...))
		return set, true, err
	}), nil
}
