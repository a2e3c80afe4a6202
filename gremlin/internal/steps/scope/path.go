package scope

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// pathView is the part of a path that a step's from() and to() name, as its by() modulators see it.
type pathView struct {
	node     *plan.Node
	from, to *string
	bys      []*plan.By
}

func newPathView(c *plan.Compiler, n *plan.Node) (v *pathView, err error) {
	v = &pathView{node: n}
	if v.from, err = labelOf(n, "from"); err != nil {
		return nil, err
	}
	if v.to, err = labelOf(n, "to"); err != nil {
		return nil, err
	}
	v.bys, err = c.Bys(n, plan.Many)
	return v, err
}

// labelOf returns that of a from() or a to(), or nil if there is none.
func labelOf(n *plan.Node, name string) (*string, error) {
	given := n.Modulated(name)
	if len(given) == 0 {
		return nil, nil
	}
	if len(given) > 1 || len(given[0].Args) != 1 {
		return nil, n.Errorf("it takes one %s(), with one label", name)
	}
	label, err := (&plan.Node{Instruction: given[0]}).Text(given[0].Args[0])
	return &label, err
}

func (v *pathView) nodes(t traverse.Traverser) ([]*traverse.Path, error) {
	nodes := t.Path.Nodes()
	first, err := v.place(nodes, v.from, 0)
	if err != nil {
		return nil, err
	}
	last, err := v.place(nodes, v.to, len(nodes)-1)
	if err != nil {
		return nil, err
	}
	if first > last && len(nodes) > 0 {
		return nil, v.node.Errorf("the label of from() comes after that of to() in the path")
	}
	return nodes[first : last+1], nil
}

// place returns that of the last node with a label.
func (v *pathView) place(nodes []*traverse.Path, label *string, otherwise int) (int, error) {
	if label == nil {
		return otherwise, nil
	}
	for i, node := range slices.Backward(nodes) {
		if slices.Contains(node.Labels, *label) {
			return i, nil
		}
	}
	return 0, v.node.Errorf("the path has no label %s", fault.Quote(*label))
}

// of returns nil if a by() is unproductive.
func (v *pathView) of(s *traverse.Scope, t traverse.Traverser) (*gtype.Path, error) {
	nodes, err := v.nodes(t)
	if err != nil {
		return nil, err
	}
	p := &gtype.Path{Objects: make(gtype.List, len(nodes)), Labels: make([][]string, len(nodes))}
	for i, node := range nodes {
		object, found, err := v.bys[i%len(v.bys)].Apply(s, node.Value)
		if err != nil || !found {
			return nil, err
		}
		p.Objects[i], p.Labels[i] = object, node.Labels
	}
	return p, nil
}

func path(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	view, err := newPathView(c, n)
	return traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		p, err := view.of(s, t)
		if p == nil {
			return nil, false, err
		}
		v, err := c.Made(p)
		return v, true, err
	}), err
}

// pathFilter is simplePath and cyclicPath.
func pathFilter(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	view, err := newPathView(c, n)
	wantCycle := n.Name == "cyclicPath"
	var values gtype.List // shared, since nothing waits while it is in use
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		if len(n.Modulators) > 0 {
			p, err := view.of(s, *t)
			return p != nil && hasRepeats(p.Objects) == wantCycle, err
		}
		values = values[:0]
		for p := t.Path; p != nil; p = p.Before {
			values = append(values, p.Value)
		}
		return hasRepeats(values) == wantCycle, nil
	}), err
}

func hasRepeats(values gtype.List) bool {
	const few = 24 // which are faster to compare in pairs than to hash
	if len(values) > few {
		return len(gtype.NewSet(values...).Items()) < len(values)
	}
	keys := make([]traverse.Key, 0, few)
	for _, v := range values {
		k := gtype.KeyOf(v)
		if slices.Contains(keys, k) {
			return true
		}
		keys = append(keys, k)
	}
	return false
}
