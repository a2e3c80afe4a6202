package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
)

// Notes is the small records of one kind, beside the entities, that a session has read. The commit
// writes those that it has changed, and deletes those that it has emptied.
type Notes[T any] struct {
	values map[string]*T // by id
	stored map[string]catalog.Props
}

// NoteID returns the id of the note that these parts name.
func NoteID(parts ...string) string { return NotePrefix + Digest(parts...) }

// Load reads the notes that it lacks. A missing one is empty.
func (n *Notes[T]) Load(s *Session, ids ...string) {
	if n.values == nil {
		n.values, n.stored = map[string]*T{}, map[string]catalog.Props{}
	}
	ids = slice.Distinct(slice.Filter(ids, func(id string) bool { return n.values[id] == nil }))
	for i, v := range s.Vertices(ids) {
		n.values[ids[i]] = new(T)
		n.stored[ids[i]] = v.Props
		s.Fail(Decode(ids[i], v.Props, n.values[ids[i]]))
	}
}

// Get returns a note, to be read or changed.
func (n *Notes[T]) Get(s *Session, id string) *T {
	if n.values[id] == nil {
		n.Load(s, id)
	}
	return n.values[id]
}

// Ops returns what stores the changes.
func (n *Notes[T]) Ops() (ops []graph.Op) {
	const empty = "{}"
	for _, id := range slices.Sorted(maps.Keys(n.values)) {
		switch props := Encode(n.values[id]); props {
		case cmp.Or(n.stored[id], empty):
		case empty:
			ops = append(ops, graph.DeleteVertex{ID: id})
		default:
			ops = append(ops, graph.AddVertex{ID: id, Type: noteLabel, Props: props, Replace: true})
		}
	}
	return ops
}

// NameNote is what the unique index cannot say of a name.
type NameNote struct {
	// Deleted is the last entity that was deleted with the name.
	Deleted string `json:"deleted,omitzero"`
	// Sharers are the datasets that have it as a symlink, if there are several.
	Sharers []string `json:"sharers,omitempty"`
	// Renames are those that took it from a dataset, oldest first.
	Renames []Rename `json:"renames,omitempty"`
}

func nameNoteID(name string) string { return NoteID("", name, "name") }

// LoadNameNotes reads the notes of some unique names.
func (s *Session) LoadNameNotes(names []string) { s.nameNotes.Load(s, slice.Map(names, nameNoteID)...) }

// NameNote returns the note of a unique name, to be read or changed.
func (s *Session) NameNote(name string) *NameNote { return s.nameNotes.Get(s, nameNoteID(name)) }

// LoadDeleted reads the entities that were deleted with some names, and their terms.
func (s *Session) LoadDeleted(names []string) {
	s.LoadNameNotes(names)
	s.Load(slice.Map(names, func(name string) string { return s.NameNote(name).Deleted }))
	s.Neighbours(slice.Filter(slice.Map(names, s.DeletedNamed), func(n *Entity) bool { return n != nil }), typesys.ToTerms)
}

// DeletedNamed returns the entity that was deleted with a unique name, or nil.
func (s *Session) DeletedNamed(name string) *Entity {
	n := s.Entity(s.NameNote(name).Deleted)
	if n == nil || !n.Deleted || !n.Holds(name) {
		return nil
	}
	return n
}

// LastNamed returns the entity that has a unique name, or that had it when it was deleted, or nil.
func (s *Session) LastNamed(name string) *Entity {
	if n := s.Named(name); n != nil {
		return n
	}
	return s.DeletedNamed(name)
}

// noteDeleted lets deleted entities be found by their names, should they return.
func (s *Session) noteDeleted(entities []*Entity) {
	entities = slice.Filter(entities, func(n *Entity) bool { return n.Deleted })
	s.LoadNameNotes(slices.Concat(slice.Map(entities, (*Entity).ActiveNames)...))
	for _, n := range entities {
		for _, name := range n.ActiveNames() {
			other := s.DeletedNamed(name)
			if !n.Purged && (other == nil || n.edited || n.Updated > other.Updated) {
				s.NameNote(name).Deleted = n.GUID
			} else if other == nil {
				s.NameNote(name).Deleted = ""
			}
		}
	}
}
