package service

import "slices"

// neighbour is the entity at the far end of a link.
type neighbour struct {
	*Entity
	link *link
	end  *end // the near one
}

// endsOf returns the ends of an entity's type that pass a test, in a fixed order.
func (s *session) endsOf(n *Entity, passes func(*end) bool) (ends []*end) {
	for _, name := range s.root.Used {
		r := s.Registry.relations[name]
		if r == nil {
			continue
		}
		for _, e := range r.ends {
			if (e.index == 0 || !r.symmetric) && n.Type.has(e) && passes(e) {
				ends = append(ends, e)
			}
		}
	}
	return ends
}

// neighbours returns, for each entity, those at the ends that pass a test. It reads them in batches.
func (s *session) neighbours(entities []*Entity, passes func(*end) bool) [][]neighbour {
	var keys []listKey
	for _, n := range entities {
		for _, e := range s.endsOf(n, passes) {
			keys = append(keys, listAt(n.guid, e))
		}
	}
	s.loadLists(keys)
	return s.knownNeighbours(entities, passes)
}

// knownNeighbours is neighbours by the links that the session has come across.
func (s *session) knownNeighbours(entities []*Entity, passes func(*end) bool) [][]neighbour {
	var guids []string
	found := make([][]neighbour, len(entities))
	for i, n := range entities {
		for _, e := range s.endsOf(n, passes) {
			for _, l := range s.knownAt(n.guid, e) {
				found[i], guids = append(found[i], neighbour{link: l, end: e}), append(guids, l.far(n.guid))
			}
		}
	}
	s.load(guids)
	for i, n := range entities {
		for j := range found[i] {
			found[i][j].Entity = s.Entity(found[i][j].link.far(n.guid))
		}
		// The edges of a purged entity may outlast it by a moment.
		found[i] = slices.DeleteFunc(found[i], func(x neighbour) bool { return x.Entity == nil })
	}
	return found
}
