// Package typesys is the catalogue's type system. It checks definitions and links them into a [Registry],
// allows only those changes that leave stored entities valid, and puts values in canonical form. It reads
// and stores nothing.
package typesys

import (
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

// Registry is a set of definitions that has been checked and linked up. It never changes.
type Registry struct {
	Defs            catalog.TypeDefs // as they are stored: without SubTypes and RelationshipAttributes
	Entities        map[string]*EntityType
	Classifications map[string]*classificationType
	Relations       map[string]*Relation // those that reference attributes imply too
	byName          map[string]definition
}

// StructType is the plain attributes of a type, inherited ones included.
type StructType struct {
	Name       string
	Attributes map[string]*Attribute
	sorted     []*Attribute // by name
	expected   []*Attribute // those that are required or have a default
}

// Attribute is the definition of an attribute, with its type resolved.
type Attribute struct {
	catalog.AttributeDef
	valueType   *valueType
	defaultJSON string // the default, as canonical JSON
}

// EntityType is the definition of an entity type, with all that it inherits.
type EntityType struct {
	StructType
	Supers map[string]bool // itself and all that it inherits from
	Subs   []*EntityType   // itself, and then all that inherit from it, by name
	// Ends has its relationship attributes. Several relations may give it the same name: the one
	// to use by default comes first.
	Ends    map[string][]*End
	Unique  []string // names of attributes, qualifiedName first
	Indexed []string // names of the other indexable attributes with scalar values, but for name
	Display string   // the attribute that names it for people: the option displayTextAttribute, name or qualifiedName

	references map[string]*Attribute // declared as attributes, and served by ends
}

type classificationType struct {
	StructType
	supers map[string]bool // itself and all that it inherits from
	Subs   []string        // itself and all that inherit from it

	limits map[string][]string // the EntityTypes of each of supers that has any
}

// Relation is a type of relationship.
type Relation struct {
	StructType
	Label string
	Ends  [2]*End
	// Symmetric is set if both ends have the same type and name, as synonyms do.
	Symmetric bool
	implied   bool // by a reference attribute: it has no definition
}

// End is a relationship attribute of an entity type. Subtypes share it.
type End struct {
	Relation *Relation
	Index    int    // in Relation.Ends
	Name     string // empty at the far end of a reference attribute that has no inverse
	TypeName string // of the entity that has the attribute
	Single   bool
	Owns     bool // the container of a composition
	Passes   bool // classifications go from this end to the other
	legacy   bool // shown among the plain attributes too
}

// Other returns the opposite end.
func (e *End) Other() *End { return e.Relation.Ends[1-e.Index] }

// Legacy reports whether the end shows among the plain attributes of t, which may be a subtype that declares it as one.
func (t *EntityType) Legacy(e *End) bool { return e.legacy || t.references[e.Name] != nil }

// Requires reports whether t declares the end as a reference attribute that is not optional.
func (t *EntityType) Requires(e *End) bool {
	a := t.references[e.Name]
	return a != nil && !a.Optional && !isBuiltinType(t.Name)
}

// Entity fails with WrongType, naming the types that are close or, if they are few, all.
func (r *Registry) Entity(name string) (*EntityType, error) {
	return typeNamed(r.Entities, name, "entity", reason.WrongType)
}

// Classification fails with NoType.
func (r *Registry) Classification(name string) (*classificationType, error) {
	return typeNamed(r.Classifications, name, "classification", reason.NoType)
}

// Relation fails with WrongType.
func (r *Registry) Relation(name string) (*Relation, error) {
	return typeNamed(r.Relations, name, "relationship", reason.WrongType)
}

func typeNamed[T any](types map[string]*T, name, kind string, why reason.Reason) (*T, error) {
	if t := types[name]; t != nil {
		return t, nil
	}
	return nil, why.Errorf("there is no %s type %s: %s", kind, fault.Quote(name),
		suggestNames(name, slices.Sorted(maps.Keys(types)), "define it first"))
}

// suggestNames says which of the known names may have been meant, or else gives the advice.
func suggestNames(name string, known []string, advice string) string {
	const few = 12
	if len(known) > 0 && len(known) <= few {
		return "use one of " + strings.Join(known, ", ") + ", or " + advice
	}
	name = strings.ToLower(name[:min(len(name), maxTypeName)])
	var best []string
	longest := max(3, (len(name)+1)/2)
	for _, k := range known {
		switch n := sharedEnds(name, strings.ToLower(k)); {
		case n > longest:
			best, longest = []string{k}, n
		case n == longest && len(best) < few:
			best = append(best, k)
		}
	}
	if best == nil {
		return advice
	}
	return "use " + strings.Join(best, " or ") + ", or " + advice
}

// sharedEnds counts the bytes with which a and b both start or end, which a slip leaves alone.
func sharedEnds(a, b string) int {
	head, tail, n := 0, 0, min(len(a), len(b))
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail < n && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}

// Admits reports whether the classification may be put on an entity of a type.
func (c *classificationType) Admits(t *EntityType) bool {
	for _, allowed := range c.limits {
		if !slices.ContainsFunc(allowed, func(name string) bool { return t.Supers[name] }) {
			return false
		}
	}
	return true
}

// Show returns a deep copy of the named definitions, or of all for nil, with what the catalogue derives.
func (r *Registry) Show(names []string) catalog.TypeDefs {
	wanted := nameSet(names)
	var shown []definition
	children := map[string][]string{}
	for _, d := range flattenDefs(r.Defs) {
		for _, super := range d.supers {
			children[super] = append(children[super], d.Name)
		}
		if names == nil || wanted[d.Name] {
			shown = append(shown, d.clone())
		}
	}
	defs := groupDefs(shown)
	for i := range defs.Classifications {
		d := &defs.Classifications[i]
		d.SubTypes = children[d.Name]
	}
	for i := range defs.Entities {
		d := &defs.Entities[i]
		d.SubTypes = children[d.Name]
		t := r.Entities[d.Name]
		for _, name := range slices.Sorted(maps.Keys(t.Ends)) {
			for _, e := range t.Ends[name] {
				if !e.Relation.implied {
					d.RelationshipAttributes = append(d.RelationshipAttributes, t.showEnd(e))
				}
			}
		}
	}
	return defs
}

// ShowDefined is Show for the types that a call defines or patches.
func (r *Registry) ShowDefined(call catalog.DefineTypes) catalog.TypeDefs {
	return r.Show(mentionedNames(flattenDefs(call.TypeDefs), call.Patches))
}

func (t *EntityType) showEnd(e *End) catalog.RelationshipAttributeDef {
	a := catalog.AttributeDef{Name: e.Name, TypeName: e.Other().TypeName, Optional: !t.Requires(e), Cardinality: cardinalitySingle}
	if !e.Single {
		a.TypeName, a.Cardinality = "array<"+a.TypeName+">", cardinalitySet
	}
	if e.Owns {
		a.Constraints = []catalog.Constraint{{Type: ownedRef}}
	}
	setCounts(&a)
	return catalog.RelationshipAttributeDef{AttributeDef: a, RelationshipTypeName: e.Relation.Name, Legacy: t.Legacy(e)}
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
