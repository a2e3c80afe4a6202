package mutate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// refAttribute is a relationship attribute that an Upsert gives.
type refAttribute struct {
	*entityInput
	attribute string
	ends      []*typesys.End
	queries   []store.CheckedRef
	referred  []*store.Entity // nil for a reference that is only to be kept, and leads nowhere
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
	// Owners go first. A column's table is then known, without a read for each column.
	owning := func(w *refAttribute) bool { return w.ends[0].Owns }
	owners := slice.Filter(attributes, owning)
	if err := u.linkAll(owners); err != nil {
		return err
	}
	others := slice.Filter(attributes, func(w *refAttribute) bool { return !owning(w) && !u.linkedFromFarEnd(w) })
	if err := u.linkAll(others); err != nil {
		return err
	}
	orphans, err := enforceSingleEnds(u.Session)
	if err != nil {
		return err
	}
	var guids []string
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unrequested(w) {
			guids = append(guids, l.Far(w.target.GUID))
		}
	}
	u.Load(guids)
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unrequested(w) {
			if far := u.Entity(l.Far(w.target.GUID)); far != nil && (!far.Deleted || (w.ends[0].Single && !owning(w))) {
				w.target.Relinked = append(w.target.Relinked, w.attribute)
				orphans = release(u.Session, l, owning(w), orphans)
			}
		}
	}
	deleteOrphans(u.Session, orphans)
	return u.checkRequired()
}

func (u *upsert) unrequested(w *refAttribute) (links []*store.Link) {
	for _, e := range w.ends {
		links = append(links, slice.Filter(u.LinksAt(w.target.GUID, e), func(l *store.Link) bool { return !l.Requested })...)
	}
	return links
}

// refAttributes returns the relationship attributes of the call, with the entities that they name.
func (u *upsert) refAttributes() (attributes []*refAttribute, err error) {
	var queries []store.CheckedRef
	for _, d := range u.inputs {
		for _, name := range slices.Sorted(maps.Keys(d.refs)) {
			w := &refAttribute{entityInput: d, attribute: name, ends: d.entityType.Ends[name]}
			for _, ref := range d.refs[name].Items {
				q, err := u.ParseRef(ref, u.Registry.Entities[w.ends[0].Other().TypeName])
				if err != nil {
					return nil, w.wrapError(err)
				}
				if n := u.byGUID[q.GUID]; n != nil {
					q.GUID = n.GUID
				}
				w.queries = append(w.queries, q)
			}
			if w.ends[0].Single && len(slice.Filter(w.queries, func(q store.CheckedRef) bool { return !u.onlyKept(w, q) })) > 1 {
				return nil, w.wrapError(reason.BadValue.Errorf("it takes one entity, not %d", len(w.queries)))
			}
			attributes = append(attributes, w)
			queries = append(queries, w.queries...)
		}
	}
	if len(queries) > 4*store.MaxEntities {
		return nil, fault.TooLarge.Errorf("the call holds %d references, past the limit of %d: split it", len(queries), 4*store.MaxEntities)
	}
	found := u.Find(queries)
	for _, w := range attributes {
		w.referred = found[:len(w.queries)]
		found = found[len(w.queries):]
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
func (u *upsert) onlyKept(w *refAttribute, q store.CheckedRef) bool {
	return q.RelationshipStatus == catalog.Deleted && (!u.call.Import || (q.EntityStatus != catalog.Deleted && !w.target.Deleted))
}

// createIncomplete returns an incomplete entity for a reference that leads nowhere yet.
func (u *upsert) createIncomplete(q store.CheckedRef) (*store.Entity, error) {
	if !u.call.Import || (!store.ValidGUID(q.GUID) || store.Placeholder(q.GUID)) && q.Attribute == "" {
		return nil, reason.NoReference.Errorf("there is no %s, in the request or in the catalogue", q)
	}
	if n := u.Find([]store.CheckedRef{q})[0]; n != nil {
		return n, nil
	}
	var n *store.Entity
	if store.ValidGUID(q.GUID) && !store.Placeholder(q.GUID) {
		n = u.Create(q.Type, q.GUID)
	} else {
		n = u.Create(q.Type, "")
		n.Attributes = store.Object([]string{q.Attribute}, func(string) string { return q.Value })
	}
	n.Incomplete = true
	u.Claim(n)
	return n, nil
}

// linkedFromFarEnd reports whether a single reference has been linked already, from the other entity's end.
func (u *upsert) linkedFromFarEnd(w *refAttribute) bool {
	if !w.ends[0].Single || len(w.referred) != 1 || w.referred[0] == nil || w.queries[0].RelationshipAttributes != nil {
		return false
	}
	return slices.ContainsFunc(w.ends, func(e *typesys.End) bool {
		l := u.KnownLink(store.KeyAt(w.target.GUID, e, w.referred[0].GUID))
		return l != nil && l.Requested
	})
}

func (u *upsert) linkAll(attributes []*refAttribute) error {
	var keys []store.ListKey
	for _, w := range attributes {
		for _, e := range w.ends {
			keys = append(keys, store.ListAt(w.target.GUID, e))
		}
	}
	u.LoadLists(keys)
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

func (u *upsert) linkOne(w *refAttribute, q store.CheckedRef, far *store.Entity) error {
	l, err := u.choose(w, q, far)
	switch {
	case err != nil:
		return err
	case u.onlyKept(w, q):
		l.Requested = l.Requested || (l.Exists && !w.ends[0].Single) || (l.Exists && len(w.referred) == 1)
		return nil
	case far.Deleted && !l.Exists && !u.call.Import:
		return store.DeletedError(far)
	case u.Connect(l):
		w.target.Relinked = append(w.target.Relinked, w.attribute)
	}
	if q.RelationshipAttributes != nil {
		return setLinkAttributes(u.Session, l, q.RelationshipAttributes.Attributes)
	}
	return nil
}

// choose returns the link that a reference means: by the relation that it names, or else the one
// that joins the two already, or else the first that fits.
func (u *upsert) choose(w *refAttribute, q store.CheckedRef, far *store.Entity) (*store.Link, error) {
	fitting := slice.Filter(w.ends, func(e *typesys.End) bool { return far.Type.Has(e.Other()) })
	if len(fitting) == 0 && far.Incomplete {
		return u.narrowType(w, q, far)
	} else if len(fitting) == 0 {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", w.ends[0].Other().TypeName, far)
	}
	named := u.Registry.Relations[q.RelationshipType]
	if at := slices.IndexFunc(fitting, func(e *typesys.End) bool { return e.Relation == named }); at >= 0 {
		fitting = fitting[at : at+1]
	}
	links := slice.Map(fitting, func(e *typesys.End) *store.Link { return u.Link(store.KeyAt(w.target.GUID, e, far.GUID)) })
	return links[max(0, slices.IndexFunc(links, func(l *store.Link) bool { return l.Exists }))], nil
}

// narrowType gives an incomplete entity the subtype that a further reference shows it to have.
func (u *upsert) narrowType(w *refAttribute, q store.CheckedRef, far *store.Entity) (*store.Link, error) {
	t := u.Registry.Entities[w.ends[0].Other().TypeName]
	if t == far.Type || !t.Supers[far.TypeName] {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", t.Name, far)
	}
	u.Edit(far).Type = t
	far.TypeName = t.Name
	u.Use(t.Name)
	u.Claim(far)
	return u.choose(w, q, far)
}

func (u *upsert) checkRequired() error {
	for _, d := range u.inputs {
		if u.call.Import || d.target.Incomplete {
			continue
		}
		for name, ends := range d.entityType.Ends {
			if _, given := d.refs[name]; !d.entityType.Requires(ends[0]) || (!given && !d.target.IsNew()) {
				continue
			}
			if !slices.ContainsFunc(ends, func(e *typesys.End) bool { return len(u.LinksAt(d.target.GUID, e)) > 0 }) {
				return d.wrapError(reason.BadValue.Errorf("attribute %s: it is required", name))
			}
		}
	}
	return nil
}

func setLinkAttributes(s *store.Session, l *store.Link, given catalog.Props) error {
	fields, err := store.ParseObject("a relationship's attributes", given, valid.MaxEdgeProps/2)
	if err == nil {
		s.EditLink(l).Attributes, err = l.Relation.Merge(l.Attributes, fields, false)
	}
	return err
}

// release ends a relationship that an entity has given up. If it owned the other, the relationship
// stays, to show whose that was, and the other is an orphan unless it finds a new owner.
func release(s *store.Session, l *store.Link, owned bool, orphans []*store.Link) []*store.Link {
	if owned {
		return append(orphans, l)
	}
	s.Disconnect(l)
	return orphans
}

func deleteOrphans(s *store.Session, orphans []*store.Link) {
	var entities []*store.Entity
	for _, l := range orphans {
		child := l.GUIDs[0]
		if l.Relation.Ends[0].Owns {
			child = l.GUIDs[1]
		}
		if n := s.Entity(child); n != nil && l.Exists {
			entities = append(entities, n)
		}
	}
	s.Delete(entities, typesys.OwningEnd)
}

// enforceSingleEnds makes room for each new relationship at the ends that hold only one.
func enforceSingleEnds(s *store.Session) (orphans []*store.Link, err error) {
	type singleEnd struct {
		link   *store.Link
		entity *store.Entity
		ends   []*typesys.End // all that go by the attribute's name
	}
	var singles []singleEnd
	var keys []store.ListKey
	for _, l := range s.EditedLinks {
		for i, e := range l.Relation.Ends {
			if !e.Single || !l.Exists || l.Existed {
				continue
			}
			at := singleEnd{l, s.Entity(l.GUIDs[i]), []*typesys.End{e}}
			if far := s.Entity(l.GUIDs[1-i]); at.entity == nil || far == nil || far.Deleted && e.Owns {
				continue
			} else if e.Name != "" {
				at.ends = at.entity.Type.Ends[e.Name]
			}
			singles = append(singles, at)
			keys = append(keys, slice.Map(at.ends, func(e *typesys.End) store.ListKey { return store.ListAt(l.GUIDs[i], e) })...)
		}
	}
	s.LoadLists(keys)
	for _, at := range singles {
		for _, e := range at.ends {
			for _, l := range s.LinksAt(at.entity.GUID, e) {
				switch far := l.Far(at.entity.GUID); {
				case l == at.link, l.Requested && far == at.link.Far(at.entity.GUID):
				case l.Requested && s.Entity(far) != nil && !s.Entity(far).Deleted:
					return nil, reason.BadValue.Errorf("the %s: attribute %s: the request gives it both the %s and the %s",
						at.entity, e.Name, s.Entity(far), s.Entity(at.link.Far(at.entity.GUID)))
				case !l.Requested:
					orphans = release(s, l, e.Owns, orphans)
				}
			}
		}
	}
	return orphans, nil
}
