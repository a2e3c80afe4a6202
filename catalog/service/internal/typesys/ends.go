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

// AnyEnd accepts every end. It and the tests below choose which of an entity's relationships to follow.
func AnyEnd(*End) bool { return true }

// OwningEnd accepts the ends that hold owned children.
func OwningEnd(e *End) bool { return e.Owns }

// ToChildren accepts the ends through which classifications leave.
func ToChildren(e *End) bool { return e.Passes }

// ToParents accepts the ends through which classifications arrive.
func ToParents(e *End) bool { return e.Other().Passes }

// ToTerms accepts the end that holds an entity's glossary terms.
func ToTerms(e *End) bool { return e.Relation.Name == AssignmentRelation && e.Index == 1 }

// ToColumns accepts the end that holds a dataset's columns.
func ToColumns(e *End) bool { return e.Relation.Name == ColumnsRelation && e.Owns }

// Downstream reports whether data flows from this end to the other.
func (e *End) Downstream() bool {
	name := e.Relation.Name
	return e.Passes && (name == InputsRelation || name == OutputsRelation || name == DerivationRelation)
}

// Upstream reports whether data flows from the other end to this one.
func (e *End) Upstream() bool { return e.Other().Downstream() }

// Has reports whether entities of the type have the end.
func (t *EntityType) Has(e *End) bool {
	if e.Name == "" || e.Relation.Symmetric {
		return t.Supers[e.TypeName]
	}
	return slices.Contains(t.Ends[e.Name], e)
}

// Propagation returns the propagateTags of the relation.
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
