package mutate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/internal/fault"
)

// Unrelate removes relationships.
func Unrelate(s *store.Session, call catalog.Unrelate) error {
	for _, guid := range slice.Distinct(call.GUIDs) {
		l, err := s.LinkByGUID(guid)
		if err != nil {
			return err
		}
		s.Disconnect(l)
	}
	return nil
}

// Relate creates or updates relationships, and returns them in order.
func Relate(s *store.Session, call catalog.Relate) ([]*store.Link, error) {
	var links []*store.Link
	var guids []string
	for _, r := range call.Relationships {
		guids = append(guids, r.End1.GUID, r.End2.GUID)
	}
	s.Load(guids)
	for i, r := range call.Relationships {
		l, err := relateOne(s, r, call.Update)
		if err != nil && len(call.Relationships) > 1 {
			err = fmt.Errorf("relationship %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		links = append(links, l)
	}
	orphans, err := enforceSingleEnds(s)
	deleteOrphans(s, orphans)
	return links, err
}

func relateOne(s *store.Session, r catalog.Relationship, update bool) (l *store.Link, err error) {
	if update && r.GUID != "" && !store.Placeholder(r.GUID) {
		l, err = s.LinkByGUID(r.GUID)
	} else {
		l, err = linkByEnds(s, r)
	}
	switch {
	case err != nil:
		return nil, err
	case l.Exists && !update:
		return nil, reason.Related.Errorf("the %s and the %s have a %s relationship already",
			s.Entity(l.GUIDs[0]), s.Entity(l.GUIDs[1]), l.Relation.Name)
	}
	s.Connect(l)
	switch way := strings.ToUpper(r.PropagateTags); way {
	case "":
	case l.Relation.Propagation(), "NONE":
		l.Closed = way != l.Relation.Propagation()
	default:
		return nil, fault.Invalid.Errorf("propagateTags of a %s relationship may be %s or NONE, not %s",
			l.Relation.Name, l.Relation.Propagation(), fault.Quote(r.PropagateTags))
	}
	if len(r.Blocked) > 100 {
		return nil, fault.TooLarge.Errorf("%d blocked classifications are past the limit of 100", len(r.Blocked))
	} else if r.Blocked != nil {
		l.Blocked = slice.Map(r.Blocked, func(c catalog.Classification) store.TagName {
			return store.TagName{Type: c.TypeName, Source: c.EntityGUID}
		})
	}
	for _, t := range l.Blocked {
		if !store.ValidGUID(t.Source) || s.Registry.Classifications[t.Type] == nil {
			return nil, fault.Invalid.Errorf("a blocked classification needs a typeName that is defined, and the entityGuid of its source")
		}
	}
	return l, setLinkAttributes(s, l, r.Attributes)
}

func linkByEnds(s *store.Session, r catalog.Relationship) (*store.Link, error) {
	relation, err := s.Registry.Relation(r.TypeName)
	if err != nil {
		return nil, err
	}
	entities, err := s.Resolve(false, r.End1, r.End2)
	if err != nil {
		return nil, err
	}
	fits := func() bool { return entities[0].Type.Has(relation.Ends[0]) && entities[1].Type.Has(relation.Ends[1]) }
	if !fits() { // Atlas takes the ends in either order
		slices.Reverse(entities)
	}
	if !fits() {
		return nil, reason.BadEnd.Errorf("%s joins a %s and a %s, not the %s and the %s",
			relation.Name, relation.Ends[0].TypeName, relation.Ends[1].TypeName, entities[1], entities[0])
	}
	for _, n := range entities {
		if n.Deleted {
			return nil, store.DeletedError(n)
		}
	}
	return s.Link(store.KeyAt(entities[0].GUID, relation.Ends[0], entities[1].GUID)), nil
}
