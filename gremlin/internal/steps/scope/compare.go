package scope

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
)

// comparison is where() with a predicate, whose arguments are names. The by() modulators go in turn to the value that is tested
// and to each name.
type comparison struct {
	*plan.Compiler
	node  *plan.Node
	names []string
	// searched has the places of the names that within() and without() take.
	searched map[int]bool
}

// valuesTest tests a value, given those of all the names.
type valuesTest func(v gtype.Value, named gtype.List) (bool, error)

func wherePredicate(c *plan.Compiler, n *plan.Node) (traverse.Test, error) {
	starts, err := n.Texts(n.Args[:len(n.Args)-1])
	if err != nil {
		return nil, err
	}
	bys, err := c.Bys(n, plan.Many)
	if err != nil {
		return nil, err
	}
	w := &comparison{Compiler: c, node: n, searched: map[int]bool{}}
	test, err := w.compile(n.Args[len(n.Args)-1].(gtype.P))
	return func(s *traverse.Scope, t *traverse.Traverser) (_ bool, err error) {
		var v gtype.Value
		var found bool
		if len(starts) == 0 {
			v, found, err = bys[0].Of(s, *t)
		} else {
			v, found, err = w.value(s, *t, starts[0], bys[0])
		}
		named := make(gtype.List, len(w.names))
		for i := 0; i < len(named) && found && err == nil; i++ {
			by := bys[(i+1)%len(bys)]
			if members := c.Members(*t, w.names[i]); members != nil && w.searched[i] && by.Identity {
				named[i] = members // of a side effect that is being filled, which would take a copy
			} else {
				named[i], found, err = w.value(s, *t, w.names[i], by)
			}
		}
		if err != nil || !found {
			return false, err
		}
		passed, err := test(v, named)
		return passed, plan.At(n.Instruction, err)
	}, err
}

func (w *comparison) value(s *traverse.Scope, t traverse.Traverser, name string, by *plan.By) (gtype.Value, bool, error) {
	v, err := w.Named(w.node, t, name)
	if err != nil {
		return nil, false, err
	}
	return by.Apply(s, v)
}

func (w *comparison) compile(p gtype.P) (valuesTest, error) {
	if predicate.IsConnective(p) {
		return w.connect(p)
	}
	if _, err := predicate.Compile(w.Context(), p); err != nil && p.Name != "typeOf" {
		return nil, err
	}
	first := len(w.names)
	for _, operand := range predicate.Operands(p) {
		name, ok := operand.(gtype.String)
		if !ok {
			return nil, w.node.Needs("labels in its predicate (is() compares with values)", operand)
		}
		w.names = append(w.names, string(name))
	}
	end := len(w.names)
	if p.Name == "within" || p.Name == "without" {
		return w.membership(first, p.Name == "within"), nil
	}
	return func(v gtype.Value, named gtype.List) (bool, error) {
		test, err := predicate.Compile(w.Context(), gtype.P{Name: p.Name, Args: named[first:end]})
		return err == nil && test(v), err
	}, nil
}

func (w *comparison) connect(p gtype.P) (_ valuesTest, err error) {
	tests := make([]valuesTest, len(p.Args))
	for i, arg := range p.Args {
		inner, ok := arg.(gtype.P)
		if !ok {
			return nil, w.node.Needs("predicates to join", arg)
		}
		if tests[i], err = w.compile(inner); err != nil {
			return nil, err
		}
	}
	decides := p.Name != "and" // the result of one test that ends the search
	return func(v gtype.Value, named gtype.List) (bool, error) {
		for _, test := range tests {
			if passed, err := test(v, named); err != nil || passed == decides {
				return p.Name == "or", err
			}
		}
		return p.Name != "or", nil
	}, nil
}

// membership tests whether a value is in any of the collections that some names stand for.
func (w *comparison) membership(first int, wanted bool) valuesTest {
	collections := make([]collection, len(w.names)-first)
	for i := range collections {
		w.searched[first+i] = true
	}
	return func(v gtype.Value, named gtype.List) (bool, error) {
		for i := range collections {
			if collections[i].has(named[first+i], v) {
				return wanted, nil
			}
		}
		return !wanted, nil
	}
}

// collection keeps the index of the one that a name last stood for, which is as a rule the same for many traversers.
type collection struct {
	set     *gtype.Set
	list    gtype.List
	members predicate.Members
}

func (c *collection) has(given, v gtype.Value) bool {
	if set := predicate.SetOf(given); set != nil {
		if set != c.set {
			*c = collection{set: set}
		}
		return c.members.InSet(set, v)
	}
	list, isCollection := gtype.Elements(given)
	if len(list) == 0 {
		return !isCollection && gtype.Equal(v, given)
	}
	if len(list) != len(c.list) || &list[0] != &c.list[0] {
		*c = collection{list: list}
	}
	return c.members.InList(list, v)
}
