package mutate

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/internal/fault"
)

var (
	onCreate, onMatch = gtype.Enum{Type: "Merge", Name: "onCreate"}, gtype.Enum{Type: "Merge", Name: "onMatch"}
	outV, inV         = gtype.Enum{Type: "Merge", Name: "outV"}, gtype.Enum{Type: "Merge", Name: "inV"}
)

// merge is a compiled mergeV or mergeE. A strategy may give its node two more kinds of modulator: a filter(), which a
// match must pass, and a property(), which a new element gets.
type merge struct {
	writer
	node *plan.Node
	// tokens has the keys, other than strings, that its maps may have.
	tokens   gtype.List
	criteria operand
	options  map[gtype.Enum]option
	filters  []traverse.Test
	extra    assignments

	// resolve returns a map with its ends as ids. find and create are given such a map.
	resolve func(*traverse.Scope, traverse.Traverser, pattern) (pattern, error)
	find    func(*traverse.Scope, pattern) (scan.Elements, error)
	create  func(pattern) (gtype.Value, error)
}

type option struct {
	of operand
	// cardinality is zero unless it was given.
	cardinality gtype.Enum
	// constant is zero unless it was given a map.
	constant pattern
}

// pattern is what a map says of an element.
type pattern struct {
	description
	from, to gtype.Value
}

func newMerge(c *plan.Compiler, n *plan.Node, tokens gtype.List, options ...gtype.Enum) (_ *merge, err error) {
	m := &merge{writer: writer{c}, node: n, tokens: tokens, options: map[gtype.Enum]option{}}
	m.resolve = func(_ *traverse.Scope, _ traverse.Traverser, p pattern) (pattern, error) { return p, nil }
	m.criteria = func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, error) { return t.Value, nil }
	if len(n.Args) == 1 {
		m.criteria, err = required(c, n, "the map", n.Args[0])
	} else if n.Start {
		err = n.Errorf("at the start of a traversal it needs a map")
	}
	for i := 0; i < len(n.Modulators) && err == nil; i++ {
		switch in := n.Modulators[i]; in.Name {
		case "filter":
			var test traverse.Test
			test, err = c.Condition(in.Args[0])
			m.filters = append(m.filters, test)
		case "property":
			m.extra, err = compile(c, []Assignment{{in.Args[1], in.Args[2], gtype.SingleCardinality, n}})
		default:
			err = m.addOption(&plan.Node{Instruction: in}, options)
		}
	}
	if err == nil && len(n.Args) == 1 && !isTraversal(n.Args[0]) { // so that a mistake shows whether or not there is a match
		var wanted pattern
		if wanted, err = m.read(n.Args[0], gtype.Enum{}, true); err == nil {
			err = m.checkOverrides(wanted, m.options[onCreate].constant)
		}
	}
	return m, err
}

func (m *merge) addOption(n *plan.Node, allowed []gtype.Enum) (err error) {
	if len(n.Args) < 2 || len(n.Args) > 3 {
		return n.Errorf("it takes a Merge, a map or a traversal, and perhaps a Cardinality")
	}
	token, _ := n.Args[0].(gtype.Enum)
	if !slices.Contains(allowed, token) {
		return n.Errorf("%s() has no option %s", m.node.Name, fault.Quote(gtype.Text(n.Args[0])))
	}
	var o option
	if len(n.Args) == 3 {
		if !isCardinality(n.Args[2]) {
			return n.Needs("a Cardinality after the map", n.Args[2])
		}
		o.cardinality = n.Args[2].(gtype.Enum)
	}
	if (token == onCreate || token == onMatch) && !isTraversal(n.Args[1]) {
		if o.constant, err = m.read(n.Args[1], o.cardinality, token == onCreate); err != nil {
			return plan.At(n.Instruction, err)
		}
	}
	o.of, err = required(m.Compiler, n, token.Name, n.Args[1])
	m.options[token] = o
	return err
}

// read checks a map, in which null stands for an empty one.
func (m *merge) read(v gtype.Value, cardinality gtype.Enum, withTokens bool) (p pattern, _ error) {
	entries, ok := v.(*gtype.Map)
	if v == nil {
		return p, nil
	} else if !ok {
		return p, fault.Invalid.Errorf("it needs a Map, and was given a value of type %s", v.TypeName())
	}
	for key, value := range entries.All() {
		a, err := newAssignment(m.node, key, value, cardinality)
		text, isText := key.(gtype.String)
		switch {
		case err != nil:
		case isTraversal(a.Value):
			err = fault.Invalid.Errorf("a value in the map cannot be a traversal: make the whole map with one, such as project()")
		case isText:
			err = checkKey(string(text), m.node.Name == "mergeV")
			p.changes = append(p.changes, change{string(text), a.Value, a.Cardinality})
		case !withTokens:
			err = fault.Invalid.Errorf("the keys for onMatch are strings: %s cannot be changed", fault.Quote(gtype.Text(key)))
		case !slices.ContainsFunc(m.tokens, func(token gtype.Value) bool { return gtype.Equal(token, key) }):
			err = fault.Invalid.Errorf("a key is a string or one of %s, and not %s", gtype.Text(m.tokens), fault.Quote(gtype.Text(key)))
		case a.Value == nil:
			err = fault.Invalid.Errorf("%s cannot be null", gtype.Text(key))
		default:
			*p.token(key) = a.Value
		}
		if err != nil {
			return p, err
		}
	}
	_, err := labelText(p.label, "")
	return p, err
}

func (p *pattern) token(key gtype.Value) *gtype.Value {
	switch {
	case plan.Is(key, gtype.ID):
		return &p.id
	case plan.Is(key, gtype.Label):
		return &p.label
	case plan.Is(key, gtype.Out):
		return &p.from
	}
	return &p.to
}

func (m *merge) option(s *traverse.Scope, t traverse.Traverser, token gtype.Enum) (pattern, error) {
	o, given := m.options[token]
	if !given {
		return pattern{}, nil
	}
	v, err := o.of(s, t)
	if err != nil {
		return pattern{}, err
	}
	return m.read(v, o.cardinality, token == onCreate)
}

func (m *merge) step() traverse.Step {
	return forEach(func(s *traverse.Scope, t traverse.Traverser) (gtype.List, error) {
		elements, err := m.run(s, t)
		return elements, plan.At(m.node.Instruction, err)
	})
}

func (m *merge) run(s *traverse.Scope, t traverse.Traverser) (gtype.List, error) {
	given, err := m.criteria(s, t)
	if err != nil {
		return nil, err
	}
	written, err := m.read(given, gtype.Enum{}, true)
	if err != nil {
		return nil, err
	}
	wanted, err := m.resolve(s, t, written)
	if err != nil {
		return nil, err
	}
	matches, err := m.matches(s, wanted)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		made, err := m.createFor(s, t, written, wanted)
		return gtype.List{made}, err
	}
	for _, element := range matches {
		if m.node.Start || m.Version != gtype.V37 { // in the middle of a traversal, 3.7 starts the option from what came to the step
			t.Value = element
		}
		p, err := m.option(s, t, onMatch)
		if err == nil {
			_, err = m.update(element, p.changes)
		}
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// matches returns all at once, since a change to one must not move the search.
func (m *merge) matches(s *traverse.Scope, wanted pattern) (matches gtype.List, _ error) {
	search := s.Inner()
	defer search.Close()
	candidates, err := m.find(search, wanted)
	for err == nil {
		var batch gtype.List
		if batch, err = candidates(traverse.All); len(batch) == 0 {
			break
		}
		for _, element := range batch {
			ok, err := m.admits(s, element, wanted)
			if ok && err == nil {
				matches = append(matches, element)
				err = s.Keep(traverse.Traverser{Value: element})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return matches, err
}

// admits tests the properties. Null matches one that is missing, since that is what storing null leaves.
func (m *merge) admits(s *traverse.Scope, element gtype.Value, wanted pattern) (bool, error) {
	for _, ch := range wanted.changes {
		fields, err := m.Fields(element, ch.key)
		found := len(fields) == 0 && ch.value == nil
		for _, f := range fields {
			found = slices.ContainsFunc(f.Values, func(v gtype.Value) bool { return gtype.Equal(v, ch.value) })
		}
		if !found {
			return false, err
		}
	}
	for _, test := range m.filters {
		if ok, err := test(s, &traverse.Traverser{Value: element, Bulk: 1}); !ok {
			return false, err
		}
	}
	return true, nil
}

func (m *merge) createFor(s *traverse.Scope, t traverse.Traverser, written, wanted pattern) (gtype.Value, error) {
	more, err := m.option(s, t, onCreate)
	if err != nil {
		return nil, err
	}
	if err := m.checkOverrides(written, more); err != nil {
		return nil, err
	}
	all := wanted
	for _, key := range m.tokens {
		if *all.token(key) == nil {
			*all.token(key) = *more.token(key)
		}
	}
	all.changes = slices.Concat(wanted.changes, without(more.changes, wanted.changes))
	if all, err = m.resolve(s, t, all); err != nil {
		return nil, err
	}
	if err := m.extra.describe(s, t, &all.description); err != nil {
		return nil, err
	}
	return m.create(all)
}

// without returns the changes whose keys are not those of some others.
func without(changes, others []change) []change {
	values := valuesOf(others)
	return slices.DeleteFunc(changes, func(ch change) bool { _, found := values[ch.key]; return found })
}

func valuesOf(changes []change) map[string]gtype.Value {
	values := make(map[string]gtype.Value, len(changes))
	for _, ch := range changes {
		values[ch.key] = ch.value
	}
	return values
}

func (m *merge) checkOverrides(wanted, more pattern) error {
	refuse := func(key string) error {
		return fault.Invalid.Errorf("onCreate gives %s another value than the one that was looked for", fault.Quote(key))
	}
	for _, key := range m.tokens {
		a, b := *wanted.token(key), *more.token(key)
		x, xIsID := plan.IDText(a)
		y, yIsID := plan.IDText(b)
		if a != nil && b != nil && !gtype.Equal(a, b) && (!xIsID || !yIsID || x != y) {
			return refuse(gtype.Text(key))
		}
	}
	values := valuesOf(wanted.changes)
	for _, ch := range more.changes {
		if v, found := values[ch.key]; found && !gtype.Equal(v, ch.value) {
			return refuse(ch.key)
		}
	}
	return nil
}
