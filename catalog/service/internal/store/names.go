package store

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// uniqueName is the key of an active entity in the graph's unique index.
func uniqueName(typeName, attribute, json string) string {
	return typeName + "/" + attribute + "=" + json
}

// Qualified returns the unique name that a qualified name gives an entity of a type.
func Qualified(typeName, qualifiedName string) string {
	return uniqueName(typeName, "qualifiedName", value.Quote(qualifiedName))
}

// UniqueNames returns the names that the entity should hold.
func (n *Entity) UniqueNames() []string {
	if n.Deleted || n.Purged {
		return nil
	}
	return n.ActiveNames()
}

// Holds reports whether a unique name is the entity's, or would be were it not deleted.
func (n *Entity) Holds(name string) bool {
	return slices.Contains(n.Names, name) || slices.Contains(n.ActiveNames(), name)
}

// ActiveNames returns the unique names that the entity holds while it is active.
func (n *Entity) ActiveNames() (names []string) {
	for _, attribute := range n.Type.Unique {
		if text := n.Attribute(attribute); text != "null" {
			names = append(names, uniqueName(n.TypeName, attribute, text))
		}
	}
	own := names
	for _, a := range n.Observed.Aliases {
		if name := Qualified(n.TypeName, a.Qualified()); !a.Shared && !slices.Contains(own, name) {
			names = append(names, name)
		}
	}
	return names
}

// Claim lets the rest of the session find an entity by the names that it has now.
func (s *Session) Claim(n *Entity) {
	n.Names = n.UniqueNames()
	for _, name := range n.Names {
		s.claims[name] = n
	}
}

// LoadNames reads the owners of the names that the session has not looked up.
func (s *Session) LoadNames(names []string) {
	var spans []graph.Span
	for _, name := range names {
		if _, known := s.owners[name]; !known {
			s.owners[name] = ""
			spans = append(spans, graph.Span{Values: []string{name}})
		}
	}
	var guids []string
	for i, entries := range s.Seek(nameIndex, spans) {
		for _, e := range entries {
			s.owners[spans[i].Values[0]] = e.ID
			guids = append(guids, e.ID)
		}
	}
	s.Load(guids)
}

// OwnersOf returns, in order, the guids that the index has for some unique names.
func (s *Session) OwnersOf(names []string) []string {
	s.LoadNames(names)
	return slice.Distinct(slice.Filter(slice.Map(names, func(name string) string { return s.owners[name] }), ValidGUID))
}

// Named returns the entity that has a unique name now, or nil.
func (s *Session) Named(name string) *Entity {
	holds := func(n *Entity) bool { return n != nil && !n.Deleted && !n.Purged && slices.Contains(n.Names, name) }
	if n := s.claims[name]; holds(n) {
		return n
	}
	s.LoadNames([]string{name})
	if n := s.Entity(s.owners[name]); holds(n) {
		return n
	}
	return nil
}

// CheckedRef is a Ref that has been checked.
type CheckedRef struct {
	catalog.Ref
	Type *typesys.EntityType // nil if it names none
	// Attribute is a unique one, and json its value. Both are empty for a bare guid.
	Attribute, Value string
}

// ParseRef takes a Ref without a type to be of the default one, which may be nil.
func (s *Session) ParseRef(ref catalog.Ref, defaultType *typesys.EntityType) (q CheckedRef, err error) {
	q = (CheckedRef{Ref: ref, Type: defaultType})
	if ref.TypeName != "" {
		if q.Type, err = s.Registry.Entity(ref.TypeName); err != nil {
			return q, err
		}
	}
	fields, err := ParseObject("uniqueAttributes", ref.UniqueAttributes, valid.MaxVertexProps)
	if ref.QualifiedName != "" {
		fields = append(fields, value.Field{Name: "qualifiedName", Text: value.Quote(ref.QualifiedName)})
	}
	fields = slice.Filter(fields, func(f value.Field) bool { return f.Text != "null" })
	switch {
	case err != nil:
		return q, err
	case q.Type != nil && len(fields) > 0:
		for _, name := range q.Type.Unique {
			if text := fields.Get(name); text != "null" {
				q.Attribute = name
				q.Value, err = q.Type.Attributes[name].Parse(value.Unquote(text))
				return q, err
			}
		}
		if ref.GUID == "" {
			return q, reason.NoAttribute.Errorf("%s is not a unique attribute of %s, which has %q",
				fault.Quote(fields[0].Name), q.Type.Name, q.Type.Unique)
		}
	case ref.GUID == "":
		return q, fault.Invalid.Errorf("an entity is named by its guid, or by its type with a qualified name or another unique attribute")
	}
	return q, nil
}

func (q CheckedRef) String() string {
	if q.Attribute == "" {
		return "entity with the guid " + fault.Quote(q.GUID)
	}
	return q.Type.Name + " with the " + q.Attribute + " " + Quote(value.Unquote(q.Value))
}

func (q CheckedRef) missing() error {
	if q.Attribute == "" {
		return reason.NoGUID.Errorf("there is no %s", q)
	}
	return reason.NoName.Errorf("there is no %s", q)
}

// candidates returns the names that q may have: under its own type, and then under each subtype.
func (s *Session) candidates(q CheckedRef) (names []string) {
	if q.Attribute == "" {
		return nil
	}
	for _, t := range q.Type.Subs {
		if _, used := slices.BinarySearch(s.Root.Used, t.Name); used {
			names = append(names, uniqueName(t.Name, q.Attribute, q.Value))
		}
	}
	return names
}

// Find returns the entity of each query, or nil: by guid, or else by name.
func (s *Session) Find(queries []CheckedRef) []*Entity {
	s.Load(slice.Map(queries, func(q CheckedRef) string { return q.GUID }))
	entities := slice.Map(queries, func(q CheckedRef) *Entity { return s.Entity(q.GUID) })
	var names []string
	for i, q := range queries {
		if entities[i] == nil && q.EntityStatus != catalog.Deleted {
			names = append(names, s.candidates(q)...)
		}
	}
	s.LoadNames(names)
	for i, q := range queries {
		if entities[i] == nil && q.EntityStatus != catalog.Deleted {
			entities[i] = cmp.Or(slice.Map(s.candidates(q), s.Named)...)
		}
	}
	return entities
}

// MaxEntities bounds the entities that one call names.
const MaxEntities = 25_000

// CheckCount refuses a call that names more than MaxEntities of something.
func CheckCount(what string, n int) error {
	if n > MaxEntities {
		return fault.TooLarge.Errorf("the call names %d %s, past the limit of %d: split it", n, what, MaxEntities)
	}
	return nil
}

// Resolve returns the entities that refs name.
func (s *Session) Resolve(skipMissing bool, refs ...catalog.Ref) (entities []*Entity, err error) {
	if err := CheckCount("entities", len(refs)); err != nil {
		return nil, err
	}
	queries := make([]CheckedRef, len(refs))
	for i, ref := range refs {
		if queries[i], err = s.ParseRef(ref, nil); err != nil {
			return nil, err
		}
	}
	for i, n := range s.Find(queries) {
		if n != nil {
			entities = append(entities, n)
		} else if !skipMissing {
			return nil, queries[i].missing()
		}
	}
	return entities, nil
}

// ResolveActive returns the entities that refs name, to be changed.
func (s *Session) ResolveActive(refs ...catalog.Ref) ([]*Entity, error) {
	entities, err := s.Resolve(false, refs...)
	for _, n := range entities {
		if s.Edit(n).Deleted {
			return nil, DeletedError(n)
		}
	}
	return entities, err
}

// DeletedError refuses a change to a deleted entity.
func DeletedError(n *Entity) error {
	return fault.Conflict.Errorf("the %s is deleted: to bring it back, upsert its guid %s with the status ACTIVE", n, n.GUID)
}
