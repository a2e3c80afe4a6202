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
	var finder cycleFinder
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		if len(n.Modulators) == 0 {
			return finder.hasCycle(t.Path) == wantCycle, nil
		}
		p, err := view.of(s, *t)
		return p != nil && hasRepeats(p.Objects, len(p.Objects)) == wantCycle, err
	}), err
}

const (
	// fewValues is the most that are faster to compare with all the others than to hash.
	fewValues = 24
	// maxRemembered bounds the paths that a cycleFinder keeps.
	maxRemembered = 4096
)

// cycleFinder remembers the long paths that it has lately found simple. In a repeat, the next ones only add a little to them.
type cycleFinder struct {
	simple map[*traverse.Path]bool
	values gtype.List
}

func (f *cycleFinder) hasCycle(last *traverse.Path) bool {
	f.values = f.values[:0]
	unchecked := -1
	for p := last; p != nil; p = p.Before {
		if unchecked < 0 && len(f.values) <= fewValues && f.simple[p] {
			unchecked = len(f.values)
		}
		f.values = append(f.values, p.Value)
	}
	if unchecked < 0 {
		unchecked = len(f.values)
	}
	if hasRepeats(f.values, unchecked) {
		return true
	}
	if len(f.values) > fewValues {
		if f.simple == nil || len(f.simple) == maxRemembered {
			f.simple = map[*traverse.Path]bool{}
		}
		f.simple[last] = true
	}
	return false
}

// hasRepeats reports whether a value occurs twice. All but the first so many are known to differ from each other.
func hasRepeats(values gtype.List, unchecked int) bool {
	if unchecked > fewValues {
		return len(gtype.NewSet(values...).Items()) < len(values)
	}
	for i, v := range values[:unchecked] {
		if slices.ContainsFunc(values[i+1:], sameAs(v)) {
			return true
		}
	}
	return false
}

// sameAs returns the test of whether a value is one with v, as it is to dedup().
func sameAs(v gtype.Value) func(gtype.Value) bool {
	key, typeName := gtype.KeyOf(v), gtype.TypeName(v)
	return func(other gtype.Value) bool { return gtype.TypeName(other) == typeName && gtype.KeyOf(other) == key }
}
