package service

import (
	"context"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

func (c *service) Delete(ctx context.Context, call catalog.Delete) (catalog.Mutations, error) {
	ctx, err := c.admit(ctx, removal)
	if err != nil {
		return catalog.Mutations{}, err
	}
	s, err := c.write(ctx, func(s *session) error {
		nodes, err := s.resolve(true, call.Refs...)
		s.delete(nodes, owningEnd)
		return err
	})
	if err != nil {
		return catalog.Mutations{}, err
	}
	return s.mutations(), nil
}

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

// purgedAtOnce keeps a commit within the graph's limit: a purge locks every list of an entity.
const purgedAtOnce = 1000

func (c *service) Purge(ctx context.Context, call catalog.Purge) (all catalog.Mutations, err error) {
	if ctx, err = c.admit(ctx, removal); err != nil {
		return all, err
	}
	doomed, err := read(ctx, c, func(s *session) ([]string, error) {
		nodes, err := s.resolve(true, each(call.GUIDs, func(guid string) catalog.Ref { return catalog.Ref{GUID: guid} })...)
		var guids []string
		seen := map[*node]bool{}
		doom := func(n *node) bool {
			if !n.Deleted || seen[n] {
				return false
			}
			seen[n], guids = true, append(guids, n.guid)
			return true
		}
		s.descend(where(nodes, doom), owningEnd, doom)
		return guids, err
	})
	// Children go first, so that running it again finds those that are left.
	slices.Reverse(doomed)
	for guids := range slices.Chunk(doomed, purgedAtOnce) {
		if err != nil {
			break
		}
		var s *session
		if s, err = c.write(ctx, func(s *session) error {
			s.load(guids)
			nodes := where(each(guids, s.node), func(n *node) bool { return n != nil && n.Deleted })
			s.purge(nodes)
			s.handDown(nodes)
			s.forgetFacets(nodes)
			return nil
		}); err == nil {
			all.Purged = append(all.Purged, s.mutations().Purged...)
		}
	}
	return all, err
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

// handDown keeps the classifications that purged entities passed on. Each becomes the own of the next
// entity downstream, unless it has another way there.
func (s *session) handDown(purged []*node) {
	s.loadSources(purged)
	for i, children := range s.neighbours(purged, toChildren) {
		for _, x := range children {
			carried := x.link.carried(purged[i])
			if len(carried) == 0 {
				continue
			}
			parents := s.neighbours([]*node{x.node}, toParents)[0]
			supported := x.supported(parents)
			for _, t := range carried {
				at, has := slices.BinarySearchFunc(x.Inherited, t, inherited.compare)
				source := s.nodes[t.Source] // purged or not
				if source == nil || source == x.node || (has && supported[at] && !source.purged) {
					continue
				}
				if at, has := source.tagAt(t.Type); has {
					s.edit(x.node).addTag(source.Tags[at])
				}
			}
			s.work.add(check, x.node)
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
