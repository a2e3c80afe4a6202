package view

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// headerAttributes names the attributes that every header has.
func headerAttributes(n *store.Entity) []string {
	return slice.Distinct(n.Type.Unique, []string{"name", "description", "owner", "createTime"})
}

// headerOf has all that the entity's own record tells.
func headerOf(n *store.Entity) catalog.Header {
	return catalog.Header{
		GUID: n.GUID, TypeName: n.TypeName, Status: n.Status(), DisplayText: n.DisplayText(), Incomplete: n.Incomplete,
		Attributes:          store.Object(headerAttributes(n), n.Attribute),
		ClassificationNames: n.ClassificationNames(), Labels: n.Labels,
	}
}

// Headers returns entities in brief, with these further attributes.
func Headers(s *store.Session, entities []*store.Entity, attributes []string) []catalog.Header {
	s.LoadSources(entities)
	headers := make([]catalog.Header, len(entities))
	asked := s.Neighbours(entities, func(e *typesys.End) bool { return e.Name != "" && slices.Contains(attributes, e.Name) })
	for i, meanings := range meaningsOf(s, entities) {
		h := headerOf(entities[i])
		if len(attributes) > 0 {
			h.Attributes = store.Object(slice.Distinct(headerAttributes(entities[i]), attributes), func(name string) string {
				return attributeJSON(entities[i], name, asked[i])
			})
		}
		h.Classifications = Classifications(s, entities[i])
		h.Meanings = meanings
		h.MeaningNames = slice.Map(meanings, func(m catalog.Meaning) string { return m.DisplayText })
		headers[i] = h
	}
	return headers
}

// attributeJSON returns the JSON of an attribute, which may be one that holds some of these neighbours.
func attributeJSON(n *store.Entity, name string, neighbours []store.Neighbour) string {
	ends := n.Type.Ends[name]
	if len(ends) == 0 {
		return n.Attribute(name)
	}
	at := arrange(ends[0], slice.Filter(neighbours, func(x store.Neighbour) bool { return x.End.Name == name }))
	return string(store.Encode(catalog.Refs{Items: slice.Map(listedNeighbours(n, ends[0], at), neighbourRef), Single: ends[0].Single}))
}

// Mutations describes a session that has been committed.
func Mutations(s *store.Session) (m catalog.Mutations) {
	for _, n := range s.Edited {
		var into *[]catalog.Header
		switch {
		case n.Purged:
			into = &m.Purged
		case n.IsNew(), n.Was.Incomplete && !n.Incomplete:
			into = &m.Created
		case n.Deleted && !n.Was.Deleted:
			into = &m.Deleted
		case n.Version != n.Was.Version:
			into = &m.Updated
		default:
			continue
		}
		*into = append(*into, headerOf(n))
	}
	return m
}

func meaningsOf(s *store.Session, entities []*store.Entity) [][]catalog.Meaning {
	return slice.Map(s.Neighbours(entities, typesys.ToTerms), func(terms []store.Neighbour) []catalog.Meaning {
		terms = slice.Filter(terms, func(x store.Neighbour) bool { return !x.Deleted })
		slices.SortFunc(terms, func(a, b store.Neighbour) int { return cmp.Compare(a.DisplayText(), b.DisplayText()) })
		return slice.Map(terms, func(x store.Neighbour) catalog.Meaning {
			return catalog.Meaning{TermGUID: x.GUID, RelationGUID: x.Link.GUID(), DisplayText: x.DisplayText()}
		})
	})
}

func showTag(n *store.Entity, t catalog.Classification) catalog.Classification {
	t.EntityGUID = n.GUID
	t.EntityStatus = n.Status()
	t.Propagate = new(t.Propagate == nil)
	t.RemovePropagationsOnEntityDelete = new(t.RemovePropagationsOnEntityDelete != nil)
	return t
}

// Classifications returns an entity's own, and then the propagated ones.
func Classifications(s *store.Session, n *store.Entity) []catalog.Classification {
	own := slice.Map(n.Tags, func(t catalog.Classification) catalog.Classification { return showTag(n, t) })
	return append(own, tagsAtSources(s, n.Inherited)...)
}

// tagsAtSources returns propagated classifications with the attributes that they have where they were put.
func tagsAtSources(s *store.Session, tags []store.InheritedTag) (shown []catalog.Classification) {
	for _, t := range tags {
		if source := s.Entity(t.Source); source != nil {
			if at, has := source.TagAt(t.Type); has {
				shown = append(shown, showTag(source, source.Tags[at]))
			}
		}
	}
	return shown
}
