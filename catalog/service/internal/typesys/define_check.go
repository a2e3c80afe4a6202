package typesys

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/internal/fault"
)

// checkSuccessor refuses a registry under which something stored under r could be invalid or
// unreachable. It looks at linked types, so it sees what a change does to subtypes too.
func (r *Registry) checkSuccessor(next *Registry) error {
	for _, name := range slices.Sorted(maps.Keys(r.Relations)) {
		if err := r.Relations[name].checkSuccessor(next.Relations[name]); err != nil {
			return err
		}
	}
	for _, d := range flattenDefs(r.Defs) {
		var err error
		switch d.Category {
		case categoryEntity:
			err = r.Entities[d.Name].checkSuccessor(next.Entities[d.Name])
		case categoryClassification:
			err = r.Classifications[d.Name].checkSuccessor(next.Classifications[d.Name])
		case categoryStruct:
			declared := d.declared()
			for _, a := range next.byName[d.Name].attributes {
				if had := declared[a.Name]; !a.Optional && (had == nil || had.Optional) {
					return newlyRequired(d.Name, a.Name)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func newlyRequired(typeName, name string) error {
	return badDefinition(typeName, "attribute %s cannot become required, since what is stored may lack it: make it optional",
		fault.Quote(name))
}

func (s *StructType) checkRequired(next *StructType) error {
	for _, a := range next.expected {
		if had := s.Attributes[a.Name]; !a.Optional && (had == nil || had.Optional) {
			return newlyRequired(s.Name, a.Name)
		}
	}
	return nil
}

func checkSupersKept(name string, old, next map[string]bool) error {
	for _, super := range slices.Sorted(maps.Keys(old)) {
		if !next[super] {
			return badDefinition(name, "its supertype %s cannot be dropped", fault.Quote(super))
		}
	}
	return nil
}

func (t *EntityType) checkSuccessor(next *EntityType) error {
	if err := cmp.Or(checkSupersKept(t.Name, t.Supers, next.Supers), t.checkRequired(&next.StructType)); err != nil {
		return err
	}
	for _, had := range t.sorted {
		a := next.Attributes[had.Name]
		if a.valueType.scalar() && (a.Unique != had.Unique || a.Indexable != had.Indexable && !a.Unique && a.Name != "name") {
			return badDefinition(t.Name,
				"attribute %s would inherit another isUnique or isIndexable than its values are stored with: "+
					"declare it alike in the supertype", fault.Quote(a.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next.references)) {
		if had := t.references[name]; !next.references[name].Optional && (had == nil || had.Optional) {
			return newlyRequired(t.Name, name)
		}
	}
	return nil
}

func (c *classificationType) checkSuccessor(next *classificationType) error {
	for super, allowed := range next.limits {
		dropped := func(name string) bool {
			_, kept := slices.BinarySearch(allowed, name)
			return !kept
		}
		if c.limits[super] == nil || slices.ContainsFunc(c.limits[super], dropped) {
			return badDefinition(c.Name, "its entityTypes cannot narrow, since other entities may have it")
		}
	}
	return cmp.Or(checkSupersKept(c.Name, c.supers, next.supers), c.checkRequired(&next.StructType))
}

// checkSuccessor takes nil if the relation is implied no longer.
func (rel *Relation) checkSuccessor(next *Relation) error {
	if !rel.implied {
		return rel.checkRequired(&next.StructType)
	}
	for i, e := range rel.Ends {
		if next == nil || next.Ends[i].Owns != e.Owns || e.Name != "" && next.Ends[i].Name != e.Name {
			return badDefinition(e.TypeName,
				"attribute %s keeps its references under the relationship %s, which this change would replace: "+
					"leave the attribute as it is, or drop the type and define it together with its relationships",
				fault.Quote(cmp.Or(e.Name, e.Other().Name)), rel.Name)
		}
	}
	return nil
}
