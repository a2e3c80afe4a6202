package planner

import (
	"slices"
	"strconv"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
)

// peers is the only ids that a hop need lead to, since the filters after it pass no others.
type peers struct {
	ids []string
	// label, unless empty, stands for them: it is that of a vertex in each traverser's path.
	label string
}

func (p *peers) String() string {
	switch {
	case p.label != "":
		return "the vertex " + p.label
	case len(p.ids) == 1:
		return "1 id"
	}
	return strconv.Itoa(len(p.ids)) + " ids"
}

func among(ids []string) *peers {
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return !scan.IsID(id) })
	if len(ids) > maxValues {
		return nil
	}
	return &peers{ids: ids}
}

// peersOf returns those of a hop with some labels and some nodes after it, or nil.
func (p planner) peersOf(h source.Hop, labels []string, rest []*plan.Node) *peers {
	filters := p.filters(rest)
	var found *peers
	if h.Edges {
		found = p.peersOfEdges(h, filters)
		if after := rest[len(filters):]; found == nil && len(after) > 0 && isFarEnd(h, after[0]) {
			last := p.filters(after[1:])
			found, filters = p.peersAmong(last), slices.Concat(filters, after[:1], last)
		}
	} else {
		found = p.peersAmong(filters)
	}
	if found == nil || found.label == "" {
		return found
	}
	relabels := func(n *plan.Node) bool { return slices.Contains(n.Labels, found.label) }
	if slices.Contains(labels, found.label) || slices.ContainsFunc(filters, relabels) {
		return nil
	}
	return found
}

// peersOfEdges returns those to which some filters hold the far ends of edges.
func (p planner) peersOfEdges(h source.Hop, filters []*plan.Node) *peers {
	if edges, ok := idsOf(p.conditions(filters)); ok {
		var ends []string
		for _, id := range edges {
			from, _, to, _, _ := traverse.ParseEdgeID(id) // which gives no ids for a bad one
			ends = append(ends, from, to)
		}
		return among(ends)
	}
	for _, n := range filters {
		for _, child := range p.required(n) {
			end, after := child[0], p.filters(child[1:])
			switch {
			case !isFarEnd(h, end):
			case n.Name == "where" && len(child) == 1 && len(end.Labels) == 1:
				return &peers{label: end.Labels[0]}
			case !slices.ContainsFunc(child, hasLabels):
				if found := p.peersAmong(after); found != nil {
					return found
				}
			}
		}
	}
	return nil
}

// peersAmong returns those to which some filters hold vertices.
func (p planner) peersAmong(filters []*plan.Node) *peers {
	if ids, ok := idsOf(p.conditions(filters)); ok {
		return among(ids)
	}
	for _, n := range filters {
		if len(n.Args) != 1 || len(n.Modulators) > 0 {
			continue
		}
		test := predicate.Of(n.Args[0])
		operands := predicate.Operands(test)
		switch {
		case n.Name == "is" && (test.Name == "eq" || test.Name == "within"):
			var ids []string
			for _, v := range operands {
				if vertex, ok := v.(*gtype.Vertex); ok {
					ids = append(ids, vertex.ID)
				}
			}
			return among(ids)
		case n.Name == "where" && test.Name == "eq" && len(operands) == 1:
			if label, ok := operands[0].(gtype.String); ok && label != "" && gtype.TypeName(n.Args[0]) == test.TypeName() {
				return &peers{label: string(label)}
			}
		}
	}
	return nil
}

// lookUp returns the step of a hop that goes only to the peers, wherever it knows them.
func (p *peers) lookUp(c *plan.Compiler, h *traverse.Hop) traverse.Step {
	return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		if p.label == "" {
			return scan.ToPeers(s, h, t, p.ids)
		}
		v, _ := plan.Labelled(t.Path, gtype.Last, p.label)
		if peer, ok := v.(*gtype.Vertex); ok && c.SideEffects[p.label] == nil && scan.IsID(peer.ID) {
			return scan.ToPeers(s, h, t, []string{peer.ID})
		}
		return h.Open(s, s.Of(t)), nil
	})
}
