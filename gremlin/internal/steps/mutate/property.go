package mutate

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

const noMetaProperties = "meta-properties are not supported: a property cannot have properties of its own"

// Assignment is a key and a value of a property(). Either may be a traversal, and the key may be T.id or T.label.
type Assignment struct {
	Key, Value gtype.Value
	// Cardinality is zero unless it was given.
	Cardinality gtype.Enum
	node        *plan.Node
}

// Assignments returns those of a property() in any of its forms.
func Assignments(in gtype.Instruction) ([]Assignment, error) {
	n, args := &plan.Node{Instruction: in}, in.Args
	var cardinality gtype.Enum
	if len(args) > 1 && isCardinality(args[0]) {
		cardinality, args = args[0].(gtype.Enum), args[1:]
	} else if len(args) > 1 && len(args)%2 == 1 && args[0] == nil { // which is how some drivers leave it out
		args = args[1:]
	}
	switch {
	case len(args) > 2:
		return nil, n.Errorf(noMetaProperties)
	case len(args) == 2:
		a, err := newAssignment(n, args[0], args[1], cardinality)
		return []Assignment{a}, err
	case len(args) == 0:
		return nil, n.Errorf("it needs a key and a value, or a map")
	case args[0] == nil:
		return nil, nil
	}
	m, ok := args[0].(*gtype.Map)
	if !ok {
		return nil, n.Needs("a key and a value, or a map", args[0])
	}
	all := make([]Assignment, m.Len())
	for i, e := range m.Entries() {
		var err error
		if all[i], err = newAssignment(n, e.Key, e.Value, cardinality); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func isCardinality(v gtype.Value) bool {
	return plan.Is(v, gtype.SingleCardinality) || plan.Is(v, gtype.ListCardinality) || plan.Is(v, gtype.SetCardinality)
}

// newAssignment lets a value such as set('a') overrule the cardinality.
func newAssignment(n *plan.Node, key, value gtype.Value, cardinality gtype.Enum) (Assignment, error) {
	b, ok := value.(*gtype.Bytecode)
	if !ok || len(b.Source) != 1 || b.Source[0].Name != gtype.CardinalityValue {
		return Assignment{key, value, cardinality, n}, nil
	}
	args := b.Source[0].Args
	if len(args) == 2 {
		cardinality, ok = args[0].(gtype.Enum)
		if !ok {
			cardinality = gtype.Enum{Type: gtype.SingleCardinality.Type, Name: gtype.Text(args[0])}
		}
	}
	if len(args) != 2 || !isCardinality(cardinality) {
		return Assignment{}, n.Errorf("a value with a cardinality is single(v), list(v) or set(v)")
	}
	return Assignment{key, args[1], cardinality, n}, nil
}

func isTraversal(v gtype.Value) bool {
	_, ok := v.(*gtype.Bytecode)
	return ok
}

func (a Assignment) constant() bool { return !isTraversal(a.Key) && !isTraversal(a.Value) }

// assignments are compiled ones.
type assignments []func(*traverse.Scope, traverse.Traverser) (Assignment, error)

func compile(c *plan.Compiler, all []Assignment) (compiled assignments, _ error) {
	for _, a := range all {
		key, err := required(c, a.node, "the key", a.Key)
		if err != nil {
			return nil, err
		}
		value, err := required(c, a.node, "the value", a.Value)
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, func(s *traverse.Scope, t traverse.Traverser) (_ Assignment, err error) {
			found := a
			if found.Key, err = key(s, t); err == nil {
				found.Value, err = value(s, t)
			}
			return found, err
		})
	}
	return compiled, nil
}

// description is what some assignments say of an element.
type description struct {
	id, label gtype.Value
	changes   []change
}

func (all assignments) describe(s *traverse.Scope, t traverse.Traverser, d *description) error {
	for _, evaluate := range all {
		a, err := evaluate(s, t)
		if err == nil {
			err = d.add(a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *description) add(a Assignment) error {
	token := &d.id
	switch key, isText := a.Key.(gtype.String); {
	case isText:
		d.changes = append(d.changes, change{string(key), a.Value, a.Cardinality})
		return nil
	case plan.Is(a.Key, gtype.Label):
		token = &d.label
	case !plan.Is(a.Key, gtype.ID):
		return a.node.Needs("a string, T.id or T.label as a key", a.Key)
	}
	if *token != nil {
		return a.node.Errorf("T.%s is given twice", a.Key.(gtype.Enum).Name)
	}
	if a.Value == nil {
		return a.node.Errorf("T.%s cannot be null", a.Key.(gtype.Enum).Name)
	}
	*token = a.Value
	return nil
}

func property(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	all, err := Assignments(n.Instruction)
	if err != nil {
		return nil, err
	}
	return assign(c, n, all)
}

// assign returns the step that changes the properties of each traverser's element.
func assign(c *plan.Compiler, n *plan.Node, all []Assignment) (traverse.Step, error) {
	compiled, err := compile(c, all)
	constant := true
	for _, a := range all {
		constant = constant && a.constant()
	}
	return traverse.Filter(func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		for range t.Bulk {
			var d description
			if err := compiled.describe(s, *t, &d); err != nil {
				return false, err
			}
			if d.id != nil || d.label != nil {
				return false, n.Errorf("T.id and T.label cannot change: give them straight after addV()")
			}
			grew, err := writer{c}.update(t.Value, d.changes)
			if err != nil || constant && !grew {
				return true, plan.At(n.Instruction, err)
			}
		}
		return true, nil
	}), err
}
