// Package propagate carries classifications along the relationships that pass them.
//
// Each entity stores the classifications that reach it, so that reading and searching need no walk. A stored
// one has a depth. It is supported while a parent offers it at a smaller depth. Once no work is pending:
//
//  1. Every stored classification is supported. Depths fall along a chain of support, so the chain ends at
//     the source, and a cycle cannot hold itself up.
//  2. Every classification that a parent offers, and that the entity can take, is stored.
//
// A change queues steps for the entities that it touches, and a step may queue more. Checks run first, and take
// away what has lost its support (1). Pulls and pushes then add what is offered and missing (2), which gives
// back whatever still has another path.
//
// A step looks at one entity and its neighbours, and is right whenever it runs. So those that do not fit in a
// commit are stored with it as pending, and any process can take them from there.
package propagate

import (
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
)

// The steps, in the order in which they run.
const (
	stepCheck         = iota // take from an entity what its parents no longer support
	stepCheckChildren        // check its children
	stepPull                 // give it what its parents offer
	stepPush                 // give its children what it offers
	steps
)

// Propagator brings the classifications of one session in line with its changes.
type Propagator struct {
	*store.Session
	// Deferred is set if some steps did not fit, and were stored as pending.
	Deferred bool

	queues [steps][]*store.Entity // the entities that wait for each step
	queued [steps]map[*store.Entity]bool
	// checksOnly leaves pulls and pushes pending. While checks are pending elsewhere they could
	// chase those round a cycle for ever.
	checksOnly bool
}

// New returns a propagator with nothing queued.
func New(s *store.Session) *Propagator { return &Propagator{Session: s} }

func (p *Propagator) add(step int, n *store.Entity) {
	if p.queued[step] == nil {
		p.queued[step] = map[*store.Entity]bool{}
	}
	if !p.queued[step][n] && !n.Purged && (step != stepCheck || len(n.Inherited) > 0) {
		p.queued[step][n] = true
		p.queues[step] = append(p.queues[step], n)
	}
}

func (p *Propagator) take(step, limit int) []*store.Entity {
	n := min(limit, len(p.queues[step]))
	taken := p.queues[step][:n:n]
	p.queues[step] = p.queues[step][n:]
	for _, n := range taken {
		delete(p.queued[step], n)
	}
	return taken
}

// Run brings classifications in line with the session's changes, in about so many steps.
func (p *Propagator) Run(budget int) {
	p.plan()
	for step := stepCheck; step < steps && budget > 0 && p.Err == nil && (step < stepPull || !p.checksOnly); step++ {
		if entities := p.take(step, budget); len(entities) > 0 {
			budget -= p.takeStep(step, entities)
			step = stepCheck - 1
		}
	}
	for step, id := range [steps]string{store.PendingChecksID, store.PendingChecksID, store.PendingPullsID, store.PendingPullsID} {
		for _, n := range p.queues[step] {
			p.Ops = append(p.Ops, graph.PutEdge{From: id, Type: store.PendingEdge, To: n.GUID})
			p.Deferred = true
			p.Root.Pending = true
		}
	}
}

// plan queues the steps that the session's own changes call for.
func (p *Propagator) plan() {
	for _, n := range p.Edited {
		if n.Deleted {
			n.Inherited = slice.Filter(n.Inherited, n.Takes)
		} else if n.Was.Deleted {
			p.add(stepPull, n)
		}
		had, has := n.Was.Offers(n.GUID), n.Offers(n.GUID)
		if n.IsNew() || slices.Equal(had, has) { // all the links of a new one follow below
			continue
		}
		if slices.ContainsFunc(had, func(t store.InheritedTag) bool { return !slices.Contains(has, t) }) {
			p.add(stepCheckChildren, n)
		}
		if len(has) > 0 {
			p.add(stepPush, n)
		}
	}
	links := slice.Filter(p.EditedLinks, func(l *store.Link) bool {
		return (l.Relation.Ends[0].Passes || l.Relation.Ends[1].Passes) && l.Changed()
	})
	var guids []string
	for _, l := range links {
		guids = append(guids, l.GUIDs[:]...)
	}
	p.Load(guids)
	for _, l := range links {
		for i, e := range l.Relation.Ends {
			from, to := p.Entity(l.GUIDs[i]), p.Entity(l.GUIDs[1-i])
			if e.Passes && to != nil && l.Existed {
				p.add(stepCheck, to)
			}
			if e.Passes && to != nil && from != nil && l.Exists {
				p.give(to, l.Carried(from))
			}
		}
	}
}

// takeStep takes one step for some entities, and returns how many it looked at.
func (p *Propagator) takeStep(step int, entities []*store.Entity) (seen int) {
	way := typesys.ToChildren
	if step == stepCheck || step == stepPull {
		way = typesys.ToParents
	}
	for i, neighbours := range p.Neighbours(entities, way) {
		n := entities[i]
		seen += 1 + len(neighbours)
		if step == stepCheck {
			p.check(n, neighbours)
		}
		for _, x := range neighbours {
			switch step {
			case stepCheckChildren:
				p.add(stepCheck, x.Entity)
			case stepPull:
				p.give(n, x.Link.Carried(x.Entity))
			case stepPush:
				p.give(x.Entity, x.Link.Carried(n))
			}
		}
	}
	return seen
}

// supported says of each classification that has reached an entity whether one of these parents supports it.
func supported(n *store.Entity, parents []store.Neighbour) []bool {
	supported := make([]bool, len(n.Inherited))
	for _, parent := range parents {
		for _, t := range parent.Link.Carried(parent.Entity) {
			if at, found := slices.BinarySearchFunc(n.Inherited, t, store.InheritedTag.Compare); found && t.Depth < n.Inherited[at].Depth {
				supported[at] = true
			}
		}
	}
	return supported
}

func (p *Propagator) check(n *store.Entity, parents []store.Neighbour) {
	supported := supported(n, parents)
	if !slices.Contains(supported, false) {
		return
	}
	var kept []store.InheritedTag
	for i, t := range n.Inherited {
		if supported[i] {
			kept = append(kept, t)
		}
	}
	p.Edit(n).Inherited = kept
	p.add(stepCheckChildren, n)
	p.add(stepPull, n)
}

// give adds to an entity what it lacks of an offer.
func (p *Propagator) give(n *store.Entity, offered []store.InheritedTag) {
	var gained []store.InheritedTag
	for _, t := range offered {
		if _, has := slices.BinarySearchFunc(n.Inherited, t, store.InheritedTag.Compare); !has && n.Takes(t) && t.Source != n.GUID {
			t.Depth++
			gained = append(gained, t)
		}
	}
	if len(gained) > 0 {
		p.Edit(n).Inherited = slices.SortedFunc(slices.Values(append(gained, n.Inherited...)), store.InheritedTag.Compare)
		p.add(stepPush, n)
	}
}

// TakePending queues some of the stored work, checks first.
func (p *Propagator) TakePending(budget int) {
	limit := max(1, budget/4)
	if p.Root.Upgrade != nil {
		deleted := p.UpgradeNext(limit)
		p.checksOnly = p.Root.Upgrade != nil // checks may be pending
		for _, n := range deleted {
			p.add(stepPull, n)
			p.add(stepPush, n)
		}
		return
	}
	window := func(id string) graph.Window {
		return graph.Window{List: graph.List{From: id, Type: store.PendingEdge}, Limit: limit}
	}
	pages := p.Pages(window(store.PendingChecksID), window(store.PendingPullsID))
	page, first := pages[0], stepCheck
	if page.Count == 0 {
		page, first = pages[1], stepPull
	}
	p.checksOnly = pages[0].More
	p.Root.Pending = pages[0].Count+pages[1].Count > int64(len(page.Edges))
	p.Load(slice.Map(page.Edges, func(e graph.Edge) string { return e.To }))
	for _, e := range page.Edges {
		p.Ops = append(p.Ops, graph.DeleteEdge{From: e.From, Type: store.PendingEdge, To: e.To})
		if n := p.Entity(e.To); n != nil {
			p.add(first, n)
			p.add(first+1, n)
		}
	}
	// Both steps run whatever the budget, or the same entities could be left pending again and again.
	p.takeStep(first, p.take(first, len(page.Edges)))
	p.takeStep(first+1, p.take(first+1, len(page.Edges)))
}

// KeepDownstream keeps the classifications that purged entities passed on. Each becomes the own of the next
// entity downstream, unless it has another way there.
func (p *Propagator) KeepDownstream(purged []*store.Entity) {
	p.LoadSources(purged)
	for i, children := range p.Neighbours(purged, typesys.ToChildren) {
		for _, x := range children {
			carried := x.Link.Carried(purged[i])
			if len(carried) == 0 {
				continue
			}
			parents := p.Neighbours([]*store.Entity{x.Entity}, typesys.ToParents)[0]
			supported := supported(x.Entity, parents)
			for _, t := range carried {
				at, has := slices.BinarySearchFunc(x.Inherited, t, store.InheritedTag.Compare)
				source := p.Loaded(t.Source)
				if source == nil || source == x.Entity || (has && supported[at] && !source.Purged) {
					continue
				}
				if at, has := source.TagAt(t.Type); has {
					p.Edit(x.Entity).AddTag(source.Tags[at])
				}
			}
			p.add(stepCheck, x.Entity)
		}
	}
}
