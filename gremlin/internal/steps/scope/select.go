package scope

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

func selectStep(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	pop, args := gtype.Last, n.Args
	if token, ok := args[0].(gtype.Enum); ok && token.Type == pop.Type && len(args) > 1 {
		pop, args = token, args[1:]
	}
	if pop == gtype.All || pop == gtype.Mixed {
		c.Paths = true // or two visits to a value could not be told from two labels on one
	}
	if plan.Is(args[0], gtype.Keys) || plan.Is(args[0], gtype.Values) {
		return selectColumn(c, n)
	}
	bys, err := c.Bys(n, plan.Many)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 {
		return selectOne(c, n, pop, args[0], bys[len(bys)-1])
	}
	for _, key := range args {
		if _, err := n.Text(key); err != nil {
			return nil, err
		}
	}
	return traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		entries := make([]gtype.Entry, len(args))
		for i, key := range args {
			v, found, err := selected(c, s, t, pop, key, bys[i%len(bys)])
			if err != nil || !found {
				return nil, false, err
			}
			entries[i] = gtype.Entry{Key: key, Value: v}
		}
		m, err := c.Made(gtype.NewMap(entries...))
		return m, true, err
	}), nil
}

func selectOne(c *plan.Compiler, n *plan.Node, pop gtype.Enum, arg gtype.Value, by *plan.By) (traverse.Step, error) {
	switch arg.(type) {
	case gtype.String, *gtype.Bytecode:
	default:
		return nil, n.Needs("a label, a Column or a traversal", arg)
	}
	keyOf, err := c.Operand(arg)
	return traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		key, found, err := keyOf(s, t)
		if err != nil || !found {
			return nil, false, err
		}
		return selected(c, s, t, pop, key, by)
	}), err
}

// selected returns what a by() makes of the value that a key stands for. Only a map has keys that are no strings.
func selected(c *plan.Compiler, s *traverse.Scope, t traverse.Traverser, pop gtype.Enum, key gtype.Value, by *plan.By) (
	v gtype.Value, found bool, err error,
) {
	if tree, ok := t.Value.(*gtype.Tree); ok {
		t.Value = &tree.Children
	}
	if name, ok := key.(gtype.String); ok {
		v, found, err = c.Scoped(t, pop, string(name))
	} else if m, ok := t.Value.(*gtype.Map); ok {
		v, found = m.Get(key)
	}
	if err != nil || !found || v == nil {
		return nil, found, err
	}
	return by.Apply(s, v)
}

func selectColumn(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) > 1 || len(n.Modulators) > 0 {
		return nil, n.Errorf("with a Column it takes no other argument, and no by()")
	}
	column := n.Args[0].(gtype.Enum)
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		v, err := c.Token(t.Value, column)
		if _, isEntry := t.Value.(gtype.Entry); err == nil && !isEntry {
			v, err = c.Made(v)
		}
		return v, true, plan.At(n.Instruction, err)
	}), nil
}

func project(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	var keys gtype.Set
	for _, key := range n.Args {
		name, err := n.Text(key)
		if err != nil {
			return nil, err
		}
		if !keys.Add(key) {
			return nil, n.Errorf("the key %s is given twice", fault.Quote(name))
		}
	}
	bys, err := c.Bys(n, plan.Many)
	if err != nil {
		return nil, err
	}
	return traverse.Chain(plan.Preload(bys...), traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		entries := make([]gtype.Entry, 0, len(n.Args))
		for i, key := range n.Args {
			v, found, err := bys[i%len(bys)].Of(s, t)
			if err != nil {
				return nil, false, err
			}
			if found {
				entries = append(entries, gtype.Entry{Key: key, Value: v})
			}
		}
		m, err := c.Made(gtype.NewMap(entries...))
		return m, true, err
	})), nil
}
