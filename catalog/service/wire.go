package service

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// refAttribute is a relationship attribute that an Upsert gives.
type refAttribute struct {
	*entityInput
	attribute string
	ends      []*end
	queries   []checkedRef
	referred  []*Entity // nil for a reference that is only to be kept, and leads nowhere
}

func (w *refAttribute) wrapError(err error) error {
	return w.entityInput.wrapError(fmt.Errorf("attribute %s: %w", w.attribute, err))
}

// setRelationships sets the relationships. All that the call lists is added before anything is taken away, so
// that neither the order of the entities matters, nor from which end a relationship is given.
func (u *upsert) setRelationships() error {
	attributes, err := u.refAttributes()
	if err != nil {
		return err
	}
	// Owners go first. A column's table is then settled, without a read for each column.
	owning := func(w *refAttribute) bool { return w.ends[0].owns }
	owners := Filter(attributes, owning)
	if err := u.linkAll(owners); err != nil {
		return err
	}
	others := Filter(attributes, func(w *refAttribute) bool { return !owning(w) && !u.linkedFromFarEnd(w) })
	if err := u.linkAll(others); err != nil {
		return err
	}
	orphans, err := enforceSingleEnds(u.session)
	if err != nil {
		return err
	}
	var guids []string
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unrequested(w) {
			guids = append(guids, l.far(w.target.guid))
		}
	}
	u.load(guids)
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unrequested(w) {
			if far := u.Entity(l.far(w.target.guid)); far != nil && (!far.Deleted || (w.ends[0].single && !owning(w))) {
				w.target.relinked = append(w.target.relinked, w.attribute)
				orphans = release(u.session, l, owning(w), orphans)
			}
		}
	}
	deleteOrphans(u.session, orphans)
	return u.checkRequired()
}

func (u *upsert) unrequested(w *refAttribute) (links []*link) {
	for _, e := range w.ends {
		links = append(links, Filter(u.linksAt(w.target.guid, e), func(l *link) bool { return !l.requested })...)
	}
	return links
}

// refAttributes returns the relationship attributes of the call, with the entities that they name.
func (u *upsert) refAttributes() (attributes []*refAttribute, err error) {
	var queries []checkedRef
	for _, d := range u.inputs {
		for _, name := range slices.Sorted(maps.Keys(d.refs)) {
			w := &refAttribute{entityInput: d, attribute: name, ends: d.entityType.ends[name]}
			for _, ref := range d.refs[name].Items {
				q, err := u.parseRef(ref, u.Registry.entities[w.ends[0].other().typeName])
				if err != nil {
					return nil, w.wrapError(err)
				}
				if n := u.byGUID[q.GUID]; n != nil {
					q.GUID = n.guid
				}
				w.queries = append(w.queries, q)
			}
			if w.ends[0].single && len(Filter(w.queries, func(q checkedRef) bool { return !u.onlyKept(w, q) })) > 1 {
				return nil, w.wrapError(reason.BadValue.Errorf("it takes one entity, not %d", len(w.queries)))
			}
			attributes, queries = append(attributes, w), append(queries, w.queries...)
		}
	}
	if len(queries) > 4*maxEntities {
		return nil, fault.TooLarge.Errorf("the call holds %d references, past the limit of %d: split it", len(queries), 4*maxEntities)
	}
	found := u.find(queries)
	for _, w := range attributes {
		w.referred, found = found[:len(w.queries)], found[len(w.queries):]
		for i, q := range w.queries {
			if w.referred[i] == nil && !u.onlyKept(w, q) {
				if w.referred[i], err = u.createIncomplete(q); err != nil {
					return nil, w.wrapError(err)
				}
			}
		}
	}
	return attributes, nil
}

// onlyKept reports whether a reference is one that Get gave as deleted: it neither adds nor removes.
func (u *upsert) onlyKept(w *refAttribute, q checkedRef) bool {
	return q.RelationshipStatus == catalog.Deleted && (!u.call.Import || (q.EntityStatus != catalog.Deleted && !w.target.Deleted))
}

// createIncomplete returns an incomplete entity for a reference that leads nowhere yet.
func (u *upsert) createIncomplete(q checkedRef) (*Entity, error) {
	if !u.call.Import || (!validGUID(q.GUID) || placeholder(q.GUID)) && q.attribute == "" {
		return nil, reason.NoReference.Errorf("there is no %s, in the request or in the catalogue", q)
	}
	if n := u.find([]checkedRef{q})[0]; n != nil {
		return n, nil
	}
	var n *Entity
	if validGUID(q.GUID) && !placeholder(q.GUID) {
		n = u.create(q.Type, q.GUID)
	} else {
		n = u.create(q.Type, "")
		n.Attributes = object([]string{q.attribute}, func(string) string { return q.Value })
	}
	n.Incomplete = true
	u.claim(n)
	return n, nil
}

// linkedFromFarEnd reports whether a wish for one entity has been granted from that one's end.
func (u *upsert) linkedFromFarEnd(w *refAttribute) bool {
	if !w.ends[0].single || len(w.referred) != 1 || w.referred[0] == nil || w.queries[0].RelationshipAttributes != nil {
		return false
	}
	return slices.ContainsFunc(w.ends, func(e *end) bool {
		l := u.knownLink(keyAt(w.target.guid, e, w.referred[0].guid))
		return l != nil && l.requested
	})
}

func (u *upsert) linkAll(attributes []*refAttribute) error {
	var keys []listKey
	for _, w := range attributes {
		for _, e := range w.ends {
			keys = append(keys, listAt(w.target.guid, e))
		}
	}
	u.loadLists(keys)
	for _, w := range attributes {
		for i, far := range w.referred {
			if far == nil {
				continue
			}
			if err := u.linkOne(w, w.queries[i], far); err != nil {
				return w.wrapError(err)
			}
		}
	}
	return nil
}

func (u *upsert) linkOne(w *refAttribute, q checkedRef, far *Entity) error {
	l, err := u.choose(w, q, far)
	switch {
	case err != nil:
		return err
	case u.onlyKept(w, q):
		l.requested = l.requested || (l.exists && !w.ends[0].single) || (l.exists && len(w.referred) == 1)
		return nil
	case far.Deleted && !l.exists && !u.call.Import:
		return deletedError(far)
	case u.connect(l):
		w.target.relinked = append(w.target.relinked, w.attribute)
	}
	if q.RelationshipAttributes != nil {
		return setLinkAttributes(u.session, l, q.RelationshipAttributes.Attributes)
	}
	return nil
}

// choose returns the link that a reference means: by the relation that it names, or else the one
// that joins the two already, or else the first that fits.
func (u *upsert) choose(w *refAttribute, q checkedRef, far *Entity) (*link, error) {
	fitting := Filter(w.ends, func(e *end) bool { return far.Type.has(e.other()) })
	if len(fitting) == 0 && far.Incomplete {
		return u.narrowType(w, q, far)
	} else if len(fitting) == 0 {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", w.ends[0].other().typeName, far)
	}
	if at := slices.IndexFunc(fitting, func(e *end) bool { return u.Registry.relations[q.RelationshipType] == e.relation }); at >= 0 {
		fitting = fitting[at : at+1]
	}
	links := Map(fitting, func(e *end) *link { return u.link(keyAt(w.target.guid, e, far.guid)) })
	return links[max(0, slices.IndexFunc(links, func(l *link) bool { return l.exists }))], nil
}

// narrowType gives an incomplete entity the subtype that a further reference shows it to have.
func (u *upsert) narrowType(w *refAttribute, q checkedRef, far *Entity) (*link, error) {
	t := u.Registry.entities[w.ends[0].other().typeName]
	if t == far.Type || !t.supers[far.TypeName] {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", t.name, far)
	}
	u.edit(far).Type, far.TypeName = t, t.name
	u.use(t.name)
	u.claim(far)
	return u.choose(w, q, far)
}

func (u *upsert) checkRequired() error {
	for _, d := range u.inputs {
		if u.call.Import || d.target.Incomplete {
			continue
		}
		for name, ends := range d.entityType.ends {
			if _, given := d.refs[name]; !d.entityType.requires(ends[0]) || (!given && !d.target.isNew()) {
				continue
			}
			if !slices.ContainsFunc(ends, func(e *end) bool { return len(u.linksAt(d.target.guid, e)) > 0 }) {
				return d.wrapError(reason.BadValue.Errorf("attribute %s: it is required", name))
			}
		}
	}
	return nil
}

func setLinkAttributes(s *session, l *link, given catalog.Props) error {
	fields, err := parseObject("a relationship's attributes", given, valid.MaxEdgeProps/2)
	if err == nil {
		s.editLink(l).Attributes, err = l.relation.merge(l.Attributes, fields, false)
	}
	return err
}

// release ends a relationship that an entity has given up. If it owned the other, the relationship
// stays, to show whose that was, and the other is an orphan unless it finds a new owner.
func release(s *session, l *link, owned bool, orphans []*link) []*link {
	if owned {
		return append(orphans, l)
	}
	s.disconnect(l)
	return orphans
}

func deleteOrphans(s *session, orphans []*link) {
	var entities []*Entity
	for _, l := range orphans {
		child := l.guids[0]
		if l.relation.ends[0].owns {
			child = l.guids[1]
		}
		if n := s.Entity(child); n != nil && l.exists {
			entities = append(entities, n)
		}
	}
	s.delete(entities, owningEnd)
}

// enforceSingleEnds makes room for each new relationship at the ends that hold only one.
func enforceSingleEnds(s *session) (orphans []*link, err error) {
	type seat struct {
		link *link
		node *Entity
		ends []*end // all that go by the attribute's name
	}
	var singles []seat
	var keys []listKey
	for _, l := range s.editedLinks {
		for i, e := range l.relation.ends {
			if !e.single || !l.exists || l.existed {
				continue
			}
			at := seat{l, s.Entity(l.guids[i]), []*end{e}}
			if far := s.Entity(l.guids[1-i]); at.node == nil || far == nil || far.Deleted && e.owns {
				continue
			} else if e.name != "" {
				at.ends = at.node.Type.ends[e.name]
			}
			singles, keys = append(singles, at), append(keys, Map(at.ends, func(e *end) listKey { return listAt(l.guids[i], e) })...)
		}
	}
	s.loadLists(keys)
	for _, at := range singles {
		for _, e := range at.ends {
			for _, l := range s.linksAt(at.node.guid, e) {
				switch far := l.far(at.node.guid); {
				case l == at.link, l.requested && far == at.link.far(at.node.guid):
				case l.requested && s.Entity(far) != nil && !s.Entity(far).Deleted:
					return nil, reason.BadValue.Errorf("the %s: attribute %s: the request gives it both the %s and the %s", at.node, e.name, s.Entity(far), s.Entity(at.link.far(at.node.guid)))
				case !l.requested:
					orphans = release(s, l, e.owns, orphans)
				}
			}
		}
	}
	return orphans, nil
}
