package store

import (
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
)

// descend calls visit on the children at some owning ends of entities, and goes on into those for which it
// returns true.
func (s *Session) descend(entities []*Entity, owning func(*typesys.End) bool, visit func(*Entity) bool) {
	for len(entities) > 0 {
		var next []*Entity
		for _, child := range slices.Concat(s.Neighbours(entities, owning)...) {
			if visit(child.Entity) {
				next = append(next, child.Entity)
			}
		}
		entities = next
	}
}

// Delete marks entities as deleted, with the children at their owning ends.
func (s *Session) Delete(entities []*Entity, owning func(*typesys.End) bool) {
	entities = slice.Filter(entities, func(n *Entity) bool { return !n.Deleted })
	for _, n := range entities {
		s.Edit(n).Deleted = true
	}
	s.descend(entities, owning, func(n *Entity) bool {
		if n.Deleted {
			return false
		}
		s.Edit(n).Deleted = true
		n.WithOwner = true
		return true
	})
}

// Restore brings back a deleted entity, and the children that were deleted with it.
func (s *Session) Restore(n *Entity, owning func(*typesys.End) bool) {
	revive := func(n *Entity) {
		s.Edit(n).Deleted = false
		n.WithOwner = false
		n.events = append(n.events, catalog.AuditEvent{
			Action: "ENTITY_UPDATE", Names: []string{"__state"}, Before: `{"__state":"DELETED"}`, After: `{"__state":"ACTIVE"}`,
		})
		s.Claim(n)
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

// Purgeable returns the guids of the deleted entities among some, and of their deleted children. Children
// come first, so that a purge which is interrupted and run again finds those that are left.
func (s *Session) Purgeable(roots []string) (guids []string, err error) {
	entities, err := s.Resolve(true, slice.Map(roots, func(guid string) catalog.Ref { return catalog.Ref{GUID: guid} })...)
	seen := map[*Entity]bool{}
	add := func(n *Entity) bool {
		if !n.Deleted || seen[n] {
			return false
		}
		seen[n] = true
		guids = append(guids, n.GUID)
		return true
	}
	s.descend(slice.Filter(entities, add), typesys.OwningEnd, add)
	slices.Reverse(guids)
	return guids, err
}

// DeletedAmong returns the entities with these guids that are deleted.
func (s *Session) DeletedAmong(guids []string) []*Entity {
	s.Load(guids)
	return slice.Filter(slice.Map(guids, s.Entity), func(n *Entity) bool { return n != nil && n.Deleted })
}

// Purge leaves nothing of some entities but a line in the audit trail. The graph takes their edges
// along.
func (s *Session) Purge(entities []*Entity) {
	for _, n := range entities {
		s.Edit(n).Purged = true
		for version := range n.Was.Version {
			s.Ops = append(s.Ops, graph.DeleteEdge{From: auditPrefix + n.GUID, Type: auditEdge, To: AuditPeer(version + 1)})
		}
	}
}

// PurgedIDs returns the ids of the stored entities that the session purges, and of their trails.
func (s *Session) PurgedIDs() (ids []string) {
	for _, n := range s.Edited {
		if n.Purged && !n.IsNew() {
			ids = append(ids, n.GUID, auditPrefix+n.GUID)
		}
	}
	return ids
}
