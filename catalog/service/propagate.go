package service

import (
	"slices"

	"github.com/taograph/taograph/graph"
)

// Each entity stores the classifications that reach it, so that reading and searching need no walk.
//
// A stored one has a depth, and is supported while a parent offers it at a smaller depth. Depths
// fall along a chain of support, so the chain ends at the source, and a cycle cannot hold itself up.
// A change first takes away what has lost its support, and then spreads what is offered and missing,
// which gives back whatever still has another path.
//
// Every step is local, and right whenever it runs. So those that do not fit in a commit are stored
// with it as pending, and any process can take them from there.

// The steps, in the order in which they run.
const (
	check = iota // take from an entity what its parents no longer support
	alert        // check its children
	pull         // give it what its parents offer
	push         // give its children what it offers
	steps
)

// propagator brings the classifications of one session in line with its changes.
type propagator struct {
	*session
	// deferred is set if some steps did not fit, and were stored as pending.
	deferred bool

	queues [steps][]*node // the entities that wait for each step
	queued [steps]map[*node]bool
	// holdBack leaves pulls and pushes pending. While checks are pending elsewhere they could
	// chase those round a cycle for ever.
	holdBack bool
}

// newPropagator returns a propagator with nothing queued.
func newPropagator(s *session) *propagator { return &propagator{session: s} }

func (p *propagator) add(step int, n *node) {
	if p.queued[step] == nil {
		p.queued[step] = map[*node]bool{}
	}
	if !p.queued[step][n] && !n.purged && (step != check || len(n.Inherited) > 0) {
		p.queued[step][n], p.queues[step] = true, append(p.queues[step], n)
	}
}

func (p *propagator) take(step, most int) []*node {
	n := min(most, len(p.queues[step]))
	taken := p.queues[step][:n:n]
	p.queues[step] = p.queues[step][n:]
	for _, n := range taken {
		delete(p.queued[step], n)
	}
	return taken
}

// propagate brings classifications in line with the session's changes, in about so many steps.
func (p *propagator) propagate(budget int) {
	p.plan()
	for step := check; step < steps && budget > 0 && p.err == nil && (step < pull || !p.holdBack); step++ {
		if nodes := p.take(step, budget); len(nodes) > 0 {
			budget -= p.run(step, nodes)
			step = check - 1
		}
	}
	for step, id := range [steps]string{doubtedID, doubtedID, spreadingID, spreadingID} {
		for _, n := range p.queues[step] {
			p.ops = append(p.ops, graph.PutEdge{From: id, Type: pendingEdge, To: n.guid})
			p.deferred, p.root.Pending = true, true
		}
	}
}

// plan queues the steps that the session's own changes call for.
func (p *propagator) plan() {
	for _, n := range p.edited {
		if n.Deleted {
			n.Inherited = where(n.Inherited, n.takes)
		} else if n.was.Deleted {
			p.add(pull, n)
		}
		had, has := n.was.offers(n.guid), n.offers(n.guid)
		if n.fresh() || slices.Equal(had, has) { // all the links of a new one follow below
			continue
		}
		if slices.ContainsFunc(had, func(t inherited) bool { return !slices.Contains(has, t) }) {
			p.add(alert, n)
		}
		if len(has) > 0 {
			p.add(push, n)
		}
	}
	links := where(p.relinked, func(l *link) bool { return (l.relation.ends[0].passes || l.relation.ends[1].passes) && l.changed() })
	var guids []string
	for _, l := range links {
		guids = append(guids, l.guids[:]...)
	}
	p.load(guids)
	for _, l := range links {
		for i, e := range l.relation.ends {
			from, to := p.node(l.guids[i]), p.node(l.guids[1-i])
			if e.passes && to != nil && l.existed {
				p.add(check, to)
			}
			if e.passes && to != nil && from != nil && l.exists {
				p.give(to, l.carried(from))
			}
		}
	}
}

// run takes one step for some entities, and returns how many it looked at.
func (p *propagator) run(step int, nodes []*node) (seen int) {
	way := toChildren
	if step == check || step == pull {
		way = toParents
	}
	for i, neighbours := range p.neighbours(nodes, way) {
		n := nodes[i]
		if seen += 1 + len(neighbours); step == check {
			p.check(n, neighbours)
		}
		for _, x := range neighbours {
			switch step {
			case alert:
				p.add(check, x.node)
			case pull:
				p.give(n, x.link.carried(x.node))
			case push:
				p.give(x.node, x.link.carried(n))
			}
		}
	}
	return seen
}

// supported says of each classification that has reached an entity whether one of these parents supports it.
func supported(n *node, parents []neighbour) []bool {
	supported := make([]bool, len(n.Inherited))
	for _, parent := range parents {
		for _, t := range parent.link.carried(parent.node) {
			if at, found := slices.BinarySearchFunc(n.Inherited, t, inherited.compare); found && t.Depth < n.Inherited[at].Depth {
				supported[at] = true
			}
		}
	}
	return supported
}

func (p *propagator) check(n *node, parents []neighbour) {
	supported := supported(n, parents)
	if !slices.Contains(supported, false) {
		return
	}
	var kept []inherited
	for i, t := range n.Inherited {
		if supported[i] {
			kept = append(kept, t)
		}
	}
	p.edit(n).Inherited = kept
	p.add(alert, n)
	p.add(pull, n)
}

// give adds to an entity what it lacks of an offer.
func (p *propagator) give(n *node, offered []inherited) {
	var gained []inherited
	for _, t := range offered {
		if _, has := slices.BinarySearchFunc(n.Inherited, t, inherited.compare); !has && n.takes(t) && t.Source != n.guid {
			t.Depth++
			gained = append(gained, t)
		}
	}
	if len(gained) > 0 {
		p.edit(n).Inherited = slices.SortedFunc(slices.Values(append(gained, n.Inherited...)), inherited.compare)
		p.add(push, n)
	}
}

// takePending queues some of the stored work, checks first.
func (p *propagator) takePending(budget int) {
	limit := max(1, budget/4)
	if p.root.Upgrade != nil {
		deleted := p.upgradeNext(limit)
		p.holdBack = p.root.Upgrade != nil // checks may be pending
		for _, n := range deleted {
			p.add(pull, n)
			p.add(push, n)
		}
		return
	}
	window := func(id string) graph.Window {
		return graph.Window{List: graph.List{From: id, Type: pendingEdge}, Limit: limit}
	}
	pages := p.pages(window(doubtedID), window(spreadingID))
	page, first := pages[0], check
	if page.Count == 0 {
		page, first = pages[1], pull
	}
	p.holdBack, p.root.Pending = pages[0].More, pages[0].Count+pages[1].Count > int64(len(page.Edges))
	p.load(each(page.Edges, func(e graph.Edge) string { return e.To }))
	for _, e := range page.Edges {
		p.ops = append(p.ops, graph.DeleteEdge{From: e.From, Type: pendingEdge, To: e.To})
		if n := p.node(e.To); n != nil {
			p.add(first, n)
			p.add(first+1, n)
		}
	}
	// Both steps run whatever the budget, or the same entities could be left pending again and again.
	p.run(first, p.take(first, len(page.Edges)))
	p.run(first+1, p.take(first+1, len(page.Edges)))
}

// handDown keeps the classifications that purged entities passed on. Each becomes the own of the next
// entity downstream, unless it has another way there.
func (p *propagator) handDown(purged []*node) {
	p.loadSources(purged)
	for i, children := range p.neighbours(purged, toChildren) {
		for _, x := range children {
			carried := x.link.carried(purged[i])
			if len(carried) == 0 {
				continue
			}
			parents := p.neighbours([]*node{x.node}, toParents)[0]
			supported := supported(x.node, parents)
			for _, t := range carried {
				at, has := slices.BinarySearchFunc(x.Inherited, t, inherited.compare)
				source := p.loaded(t.Source)
				if source == nil || source == x.node || (has && supported[at] && !source.purged) {
					continue
				}
				if at, has := source.tagAt(t.Type); has {
					p.edit(x.node).addTag(source.Tags[at])
				}
			}
			p.add(check, x.node)
		}
	}
}
