package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// mutateUpsert creates or updates entities. It returns the guid of each, in order, and a map from each
// guid that was given to the entity's own, where they differ.
func mutateUpsert(s *session, call catalog.Upsert) (guids []string, assignments map[string]string, err error) {
	u := &upsert{session: s, call: call, byGUID: map[string]*node{}}
	if err := u.run(); err != nil {
		return nil, nil, err
	}
	assignments = map[string]string{}
	for given, n := range u.byGUID {
		if given != n.guid {
			assignments[given] = n.guid
		}
	}
	return each(u.drafts, func(d *draft) string { return d.node.guid }), assignments, nil
}

// upsert is one attempt at an Upsert.
type upsert struct {
	*session
	call   catalog.Upsert
	drafts []*draft
	byGUID map[string]*node // by the guids that were given
}

// draft is an entity of the call.
type draft struct {
	*catalog.Entity
	number int
	typ    *entityType
	given  value.Fields  // the plain attributes
	alone  catalog.Props // what those come to in a new entity
	refs   map[string]catalog.Refs
	names  []string
	node   *node
	// deleted is the entity whose name a new one takes.
	deleted *node
}

func (d *draft) blame(err error) error {
	if err == nil {
		return nil
	}
	if d.node != nil && !d.node.fresh() && d.given.Get("qualifiedName") == "null" {
		return fmt.Errorf("the %s: %w", d.node, err)
	}
	for _, attribute := range []string{"qualifiedName", "name"} {
		if text := d.given.Get(attribute); text != "null" && text != `""` {
			return fmt.Errorf("the %s %s: %w", cmp.Or(d.TypeName, "entity"), quote(value.Unquote(text)), err)
		}
	}
	return fmt.Errorf("entity %d of the request: %w", d.number, err)
}

func (u *upsert) run() error {
	var guids, names []string
	for i := range u.call.Entities {
		d := &draft{Entity: &u.call.Entities[i], number: i + 1}
		if err := u.parse(d); err != nil {
			d.node = u.node(d.GUID) // a partial update may not say its name
			return d.blame(err)
		}
		u.drafts, guids = append(u.drafts, d), append(guids, d.GUID)
	}
	u.load(guids)
	for _, d := range u.drafts {
		if u.node(d.GUID) == nil {
			names = append(names, d.names...)
		}
	}
	u.loadNames(names)
	if u.returns() {
		u.loadDeleted(where(names, func(name string) bool { return u.named(name) == nil }))
	}
	if u.call.Sync {
		upgradeEdits(u.session, where(each(names, u.lastNamed), func(n *node) bool { return n != nil }), sharedTexts)
	}
	for _, d := range u.drafts {
		if err := u.identify(d); err != nil {
			return d.blame(err)
		}
		if err := u.apply(d); err != nil {
			return d.blame(err)
		}
	}
	return u.wire()
}

// returns reports whether a new entity may be a deleted one that returns. An import says itself what each has.
func (u *upsert) returns() bool { return !u.call.Import && !u.call.Partial }

// parse checks all that needs nothing but the types.
func (u *upsert) parse(d *draft) (err error) {
	fields, err := parseObject("attributes", d.Attributes, valid.MaxRequest)
	if d.given = fields; err != nil {
		return err
	}
	if d.TypeName == "" && !placeholder(d.GUID) { // a partial update may go by the guid alone
		if n := u.node(d.GUID); n != nil {
			d.typ = n.typ
		}
	}
	if d.typ == nil {
		if d.typ, err = u.types.entity(d.TypeName); err != nil {
			return err
		}
	}
	if d.GUID != "" && !placeholder(d.GUID) && !validGUID(d.GUID) {
		return fault.Invalid.Errorf("the guid %s is not within the limit of %d bytes of UTF-8 without a slash", fault.Quote(d.GUID), mostGUID)
	}
	if d.Status != "" && d.Status != catalog.Active && d.Status != catalog.Deleted {
		return fault.Invalid.Errorf("the status %s is neither ACTIVE nor DELETED", fault.Quote(string(d.Status)))
	}
	if err := d.split(fields); err != nil {
		return err
	}
	if d.given.Get("qualifiedName") == `""` { // or all such entities of a type would be taken for one
		return reason.BadValue.Errorf("attribute qualifiedName: it is empty, so give it a value")
	}
	if d.alone, err = d.typ.merge("", d.given, u.whole(d)); err != nil {
		return err
	}
	if d.Status != catalog.Deleted || !u.call.Import { // whose name may be another's by now
		d.names = (&node{typ: d.typ, record: record{Type: d.typ.name, Attributes: d.alone}}).uniqueNames()
	}
	return nil
}

// whole reports whether an entity must have every required attribute.
func (u *upsert) whole(d *draft) bool { return !u.call.Partial && !d.Incomplete }

// split tells the plain attributes from the relationship attributes.
func (d *draft) split(fields value.Fields) error {
	var plain value.Fields
	d.refs = map[string]catalog.Refs{}
	for _, f := range fields {
		if len(d.typ.ends[f.Name]) == 0 {
			plain = append(plain, f)
			continue
		}
		var refs catalog.Refs
		if err := refs.UnmarshalJSON([]byte(f.Text)); err != nil {
			return reason.BadValue.Errorf("attribute %s: %s is not a reference such as {\"guid\": ...}, or a list of them", f.Name, fault.Quote(f.Text))
		}
		d.refs[f.Name] = refs
	}
	for name, refs := range d.RelationshipAttributes {
		null := refs.Single && len(refs.Items) == 0
		if len(d.typ.ends[name]) == 0 && len(refs.Items) > 0 {
			return reason.BadValue.Errorf("attribute %s: %s has no such relationship attribute, but has %q", fault.Quote(name), d.typ.name, slices.Sorted(maps.Keys(d.typ.ends)))
		}
		if _, given := d.refs[name]; len(d.typ.ends[name]) > 0 && (!given || !null) {
			d.refs[name] = refs
		}
	}
	d.given = plain
	return nil
}

// identify finds the entity that a draft means, or creates it.
func (u *upsert) identify(d *draft) error {
	n := u.node(d.GUID)
	if n == nil {
		n = cmp.Or(each(d.names, u.named)...)
	}
	if n == nil && u.returns() {
		d.deleted = cmp.Or(each(d.names, u.deletedNamed)...)
	}
	if d.deleted != nil && u.call.Sync {
		n, d.deleted = d.deleted, nil
	}
	if earlier := u.byGUID[d.GUID]; earlier != nil && n != earlier {
		return fault.Invalid.Errorf("its guid %s is also that of the %s", fault.Quote(d.GUID), earlier)
	}
	switch {
	case n == nil && u.call.Partial && len(d.names) > 0:
		return reason.NoName.Errorf("there is no such entity to update")
	case n == nil && u.call.Partial:
		return reason.NoGUID.Errorf("there is no entity with the guid %s to update", fault.Quote(d.GUID))
	case n == nil && placeholder(d.GUID):
		n = u.create(d.typ, "")
	case n == nil:
		n = u.create(d.typ, d.GUID)
	case u.call.CreateOnly && !n.Incomplete:
		return reason.NameTaken.Errorf("it exists already, with the guid %s", n.guid)
	case n.Incomplete && d.typ.supers[n.Type]: // a reference may have named only a supertype
		n.typ, n.Type = d.typ, d.typ.name
		u.use(n.Type)
	case n.typ != d.typ:
		return reason.WrongType.Errorf("the guid %s is that of a %s, and an entity keeps its type", fault.Quote(n.guid), n.Type)
	}
	if d.node = u.edit(n); d.GUID != "" {
		u.byGUID[d.GUID] = n
	}
	return nil
}

// apply sets all but the relationships.
func (u *upsert) apply(d *draft) (err error) {
	n := d.node
	first := n.fresh() || n.Incomplete
	status, given := d.Status, d.given
	if u.call.Sync {
		status, given = cmp.Or(status, catalog.Active), offerAll(n, given)
	}
	if n.Deleted && status == "" {
		return errDeleted(n)
	}
	if n.Attributes == "" {
		n.Attributes = d.alone
	} else if n.Attributes, err = d.typ.merge(n.Attributes, given, u.whole(d)); err != nil {
		return err
	}
	if first && !u.call.Partial {
		n.Incomplete = d.Incomplete
		n.Created, n.CreatedBy, n.ImportedBy = u.now.UnixMilli(), u.user, ""
		if u.call.Import {
			n.Created, n.CreatedBy, n.Updated, n.UpdatedBy = cmp.Or(d.CreateTime, n.Created), cmp.Or(d.CreatedBy, n.CreatedBy), d.UpdateTime, d.UpdatedBy
		}
		if n.CreatedBy != u.user && u.user != catalog.Anonymous {
			n.ImportedBy = u.user
		}
		if n.Incomplete && !n.fresh() { // so that sending it again changes nothing
			n.Created, n.CreatedBy, n.ImportedBy = n.was.Created, n.was.CreatedBy, n.was.ImportedBy
		}
	}
	if n.Deleted && status == catalog.Active {
		u.restore(n, owningEnd)
		n.forgetDrop()
	} else if u.call.Import && d.Status == catalog.Deleted {
		n.Deleted = true
	}
	if d.deleted != nil {
		inheritFromDeleted(u.session, n, d.deleted)
	}
	u.claim(n)
	return cmp.Or(checkText("a user's name", n.CreatedBy, n.UpdatedBy), u.annotate(d), u.classify(d, first))
}

func (u *upsert) annotate(d *draft) error {
	n := d.node
	if d.Labels != nil {
		labels := d.Labels
		if u.call.Sync {
			labels = offerLabels(n, labels)
		} else if u.call.KeepAnnotations || u.call.Import {
			labels = slices.Concat(n.Labels, labels)
		}
		if err := setLabels(n, labels); err != nil {
			return err
		}
	}
	if d.CustomAttributes != nil {
		for name, text := range d.CustomAttributes {
			if err := checkText("a custom attribute", name, text); err != nil {
				return err
			}
		}
		n.Custom = maps.Clone(d.CustomAttributes)
	}
	if d.BusinessAttributes == "" {
		return nil
	}
	text, err := value.Compact("businessAttributes", string(d.BusinessAttributes), valid.MaxEdgeProps)
	switch given := catalog.Props(text); {
	case u.call.KeepAnnotations:
		n.Business = uniteBusiness(n.Business, given)
	case u.call.Import:
		n.Business = uniteBusiness(given, n.Business)
	default:
		n.Business = given
	}
	return err
}

func (u *upsert) classify(d *draft, first bool) error {
	n := d.node
	if u.call.Classifications == "replace" {
		n.Tags = nil
	} else if u.call.Classifications == "" && !first {
		return nil
	}
	for _, c := range d.Classifications {
		propagated := c.EntityGUID != "" && c.EntityGUID != d.GUID && c.EntityGUID != n.guid
		if propagated && (u.call.Import || !first) {
			continue
		}
		if err := putTag(u.session, n, c, false); err != nil {
			return err
		}
	}
	return nil
}
