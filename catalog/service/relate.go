package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

// mutateUnrelate removes relationships.
func mutateUnrelate(s *session, call catalog.Unrelate) error {
	for _, guid := range Distinct(call.GUIDs) {
		l, err := s.linkByGUID(guid)
		if err != nil {
			return err
		}
		s.disconnect(l)
	}
	return nil
}

// mutateRelate creates or updates relationships, and returns them in order.
func mutateRelate(s *session, call catalog.Relate) ([]*link, error) {
	var links []*link
	var guids []string
	for _, r := range call.Relationships {
		guids = append(guids, r.End1.GUID, r.End2.GUID)
	}
	s.load(guids)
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

func relateOne(s *session, r catalog.Relationship, update bool) (l *link, err error) {
	if update && r.GUID != "" && !placeholder(r.GUID) {
		l, err = s.linkByGUID(r.GUID)
	} else {
		l, err = linkByEnds(s, r)
	}
	switch {
	case err != nil:
		return nil, err
	case l.exists && !update:
		return nil, reason.Related.Errorf("the %s and the %s have a %s relationship already", s.Entity(l.guids[0]), s.Entity(l.guids[1]), l.relation.name)
	}
	s.connect(l)
	switch way := strings.ToUpper(r.PropagateTags); way {
	case "":
	case l.relation.propagation(), "NONE":
		l.Closed = way != l.relation.propagation()
	default:
		return nil, fault.Invalid.Errorf("propagateTags of a %s relationship may be %s or NONE, not %s", l.relation.name, l.relation.propagation(), fault.Quote(r.PropagateTags))
	}
	if len(r.Blocked) > 100 {
		return nil, fault.TooLarge.Errorf("%d blocked classifications are past the limit of 100", len(r.Blocked))
	} else if r.Blocked != nil {
		l.Blocked = Map(r.Blocked, func(c catalog.Classification) tagName { return tagName{c.TypeName, c.EntityGUID} })
	}
	for _, t := range l.Blocked {
		if !validGUID(t.Source) || s.Registry.classifications[t.Type] == nil {
			return nil, fault.Invalid.Errorf("a blocked classification needs a typeName that is defined, and the entityGuid of its source")
		}
	}
	return l, setLinkAttributes(s, l, r.Attributes)
}

func linkByEnds(s *session, r catalog.Relationship) (*link, error) {
	relation, err := s.Registry.relation(r.TypeName)
	if err != nil {
		return nil, err
	}
	entities, err := s.resolve(false, r.End1, r.End2)
	if err != nil {
		return nil, err
	}
	fits := func() bool { return entities[0].Type.has(relation.ends[0]) && entities[1].Type.has(relation.ends[1]) }
	if !fits() { // Atlas takes the ends in either order
		slices.Reverse(entities)
	}
	if !fits() {
		return nil, reason.BadEnd.Errorf("%s joins a %s and a %s, not the %s and the %s", relation.name, relation.ends[0].typeName, relation.ends[1].typeName, entities[1], entities[0])
	}
	for _, n := range entities {
		if n.Deleted {
			return nil, deletedError(n)
		}
	}
	return s.link(keyAt(entities[0].guid, relation.ends[0], entities[1].guid)), nil
}
