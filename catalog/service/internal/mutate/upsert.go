// Package mutate checks the requests that change entities and relationships, and applies them to a session.
package mutate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/edits"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Upsert creates or updates entities. It returns the guid of each, in order, and a map from each
// guid that was given to the entity's own, where they differ.
func Upsert(s *store.Session, call catalog.Upsert) (guids []string, assignments map[string]string, err error) {
	u := &upsert{Session: s, call: call, byGUID: map[string]*store.Entity{}}
	if err := u.run(); err != nil {
		return nil, nil, err
	}
	assignments = map[string]string{}
	for given, n := range u.byGUID {
		if given != n.GUID {
			assignments[given] = n.GUID
		}
	}
	return slice.Map(u.inputs, func(d *entityInput) string { return d.target.GUID }), assignments, nil
}

// upsert is one attempt at an Upsert.
type upsert struct {
	*store.Session
	call   catalog.Upsert
	inputs []*entityInput
	byGUID map[string]*store.Entity // by the guids that were given
}

// entityInput is an entity of the call.
type entityInput struct {
	*catalog.Entity
	number     int
	entityType *typesys.EntityType
	given      value.Fields  // the plain attributes
	asNew      catalog.Props // what those come to in a new entity
	refs       map[string]catalog.Refs
	names      []string
	target     *store.Entity
	// deleted is the entity whose name a new one takes.
	deleted *store.Entity
}

func (d *entityInput) wrapError(err error) error {
	if err == nil {
		return nil
	}
	if d.target != nil && !d.target.IsNew() && d.given.Get("qualifiedName") == "null" {
		return fmt.Errorf("the %s: %w", d.target, err)
	}
	for _, attribute := range []string{"qualifiedName", "name"} {
		if text := d.given.Get(attribute); text != "null" && text != `""` {
			return fmt.Errorf("the %s %s: %w", cmp.Or(d.TypeName, "entity"), store.Quote(value.Unquote(text)), err)
		}
	}
	return fmt.Errorf("entity %d of the request: %w", d.number, err)
}

func (u *upsert) run() error {
	var guids, names []string
	for i := range u.call.Entities {
		d := &entityInput{Entity: &u.call.Entities[i], number: i + 1}
		if err := u.parse(d); err != nil {
			d.target = u.Entity(d.GUID) // a partial update may not say its name
			return d.wrapError(err)
		}
		u.inputs = append(u.inputs, d)
		guids = append(guids, d.GUID)
	}
	u.Load(guids)
	for _, d := range u.inputs {
		if u.Entity(d.GUID) == nil {
			names = append(names, d.names...)
		}
	}
	u.LoadNames(names)
	if u.mayReturn() {
		u.LoadDeleted(slice.Filter(names, func(name string) bool { return u.Named(name) == nil }))
	}
	if u.call.Sync {
		known := slice.Filter(slice.Map(names, u.LastNamed), func(n *store.Entity) bool { return n != nil })
		edits.Upgrade(u.Session, known, edits.SharedTexts)
	}
	for _, d := range u.inputs {
		if err := u.identify(d); err != nil {
			return d.wrapError(err)
		}
		if err := u.apply(d); err != nil {
			return d.wrapError(err)
		}
	}
	return u.setRelationships()
}

// mayReturn reports whether a new entity may be a deleted one that returns. An import says itself what each has.
func (u *upsert) mayReturn() bool { return !u.call.Import && !u.call.Partial }

// parse checks all that needs nothing but the types.
func (u *upsert) parse(d *entityInput) (err error) {
	fields, err := store.ParseObject("attributes", d.Attributes, valid.MaxRequest)
	d.given = fields
	if err != nil {
		return err
	}
	if d.TypeName == "" && !store.Placeholder(d.GUID) { // a partial update may go by the guid alone
		if n := u.Entity(d.GUID); n != nil {
			d.entityType = n.Type
		}
	}
	if d.entityType == nil {
		if d.entityType, err = u.Registry.Entity(d.TypeName); err != nil {
			return err
		}
	}
	if d.GUID != "" && !store.Placeholder(d.GUID) && !store.ValidGUID(d.GUID) {
		return fault.Invalid.Errorf("the guid %s is not within the limit of %d bytes of UTF-8 without a slash",
			fault.Quote(d.GUID), store.MaxGUID)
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
	if d.asNew, err = d.entityType.Merge("", d.given, u.whole(d)); err != nil {
		return err
	}
	if d.Status != catalog.Deleted || !u.call.Import { // whose name may be another's by now
		d.names = (&store.Entity{Type: d.entityType, Record: store.Record{TypeName: d.entityType.Name, Attributes: d.asNew}}).UniqueNames()
	}
	return nil
}

// whole reports whether an entity must have every required attribute.
func (u *upsert) whole(d *entityInput) bool { return !u.call.Partial && !d.Incomplete }

// split tells the plain attributes from the relationship attributes.
func (d *entityInput) split(fields value.Fields) error {
	var plain value.Fields
	d.refs = map[string]catalog.Refs{}
	for _, f := range fields {
		if len(d.entityType.Ends[f.Name]) == 0 {
			plain = append(plain, f)
			continue
		}
		var refs catalog.Refs
		if err := refs.UnmarshalJSON([]byte(f.Text)); err != nil {
			return reason.BadValue.Errorf("attribute %s: %s is not a reference such as {\"guid\": ...}, or a list of them",
				f.Name, fault.Quote(f.Text))
		}
		d.refs[f.Name] = refs
	}
	for name, refs := range d.RelationshipAttributes {
		null := refs.Single && len(refs.Items) == 0
		if len(d.entityType.Ends[name]) == 0 && len(refs.Items) > 0 {
			return reason.BadValue.Errorf("attribute %s: %s has no such relationship attribute, but has %q",
				fault.Quote(name), d.entityType.Name, slices.Sorted(maps.Keys(d.entityType.Ends)))
		}
		if _, given := d.refs[name]; len(d.entityType.Ends[name]) > 0 && (!given || !null) {
			d.refs[name] = refs
		}
	}
	d.given = plain
	return nil
}

// identify finds the entity that an input means, or creates it.
func (u *upsert) identify(d *entityInput) error {
	n := u.Entity(d.GUID)
	if n == nil {
		n = cmp.Or(slice.Map(d.names, u.Named)...)
	}
	if n == nil && u.mayReturn() {
		d.deleted = cmp.Or(slice.Map(d.names, u.DeletedNamed)...)
	}
	if d.deleted != nil && u.call.Sync {
		n = d.deleted
		d.deleted = nil
	}
	if earlier := u.byGUID[d.GUID]; earlier != nil && n != earlier {
		return fault.Invalid.Errorf("its guid %s is also that of the %s", fault.Quote(d.GUID), earlier)
	}
	switch {
	case n == nil && u.call.Partial && len(d.names) > 0:
		return reason.NoName.Errorf("there is no such entity to update")
	case n == nil && u.call.Partial:
		return reason.NoGUID.Errorf("there is no entity with the guid %s to update", fault.Quote(d.GUID))
	case n == nil && store.Placeholder(d.GUID):
		n = u.Create(d.entityType, "")
	case n == nil:
		n = u.Create(d.entityType, d.GUID)
	case u.call.CreateOnly && !n.Incomplete:
		return reason.NameTaken.Errorf("it exists already, with the guid %s", n.GUID)
	case n.Incomplete && d.entityType.Supers[n.TypeName]: // a reference may have named only a supertype
		n.Type, n.TypeName = d.entityType, d.entityType.Name
		u.Use(n.TypeName)
	case n.Type != d.entityType:
		return reason.WrongType.Errorf("the guid %s is that of a %s, and an entity keeps its type", fault.Quote(n.GUID), n.TypeName)
	}
	d.target = u.Edit(n)
	if d.GUID != "" {
		u.byGUID[d.GUID] = n
	}
	return nil
}

// apply sets all but the relationships.
func (u *upsert) apply(d *entityInput) (err error) {
	n := d.target
	first := n.IsNew() || n.Incomplete
	status, given := d.Status, d.given
	if u.call.Sync {
		status, given = cmp.Or(status, catalog.Active), edits.OfferAll(n, given)
	}
	if n.Deleted && status == "" {
		return store.DeletedError(n)
	}
	if n.Attributes == "" {
		n.Attributes = d.asNew
	} else if n.Attributes, err = d.entityType.Merge(n.Attributes, given, u.whole(d)); err != nil {
		return err
	}
	if first && !u.call.Partial {
		n.Incomplete = d.Incomplete
		n.Created, n.CreatedBy, n.ImportedBy = u.Now.UnixMilli(), u.User, ""
		if u.call.Import {
			n.Created = cmp.Or(d.CreateTime, n.Created)
			n.CreatedBy = cmp.Or(d.CreatedBy, n.CreatedBy)
			n.Updated = d.UpdateTime
			n.UpdatedBy = d.UpdatedBy
		}
		if n.CreatedBy != u.User && u.User != catalog.Anonymous {
			n.ImportedBy = u.User
		}
		if n.Incomplete && !n.IsNew() { // so that sending it again changes nothing
			n.Created = n.Was.Created
			n.CreatedBy = n.Was.CreatedBy
			n.ImportedBy = n.Was.ImportedBy
		}
	}
	if n.Deleted && status == catalog.Active {
		u.Restore(n, typesys.OwningEnd)
		n.ForgetDrop()
	} else if u.call.Import && d.Status == catalog.Deleted {
		n.Deleted = true
	}
	if d.deleted != nil {
		edits.InheritFromDeleted(u.Session, n, d.deleted)
	}
	u.Claim(n)
	return cmp.Or(store.CheckText("a user's name", n.CreatedBy, n.UpdatedBy), u.annotate(d), u.classify(d, first))
}

func (u *upsert) annotate(d *entityInput) error {
	n := d.target
	if d.Labels != nil {
		labels := d.Labels
		if u.call.Sync {
			labels = edits.OfferLabels(n, labels)
		} else if u.call.KeepAnnotations || u.call.Import {
			labels = slices.Concat(n.Labels, labels)
		}
		if err := setLabels(n, labels); err != nil {
			return err
		}
	}
	if d.CustomAttributes != nil {
		for name, text := range d.CustomAttributes {
			if err := store.CheckText("a custom attribute", name, text); err != nil {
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
		n.Business = edits.MergeBusiness(n.Business, given)
	case u.call.Import:
		n.Business = edits.MergeBusiness(given, n.Business)
	default:
		n.Business = given
	}
	return err
}

func (u *upsert) classify(d *entityInput, first bool) error {
	n := d.target
	if u.call.Classifications == "replace" {
		n.Tags = nil
	} else if u.call.Classifications == "" && !first {
		return nil
	}
	for _, c := range d.Classifications {
		propagated := c.EntityGUID != "" && c.EntityGUID != d.GUID && c.EntityGUID != n.GUID
		if propagated && (u.call.Import || !first) {
			continue
		}
		if err := putTag(u.Session, n, c, false); err != nil {
			return err
		}
	}
	return nil
}
