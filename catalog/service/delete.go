package service

import (
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

// descend calls visit on the children at some owning ends of entities, and goes on into those for which it
// returns true.
func (s *session) descend(nodes []*node, owning func(*end) bool, visit func(*node) bool) {
	for len(nodes) > 0 {
		var next []*node
		for _, child := range slices.Concat(s.neighbours(nodes, owning)...) {
			if visit(child.node) {
				next = append(next, child.node)
			}
		}
		nodes = next
	}
}

func (s *session) delete(nodes []*node, owning func(*end) bool) {
	nodes = where(nodes, func(n *node) bool { return !n.Deleted })
	for _, n := range nodes {
		s.edit(n).Deleted = true
	}
	s.descend(nodes, owning, func(n *node) bool {
		if n.Deleted {
			return false
		}
		s.edit(n).Deleted, n.WithOwner = true, true
		return true
	})
}

func (s *session) restore(n *node, owning func(*end) bool) {
	revive := func(n *node) {
		s.edit(n).Deleted, n.WithOwner = false, false
		n.events = append(n.events, catalog.AuditEvent{Action: "ENTITY_UPDATE", Names: []string{"__state"}, Before: `{"__state":"DELETED"}`, After: `{"__state":"ACTIVE"}`})
		s.claim(n)
	}
	revive(n)
	s.descend([]*node{n}, owning, func(n *node) bool {
		if !n.WithOwner {
			return false
		}
		revive(n)
		return true
	})
}

// purgeable returns the guids of the deleted entities among some, and of their deleted children. Children
// come first, so that a purge which is interrupted and run again finds those that are left.
func (s *session) purgeable(roots []string) (guids []string, err error) {
	nodes, err := s.resolve(true, each(roots, func(guid string) catalog.Ref { return catalog.Ref{GUID: guid} })...)
	seen := map[*node]bool{}
	add := func(n *node) bool {
		if !n.Deleted || seen[n] {
			return false
		}
		seen[n] = true
		guids = append(guids, n.guid)
		return true
	}
	s.descend(where(nodes, add), owningEnd, add)
	slices.Reverse(guids)
	return guids, err
}

// deletedAmong returns the entities with these guids that are deleted.
func (s *session) deletedAmong(guids []string) []*node {
	s.load(guids)
	return where(each(guids, s.node), func(n *node) bool { return n != nil && n.Deleted })
}

// purge leaves nothing of some entities but a line in the audit trail. The graph takes their edges
// along.
func (s *session) purge(nodes []*node) {
	for _, n := range nodes {
		s.edit(n).purged = true
		for version := range n.was.Version {
			s.ops = append(s.ops, graph.DeleteEdge{From: auditPrefix + n.guid, Type: auditEdge, To: auditPeer(version + 1)})
		}
	}
}

// purgedIDs returns the ids of the stored entities that the session purges, and of their trails.
func (s *session) purgedIDs() (ids []string) {
	for _, n := range s.edited {
		if n.purged && !n.fresh() {
			ids = append(ids, n.guid, auditPrefix+n.guid)
		}
	}
	return ids
}
