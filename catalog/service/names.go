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
func (n *node) uniqueNames() []string {
	if n.Deleted || n.purged {
		return nil
	}
	return n.activeNames()
}

// holds reports whether a unique name is the entity's, or would be were it not deleted.
func (n *node) holds(name string) bool {
	return slices.Contains(n.Names, name) || slices.Contains(n.activeNames(), name)
}

func (n *node) activeNames() (names []string) {
	for _, attribute := range n.typ.unique {
		if text := n.attribute(attribute); text != "null" {
			names = append(names, uniqueName(n.Type, attribute, text))
		}
	}
	own := names
	for _, a := range n.Observed.Aliases {
		if name := qualified(n.Type, a.Qualified()); !a.Shared && !slices.Contains(own, name) {
			names = append(names, name)
		}
	}
	return names
}

// claim lets the rest of the session find an entity by the names that it has now.
func (s *session) claim(n *node) {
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
	return distinct(where(each(names, func(name string) string { return s.owners[name] }), validGUID))
}

// named returns the entity that has a unique name now, or nil.
func (s *session) named(name string) *node {
	holds := func(n *node) bool { return n != nil && !n.Deleted && !n.purged && slices.Contains(n.Names, name) }
	if n := s.claims[name]; holds(n) {
		return n
	}
	s.loadNames([]string{name})
	if n := s.node(s.owners[name]); holds(n) {
		return n
	}
	return nil
}

// query is a Ref that has been checked.
type query struct {
	catalog.Ref
	typ *entityType // nil if it names none
	// attribute is a unique one, and json its value. Both are empty for a bare guid.
	attribute, json string
}

// parseRef takes a Ref without a type to be of the usual one, which may be nil.
func (s *session) parseRef(ref catalog.Ref, usual *entityType) (q query, err error) {
	if q = (query{Ref: ref, typ: usual}); ref.TypeName != "" {
		if q.typ, err = s.types.entity(ref.TypeName); err != nil {
			return q, err
		}
	}
	fields, err := parseObject("uniqueAttributes", ref.UniqueAttributes, valid.MaxVertexProps)
	if ref.QualifiedName != "" {
		fields = append(fields, value.Field{Name: "qualifiedName", Text: value.Quote(ref.QualifiedName)})
	}
	fields = where(fields, func(f value.Field) bool { return f.Text != "null" })
	switch {
	case err != nil:
		return q, err
	case q.typ != nil && len(fields) > 0:
		for _, name := range q.typ.unique {
			if text := fields.Get(name); text != "null" {
				q.attribute = name
				q.json, err = q.typ.attributes[name].parse(value.Unquote(text))
				return q, err
			}
		}
		if ref.GUID == "" {
			return q, reason.NoAttribute.Errorf("%s is not a unique attribute of %s, which has %q", fault.Quote(fields[0].Name), q.typ.name, q.typ.unique)
		}
	case ref.GUID == "":
		return q, fault.Invalid.Errorf("an entity is named by its guid, or by its type with a qualified name or another unique attribute")
	}
	return q, nil
}

func (q query) String() string {
	if q.attribute == "" {
		return "entity with the guid " + fault.Quote(q.GUID)
	}
	return q.typ.name + " with the " + q.attribute + " " + quote(value.Unquote(q.json))
}

func (q query) missing() error {
	if q.attribute == "" {
		return reason.NoGUID.Errorf("there is no %s", q)
	}
	return reason.NoName.Errorf("there is no %s", q)
}

// candidates returns the names that q may have: under its own type, and then under each subtype.
func (s *session) candidates(q query) (names []string) {
	if q.attribute == "" {
		return nil
	}
	for _, t := range q.typ.subs {
		if _, used := slices.BinarySearch(s.root.Used, t.name); used {
			names = append(names, uniqueName(t.name, q.attribute, q.json))
		}
	}
	return names
}

// find returns the entity of each query, or nil: by guid, or else by name.
func (s *session) find(queries []query) []*node {
	s.load(each(queries, func(q query) string { return q.GUID }))
	nodes := each(queries, func(q query) *node { return s.node(q.GUID) })
	var names []string
	for i, q := range queries {
		if nodes[i] == nil && q.EntityStatus != catalog.Deleted {
			names = append(names, s.candidates(q)...)
		}
	}
	s.loadNames(names)
	for i, q := range queries {
		if nodes[i] == nil && q.EntityStatus != catalog.Deleted {
			nodes[i] = cmp.Or(each(s.candidates(q), s.named)...)
		}
	}
	return nodes
}

// mostEntities bounds the entities that one call names.
const mostEntities = 25_000

func checkCount(what string, n int) error {
	if n > mostEntities {
		return fault.TooLarge.Errorf("the call names %d %s, past the limit of %d: split it", n, what, mostEntities)
	}
	return nil
}

// resolve returns the entities that refs name.
func (s *session) resolve(skipMissing bool, refs ...catalog.Ref) (nodes []*node, err error) {
	if err := checkCount("entities", len(refs)); err != nil {
		return nil, err
	}
	queries := make([]query, len(refs))
	for i, ref := range refs {
		if queries[i], err = s.parseRef(ref, nil); err != nil {
			return nil, err
		}
	}
	for i, n := range s.find(queries) {
		if n != nil {
			nodes = append(nodes, n)
		} else if !skipMissing {
			return nil, queries[i].missing()
		}
	}
	return nodes, nil
}

// resolveActive returns the entities that refs name, to be changed.
func (s *session) resolveActive(refs ...catalog.Ref) ([]*node, error) {
	nodes, err := s.resolve(false, refs...)
	for _, n := range nodes {
		if s.edit(n).Deleted {
			return nil, errDeleted(n)
		}
	}
	return nodes, err
}

func errDeleted(n *node) error {
	return fault.Conflict.Errorf("the %s is deleted: to bring it back, upsert its guid %s with the status ACTIVE", n, n.guid)
}
