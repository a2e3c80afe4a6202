package store

import "github.com/taograph/taograph/catalog/service/internal/openlineage"

// observed is what an entity's record holds for the sake of later events and imports.
type observed struct {
	// Given has a digest of each text as a tool last gave it, and Labels the labels. Any other is a person's.
	Given     map[string]string `json:"given,omitempty"`
	Labels    []string          `json:"labels,omitempty"`
	Described Timestamp         `json:"described,omitzero"`

	// Aliases has all the names of a dataset, the one that it goes by first. Unlinked is the cut-off of its symlinks.
	Aliases  []Alias   `json:"aliases,omitempty"`
	Unlinked Timestamp `json:"unlinked,omitzero"`
	// Alive is when a dataset was last known to exist, and Dropped when it was last dropped.
	Alive   Timestamp `json:"alive,omitzero"`
	Dropped Timestamp `json:"dropped,omitzero"`
	// CopyOf is the dataset that left this one behind when it was renamed.
	CopyOf string `json:"copyOf,omitzero"`
	// Schema is the cut-off of a dataset's columns. In a column, it is the last facet that named it.
	Schema Timestamp `json:"schema,omitzero"`
	// ColumnTimes has, in a dataset, the latest timestamps of any column. A column stores only those of its
	// own that differ, so that a schema which repeats the last one writes no column.
	ColumnTimes ColumnTimes `json:"listing,omitzero"`

	// Inputs and Outputs are the cut-offs of a job's lineage.
	Inputs  Timestamp `json:"inputs,omitzero"`
	Outputs Timestamp `json:"outputs,omitzero"`
}

// Alias is a name of a dataset.
type Alias struct {
	openlineage.Name
	// Own is set once an event has had a dataset of this name.
	Own bool `json:"own,omitzero"`
	// Table is set once a symlink has called it a table, and Shared while others have that symlink too.
	Table  bool `json:"table,omitzero"`
	Shared bool `json:"shared,omitzero"`
	// Seen is when an event last used it, and Taken when a RENAME last gave it.
	Seen  Timestamp `json:"seen,omitzero"`
	Taken Timestamp `json:"taken,omitzero"`
}

// ColumnTimes has the timestamps of the last facets that named a column, and that gave each of its
// attributes. That of the position starts with its letter, since an input's counts only for want of an output's.
type ColumnTimes struct {
	Listed      Timestamp `json:"listed,omitzero"`
	DataType    Timestamp `json:"type,omitzero"`
	Description Timestamp `json:"description,omitzero"`
	Position    Timestamp `json:"position,omitzero"`
}

// Rename is a RENAME event that took a name from a dataset.
type Rename struct {
	At Timestamp        `json:"at"`
	To openlineage.Name `json:"to"`
	// Alone is set if the dataset kept its other names. It does unless the event gives new symlinks.
	Alone bool `json:"alone,omitzero"`
	// Symlink is set if the name was only a symlink of the dataset, which others may have had too.
	Symlink bool `json:"symlink,omitzero"`
}

// DerivationReport is what one facet says of an edge between columns.
type DerivationReport struct {
	Job             string   `json:"job,omitzero"`
	Indirect        bool     `json:"indirect,omitzero"`
	Transformations []string `json:"transformations,omitempty"`
}

// ForgetDrop is for an entity that a person restores, so that the next event does not delete it again.
func (n *Entity) ForgetDrop() {
	n.Observed.Dropped = ""
	if n.TypeName == "dataset_column" {
		n.Observed.Schema = ""
	}
}

// With combines two, field by field.
func (l ColumnTimes) With(other ColumnTimes, fn func(a, b Timestamp) Timestamp) ColumnTimes {
	return ColumnTimes{
		fn(l.Listed, other.Listed), fn(l.DataType, other.DataType), fn(l.Description, other.Description), fn(l.Position, other.Position),
	}
}
