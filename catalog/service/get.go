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
	entities, err := s.resolve(call.SkipMissing, call.Refs...)
	if call.Headers {
		return catalog.Entities{Headers: viewHeaders(s, entities, nil)}, err
	}
	var children []*Entity
	reply.Entities, children = viewEntities(s, entities, call, false)
	reply.Referred = map[string]catalog.Entity{}
	seen := map[*Entity]bool{}
	unseen := func(n *Entity) bool {
		was := seen[n]
		seen[n] = true
		return !was
	}
	Filter(entities, unseen)
	for children = Filter(children, unseen); call.Children != "" && len(children) > 0; children = Filter(children, unseen) {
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
func viewEntities(s *session, entities []*Entity, call catalog.Get, brief bool) (replies []catalog.Entity, children []*Entity) {
	related := !brief && !call.NoRelationships
	var types []*entityType
	for _, n := range entities {
		if !slices.Contains(types, n.Type) {
			types = append(types, n.Type)
		}
	}
	shown := func(e *end) bool {
		return e.name != "" && (related || slices.ContainsFunc(types, func(t *entityType) bool { return t.legacy(e) }))
	}
	if !brief {
		var keys []listKey
		for _, n := range entities {
			keys = append(keys, Map(s.endsOf(n, shown), func(e *end) listKey { return listAt(n.guid, e) })...)
		}
		s.loadSome(keys, call.MostRelated)
	}
	meanings := meaningsOf(s, entities)
	s.loadSources(entities)
	for i, neighbours := range s.knownNeighbours(entities, shown) {
		n := entities[i]
		e := catalog.Entity{
			GUID: n.guid, TypeName: n.TypeName, Status: n.status(), Classifications: viewClassifications(s, n), Labels: append([]string{}, n.Labels...),
			CustomAttributes: n.Custom, BusinessAttributes: n.Business, Meanings: meanings[i], Incomplete: n.Incomplete, Aliases: otherNames(n),
			CreatedBy: n.CreatedBy, CreateTime: n.Created, UpdatedBy: cmp.Or(n.UpdatedBy, n.CreatedBy), UpdateTime: cmp.Or(n.Updated, n.Created), Version: n.Version,
		}
		if related {
			e.RelationshipAttributes = make(map[string]catalog.Refs, len(n.Type.ends))
		}
		members := n.Type.filled(n.Attributes)
		for _, name := range slices.Sorted(maps.Keys(n.Type.ends)) {
			ends := n.Type.ends[name]
			at := arrange(ends[0], Filter(neighbours, func(x neighbour) bool { return x.end.name == name }))
			if related {
				e.RelationshipAttributes[name] = catalog.Refs{Items: Map(at, func(x neighbour) catalog.Ref { return refTo(n, x) }), Single: ends[0].single}
			}
			if n.Type.legacy(ends[0]) && (!brief || len(at) > 0) {
				listed := listedNeighbours(n, ends[0], at)
				refs, _ := catalog.Refs{Items: Map(listed, neighbourRef), Single: ends[0].single}.MarshalJSON() // cannot fail
				members = append(members, value.Quote(name)+":"+string(refs))
				if ends[0].owns {
					children = append(children, Map(listed, func(x neighbour) *Entity { return x.Entity })...)
				}
			}
			addRelatedCount(s, &e, name, ends)
		}
		e.Attributes = join(members)
		replies = append(replies, e)
	}
	return replies, children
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
	positions := map[*Entity]int{}
	for _, x := range neighbours {
		if position, err := strconv.Atoi(x.attribute("position")); e.owns && err == nil {
			positions[x.Entity] = position - math.MaxInt32 // ahead of those that have none
		}
	}
	slices.SortFunc(neighbours, func(a, b neighbour) int {
		if e.single {
			return cmp.Or(compareBools(a.Deleted, b.Deleted), b.link.edge.Time.Compare(a.link.edge.Time))
		}
		return cmp.Or(cmp.Compare(positions[a.Entity], positions[b.Entity]), a.link.edge.Time.Compare(b.link.edge.Time), cmp.Compare(a.guid, b.guid))
	})
	if e.single {
		return neighbours[:min(1, len(neighbours))]
	}
	return neighbours
}

func refOf(n *Entity) catalog.Ref {
	return catalog.Ref{GUID: n.guid, TypeName: n.TypeName, UniqueAttributes: object(n.Type.unique, n.attribute)}
}

func neighbourRef(x neighbour) catalog.Ref { return refOf(x.Entity) }

func refTo(n *Entity, x neighbour) catalog.Ref {
	r := x.link.relation
	return catalog.Ref{
		GUID: x.guid, TypeName: x.TypeName, QualifiedName: x.text("qualifiedName"), EntityStatus: x.status(), DisplayText: x.displayText(),
		RelationshipType: r.name, RelationshipGUID: x.link.guid(), RelationshipStatus: linkStatus(n, x.Entity),
		RelationshipAttributes: &catalog.Struct{TypeName: r.name, Attributes: x.link.Attributes},
	}
}

// listedNeighbours returns the neighbours at an end that show among the plain attributes.
func listedNeighbours(n *Entity, e *end, neighbours []neighbour) []neighbour {
	return Filter(neighbours, func(x neighbour) bool { return !x.Deleted || n.Deleted || (e.single && !e.owns) })
}

func otherNames(n *Entity) []string {
	return Filter(Map(n.Observed.Aliases, alias.Qualified), func(name string) bool { return name != n.text("qualifiedName") })
}
