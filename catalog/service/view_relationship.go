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
	ends := []*node{s.node(l.guids[0]), s.node(l.guids[1])}
	r := catalog.Relationship{
		GUID: l.guid(), TypeName: l.relation.name, End1: refOf(ends[0]), End2: refOf(ends[1]), Attributes: join(l.relation.filled(l.Attributes)),
		PropagateTags: l.relation.propagation(), Label: cmp.Or(l.relation.label, "r:"+l.relation.name), Status: linkStatus(ends[0], ends[1]),
		CreateTime: s.now.UnixMilli(), UpdateTime: s.now.UnixMilli(),
		Blocked: each(l.Blocked, func(t tagName) catalog.Classification {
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

func linkStatus(a, b *node) catalog.Status {
	if a.Deleted {
		return catalog.Deleted
	}
	return b.status()
}

// viewRelated returns a page of one relationship attribute.
func viewRelated(s *session, call catalog.Related, limit int) (page catalog.RelatedPage, err error) {
	nodes, err := s.resolve(false, call.Ref)
	if err != nil {
		return page, err
	}
	n := nodes[0]
	if len(n.typ.ends[call.Attribute]) == 0 {
		return page, reason.NoAttribute.Errorf("%s has no relationship attribute %s, but has %q", n.Type, fault.Quote(call.Attribute), slices.Sorted(maps.Keys(n.typ.ends)))
	}
	var found []neighbour
	for _, e := range s.endsOf(n, func(e *end) bool { return e.name == call.Attribute }) {
		w := listAt(n.guid, e).window(limit)
		w.Reverse, w.Offset = true, max(0, call.Offset-int(page.Total))
		p := s.pages(w)[0]
		found = append(found, each(p.Edges, func(edge graph.Edge) neighbour { return neighbour{link: s.adopt(e, edge), end: e} })...)
		page.Total += p.Count
	}
	found = found[:min(limit, len(found))]
	s.load(each(found, func(x neighbour) string { return x.link.far(n.guid) }))
	nodes = nil
	for _, x := range found {
		if x.node = s.node(x.link.far(n.guid)); x.node != nil {
			page.Refs, nodes = append(page.Refs, refTo(n, x)), append(nodes, x.node)
		}
	}
	page.Headers = viewHeaders(s, nodes, call.Attributes)
	return page, nil
}
