// Package subgraph is SubgraphStrategy, under which a traversal sees only the elements that pass some criteria.
package subgraph

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
	"github.com/taograph/taograph/internal/fault"
)

// Name is that of the strategy.
const Name = "SubgraphStrategy"

// criteria are each nil if they pass all.
type criteria struct {
	vertices, edges, properties *gtype.Bytecode
	// ends has an edge pass only if both its ends do.
	ends bool
}

func read(config *gtype.Map) (cr criteria, _ error) {
	cr.ends = true
	traversals := map[string]**gtype.Bytecode{"vertices": &cr.vertices, "edges": &cr.edges, "vertexProperties": &cr.properties}
	for key, v := range config.All() {
		name := gtype.Text(key)
		child, isTraversal := v.(*gtype.Bytecode)
		check, isBool := v.(gtype.Bool)
		switch {
		case v == nil, name == "strategy": // which has the name of the class
		case name == "checkAdjacentVertices" && isBool:
			cr.ends = bool(check)
		case traversals[name] != nil && isTraversal:
			*traversals[name] = child
		default:
			return cr, fault.Invalid.Errorf("%s takes traversals for vertices, edges and vertexProperties, and true or false for "+
				"checkAdjacentVertices. It was given a value of type %s for %s", Name, v.TypeName(), fault.Quote(name))
		}
	}
	if cr.vertices == nil && cr.edges == nil && cr.properties == nil {
		return cr, fault.Invalid.Errorf("%s needs a traversal for vertices, edges or vertexProperties", Name)
	}
	return cr, nil
}

// Rewrite puts a filter after each step that comes to vertices or edges.
func Rewrite(c *plan.Compiler, nodes []*plan.Node) (rewritten []*plan.Node, _ error) {
	config := c.Source.Strategies[Name]
	if config == nil {
		return nodes, nil
	}
	cr, err := read(config)
	if err == nil && cr.properties != nil && c.Shows == nil {
		err = cr.hideProperties(c)
	}
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		parts := cr.parts(c, n)
		if last := parts[len(parts)-1]; last != n { // as a label must come after the step that stands for the node
			labelled := parts[0]
			if at := slices.IndexFunc(parts, func(part *plan.Node) bool { return part.Def == &farEnd }); at >= 0 {
				labelled = parts[at]
			}
			labelled.Labels = n.Labels
		}
		rewritten = append(rewritten, parts...)
	}
	return rewritten, nil
}

func (cr criteria) hideProperties(c *plan.Compiler) error {
	plain := c.Unrestricted()
	plain.Parents = []*plan.Node{{Instruction: gtype.NewInstruction(Name), Def: &farEnd}}
	child, err := plain.Local(cr.properties)
	c.Shows = func(p *gtype.Property) (bool, error) { return c.Passes(child, p) }
	return err
}

// parts returns the nodes that stand for one.
func (cr criteria) parts(c *plan.Compiler, n *plan.Node) []*plan.Node {
	switch n.Name {
	case "V", "addV", "inV", "outV", "bothV", "otherV", "toV":
		return filtered(n, cr.vertices)
	case "E", "addE":
		return filtered(n, cr.ofEdges()...)
	}
	if !source.IsHop(n) {
		return []*plan.Node{n}
	}
	h, err := source.HopOf(n)
	switch {
	case h.Edges:
		return filtered(n, cr.ofEdges()...)
	case cr.edges == nil || err != nil:
		return filtered(n, cr.vertices)
	}
	edges := &plan.Node{Instruction: n.Instruction, Def: c.Table[n.Name+"E"]}
	edges.Name += "E"
	end := &plan.Node{Instruction: gtype.Instruction{Name: farEnd.Name, Place: n.Place}, Def: &farEnd}
	return slices.Concat(filtered(edges, cr.edges), filtered(end, cr.vertices))
}

func (cr criteria) ofEdges() []*gtype.Bytecode {
	all := []*gtype.Bytecode{cr.edges}
	if cr.ends && cr.vertices != nil {
		for _, end := range []string{"outV", "inV"} {
			all = append(all, gtype.Anonymous(gtype.NewInstruction(end), gtype.NewInstruction("filter", cr.vertices)))
		}
	}
	return all
}

// filtered returns a node with a filter for each of some criteria.
func filtered(n *plan.Node, criteria ...*gtype.Bytecode) []*plan.Node {
	nodes := []*plan.Node{n}
	for _, child := range criteria {
		if child != nil {
			filter := gtype.Instruction{Name: criterion.Name, Args: gtype.List{child}, Place: n.Place}
			nodes = append(nodes, &plan.Node{Instruction: filter, Def: &criterion})
		}
	}
	return nodes
}

// criterion is a filter() whose child sees the whole graph. The planner may narrow the step before it, as for any filter().
var criterion = plan.Def{Name: "filter", Traits: plan.Keeps, Build: func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	child, err := c.Unrestricted().Local(n.Args[0])
	if err != nil {
		return nil, err
	}
	return traverse.Filter(child.Test()), nil
}}

// farEnd ends an out() that has gone by its edges. It takes those out of the paths.
var farEnd = plan.Def{Name: "far end", Build: func(*plan.Compiler, *plan.Node) (traverse.Step, error) {
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		for i, t := range batch {
			if s.Paths {
				t.Path = t.Path.Before
			}
			batch[i] = s.Move(t, scan.FarEnd(t.Value.(*gtype.Edge)))
		}
		return batch, nil
	}), nil
}}
