package typesys

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

const (
	maxDefinitions = 10_000
	maxTypeName    = 200    // bytes, of an attribute's name too
	maxDeclared    = 2_000  // attributes, supertypes or entity types in one definition
	maxElements    = 10_000 // of an enum
)

// Atlas's words.
const (
	categoryEnum           = "ENUM"
	categoryStruct         = "STRUCT"
	categoryClassification = "CLASSIFICATION"
	categoryEntity         = "ENTITY"
	categoryRelationship   = "RELATIONSHIP"

	cardinalitySingle = "SINGLE"
	cardinalityList   = "LIST"
	cardinalitySet    = "SET"

	association = "ASSOCIATION"
	aggregation = "AGGREGATION"
	composition = "COMPOSITION"

	tagsNone     = "NONE"
	tagsOneToTwo = "ONE_TO_TWO"
	tagsTwoToOne = "TWO_TO_ONE"
	tagsBoth     = "BOTH"

	ownedRef   = "ownedRef"
	inverseRef = "inverseRef"
)

// definition is a definition of any category, so that one piece of code serves all five.
type definition struct {
	catalog.Def
	attributes []catalog.AttributeDef

	elements     []catalog.EnumElement
	defaultValue string

	supers      []string
	entityTypes []string

	relationshipCategory, label, propagateTags string // a relationship's category, label and propagateTags
	ends                                       [2]catalog.EndDef
}

// flattenDefs shares the slices and maps of defs.
func flattenDefs(defs catalog.TypeDefs) (all []definition) {
	add := func(category string, d definition) {
		d.Category = category
		all = append(all, d)
	}
	for _, d := range defs.Enums {
		add(categoryEnum, definition{Def: d.Def, elements: d.Elements, defaultValue: d.DefaultValue})
	}
	for _, d := range defs.Structs {
		add(categoryStruct, definition{Def: d.Def, attributes: d.Attributes})
	}
	for _, d := range defs.Classifications {
		add(categoryClassification, definition{Def: d.Def, attributes: d.Attributes, supers: d.SuperTypes, entityTypes: d.EntityTypes})
	}
	for _, d := range defs.Entities {
		add(categoryEntity, definition{Def: d.Def, attributes: d.Attributes, supers: d.SuperTypes})
	}
	for _, d := range defs.Relationships {
		add(categoryRelationship, definition{
			Def: d.Def, attributes: d.Attributes, ends: [2]catalog.EndDef{d.End1, d.End2},
			relationshipCategory: d.RelationshipCategory, label: d.RelationshipLabel, propagateTags: d.PropagateTags,
		})
	}
	return all
}

func groupDefs(all []definition) (defs catalog.TypeDefs) {
	for _, d := range all {
		s := catalog.StructDef{Def: d.Def, Attributes: d.attributes}
		switch d.Category {
		case categoryEnum:
			defs.Enums = append(defs.Enums, catalog.EnumDef{Def: d.Def, Elements: d.elements, DefaultValue: d.defaultValue})
		case categoryStruct:
			defs.Structs = append(defs.Structs, s)
		case categoryClassification:
			defs.Classifications = append(defs.Classifications, catalog.ClassificationDef{
				StructDef: s, SuperTypes: d.supers, EntityTypes: d.entityTypes,
			})
		case categoryEntity:
			defs.Entities = append(defs.Entities, catalog.EntityDef{StructDef: s, SuperTypes: d.supers})
		case categoryRelationship:
			defs.Relationships = append(defs.Relationships, catalog.RelationshipDef{
				StructDef: s, End1: d.ends[0], End2: d.ends[1],
				RelationshipCategory: d.relationshipCategory, RelationshipLabel: d.label, PropagateTags: d.propagateTags,
			})
		}
	}
	return defs
}

// clone returns a deep copy, with nil for whatever is empty.
func (d definition) clone() definition {
	d.Options = cloneOptions(d.Options)
	d.elements = append([]catalog.EnumElement(nil), d.elements...)
	d.supers = append([]string(nil), d.supers...)
	d.entityTypes = append([]string(nil), d.entityTypes...)
	d.attributes = append([]catalog.AttributeDef(nil), d.attributes...)
	for i := range d.attributes {
		a := &d.attributes[i]
		a.Options = cloneOptions(a.Options)
		a.Constraints = append([]catalog.Constraint(nil), a.Constraints...)
	}
	return d
}

func cloneOptions(options map[string]string) map[string]string {
	if len(options) == 0 {
		return nil
	}
	return maps.Clone(options)
}

func badDefinition(name, format string, args ...any) error {
	return reason.BadDefinition.Errorf("type %s: %s", fault.Quote(name), fmt.Sprintf(format, args...))
}

// normal returns a deep copy in the one spelling that is stored, having checked all that does not
// depend on other definitions.
func (d definition) normal() (definition, error) {
	d = d.clone()
	if err := d.normalise(); err != nil {
		return d, badDefinition(d.Name, "%v", err)
	}
	return d, nil
}

func (d *definition) normalise() error {
	if err := checkDefinedName(d.Name); err != nil {
		return err
	}
	switch {
	case strings.Contains(d.Name, "/"):
		return errors.New("a type's name cannot hold a slash")
	case d.Category != categoryClassification && strings.ContainsAny(d.Name, "<>,"):
		return errors.New("only a classification's name can hold a comma or an angle bracket")
	case primitiveTypes[d.Name] != nil:
		return errors.New("that is the name of a primitive type: choose another")
	case max(len(d.attributes), len(d.supers), len(d.entityTypes)) > maxDeclared:
		return fmt.Errorf("it is past the limit of %d attributes, supertypes or entity types", maxDeclared)
	case len(d.elements) > maxElements:
		return fmt.Errorf("it is past the limit of %d elements", maxElements)
	case d.Category == categoryEnum && len(d.elements) == 0:
		return errors.New("an enum needs at least one of elementDefs")
	}
	d.TypeVersion = cmp.Or(d.TypeVersion, "1.0")
	d.supers = distinctTexts(d.supers)
	slices.Sort(d.entityTypes)
	d.entityTypes = slices.Compact(d.entityTypes)

	seen := map[string]bool{}
	for _, e := range d.elements {
		if e.Value == "" || seen[e.Value] || !utf8.ValidString(e.Value) {
			return fmt.Errorf("element %s is empty, repeated or not UTF-8", fault.Quote(e.Value))
		}
		seen[e.Value] = true
	}
	for i := range d.attributes {
		a := &d.attributes[i]
		if seen[a.Name] {
			return fmt.Errorf("attribute %s is declared twice", fault.Quote(a.Name))
		}
		seen[a.Name] = true
		if err := normaliseAttribute(a); err != nil {
			return fmt.Errorf("attribute %s: %w", fault.Quote(a.Name), err)
		}
	}
	if d.Category == categoryRelationship {
		return d.normaliseEnds()
	}
	return nil
}

func (d *definition) normaliseEnds() error {
	err := cmp.Or(
		normaliseKeyword("relationshipCategory", &d.relationshipCategory, association, aggregation, composition),
		normaliseKeyword("propagateTags", &d.propagateTags, tagsNone, tagsOneToTwo, tagsTwoToOne, tagsBoth))
	if err != nil {
		return err
	}
	for i := range d.ends {
		e := &d.ends[i]
		err := cmp.Or(checkDefinedName(e.Name),
			normaliseKeyword("cardinality", &e.Cardinality, cardinalitySingle, cardinalitySet, cardinalityList))
		if err != nil {
			return fmt.Errorf("endDef%d: %w", i+1, err)
		}
		if e.Cardinality == cardinalityList {
			e.Cardinality = cardinalitySet
		}
	}
	one, two := d.ends[0], d.ends[1]
	switch {
	case d.relationshipCategory == association && (one.Container || two.Container):
		return errors.New("an ASSOCIATION has no container: make it an AGGREGATION or a COMPOSITION")
	case d.relationshipCategory != association && one.Container == two.Container:
		return fmt.Errorf("its category is %s, so exactly one end must have isContainer", d.relationshipCategory)
	case d.relationshipCategory != association && one.Type == two.Type && one.Name == two.Name:
		return errors.New("a container and its children need ends of different names")
	}
	return nil
}

func normaliseAttribute(a *catalog.AttributeDef) error {
	if err := checkDefinedName(a.Name); err != nil {
		return err
	}
	a.TypeName = strings.TrimSpace(a.TypeName)
	if strings.Contains(a.TypeName, "<") {
		a.TypeName = trimTypeName(a.TypeName)
	}
	if a.Cardinality == "" && strings.HasPrefix(a.TypeName, "array<") {
		a.Cardinality = cardinalityList
	}
	if err := normaliseKeyword("cardinality", &a.Cardinality, cardinalitySingle, cardinalityList, cardinalitySet); err != nil {
		return err
	}
	setCounts(a)
	for i := range a.Constraints {
		params, err := value.Compact("a constraint's params", string(a.Constraints[i].Params), 4<<10)
		if err != nil {
			return err
		}
		a.Constraints[i].Params = catalog.Props(canonicalJSON(params))
	}
	return nil
}

// trimTypeName drops the spaces around the parts of a name such as "map<string, int>".
func trimTypeName(name string) string {
	for _, mark := range []string{"<", ",", ">"} {
		parts := strings.Split(name, mark)
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		name = strings.Join(parts, mark)
	}
	return name
}

// setCounts fills in the counts, which clients read and the catalogue does not enforce.
func setCounts(a *catalog.AttributeDef) {
	switch {
	case a.Optional:
		a.ValuesMinCount = 0
	case a.ValuesMinCount < 1 || a.Cardinality == cardinalitySingle:
		a.ValuesMinCount = 1
	}
	switch {
	case a.Cardinality == cardinalitySingle:
		a.ValuesMaxCount = 1
	case a.ValuesMaxCount < 2:
		a.ValuesMaxCount = math.MaxInt32
	}
}

// normaliseKeyword puts a word in upper case. The first choice is the default.
func normaliseKeyword(field string, word *string, choices ...string) error {
	upper := cmp.Or(strings.ToUpper(*word), choices[0])
	if !slices.Contains(choices, upper) {
		return fmt.Errorf("%s is %s: use one of %s", field, fault.Quote(*word), strings.Join(choices, ", "))
	}
	*word = upper
	return nil
}

func checkDefinedName(name string) error {
	switch {
	case name == "":
		return errors.New("it needs a name")
	case len(name) > maxTypeName:
		return fmt.Errorf("the name takes %d bytes, past the limit of %d", len(name), maxTypeName)
	case !utf8.ValidString(name), strings.TrimSpace(name) != name,
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return errors.New("a name must be printable, and neither start nor end with a space")
	}
	return nil
}

// distinctTexts removes repeats in place, and keeps the order.
func distinctTexts(texts []string) []string {
	if len(texts) < 2 {
		return texts
	}
	seen := make(map[string]bool, len(texts))
	return slices.DeleteFunc(texts, func(text string) bool {
		repeat := seen[text]
		seen[text] = true
		return repeat
	})
}
