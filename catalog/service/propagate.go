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
	stepCheck         = iota // take from an entity what its parents no longer support
	stepCheckChildren        // check its children
	stepPull                 // give it what its parents offer
	stepPush                 // give its children what it offers
	steps
)

// propagator brings the classifications of one session in line with its changes.
type propagator struct {
	*session
	// deferred is set if some steps did not fit, and were stored as pending.
	deferred bool

	queues [steps][]*Entity // the entities that wait for each step
	queued [steps]map[*Entity]bool
	// checksOnly leaves pulls and pushes pending. While checks are pending elsewhere they could
	// chase those round a cycle for ever.
	checksOnly bool
}

// newPropagator returns a propagator with nothing queued.
func newPropagator(s *session) *propagator { return &propagator{session: s} }

func (p *propagator) add(step int, n *Entity) {
	if p.queued[step] == nil {
		p.queued[step] = map[*Entity]bool{}
	}
	if !p.queued[step][n] && !n.purged && (step != stepCheck || len(n.Inherited) > 0) {
		p.queued[step][n], p.queues[step] = true, append(p.queues[step], n)
	}
}

func (p *propagator) take(step, atMost int) []*Entity {
	n := min(atMost, len(p.queues[step]))
	taken := p.queues[step][:n:n]
	p.queues[step] = p.queues[step][n:]
	for _, n := range taken {
		delete(p.queued[step], n)
	}
	return taken
}

// runAll brings classifications in line with the session's changes, in about so many steps.
func (p *propagator) runAll(budget int) {
	p.plan()
	for step := stepCheck; step < steps && budget > 0 && p.err == nil && (step < stepPull || !p.checksOnly); step++ {
		if entities := p.take(step, budget); len(entities) > 0 {
			budget -= p.run(step, entities)
			step = stepCheck - 1
		}
	}
	for step, id := range [steps]string{pendingChecksID, pendingChecksID, pendingPullsID, pendingPullsID} {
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
			n.Inherited = Filter(n.Inherited, n.takes)
		} else if n.was.Deleted {
			p.add(stepPull, n)
		}
		had, has := n.was.offers(n.guid), n.offers(n.guid)
		if n.isNew() || slices.Equal(had, has) { // all the links of a new one follow below
			continue
		}
		if slices.ContainsFunc(had, func(t inheritedTag) bool { return !slices.Contains(has, t) }) {
			p.add(stepCheckChildren, n)
		}
		if len(has) > 0 {
			p.add(stepPush, n)
		}
	}
	links := Filter(p.editedLinks, func(l *link) bool { return (l.relation.ends[0].passes || l.relation.ends[1].passes) && l.changed() })
	var guids []string
	for _, l := range links {
		guids = append(guids, l.guids[:]...)
	}
	p.load(guids)
	for _, l := range links {
		for i, e := range l.relation.ends {
			from, to := p.Entity(l.guids[i]), p.Entity(l.guids[1-i])
			if e.passes && to != nil && l.existed {
				p.add(stepCheck, to)
			}
			if e.passes && to != nil && from != nil && l.exists {
				p.give(to, l.carried(from))
			}
		}
	}
}

// run takes one step for some entities, and returns how many it looked at.
func (p *propagator) run(step int, entities []*Entity) (seen int) {
	way := toChildren
	if step == stepCheck || step == stepPull {
		way = toParents
	}
	for i, neighbours := range p.neighbours(entities, way) {
		n := entities[i]
		if seen += 1 + len(neighbours); step == stepCheck {
			p.check(n, neighbours)
		}
		for _, x := range neighbours {
			switch step {
			case stepCheckChildren:
				p.add(stepCheck, x.Entity)
			case stepPull:
				p.give(n, x.link.carried(x.Entity))
			case stepPush:
				p.give(x.Entity, x.link.carried(n))
			}
		}
	}
	return seen
}

// supported says of each classification that has reached an entity whether one of these parents supports it.
func supported(n *Entity, parents []neighbour) []bool {
	supported := make([]bool, len(n.Inherited))
	for _, parent := range parents {
		for _, t := range parent.link.carried(parent.Entity) {
			if at, found := slices.BinarySearchFunc(n.Inherited, t, inheritedTag.compare); found && t.Depth < n.Inherited[at].Depth {
				supported[at] = true
			}
		}
	}
	return supported
}

func (p *propagator) check(n *Entity, parents []neighbour) {
	supported := supported(n, parents)
	if !slices.Contains(supported, false) {
		return
	}
	var kept []inheritedTag
	for i, t := range n.Inherited {
		if supported[i] {
			kept = append(kept, t)
		}
	}
	p.edit(n).Inherited = kept
	p.add(stepCheckChildren, n)
	p.add(stepPull, n)
}

// give adds to an entity what it lacks of an offer.
func (p *propagator) give(n *Entity, offered []inheritedTag) {
	var gained []inheritedTag
	for _, t := range offered {
		if _, has := slices.BinarySearchFunc(n.Inherited, t, inheritedTag.compare); !has && n.takes(t) && t.Source != n.guid {
			t.Depth++
			gained = append(gained, t)
		}
	}
	if len(gained) > 0 {
		p.edit(n).Inherited = slices.SortedFunc(slices.Values(append(gained, n.Inherited...)), inheritedTag.compare)
		p.add(stepPush, n)
	}
}

// takePending queues some of the stored work, checks first.
func (p *propagator) takePending(budget int) {
	limit := max(1, budget/4)
	if p.root.Upgrade != nil {
		deleted := p.upgradeNext(limit)
		p.checksOnly = p.root.Upgrade != nil // checks may be pending
		for _, n := range deleted {
			p.add(stepPull, n)
			p.add(stepPush, n)
		}
		return
	}
	window := func(id string) graph.Window {
		return graph.Window{List: graph.List{From: id, Type: pendingEdge}, Limit: limit}
	}
	pages := p.pages(window(pendingChecksID), window(pendingPullsID))
	page, first := pages[0], stepCheck
	if page.Count == 0 {
		page, first = pages[1], stepPull
	}
	p.checksOnly, p.root.Pending = pages[0].More, pages[0].Count+pages[1].Count > int64(len(page.Edges))
	p.load(Map(page.Edges, func(e graph.Edge) string { return e.To }))
	for _, e := range page.Edges {
		p.ops = append(p.ops, graph.DeleteEdge{From: e.From, Type: pendingEdge, To: e.To})
		if n := p.Entity(e.To); n != nil {
			p.add(first, n)
			p.add(first+1, n)
		}
	}
	// Both steps run whatever the budget, or the same entities could be left pending again and again.
	p.run(first, p.take(first, len(page.Edges)))
	p.run(first+1, p.take(first+1, len(page.Edges)))
}

// keepDownstream keeps the classifications that purged entities passed on. Each becomes the own of the next
// entity downstream, unless it has another way there.
func (p *propagator) keepDownstream(purged []*Entity) {
	p.loadSources(purged)
	for i, children := range p.neighbours(purged, toChildren) {
		for _, x := range children {
			carried := x.link.carried(purged[i])
			if len(carried) == 0 {
				continue
			}
			parents := p.neighbours([]*Entity{x.Entity}, toParents)[0]
			supported := supported(x.Entity, parents)
			for _, t := range carried {
				at, has := slices.BinarySearchFunc(x.Inherited, t, inheritedTag.compare)
				source := p.loaded(t.Source)
				if source == nil || source == x.Entity || (has && supported[at] && !source.purged) {
					continue
				}
				if at, has := source.tagAt(t.Type); has {
					p.edit(x.Entity).addTag(source.Tags[at])
				}
			}
			p.add(stepCheck, x.Entity)
		}
	}
}
