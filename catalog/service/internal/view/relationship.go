package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// Relationship returns a link as the API shows it.
func Relationship(s *store.Session, l *store.Link) catalog.Relationship {
	ends := []*store.Entity{s.Entity(l.GUIDs[0]), s.Entity(l.GUIDs[1])}
	r := catalog.Relationship{
		GUID: l.GUID(), TypeName: l.Relation.Name, End1: refOf(ends[0]), End2: refOf(ends[1]),
		Attributes:    store.Join(l.Relation.Filled(l.Attributes)),
		PropagateTags: l.Relation.Propagation(), Label: cmp.Or(l.Relation.Label, "r:"+l.Relation.Name),
		Status:     linkStatus(ends[0], ends[1]),
		CreateTime: s.Now.UnixMilli(), UpdateTime: s.Now.UnixMilli(),
		Blocked: slice.Map(l.Blocked, func(t store.TagName) catalog.Classification {
			return catalog.Classification{TypeName: t.Type, EntityGUID: t.Source}
		}),
	}
	if l.Existed {
		r.CreateTime, r.Version = l.Edge.Time.UnixMilli(), int64(l.Edge.Version)
		if !l.Changed() {
			r.UpdateTime, r.Version = l.Edge.UpdateTime.UnixMilli(), r.Version-1
		}
	}
	if l.Closed {
		r.PropagateTags = "NONE"
	}
	for i, e := range l.Relation.Ends {
		if e.Passes {
			r.Propagated = append(r.Propagated, tagsAtSources(s, l.Carried(ends[i]))...)
		}
	}
	return r
}

func linkStatus(a, b *store.Entity) catalog.Status {
	if a.Deleted {
		return catalog.Deleted
	}
	return b.Status()
}

// Related returns a page of one relationship attribute.
func Related(s *store.Session, call catalog.Related, limit int) (page catalog.RelatedPage, err error) {
	entities, err := s.Resolve(false, call.Ref)
	if err != nil {
		return page, err
	}
	n := entities[0]
	if len(n.Type.Ends[call.Attribute]) == 0 {
		return page, reason.NoAttribute.Errorf("%s has no relationship attribute %s, but has %q",
			n.TypeName, fault.Quote(call.Attribute), slices.Sorted(maps.Keys(n.Type.Ends)))
	}
	var found []store.Neighbour
	for _, e := range s.EndsOf(n, func(e *typesys.End) bool { return e.Name == call.Attribute }) {
		w := store.ListAt(n.GUID, e).Window(limit)
		w.Reverse, w.Offset = true, max(0, call.Offset-int(page.Total))
		p := s.Pages(w)[0]
		found = append(found, slice.Map(p.Edges, func(edge graph.Edge) store.Neighbour {
			return store.Neighbour{Link: s.LinkOf(e, edge), End: e}
		})...)
		page.Total += p.Count
	}
	found = found[:min(limit, len(found))]
	s.Load(slice.Map(found, func(x store.Neighbour) string { return x.Link.Far(n.GUID) }))
	entities = nil
	for _, x := range found {
		x.Entity = s.Entity(x.Link.Far(n.GUID))
		if x.Entity != nil {
			page.Refs = append(page.Refs, refTo(n, x))
			entities = append(entities, x.Entity)
		}
	}
	page.Headers = Headers(s, entities, call.Attributes)
	return page, nil
}
