package openlineage

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// What an event holds past these limits is left out, with a warning.
const (
	maxFieldBytes  = 128 << 10
	maxColumns     = 25_000
	maxDerivations = 250_000
	// maxBytes bounds columns and derivations as they are stored, each with the names of its datasets and job.
	maxBytes = 128 << 20
)

const maxWarnings = 20

// Dataset is a dataset with its facets.
type Dataset struct {
	Name
	// Description is nil if the event gives none, and empty if it deletes the facet.
	Description     *string
	Symlinks        []Symlink
	SymlinksDeleted bool
	// Lifecycle is a lifecycleStateChange of an output, and Previous the name that a RENAME took away.
	Lifecycle Lifecycle
	Previous  *Name

	// Columns has nested fields after their parent, as PARENT.CHILD.
	Columns []Column
	// Derivations are in the order of their columns. LineageDigest tells them from any others.
	Derivations   []Derivation
	LineageDigest string
	// AllColumns says that the dataset has no other columns, and AllDerivations that the job makes no
	// others. They are set if the facet was read whole, and mean nothing in an input.
	AllColumns, AllDerivations bool
}

// Lifecycle is what a job did to a dataset.
type Lifecycle string

// The changes that the catalogue tells apart.
const (
	Create    Lifecycle = "CREATE"
	Overwrite Lifecycle = "OVERWRITE"
	Drop      Lifecycle = "DROP"
	Rename    Lifecycle = "RENAME"
)

// Symlink is another name of a dataset.
type Symlink struct {
	Name
	Type string `json:"type"`
}

// JobLocal reports whether a name is in the catalog that Flink keeps in a job's memory. It means
// nothing to any other job.
func (n Name) JobLocal() bool { return strings.HasPrefix(n.Name, "default_catalog.") }

// Column is a field of a schema.
type Column struct {
	Name, Type, Description string
	Position                int
	Bytes                   int // about what it takes to store
}

// Derivation says that a column depends on a field of some dataset.
type Derivation struct {
	Column string
	From   Name
	Field  string
	// Transformations are TYPE or TYPE/SUBTYPE. Indirect is set if there are some and none is DIRECT.
	Transformations []string
	Indirect        bool
	Bytes           int // about what it takes to store
}

// The JSON of the facets.
type (
	facets struct {
		Documentation struct {
			facet
			Description string `json:"description"`
		} `json:"documentation"`
		Schema struct {
			facet
			Fields []field `json:"fields"`
		} `json:"schema"`
		ColumnLineage columnLineage `json:"columnLineage"`
		Symlinks      struct {
			facet
			Identifiers []Symlink `json:"identifiers"`
		} `json:"symlinks"`
		Lifecycle struct {
			facet
			Change   string `json:"lifecycleStateChange"`
			Previous Name   `json:"previousIdentifier"`
		} `json:"lifecycleStateChange"`
		JobType struct {
			Integration string `json:"integration"`
		} `json:"jobType"`
	}
	facet struct {
		Deleted bool `json:"_deleted"`
	}
	field struct {
		Name        string  `json:"name"`
		Type        string  `json:"type"`
		Description string  `json:"description"`
		Fields      []field `json:"fields"`
	}
	columnLineage struct {
		facet
		Fields map[string]struct {
			Inputs []input `json:"inputFields"`
		} `json:"fields"`
		Dataset []input `json:"dataset"` // what every column depends on
	}
	input struct {
		Name
		Field           string `json:"field"`
		Transformations []struct {
			Type    string `json:"type"`
			Subtype string `json:"subtype"`
		} `json:"transformations"`
	}
)

// description takes an empty text for none, since Flink sends one for every table.
func (f *facets) description() *string {
	switch d := f.Documentation; {
	case d.Deleted:
		return new("")
	case d.Description != "":
		return &d.Description
	}
	return nil
}

// reader reads the datasets of one event, and counts against the limits.
type reader struct {
	partialSchemas bool
	jobBytes       int
	// meant has the dataset that each name stands for in the event.
	meant                       map[Name]Name
	columns, derivations, bytes int
	whole                       bool // whether the facet under way has lost nothing
	warnings                    []string
}

func (r *reader) warn(d *Dataset, format string, args ...any) {
	r.whole = false
	if len(r.warnings) == maxWarnings {
		return
	}
	warning := "the dataset " + fault.Quote(d.Qualified()) + ": " + fmt.Sprintf(format, args...)
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

func (r *reader) read(inputs, outputs []subject) (in, out []Dataset) {
	all := slices.Concat(inputs, outputs)
	r.meant = map[Name]Name{}
	for _, s := range all {
		for _, link := range s.Facets.Symlinks.Identifiers {
			r.meant[link.Name] = cmp.Or(r.meant[link.Name], s.Name)
		}
	}
	for _, s := range all {
		r.meant[s.Name] = s.Name
	}
	for _, s := range outputs { // first, since they say the most
		d := r.dataset(s)
		r.lifecycle(&d, s.Facets)
		out = append(out, d)
	}
	for _, s := range inputs {
		in = append(in, r.dataset(s))
	}
	return in, out
}

func (r *reader) dataset(s subject) Dataset {
	f := s.Facets
	d := Dataset{Name: s.Name, Description: f.description(), SymlinksDeleted: f.Symlinks.Deleted}
	for _, link := range f.Symlinks.Identifiers {
		if err := link.check("the symlink"); err != nil {
			r.warn(&d, "%v, and is left out", err)
		} else if !d.SymlinksDeleted {
			d.Symlinks = append(d.Symlinks, link)
		}
	}
	// A facet with nothing in it is what producers send when they cannot tell.
	r.whole = !r.partialSchemas
	if !f.Schema.Deleted {
		r.flatten(&d, "", f.Schema.Fields)
	}
	d.AllColumns = f.Schema.Deleted || (r.whole && len(d.Columns) > 0)
	r.whole = true
	if !f.ColumnLineage.Deleted {
		r.derive(&d, f.ColumnLineage)
	}
	d.AllDerivations = f.ColumnLineage.Deleted || (r.whole && len(d.Derivations) > 0)
	return d
}

func (r *reader) lifecycle(d *Dataset, f facets) {
	if f.Lifecycle.Deleted {
		return
	}
	d.Lifecycle = Lifecycle(strings.ToUpper(f.Lifecycle.Change))
	if d.Lifecycle != Rename {
		return
	}
	if err := f.Lifecycle.Previous.check("the previousIdentifier"); err != nil {
		r.warn(d, "%v, so the RENAME is left out", err)
		return
	}
	d.Previous = &f.Lifecycle.Previous
}

func (r *reader) validField(d *Dataset, parent, name string) bool {
	switch {
	case name == "":
		r.warn(d, "a field without a name is left out")
	case len(parent)+len(name) > maxFieldBytes:
		r.warn(d, "the field %s is left out: its name is past the limit of %d KiB", fault.Quote(cmp.Or(parent, name)), maxFieldBytes>>10)
	default:
		return true
	}
	return false
}

// fits counts a column or a derivation, and reports whether the event has room for it.
func (r *reader) fits(d *Dataset, what string, count *int, most, bytes int) bool {
	switch {
	case *count == most:
		r.warn(d, "%s past the limit of %d in an event are left out", what, most)
	case r.bytes+bytes > maxBytes:
		r.warn(d, "%s past the limit of %d MiB in an event are left out", what, maxBytes>>20)
	default:
		*count++
		r.bytes += bytes
		return true
	}
	return false
}

func (r *reader) flatten(d *Dataset, parent string, fields []field) {
	for _, f := range fields {
		if !r.validField(d, parent, f.Name) {
			continue
		}
		bytes := d.size() + len(parent) + len(f.Name) + len(f.Type) + len(f.Description)
		if !r.fits(d, "columns", &r.columns, maxColumns, bytes) {
			return
		}
		name := parent + f.Name
		d.Columns = append(d.Columns, Column{name, f.Type, f.Description, len(d.Columns), bytes})
		r.flatten(d, name+".", f.Fields)
	}
}

// derive takes each column's own sources first. They carry classifications, so they must not be
// the ones that a limit cuts off.
func (r *reader) derive(d *Dataset, lineage columnLineage) {
	columns := slices.DeleteFunc(slices.Sorted(maps.Keys(lineage.Fields)), func(name string) bool { return !r.validField(d, "", name) })
	for _, column := range columns {
		r.add(d, column, r.sources(d, lineage.Fields[column].Inputs, false))
	}
	common := r.sources(d, lineage.Dataset, true)
	for _, column := range columns {
		r.add(d, column, common)
	}
	slices.SortStableFunc(d.Derivations, func(a, b Derivation) int { return cmp.Compare(a.Column, b.Column) })
	// The digest is stored, so this text must not change.
	sum := sha256.New()
	for _, one := range d.Derivations {
		_, _ = fmt.Fprintf(sum, "%q%q%q%q%q%t", one.Column, one.From.Namespace, one.From.Name, one.Field, one.Transformations, one.Indirect)
	}
	d.LineageDigest = fmt.Sprintf("%x", sum.Sum(nil))
}

// sources returns derivations that lack only their column.
func (r *reader) sources(d *Dataset, inputs []input, indirect bool) (sources []Derivation) {
	for _, in := range inputs {
		if err := in.check("the source"); err != nil {
			r.warn(d, "%v, so its column lineage is left out", err)
			continue
		}
		if !r.validField(d, "", in.Field) {
			continue
		}
		one := Derivation{From: cmp.Or(r.meant[in.Name], in.Name), Field: in.Field, Indirect: indirect || len(in.Transformations) > 0}
		one.Bytes = one.From.size() + len(one.Field) + r.jobBytes
		for _, t := range in.Transformations {
			one.Indirect = one.Indirect && strings.EqualFold(t.Type, "INDIRECT")
			one.Transformations = append(one.Transformations, strings.ToUpper(strings.TrimSuffix(t.Type+"/"+t.Subtype, "/")))
			one.Bytes += len(t.Type) + len(t.Subtype) + 1
		}
		sources = append(sources, one)
	}
	return sources
}

func (r *reader) add(d *Dataset, column string, sources []Derivation) {
	for i, one := range sources {
		one.Column = column
		one.Bytes += len(column)
		if i == 0 { // which may have to make the column
			one.Bytes += d.size()
		}
		if !r.fits(d, "edges between columns", &r.derivations, maxDerivations, one.Bytes) {
			return
		}
		d.Derivations = append(d.Derivations, one)
	}
}
