package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

// guid spells out the type and the ends, which spares each relationship a row of an index.
func (k linkKey) guid() string {
	return "r" + base64.RawURLEncoding.EncodeToString([]byte(k.relation.name+"/"+k.guids[0]+"/"+k.guids[1]))
}

// linkByGUID returns a relationship that exists, with its ends loaded.
func (s *session) linkByGUID(guid string) (*link, error) {
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(guid, "r"))
	if parts := strings.Split(string(text), "/"); err == nil && len(parts) == 3 && s.types.relations[parts[0]] != nil {
		if s.load(parts[1:]); s.node(parts[1]) != nil && s.node(parts[2]) != nil {
			if l := s.link(keyAt(parts[1], s.types.relations[parts[0]].ends[0], parts[2])); l.exists {
				return l, nil
			}
		}
	}
	return nil, reason.NoRelationship.Errorf("there is no relationship with the guid %s", fault.Quote(guid))
}

func (c *service) GetRelationship(ctx context.Context, call catalog.GetRelationship) (catalog.Relationship, error) {
	return read(ctx, c, func(s *session) (catalog.Relationship, error) {
		l, err := s.linkByGUID(call.GUID)
		if err != nil {
			return catalog.Relationship{}, err
		}
		return s.relationship(l), nil
	})
}

func (c *service) Unrelate(ctx context.Context, call catalog.Unrelate) error {
	if err := checkCount("relationships", len(call.GUIDs)); err != nil {
		return err
	}
	_, err := c.write(ctx, func(s *session) error {
		for _, guid := range distinct(call.GUIDs) {
			l, err := s.linkByGUID(guid)
			if err != nil {
				return err
			}
			s.disconnect(l)
		}
		return nil
	})
	return err
}

func (c *service) Relate(ctx context.Context, call catalog.Relate) (reply catalog.Relationships, err error) {
	if err := checkCount("relationships", len(call.Relationships)); err != nil {
		return reply, err
	}
	_, err = c.write(ctx, func(s *session) error {
		var links []*link
		var guids []string
		for _, r := range call.Relationships {
			guids = append(guids, r.End1.GUID, r.End2.GUID)
		}
		s.load(guids)
		for i, r := range call.Relationships {
			l, err := s.relate(r, call.Update)
			if err != nil && len(call.Relationships) > 1 {
				err = fmt.Errorf("relationship %d: %w", i+1, err)
			}
			if links = append(links, l); err != nil {
				return err
			}
		}
		orphans, err := s.keepSingle()
		s.deleteOrphans(orphans)
		reply.Relationships = each(links, s.relationship)
		return err
	})
	if err != nil {
		return catalog.Relationships{}, err
	}
	return reply, nil
}

func (s *session) relate(r catalog.Relationship, update bool) (l *link, err error) {
	if update && r.GUID != "" && !placeholder(r.GUID) {
		l, err = s.linkByGUID(r.GUID)
	} else {
		l, err = s.linkByEnds(r)
	}
	switch {
	case err != nil:
		return nil, err
	case l.exists && !update:
		return nil, reason.Related.Errorf("the %s and the %s have a %s relationship already", s.node(l.guids[0]), s.node(l.guids[1]), l.relation.name)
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
		l.Blocked = each(r.Blocked, func(c catalog.Classification) tagName { return tagName{c.TypeName, c.EntityGUID} })
	}
	for _, t := range l.Blocked {
		if !validGUID(t.Source) || s.types.classifications[t.Type] == nil {
			return nil, fault.Invalid.Errorf("a blocked classification needs a typeName that is defined, and the entityGuid of its source")
		}
	}
	return l, s.setLinkAttributes(l, r.Attributes)
}

func (s *session) linkByEnds(r catalog.Relationship) (*link, error) {
	relation, err := s.types.relation(r.TypeName)
	if err != nil {
		return nil, err
	}
	nodes, err := s.resolve(false, r.End1, r.End2)
	if err != nil {
		return nil, err
	}
	fits := func() bool { return nodes[0].typ.has(relation.ends[0]) && nodes[1].typ.has(relation.ends[1]) }
	if !fits() { // Atlas takes the ends in either order
		slices.Reverse(nodes)
	}
	if !fits() {
		return nil, reason.BadEnd.Errorf("%s joins a %s and a %s, not the %s and the %s", relation.name, relation.ends[0].typeName, relation.ends[1].typeName, nodes[1], nodes[0])
	}
	for _, n := range nodes {
		if n.Deleted {
			return nil, errDeleted(n)
		}
	}
	return s.link(keyAt(nodes[0].guid, relation.ends[0], nodes[1].guid)), nil
}

func (r *relation) propagation() string {
	switch first, second := r.ends[0].passes, r.ends[1].passes; {
	case first && second:
		return "BOTH"
	case first:
		return "ONE_TO_TWO"
	case second:
		return "TWO_TO_ONE"
	}
	return "NONE"
}

func linkStatus(a, b *node) catalog.Status {
	if a.Deleted {
		return catalog.Deleted
	}
	return b.status()
}

func (s *session) relationship(l *link) catalog.Relationship {
	ends := []*node{s.node(l.guids[0]), s.node(l.guids[1])}
	r := catalog.Relationship{
		GUID: l.guid(), TypeName: l.relation.name, End1: ends[0].ref(), End2: ends[1].ref(), Attributes: join(l.relation.filled(l.Attributes)),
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
			r.Propagated = append(r.Propagated, s.atSources(l.carried(ends[i]))...)
		}
	}
	return r
}
