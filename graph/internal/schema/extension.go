// Package schema changes the stored schema: it adds what a caller declares, drops indexes, and drops and renames types.
package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

const (
	// MaxBytes bounds a schema file, and the schema that is stored.
	MaxBytes = 1 << 20
	// MaxIndexes bounds the indexes or filters of a type, and the fields of an index.
	MaxIndexes = 16
)

// ErrTooLarge is for a schema past MaxBytes.
var ErrTooLarge = fault.TooLarge.Errorf("the schema is past the limit of %d MiB", MaxBytes>>20)

// VertexType declares a type of vertex. Nothing in it has a number yet.
type VertexType struct {
	types.Label
	TTL *int64 // as in Settings
	// Reserved, unless nil, is the error if the declaration changes anything.
	Reserved error
}

// EdgeType declares a type of edge. Nothing in it has a number yet.
type EdgeType struct {
	types.Edge
	FromName, ToName string // the types of its ends
	// A declaration that does not state these takes them as they are stored.
	StatesMultiplicity, StatesDatabases bool
	Settings                            Settings
	// Reserved is as in VertexType.
	Reserved error
}

// Extension is the Op that adds valid declarations to the schema, in the order given.
type Extension struct {
	Vertices []VertexType
	Edges    []EdgeType

	// Its last run leaves here a line for each change, and the jobs that bring stored data into line.
	Changes []string
	Jobs    []string

	draft  *engine.Draft
	schema types.Stored
	// retimed is set once the ttl of a type that existed has changed.
	retimed bool
}

// Placement implements engine.Op.
func (*Extension) Placement() engine.Placement { return engine.WithVertices() }

// Traits implements engine.Op.
func (*Extension) Traits() engine.Traits { return engine.Traits{} }

// Run implements engine.Op.
func (x *Extension) Run(d *engine.Draft) (engine.Effect, error) {
	*x = Extension{Vertices: x.Vertices, Edges: x.Edges, draft: d, schema: d.NextSchema().Clone()}
	for _, t := range x.Vertices {
		if err := x.guarded(t.Reserved, func() error { return x.vertexType(t) }); err != nil {
			return engine.Effect{}, err
		}
	}
	for _, t := range x.Edges {
		if err := x.guarded(x.edgeRefusal(t), func() error { return x.edgeType(t) }); err != nil {
			return engine.Effect{}, err
		}
	}
	if len(x.Changes) == 0 {
		return engine.Effect{}, nil
	}
	if err := checkSize(x.schema); err != nil {
		return engine.Effect{}, err
	}
	startSweeps(d)
	if x.retimed {
		d.Renumber(x.schema)
	} else {
		d.SetSchema(x.schema)
	}
	return engine.Effect{}, nil
}

func checkSize(s types.Stored) error {
	if data, err := s.Encode(); err != nil || len(data) > MaxBytes {
		return cmp.Or(err, ErrTooLarge)
	}
	return nil
}

// guarded returns the refusal of a declaration if applying that changes anything.
func (x *Extension) guarded(refusal error, apply func() error) error {
	before := len(x.Changes)
	if err := apply(); err != nil || len(x.Changes) == before {
		return err
	}
	return refusal
}

// edgeRefusal spares a type of the user's that has a reserved name already.
func (x *Extension) edgeRefusal(t EdgeType) error {
	stored, exists := x.draft.Schema.FindSide(t.Name)
	users := exists && !x.draft.Schema.CatalogEdge(stored.Edge)
	if users && (t.Inverse == "" || t.Inverse == stored.Inverse || !valid.CatalogEdgeName(t.Inverse)) {
		return nil
	}
	return t.Reserved
}

func (x *Extension) report(format string, args ...any) {
	x.Changes = append(x.Changes, fmt.Sprintf(format, args...))
}

func (x *Extension) nextID() uint32 {
	x.schema.LastID++
	return x.schema.LastID
}

func (x *Extension) label(name string) int {
	return slices.IndexFunc(x.schema.Labels, func(l types.Label) bool { return l.Name == name })
}

func (x *Extension) vertexType(t VertexType) error {
	i := x.label(t.Name)
	existed := i >= 0
	if !existed {
		i = len(x.schema.Labels)
		x.schema.Labels = append(x.schema.Labels, types.Label{ID: x.nextID(), Name: t.Name})
		x.report("added the vertex type %s", t.Name)
	}
	have := &x.schema.Labels[i]
	x.ttl(t.Name, &have.Expiry, t.TTL, 1, existed)
	x.properties(have.Declared(), t.Properties, existed)
	for _, want := range t.Indexes {
		if err := x.index(t.Name, have.ID, &have.Indexes, want, existed); err != nil {
			return err
		}
	}
	return nil
}

// end returns the number of the vertex type that an edge type names for one of its ends, or 0.
func (x *Extension) end(edgeType, label string) (uint32, error) {
	i := x.label(label)
	if label == "" || (label == Any && i < 0) {
		return 0, nil
	}
	if i < 0 {
		return 0, fault.Invalid.Errorf("the edge type %s names the vertex type %s, which is not declared", edgeType, fault.Quote(label))
	}
	return x.schema.Labels[i].ID, nil
}

func (x *Extension) edgeType(t EdgeType) (err error) {
	want := t.Edge
	want.Properties, want.Filters = nil, nil // which are added one by one
	if want.From, err = x.end(t.Name, t.FromName); err != nil {
		return err
	}
	if want.To, err = x.end(t.Name, t.ToName); err != nil {
		return err
	}
	i := edgeNamed(x.schema, t.Name)
	if other := edgeNamed(x.schema, t.Inverse); other >= 0 && other != i {
		return fault.Conflict.Errorf("%s cannot be the inverse of %s: the name belongs to %s",
			t.Inverse, t.Name, x.describe(x.schema.Edges[other]))
	}
	existed := i >= 0
	if !existed {
		want.ID = x.nextID()
		i = len(x.schema.Edges)
		x.schema.Edges = append(x.schema.Edges, want)
		x.report("added %s", x.describe(want))
	}
	have := &x.schema.Edges[i]
	if err := x.revise(have, want, t); err != nil {
		return err
	}
	if err := x.edgeSettings(have, t.Settings, existed); err != nil {
		return err
	}
	x.properties(have.Declared(), t.Properties, existed)
	for _, filter := range t.Filters {
		if err := x.index(t.Name, have.ID, &have.Filters, filter, existed); err != nil {
			return err
		}
	}
	return nil
}

// index adds an index or a filter, with a job to build it if its type may have data.
func (x *Extension) index(owner string, ownerID uint32, have *[]types.Index, want types.Index, build bool) error {
	name := owner + "." + want.Name
	if i := slices.IndexFunc(*have, func(h types.Index) bool { return h.Name == want.Name }); i >= 0 {
		if h := (*have)[i]; !slices.Equal(h.On, want.On) || h.Unique != want.Unique || h.Ordered != want.Ordered || h.FoldCase != want.FoldCase {
			return fault.Conflict.Errorf("the index %s exists with other settings: drop it first, or choose another name", name)
		}
		return nil
	}
	if len(*have) == MaxIndexes {
		return fault.Invalid.Errorf("%s has the limit of %d indexes already: drop one", owner, MaxIndexes)
	}
	want.ID = x.nextID()
	if build {
		want.Job = x.draft.StartJob(engine.Job{Kind: engine.BuildIndexJob, Target: name, Type: ownerID, Index: want.ID})
		x.Jobs = append(x.Jobs, want.Job)
	}
	*have = append(*have, want)
	x.report("added the index %s", name)
	return nil
}

func (x *Extension) describe(e types.Edge) string {
	text := "the "
	if e.Symmetric {
		text += "symmetric "
	} else if e.OneWay {
		text += "one-way "
	}
	if e.Multiplicity != "" {
		text += e.Multiplicity + " "
	}
	text += "edge type " + e.Name
	from, to := x.schema.LabelName(e.From), x.schema.LabelName(e.To)
	for _, part := range [][2]string{{" from ", from}, {" to ", to}, {" with the inverse ", e.Inverse}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	if len(e.Databases) > 0 {
		text += " in " + types.DatabasesText(e.Databases)
	}
	return text
}

// DropIndex returns the Op that removes an index of a vertex type, or a filter of an edge type.
func DropIndex(typeName, name string) engine.Op {
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		var candidates []types.Index
		if l, err := d.Schema.Label(typeName); err == nil {
			candidates = l.Indexes
		}
		if side, ok := d.Schema.FindSide(typeName); ok {
			candidates = slices.Concat(candidates, side.Filters)
		}
		for _, x := range candidates {
			if x.Name == name {
				return engine.Effect{Job: d.DropIndex(x.ID, typeName+"."+name, engine.JobCancelled, "the index was dropped")}, nil
			}
		}
		return engine.Effect{}, fault.NotFound.Errorf("the schema has no index %s on a type %s", fault.Quote(name), fault.Quote(typeName))
	})
}
