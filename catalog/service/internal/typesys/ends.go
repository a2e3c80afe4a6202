package typesys

import "slices"

// The built-in relationships to which the catalogue gives a meaning of its own.
const (
	InputsRelation     = "dataset_process_inputs"
	OutputsRelation    = "process_dataset_outputs"
	DerivationRelation = "column_derivation"
	AssignmentRelation = "AtlasGlossarySemanticAssignment"
	// ColumnsRelation is the one relationship with an end, DataSet.columns, that subtypes do not inherit.
	ColumnsRelation = "dataset_columns"
)

func AnyEnd(*End) bool { return true }

func OwningEnd(e *End) bool { return e.Owns }

func ToChildren(e *End) bool { return e.Passes }

func ToParents(e *End) bool { return e.Other().Passes }

func ToTerms(e *End) bool { return e.Relation.Name == AssignmentRelation && e.Index == 1 }

func ToColumns(e *End) bool { return e.Relation.Name == ColumnsRelation && e.Owns }

// Downstream reports whether data flows from this end to the other.
func (e *End) Downstream() bool {
	name := e.Relation.Name
	return e.Passes && (name == InputsRelation || name == OutputsRelation || name == DerivationRelation)
}

func (e *End) Upstream() bool { return e.Other().Downstream() }

func (t *EntityType) Has(e *End) bool {
	if e.Name == "" || e.Relation.Symmetric {
		return t.Supers[e.TypeName]
	}
	return slices.Contains(t.Ends[e.Name], e)
}

func (r *Relation) Propagation() string {
	switch first, second := r.Ends[0].Passes, r.Ends[1].Passes; {
	case first && second:
		return "BOTH"
	case first:
		return "ONE_TO_TWO"
	case second:
		return "TWO_TO_ONE"
	}
	return "NONE"
}
