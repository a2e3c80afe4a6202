package scope

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func where(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	compile := whereTraversal
	if _, isPredicate := n.Args[len(n.Args)-1].(gtype.P); isPredicate {
		compile = wherePredicate
	}
	test, err := compile(c, n)
	return traverse.Filter(test), err
}

// pattern is a traversal of where() or match(). A label at its start says where it starts, and one at its end what it must reach.
type pattern struct {
	start, end *string
	nodes      []*plan.Node
}

func readPattern(c *plan.Compiler, n *plan.Node, arg gtype.Value) (p pattern, err error) {
	b, ok := arg.(*gtype.Bytecode)
	if !ok || len(b.Source) > 0 {
		return p, n.Needs("a traversal that starts with __", arg)
	}
	if p.nodes, err = c.Nodes(b); err != nil || len(p.nodes) == 0 {
		return p, err
	}
	if first := p.nodes[0]; b.Steps[0].Name == "as" && first.Name == "identity" && len(first.Labels) == 1 {
		p.start, p.nodes = &first.Labels[0], p.nodes[1:]
	}
	if len(p.nodes) == 0 {
		return p, nil
	}
	last := p.nodes[len(p.nodes)-1]
	if len(last.Labels) > 1 {
		return p, n.Errorf("a traversal may end with one label, and one ends with %d", len(last.Labels))
	}
	if len(last.Labels) == 1 {
		p.end, last.Labels = &last.Labels[0], nil
	}
	return p, nil
}

// startsWith reports whether the first step has one of some names, and no label before it.
func (p pattern) startsWith(names ...string) bool {
	return p.start == nil && len(p.nodes) > 0 && slices.Contains(names, p.nodes[0].Name)
}

// The steps of a pattern that lookUp compiles: those that reach a vertex, and those that may come with them.
var (
	toVertex = []string{"both", "in", "inV", "otherV", "out", "outV"}
	onTheWay = []string{"bothE", "has", "hasLabel", "hasNot", "inE", "outE"}
)

// lookUp compiles a pattern of hops and tests of properties with one more filter, for traversers whose path has its end. That lets
// the planner look the last edge up. It is nil for any other pattern.
func (p pattern) lookUp(c *plan.Compiler) (traverse.Step, error) {
	if p.end == nil || !slices.ContainsFunc(p.nodes, func(n *plan.Node) bool { return slices.Contains(toVertex, n.Name) }) {
		return nil, nil
	}
	var steps []gtype.Instruction
	for _, n := range p.nodes {
		hasChild := slices.ContainsFunc(n.Args, func(arg gtype.Value) bool { _, is := arg.(*gtype.Bytecode); return is })
		known := slices.Contains(toVertex, n.Name) || slices.Contains(onTheWay, n.Name)
		if !known || hasChild || len(n.Labels) > 0 || len(n.Modulators) > 0 {
			return nil, nil
		}
		steps = append(steps, n.Instruction)
	}
	reaches := gtype.NewInstruction("where", gtype.P{Name: "eq", Args: gtype.List{gtype.String(*p.end)}})
	child, err := c.Local(gtype.Anonymous(append(steps, reaches)...))
	if err != nil {
		return nil, err
	}
	return child.Step, nil
}

// readChildrenAsPatterns puts each child of an and(), an or() or a not() in a where().
func readChildrenAsPatterns(n *plan.Node) {
	n.Args = slices.Clone(n.Args)
	for i, arg := range n.Args {
		if _, isTraversal := arg.(*gtype.Bytecode); isTraversal {
			n.Args[i] = gtype.Anonymous(gtype.Instruction{Name: "where", Args: gtype.List{arg}, Place: n.Place})
		}
	}
}

func whereTraversal(c *plan.Compiler, n *plan.Node) (traverse.Test, error) {
	if len(n.Args) > 1 {
		return nil, n.Needs("a predicate after its label", n.Args[1])
	}
	if len(n.Modulators) > 0 {
		return nil, n.Errorf("it takes by() with a predicate, and not with a traversal")
	}
	p, err := readPattern(c, n, n.Args[0])
	if err != nil {
		return nil, err
	}
	if p.startsWith("and", "or", "not") {
		readChildrenAsPatterns(p.nodes[0])
	}
	lookUp, err := p.lookUp(c)
	if err != nil {
		return nil, err
	}
	plain := lookUp
	if lookUp == nil || p.start != nil { // without a start, the end's name means the same before the hops and after
		child, err := c.Compile(p.nodes, false)
		if err != nil {
			return nil, err
		}
		plain = child.Step
	}
	return func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		from, step := *t, plain
		if p.start != nil {
			v, err := c.Named(n, *t, *p.start)
			if err != nil {
				return false, err
			}
			from = s.Move(from, v)
		}
		if p.end != nil {
			v, err := c.Named(n, *t, *p.end)
			if err != nil {
				return false, err
			}
			// The name may have been a key of a map, which the hop leaves behind.
			if again, found, _ := c.Scoped(from, gtype.Last, *p.end); lookUp != nil && found && sameAs(v)(again) {
				step = lookUp
			}
			step = traverse.Chain(step, reaching(v))
		}
		_, found, err := s.First(step, from)
		return found, err
	}, nil
}

// reaching keeps the traversers that are on a value.
func reaching(v gtype.Value) traverse.Step {
	same := sameAs(v)
	return traverse.Transform(func(_ *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		return slices.DeleteFunc(batch, func(t traverse.Traverser) bool { return !same(t.Value) }), nil
	})
}
