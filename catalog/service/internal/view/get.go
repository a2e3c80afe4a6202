// Package view makes the API's replies from the entities, relationships and audit trails of a session.
package view

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph/value"
)

// Get returns entities, with their owned children if the call asks.
func Get(s *store.Session, call catalog.Get) (reply catalog.Entities, err error) {
	entities, err := s.Resolve(call.SkipMissing, call.Refs...)
	if call.Headers {
		return catalog.Entities{Headers: Headers(s, entities, nil)}, err
	}
	var children []*store.Entity
	reply.Entities, children = showEntities(s, entities, call, false)
	reply.Referred = map[string]catalog.Entity{}
	seen := map[*store.Entity]bool{}
	unseen := func(n *store.Entity) bool {
		was := seen[n]
		seen[n] = true
		return !was
	}
	for _, n := range entities {
		seen[n] = true
	}
	for call.Children != "" {
		children = slice.Filter(children, unseen)
		if len(children) == 0 {
			break
		}
		var entities []catalog.Entity
		entities, children = showEntities(s, children, call, call.Children == "brief")
		for _, e := range entities {
			reply.Referred[e.GUID] = e
		}
	}
	return reply, err
}

// showEntities also returns the owned children that they list in their attributes. A brief entity has
// only the relationships that the session has come across, such as that to its owner.
func showEntities(s *store.Session, entities []*store.Entity, call catalog.Get, brief bool) ([]catalog.Entity, []*store.Entity) {
	var replies []catalog.Entity
	var children []*store.Entity
	related := !brief && !call.NoRelationships
	var types []*typesys.EntityType
	for _, n := range entities {
		if !slices.Contains(types, n.Type) {
			types = append(types, n.Type)
		}
	}
	shown := func(e *typesys.End) bool {
		return e.Name != "" && (related || slices.ContainsFunc(types, func(t *typesys.EntityType) bool { return t.Legacy(e) }))
	}
	if !brief {
		var keys []store.ListKey
		for _, n := range entities {
			keys = append(keys, slice.Map(s.EndsOf(n, shown), func(e *typesys.End) store.ListKey { return store.ListAt(n.GUID, e) })...)
		}
		s.LoadSome(keys, call.MostRelated)
	}
	meanings := meaningsOf(s, entities)
	s.LoadSources(entities)
	for i, neighbours := range s.KnownNeighbours(entities, shown) {
		n := entities[i]
		e := catalog.Entity{
			GUID: n.GUID, TypeName: n.TypeName, Status: n.Status(), Incomplete: n.Incomplete, Aliases: otherNames(n),
			Classifications: Classifications(s, n), Labels: append([]string{}, n.Labels...), Meanings: meanings[i],
			CustomAttributes: n.Custom, BusinessAttributes: n.Business,
			CreatedBy: n.CreatedBy, CreateTime: n.Created, Version: n.Version,
			UpdatedBy: cmp.Or(n.UpdatedBy, n.CreatedBy), UpdateTime: cmp.Or(n.Updated, n.Created),
		}
		if related {
			e.RelationshipAttributes = make(map[string]catalog.Refs, len(n.Type.Ends))
		}
		members := n.Type.Filled(n.Attributes)
		for _, name := range slices.Sorted(maps.Keys(n.Type.Ends)) {
			ends := n.Type.Ends[name]
			at := arrange(ends[0], slice.Filter(neighbours, func(x store.Neighbour) bool { return x.End.Name == name }))
			if related {
				e.RelationshipAttributes[name] = catalog.Refs{
					Items: slice.Map(at, func(x store.Neighbour) catalog.Ref { return refTo(n, x) }), Single: ends[0].Single,
				}
			}
			if n.Type.Legacy(ends[0]) && (!brief || len(at) > 0) {
				listed := listedNeighbours(n, ends[0], at)
				refs, _ := catalog.Refs{Items: slice.Map(listed, neighbourRef), Single: ends[0].Single}.MarshalJSON() // cannot fail
				members = append(members, value.Quote(name)+":"+string(refs))
				if ends[0].Owns {
					children = append(children, slice.Map(listed, func(x store.Neighbour) *store.Entity { return x.Entity })...)
				}
			}
			addRelatedCount(s, &e, name, ends)
		}
		e.Attributes = store.Join(members)
		replies = append(replies, e)
	}
	return replies, children
}

func addRelatedCount(s *store.Session, e *catalog.Entity, attribute string, ends []*typesys.End) {
	for _, end := range ends {
		if total := s.CutLength(store.ListAt(e.GUID, end)); total > 0 {
			if e.RelatedCounts == nil {
				e.RelatedCounts = map[string]int64{}
			}
			e.RelatedCounts[attribute] += total
		}
	}
}

// arrange puts a relationship attribute in order: as it was given, or by the positions of owned
// children. Of a single one, which may have deleted forerunners, it keeps the latest.
func arrange(e *typesys.End, neighbours []store.Neighbour) []store.Neighbour {
	positions := map[*store.Entity]int{}
	for _, x := range neighbours {
		if position, err := strconv.Atoi(x.Attribute("position")); e.Owns && err == nil {
			positions[x.Entity] = position - math.MaxInt32 // ahead of those that have none
		}
	}
	slices.SortFunc(neighbours, func(a, b store.Neighbour) int {
		if e.Single {
			return cmp.Or(slice.CompareBools(a.Deleted, b.Deleted), b.Link.Edge.Time.Compare(a.Link.Edge.Time))
		}
		return cmp.Or(cmp.Compare(positions[a.Entity], positions[b.Entity]),
			a.Link.Edge.Time.Compare(b.Link.Edge.Time), cmp.Compare(a.GUID, b.GUID))
	})
	if e.Single {
		return neighbours[:min(1, len(neighbours))]
	}
	return neighbours
}

func refOf(n *store.Entity) catalog.Ref {
	return catalog.Ref{GUID: n.GUID, TypeName: n.TypeName, UniqueAttributes: store.Object(n.Type.Unique, n.Attribute)}
}

func neighbourRef(x store.Neighbour) catalog.Ref { return refOf(x.Entity) }

func refTo(n *store.Entity, x store.Neighbour) catalog.Ref {
	r := x.Link.Relation
	return catalog.Ref{
		GUID: x.GUID, TypeName: x.TypeName, QualifiedName: x.Text("qualifiedName"), EntityStatus: x.Status(), DisplayText: x.DisplayText(),
		RelationshipType: r.Name, RelationshipGUID: x.Link.GUID(), RelationshipStatus: linkStatus(n, x.Entity),
		RelationshipAttributes: &catalog.Struct{TypeName: r.Name, Attributes: x.Link.Attributes},
	}
}

// listedNeighbours returns the neighbours at an end that show among the plain attributes.
func listedNeighbours(n *store.Entity, e *typesys.End, neighbours []store.Neighbour) []store.Neighbour {
	return slice.Filter(neighbours, func(x store.Neighbour) bool { return !x.Deleted || n.Deleted || (e.Single && !e.Owns) })
}

func otherNames(n *store.Entity) []string {
	return slice.Filter(slice.Map(n.Observed.Aliases, store.Alias.Qualified), func(name string) bool {
		return name != n.Text("qualifiedName")
	})
}
