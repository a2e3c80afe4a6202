package typesys

import (
	_ "embed" // for builtin.yaml
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/catalog"
)

//go:embed builtin.yaml
var builtinYAML []byte

// builtinEntry is a definition in builtin.yaml, which explains the form.
type builtinEntry struct {
	About, Is, Has string
	Options        map[string]string
	Values         map[int]string
	Struct         bool
	Ends           []string
	Tags, Label    string
}

// Builtin returns the registry of a catalogue that has defined nothing.
func Builtin() *Registry { return linkedBuiltins() }

func isBuiltinType(name string) bool {
	_, ok := builtinDefinitions()[name]
	return ok
}

var linkedBuiltins = sync.OnceValue(func() *Registry {
	r, err := linkTypes(builtinDefinitions())
	mustBeValid(err)
	return r
})

var builtinDefinitions = sync.OnceValue(func() map[string]definition {
	var services map[string]map[string]builtinEntry
	mustBeValid(yaml.Unmarshal(builtinYAML, &services))
	byName := map[string]definition{}
	for service, entries := range services {
		for name, entry := range entries {
			d, err := entry.definition(name, service).normal()
			mustBeValid(err)
			byName[name] = d
		}
	}
	return byName
})

func mustBeValid(err error) {
	if err != nil {
		panic(fmt.Errorf("catalog: builtin.yaml: %w", err))
	}
}

func (b builtinEntry) definition(name, service string) definition {
	d := definition{
		Def: catalog.Def{
			Name: name, Description: b.About, ServiceType: service, Options: b.Options,
			Category: categoryEntity, GUID: typeGUID(name), Version: 1,
		},
		supers: strings.Fields(b.Is), propagateTags: b.Tags, label: b.Label,
	}
	for declaration := range strings.FieldsSeq(b.Has) {
		d.attributes = append(d.attributes, builtinAttribute(declaration))
	}
	switch {
	case b.Struct:
		d.Category = categoryStruct
	case b.Values != nil:
		d.Category = categoryEnum
		for ordinal, text := range b.Values {
			d.elements = append(d.elements, catalog.EnumElement{Value: text, Ordinal: ordinal})
		}
		slices.SortFunc(d.elements, func(a, b catalog.EnumElement) int { return a.Ordinal - b.Ordinal })
	case b.Ends != nil:
		d.Category = categoryRelationship
		for i, text := range b.Ends {
			flags := strings.Fields(text)
			e := &d.ends[i]
			e.Type, e.Name, _ = strings.Cut(flags[0], ".")
			e.Legacy = slices.Contains(flags, "legacy")
			if slices.Contains(flags, "many") {
				e.Cardinality = cardinalitySet
			}
			if slices.Contains(flags, "owns") {
				e.Container = true
				d.relationshipCategory = composition
			}
			if slices.Contains(flags, "holds") {
				e.Container = true
				d.relationshipCategory = aggregation
			}
		}
	}
	return d
}

func builtinAttribute(declaration string) catalog.AttributeDef {
	bare := strings.TrimRight(declaration, "!=+")
	marks := declaration[len(bare):]
	name, typeName, typed := strings.Cut(bare, ":")
	a := catalog.AttributeDef{
		Name: name, TypeName: typeName, Optional: !strings.Contains(marks, "!"),
		Unique: strings.Contains(marks, "="), Indexable: strings.ContainsAny(marks, "=+"),
	}
	if element, ok := strings.CutPrefix(typeName, "set<"); ok {
		a.TypeName, a.Cardinality = "array<"+element, cardinalitySet
	} else if !typed {
		a.TypeName = "string"
	}
	return a
}
