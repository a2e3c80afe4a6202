package typesys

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
		if t := l.Entities[d.Name]; t != nil {
			t.markReferences()
			if err := l.orderEnds(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *typeLinker) declareRelation(d definition) error {
	rel := l.Relations[d.Name]
	rel.Symmetric = d.ends[0].Type == d.ends[1].Type && d.ends[0].Name == d.ends[1].Name
	for i, def := range d.ends {
		if l.Entities[def.Type] == nil {
			return badDefinition(d.Name, "endDef%d has the type %s, which is no entity type: define it first", i+1, fault.Quote(def.Type))
		}
		rel.Ends[i] = &End{
			Relation: rel, Index: i, Name: def.Name, TypeName: def.Type,
			Single: def.Cardinality == cardinalitySingle,
			Owns:   def.Container && d.relationshipCategory == composition,
			Passes: d.propagateTags == tagsBoth || d.propagateTags == [2]string{tagsOneToTwo, tagsTwoToOne}[i],
			legacy: def.Legacy,
		}
		if err := l.attach(rel.Ends[i]); err != nil {
			return err
		}
	}
	return nil
}

// attach gives an end to its type and the subtypes.
func (l *typeLinker) attach(e *End) error {
	subtypes := l.Entities[e.TypeName].Subs
	switch {
	case e.Name == "", e.Relation.Symmetric && e.Index == 1:
		return nil
	case e.Relation.Name == ColumnsRelation && e.Index == 0:
		subtypes = subtypes[:1] // tables of other types have columns of their own, or are columns
	}
	for _, t := range subtypes {
		t.Ends[e.Name] = append(t.Ends[e.Name], e)
	}
	return l.countInherited(len(subtypes))
}

// target returns the entity type that a reference attribute leads to, or "" for another attribute.
func (a *Attribute) target() string {
	if t := a.valueType.item(); t.kind == referenceValue && t != primitiveTypes["objectid"] {
		return t.name
	}
	return ""
}

// bareReference is a reference attribute that no relationship definition stands behind.
type bareReference struct {
	*Attribute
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
		t := l.Entities[d.Name]
		for _, def := range d.attributes {
			inherited := func(super string) bool { return l.Entities[super].references[def.Name] != nil }
			if t.references[def.Name] == nil || t.Ends[def.Name] != nil || slices.ContainsFunc(d.supers, inherited) {
				continue
			}
			ref := bareReference{Attribute: t.references[def.Name], holder: d.Name}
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
	near := &End{Name: ref.Name, TypeName: ref.holder, Single: ref.valueType.kind != arrayValue, Owns: ref.owns, legacy: true}
	target := l.Entities[ref.target()]
	if ref.inverse != "" && target.references[ref.inverse] == nil && target.Ends[ref.inverse] == nil {
		return badDefinition(ref.holder, "attribute %s: its inverseRef names %s, which is no reference attribute of %s",
			fault.Quote(ref.Name), fault.Quote(ref.inverse), target.Name)
	}
	for _, e := range target.Ends[ref.inverse] {
		if far := e.Other(); far.Name == "" && far.TypeName == ref.holder {
			near.Relation, near.Index, near.Owns = e.Relation, 1, ref.owns && !e.Owns
			e.Relation.Ends[1] = near
			return l.attach(near)
		}
	}

	name := ref.holder + "." + ref.Name
	if l.Relations[name] != nil {
		return badDefinition(ref.holder, "attribute %s implies the relationship %s, whose name is taken: rename either",
			fault.Quote(ref.Name), name)
	}
	rel := &Relation{StructType: StructType{Name: name}, Label: "__" + name, implied: true}
	far := &End{Relation: rel, Index: 1, TypeName: target.Name, Single: ref.owns}
	if ref.inverse == ref.Name && target.Name == ref.holder && !ref.owns {
		rel.Symmetric = true
		far.Name = near.Name
		far.Single = near.Single
		far.legacy = true
	}
	near.Relation = rel
	rel.Ends = [2]*End{near, far}
	l.Relations[name] = rel
	return l.attach(near)
}

// markReferences marks those of the type's own ends that it declares as attributes too.
func (t *EntityType) markReferences() {
	for name := range t.references {
		for _, e := range t.Ends[name] {
			if e.TypeName == t.Name {
				e.legacy = true
			}
		}
	}
}

// orderEnds puts first the end that is declared nearest to the type, and a built-in one before others.
func (l *typeLinker) orderEnds(t *EntityType) error {
	for _, a := range t.sorted {
		if ends := t.Ends[a.Name]; ends != nil {
			return badDefinition(t.Name, "attribute %s has the name of an end of the relationship %s: rename either",
				fault.Quote(a.Name), ends[0].Relation.Name)
		}
	}
	nearness := func(e *End) int {
		n := 2 * len(l.Entities[e.TypeName].Supers)
		if isBuiltinType(e.Relation.Name) {
			n++
		}
		return n
	}
	for _, ends := range t.Ends {
		slices.SortStableFunc(ends, func(a, b *End) int { return nearness(b) - nearness(a) })
	}
	return nil
}
