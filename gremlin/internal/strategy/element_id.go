package strategy

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/mutate"
)

// ownID gives an element's real id, where id() gives the property.
var ownID = gtype.Anonymous(
	gtype.NewInstruction("project", gtype.String("id")), gtype.NewInstruction("by", gtype.ID),
	gtype.NewInstruction("select", gtype.String("id")),
)

// ElementID is the Rewrite of ElementIdStrategy, under which a property stands for each element's id.
func ElementID(c *plan.Compiler, nodes []*plan.Node) (rewritten []*plan.Node, _ error) {
	conf := configOf(c, "ElementIdStrategy", "idPropertyKey")
	if conf == nil {
		return nodes, nil
	}
	key := conf.key("idPropertyKey", "__id")
	become := func(n *plan.Node, in gtype.Instruction) { n.Instruction, n.Def = in, c.Table[in.Name] }
	for _, n := range nodes {
		rewritten = append(rewritten, n)
		switch {
		case (n.Name == "V" || n.Name == "E") && len(n.Args) > 0 && !isElement(n.Args[0]):
			rewritten = append(rewritten, nodeOf(c, instruction(n, "has", key, anyOf(n.Args))))
			n.Args = nil
		case n.Name == "hasId":
			become(n, instruction(n, "has", key, anyOf(n.Args)))
		case n.Name == "has" && len(n.Args) == 2 && plan.Is(n.Args[0], gtype.ID):
			become(n, instruction(n, "has", key, n.Args[1]))
		case n.Name == "id":
			become(n, instruction(n, "values", key))
		case n.Name == "addV" || n.Name == "addE":
			given, err := moveID(n, key)
			if err != nil {
				return nil, err
			}
			if !given {
				rewritten = append(rewritten, nodeOf(c, instruction(n, "property", key, ownID)))
			}
		case n.Name == "mergeV" || n.Name == "mergeE":
			return nil, n.Errorf("it is not supported under ElementIdStrategy")
		}
	}
	return rewritten, conf.err
}

func isElement(v gtype.Value) bool {
	switch v.(type) {
	case *gtype.Vertex, *gtype.Edge, *gtype.DetachedEdge:
		return true
	}
	return false
}

func anyOf(ids gtype.List) gtype.P {
	if p, ok := ids[0].(gtype.P); ok && len(ids) == 1 {
		return p
	}
	var all gtype.List
	for _, id := range ids {
		all = append(all, plan.Unfolded(id)...)
	}
	return gtype.P{Name: "within", Args: gtype.List{all}}
}

// moveID gives the T.id of an addV or an addE to the property, and reports whether there is one.
func moveID(n *plan.Node, key gtype.String) (given bool, _ error) {
	var modulators []gtype.Instruction
	for _, m := range n.Modulators {
		if m.Name != "property" {
			modulators = append(modulators, m)
			continue
		}
		assignments, err := mutate.Assignments(m)
		if err != nil {
			return false, err
		}
		for _, a := range assignments {
			if plan.Is(a.Key, gtype.ID) {
				a.Key, given = key, true
			}
			m.Args = gtype.List{a.Key, a.Value}
			if a.Cardinality != (gtype.Enum{}) {
				m.Args = slices.Insert(m.Args, 0, gtype.Value(a.Cardinality))
			}
			modulators = append(modulators, m)
		}
	}
	n.Modulators = modulators
	return given, nil
}
