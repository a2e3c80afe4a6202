package source

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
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
	// Narrow, unless nil, may leave out some of its lists, and give the others filters.
	Narrow func([]traverse.List) []traverse.List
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

// sides returns the edge types and inverses that h follows, each once. unknown is set if the schema lacks one of its labels.
func (h Hop) sides(c *plan.Compiler, set *types.Set) (sides []types.Side, unknown bool) {
	if h.All {
		for _, e := range scan.EdgeTypes(c, set) {
			sides = append(sides, types.Side{Edge: e})
		}
	}
	seen := map[types.Side]bool{}
	for _, label := range h.Labels {
		side, found := set.FindSide(label)
		unknown = unknown || !found
		if found && !seen[side] {
			seen[side] = true
			sides = append(sides, side)
		}
	}
	return sides, unknown || set.Known() != nil
}

// lists returns those that h reads of some sides, each once.
func (h Hop) lists(sides []types.Side) (lists []traverse.List, _ error) {
	outward := map[types.Side]bool{}
	for _, side := range sides {
		if outward[side] = h.Direction != gtype.In; outward[side] {
			lists = append(lists, traverse.List{Side: side})
		}
	}
	for _, side := range sides {
		if h.Direction != gtype.Out && !outward[side.Opposite()] {
			lists = append(lists, traverse.List{Side: side, Inward: true})
		}
	}
	if h.Narrow != nil {
		lists = h.Narrow(lists)
	}
	for _, l := range lists {
		if l.Inward && l.OneWay {
			return nil, fault.Invalid.Errorf(
				"the edge type %s is one_way, so its edges cannot be followed backwards: follow it with out(), or name only other labels",
				l.Name)
		}
	}
	return lists, nil
}

var errUnknownLabel = types.Lacks(fault.Invalid.Errorf("the schema lacks a label"))

// Engine returns h as the engine takes it.
func (h Hop) Engine(c *plan.Compiler) *traverse.Hop {
	var known *types.Set
	var lists []traverse.List
	refreshed := false
	listsOf := func(set *types.Set) ([]traverse.List, error) {
		if set == known {
			return lists, nil
		}
		sides, unknown := h.sides(c, set)
		if unknown && !refreshed {
			refreshed = true
			return nil, errUnknownLabel
		}
		found, err := h.lists(sides)
		if err == nil {
			known, lists = set, found
		}
		return found, err
	}
	return &traverse.Hop{Lists: listsOf, High: list.NoHigh, Low: list.NoLow, Edges: h.Edges}
}

func hop(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	h, err := HopOf(n)
	return Named(n, h.Engine(c).Open), err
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

// FarEnds moves each traverser from an edge that a hop gave to the end that it leads to.
func FarEnds(n *plan.Node) traverse.Step {
	return element.Convert(n, func(v gtype.Value) (gtype.Value, error) {
		e, err := edgeOf(n, v)
		if err != nil {
			return nil, err
		}
		return scan.FarEnd(e), nil
	})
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
