package service

import (
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

// descend calls visit on the children at some owning ends of entities, and goes on into those for which it
// returns true.
func (s *session) descend(entities []*Entity, owning func(*end) bool, visit func(*Entity) bool) {
	for len(entities) > 0 {
		var next []*Entity
		for _, child := range slices.Concat(s.neighbours(entities, owning)...) {
			if visit(child.Entity) {
				next = append(next, child.Entity)
			}
		}
		entities = next
	}
}

func (s *session) delete(entities []*Entity, owning func(*end) bool) {
	entities = Filter(entities, func(n *Entity) bool { return !n.Deleted })
	for _, n := range entities {
		s.edit(n).Deleted = true
	}
	s.descend(entities, owning, func(n *Entity) bool {
		if n.Deleted {
			return false
		}
		s.edit(n).Deleted, n.WithOwner = true, true
		return true
	})
}

func (s *session) restore(n *Entity, owning func(*end) bool) {
	revive := func(n *Entity) {
		s.edit(n).Deleted, n.WithOwner = false, false
		n.events = append(n.events, catalog.AuditEvent{Action: "ENTITY_UPDATE", Names: []string{"__state"}, Before: `{"__state":"DELETED"}`, After: `{"__state":"ACTIVE"}`})
		s.claim(n)
	}
	revive(n)
	s.descend([]*Entity{n}, owning, func(n *Entity) bool {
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
	entities, err := s.resolve(true, Map(roots, func(guid string) catalog.Ref { return catalog.Ref{GUID: guid} })...)
	seen := map[*Entity]bool{}
	add := func(n *Entity) bool {
		if !n.Deleted || seen[n] {
			return false
		}
		seen[n] = true
		guids = append(guids, n.guid)
		return true
	}
	s.descend(Filter(entities, add), owningEnd, add)
	slices.Reverse(guids)
	return guids, err
}

// deletedAmong returns the entities with these guids that are deleted.
func (s *session) deletedAmong(guids []string) []*Entity {
	s.load(guids)
	return Filter(Map(guids, s.Entity), func(n *Entity) bool { return n != nil && n.Deleted })
}

// purge leaves nothing of some entities but a line in the audit trail. The graph takes their edges
// along.
func (s *session) purge(entities []*Entity) {
	for _, n := range entities {
		s.edit(n).purged = true
		for version := range n.was.Version {
			s.ops = append(s.ops, graph.DeleteEdge{From: auditPrefix + n.guid, Type: auditEdge, To: auditPeer(version + 1)})
		}
	}
}

// purgedIDs returns the ids of the stored entities that the session purges, and of their trails.
func (s *session) purgedIDs() (ids []string) {
	for _, n := range s.edited {
		if n.purged && !n.isNew() {
			ids = append(ids, n.guid, auditPrefix+n.guid)
		}
	}
	return ids
}
