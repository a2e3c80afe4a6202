package planner

import (
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
)

// hop plans one. It returns that, and what is left of the nodes after it.
func (p planner) hop(n *plan.Node, rest []*plan.Node) (*plan.Node, []*plan.Node) {
	written, err := source.HopOf(n)
	if err != nil {
		return n, rest
	}
	r := &reading{planner: p, written: written, low: list.NoLow, high: list.NoHigh}
	labels := n.Labels
	peers := p.peersOf(written, labels, rest)
	if written.Edges {
		filters := p.filters(rest)
		r.narrow(p.conditions(filters))
		for len(filters) > 0 && r.absorb(filters[0]) {
			labels = slices.Concat(labels, filters[0].Labels)
			filters, rest = filters[1:], rest[1:]
		}
		if f, ok := p.firstOf(rest[len(filters):]); ok && peers == nil && r.canOrder(f.key) {
			return r.firstEdges(n, p.labelled(labels, filters), f), rest[len(filters):]
		}
	}
	if after, ok := counted(rest, written.Edges); ok {
		if h, ok := r.countable(); ok {
			count := built(func(n *plan.Node) traverse.Step { return degrees(n, h) })
			return rebuilt(n, r.describe("count by the headers of"), count), after
		}
	}
	var end *plan.Node
	if written.Edges && len(labels) == 0 && len(rest) > 0 && isFarEnd(written, rest[0]) {
		end, labels, rest = rest[0], rest[0].Labels, rest[1:]
	}
	if !written.Edges && peers == nil && len(labels) == 0 && p.isPlain(rest, "dedup") {
		return r.distinct(n, rest)
	}
	how := r.describe("read of")
	if peers != nil {
		how = r.describe("lookup of " + peers.String() + " in")
	}
	planned := rebuilt(n, how, built(func(n *plan.Node) traverse.Step { return r.step(n, peers, end) }))
	if planned.Labels = labels; end != nil {
		planned.Plan = func() string { return how() + "; on to " + end.Name + "()" }
	}
	return planned, rest
}

// isPlain reports whether the first of some nodes is a step of the main chain, with no arguments or modulators.
func (p planner) isPlain(nodes []*plan.Node, name string) bool {
	return len(p.Parents) == 0 && len(nodes) > 0 && nodes[0].Def == p.Table[name] && len(nodes[0].Args)+len(nodes[0].Modulators) == 0
}

// distinct plans a hop that takes over the dedup() after it, and then any id(). That spares a traverser for each edge, and a vertex.
func (r *reading) distinct(n *plan.Node, rest []*plan.Node) (*plan.Node, []*plan.Node) {
	h, what := r.engine(), "each vertex once"
	h.Distinct = true
	labels, rest := rest[0].Labels, rest[1:]
	if len(labels) == 0 && r.isPlain(rest, "id") {
		h.IDs, what = func(id string) gtype.Value { return gtype.String(id) }, "each id once"
		labels, rest = rest[0].Labels, rest[1:]
	}
	how := r.describe("read of")
	planned := rebuilt(n, func() string { return how() + "; " + what }, built(func(n *plan.Node) traverse.Step {
		return source.Named(n, h.Open)
	}))
	planned.Labels = labels
	return planned, rest
}

// step returns the hop's, which goes on to the far ends if it is given the node of those.
func (r *reading) step(n *plan.Node, peers *peers, end *plan.Node) traverse.Step {
	along := func(h *traverse.Hop) traverse.Step {
		if peers != nil {
			return source.Named(n, peers.lookUp(r.Compiler, h))
		}
		return source.Named(n, h.Open)
	}
	h := r.engine()
	if end == nil {
		return along(h)
	}
	skipping := *h
	skipping.Edges = false
	direct, byEdges := along(&skipping), traverse.Chain(along(h), source.FarEnds(end))
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		if s.Paths { // which have the edges too
			return byEdges(s, in)
		}
		return direct(s, in)
	}
}

// degrees gives each traverser the bulk that all those which the hop would make of it have together.
func degrees(n *plan.Node, h *traverse.Hop) traverse.Step {
	return source.Named(n, traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		counts, err := h.Degrees(s, batch)
		kept := batch[:0]
		for i := 0; i < len(counts) && err == nil; i++ {
			t := batch[i]
			if t.Bulk, err = traverse.MultiplyBulk(t.Bulk, counts[i]); t.Bulk > 0 {
				kept = append(kept, t)
			}
		}
		return kept, err
	}))
}

// canOrder reports whether any of the lists can be read in the order of a key.
func (r *reading) canOrder(key string) bool {
	lists, _ := r.ListsOf(r.engine()) // its step reports any error
	return slices.ContainsFunc(lists, func(l traverse.List) bool {
		_, ok := inOrder(l, key)
		return ok
	})
}

func inOrder(l traverse.List, key string) (_ traverse.List, ok bool) {
	if key == plan.TimeKey {
		return l, true
	}
	l.Order, ok = filterOn(l, key)
	return l, ok
}

// firstEdges plans a hop that reads each list only as far as a limit needs. It takes over the filters.
func (r *reading) firstEdges(n *plan.Node, filters []*plan.Node, f first) *plan.Node {
	how := r.describe("read of")
	planned := rebuilt(n, func() string { return how() + "; " + f.String() }, func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
		filter, err := c.Compile(filters, true)
		h := r.engine()
		return source.Each(n, func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
			open := func(l traverse.List, oldest bool) traverse.Stream {
				one := *h
				one.Lists, one.Oldest = func(*types.Set) ([]traverse.List, error) { return []traverse.List{l}, nil }, oldest
				return filter.Step(s, one.Open(s, s.Of(t)))
			}
			lists, err := s.ListsOf(h)
			if err == nil {
				_, err = traverse.VertexOf(t)
			}
			streams := make([]traverse.Stream, len(lists))
			for i, l := range lists {
				ordered, ok := inOrder(l, f.key)
				if !ok {
					streams[i] = open(l, false)
					continue
				}
				having := func(key string) traverse.Stream {
					l.Where = []list.Filter{withKeys(ordered.Order, []string{key})}
					return open(l, false)
				}
				streams[i] = f.cut(c, open(ordered, f.descending != (f.key == plan.TimeKey)), having) // times fall, and values rise
			}
			return traverse.Concat(streams...), err
		}), err
	})
	planned.Labels, planned.AfterHop = nil, true
	return planned
}
