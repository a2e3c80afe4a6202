package service

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
)

// headerAttributes names the attributes that every header has.
func headerAttributes(n *Entity) []string {
	return Distinct(n.Type.unique, []string{"name", "description", "owner", "createTime"})
}

// headerOf has all that the entity's own record tells.
func headerOf(n *Entity) catalog.Header {
	return catalog.Header{
		GUID: n.guid, TypeName: n.TypeName, Status: n.status(), DisplayText: n.displayText(), Incomplete: n.Incomplete,
		Attributes:          object(headerAttributes(n), n.attribute),
		ClassificationNames: n.classificationNames(), Labels: n.Labels,
	}
}

func viewHeaders(s *session, entities []*Entity, attributes []string) []catalog.Header {
	s.loadSources(entities)
	headers := make([]catalog.Header, len(entities))
	asked := s.neighbours(entities, func(e *end) bool { return e.name != "" && slices.Contains(attributes, e.name) })
	for i, meanings := range meaningsOf(s, entities) {
		h := headerOf(entities[i])
		if len(attributes) > 0 {
			h.Attributes = object(Distinct(headerAttributes(entities[i]), attributes), func(name string) string { return attributeJSON(entities[i], name, asked[i]) })
		}
		h.Classifications, h.Meanings, h.MeaningNames = viewClassifications(s, entities[i]), meanings, Map(meanings, func(m catalog.Meaning) string { return m.DisplayText })
		headers[i] = h
	}
	return headers
}

// attributeJSON returns the JSON of an attribute, which may be one that holds some of these neighbours.
func attributeJSON(n *Entity, name string, neighbours []neighbour) string {
	ends := n.Type.ends[name]
	if len(ends) == 0 {
		return n.attribute(name)
	}
	at := arrange(ends[0], Filter(neighbours, func(x neighbour) bool { return x.end.name == name }))
	return string(encode(catalog.Refs{Items: Map(listedNeighbours(n, ends[0], at), neighbourRef), Single: ends[0].single}))
}

// viewMutations describes a session that has been committed.
func viewMutations(s *session) (m catalog.Mutations) {
	for _, n := range s.edited {
		var into *[]catalog.Header
		switch {
		case n.purged:
			into = &m.Purged
		case n.isNew(), n.was.Incomplete && !n.Incomplete:
			into = &m.Created
		case n.Deleted && !n.was.Deleted:
			into = &m.Deleted
		case n.Version != n.was.Version:
			into = &m.Updated
		default:
			continue
		}
		*into = append(*into, headerOf(n))
	}
	return m
}

func meaningsOf(s *session, entities []*Entity) [][]catalog.Meaning {
	return Map(s.neighbours(entities, toTerms), func(terms []neighbour) []catalog.Meaning {
		terms = Filter(terms, func(x neighbour) bool { return !x.Deleted })
		slices.SortFunc(terms, func(a, b neighbour) int { return cmp.Compare(a.displayText(), b.displayText()) })
		return Map(terms, func(x neighbour) catalog.Meaning {
			return catalog.Meaning{TermGUID: x.guid, RelationGUID: x.link.guid(), DisplayText: x.displayText()}
		})
	})
}

func showTag(n *Entity, t catalog.Classification) catalog.Classification {
	t.EntityGUID, t.EntityStatus, t.Propagate = n.guid, n.status(), new(t.Propagate == nil)
	t.RemovePropagationsOnEntityDelete = new(t.RemovePropagationsOnEntityDelete != nil)
	return t
}

// viewClassifications returns an entity's own, and then the propagated ones.
func viewClassifications(s *session, n *Entity) []catalog.Classification {
	own := Map(n.Tags, func(t catalog.Classification) catalog.Classification { return showTag(n, t) })
	return append(own, tagsAtSources(s, n.Inherited)...)
}

// tagsAtSources returns propagated classifications with the attributes that they have where they were put.
func tagsAtSources(s *session, tags []inheritedTag) (shown []catalog.Classification) {
	for _, t := range tags {
		if source := s.Entity(t.Source); source != nil {
			if at, has := source.tagAt(t.Type); has {
				shown = append(shown, showTag(source, source.Tags[at]))
			}
		}
	}
	return shown
}
