// Package types holds a tenant's schema in the form in which it is stored and used:
// each name with a number that is never reused.
package types

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/kcv"
)

// Row holds the schema, as JSON in its header.
var Row = kcv.Row{Store: layout.SystemRows, Key: "schema"}

// format versions the schema and the rows that it describes.
const format = 1

// Label is a type of vertex.
type Label struct {
	ID   uint32 `json:"id"`
	Name string `json:"name"`
}

// Edge is a type of edge.
type Edge struct {
	ID         uint32 `json:"id"`
	Name       string `json:"name"`
	Inverse    string `json:"inverse,omitzero"`
	Symmetric  bool   `json:"symmetric,omitzero"`
	OneWay     bool   `json:"one_way,omitzero"`
	Tombstones int64  `json:"tombstones,omitzero"` // microseconds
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

// Stored is the schema as it is stored.
type Stored struct {
	Format int `json:"format"`
	// Epoch is the epoch of the tenant's log that began with this schema.
	Epoch  uint64  `json:"epoch"`
	LastID uint32  `json:"last_id"`
	Labels []Label `json:"labels"`
	Edges  []Edge  `json:"edges"`
}

// Encode returns s as the data of Row's header.
func (s Stored) Encode() (string, error) {
	b, err := json.Marshal(s)
	return string(b), err
}

// Set is one version of a schema, indexed. It does not change.
type Set struct {
	Stored
	labels     map[string]uint32
	labelNames map[uint32]string
	sides      map[string]Side
	edges      map[uint32]*Edge
}

// Decode reads the data of Row's header.
func Decode(data string) (*Set, error) {
	s := &Set{
		Stored: Stored{Format: format, Epoch: 1},
		labels: map[string]uint32{}, labelNames: map[uint32]string{}, sides: map[string]Side{}, edges: map[uint32]*Edge{},
	}
	if data != "" {
		// An unknown field may be a rule that this release would fail to keep.
		if err := json.Unmarshal([]byte(data), &s.Stored, json.RejectUnknownMembers(true)); err != nil || s.Format != format {
			return nil, fault.Corrupt.Errorf("the stored schema is damaged, or needs a newer release")
		}
	}
	for _, l := range s.Labels {
		s.labels[l.Name], s.labelNames[l.ID] = l.ID, l.Name
	}
	for i := range s.Edges {
		e := &s.Edges[i]
		s.edges[e.ID], s.sides[e.Name] = e, Side{Edge: e}
		if e.Inverse != "" {
			s.sides[e.Inverse] = Side{e, true}
		}
	}
	return s, nil
}

// Load reads the schema.
func Load(ctx context.Context, from kcv.Reader) (*Set, error) {
	results, err := from.Read(ctx, kcv.Query{Row: Row, Slice: kcv.Column("")})
	if err != nil {
		return nil, err
	}
	return Decode(results[0].Header.Data)
}

// Side returns the edge type or inverse with that name.
func (s *Set) Side(name string) (Side, bool) {
	side, ok := s.sides[name]
	return side, ok
}

// Label returns the number of a vertex type.
func (s *Set) Label(name string) (uint32, bool) {
	id, ok := s.labels[name]
	return id, ok
}

// LabelName returns the name of a vertex type.
func (s *Set) LabelName(id uint32) (string, bool) {
	name, ok := s.labelNames[id]
	return name, ok
}

// Edge returns the edge type with that number, or nil.
func (s *Set) Edge(id uint32) *Edge { return s.edges[id] }

// UnknownSide returns the error for a name that Side does not know.
func (s *Set) UnknownSide(name string) error {
	return unknown("edge", name, slices.Sorted(maps.Keys(s.sides)))
}

// UnknownLabel returns the error for a name that Label does not know.
func (s *Set) UnknownLabel(name string) error {
	return unknown("vertex", name, slices.Sorted(maps.Keys(s.labels)))
}

func unknown(kind, name string, known []string) error {
	const most = 100
	if len(known) == 0 {
		return fault.Invalid.Errorf("unknown %s type %s: the tenant has none yet, so declare it with taograph schema apply", kind, fault.Quote(name))
	}
	if len(known) > most {
		known = append(known[:most], "and more")
	}
	return fault.Invalid.Errorf("unknown %s type %s: the known ones are %s", kind, fault.Quote(name), strings.Join(known, ", "))
}
