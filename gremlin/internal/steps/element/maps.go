package element

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// tokensOption is WithOptions.tokens, whose value is a sum of these.
const tokensOption = "~tinkerpop.valueMap.tokens"

const (
	withIDs = 1 << iota
	withLabels
	withKeys
	withValues
	withAll = 1<<iota - 1
)

// tokenMap returns a map of the parts of an element that some bits name.
func tokenMap(c *plan.Compiler, of gtype.Value, bits int64) (*gtype.Map, error) {
	if _, isProperty := of.(*gtype.Property); isProperty {
		bits &^= withLabels
	} else {
		bits &^= withKeys | withValues
	}
	m := new(gtype.Map)
	for i, token := range [...]gtype.Enum{gtype.ID, gtype.Label, gtype.Key, gtype.ValueToken} {
		if bits&(1<<i) == 0 {
			continue
		}
		v, err := c.Token(of, token)
		if err != nil {
			return nil, err
		}
		m.Put(token, v)
	}
	return m, nil
}

// tokensOf returns the bits that valueMap(true) or with() gives, and the other arguments.
func tokensOf(n *plan.Node) (bits int64, args gtype.List, err error) {
	args = n.Args
	if len(args) > 0 && n.Name == "valueMap" {
		if all, ok := args[0].(gtype.Bool); ok {
			args = args[1:]
			if all {
				bits = withAll
			}
		}
	}
	for _, with := range n.Modulated("with") {
		if len(with.Args) == 0 || len(with.Args) > 2 || !gtype.Equal(gtype.String(tokensOption), with.Args[0]) {
			return 0, nil, n.Errorf("its with() takes WithOptions.tokens, and perhaps which of them")
		}
		more := int64(withAll)
		if len(with.Args) == 2 {
			if all, ok := with.Args[1].(gtype.Bool); ok && !bool(all) {
				more = 0
			} else if !ok {
				if more, err = n.Whole(with.Args[1]); err != nil {
					return 0, nil, err
				}
			}
		}
		bits |= more
	}
	if n.Name == "propertyMap" {
		bits = 0
	}
	return bits, args, nil
}

func valueMap(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	bits, args, err := tokensOf(n)
	if err != nil {
		return nil, err
	}
	keys, err := keysOf(n, args)
	if err != nil {
		return nil, err
	}
	most := 1
	if c.Version == gtype.V37 {
		most = plan.Many
	}
	bys, err := c.Bys(n, most)
	return traverse.Chain(load, traverse.Map(func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		m, err := tokenMap(c, t.Value, bits)
		if err == nil {
			err = putProperties(c, m, t.Value, keys, n.Name == "propertyMap")
		}
		if err == nil && (len(bys) > 1 || !bys[0].Identity) {
			m, err = modulate(s, t, m, bys)
		}
		if err == nil {
			_, err = c.Made(m)
		}
		return m, true, plan.At(n.Instruction, err)
	})), err
}

// putProperties puts a list for each key of a vertex, and one value for each of an edge. With whole, the values are properties.
func putProperties(c *plan.Compiler, m *gtype.Map, of gtype.Value, keys []string, whole bool) error {
	all, err := c.Properties(of, keys...)
	_, isVertex := of.(*gtype.Vertex)
	for len(all) > 0 {
		key := all[0].Key
		var values gtype.List
		for ; len(all) > 0 && all[0].Key == key; all = all[1:] {
			if whole {
				values = append(values, all[0])
			} else {
				values = append(values, all[0].Value)
			}
		}
		if isVertex {
			m.Put(gtype.String(key), values)
		} else {
			m.Put(gtype.String(key), values[0])
		}
	}
	return err
}

// modulate applies some by() in turn to the values of a map, and leaves out the keys for which they give nothing.
func modulate(s *traverse.Scope, t traverse.Traverser, m *gtype.Map, bys []*plan.By) (*gtype.Map, error) {
	changed := new(gtype.Map)
	for i, e := range m.Entries() {
		v, found, err := bys[i%len(bys)].On(s, t, e.Value)
		if err != nil {
			return nil, err
		}
		if found {
			changed.Put(e.Key, v)
		}
	}
	return changed, nil
}

func elementMap(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	keys, err := keysOf(n, n.Args)
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		var vertices []*gtype.Vertex // in order: each vertex, and the two ends of each edge
		for _, t := range batch {
			switch v := t.Value.(type) {
			case *gtype.Vertex:
				vertices = append(vertices, v)
			case *gtype.Edge:
				vertices = append(vertices, &gtype.Vertex{ID: v.To}, &gtype.Vertex{ID: v.From})
			}
		}
		if err := s.LoadVertices(vertices); err != nil {
			return nil, err
		}
		for i, t := range batch {
			var ends []*gtype.Vertex
			switch t.Value.(type) {
			case *gtype.Vertex:
				vertices = vertices[1:]
			case *gtype.Edge:
				ends, vertices = vertices[:2], vertices[2:]
			}
			m, err := mapOfElement(c, t.Value, ends, keys)
			if err != nil {
				return nil, plan.At(n.Instruction, err)
			}
			batch[i] = s.Move(t, m)
		}
		return batch, nil
	}), err
}

// mapOfElement has the last value of a property that has several.
func mapOfElement(c *plan.Compiler, of gtype.Value, ends []*gtype.Vertex, keys []string) (gtype.Value, error) {
	m, err := tokenMap(c, of, withAll)
	if err != nil {
		return nil, err
	}
	for i, end := range ends {
		reference, err := tokenMap(c, end, withAll)
		if err != nil {
			return nil, err
		}
		m.Put([...]gtype.Enum{gtype.In, gtype.Out}[i], reference)
	}
	fields, err := c.Fields(of, keys...)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		if len(f.Values) > 0 {
			m.Put(gtype.String(f.Key), f.Values[len(f.Values)-1])
		}
	}
	return c.Made(m)
}
