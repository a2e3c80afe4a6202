package service

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

func (c *service) Get(ctx context.Context, call catalog.Get) (catalog.Entities, error) {
	if !slices.Contains([]string{"", "full", "brief"}, call.Children) || call.MostRelated < 0 || call.MostRelated > mostRelated {
		return catalog.Entities{}, fault.Invalid.Errorf("children may be full, brief or empty, and mostRelated from 0 to %d", mostRelated)
	}
	return read(ctx, c, func(s *session) (reply catalog.Entities, err error) {
		nodes, err := s.resolve(call.SkipMissing, call.Refs...)
		if call.Headers {
			return catalog.Entities{Headers: s.headers(nodes, nil)}, err
		}
		var children []*node
		reply.Entities, children = s.entities(nodes, call, false)
		reply.Referred = map[string]catalog.Entity{}
		seen := map[*node]bool{}
		unseen := func(n *node) bool {
			was := seen[n]
			seen[n] = true
			return !was
		}
		where(nodes, unseen)
		for children = where(children, unseen); call.Children != "" && len(children) > 0; children = where(children, unseen) {
			var entities []catalog.Entity
			entities, children = s.entities(children, call, call.Children == "brief")
			for _, e := range entities {
				reply.Referred[e.GUID] = e
			}
		}
		return reply, err
	})
}

// entities also returns the owned children that they list in their attributes. A brief entity has
// only the relationships that the session has come across, such as that to its owner.
func (s *session) entities(nodes []*node, call catalog.Get, brief bool) (entities []catalog.Entity, children []*node) {
	related := !brief && !call.NoRelationships
	var types []*entityType
	for _, n := range nodes {
		if !slices.Contains(types, n.typ) {
			types = append(types, n.typ)
		}
	}
	shown := func(e *end) bool {
		return e.name != "" && (related || slices.ContainsFunc(types, func(t *entityType) bool { return t.legacy(e) }))
	}
	if !brief {
		var keys []listKey
		for _, n := range nodes {
			keys = append(keys, each(s.endsOf(n, shown), func(e *end) listKey { return listAt(n.guid, e) })...)
		}
		s.loadSome(keys, call.MostRelated)
	}
	meanings := s.meanings(nodes)
	s.loadSources(nodes)
	for i, neighbours := range s.knownNeighbours(nodes, shown) {
		n := nodes[i]
		e := catalog.Entity{
			GUID: n.guid, TypeName: n.Type, Status: n.status(), Classifications: s.classifications(n), Labels: append([]string{}, n.Labels...),
			CustomAttributes: n.Custom, BusinessAttributes: n.Business, Meanings: meanings[i], Incomplete: n.Incomplete, Aliases: n.otherNames(),
			CreatedBy: n.CreatedBy, CreateTime: n.Created, UpdatedBy: cmp.Or(n.UpdatedBy, n.CreatedBy), UpdateTime: cmp.Or(n.Updated, n.Created), Version: n.Version,
		}
		if related {
			e.RelationshipAttributes = make(map[string]catalog.Refs, len(n.typ.ends))
		}
		members := n.typ.filled(n.Attributes)
		for _, name := range slices.Sorted(maps.Keys(n.typ.ends)) {
			ends := n.typ.ends[name]
			at := arrange(ends[0], where(neighbours, func(x neighbour) bool { return x.end.name == name }))
			if related {
				e.RelationshipAttributes[name] = catalog.Refs{Items: each(at, n.refTo), Single: ends[0].single}
			}
			if n.typ.legacy(ends[0]) && (!brief || len(at) > 0) {
				listed := n.listed(ends[0], at)
				refs, _ := catalog.Refs{Items: each(listed, neighbour.ref), Single: ends[0].single}.MarshalJSON() // cannot fail
				members = append(members, value.Quote(name)+":"+string(refs))
				if ends[0].owns {
					children = append(children, each(listed, func(x neighbour) *node { return x.node })...)
				}
			}
			s.noteCut(&e, name, ends)
		}
		e.Attributes = join(members)
		entities = append(entities, e)
	}
	return entities, children
}

func (s *session) noteCut(e *catalog.Entity, attribute string, ends []*end) {
	for _, end := range ends {
		if l := s.lists[listAt(e.GUID, end)]; l != nil && l.total > 0 {
			if e.RelatedCounts == nil {
				e.RelatedCounts = map[string]int64{}
			}
			e.RelatedCounts[attribute] += l.total
		}
	}
}

// arrange puts a relationship attribute in order: as it was given, or by the positions of owned
// children. Of a single one, which may have deleted forerunners, it keeps the latest.
func arrange(e *end, neighbours []neighbour) []neighbour {
	positions := map[*node]int{}
	for _, x := range neighbours {
		if position, err := strconv.Atoi(x.attribute("position")); e.owns && err == nil {
			positions[x.node] = position - math.MaxInt32 // ahead of those that have none
		}
	}
	slices.SortFunc(neighbours, func(a, b neighbour) int {
		if e.single {
			return cmp.Or(compareBools(a.Deleted, b.Deleted), b.link.edge.Time.Compare(a.link.edge.Time))
		}
		return cmp.Or(cmp.Compare(positions[a.node], positions[b.node]), a.link.edge.Time.Compare(b.link.edge.Time), cmp.Compare(a.guid, b.guid))
	})
	if e.single {
		return neighbours[:min(1, len(neighbours))]
	}
	return neighbours
}

func (n *node) ref() catalog.Ref {
	return catalog.Ref{GUID: n.guid, TypeName: n.Type, UniqueAttributes: object(n.typ.unique, n.attribute)}
}

func (n *node) refTo(x neighbour) catalog.Ref {
	r := x.link.relation
	return catalog.Ref{
		GUID: x.guid, TypeName: x.Type, QualifiedName: x.text("qualifiedName"), EntityStatus: x.status(), DisplayText: x.displayText(),
		RelationshipType: r.name, RelationshipGUID: x.link.guid(), RelationshipStatus: linkStatus(n, x.node),
		RelationshipAttributes: &catalog.Struct{TypeName: r.name, Attributes: x.link.Attributes},
	}
}

func (n *node) classificationNames() []string {
	return distinct(each(n.Tags, func(t catalog.Classification) string { return t.TypeName }), each(n.Inherited, func(t inherited) string { return t.Type }))
}

// brief names the attributes that every header has.
func (n *node) brief() []string {
	return distinct(n.typ.unique, []string{"name", "description", "owner", "createTime"})
}

// header has all that the entity's own record tells.
func (n *node) header() catalog.Header {
	return catalog.Header{
		GUID: n.guid, TypeName: n.Type, Status: n.status(), DisplayText: n.displayText(), Incomplete: n.Incomplete,
		Attributes:          object(n.brief(), n.attribute),
		ClassificationNames: n.classificationNames(), Labels: n.Labels,
	}
}

func (s *session) headers(nodes []*node, attributes []string) []catalog.Header {
	s.loadSources(nodes)
	headers := make([]catalog.Header, len(nodes))
	asked := s.neighbours(nodes, func(e *end) bool { return e.name != "" && slices.Contains(attributes, e.name) })
	for i, meanings := range s.meanings(nodes) {
		h := nodes[i].header()
		if len(attributes) > 0 {
			h.Attributes = object(distinct(nodes[i].brief(), attributes), func(name string) string { return nodes[i].valueOf(name, asked[i]) })
		}
		h.Classifications, h.Meanings, h.MeaningNames = s.classifications(nodes[i]), meanings, each(meanings, func(m catalog.Meaning) string { return m.DisplayText })
		headers[i] = h
	}
	return headers
}

// valueOf returns the JSON of an attribute, which may be one that holds some of these neighbours.
func (n *node) valueOf(name string, neighbours []neighbour) string {
	ends := n.typ.ends[name]
	if len(ends) == 0 {
		return n.attribute(name)
	}
	at := arrange(ends[0], where(neighbours, func(x neighbour) bool { return x.end.name == name }))
	return string(encode(catalog.Refs{Items: each(n.listed(ends[0], at), neighbour.ref), Single: ends[0].single}))
}

// listed returns the neighbours at an end that show among the plain attributes.
func (n *node) listed(e *end, neighbours []neighbour) []neighbour {
	return where(neighbours, func(x neighbour) bool { return !x.Deleted || n.Deleted || (e.single && !e.owns) })
}

func (s *session) meanings(nodes []*node) [][]catalog.Meaning {
	return each(s.neighbours(nodes, toTerms), func(terms []neighbour) []catalog.Meaning {
		terms = where(terms, func(x neighbour) bool { return !x.Deleted })
		slices.SortFunc(terms, func(a, b neighbour) int { return cmp.Compare(a.displayText(), b.displayText()) })
		return each(terms, func(x neighbour) catalog.Meaning {
			return catalog.Meaning{TermGUID: x.guid, RelationGUID: x.link.guid(), DisplayText: x.displayText()}
		})
	})
}

func (s *session) loadSources(nodes []*node) {
	var guids []string
	for _, n := range nodes {
		guids = append(guids, each(n.Inherited, func(t inherited) string { return t.Source })...)
	}
	s.load(guids)
}

func (n *node) shown(t catalog.Classification) catalog.Classification {
	t.EntityGUID, t.EntityStatus, t.Propagate = n.guid, n.status(), new(t.Propagate == nil)
	t.RemovePropagationsOnEntityDelete = new(t.RemovePropagationsOnEntityDelete != nil)
	return t
}

// classifications returns an entity's own, and then the propagated ones.
func (s *session) classifications(n *node) []catalog.Classification {
	return append(each(n.Tags, n.shown), s.atSources(n.Inherited)...)
}

// atSources returns propagated classifications with the attributes that they have where they were put.
func (s *session) atSources(tags []inherited) (shown []catalog.Classification) {
	for _, t := range tags {
		if source := s.node(t.Source); source != nil {
			if at, has := source.tagAt(t.Type); has {
				shown = append(shown, source.shown(source.Tags[at]))
			}
		}
	}
	return shown
}

func (c *service) Related(ctx context.Context, call catalog.Related) (catalog.RelatedPage, error) {
	limit, err := checkPage(call.Offset, call.Limit)
	if err != nil {
		return catalog.RelatedPage{}, err
	}
	return read(ctx, c, func(s *session) (page catalog.RelatedPage, err error) {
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
				page.Refs, nodes = append(page.Refs, n.refTo(x)), append(nodes, x.node)
			}
		}
		page.Headers = s.headers(nodes, call.Attributes)
		return page, nil
	})
}
