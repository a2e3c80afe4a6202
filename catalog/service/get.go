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

// ViewGet answers a Get.
func ViewGet(s *Session, call catalog.Get) (reply catalog.Entities, err error) {
	entities, err := s.Resolve(call.SkipMissing, call.Refs...)
	if call.Headers {
		return catalog.Entities{Headers: ViewHeaders(s, entities, nil)}, err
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
func viewEntities(s *Session, entities []*Entity, call catalog.Get, brief bool) (replies []catalog.Entity, children []*Entity) {
	related := !brief && !call.NoRelationships
	var types []*EntityType
	for _, n := range entities {
		if !slices.Contains(types, n.Type) {
			types = append(types, n.Type)
		}
	}
	shown := func(e *End) bool {
		return e.Name != "" && (related || slices.ContainsFunc(types, func(t *EntityType) bool { return t.Legacy(e) }))
	}
	if !brief {
		var keys []ListKey
		for _, n := range entities {
			keys = append(keys, Map(s.EndsOf(n, shown), func(e *End) ListKey { return ListAt(n.GUID, e) })...)
		}
		s.LoadSome(keys, call.MostRelated)
	}
	meanings := meaningsOf(s, entities)
	s.LoadSources(entities)
	for i, neighbours := range s.KnownNeighbours(entities, shown) {
		n := entities[i]
		e := catalog.Entity{
			GUID: n.GUID, TypeName: n.TypeName, Status: n.Status(), Classifications: ViewClassifications(s, n), Labels: append([]string{}, n.Labels...),
			CustomAttributes: n.Custom, BusinessAttributes: n.Business, Meanings: meanings[i], Incomplete: n.Incomplete, Aliases: otherNames(n),
			CreatedBy: n.CreatedBy, CreateTime: n.Created, UpdatedBy: cmp.Or(n.UpdatedBy, n.CreatedBy), UpdateTime: cmp.Or(n.Updated, n.Created), Version: n.Version,
		}
		if related {
			e.RelationshipAttributes = make(map[string]catalog.Refs, len(n.Type.Ends))
		}
		members := n.Type.Filled(n.Attributes)
		for _, name := range slices.Sorted(maps.Keys(n.Type.Ends)) {
			ends := n.Type.Ends[name]
			at := arrange(ends[0], Filter(neighbours, func(x Neighbour) bool { return x.End.Name == name }))
			if related {
				e.RelationshipAttributes[name] = catalog.Refs{Items: Map(at, func(x Neighbour) catalog.Ref { return refTo(n, x) }), Single: ends[0].Single}
			}
			if n.Type.Legacy(ends[0]) && (!brief || len(at) > 0) {
				listed := listedNeighbours(n, ends[0], at)
				refs, _ := catalog.Refs{Items: Map(listed, neighbourRef), Single: ends[0].Single}.MarshalJSON() // cannot fail
				members = append(members, value.Quote(name)+":"+string(refs))
				if ends[0].Owns {
					children = append(children, Map(listed, func(x Neighbour) *Entity { return x.Entity })...)
				}
			}
			addRelatedCount(s, &e, name, ends)
		}
		e.Attributes = Join(members)
		replies = append(replies, e)
	}
	return replies, children
}

func addRelatedCount(s *Session, e *catalog.Entity, attribute string, ends []*End) {
	for _, end := range ends {
		if total := s.CutLength(ListAt(e.GUID, end)); total > 0 {
			if e.RelatedCounts == nil {
				e.RelatedCounts = map[string]int64{}
			}
			e.RelatedCounts[attribute] += total
		}
	}
}

// arrange puts a relationship attribute in order: as it was given, or by the positions of owned
// children. Of a single one, which may have deleted forerunners, it keeps the latest.
func arrange(e *End, neighbours []Neighbour) []Neighbour {
	positions := map[*Entity]int{}
	for _, x := range neighbours {
		if position, err := strconv.Atoi(x.Attribute("position")); e.Owns && err == nil {
			positions[x.Entity] = position - math.MaxInt32 // ahead of those that have none
		}
	}
	slices.SortFunc(neighbours, func(a, b Neighbour) int {
		if e.Single {
			return cmp.Or(CompareBools(a.Deleted, b.Deleted), b.Link.Edge.Time.Compare(a.Link.Edge.Time))
		}
		return cmp.Or(cmp.Compare(positions[a.Entity], positions[b.Entity]), a.Link.Edge.Time.Compare(b.Link.Edge.Time), cmp.Compare(a.GUID, b.GUID))
	})
	if e.Single {
		return neighbours[:min(1, len(neighbours))]
	}
	return neighbours
}

func refOf(n *Entity) catalog.Ref {
	return catalog.Ref{GUID: n.GUID, TypeName: n.TypeName, UniqueAttributes: Object(n.Type.Unique, n.Attribute)}
}

func neighbourRef(x Neighbour) catalog.Ref { return refOf(x.Entity) }

func refTo(n *Entity, x Neighbour) catalog.Ref {
	r := x.Link.Relation
	return catalog.Ref{
		GUID: x.GUID, TypeName: x.TypeName, QualifiedName: x.Text("qualifiedName"), EntityStatus: x.Status(), DisplayText: x.DisplayText(),
		RelationshipType: r.Name, RelationshipGUID: x.Link.GUID(), RelationshipStatus: linkStatus(n, x.Entity),
		RelationshipAttributes: &catalog.Struct{TypeName: r.Name, Attributes: x.Link.Attributes},
	}
}

// listedNeighbours returns the neighbours at an end that show among the plain attributes.
func listedNeighbours(n *Entity, e *End, neighbours []Neighbour) []Neighbour {
	return Filter(neighbours, func(x Neighbour) bool { return !x.Deleted || n.Deleted || (e.Single && !e.Owns) })
}

func otherNames(n *Entity) []string {
	return Filter(Map(n.Observed.Aliases, Alias.Qualified), func(name string) bool { return name != n.Text("qualifiedName") })
}
