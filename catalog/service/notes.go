package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

// notes is the small records of one kind, beside the entities, that a session has read. The commit
// writes those that it has changed, and deletes those that it has emptied.
type notes[T any] struct {
	values map[string]*T // by id
	stored map[string]catalog.Props
}

func noteID(parts ...string) string { return notePrefix + digest(parts...) }

func (n *notes[T]) load(s *session, ids ...string) {
	if n.values == nil {
		n.values, n.stored = map[string]*T{}, map[string]catalog.Props{}
	}
	ids = Distinct(Filter(ids, func(id string) bool { return n.values[id] == nil }))
	for i, v := range s.vertices(ids) {
		n.values[ids[i]], n.stored[ids[i]] = new(T), v.Props
		s.fail(decode(ids[i], v.Props, n.values[ids[i]]))
	}
}

func (n *notes[T]) get(s *session, id string) *T {
	if n.values[id] == nil {
		n.load(s, id)
	}
	return n.values[id]
}

func (n *notes[T]) ops() (ops []graph.Op) {
	const empty = "{}"
	for _, id := range slices.Sorted(maps.Keys(n.values)) {
		switch props := encode(n.values[id]); props {
		case cmp.Or(n.stored[id], empty):
		case empty:
			ops = append(ops, graph.DeleteVertex{ID: id})
		default:
			ops = append(ops, graph.AddVertex{ID: id, Type: noteLabel, Props: props, Replace: true})
		}
	}
	return ops
}

// nameNote is what the unique index cannot say of a name.
type nameNote struct {
	// Deleted is the last entity that was deleted with the name.
	Deleted string `json:"deleted,omitzero"`
	// Sharers are the datasets that have it as a symlink, if there are several.
	Sharers []string `json:"sharers,omitempty"`
	// Renames are those that took it from a dataset, oldest first.
	Renames []rename `json:"renames,omitempty"`
}

func nameNoteID(name string) string { return noteID("", name, "name") }

// loadNameNotes reads the notes of some unique names.
func (s *session) loadNameNotes(names []string) { s.nameNotes.load(s, Map(names, nameNoteID)...) }

// nameNote returns the note of a unique name, to be read or changed.
func (s *session) nameNote(name string) *nameNote { return s.nameNotes.get(s, nameNoteID(name)) }

// loadDeleted reads the entities that were deleted with some names, and their terms.
func (s *session) loadDeleted(names []string) {
	s.loadNameNotes(names)
	s.load(Map(names, func(name string) string { return s.nameNote(name).Deleted }))
	s.neighbours(Filter(Map(names, s.deletedNamed), func(n *Entity) bool { return n != nil }), toTerms)
}

// deletedNamed returns the entity that was deleted with a unique name, or nil.
func (s *session) deletedNamed(name string) *Entity {
	n := s.Entity(s.nameNote(name).Deleted)
	if n == nil || !n.Deleted || !n.holds(name) {
		return nil
	}
	return n
}

// lastNamed returns the entity that has a unique name, or that had it when it was deleted, or nil.
func (s *session) lastNamed(name string) *Entity {
	if n := s.named(name); n != nil {
		return n
	}
	return s.deletedNamed(name)
}

// noteDeleted lets deleted entities be found by their names, should they return.
func (s *session) noteDeleted(entities []*Entity) {
	entities = Filter(entities, func(n *Entity) bool { return n.Deleted })
	s.loadNameNotes(slices.Concat(Map(entities, (*Entity).activeNames)...))
	for _, n := range entities {
		for _, name := range n.activeNames() {
			other := s.deletedNamed(name)
			if !n.purged && (other == nil || n.edited || n.Updated > other.Updated) {
				s.nameNote(name).Deleted = n.guid
			} else if other == nil {
				s.nameNote(name).Deleted = ""
			}
		}
	}
}
