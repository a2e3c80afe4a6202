package planner

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
	"github.com/taograph/taograph/gremlin/internal/steps/element"
	"github.com/taograph/taograph/gremlin/internal/strategy"
)

// filters returns the nodes at the start that do nothing but drop traversers. Nobody can tell if they are given fewer of those.
func (p planner) filters(nodes []*plan.Node) []*plan.Node {
	for i, n := range nodes {
		children := &gtype.Bytecode{Source: n.Modulators, Steps: []gtype.Instruction{n.Instruction}}
		if !n.Traits().Has(plan.Keeps) || p.Table.TraitsOf(children).Has(plan.Writes|plan.SideEffects) || plan.HasStep(children, "fail") {
			return nodes[:i:i]
		}
	}
	return slices.Clip(nodes)
}

// condition is one that every element must meet to pass some filters.
type condition struct {
	element.Condition
	// test is that of P, or nil if there is none.
	test predicate.Test
}

// ownConditions returns those of a has() or a step like it. ok is false unless they are all that it tests.
func (p planner) ownConditions(n *plan.Node) (conditions []condition, ok bool) {
	if !element.IsHas(n) {
		return nil, false
	}
	all, err := element.Conditions(n)
	if err != nil {
		return nil, false
	}
	ok = true
	for _, c := range all {
		var test predicate.Test
		if c.P.Name != "" {
			test, err = predicate.Compile(p.Context(), c.P)
		}
		if err != nil || c.Child != nil {
			ok = false
			continue
		}
		conditions = append(conditions, condition{c, test})
	}
	return conditions, ok
}

// conditions returns those of some filters, and of the children that must have a result.
func (p planner) conditions(filters []*plan.Node) (conditions []condition) {
	for _, n := range filters {
		own, _ := p.ownConditions(n)
		conditions = append(conditions, own...)
		for _, child := range p.required(n) {
			conditions = append(conditions, p.conditionsOfChild(child)...)
		}
	}
	return conditions
}

func (p planner) conditionsOfChild(child []*plan.Node) []condition {
	filters := p.filters(child)
	if at := slices.IndexFunc(filters, hasLabels); at >= 0 {
		filters = filters[:at] // where() may take a label for a start
	}
	return p.conditions(filters)
}

func hasLabels(n *plan.Node) bool { return len(n.Labels) > 0 }

// required returns the children of a filter that must each have a result.
func (p planner) required(n *plan.Node) [][]*plan.Node {
	if n.Name != "and" && n.Name != "filter" && n.Name != "where" {
		return nil
	}
	return p.children(n)
}

// children leaves out those that are empty or malformed.
func (p planner) children(n *plan.Node) (children [][]*plan.Node) {
	for _, arg := range n.Args {
		b, ok := arg.(*gtype.Bytecode)
		if !ok {
			continue
		}
		nodes, err := p.Nodes(b)
		if err == nil {
			nodes, err = strategy.ElementID(p.Compiler, nodes) // which changes what their ids mean
		}
		if err == nil && len(nodes) > 0 {
			children = append(children, p.withHasID(nodes))
		}
	}
	return children
}

// withHasID returns a filter's child with hasId(x) for an id().is(x) at its end. That passes all that those do.
func (p planner) withHasID(child []*plan.Node) []*plan.Node {
	at := len(child) - 2
	if at < 0 || child[at].Name != "id" || child[at+1].Name != "is" || slices.ContainsFunc(child[at:], hasLabels) {
		return child
	}
	ids, ok := stringsOf(predicate.Of(child[at+1].Args[0]))
	if !ok {
		return child
	}
	var among gtype.List
	for _, id := range ids {
		among = append(among, gtype.String(id))
	}
	has := gtype.NewInstruction("hasId", gtype.P{Name: "within", Args: gtype.List{among}})
	return append(child[:at], &plan.Node{Instruction: has, Def: p.Table[has.Name]})
}

// stringsOf returns the only ones that a predicate passes, in order. ok is false if it may pass others.
func stringsOf(p gtype.P) (texts []string, ok bool) {
	if p.Name != "eq" && p.Name != "within" {
		return nil, false
	}
	for _, v := range predicate.Operands(p) {
		if text, ok := v.(gtype.String); ok {
			texts = append(texts, string(text))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts), true
}

// idsOf returns the fewest ids to which one of some conditions holds an element.
func idsOf(conditions []condition) (ids []string, found bool) {
	for _, c := range conditions {
		if own, ok := stringsOf(c.P); ok && c.Token == gtype.ID && (!found || len(own) < len(ids)) {
			ids, found = own, true
		}
	}
	return ids, found
}

// labelTest returns the test that some conditions make of a label, or nil, and the labels that they name.
func labelTest(conditions []condition) (test func(string) bool, named []string) {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c condition) bool { return c.Token != gtype.Label })
	if len(conditions) == 0 {
		return nil, nil
	}
	for _, c := range conditions {
		own, _ := stringsOf(c.P)
		named = append(named, own...)
	}
	slices.Sort(named)
	return func(label string) bool {
		return !slices.ContainsFunc(conditions, func(c condition) bool { return !c.test(gtype.String(label)) })
	}, slices.Compact(named)
}

// onlyLabels reports whether some filters test nothing but labels.
func (p planner) onlyLabels(filters []*plan.Node) bool {
	return !slices.ContainsFunc(filters, func(n *plan.Node) bool {
		own, ok := p.ownConditions(n)
		return !ok || slices.ContainsFunc(own, func(c condition) bool { return c.Token != gtype.Label })
	})
}
