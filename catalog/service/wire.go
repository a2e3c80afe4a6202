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

// wish is a relationship attribute that an Upsert gives.
type wish struct {
	*draft
	attribute string
	ends      []*end
	queries   []query
	targets   []*node // nil for a reference that is only to be kept, and leads nowhere
}

func (w *wish) blame(err error) error {
	return w.draft.blame(fmt.Errorf("attribute %s: %w", w.attribute, err))
}

// wire sets the relationships. All that the call lists is added before anything is taken away, so
// that neither the order of the entities matters, nor from which end a relationship is given.
func (u *upsert) wire() error {
	wishes, err := u.wishes()
	if err != nil {
		return err
	}
	// Owners go first. A column's table is then settled, without a read for each column.
	owning := func(w *wish) bool { return w.ends[0].owns }
	owners := where(wishes, owning)
	if err := u.grant(owners); err != nil {
		return err
	}
	others := where(wishes, func(w *wish) bool { return !owning(w) && !u.settled(w) })
	if err := u.grant(others); err != nil {
		return err
	}
	orphans, err := keepSingle(u.session)
	if err != nil {
		return err
	}
	var guids []string
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unwanted(w) {
			guids = append(guids, l.far(w.node.guid))
		}
	}
	u.load(guids)
	for _, w := range slices.Concat(owners, others) {
		for _, l := range u.unwanted(w) {
			if far := u.node(l.far(w.node.guid)); far != nil && (!far.Deleted || (w.ends[0].single && !owning(w))) {
				w.node.relinked = append(w.node.relinked, w.attribute)
				orphans = release(u.session, l, owning(w), orphans)
			}
		}
	}
	deleteOrphans(u.session, orphans)
	return u.checkRequired()
}

func (u *upsert) unwanted(w *wish) (links []*link) {
	for _, e := range w.ends {
		links = append(links, where(u.linksAt(w.node.guid, e), func(l *link) bool { return !l.wanted })...)
	}
	return links
}

// wishes returns the relationship attributes of the call, with the entities that they name.
func (u *upsert) wishes() (wishes []*wish, err error) {
	var queries []query
	for _, d := range u.drafts {
		for _, name := range slices.Sorted(maps.Keys(d.refs)) {
			w := &wish{draft: d, attribute: name, ends: d.typ.ends[name]}
			for _, ref := range d.refs[name].Items {
				q, err := u.parseRef(ref, u.types.entities[w.ends[0].other().typeName])
				if err != nil {
					return nil, w.blame(err)
				}
				if n := u.byGUID[q.GUID]; n != nil {
					q.GUID = n.guid
				}
				w.queries = append(w.queries, q)
			}
			if w.ends[0].single && len(where(w.queries, func(q query) bool { return !u.onlyKept(w, q) })) > 1 {
				return nil, w.blame(reason.BadValue.Errorf("it takes one entity, not %d", len(w.queries)))
			}
			wishes, queries = append(wishes, w), append(queries, w.queries...)
		}
	}
	if len(queries) > 4*mostEntities {
		return nil, fault.TooLarge.Errorf("the call holds %d references, past the limit of %d: split it", len(queries), 4*mostEntities)
	}
	found := u.find(queries)
	for _, w := range wishes {
		w.targets, found = found[:len(w.queries)], found[len(w.queries):]
		for i, q := range w.queries {
			if w.targets[i] == nil && !u.onlyKept(w, q) {
				if w.targets[i], err = u.standIn(q); err != nil {
					return nil, w.blame(err)
				}
			}
		}
	}
	return wishes, nil
}

// onlyKept reports whether a reference is one that Get gave as deleted: it neither adds nor removes.
func (u *upsert) onlyKept(w *wish, q query) bool {
	return q.RelationshipStatus == catalog.Deleted && (!u.call.Import || (q.EntityStatus != catalog.Deleted && !w.node.Deleted))
}

// standIn returns an incomplete entity for a reference that leads nowhere yet.
func (u *upsert) standIn(q query) (*node, error) {
	if !u.call.Import || (!validGUID(q.GUID) || placeholder(q.GUID)) && q.attribute == "" {
		return nil, reason.NoReference.Errorf("there is no %s, in the request or in the catalogue", q)
	}
	if n := u.find([]query{q})[0]; n != nil {
		return n, nil
	}
	var n *node
	if validGUID(q.GUID) && !placeholder(q.GUID) {
		n = u.create(q.typ, q.GUID)
	} else {
		n = u.create(q.typ, "")
		n.Attributes = object([]string{q.attribute}, func(string) string { return q.json })
	}
	n.Incomplete = true
	u.claim(n)
	return n, nil
}

// settled reports whether a wish for one entity has been granted from that one's end.
func (u *upsert) settled(w *wish) bool {
	if !w.ends[0].single || len(w.targets) != 1 || w.targets[0] == nil || w.queries[0].RelationshipAttributes != nil {
		return false
	}
	return slices.ContainsFunc(w.ends, func(e *end) bool {
		l := u.knownLink(keyAt(w.node.guid, e, w.targets[0].guid))
		return l != nil && l.wanted
	})
}

func (u *upsert) grant(wishes []*wish) error {
	var keys []listKey
	for _, w := range wishes {
		for _, e := range w.ends {
			keys = append(keys, listAt(w.node.guid, e))
		}
	}
	u.loadLists(keys)
	for _, w := range wishes {
		for i, far := range w.targets {
			if far == nil {
				continue
			}
			if err := u.grantOne(w, w.queries[i], far); err != nil {
				return w.blame(err)
			}
		}
	}
	return nil
}

func (u *upsert) grantOne(w *wish, q query, far *node) error {
	l, err := u.choose(w, q, far)
	switch {
	case err != nil:
		return err
	case u.onlyKept(w, q):
		l.wanted = l.wanted || (l.exists && !w.ends[0].single) || (l.exists && len(w.targets) == 1)
		return nil
	case far.Deleted && !l.exists && !u.call.Import:
		return errDeleted(far)
	case u.connect(l):
		w.node.relinked = append(w.node.relinked, w.attribute)
	}
	if q.RelationshipAttributes != nil {
		return setLinkAttributes(u.session, l, q.RelationshipAttributes.Attributes)
	}
	return nil
}

// choose returns the link that a reference means: by the relation that it names, or else the one
// that joins the two already, or else the first that fits.
func (u *upsert) choose(w *wish, q query, far *node) (*link, error) {
	fitting := where(w.ends, func(e *end) bool { return far.typ.has(e.other()) })
	if len(fitting) == 0 && far.Incomplete {
		return u.refine(w, q, far)
	} else if len(fitting) == 0 {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", w.ends[0].other().typeName, far)
	}
	if at := slices.IndexFunc(fitting, func(e *end) bool { return u.types.relations[q.RelationshipType] == e.relation }); at >= 0 {
		fitting = fitting[at : at+1]
	}
	links := each(fitting, func(e *end) *link { return u.link(keyAt(w.node.guid, e, far.guid)) })
	return links[max(0, slices.IndexFunc(links, func(l *link) bool { return l.exists }))], nil
}

// refine gives an incomplete entity the subtype that a further reference shows it to have.
func (u *upsert) refine(w *wish, q query, far *node) (*link, error) {
	t := u.types.entities[w.ends[0].other().typeName]
	if t == far.typ || !t.supers[far.Type] {
		return nil, reason.BadEnd.Errorf("it takes a %s, which the %s is not", t.name, far)
	}
	u.edit(far).typ, far.Type = t, t.name
	u.use(t.name)
	u.claim(far)
	return u.choose(w, q, far)
}

func (u *upsert) checkRequired() error {
	for _, d := range u.drafts {
		if u.call.Import || d.node.Incomplete {
			continue
		}
		for name, ends := range d.typ.ends {
			if _, given := d.refs[name]; !d.typ.requires(ends[0]) || (!given && !d.node.fresh()) {
				continue
			}
			if !slices.ContainsFunc(ends, func(e *end) bool { return len(u.linksAt(d.node.guid, e)) > 0 }) {
				return d.blame(reason.BadValue.Errorf("attribute %s: it is required", name))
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
	var nodes []*node
	for _, l := range orphans {
		child := l.guids[0]
		if l.relation.ends[0].owns {
			child = l.guids[1]
		}
		if n := s.node(child); n != nil && l.exists {
			nodes = append(nodes, n)
		}
	}
	s.delete(nodes, owningEnd)
}

// keepSingle makes room for each new relationship at the ends that hold only one.
func keepSingle(s *session) (orphans []*link, err error) {
	type seat struct {
		link *link
		node *node
		ends []*end // all that go by the attribute's name
	}
	var seats []seat
	var keys []listKey
	for _, l := range s.relinked {
		for i, e := range l.relation.ends {
			if !e.single || !l.exists || l.existed {
				continue
			}
			at := seat{l, s.node(l.guids[i]), []*end{e}}
			if far := s.node(l.guids[1-i]); at.node == nil || far == nil || far.Deleted && e.owns {
				continue
			} else if e.name != "" {
				at.ends = at.node.typ.ends[e.name]
			}
			seats, keys = append(seats, at), append(keys, each(at.ends, func(e *end) listKey { return listAt(l.guids[i], e) })...)
		}
	}
	s.loadLists(keys)
	for _, at := range seats {
		for _, e := range at.ends {
			for _, l := range s.linksAt(at.node.guid, e) {
				switch far := l.far(at.node.guid); {
				case l == at.link, l.wanted && far == at.link.far(at.node.guid):
				case l.wanted && s.node(far) != nil && !s.node(far).Deleted:
					return nil, reason.BadValue.Errorf("the %s: attribute %s: the request gives it both the %s and the %s", at.node, e.name, s.node(far), s.node(at.link.far(at.node.guid)))
				case !l.wanted:
					orphans = release(s, l, e.owns, orphans)
				}
			}
		}
	}
	return orphans, nil
}
