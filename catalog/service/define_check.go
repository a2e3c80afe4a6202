package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/internal/fault"
)

// checkSuccessor refuses a registry under which something stored under r could be invalid or
// unreachable. It looks at linked types, so it sees what a change does to subtypes too.
func (r *registry) checkSuccessor(next *registry) error {
	for _, name := range slices.Sorted(maps.Keys(r.relations)) {
		if err := r.relations[name].checkSuccessor(next.relations[name]); err != nil {
			return err
		}
	}
	for _, d := range flattenDefs(r.defs) {
		var err error
		switch d.Category {
		case categoryEntity:
			err = r.entities[d.Name].checkSuccessor(next.entities[d.Name])
		case categoryClassification:
			err = r.classifications[d.Name].checkSuccessor(next.classifications[d.Name])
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
	return badDefinition(typeName, "attribute %s cannot become required, since what is stored may lack it: make it optional", fault.Quote(name))
}

func (s *structType) checkRequired(next *structType) error {
	for _, a := range next.expected {
		if had := s.attributes[a.Name]; !a.Optional && (had == nil || had.Optional) {
			return newlyRequired(s.name, a.Name)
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

func (t *entityType) checkSuccessor(next *entityType) error {
	if err := cmp.Or(checkSupersKept(t.name, t.supers, next.supers), t.checkRequired(&next.structType)); err != nil {
		return err
	}
	for _, had := range t.sorted {
		a := next.attributes[had.Name]
		if a.valueType.scalar() && (a.Unique != had.Unique || a.Indexable != had.Indexable && !a.Unique && a.Name != "name") {
			return badDefinition(t.name, "attribute %s would inherit another isUnique or isIndexable than its values are stored with: declare it alike in the supertype", fault.Quote(a.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next.references)) {
		if had := t.references[name]; !next.references[name].Optional && (had == nil || had.Optional) {
			return newlyRequired(t.name, name)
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
			return badDefinition(c.name, "its entityTypes cannot narrow, since other entities may have it")
		}
	}
	return cmp.Or(checkSupersKept(c.name, c.supers, next.supers), c.checkRequired(&next.structType))
}

// checkSuccessor takes nil if the relation is implied no longer.
func (rel *relation) checkSuccessor(next *relation) error {
	if !rel.implied {
		return rel.checkRequired(&next.structType)
	}
	for i, e := range rel.ends {
		if next == nil || next.ends[i].owns != e.owns || e.name != "" && next.ends[i].name != e.name {
			return badDefinition(e.typeName, "attribute %s keeps its references under the relationship %s, which this change would replace: "+
				"leave the attribute as it is, or drop the type and define it together with its relationships", fault.Quote(cmp.Or(e.name, e.other().name)), rel.name)
		}
	}
	return nil
}
