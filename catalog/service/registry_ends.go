package service

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

// linkEnds gives the entity types their relationship attributes.
func (l *typeLinker) linkEnds() error {
	for _, d := range l.all {
		if d.Category == categoryRelationship {
			if err := l.declareRelation(d); err != nil {
				return err
			}
		}
	}
	for _, ref := range l.bareReferences() {
		if err := l.implyRelation(ref); err != nil {
			return err
		}
	}
	for _, d := range l.all {
		if t := l.entities[d.Name]; t != nil {
			t.markReferences()
			if err := l.orderEnds(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *typeLinker) declareRelation(d definition) error {
	rel := l.relations[d.Name]
	rel.symmetric = d.ends[0].Type == d.ends[1].Type && d.ends[0].Name == d.ends[1].Name
	for i, def := range d.ends {
		if l.entities[def.Type] == nil {
			return badDefinition(d.Name, "endDef%d has the type %s, which is no entity type: define it first", i+1, fault.Quote(def.Type))
		}
		rel.ends[i] = &end{
			relation: rel, index: i, name: def.Name, typeName: def.Type,
			single: def.Cardinality == cardinalitySingle,
			owns:   def.Container && d.relationshipCategory == composition,
			passes: d.propagateTags == tagsBoth || d.propagateTags == [2]string{tagsOneToTwo, tagsTwoToOne}[i],
			legacy: def.Legacy,
		}
		if err := l.attach(rel.ends[i]); err != nil {
			return err
		}
	}
	return nil
}

// attach gives an end to its type and the subtypes.
func (l *typeLinker) attach(e *end) error {
	subtypes := l.entities[e.typeName].subs
	switch {
	case e.name == "", e.relation.symmetric && e.index == 1:
		return nil
	case e.relation.name == columnsRelation && e.index == 0:
		subtypes = subtypes[:1] // tables of other types have columns of their own, or are columns
	}
	for _, t := range subtypes {
		t.ends[e.name] = append(t.ends[e.name], e)
	}
	return l.countInherited(len(subtypes))
}

// target returns the entity type that a reference attribute leads to, or "" for another attribute.
func (a *attribute) target() string {
	if t := a.valueType.item(); t.kind == referenceValue && t != primitiveTypes["objectid"] {
		return t.name
	}
	return ""
}

// bareReference is a reference attribute that no relationship definition stands behind.
type bareReference struct {
	*attribute
	holder  string
	owns    bool
	inverse string
}

// bareReferences lists them where they are first declared. Of a pair, the one that names the
// relation comes first.
func (l *typeLinker) bareReferences() (refs []bareReference) {
	for _, d := range l.all {
		if d.Category != categoryEntity {
			continue
		}
		t := l.entities[d.Name]
		for _, def := range d.attributes {
			inherited := func(super string) bool { return l.entities[super].references[def.Name] != nil }
			if t.references[def.Name] == nil || t.ends[def.Name] != nil || slices.ContainsFunc(d.supers, inherited) {
				continue
			}
			ref := bareReference{attribute: t.references[def.Name], holder: d.Name}
			for _, c := range def.Constraints {
				ref.owns = ref.owns || strings.EqualFold(c.Type, ownedRef)
				if strings.EqualFold(c.Type, inverseRef) {
					ref.inverse = value.Unquote(value.Parse(string(c.Params)).Get("attribute"))
				}
			}
			refs = append(refs, ref)
		}
	}
	rank := func(ref bareReference) int {
		switch {
		case ref.inverse == "":
			return 0
		case ref.owns:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(refs, func(a, b bareReference) int { return rank(a) - rank(b) })
	return refs
}

func (l *typeLinker) implyRelation(ref bareReference) error {
	near := &end{name: ref.Name, typeName: ref.holder, single: ref.valueType.kind != arrayValue, owns: ref.owns, legacy: true}
	target := l.entities[ref.target()]
	if ref.inverse != "" && target.references[ref.inverse] == nil && target.ends[ref.inverse] == nil {
		return badDefinition(ref.holder, "attribute %s: its inverseRef names %s, which is no reference attribute of %s",
			fault.Quote(ref.Name), fault.Quote(ref.inverse), target.name)
	}
	for _, e := range target.ends[ref.inverse] {
		if far := e.other(); far.name == "" && far.typeName == ref.holder {
			near.relation, near.index, near.owns = e.relation, 1, ref.owns && !e.owns
			e.relation.ends[1] = near
			return l.attach(near)
		}
	}

	name := ref.holder + "." + ref.Name
	if l.relations[name] != nil {
		return badDefinition(ref.holder, "attribute %s implies the relationship %s, whose name is taken: rename either", fault.Quote(ref.Name), name)
	}
	rel := &relation{structType: structType{name: name}, label: "__" + name, implied: true}
	far := &end{relation: rel, index: 1, typeName: target.name, single: ref.owns}
	if ref.inverse == ref.Name && target.name == ref.holder && !ref.owns {
		rel.symmetric, far.name, far.single, far.legacy = true, near.name, near.single, true
	}
	near.relation, rel.ends = rel, [2]*end{near, far}
	l.relations[name] = rel
	return l.attach(near)
}

// markReferences marks those of the type's own ends that it declares as attributes too.
func (t *entityType) markReferences() {
	for name := range t.references {
		for _, e := range t.ends[name] {
			if e.typeName == t.name {
				e.legacy = true
			}
		}
	}
}

// orderEnds puts first the end that is declared nearest to the type, and a built-in one before others.
func (l *typeLinker) orderEnds(t *entityType) error {
	for _, a := range t.sorted {
		if ends := t.ends[a.Name]; ends != nil {
			return badDefinition(t.name, "attribute %s has the name of an end of the relationship %s: rename either", fault.Quote(a.Name), ends[0].relation.name)
		}
	}
	nearness := func(e *end) int {
		n := 2 * len(l.entities[e.typeName].supers)
		if isBuiltinType(e.relation.name) {
			n++
		}
		return n
	}
	for _, ends := range t.ends {
		slices.SortStableFunc(ends, func(a, b *end) int { return nearness(b) - nearness(a) })
	}
	return nil
}
