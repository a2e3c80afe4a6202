package service

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// uniqueName is the key of an active entity in the graph's unique index.
func uniqueName(typeName, attribute, json string) string {
	return typeName + "/" + attribute + "=" + json
}

func qualified(typeName, qualifiedName string) string {
	return uniqueName(typeName, "qualifiedName", value.Quote(qualifiedName))
}

// uniqueNames returns the names that the entity should hold.
func (n *Entity) uniqueNames() []string {
	if n.Deleted || n.purged {
		return nil
	}
	return n.activeNames()
}

// holds reports whether a unique name is the entity's, or would be were it not deleted.
func (n *Entity) holds(name string) bool {
	return slices.Contains(n.Names, name) || slices.Contains(n.activeNames(), name)
}

func (n *Entity) activeNames() (names []string) {
	for _, attribute := range n.Type.unique {
		if text := n.attribute(attribute); text != "null" {
			names = append(names, uniqueName(n.TypeName, attribute, text))
		}
	}
	own := names
	for _, a := range n.Observed.Aliases {
		if name := qualified(n.TypeName, a.Qualified()); !a.Shared && !slices.Contains(own, name) {
			names = append(names, name)
		}
	}
	return names
}

// claim lets the rest of the session find an entity by the names that it has now.
func (s *session) claim(n *Entity) {
	n.Names = n.uniqueNames()
	for _, name := range n.Names {
		s.claims[name] = n
	}
}

// loadNames reads the owners of the names that the session has not looked up.
func (s *session) loadNames(names []string) {
	var spans []graph.Span
	for _, name := range names {
		if _, known := s.owners[name]; !known {
			s.owners[name], spans = "", append(spans, graph.Span{Values: []string{name}})
		}
	}
	var guids []string
	for i, entries := range s.seek(nameIndex, spans) {
		for _, e := range entries {
			s.owners[spans[i].Values[0]], guids = e.ID, append(guids, e.ID)
		}
	}
	s.load(guids)
}

// ownersOf returns, in order, the guids that the index has for some unique names.
func (s *session) ownersOf(names []string) []string {
	s.loadNames(names)
	return Distinct(Filter(Map(names, func(name string) string { return s.owners[name] }), validGUID))
}

// named returns the entity that has a unique name now, or nil.
func (s *session) named(name string) *Entity {
	holds := func(n *Entity) bool { return n != nil && !n.Deleted && !n.purged && slices.Contains(n.Names, name) }
	if n := s.claims[name]; holds(n) {
		return n
	}
	s.loadNames([]string{name})
	if n := s.Entity(s.owners[name]); holds(n) {
		return n
	}
	return nil
}

// checkedRef is a Ref that has been checked.
type checkedRef struct {
	catalog.Ref
	Type *entityType // nil if it names none
	// attribute is a unique one, and json its value. Both are empty for a bare guid.
	attribute, Value string
}

// parseRef takes a Ref without a type to be of the usual one, which may be nil.
func (s *session) parseRef(ref catalog.Ref, defaultType *entityType) (q checkedRef, err error) {
	if q = (checkedRef{Ref: ref, Type: defaultType}); ref.TypeName != "" {
		if q.Type, err = s.Registry.entity(ref.TypeName); err != nil {
			return q, err
		}
	}
	fields, err := parseObject("uniqueAttributes", ref.UniqueAttributes, valid.MaxVertexProps)
	if ref.QualifiedName != "" {
		fields = append(fields, value.Field{Name: "qualifiedName", Text: value.Quote(ref.QualifiedName)})
	}
	fields = Filter(fields, func(f value.Field) bool { return f.Text != "null" })
	switch {
	case err != nil:
		return q, err
	case q.Type != nil && len(fields) > 0:
		for _, name := range q.Type.unique {
			if text := fields.Get(name); text != "null" {
				q.attribute = name
				q.Value, err = q.Type.attributes[name].parse(value.Unquote(text))
				return q, err
			}
		}
		if ref.GUID == "" {
			return q, reason.NoAttribute.Errorf("%s is not a unique attribute of %s, which has %q", fault.Quote(fields[0].Name), q.Type.name, q.Type.unique)
		}
	case ref.GUID == "":
		return q, fault.Invalid.Errorf("an entity is named by its guid, or by its type with a qualified name or another unique attribute")
	}
	return q, nil
}

func (q checkedRef) String() string {
	if q.attribute == "" {
		return "entity with the guid " + fault.Quote(q.GUID)
	}
	return q.Type.name + " with the " + q.attribute + " " + quote(value.Unquote(q.Value))
}

func (q checkedRef) missing() error {
	if q.attribute == "" {
		return reason.NoGUID.Errorf("there is no %s", q)
	}
	return reason.NoName.Errorf("there is no %s", q)
}

// candidates returns the names that q may have: under its own type, and then under each subtype.
func (s *session) candidates(q checkedRef) (names []string) {
	if q.attribute == "" {
		return nil
	}
	for _, t := range q.Type.subs {
		if _, used := slices.BinarySearch(s.root.Used, t.name); used {
			names = append(names, uniqueName(t.name, q.attribute, q.Value))
		}
	}
	return names
}

// find returns the entity of each query, or nil: by guid, or else by name.
func (s *session) find(queries []checkedRef) []*Entity {
	s.load(Map(queries, func(q checkedRef) string { return q.GUID }))
	entities := Map(queries, func(q checkedRef) *Entity { return s.Entity(q.GUID) })
	var names []string
	for i, q := range queries {
		if entities[i] == nil && q.EntityStatus != catalog.Deleted {
			names = append(names, s.candidates(q)...)
		}
	}
	s.loadNames(names)
	for i, q := range queries {
		if entities[i] == nil && q.EntityStatus != catalog.Deleted {
			entities[i] = cmp.Or(Map(s.candidates(q), s.named)...)
		}
	}
	return entities
}

// maxEntities bounds the entities that one call names.
const maxEntities = 25_000

func checkCount(what string, n int) error {
	if n > maxEntities {
		return fault.TooLarge.Errorf("the call names %d %s, past the limit of %d: split it", n, what, maxEntities)
	}
	return nil
}

// resolve returns the entities that refs name.
func (s *session) resolve(skipMissing bool, refs ...catalog.Ref) (entities []*Entity, err error) {
	if err := checkCount("entities", len(refs)); err != nil {
		return nil, err
	}
	queries := make([]checkedRef, len(refs))
	for i, ref := range refs {
		if queries[i], err = s.parseRef(ref, nil); err != nil {
			return nil, err
		}
	}
	for i, n := range s.find(queries) {
		if n != nil {
			entities = append(entities, n)
		} else if !skipMissing {
			return nil, queries[i].missing()
		}
	}
	return entities, nil
}

// resolveActive returns the entities that refs name, to be changed.
func (s *session) resolveActive(refs ...catalog.Ref) ([]*Entity, error) {
	entities, err := s.resolve(false, refs...)
	for _, n := range entities {
		if s.edit(n).Deleted {
			return nil, deletedError(n)
		}
	}
	return entities, err
}

func deletedError(n *Entity) error {
	return fault.Conflict.Errorf("the %s is deleted: to bring it back, upsert its guid %s with the status ACTIVE", n, n.guid)
}
