package source

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/element"
	"github.com/taograph/taograph/internal/fault"
)

// Hop is a step along edges, as it was written.
type Hop struct {
	Direction gtype.Enum
	// Labels has those that it names. If it names none, All is set.
	Labels []string
	All    bool
	// Edges is set if it moves to the edges, and not to the vertices beyond them.
	Edges bool
}

// IsHop reports whether a node is out(), outE() or one like them.
func IsHop(n *plan.Node) bool {
	return slices.Contains([]string{"out", "in", "both", "to"}, strings.TrimSuffix(n.Name, "E"))
}

// DirectionOf returns that of a hop or of a step to an edge's ends, and its other arguments.
func DirectionOf(n *plan.Node) (gtype.Enum, gtype.List, error) {
	switch strings.TrimRight(n.Name, "EV") {
	case "out":
		return gtype.Out, n.Args, nil
	case "in":
		return gtype.In, n.Args, nil
	case "both":
		return gtype.Both, n.Args, nil
	}
	d, _ := n.Args[0].(gtype.Enum)
	if d != gtype.Out && d != gtype.In && d != gtype.Both {
		return d, nil, n.Needs("a Direction", n.Args[0])
	}
	return d, n.Args[1:], nil
}

// HopOf reads the node of a hop.
func HopOf(n *plan.Node) (Hop, error) {
	direction, args, err := DirectionOf(n)
	if err != nil {
		return Hop{}, err
	}
	labels, err := n.Texts(element.Flatten(args))
	return Hop{Direction: direction, Labels: labels, All: len(args) == 0, Edges: strings.HasSuffix(n.Name, "E")}, err
}

// Lists returns those that h reads under a schema, each once. unknown is set if that lacks one of its labels.
func (h Hop) Lists(set *types.Set) (lists []traverse.List, unknown bool, _ error) {
	sides, unknown := Sides(set, h.Labels, h.All)
	for _, side := range sides {
		if h.Direction != gtype.In {
			lists = append(lists, traverse.List{Side: side})
		}
	}
	if h.Direction == gtype.Out {
		return lists, unknown, nil
	}
	outward := map[types.Side]bool{}
	for _, l := range lists {
		outward[l.Side] = true
	}
	for _, side := range sides {
		if side.OneWay {
			return nil, false, fault.Invalid.Errorf(
				"the edge type %s is one_way, so its edges cannot be followed backwards: follow it with out(), or name only other labels", side.Name)
		}
		if !outward[side.Opposite()] {
			lists = append(lists, traverse.List{Side: side, Inward: true})
		}
	}
	return lists, unknown, nil
}

// Sides returns the edge types and inverses with some names, each once, or else all the types that are not reserved.
func Sides(set *types.Set, labels []string, all bool) (sides []types.Side, unknown bool) {
	for i := 0; all && i < len(set.Edges); i++ {
		if e := &set.Edges[i]; !set.ReservedEdge(e) {
			sides = append(sides, types.Side{Edge: e})
		}
	}
	seen := map[types.Side]bool{}
	for _, label := range labels {
		side, found := set.FindSide(label)
		unknown = unknown || !found
		if found && !seen[side] {
			seen[side] = true
			sides = append(sides, side)
		}
	}
	return sides, unknown || set.Known() != nil
}

var errUnknownLabel = types.Lacks(fault.Invalid.Errorf("the schema lacks a label"))

// Engine returns h as the engine takes it.
func (h Hop) Engine(n *plan.Node) *traverse.Hop {
	var known *types.Set
	var lists []traverse.List
	refreshed := false
	listsOf := func(set *types.Set) ([]traverse.List, error) {
		if set == known {
			return lists, nil
		}
		found, unknown, err := h.Lists(set)
		if err != nil {
			return nil, plan.At(n.Instruction, err)
		}
		if unknown && !refreshed {
			refreshed = true
			return nil, errUnknownLabel
		}
		known, lists = set, found
		return lists, nil
	}
	return &traverse.Hop{Lists: listsOf, High: list.NoHigh, Low: list.NoLow, Edges: h.Edges}
}

func hop(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	h, err := HopOf(n)
	return h.Engine(n).Open, err
}

func edgeOf(n *plan.Node, v gtype.Value) (*gtype.Edge, error) {
	e, ok := v.(*gtype.Edge)
	if !ok {
		return nil, n.Needs("an Edge", v)
	}
	return e, nil
}

func ends(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	direction, _, err := DirectionOf(n)
	return element.Spread(n, func(to gtype.List, of gtype.Value) (gtype.List, error) {
		e, err := edgeOf(n, of)
		if err != nil {
			return nil, err
		}
		if direction != gtype.In {
			to = append(to, &gtype.Vertex{ID: e.From})
		}
		if direction != gtype.Out {
			to = append(to, &gtype.Vertex{ID: e.To})
		}
		return to, nil
	}), err
}

// otherEnd goes by the last vertex in the path. The planner does without paths where a hop has just given the edge.
func otherEnd(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	c.Paths = true
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		e, err := edgeOf(n, t.Value)
		if err != nil {
			return nil, false, err
		}
		for p := t.Path; p != nil; p = p.Before {
			if v, ok := p.Value.(*gtype.Vertex); ok && v.ID == e.From {
				return &gtype.Vertex{ID: e.To}, true, nil
			} else if ok {
				return &gtype.Vertex{ID: e.From}, true, nil
			}
		}
		return nil, false, n.Errorf("the path has no vertex before the edge: use inV() or outV()")
	}), nil
}
