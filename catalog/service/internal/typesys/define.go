package typesys

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/internal/fault"
)

// Define returns the registry after a call, which is r if nothing changes. A definition that does
// not change stays exactly as it is.
func (r *Registry) Define(call catalog.DefineTypes, user string, now int64) (*Registry, error) {
	if call.Mode != "" && call.Mode != "create" && call.Mode != "update" {
		return nil, reason.BadDefinition.Errorf(`mode is %s: use "create" or "update", or leave it out`, fault.Quote(call.Mode))
	}
	given := flattenDefs(call.TypeDefs)
	if err := checkDefineSize(given, call.Patches); err != nil {
		return nil, err
	}
	byName := maps.Clone(r.byName)
	for _, d := range given {
		d, err := d.normal()
		if err != nil {
			return nil, err
		}
		if byName[d.Name], err = combineDefinitions(byName[d.Name], d, call.Mode); err != nil {
			return nil, err
		}
	}
	for _, p := range call.Patches {
		d, ok := byName[p.TypeName]
		if !ok {
			return nil, reason.NoType.Errorf("there is no type %s to patch: load its model first", fault.Quote(p.TypeName))
		}
		var err error
		if byName[d.Name], err = d.patched(p); err != nil {
			return nil, err
		}
	}

	changed := false
	for name, d := range byName {
		old, existed := r.byName[name]
		if existed && old.same(d) {
			byName[name] = old
			continue
		}
		if !existed {
			old.Def = catalog.Def{GUID: typeGUID(name), CreatedBy: user, CreateTime: now}
		}
		d.GUID, d.CreatedBy, d.CreateTime = old.GUID, old.CreatedBy, old.CreateTime
		d.Version, d.UpdatedBy, d.UpdateTime = old.Version+1, user, now
		r.dropLateIndexes(&d)
		byName[name] = d
		changed = true
	}
	if !changed {
		return r, nil
	}
	next, err := linkTypes(byName)
	if err == nil {
		err = r.checkSuccessor(next)
	}
	if err != nil {
		return nil, err
	}
	return next, nil
}

// checkDefineSize bounds the work of a call, in which each mention of a type copies its definition.
func checkDefineSize(given []definition, patches []catalog.TypePatch) error {
	const maxMentions = 100
	if len(given)+len(patches) > maxDefinitions {
		return reason.BadDefinition.Errorf("a call takes at most %d definitions and patches", maxDefinitions)
	}
	mentions := map[string]int{}
	for _, name := range mentionedNames(given, patches) {
		mentions[name]++
		if mentions[name] > maxMentions {
			return badDefinition(name, "one call defines or patches it more than %d times: split the call", maxMentions)
		}
	}
	return nil
}

// mentionedNames never returns nil.
func mentionedNames(given []definition, patches []catalog.TypePatch) []string {
	names := slice.Map(given, func(d definition) string { return d.Name })
	return append(names, slice.Map(patches, func(p catalog.TypePatch) string { return p.TypeName })...)
}

func typeGUID(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("taograph:type:"+name)).String()
}

// same compares definitions in normal form, but for what the catalogue sets.
func (d definition) same(other definition) bool {
	d.GUID, d.Version = other.GUID, other.Version
	d.CreatedBy = other.CreatedBy
	d.CreateTime = other.CreateTime
	d.UpdatedBy = other.UpdatedBy
	d.UpdateTime = other.UpdateTime
	return reflect.DeepEqual(d, other)
}

// combineDefinitions returns what becomes of old, which is zero if the name is new.
func combineDefinitions(old, d definition, mode string) (definition, error) {
	switch {
	case old.Name == "" && mode == "update":
		return d, reason.NoType.Errorf("there is no type %s to update: create it first", fault.Quote(d.Name))
	case old.Name == "":
		return d, nil
	case old.Category != d.Category:
		return d, reason.TypeExists.Errorf("type %s exists, in the category %s: choose another name", fault.Quote(d.Name), old.Category)
	case mode == "update":
		return old.replacedBy(d)
	case mode == "" || isBuiltinType(d.Name):
		return old.extendedBy(d)
	case !old.same(d):
		return d, reason.TypeExists.Errorf("type %s exists with another definition: update it, or choose another name", fault.Quote(d.Name))
	}
	return old, nil
}

// extendedBy returns d with what it lacks of more.
func (d definition) extendedBy(more definition) (definition, error) {
	d = d.clone()
	d.Description = cmp.Or(d.Description, more.Description)
	d.ServiceType = cmp.Or(d.ServiceType, more.ServiceType)
	d.defaultValue = cmp.Or(d.defaultValue, more.defaultValue)
	d.Options = overlayOptions(more.Options, d.Options)
	d.supers = append(d.supers, more.supers...)
	d.supers = distinctTexts(d.supers)
	if d.entityTypes != nil { // none means all
		d.entityTypes = distinctTexts(append(d.entityTypes, more.entityTypes...))
	}
	values := d.elementValues()
	for _, e := range more.elements {
		if !values[e.Value] {
			d.elements = append(d.elements, e)
		}
	}
	declared := d.declared()
	for _, a := range more.attributes {
		switch had := declared[a.Name]; {
		case had == nil:
			a.Optional = true // stored entities lack it
			d.attributes = append(d.attributes, a)
		case had.TypeName != a.TypeName:
			return d, retyped(d.Name, had, a.TypeName)
		}
	}
	return d.normal()
}

// replacedBy returns next, with what cannot change taken from d. checkSuccessor judges the rest.
func (d definition) replacedBy(next definition) (definition, error) {
	values := next.elementValues()
	for _, e := range d.elements {
		if !values[e.Value] {
			return d, badDefinition(d.Name, "element %s cannot be dropped, since entities may hold it", fault.Quote(e.Value))
		}
	}
	declared := next.declared()
	for _, had := range d.attributes {
		switch a := declared[had.Name]; {
		case a == nil:
			return d, badDefinition(d.Name, "attribute %s cannot be dropped, since entities may hold it", fault.Quote(had.Name))
		case a.TypeName != had.TypeName:
			return d, retyped(d.Name, &had, a.TypeName)
		case a.Unique != had.Unique:
			return d, badDefinition(d.Name, "attribute %s cannot change isUnique: add another attribute", fault.Quote(had.Name))
		default:
			a.Indexable = had.Indexable
		}
	}
	fixed := func(e catalog.EndDef) catalog.EndDef {
		return catalog.EndDef{Type: e.Type, Name: e.Name, Container: e.Container, Cardinality: e.Cardinality}
	}
	if next.relationshipCategory != d.relationshipCategory || next.propagateTags != d.propagateTags ||
		fixed(next.ends[0]) != fixed(d.ends[0]) || fixed(next.ends[1]) != fixed(d.ends[1]) {
		return d, badDefinition(d.Name, "its ends, relationshipCategory and propagateTags cannot change: define another relationship")
	}
	next.label = cmp.Or(next.label, d.label)
	return next, nil
}

func retyped(typeName string, had *catalog.AttributeDef, to string) error {
	return badDefinition(typeName, "attribute %s is %s, and cannot become %s: add another attribute",
		fault.Quote(had.Name), had.TypeName, fault.Quote(to))
}

func (d definition) declared() map[string]*catalog.AttributeDef {
	byName := make(map[string]*catalog.AttributeDef, len(d.attributes))
	for i := range d.attributes {
		byName[d.attributes[i].Name] = &d.attributes[i]
	}
	return byName
}

func (d definition) elementValues() map[string]bool {
	values := make(map[string]bool, len(d.elements))
	for _, e := range d.elements {
		values[e.Value] = true
	}
	return values
}

func overlayOptions(under, over map[string]string) map[string]string {
	options := map[string]string{}
	maps.Copy(options, under)
	maps.Copy(options, over)
	return options
}

// dropLateIndexes leaves an attribute without an index if values of that name may be stored without one.
func (r *Registry) dropLateIndexes(d *definition) {
	t := r.Entities[d.Name]
	if t == nil {
		return
	}
	for i, a := range d.attributes {
		unindexed := func(sub *EntityType) bool { return sub.Attributes[a.Name] != nil && !sub.Attributes[a.Name].Indexable }
		if a.Indexable && slices.ContainsFunc(t.Subs, unindexed) {
			d.attributes[i].Indexable = false
		}
	}
}

// Without returns the registry less some types, or NoType, or TypeInUse if they are built in or referred to.
func (r *Registry) Without(names []string) (*Registry, error) {
	byName := maps.Clone(r.byName)
	for _, name := range names {
		if _, ok := r.byName[name]; !ok {
			return nil, reason.NoType.Errorf("there is no type %s", fault.Quote(name))
		}
		if isBuiltinType(name) {
			return nil, reason.TypeInUse.Errorf("type %s is built in, and cannot be dropped", fault.Quote(name))
		}
		delete(byName, name)
	}
	dropped := nameSet(names)
	for _, d := range flattenDefs(r.Defs) {
		for _, name := range d.mentions() {
			if dropped[name] && !dropped[d.Name] {
				return nil, reason.TypeInUse.Errorf("type %s is used by type %s: drop that too", fault.Quote(name), fault.Quote(d.Name))
			}
		}
	}
	return linkTypes(byName)
}

// mentions lists the names of the types that d refers to.
func (d definition) mentions() []string {
	names := slices.Concat(d.supers, d.entityTypes, []string{d.ends[0].Type, d.ends[1].Type})
	for _, a := range d.attributes {
		for part := range strings.FieldsFuncSeq(a.TypeName, func(r rune) bool { return r == ',' || r == '>' }) {
			names = append(names, part[strings.LastIndex(part, "<")+1:])
		}
	}
	return names
}
