package service

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph/value"
)

// viewGet answers a Get.
func viewGet(s *session, call catalog.Get) (reply catalog.Entities, err error) {
	nodes, err := s.resolve(call.SkipMissing, call.Refs...)
	if call.Headers {
		return catalog.Entities{Headers: viewHeaders(s, nodes, nil)}, err
	}
	var children []*node
	reply.Entities, children = viewEntities(s, nodes, call, false)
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
		entities, children = viewEntities(s, children, call, call.Children == "brief")
		for _, e := range entities {
			reply.Referred[e.GUID] = e
		}
	}
	return reply, err
}

// viewEntities also returns the owned children that they list in their attributes. A brief entity has
// only the relationships that the session has come across, such as that to its owner.
func viewEntities(s *session, nodes []*node, call catalog.Get, brief bool) (entities []catalog.Entity, children []*node) {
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
	meanings := meaningsOf(s, nodes)
	s.loadSources(nodes)
	for i, neighbours := range s.knownNeighbours(nodes, shown) {
		n := nodes[i]
		e := catalog.Entity{
			GUID: n.guid, TypeName: n.Type, Status: n.status(), Classifications: viewClassifications(s, n), Labels: append([]string{}, n.Labels...),
			CustomAttributes: n.Custom, BusinessAttributes: n.Business, Meanings: meanings[i], Incomplete: n.Incomplete, Aliases: otherNames(n),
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
				e.RelationshipAttributes[name] = catalog.Refs{Items: each(at, func(x neighbour) catalog.Ref { return refTo(n, x) }), Single: ends[0].single}
			}
			if n.typ.legacy(ends[0]) && (!brief || len(at) > 0) {
				listed := listedNeighbours(n, ends[0], at)
				refs, _ := catalog.Refs{Items: each(listed, neighbourRef), Single: ends[0].single}.MarshalJSON() // cannot fail
				members = append(members, value.Quote(name)+":"+string(refs))
				if ends[0].owns {
					children = append(children, each(listed, func(x neighbour) *node { return x.node })...)
				}
			}
			addRelatedCount(s, &e, name, ends)
		}
		e.Attributes = join(members)
		entities = append(entities, e)
	}
	return entities, children
}

func addRelatedCount(s *session, e *catalog.Entity, attribute string, ends []*end) {
	for _, end := range ends {
		if total := s.cutLength(listAt(e.GUID, end)); total > 0 {
			if e.RelatedCounts == nil {
				e.RelatedCounts = map[string]int64{}
			}
			e.RelatedCounts[attribute] += total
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

func refOf(n *node) catalog.Ref {
	return catalog.Ref{GUID: n.guid, TypeName: n.Type, UniqueAttributes: object(n.typ.unique, n.attribute)}
}

func neighbourRef(x neighbour) catalog.Ref { return refOf(x.node) }

func refTo(n *node, x neighbour) catalog.Ref {
	r := x.link.relation
	return catalog.Ref{
		GUID: x.guid, TypeName: x.Type, QualifiedName: x.text("qualifiedName"), EntityStatus: x.status(), DisplayText: x.displayText(),
		RelationshipType: r.name, RelationshipGUID: x.link.guid(), RelationshipStatus: linkStatus(n, x.node),
		RelationshipAttributes: &catalog.Struct{TypeName: r.name, Attributes: x.link.Attributes},
	}
}

// listedNeighbours returns the neighbours at an end that show among the plain attributes.
func listedNeighbours(n *node, e *end, neighbours []neighbour) []neighbour {
	return where(neighbours, func(x neighbour) bool { return !x.Deleted || n.Deleted || (e.single && !e.owns) })
}

func otherNames(n *node) []string {
	return where(each(n.Observed.Aliases, alias.Qualified), func(name string) bool { return name != n.text("qualifiedName") })
}
