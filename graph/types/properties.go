package types

import (
	"iter"
	"slices"
)

// PropertyCheck is a job that is checking stored data against a type's changed properties.
type PropertyCheck struct {
	Job string `json:"job"`
	// Earlier is put back if the job fails. Writers keep to it too, so that the data then fits it.
	Earlier []Property `json:"earlier,omitempty"`
}

// Declared points to the properties of a vertex type or an edge type, and to their check.
type Declared struct {
	Name       string
	Number     uint32
	Properties *[]Property
	Check      *PropertyCheck
}

// Declared returns those of the type.
func (l *Label) Declared() Declared { return Declared{l.Name, l.ID, &l.Properties, &l.Checking} }

// Declared returns those of the type.
func (e *Edge) Declared() Declared { return Declared{e.Name, e.ID, &e.Properties, &e.Checking} }

// CheckedBy returns the properties that a job is checking.
func (s Stored) CheckedBy(job string) (_ Declared, found bool) {
	for d := range s.AllDeclared() {
		if d.Check.Job == job {
			return d, true
		}
	}
	return Declared{}, false
}

// AllDeclared yields those of every type.
func (s Stored) AllDeclared() iter.Seq[Declared] {
	return func(yield func(Declared) bool) {
		for i := range s.Labels {
			if !yield(s.Labels[i].Declared()) {
				return
			}
		}
		for i := range s.Edges {
			if !yield(s.Edges[i].Declared()) {
				return
			}
		}
	}
}

// Unchecked returns the properties that do not follow from some which the data is taken to fit.
func Unchecked(properties, earlier []Property) []Property {
	byName := make(map[string]Property, len(earlier))
	for _, p := range earlier {
		byName[p.Name] = p
	}
	return slices.DeleteFunc(slices.Clone(properties), func(p Property) bool { return byName[p.Name].Implies(p) })
}

// Implies reports whether every value that fits p fits q.
func (p Property) Implies(q Property) bool {
	return (p.Type == q.Type || (p.Type == "int" && q.Type == "float")) &&
		(p.Cardinality == q.Cardinality || (p.Cardinality == "set" && q.Cardinality == "list")) &&
		(p.Required || !q.Required)
}
