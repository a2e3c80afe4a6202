package service

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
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

// tagName names a classification by the entity that it was put on.
type tagName struct {
	Type   string `json:"type"`
	Source string `json:"source"`
}

type inherited struct {
	tagName
	Indirect bool `json:"indirect,omitzero"`
	// RemoveOnDelete stops it at deleted entities. Any other passes through them, since what was copied
	// from them still holds their data.
	RemoveOnDelete bool `json:"removeOnDelete,omitzero"`
	Depth          int  `json:"depth"`
}

// compare leaves out the depth.
func (t inherited) compare(other inherited) int {
	return cmp.Or(
		cmp.Compare(t.Type, other.Type), cmp.Compare(t.Source, other.Source),
		compareBools(t.Indirect, other.Indirect), compareBools(t.RemoveOnDelete, other.RemoveOnDelete),
	)
}

// takes reports whether a classification may be on, and leave, an entity in its state.
func (r *record) takes(t inherited) bool { return !r.Deleted || !t.RemoveOnDelete }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// offers returns the classifications that leave an entity.
func (r *record) offers(guid string) []inherited {
	offers := slices.Clip(r.Inherited)
	for _, t := range r.Tags {
		own := inherited{tagName{t.TypeName, guid}, t.PropagateIndirect, t.RemovePropagationsOnEntityDelete != nil, 0}
		if t.Propagate == nil && r.takes(own) {
			offers = append(offers, own)
		}
	}
	return offers
}

const derivationRelation = "column_derivation"

func (l *link) indirect() bool {
	return l.relation.name == derivationRelation && value.Parse(string(l.Attributes)).Get("indirect") == "true"
}

// carried returns the classifications that cross a link from an entity.
func (l *link) carried(from *node) []inherited {
	offers := from.offers(from.guid)
	if len(offers) == 0 || l.Closed {
		return nil
	}
	indirect := l.indirect()
	return where(offers, func(t inherited) bool { return (t.Indirect || !indirect) && !slices.Contains(l.Blocked, t.tagName) })
}

func toChildren(e *end) bool { return e.passes }
func toParents(e *end) bool  { return e.other().passes }

// The steps, in the order in which they run.
const (
	check = iota // take from an entity what its parents no longer support
	alert        // check its children
	pull         // give it what its parents offer
	push         // give its children what it offers
	steps
)

// work is the entities that wait for each step.
type work struct {
	queues [steps][]*node
	queued [steps]map[*node]bool
	// holdBack leaves pulls and pushes pending. While checks are pending elsewhere they could
	// chase those round a cycle for ever.
	holdBack bool
}

func (w *work) add(step int, n *node) {
	if w.queued[step] == nil {
		w.queued[step] = map[*node]bool{}
	}
	if !w.queued[step][n] && !n.purged && (step != check || len(n.Inherited) > 0) {
		w.queued[step][n], w.queues[step] = true, append(w.queues[step], n)
	}
}

func (w *work) take(step, most int) []*node {
	n := min(most, len(w.queues[step]))
	taken := w.queues[step][:n:n]
	w.queues[step] = w.queues[step][n:]
	for _, n := range taken {
		delete(w.queued[step], n)
	}
	return taken
}

// propagate brings classifications in line with the session's changes, in about so many steps.
func (s *session) propagate(budget int) {
	s.plan()
	for step := check; step < steps && budget > 0 && s.err == nil && (step < pull || !s.work.holdBack); step++ {
		if nodes := s.work.take(step, budget); len(nodes) > 0 {
			budget -= s.run(step, nodes)
			step = check - 1
		}
	}
	for step, id := range [steps]string{doubtedID, doubtedID, spreadingID, spreadingID} {
		for _, n := range s.work.queues[step] {
			s.ops = append(s.ops, graph.PutEdge{From: id, Type: pendingEdge, To: n.guid})
			s.deferred, s.root.Pending = true, true
		}
	}
}

// plan queues the steps that the session's own changes call for.
func (s *session) plan() {
	for _, n := range s.edited {
		if n.Deleted {
			n.Inherited = where(n.Inherited, n.takes)
		} else if n.was.Deleted {
			s.work.add(pull, n)
		}
		had, has := n.was.offers(n.guid), n.offers(n.guid)
		if n.fresh() || slices.Equal(had, has) { // all the links of a new one follow below
			continue
		}
		if slices.ContainsFunc(had, func(t inherited) bool { return !slices.Contains(has, t) }) {
			s.work.add(alert, n)
		}
		if len(has) > 0 {
			s.work.add(push, n)
		}
	}
	links := where(s.relinked, func(l *link) bool { return (l.relation.ends[0].passes || l.relation.ends[1].passes) && l.changed() })
	var guids []string
	for _, l := range links {
		guids = append(guids, l.guids[:]...)
	}
	s.load(guids)
	for _, l := range links {
		for i, e := range l.relation.ends {
			from, to := s.node(l.guids[i]), s.node(l.guids[1-i])
			if e.passes && to != nil && l.existed {
				s.work.add(check, to)
			}
			if e.passes && to != nil && from != nil && l.exists {
				s.give(to, l.carried(from))
			}
		}
	}
}

// run takes one step for some entities, and returns how many it looked at.
func (s *session) run(step int, nodes []*node) (seen int) {
	way := toChildren
	if step == check || step == pull {
		way = toParents
	}
	for i, neighbours := range s.neighbours(nodes, way) {
		n := nodes[i]
		if seen += 1 + len(neighbours); step == check {
			s.check(n, neighbours)
		}
		for _, x := range neighbours {
			switch step {
			case alert:
				s.work.add(check, x.node)
			case pull:
				s.give(n, x.link.carried(x.node))
			case push:
				s.give(x.node, x.link.carried(n))
			}
		}
	}
	return seen
}

// supported says of each classification that has reached an entity whether one of these parents supports it.
func (n *node) supported(parents []neighbour) []bool {
	supported := make([]bool, len(n.Inherited))
	for _, p := range parents {
		for _, t := range p.link.carried(p.node) {
			if at, found := slices.BinarySearchFunc(n.Inherited, t, inherited.compare); found && t.Depth < n.Inherited[at].Depth {
				supported[at] = true
			}
		}
	}
	return supported
}

func (s *session) check(n *node, parents []neighbour) {
	supported := n.supported(parents)
	if !slices.Contains(supported, false) {
		return
	}
	var kept []inherited
	for i, t := range n.Inherited {
		if supported[i] {
			kept = append(kept, t)
		}
	}
	s.edit(n).Inherited = kept
	s.work.add(alert, n)
	s.work.add(pull, n)
}

// give adds to an entity what it lacks of an offer.
func (s *session) give(n *node, offered []inherited) {
	var gained []inherited
	for _, t := range offered {
		if _, has := slices.BinarySearchFunc(n.Inherited, t, inherited.compare); !has && n.takes(t) && t.Source != n.guid {
			t.Depth++
			gained = append(gained, t)
		}
	}
	if len(gained) > 0 {
		s.edit(n).Inherited = slices.SortedFunc(slices.Values(append(gained, n.Inherited...)), inherited.compare)
		s.work.add(push, n)
	}
}

// takePending queues some of the stored work, checks first.
func (s *session) takePending(budget int) error {
	if s.root.Upgrade != nil {
		s.goOnUpgrading(budget)
		return nil
	}
	window := func(id string) graph.Window {
		return graph.Window{List: graph.List{From: id, Type: pendingEdge}, Limit: max(1, budget/4)}
	}
	pages := s.pages(window(doubtedID), window(spreadingID))
	page, first := pages[0], check
	if page.Count == 0 {
		page, first = pages[1], pull
	}
	s.work.holdBack, s.root.Pending = pages[0].More, pages[0].Count+pages[1].Count > int64(len(page.Edges))
	s.load(each(page.Edges, func(e graph.Edge) string { return e.To }))
	for _, e := range page.Edges {
		s.ops = append(s.ops, graph.DeleteEdge{From: e.From, Type: pendingEdge, To: e.To})
		if n := s.node(e.To); n != nil {
			s.work.add(first, n)
			s.work.add(first+1, n)
		}
	}
	// Both steps run whatever the budget, or the same entities could be left pending again and again.
	s.run(first, s.work.take(first, len(page.Edges)))
	s.run(first+1, s.work.take(first+1, len(page.Edges)))
	return nil
}
