package mutate

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
	"github.com/taograph/taograph/internal/fault"
)

var (
	vertexTokens = gtype.List{gtype.ID, gtype.Label}
	edgeTokens   = gtype.List{gtype.ID, gtype.Label, gtype.Out, gtype.In}
)

func mergeV(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	m, err := newMerge(c, n, vertexTokens, onCreate, onMatch)
	m.find = m.findVertices
	m.create = func(p pattern) (gtype.Value, error) { return m.addVertex(p.description) }
	return m.step(), err
}

func (w writer) findVertices(s *traverse.Scope, p pattern) (scan.Elements, error) {
	match, err := p.match()
	return scan.Matching(w.Compiler, s, match), err
}

// MatchOf returns what a mergeV looks for. ok is false unless it was given that as a sound map.
func MatchOf(n *plan.Node) (_ scan.Match, ok bool) {
	if len(n.Args) != 1 {
		return scan.Match{}, false
	}
	p, err := (&merge{node: n, tokens: vertexTokens}).read(n.Args[0], gtype.Enum{}, true)
	if err != nil {
		return scan.Match{}, false
	}
	match, err := p.match()
	return match, err == nil
}

func (p pattern) match() (_ scan.Match, err error) {
	match := scan.Match{Values: map[string]gtype.Value{}}
	for _, ch := range p.changes {
		if ch.value != nil {
			match.Values[ch.key] = ch.value
		}
	}
	if match.Label, err = labelText(p.label, ""); err == nil && p.id != nil {
		match.ID, err = vertexID(p.id)
	}
	return match, err
}

func mergeE(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	m, err := newMerge(c, n, edgeTokens, onCreate, onMatch, outV, inV)
	m.resolve, m.find, m.create = m.resolveEnds, m.findEdges, m.createEdge
	return m.step(), err
}

func (m *merge) resolveEnds(s *traverse.Scope, t traverse.Traverser, p pattern) (_ pattern, err error) {
	if p.from, err = m.resolveEnd(s, t, p.from, outV); err == nil {
		p.to, err = m.resolveEnd(s, t, p.to, inV)
	}
	return p, err
}

// resolveEnd returns the *gtype.Vertex of an end, or nil if that is left open.
func (m *merge) resolveEnd(s *traverse.Scope, t traverse.Traverser, end gtype.Value, token gtype.Enum) (_ gtype.Value, err error) {
	if end == nil {
		return nil, nil
	}
	if other, ok := end.(gtype.Enum); ok {
		o, given := m.options[token]
		if other != token || !given {
			return nil, fault.Invalid.Errorf("that end cannot be %s: it is a vertex, an id, or %s with an option(%[2]s, ...)",
				other.Name, token.Name)
		}
		if end, err = o.of(s, t); err != nil {
			return nil, err
		}
		if criteria, ok := end.(*gtype.Map); ok {
			return m.firstVertex(s, criteria, token)
		}
	}
	if v, ok := end.(*gtype.Vertex); ok {
		return v, nil
	}
	id, err := vertexID(end)
	return &gtype.Vertex{ID: id}, err
}

func (m *merge) firstVertex(s *traverse.Scope, criteria *gtype.Map, token gtype.Enum) (gtype.Value, error) {
	search := &merge{writer: m.writer, node: m.node, tokens: vertexTokens, filters: m.filters, find: m.findVertices}
	p, err := search.read(criteria, gtype.Enum{}, true)
	if err != nil {
		return nil, err
	}
	found, err := search.matches(s, p)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fault.NotFound.Errorf("no vertex matches the map of option(%s)", token.Name)
	}
	return found[0], nil
}

func (m *merge) findEdges(s *traverse.Scope, p pattern) (scan.Elements, error) {
	label, err := labelText(p.label, "")
	if err != nil {
		return nil, err
	}
	from, _ := p.from.(*gtype.Vertex)
	to, _ := p.to.(*gtype.Vertex)
	hop := source.Hop{Direction: gtype.Out, Edges: true, All: label == ""}
	if label != "" {
		hop.Labels = []string{label}
	}
	switch {
	case p.id != nil:
		return edgeByID(s, p.id, label, from, to), nil
	case from != nil && to != nil:
		edges, err := scan.Between(s, from.ID, to.ID, label)
		return func(int) (found gtype.List, _ error) {
			for _, e := range edges {
				found = append(found, e)
			}
			edges = nil
			return found, nil
		}, err
	case from != nil:
		return valuesIn(hop.Engine(m.Compiler).Open(s, s.Of(s.Start(from)))), nil
	case to != nil:
		hop.Direction = gtype.In
		return valuesIn(hop.Engine(m.Compiler).Open(s, s.Of(s.Start(to)))), nil
	}
	return scan.EdgeScan{Label: func(name string) bool { return label == "" || name == label }}.Open(m.Compiler, s), nil
}

func edgeByID(s *traverse.Scope, given gtype.Value, label string, from, to *gtype.Vertex) scan.Elements {
	id, _ := plan.IDText(given) // and what is no id finds nothing
	edges := scan.EdgesByID(s, []string{id})
	return func(want int) (gtype.List, error) {
		found, err := edges(want)
		return slices.DeleteFunc(found, func(v gtype.Value) bool {
			e := v.(*gtype.Edge)
			return label != "" && e.Label() != label || from != nil && e.From != from.ID || to != nil && e.To != to.ID
		}), err
	}
}

func valuesIn(stream traverse.Stream) scan.Elements {
	return func(want int) (values gtype.List, _ error) {
		batch, err := stream(want)
		for _, t := range batch {
			values = append(values, t.Value)
		}
		return values, err
	}
}

func (m *merge) createEdge(p pattern) (gtype.Value, error) {
	if p.from == nil || p.to == nil {
		return nil, fault.Invalid.Errorf("no edge matches, and a new one needs both Direction.OUT and Direction.IN")
	}
	from, err := m.endID(p.from)
	if err != nil {
		return nil, err
	}
	to, err := m.endID(p.to)
	if err != nil {
		return nil, err
	}
	return m.addEdge(from, to, p.description)
}
