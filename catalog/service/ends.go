package service

import "slices"

// The built-in relationships to which the catalogue gives a meaning of its own.
const (
	inputsRelation     = "dataset_process_inputs"
	outputsRelation    = "process_dataset_outputs"
	derivationRelation = "column_derivation"
	assignmentRelation = "AtlasGlossarySemanticAssignment"
	// columnsRelation is the one relationship with an end, DataSet.columns, that subtypes do not inherit.
	columnsRelation = "dataset_columns"
)

func anyEnd(*end) bool { return true }

func owningEnd(e *end) bool { return e.owns }

func toChildren(e *end) bool { return e.passes }

func toParents(e *end) bool { return e.other().passes }

func toTerms(e *end) bool { return e.relation.name == assignmentRelation && e.index == 1 }

func toColumns(e *end) bool { return e.relation.name == columnsRelation && e.owns }

// downstream reports whether data flows from this end to the other.
func (e *end) downstream() bool {
	name := e.relation.name
	return e.passes && (name == inputsRelation || name == outputsRelation || name == derivationRelation)
}

func (e *end) upstream() bool { return e.other().downstream() }

func (t *entityType) has(e *end) bool {
	if e.name == "" || e.relation.symmetric {
		return t.supers[e.typeName]
	}
	return slices.Contains(t.ends[e.name], e)
}

func (r *relation) propagation() string {
	switch first, second := r.ends[0].passes, r.ends[1].passes; {
	case first && second:
		return "BOTH"
	case first:
		return "ONE_TO_TWO"
	case second:
		return "TWO_TO_ONE"
	}
	return "NONE"
}
