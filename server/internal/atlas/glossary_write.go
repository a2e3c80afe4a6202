package atlas

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

func (k *kind) createOne(q *request) (item, error) {
	it, err := decode[item](q)
	if err != nil {
		return it, err
	}
	created, err := k.create(q, []item{it})
	if err != nil {
		return it, err
	}
	return created[0], nil
}

func (k *kind) createMany(q *request) ([]item, error) {
	items, err := decode[[]item](q)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return k.create(q, items)
}

func (k *kind) create(q *request, items []item) ([]item, error) {
	p := newPlan(q)
	var call catalog.Upsert
	var names []catalog.Ref
	taken := map[string]bool{}
	for _, it := range items {
		if err := p.qualify(k, &it, item{}); err != nil {
			return nil, err
		}
		if taken[it.QualifiedName] {
			return nil, k.exists.errorf("the %s %s is given twice", k.noun, fault.Quote(it.QualifiedName))
		}
		e, err := k.entity(it)
		if err != nil {
			return nil, err
		}
		e.Classifications = it.Classifications
		taken[it.QualifiedName] = true
		call.Entities = append(call.Entities, e)
		names = append(names, catalog.Ref{TypeName: k.typeName, QualifiedName: it.QualifiedName})
	}
	if len(items) > 1 && len(p.renamed) > 0 {
		return nil, badRequest.errorf("a new category with childrenCategories renames them: create it in a request of its own")
	}
	// CreateOnly settles a race, but would refuse the categories that a new one adopts.
	call.CreateOnly = len(p.renamed) == 0
	found, err := q.get(catalog.Get{Refs: names, Headers: true, SkipMissing: true})
	if err != nil {
		return nil, err
	}
	if len(found.Headers) > 0 {
		return nil, k.exists.errorf("the %s %s exists: update it, or choose another name",
			k.noun, fault.Quote(qualifiedName(found.Headers[0].Attributes)))
	}
	done, err := p.commit(k, call)
	if err != nil {
		return nil, err
	}
	return k.show(q, done.GUIDs[:len(items)]...)
}

// replace makes the item what the body says, links included. It leaves a term's assignments, and a
// glossary's terms and categories.
func (k *kind) replace(q *request) (item, error) {
	it, err := decode[item](q)
	if err != nil {
		return it, err
	}
	old, err := k.loadOne(q, q.names.guid)
	if err != nil {
		return it, err
	}
	it.GUID, it.Anchor = old.GUID, cmp.Or(it.Anchor, old.Anchor)
	p := newPlan(q)
	if err := p.qualify(k, &it, old); err != nil {
		return it, err
	}
	e, err := k.entity(it)
	if err != nil {
		return it, err
	}
	return k.update(p, e)
}

// updateTexts sets some of the texts.
func (k *kind) updateTexts(q *request) (item, error) {
	changes, err := decode[map[string]string](q)
	if err != nil {
		return item{}, err
	}
	allowed := only(append([]string{"name"}, k.attributes...), func(name string) bool {
		return name != "examples" && name != "additionalAttributes"
	})
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names {
		if !slices.Contains(allowed, name) {
			return item{}, badPartialAttribute.errorf("a partial update of a %s cannot set %s: it sets %s",
				k.noun, fault.Quote(name), strings.Join(allowed, ", "))
		}
	}
	old, err := k.loadOne(q, q.names.guid)
	if err != nil {
		return old, err
	}
	it := old
	props, err := graph.MarshalProps(changes)
	if err = cmp.Or(err, props.Unmarshal(&it.itemAttributes)); err != nil {
		return it, err
	}
	p := newPlan(q)
	if err := p.qualify(k, &it, old); err != nil {
		return it, err
	}
	attributes, err := it.props(names)
	if err != nil {
		return it, err
	}
	return k.update(p, catalog.Entity{GUID: it.GUID, TypeName: k.typeName, Attributes: attributes})
}

func (k *kind) update(p *plan, e catalog.Entity) (item, error) {
	if _, err := p.commit(k, catalog.Upsert{Entities: []catalog.Entity{e}, Partial: true}); err != nil {
		return item{}, err
	}
	return k.get(p.q)
}

// remove is for good, as it is in Atlas. A glossary takes its terms and categories with it, and a
// category leaves its children at the top.
func (k *kind) remove(q *request) error {
	it, err := k.loadOne(q, q.names.guid)
	if err != nil {
		return err
	}
	doomed := []item{it}
	if k == glossary {
		if doomed, err = term.load(q, each(it.Terms, link.guid)...); err != nil {
			return err
		}
	}
	for _, t := range doomed {
		if n := len(t.AssignedEntities); n > 0 {
			return termInUse.errorf("the term %s is assigned to entities, %d in all: take it off them first",
				fault.Quote(t.QualifiedName), n)
		}
	}
	if len(it.Children) > 0 {
		if err := newPlan(q).release(it); err != nil {
			return err
		}
	}
	if _, err := q.catalog.Delete(q.ctx, catalog.Delete{Refs: byGUID(it.GUID)}); err != nil {
		return err
	}
	_, err = q.catalog.Purge(q.ctx, catalog.Purge{GUIDs: []string{it.GUID}})
	return err
}
