package typesys

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

const (
	maxAncestors = 100       // of one type
	maxInherited = 2_000_000 // attributes, ends and ancestors, summed over all types
	maxNesting   = 8         // of arrays and maps in an attribute's type
)

// NewRegistry checks and links stored definitions. The built-in ones may be left out.
func NewRegistry(defs catalog.TypeDefs) (*Registry, error) {
	byName := maps.Clone(Builtin().byName)
	for _, d := range flattenDefs(defs) {
		d, err := d.normal()
		if err != nil {
			return nil, err
		}
		byName[d.Name] = d
	}
	return linkTypes(byName)
}

// typeLinker builds a registry.
type typeLinker struct {
	*Registry
	all          []definition            // by name
	named        map[string]*valueType   // the enums, structs and entities
	inheritances map[string]*inheritance // nil while one is being worked out
	inherited    int
}

// inheritance is what a type has from its ancestors and itself.
type inheritance struct {
	supers     map[string]bool
	attributes map[string]*Attribute
}

// linkTypes takes definitions in normal form, and keeps the map.
func linkTypes(byName map[string]definition) (*Registry, error) {
	if len(byName) > maxDefinitions {
		return nil, reason.BadDefinition.Errorf("a catalogue holds at most %d type definitions: drop some first", maxDefinitions)
	}
	l := typeLinker{
		Registry: &Registry{
			byName:          byName,
			Entities:        map[string]*EntityType{},
			Classifications: map[string]*classificationType{},
			Relations:       map[string]*Relation{},
		},
		named:        map[string]*valueType{},
		inheritances: map[string]*inheritance{},
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		d := byName[name]
		l.all = append(l.all, d)
		switch d.Category {
		case categoryEnum:
			l.named[name] = enumValueType(d)
		case categoryStruct:
			l.named[name] = &valueType{kind: structValue, name: name, structType: new(StructType)}
		case categoryEntity:
			l.named[name] = &valueType{kind: referenceValue, name: name}
		}
	}
	l.Defs = groupDefs(l.all)
	for _, d := range l.all {
		if err := l.add(d); err != nil {
			return nil, err
		}
	}
	l.listSubtypes()
	if err := l.linkEnds(); err != nil {
		return nil, err
	}
	return l.Registry, nil
}

func (l *typeLinker) add(d definition) error {
	h, err := l.inherit(d, 0)
	if err != nil {
		return err
	}
	switch d.Category {
	case categoryStruct:
		*l.named[d.Name].structType = newStructType(d.Name, h.attributes)
	case categoryEntity:
		l.Entities[d.Name] = newEntityType(d, h)
	case categoryRelationship:
		l.Relations[d.Name] = &Relation{StructType: newStructType(d.Name, h.attributes), Label: cmp.Or(d.label, "r:"+d.Name)}
	case categoryClassification:
		for _, name := range d.entityTypes {
			if l.byName[name].Category != categoryEntity {
				return badDefinition(d.Name, "entityTypes has %s, which is no entity type: define it first", fault.Quote(name))
			}
		}
		c := &classificationType{
			StructType: newStructType(d.Name, h.attributes), supers: h.supers, Subs: []string{d.Name}, limits: map[string][]string{},
		}
		for super := range h.supers {
			if allowed := l.byName[super].entityTypes; allowed != nil {
				c.limits[super] = allowed
			}
		}
		l.Classifications[d.Name] = c
	}
	return nil
}

// inherit works out each type once, so that diamonds cost nothing.
func (l *typeLinker) inherit(d definition, depth int) (*inheritance, error) {
	h, begun := l.inheritances[d.Name]
	switch {
	case h != nil:
		return h, nil
	case begun:
		return nil, badDefinition(d.Name, "it inherits from itself: remove a supertype from the cycle")
	case depth > maxAncestors:
		return nil, badDefinition(d.Name, "a type that inherits from it is past the limit of %d ancestors", maxAncestors)
	}
	l.inheritances[d.Name] = nil
	h = &inheritance{supers: map[string]bool{d.Name: true}, attributes: map[string]*Attribute{}}
	for _, name := range d.supers {
		if l.byName[name].Category != d.Category {
			return nil, badDefinition(d.Name, "its supertype %s is no %s type: define it first",
				fault.Quote(name), strings.ToLower(d.Category))
		}
		super, err := l.inherit(l.byName[name], depth+1)
		if err != nil {
			return nil, err
		}
		maps.Copy(h.supers, super.supers)
		if len(h.supers) > maxAncestors+1 {
			return nil, badDefinition(d.Name, "it is past the limit of %d ancestors", maxAncestors)
		}
		if err := l.countInherited(len(super.supers) + len(super.attributes)); err != nil {
			return nil, err
		}
		for _, a := range super.attributes {
			if err := h.take(a); err != nil {
				return nil, badDefinition(d.Name, "%v", err)
			}
		}
	}
	for _, def := range d.attributes {
		a, err := l.newAttribute(def)
		if err != nil {
			return nil, badDefinition(d.Name, "attribute %s: %v", fault.Quote(def.Name), err)
		}
		if err := h.take(a); err != nil {
			return nil, badDefinition(d.Name, "%v", err)
		}
	}
	l.inheritances[d.Name] = h
	return h, nil
}

// take adds an attribute. One that is declared again keeps every promise of the other declarations,
// since an instance of a type is an instance of its supertypes too.
func (h *inheritance) take(a *Attribute) error {
	if had := h.attributes[a.Name]; had != nil && had != a {
		if had.TypeName != a.TypeName {
			return fmt.Errorf("attribute %s is %s, and is inherited as %s too: give both one type",
				fault.Quote(a.Name), a.TypeName, had.TypeName)
		}
		both := *a
		both.Optional = a.Optional && had.Optional
		both.Unique = a.Unique || had.Unique
		both.Indexable = a.Indexable || had.Indexable
		both.defaultJSON = cmp.Or(a.defaultJSON, had.defaultJSON)
		a = &both
	}
	h.attributes[a.Name] = a
	return nil
}

func (l *typeLinker) countInherited(n int) error {
	l.inherited += n
	if l.inherited > maxInherited {
		return reason.BadDefinition.Errorf(
			"the types inherit more than %d attributes and relationships in all: give their supertypes fewer", maxInherited)
	}
	return nil
}

func (l *typeLinker) newAttribute(def catalog.AttributeDef) (*Attribute, error) {
	t, err := l.resolve(def.TypeName, 0)
	if err != nil {
		return nil, err
	}
	if t.kind == arrayValue {
		t.set = def.Cardinality == cardinalitySet
	}
	a := &Attribute{AttributeDef: def, valueType: t}
	if def.DefaultValue != "" && t.scalar() {
		if a.defaultJSON, err = t.fromText(def.DefaultValue); err != nil {
			return nil, fmt.Errorf("defaultValue: %w", err)
		}
	}
	return a, nil
}

func (l *typeLinker) resolve(name string, depth int) (*valueType, error) {
	if t := cmp.Or(primitiveTypes[name], l.named[name]); t != nil {
		return t, nil
	}
	if depth == maxNesting {
		return nil, fmt.Errorf("its type nests arrays and maps past the limit of %d levels", maxNesting)
	}
	outer, inner, _ := strings.Cut(name, "<")
	inner, closed := strings.CutSuffix(inner, ">")
	switch {
	case closed && outer == "array":
		element, err := l.resolve(inner, depth+1)
		return &valueType{kind: arrayValue, name: name, element: element}, err
	case closed && outer == "map":
		keyName, elementName, _ := strings.Cut(inner, ",")
		key := cmp.Or(primitiveTypes[keyName], l.named[keyName])
		if key == nil || !key.scalar() || elementName == "" {
			return nil, errors.New("write a map as map<K,V>, where K is a primitive type or an enum")
		}
		element, err := l.resolve(elementName, depth+1)
		return &valueType{kind: mapValue, name: name, key: key, element: element}, err
	}
	return nil, fmt.Errorf("%s is no primitive, enum, struct or entity type: define it first", fault.Quote(name))
}

func newStructType(name string, attributes map[string]*Attribute) StructType {
	s := StructType{Name: name, Attributes: attributes}
	s.sorted = slices.SortedFunc(maps.Values(attributes), func(a, b *Attribute) int { return strings.Compare(a.Name, b.Name) })
	for _, a := range s.sorted {
		if !a.Optional || a.defaultJSON != "" {
			s.expected = append(s.expected, a)
		}
	}
	return s
}

func newEntityType(d definition, h *inheritance) *EntityType {
	t := &EntityType{Supers: h.supers, Ends: map[string][]*End{}, references: map[string]*Attribute{}}
	t.Subs = []*EntityType{t}
	plain := make(map[string]*Attribute, len(h.attributes))
	for name, a := range h.attributes {
		if a.target() != "" {
			t.references[name] = a
		} else {
			plain[name] = a
		}
	}
	t.StructType = newStructType(d.Name, plain)
	for _, a := range t.sorted {
		switch {
		case !a.valueType.scalar():
		case a.Unique && a.Name == "qualifiedName":
			t.Unique = slices.Insert(t.Unique, 0, a.Name)
		case a.Unique:
			t.Unique = append(t.Unique, a.Name)
		case a.Indexable && a.Name != "name":
			t.Indexed = append(t.Indexed, a.Name)
		}
	}
	t.Display = "qualifiedName"
	for _, name := range []string{"name", d.Options["displayTextAttribute"]} {
		if plain[name] != nil {
			t.Display = name
		}
	}
	return t
}

func (l *typeLinker) listSubtypes() {
	for _, d := range l.all {
		for super := range l.inheritances[d.Name].supers {
			switch {
			case super == d.Name:
			case d.Category == categoryEntity:
				l.Entities[super].Subs = append(l.Entities[super].Subs, l.Entities[d.Name])
			default:
				l.Classifications[super].Subs = append(l.Classifications[super].Subs, d.Name)
			}
		}
	}
}
