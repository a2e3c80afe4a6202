package service

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Events may come in any order and more than once, and most tell only a part of the truth. So:
//
//  1. Every event adds what it names. Each such fact keeps the stamp of the latest event that named it.
//  2. Complete evidence, which is what a completed run said, also moves a cut-off to its own stamp. A
//     fact holds unless its stamp is before the cut-off.
//
// Stamps and cut-offs only ever grow, so the order in which they come does not matter.

// stamp is a time, and then a letter that decides between equal times.
type stamp string

const stampLayout = "20060102T150405.000000000"

// The letters. Where a job reads and alters one table, what it says of its output is the later.
const (
	asInput  stamp = "i"
	asOutput stamp = "o"
	// justAfter is for a name that an event gives anew. It outlasts a DROP or a RENAME of that instant.
	justAfter stamp = "~"
)

// beforeAll stamps what no event has dated.
const beforeAll stamp = "0"

func stampOf(t time.Time) stamp { return stamp(t.UTC().Format(stampLayout)) }

// time leaves out the letter.
func (s stamp) time() stamp { return s[:min(len(s), len(stampLayout))] }

const digestBytes = 12

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(encode(parts)))
	return hex.EncodeToString(sum[:digestBytes])
}

// observed is what an entity's record holds for the sake of later events and imports.
type observed struct {
	// Given has a digest of each text as a tool last gave it, and Labels the labels. Any other is a person's.
	Given     map[string]string `json:"given,omitempty"`
	Labels    []string          `json:"labels,omitempty"`
	Described stamp             `json:"described,omitzero"`

	// Aliases has all the names of a dataset, the one that it goes by first. Unlinked is the cut-off of its symlinks.
	Aliases  []alias `json:"aliases,omitempty"`
	Unlinked stamp   `json:"unlinked,omitzero"`
	// Alive is when a dataset was last known to exist, and Dropped when it was last dropped.
	Alive   stamp `json:"alive,omitzero"`
	Dropped stamp `json:"dropped,omitzero"`
	// CopyOf is the dataset that left this one behind when it was renamed.
	CopyOf string `json:"copyOf,omitzero"`
	// Schema is the cut-off of a dataset's columns. In a column, it is the last facet that named it.
	Schema stamp `json:"schema,omitzero"`
	// Listing has, in a dataset, the latest stamps of any column. A column stores only those of its
	// own that differ, so that a schema which repeats the last one writes no column.
	Listing listing `json:"listing,omitzero"`

	// Inputs and Outputs are the cut-offs of a job's lineage.
	Inputs  stamp `json:"inputs,omitzero"`
	Outputs stamp `json:"outputs,omitzero"`
}

// forgetDrop is for an entity that a person restores, so that the next event does not delete it again.
func (n *node) forgetDrop() {
	n.Observed.Dropped = ""
	if n.Type == "dataset_column" {
		n.Observed.Schema = ""
	}
}
