package service

import (
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

// registry is a set of definitions that has been checked and linked up. It never changes.
type registry struct {
	defs            catalog.TypeDefs // as they are stored: without SubTypes and RelationshipAttributes
	entities        map[string]*entityType
	classifications map[string]*classificationType
	relations       map[string]*relation // those that reference attributes imply too
	byName          map[string]definition
}

// structType is the plain attributes of a type, inherited ones included.
type structType struct {
	name       string
	attributes map[string]*attribute
	sorted     []*attribute // by name
	expected   []*attribute // those that are required or have a default
}

type attribute struct {
	catalog.AttributeDef
	valueType   *valueType
	defaultJSON string // the default, as canonical JSON
}

type entityType struct {
	structType
	supers map[string]bool // itself and all that it inherits from
	subs   []*entityType   // itself, and then all that inherit from it, by name
	// ends has its relationship attributes. Several relations may give it the same name: the one
	// to use by default comes first.
	ends    map[string][]*end
	unique  []string // names of attributes, qualifiedName first
	indexed []string // names of the other indexable attributes with scalar values, but for name
	display string   // the attribute that names it for people: the option displayTextAttribute, name or qualifiedName

	references map[string]*attribute // declared as attributes, and served by ends
}

type classificationType struct {
	structType
	supers map[string]bool // itself and all that it inherits from
	subs   []string        // itself and all that inherit from it

	limits map[string][]string // the EntityTypes of each of supers that has any
}

type relation struct {
	structType
	label string
	ends  [2]*end
	// symmetric is set if both ends have the same type and name, as synonyms do.
	symmetric bool
	implied   bool // by a reference attribute: it has no definition
}

// end is a relationship attribute of an entity type. Subtypes share it.
type end struct {
	relation *relation
	index    int    // in relation.ends
	name     string // empty at the far end of a reference attribute that has no inverse
	typeName string // of the entity that has the attribute
	single   bool
	owns     bool // the container of a composition
	passes   bool // classifications go from this end to the other
	legacy   bool // shown among the plain attributes too
}

func (e *end) other() *end { return e.relation.ends[1-e.index] }

// legacy is e.legacy, or whether t is a subtype that declares the end as an attribute.
func (t *entityType) legacy(e *end) bool { return e.legacy || t.references[e.name] != nil }

// requires reports whether t declares the end as a reference attribute that is not optional.
func (t *entityType) requires(e *end) bool {
	a := t.references[e.name]
	return a != nil && !a.Optional && !isBuiltinType(t.name)
}

// entity fails with WrongType, naming the types that are close or, if they are few, all.
func (r *registry) entity(name string) (*entityType, error) {
	return typeNamed(r.entities, name, "entity", reason.WrongType)
}

// classification fails with NoType.
func (r *registry) classification(name string) (*classificationType, error) {
	return typeNamed(r.classifications, name, "classification", reason.NoType)
}

// relation fails with WrongType.
func (r *registry) relation(name string) (*relation, error) {
	return typeNamed(r.relations, name, "relationship", reason.WrongType)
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
	atMost := max(3, (len(name)+1)/2)
	for _, k := range known {
		switch n := sharedEnds(name, strings.ToLower(k)); {
		case n > atMost:
			best, atMost = []string{k}, n
		case n == atMost && len(best) < few:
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

// admits reports whether the classification may be put on an entity of a type.
func (c *classificationType) admits(t *entityType) bool {
	for _, allowed := range c.limits {
		if !slices.ContainsFunc(allowed, func(name string) bool { return t.supers[name] }) {
			return false
		}
	}
	return true
}

// show returns a deep copy of the named definitions, or of all for nil, with what the catalogue derives.
func (r *registry) show(names []string) catalog.TypeDefs {
	wanted := nameSet(names)
	var shown []definition
	children := map[string][]string{}
	for _, d := range flattenDefs(r.defs) {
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
		t := r.entities[d.Name]
		for _, name := range slices.Sorted(maps.Keys(t.ends)) {
			for _, e := range t.ends[name] {
				if !e.relation.implied {
					d.RelationshipAttributes = append(d.RelationshipAttributes, t.showEnd(e))
				}
			}
		}
	}
	return defs
}

// showDefined is Show for the types that a call defines or patches.
func (r *registry) showDefined(call catalog.DefineTypes) catalog.TypeDefs {
	return r.show(mentionedNames(flattenDefs(call.TypeDefs), call.Patches))
}

func (t *entityType) showEnd(e *end) catalog.RelationshipAttributeDef {
	a := catalog.AttributeDef{Name: e.name, TypeName: e.other().typeName, Optional: !t.requires(e), Cardinality: cardinalitySingle}
	if !e.single {
		a.TypeName, a.Cardinality = "array<"+a.TypeName+">", cardinalitySet
	}
	if e.owns {
		a.Constraints = []catalog.Constraint{{Type: ownedRef}}
	}
	setCounts(&a)
	return catalog.RelationshipAttributeDef{AttributeDef: a, RelationshipTypeName: e.relation.name, Legacy: t.legacy(e)}
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
