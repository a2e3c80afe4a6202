// Package types holds a tenant's schema in the form in which it is stored and used:
// each name with a number that is never reused.
package types

import (
	"context"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Row holds the schema, as JSON in its header.
var Row = kcv.Row{Store: layout.SystemRows, Key: "schema"}

// Format versions the schema and the rows that it describes. Format 1 can be read, and nothing writes it.
const Format = 2

// Label is a type of vertex.
type Label struct {
	ID         uint32        `json:"id"`
	Name       string        `json:"name"`
	Properties []Property    `json:"properties,omitempty"`
	Checking   PropertyCheck `json:"checking,omitzero"`
	Indexes    []Index       `json:"indexes,omitempty"`
	Expiry     `json:"expiry,omitzero"`
}

// Edge is a type of edge.
type Edge struct {
	ID           uint32        `json:"id"`
	Name         string        `json:"name"`
	Inverse      string        `json:"inverse,omitzero"`
	Symmetric    bool          `json:"symmetric,omitzero"`
	OneWay       bool          `json:"one_way,omitzero"`
	Tombstones   int64         `json:"tombstones,omitzero"`   // microseconds
	Multiplicity string        `json:"multiplicity,omitzero"` // empty for simple
	From         uint32        `json:"from,omitzero"`         // the labels of its ends
	To           uint32        `json:"to,omitzero"`
	Properties   []Property    `json:"properties,omitempty"`
	Checking     PropertyCheck `json:"checking,omitzero"`
	Filters      []Index       `json:"filters,omitempty"` // each named after its one field
	Expiry       `json:"expiry,omitzero"`
	KeepNewest   int       `json:"keep_newest,omitzero"`
	Capping      string    `json:"capping,omitzero"` // the job that is cutting lists down to that
	Owns         bool      `json:"owns,omitzero"`
	Private      bool      `json:"private,omitzero"`
	Rankings     []Ranking `json:"rankings,omitempty"`
	// Databases has those that hold its lists. It is empty for the first alone, and never changes.
	Databases []int `json:"databases,omitempty"`
	// Former has the numbers that it had before bulk loads. No row has them, but the log may.
	Former []uint32 `json:"former,omitempty"`
}

// Multi reports whether edges of the type may be parallel.
func (e *Edge) Multi() bool { return e.Multiplicity == "multi" }

// Single reports whether a list of the type may hold only one edge.
func (e *Edge) Single(incoming bool) bool {
	if incoming {
		return e.Multiplicity == "one_to_one" || e.Multiplicity == "one_to_many"
	}
	return e.Multiplicity == "one_to_one" || e.Multiplicity == "many_to_one"
}

// Property is a declared field.
type Property struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Cardinality string `json:"cardinality,omitzero"` // empty for single
	Required    bool   `json:"required,omitzero"`
}

// Index is an index of vertices, or a filter of lists.
type Index struct {
	ID       uint32   `json:"id"`
	Name     string   `json:"name"`
	On       []string `json:"on,omitempty"`
	Unique   bool     `json:"unique,omitzero"`
	Ordered  bool     `json:"ordered,omitzero"`
	FoldCase bool     `json:"fold_case,omitzero"`
	// Job is building the index, which writers keep up and readers cannot use yet.
	Job string `json:"job,omitzero"`
}

// Side is an edge type as a caller named it: by its own name or by its inverse's.
type Side struct {
	*Edge
	Reversed bool
}

// List returns the list that s names.
func (s Side) List() layout.List {
	if s.Reversed {
		return layout.In(s.ID)
	}
	return layout.Out(s.ID)
}

// Opposite returns the same edges read from their other end.
func (s Side) Opposite() Side { return Side{s.Edge, !s.Reversed && !s.Symmetric} }

// Stored is the schema as it is stored.
type Stored struct {
	Format int `json:"format"`
	// Epoch is the epoch of the tenant's log that began with this schema.
	Epoch  uint64  `json:"epoch"`
	LastID uint32  `json:"last_id"`
	Labels []Label `json:"labels"`
	Edges  []Edge  `json:"edges"`

	// Marks is the number of ids that are hidden or being deleted. While it is 0, writers need
	// not look for any.
	Marks int `json:"marks,omitzero"`
	// RangeJobs counts the running jobs that delete a range, by their edge types. RangeTime is the time of the last to start.
	RangeJobs map[uint32]int `json:"range_jobs,omitempty"`
	RangeTime int64          `json:"range_time,omitzero"`
	// Floor is the highest version of any row that was erased. New rows start above it.
	Floor uint64 `json:"floor,omitzero"`
	// Loads has the bulk loads whose lists are out of sight, and Dropped the types whose rows are being freed.
	Loads   []BulkLoad `json:"loads,omitempty"`
	Dropped []Dropped  `json:"dropped,omitempty"`
	// Vacated has the databases of the edge types that have been dropped. Their logs must still be trimmed, and their cursors moved on.
	Vacated [][]int `json:"vacated,omitempty"`
	// Renumbered counts the commits after which a name has another number, or none: those that show a load, or drop or rename a type.
	// It also counts changes of a ttl, which readers of storage must notice as surely.
	Renumbered uint64 `json:"renumbered,omitzero"`
	// Restored is the number of the log record with which the last restore began.
	Restored uint64 `json:"restored,omitzero"`
	// Restoring marks what stands in the schema's place during a restore.
	Restoring bool `json:"restoring,omitzero"`
	// Upgrade is the job that is bringing the rows of an older format to this one.
	Upgrade string `json:"upgrade,omitzero"`

	// Each of a tenant's further databases has a copy of the schema, with an Epoch and a Floor of its own.
	// Copied is the epoch of the original, and Began is as Restored, but in that database's log.
	Copied uint64 `json:"copied,omitzero"`
	Began  uint64 `json:"began,omitzero"`
}

// Upgraded reports whether every row is in this format. Until then a tombstone may be at its from end only, and
// a vertex may be missing from its type's index.
func (s Stored) Upgraded() bool { return s.Format == Format && s.Upgrade == "" }

// Since returns the number of the record with which the last restore began, in the log beside s.
func (s Stored) Since() uint64 {
	if s.Copied != 0 {
		return s.Began
	}
	return s.Restored
}

// Clone returns a copy in which types and indexes can be changed.
func (s Stored) Clone() Stored {
	s.Labels, s.Edges = slices.Clone(s.Labels), slices.Clone(s.Edges)
	s.Loads = slices.Clone(s.Loads)
	for indexes := range s.IndexLists() {
		*indexes = slices.Clone(*indexes)
	}
	return s
}

// SameTypes reports whether rows mean the same, and have the same indexes, under both schemas. Marks
// move the epoch without changing that.
func (s Stored) SameTypes(t Stored) bool {
	return s.Restored == t.Restored && s.LastID == t.LastID && reflect.DeepEqual(s.Labels, t.Labels) && reflect.DeepEqual(s.Edges, t.Edges)
}

// LabelName returns the name of the vertex type with that number, or "".
func (s Stored) LabelName(id uint32) string {
	if i := slices.IndexFunc(s.Labels, func(l Label) bool { return l.ID == id }); i >= 0 {
		return s.Labels[i].Name
	}
	return ""
}

// Batch returns the batch that makes some changes, stores s and begins its epoch.
func (s Stored) Batch(changes ...kcv.Change) (kcv.Batch, error) {
	data, err := s.Encode()
	changes = append(slices.Clip(changes), kcv.Change{Mutation: kcv.Mutation{Row: Row}, Header: kcv.Header{Data: data}})
	return kcv.Batch{Changes: changes, Epoch: s.Epoch - 1, NextEpoch: true}, err
}

// IndexLists yields the indexes or filters of each type, with the type's number.
func (s Stored) IndexLists() iter.Seq2[*[]Index, uint32] {
	return func(yield func(*[]Index, uint32) bool) {
		for i := range s.Labels {
			if !yield(&s.Labels[i].Indexes, s.Labels[i].ID) {
				return
			}
		}
		for i := range s.Edges {
			if !yield(&s.Edges[i].Filters, s.Edges[i].ID) {
				return
			}
		}
	}
}

// Encode returns s as the data of Row's header.
func (s Stored) Encode() (string, error) {
	b, err := json.Marshal(s)
	return string(b), err
}

// Set is one version of a schema, indexed. It does not change.
type Set struct {
	Stored
	// Further has, in order, the databases other than the first that hold any type.
	Further []int
	// Ranked has the edge types with rankings.
	Ranked []*Edge

	labels     map[string]*Label
	labelsByID map[uint32]*Label
	sides      map[string]Side
	edges      map[uint32]*Edge
	expires    bool
	forgotten  bool
}

// Parse reads the data of Row's header, whatever it says of a restore.
func Parse(data string) (Stored, error) {
	s := Stored{Format: Format, Epoch: 1}
	// An unknown field may be a rule that this release would fail to keep.
	if data != "" && (json.Unmarshal([]byte(data), &s, json.RejectUnknownMembers(true)) != nil || s.Format < 1 || s.Format > Format) {
		return Stored{}, fault.Corrupt.Errorf("the stored schema is damaged, or needs a newer release")
	}
	return s, nil
}

// Decode reads the data of Row's header. During a restore it fails with ErrRestoring.
func Decode(data string) (*Set, error) {
	stored, err := Parse(data)
	if err != nil {
		return nil, err
	}
	return NewSet(stored)
}

// NewSet indexes a schema. During a restore it fails with ErrRestoring.
func NewSet(stored Stored) (*Set, error) {
	if stored.Restoring {
		return nil, ErrRestoring
	}
	s := &Set{
		Stored: stored,
		labels: map[string]*Label{}, labelsByID: map[uint32]*Label{}, sides: map[string]Side{}, edges: map[uint32]*Edge{},
	}
	for i := range s.Labels {
		l := &s.Labels[i]
		s.labels[l.Name] = l
		s.labelsByID[l.ID] = l
	}
	for i := range s.Edges {
		e := &s.Edges[i]
		s.edges[e.ID] = e
		for _, id := range e.Former {
			s.edges[id] = e
		}
		s.sides[e.Name] = Side{Edge: e}
		if e.Inverse != "" {
			s.sides[e.Inverse] = Side{e, true}
		}
		if len(e.Rankings) > 0 {
			s.Ranked = append(s.Ranked, e)
		}
	}
	for _, e := range s.Placed() {
		s.Further = append(s.Further, e.Databases...)
	}
	for range s.Expiries() {
		s.expires = true
	}
	slices.Sort(s.Further)
	s.Further = slices.DeleteFunc(slices.Compact(s.Further), func(n int) bool { return n == 0 })
	return s, nil
}

// Load reads the schema.
func Load(ctx context.Context, from layout.Reader) (*Set, error) {
	stored, err := read(ctx, from)
	if err != nil {
		return nil, err
	}
	return NewSet(stored)
}

func read(ctx context.Context, from layout.Reader) (Stored, error) {
	results, err := from.Read(ctx, layout.HeaderOf(Row))
	if err != nil {
		return Stored{}, err
	}
	return Parse(results[0].Header.Data)
}

// Side returns the edge type or inverse with that name.
func (s *Set) Side(name string) (Side, error) {
	if side, ok := s.sides[name]; ok {
		return side, nil
	}
	return Side{}, unknown("edge", name, slices.Sorted(maps.Keys(s.sides)))
}

// FindSide is Side without the cost of an error.
func (s *Set) FindSide(name string) (Side, bool) {
	side, ok := s.sides[name]
	return side, ok
}

// Label returns the vertex type with that name.
func (s *Set) Label(name string) (*Label, error) {
	if l, ok := s.labels[name]; ok {
		return l, nil
	}
	return nil, unknown("vertex", name, slices.Sorted(maps.Keys(s.labels)))
}

// FindLabel is Label without the cost of an error.
func (s *Set) FindLabel(name string) (*Label, bool) {
	l, ok := s.labels[name]
	return l, ok
}

// Named returns the vertex type and the edge type or inverse that have a name. One of them may be zero.
func (s *Set) Named(name string) (*Label, Side, error) {
	label, side := s.labels[name], s.sides[name]
	if label == nil && side.Edge == nil {
		known := slices.AppendSeq(slices.Collect(maps.Keys(s.labels)), maps.Keys(s.sides))
		slices.Sort(known)
		return nil, side, unknown("vertex or edge", name, slices.Compact(known))
	}
	return label, side, nil
}

// LabelOf returns the type of a stored vertex.
func (s *Set) LabelOf(v layout.Vertex) (*Label, error) {
	if l, ok := s.labelsByID[v.Label]; ok {
		return l, nil
	}
	return nil, Lacks(fault.Corrupt.Errorf("an object has a type that the schema lacks: run taograph check"))
}

// Edge returns the edge type with that number, or nil.
func (s *Set) Edge(id uint32) *Edge { return s.edges[id] }

// Filter returns the filter on a field, if it is ready for readers.
func (e *Edge) Filter(field string) (Index, error) {
	i := slices.IndexFunc(e.Filters, func(f Index) bool { return f.Name == field })
	if i < 0 {
		advice := "add the field to its filters"
		if field == "time" { // such a filter would be accepted, and match nothing
			advice = "a list is in the order of its associations' own times, which high and low bound. For a property of that name, " + advice
		}
		return Index{}, Lacks(fault.Invalid.Errorf("the edge type %s has no index on %s: %s", e.Name, fault.Quote(field), advice))
	}
	return e.Filters[i], e.Filters[i].Ready()
}

// Ready returns nil if readers can use the index.
func (x Index) Ready() error {
	if x.Job != "" {
		return Lacks(fault.Conflict.Errorf("the index %s is still being built: taograph job wait %s", x.Name, x.Job))
	}
	return nil
}

func unknown(kind, name string, known []string) error {
	const maxNames = 100
	if len(known) == 0 {
		return Lacks(fault.Invalid.Errorf("unknown %s type %s: the tenant has none yet, so declare it with taograph schema apply",
			kind, fault.Quote(name)))
	}
	if len(known) > maxNames {
		known = append(known[:maxNames], "and more")
	}
	return Lacks(fault.Invalid.Errorf("unknown %s type %s: the known ones are %s", kind, fault.Quote(name), strings.Join(known, ", ")))
}
