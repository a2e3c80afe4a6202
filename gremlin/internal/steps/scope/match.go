package scope

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// clause is one pattern of a match().
type clause struct {
	pattern
	// closing, unless nil, stands in for step once its end is bound.
	step, closing traverse.Step
	// alternatives are those of an or(), which has nothing else.
	alternatives [][]*clause
	// binds has the labels that it gives, and reads the names that it looks up.
	binds []string
	reads *plan.Uses
	// filters is set if it only keeps or drops a traverser.
	filters bool
}

// matcher is a compiled match(). Its variables are labels, which are bound if a traverser's path has them.
type matcher struct {
	*plan.Compiler
	node    *plan.Node
	clauses []*clause
	// starts has the labels that patterns start at, and results those that they start or end at.
	starts, results []string
	variables       []string
	patterns        int
}

// maxClauses bounds the work of putting them in order.
const maxClauses = 256

func match(c *plan.Compiler, n *plan.Node) (_ traverse.Step, err error) {
	m := &matcher{Compiler: c, node: n}
	if m.clauses, err = m.compileAll(n.Args); err != nil {
		return nil, err
	}
	return traverse.Chain(m.labelStart(), m.solve(m.clauses), traverse.Map(m.bindings)), nil
}

func (m *matcher) compileAll(args gtype.List) (all []*clause, _ error) {
	for _, arg := range args {
		clauses, err := m.compile(arg)
		if err != nil {
			return nil, err
		}
		all = append(all, clauses...)
	}
	return all, nil
}

// compile returns several clauses for an and().
func (m *matcher) compile(arg gtype.Value) ([]*clause, error) {
	m.patterns++
	if m.patterns > maxClauses {
		return nil, fault.TooLarge.Errorf("it has more patterns than the limit of %d", maxClauses)
	}
	p, err := readPattern(m.Compiler, m.node, arg)
	if err != nil {
		return nil, err
	}
	connective := len(p.nodes) == 1 && p.end == nil
	switch {
	case connective && p.startsWith("and"):
		return m.compileAll(p.nodes[0].Args)
	case connective && p.startsWith("or"):
		return m.compileOr(p.nodes[0].Args)
	case p.startsWith("and", "or", "not"):
		readChildrenAsPatterns(p.nodes[0])
	case p.start == nil && !p.startsWith("where"):
		return nil, m.node.Errorf("each pattern starts with one label, as in __.as('a').out(), or with where(), not(), and() or or()")
	}
	cl := &clause{pattern: p, reads: plan.UsesOf(arg), filters: p.end == nil}
	for _, n := range p.nodes {
		cl.binds = append(cl.binds, n.Labels...)
		cl.filters = cl.filters && n.Traits().Has(plan.Keeps)
	}
	if p.start != nil {
		m.starts, m.results = addLabels(m.starts, *p.start), addLabels(m.results, *p.start)
	}
	if p.end != nil {
		cl.binds, m.results = append(cl.binds, *p.end), addLabels(m.results, *p.end)
	}
	m.variables = addLabels(addLabels(m.variables, m.results...), cl.binds...)
	if len(m.variables) > maxClauses {
		return nil, fault.TooLarge.Errorf("it has more labels than the limit of %d", maxClauses)
	}
	return []*clause{cl}, m.build(cl)
}

func (m *matcher) compileOr(args gtype.List) ([]*clause, error) {
	or := new(clause)
	for _, arg := range args {
		clauses, err := m.compile(arg)
		if err != nil {
			return nil, err
		}
		or.alternatives = append(or.alternatives, clauses)
		for _, cl := range clauses {
			or.binds = addLabels(or.binds, cl.binds...)
		}
	}
	return []*clause{or}, nil
}

func addLabels(to []string, labels ...string) []string {
	for _, label := range labels {
		if !slices.Contains(to, label) {
			to = append(to, label)
		}
	}
	return to
}

func (m *matcher) build(cl *clause) error {
	lookUp, err := cl.lookUp(m.Compiler)
	if err != nil {
		return err
	}
	if lookUp != nil {
		cl.closing = cl.between(lookUp)
	}
	child, err := m.Compile(cl.nodes, false)
	if err != nil {
		return err
	}
	step := child.Step
	if child.Traits.Has(plan.Barrier) { // which counts or sorts for one binding at a time
		step = plan.FlatMap(step)
	}
	cl.step = cl.between(step)
	return nil
}

// between takes a step from p's start, and binds its end.
func (p pattern) between(step traverse.Step) traverse.Step {
	if p.start != nil {
		step = traverse.Chain(traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			v, found := plan.Labelled(t.Path, gtype.Last, *p.start)
			return v, found, nil
		}), step)
	}
	if p.end != nil {
		step = traverse.Chain(step, bind(*p.end))
	}
	return step
}

// bind gives a label to each traverser's value, and drops one whose path has that label on another value.
func bind(label string) traverse.Step {
	labels := []string{label}
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		kept := batch[:0]
		for _, t := range batch {
			v, bound := plan.Labelled(t.Path, gtype.Last, label)
			if bound && gtype.KeyOf(v) != gtype.KeyOf(t.Value) {
				continue
			}
			if !bound || s.Paths {
				t = s.Label(t, labels)
			}
			kept = append(kept, t)
		}
		return kept, nil
	})
}

// labelStart gives the first label to a traverser that has none of those that patterns start at.
func (m *matcher) labelStart() traverse.Step {
	if len(m.starts) == 0 {
		return traverse.Chain()
	}
	first := []string{m.firstLabel()}
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		for i, t := range batch {
			if !slices.ContainsFunc(m.starts, func(label string) bool { return hasLabel(t.Path, label) }) {
				batch[i] = s.Label(t, first)
			}
		}
		return batch, nil
	})
}

func hasLabel(p *traverse.Path, label string) bool {
	_, found := plan.Labelled(p, gtype.Last, label)
	return found
}

// firstLabel returns the first from which every pattern can be reached.
func (m *matcher) firstLabel() string {
	for _, label := range m.starts {
		if m.solvable(m.clauses, map[string]bool{label: true}) {
			return label
		}
	}
	return m.starts[0]
}

func (m *matcher) bindings(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
	entries := make([]gtype.Entry, 0, len(m.results))
	for _, label := range m.results {
		if v, found := plan.Labelled(t.Path, gtype.Last, label); found {
			entries = append(entries, gtype.Entry{Key: gtype.String(label), Value: v})
		}
	}
	v, err := m.Made(gtype.NewMap(entries...))
	return v, true, err
}
