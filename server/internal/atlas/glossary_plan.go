package atlas

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// plan works out qualified names, so that a change and the renames that follow from it are one Upsert.
// A term or a top category is NAME@GLOSSARY, and another category is NAME.PARENT, each by its
// qualified name. A glossary keeps the one that it was made with.
type plan struct {
	q          *request
	glossaries map[string]string // qualified names, by guid
	placed     map[string]bool   // the categories whose names are final
	renamed    []catalog.Entity
}

func newPlan(q *request) *plan {
	return &plan{q: q, glossaries: map[string]string{}, placed: map[string]bool{}}
}

func (p *plan) commit(k *kind, call catalog.Upsert) (catalog.Mutations, error) {
	call.Entities = append(call.Entities, p.renamed...)
	done, err := p.q.catalog.Upsert(p.q.ctx, call)
	return done, k.exists.replace(fault.Conflict, err)
}

// qualify checks an item and gives it its qualified name. For a new one, old is empty.
func (p *plan) qualify(k *kind, it *item, old item) error {
	switch {
	case strings.TrimSpace(it.Name) == "":
		return k.unnamed.errorf("the %s has no name", k.noun)
	case it.Name != old.Name && strings.ContainsAny(it.Name, "@.<>"):
		return badDisplayName.errorf("the name %s has one of @ . < >, which a %s's may not", fault.Quote(it.Name), k.noun)
	case k == glossary:
		it.QualifiedName = cmp.Or(old.QualifiedName, it.QualifiedName, it.Name)
		return nil
	case it.Anchor.GlossaryGUID == "":
		return noAnchor.errorf(`the %s %s is in no glossary: add "anchor": {"glossaryGuid": GUID}`, k.noun, fault.Quote(it.Name))
	}
	top, err := p.top(it.Anchor)
	if err != nil {
		return err
	}
	it.QualifiedName = it.Name + top
	if k == term {
		return nil
	}
	if old.GUID != "" && old.Anchor.GlossaryGUID != it.Anchor.GlossaryGUID {
		return otherGlossary.errorf("the category %s cannot move to another glossary: make a new one there", fault.Quote(it.Name))
	}
	return p.place(it, old, top)
}

// top returns what follows the name of an item at the top of a glossary.
func (p *plan) top(anchor link) (string, error) {
	guid := anchor.GlossaryGUID
	if p.glossaries[guid] == "" {
		h, err := glossary.header(p.q, guid)
		if err != nil {
			return "", err
		}
		p.glossaries[guid] = qualifiedName(h.Attributes)
	}
	return "@" + p.glossaries[guid], nil
}

// place puts a category under its parent and over its children, and sends to the top those it has lost.
func (p *plan) place(c *item, old item, top string) error {
	above := map[string]bool{}
	for guid := c.Parent.CategoryGUID; guid != "" && !above[guid]; {
		ancestor, err := p.sibling(*c, guid)
		if err != nil {
			return err
		}
		if len(above) == 0 {
			c.QualifiedName = c.Name + "." + ancestor.QualifiedName
		}
		above[guid] = true
		guid = ancestor.Parent.CategoryGUID
	}
	children := each(c.Children, link.guid)
	if above[c.GUID] || slices.ContainsFunc(children, func(guid string) bool { return above[guid] || guid == old.GUID && guid != "" }) {
		return badRequest.errorf("the category %s would be below itself", fault.Quote(c.Name))
	}
	p.placed[c.GUID] = true
	if err := p.move(*c, children, "."+c.QualifiedName); err != nil {
		return err
	}
	return p.move(*c, each(old.Children, link.guid), top)
}

// release takes a category's children from it.
func (p *plan) release(c item) error {
	top, err := p.top(c.Anchor)
	if err != nil {
		return err
	}
	if err := p.move(c, each(c.Children, link.guid), top); err != nil {
		return err
	}
	childless := catalog.Entity{
		GUID: c.GUID, TypeName: category.typeName, RelationshipAttributes: map[string]catalog.Refs{"childrenCategories": {}},
	}
	_, err = p.commit(category, catalog.Upsert{Entities: []catalog.Entity{childless}, Partial: true})
	return err
}

// move gives categories of c's glossary a new suffix, and renames those below them.
func (p *plan) move(c item, guids []string, suffix string) error {
	// All are marked first, since one of them may until now have been below another.
	guids = only(guids, func(guid string) bool { return !p.placed[guid] })
	for _, guid := range guids {
		p.placed[guid] = true
	}
	for _, guid := range guids {
		child, err := p.sibling(c, guid)
		if err != nil {
			return err
		}
		if child.QualifiedName == child.Name+suffix {
			continue
		}
		child.QualifiedName = child.Name + suffix
		attributes, err := child.props(nil)
		if err != nil {
			return err
		}
		p.renamed = append(p.renamed, catalog.Entity{
			GUID: guid, TypeName: category.typeName, Attributes: attributes,
			RelationshipAttributes: map[string]catalog.Refs{"anchor": single(child.Anchor)},
		})
		if err := p.move(c, each(child.Children, link.guid), "."+child.QualifiedName); err != nil {
			return err
		}
	}
	return nil
}

// sibling reads a category that has to be in the same glossary as c.
func (p *plan) sibling(c item, guid string) (item, error) {
	other, err := category.loadOne(p.q, guid)
	if err == nil && other.Anchor.GlossaryGUID != c.Anchor.GlossaryGUID {
		err = otherGlossary.errorf("the category %s is in another glossary than %s", fault.Quote(other.QualifiedName), fault.Quote(c.Name))
	}
	return other, err
}

// props returns both names and these attributes. An empty one is null, which removes it.
func (a itemAttributes) props(names []string) (catalog.Props, error) {
	var all map[string]jsontext.Value
	text, err := graph.MarshalProps(a)
	if err = cmp.Or(err, text.Unmarshal(&all)); err != nil {
		return "", err
	}
	chosen := map[string]jsontext.Value{}
	for _, name := range append([]string{"qualifiedName", "name"}, names...) {
		chosen[name] = all[name]
	}
	return graph.MarshalProps(chosen)
}

func single(l link) catalog.Refs {
	if l.guid() == "" {
		return catalog.Refs{Single: true}
	}
	return catalog.Refs{Single: true, Items: byGUID(l.guid())}
}

// entity returns the whole of an item.
func (k *kind) entity(it item) (catalog.Entity, error) {
	attributes, err := it.props(k.attributes)
	e := catalog.Entity{GUID: it.GUID, TypeName: k.typeName, Attributes: attributes}
	if err != nil || k == glossary {
		return e, err
	}
	e.RelationshipAttributes = map[string]catalog.Refs{"anchor": single(it.Anchor)}
	if k == category {
		e.RelationshipAttributes["parentCategory"] = single(it.Parent)
	}
	lists := it.lists()
	for _, name := range k.links {
		var refs catalog.Refs
		for _, l := range *lists[name] {
			if l.guid() == "" {
				return e, badRequest.errorf("an entry in %s of %s has no termGuid or categoryGuid", name, fault.Quote(it.Name))
			}
			if l.guid() == it.GUID {
				return e, relatedToSelf.errorf("the %s %s has itself in %s", k.noun, fault.Quote(it.Name), name)
			}
			ref, err := l.ref(name)
			if err != nil {
				return e, err
			}
			refs.Items = append(refs.Items, ref)
		}
		e.RelationshipAttributes[name] = refs
	}
	return e, nil
}

// ref keeps those of the link's attributes that the relationship has.
func (l link) ref(attribute string) (catalog.Ref, error) {
	a := l.linkAttributes
	a.Status = strings.ToUpper(a.Status)
	switch attribute {
	case "childrenCategories":
		return catalog.Ref{GUID: l.guid()}, nil
	case "terms", "categories":
		a = linkAttributes{Description: a.Description, Status: a.Status}
	}
	props, err := graph.MarshalProps(a)
	return catalog.Ref{GUID: l.guid(), RelationshipAttributes: &catalog.Struct{Attributes: props}}, err
}
