package store

import (
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// Neighbour is the entity at the far end of a link.
type Neighbour struct {
	*Entity
	Link *Link
	End  *typesys.End // the near one
}

// EndsOf returns the ends of an entity's type that pass a test, in a fixed order.
func (s *Session) EndsOf(n *Entity, passes func(*typesys.End) bool) (ends []*typesys.End) {
	for _, name := range s.Root.Used {
		r := s.Registry.Relations[name]
		if r == nil {
			continue
		}
		for _, e := range r.Ends {
			if (e.Index == 0 || !r.Symmetric) && n.Type.Has(e) && passes(e) {
				ends = append(ends, e)
			}
		}
	}
	return ends
}

// Neighbours returns, for each entity, those at the ends that pass a test. It reads them in batches.
func (s *Session) Neighbours(entities []*Entity, passes func(*typesys.End) bool) [][]Neighbour {
	var keys []ListKey
	for _, n := range entities {
		for _, e := range s.EndsOf(n, passes) {
			keys = append(keys, ListAt(n.GUID, e))
		}
	}
	s.LoadLists(keys)
	return s.KnownNeighbours(entities, passes)
}

// KnownNeighbours is neighbours by the links that the session has come across.
func (s *Session) KnownNeighbours(entities []*Entity, passes func(*typesys.End) bool) [][]Neighbour {
	var guids []string
	found := make([][]Neighbour, len(entities))
	for i, n := range entities {
		for _, e := range s.EndsOf(n, passes) {
			for _, l := range s.knownAt(n.GUID, e) {
				found[i] = append(found[i], Neighbour{Link: l, End: e})
				guids = append(guids, l.Far(n.GUID))
			}
		}
	}
	s.Load(guids)
	for i, n := range entities {
		for j := range found[i] {
			found[i][j].Entity = s.Entity(found[i][j].Link.Far(n.GUID))
		}
		// The edges of a purged entity may outlast it by a moment.
		found[i] = slices.DeleteFunc(found[i], func(x Neighbour) bool { return x.Entity == nil })
	}
	return found
}
