package mutate

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// folded returns the assignments of the property() steps after an addV or an addE, with its label as the first.
func folded(c *plan.Compiler, n *plan.Node) (all []Assignment, _ error) {
	for _, label := range n.Args {
		all = append(all, Assignment{Key: gtype.Label, Value: label, node: n})
	}
	for _, m := range n.Modulators {
		if m.Name != "property" && (m.Name != "with" || c.Version != gtype.V37) { // which 3.7 takes for a property, and 3.8 passes over
			continue
		}
		more, err := Assignments(m)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

// splitFolded keeps TinkerPop's order. An assignment without a cardinality is a part of addV, and its traversals start from
// the traverser that comes to that step. The others follow, and theirs start from the new vertex. So those can be in the
// same write only up to the first with a traversal.
func splitFolded(all []Assignment) (first, later []Assignment) {
	for _, a := range all {
		if _, isText := a.Key.(gtype.String); isText && a.Cardinality != (gtype.Enum{}) {
			later = append(later, a)
		} else {
			first = append(first, a)
		}
	}
	for len(later) > 0 && later[0].constant() {
		first, later = append(first, later[0]), later[1:]
	}
	return first, later
}

func addV(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	all, err := folded(c, n)
	if err != nil {
		return nil, err
	}
	if len(n.Args) == 1 && n.Args[0] == nil {
		all = all[1:]
	}
	first, later := splitFolded(all)
	compiled, err := compile(c, first)
	if err != nil {
		return nil, err
	}
	steps := []traverse.Step{forEach(func(s *traverse.Scope, t traverse.Traverser) (gtype.List, error) {
		var d description
		if err := compiled.describe(s, t, &d); err != nil {
			return nil, err
		}
		v, err := writer{c}.addVertex(d)
		return gtype.List{v}, plan.At(n.Instruction, err)
	})}
	if len(later) > 0 && len(n.Labels) > 0 {
		steps = append(steps, traverse.Label(n.Labels))
	}
	for i, a := range later {
		step, err := assign(c, a.node, later[i:i+1])
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return traverse.Chain(steps...), nil
}

func addE(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	all, err := folded(c, n)
	if err != nil {
		return nil, err
	}
	compiled, err := compile(c, all)
	if err != nil {
		return nil, err
	}
	from, err := end(c, n, "from")
	if err != nil {
		return nil, err
	}
	to, err := end(c, n, "to")
	return forEach(func(s *traverse.Scope, t traverse.Traverser) (gtype.List, error) {
		var d description
		if err := compiled.describe(s, t, &d); err != nil {
			return nil, err
		}
		in, err := to(s, t)
		if err != nil {
			return nil, err
		}
		out, err := from(s, t)
		if err != nil {
			return nil, err
		}
		e, err := writer{c}.addEdge(out, in, d)
		return gtype.List{e}, plan.At(n.Instruction, err)
	}), err
}

// end compiles the from() or the to() of an addE, and returns what gives the id of that end.
func end(c *plan.Compiler, n *plan.Node, name string) (func(*traverse.Scope, traverse.Traverser) (string, error), error) {
	of, m, err := endOperand(c, n, name)
	return func(s *traverse.Scope, t traverse.Traverser) (string, error) {
		v, err := of(s, t)
		if err != nil {
			return "", err
		}
		id, err := writer{c}.endID(v)
		return id, plan.At(m.Instruction, err)
	}, err
}

func endOperand(c *plan.Compiler, n *plan.Node, name string) (_ operand, m *plan.Node, _ error) {
	given := n.Modulated(name)
	if len(given) == 0 {
		if n.Start {
			return nil, n, n.Errorf("at the start of a traversal it needs both from() and to()")
		}
		return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, error) {
			if _, ok := t.Value.(*gtype.Vertex); !ok {
				return nil, n.Needs("a Vertex before it, or "+name+"()", t.Value)
			}
			return t.Value, nil
		}, n, nil
	}
	m = &plan.Node{Instruction: given[len(given)-1]}
	if slices.ContainsFunc(given, func(in gtype.Instruction) bool { return len(in.Args) != 1 }) {
		return nil, m, m.Errorf("it takes 1 argument")
	}
	label, isLabel := m.Args[0].(gtype.String)
	if !isLabel {
		of, err := required(c, m, "the vertex", m.Args[0])
		return of, m, err
	}
	return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, error) {
		v, found, err := c.Scoped(t, gtype.Last, string(label))
		if err == nil && !found {
			err = m.Errorf("no step has the label %q. For a vertex with that id, write %s(V(%[1]q))", label, name)
		}
		return v, err
	}, m, nil
}
