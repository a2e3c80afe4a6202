package plan

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
)

// By is a compiled by().
type By struct {
	// Of returns the value for a traverser. If there is none, the by is unproductive, and most steps drop the traverser.
	Of Operand
	// Order is Asc unless it was given.
	Order gtype.Enum
	// Child is nil unless it was given a traversal.
	Child *Child
	// Identity is set if it was given nothing but perhaps an order, and Loads if it reads a vertex's object.
	Identity, Loads bool
}

// Identity returns the By of a step that has none.
func Identity() *By {
	of := func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) { return t.Value, true, nil }
	return &By{Of: of, Order: gtype.Asc, Identity: true}
}

// On is Of for a value that the traverser is not on, such as one of its path.
func (b *By) On(s *traverse.Scope, t traverse.Traverser, v gtype.Value) (_ gtype.Value, found bool, _ error) {
	t.Value = v
	return b.Of(s, t)
}

// Each returns the value for each of a batch, with the reads shared.
func (b *By) Each(s *traverse.Scope, batch []traverse.Traverser) (values gtype.List, found []bool, err error) {
	if b.Loads {
		if err := s.Load(batch); err != nil {
			return nil, nil, err
		}
	}
	values, found = make(gtype.List, len(batch)), make([]bool, len(batch))
	return values, found, s.Each(len(batch), func(i int) (err error) {
		values[i], found[i], err = b.Of(s, batch[i])
		return err
	})
}

// Bys compiles those of a node, and refuses more than so many. A node without any has Identity.
func (c *Compiler) Bys(n *Node, most int) (bys []*By, _ error) {
	for _, m := range n.Modulated("by") {
		by, err := c.By(m)
		if err != nil {
			return nil, err
		}
		bys = append(bys, by)
	}
	if len(bys) > most {
		return nil, n.Errorf("it takes at most %d by(), and was given %d", most, len(bys))
	}
	if len(bys) == 0 {
		bys = append(bys, Identity())
	}
	return bys, nil
}

// OnlyBy compiles the by() of a step that takes one. Of several, 3.7 takes the last.
func (c *Compiler) OnlyBy(n *Node) (*By, error) {
	most := 1
	if c.Version == gtype.V37 {
		most = Many
	}
	bys, err := c.Bys(n, most)
	if err != nil {
		return nil, err
	}
	return bys[len(bys)-1], nil
}

// By compiles one modulator.
func (c *Compiler) By(m gtype.Instruction) (*By, error) {
	n, by, args := &Node{Instruction: m}, Identity(), m.Args
	if len(args) > 0 {
		if order, ok := args[len(args)-1].(gtype.Enum); ok && order.Type == gtype.Asc.Type {
			by.Order, args = order, args[:len(args)-1]
		}
	}
	if len(args) == 0 {
		return by, nil
	}
	if len(args) > 1 {
		return nil, n.Needs("an Order, such as desc, after its first argument", args[1])
	}
	by.Identity = false
	var key gtype.String
	switch arg := args[0].(type) {
	case gtype.String:
		key = arg
		by.Of, by.Loads = c.byKey(n, string(arg)), true
	case gtype.Enum:
		by.Of, by.Loads = c.byToken(n, arg), arg == gtype.Label
	case *gtype.Bytecode:
		child, err := c.Local(arg)
		if err != nil {
			return nil, err
		}
		by.Child = child
		by.Of = func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			first, found, err := s.First(child.Step, t)
			return first.Value, found, err
		}
	default:
		return nil, n.Needs("a key, a token such as T.label, or a traversal", arg)
	}
	if c.productive(key) {
		of := by.Of
		by.Of = func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			v, _, err := of(s, t)
			return v, true, err
		}
	}
	return by, nil
}

// productive reports whether ProductiveByStrategy has a by() give null where it has no value.
func (c *Compiler) productive(key gtype.String) bool {
	config := c.Source.Strategies["ProductiveByStrategy"]
	if config == nil {
		return false
	}
	given, _ := config.Get(gtype.String("productiveKeys"))
	known, _ := gtype.Elements(given)
	return !slices.ContainsFunc(known, func(v gtype.Value) bool { return gtype.Equal(key, v) })
}

func (c *Compiler) byKey(n *Node, key string) Operand {
	return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		if m, ok := t.Value.(*gtype.Map); ok {
			v, _ := m.Get(gtype.String(key))
			return v, true, nil
		}
		fields, err := c.Fields(t.Value, key)
		switch {
		case err != nil:
			return nil, false, At(n.Instruction, err)
		case len(fields) == 0 || len(fields[0].Values) == 0:
			return nil, false, nil
		case len(fields[0].Values) > 1:
			return nil, false, n.Errorf("%s has several values for %q: use a traversal, such as values(%[2]q).fold()", gtype.Text(t.Value), key)
		}
		v, err := c.MadeWhole(fields[0].Values[0])
		return v, true, At(n.Instruction, err)
	}
}

func (c *Compiler) byToken(n *Node, token gtype.Enum) Operand {
	return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		v, err := c.Token(t.Value, token)
		return v, true, At(n.Instruction, err)
	}
}

// Token returns the part of a value that a T or a Column names.
func (c *Compiler) Token(of gtype.Value, token gtype.Enum) (gtype.Value, error) {
	if m, ok := of.(*gtype.Map); ok && token.Type == gtype.ID.Type {
		if v, found := m.Get(token); found {
			return v, nil
		}
	}
	switch token {
	case gtype.ID:
		return IDOf(of)
	case gtype.Label:
		label, err := c.LabelOf(of)
		return gtype.String(label), err
	}
	var key, value gtype.Value
	switch of := of.(type) {
	case *gtype.Property:
		switch token {
		case gtype.Key:
			return gtype.String(of.Key), nil
		case gtype.ValueToken:
			return of.Value, nil
		}
		return nil, notAnElement(token.Name, of)
	case gtype.Entry:
		key, value = of.Key, of.Value
	case *gtype.Tree:
		return c.Token(&of.Children, token)
	case *gtype.Map:
		value = of.Values()
		if token == gtype.Keys {
			key = gtype.NewSet(of.Keys()...)
		}
	case *gtype.Path:
		key, value = labelSets(of), of.Objects
	default:
		return nil, notAnElement(token.Name, of)
	}
	switch token {
	case gtype.Keys:
		return key, nil
	case gtype.Values:
		return value, nil
	}
	return nil, notAnElement(token.Name, of)
}

func labelSets(p *gtype.Path) gtype.List {
	sets := make(gtype.List, len(p.Labels))
	for i, labels := range p.Labels {
		set := new(gtype.Set)
		for _, label := range labels {
			set.Add(gtype.String(label))
		}
		sets[i] = set
	}
	return sets
}
