package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

func viewRelationship(s *session, l *link) catalog.Relationship {
	ends := []*Entity{s.Entity(l.guids[0]), s.Entity(l.guids[1])}
	r := catalog.Relationship{
		GUID: l.guid(), TypeName: l.relation.name, End1: refOf(ends[0]), End2: refOf(ends[1]), Attributes: join(l.relation.filled(l.Attributes)),
		PropagateTags: l.relation.propagation(), Label: cmp.Or(l.relation.label, "r:"+l.relation.name), Status: linkStatus(ends[0], ends[1]),
		CreateTime: s.now.UnixMilli(), UpdateTime: s.now.UnixMilli(),
		Blocked: Map(l.Blocked, func(t tagName) catalog.Classification {
			return catalog.Classification{TypeName: t.Type, EntityGUID: t.Source}
		}),
	}
	if l.existed {
		if r.CreateTime, r.Version = l.edge.Time.UnixMilli(), int64(l.edge.Version); !l.changed() {
			r.UpdateTime, r.Version = l.edge.UpdateTime.UnixMilli(), r.Version-1
		}
	}
	if l.Closed {
		r.PropagateTags = "NONE"
	}
	for i, e := range l.relation.ends {
		if e.passes {
			r.Propagated = append(r.Propagated, tagsAtSources(s, l.carried(ends[i]))...)
		}
	}
	return r
}

func linkStatus(a, b *Entity) catalog.Status {
	if a.Deleted {
		return catalog.Deleted
	}
	return b.status()
}

// viewRelated returns a page of one relationship attribute.
func viewRelated(s *session, call catalog.Related, limit int) (page catalog.RelatedPage, err error) {
	entities, err := s.resolve(false, call.Ref)
	if err != nil {
		return page, err
	}
	n := entities[0]
	if len(n.Type.ends[call.Attribute]) == 0 {
		return page, reason.NoAttribute.Errorf("%s has no relationship attribute %s, but has %q", n.TypeName, fault.Quote(call.Attribute), slices.Sorted(maps.Keys(n.Type.ends)))
	}
	var found []neighbour
	for _, e := range s.endsOf(n, func(e *end) bool { return e.name == call.Attribute }) {
		w := listAt(n.guid, e).window(limit)
		w.Reverse, w.Offset = true, max(0, call.Offset-int(page.Total))
		p := s.pages(w)[0]
		found = append(found, Map(p.Edges, func(edge graph.Edge) neighbour { return neighbour{link: s.linkOf(e, edge), end: e} })...)
		page.Total += p.Count
	}
	found = found[:min(limit, len(found))]
	s.load(Map(found, func(x neighbour) string { return x.link.far(n.guid) }))
	entities = nil
	for _, x := range found {
		if x.Entity = s.Entity(x.link.far(n.guid)); x.Entity != nil {
			page.Refs, entities = append(page.Refs, refTo(n, x)), append(entities, x.Entity)
		}
	}
	page.Headers = viewHeaders(s, entities, call.Attributes)
	return page, nil
}
