package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// Schema returns the stored schema, with the indexes that are still being built.
func (g *Graph) Schema(ctx context.Context) (Schema, error) {
	set, err := g.types.Reload(ctx)
	if err != nil {
		return Schema{}, err
	}
	s := Schema{Vertices: map[string]VertexType{}, Edges: map[string]EdgeType{}}
	for _, l := range set.Labels {
		t := VertexType{Properties: propertiesOf(l.Properties)}
		for _, x := range l.Indexes {
			t.Indexes = append(t.Indexes, Index{x.Name, slices.Clone(x.On), x.Unique, x.Ordered})
		}
		s.Vertices[l.Name] = t
	}
	for _, e := range set.Edges {
		t := EdgeType{
			Inverse: e.Inverse, Symmetric: e.Symmetric, OneWay: e.OneWay, Tombstones: Duration(e.Tombstones) * Duration(time.Microsecond),
			Multiplicity: e.Multiplicity, From: labelName(set.Stored, e.From), To: labelName(set.Stored, e.To), Properties: propertiesOf(e.Properties),
			Databases: slices.Clone(e.Databases),
		}
		for _, f := range e.Filters {
			t.Filters = append(t.Filters, f.Name)
		}
		s.Edges[e.Name] = t
	}
	return s, nil
}

func propertiesOf(stored []types.Property) (properties map[string]Property) {
	for _, p := range stored {
		if properties == nil {
			properties = map[string]Property{}
		}
		properties[p.Name] = Property{p.Type, p.Cardinality, p.Required}
	}
	return properties
}

func labelName(s types.Stored, id uint32) string {
	if i := slices.IndexFunc(s.Labels, func(l types.Label) bool { return l.ID == id }); i >= 0 {
		return s.Labels[i].Name
	}
	return ""
}

// ApplySchema adds what s declares to the stored schema, all of it or none, and returns a line for
// each change. It never drops anything that s leaves out. A declaration that would change the
// meaning of stored edges is a conflict.
//
// An index added to a type that exists is built by a job while writes go on. On a small graph that
// is done before ApplySchema returns; otherwise a line names the job.
func (g *Graph) ApplySchema(ctx context.Context, s Schema) (changes []string, err error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if text, err := json.Marshal(s); err != nil || len(text) > maxSchema {
		return nil, cmp.Or(err, errSchemaTooLarge)
	}
	if err := g.prepareDatabases(ctx, s); err != nil {
		return nil, err
	}
	op := &extension{wanted: s}
	if err := g.Write(ctx, op).Err; err != nil {
		return nil, err
	}
	steps := promptSteps
	for _, id := range op.jobs {
		j, _, err := g.hurry(ctx, id, &steps)
		if err == nil && j.State == JobFailed {
			return nil, fault.Conflict.Errorf("the rest of the schema was applied, but the index %s could not be built: %s", j.Target, j.Reason)
		}
		if err != nil || j.State == JobRunning {
			op.changes = append(op.changes, "an index is being built: taograph job wait "+id)
		}
	}
	return op.changes, nil
}

// extension is the Op of ApplySchema. Its last run leaves what it did in it.
type extension struct {
	wanted Schema

	d       *draft
	schema  types.Stored
	changes []string
	jobs    []string
}

func (*extension) name() string { return "extension" }

func (x *extension) prepare() (Op, int, error) { return x, 0, nil }

func (x *extension) run(d *draft) (Effect, error) {
	*x = extension{wanted: x.wanted, d: d, schema: d.schema().Clone()}
	for name, t := range inOrder(x.wanted.Vertices) {
		if err := x.guarded(t.checkReserved(name), func() error { return x.vertexType(name, t) }); err != nil {
			return Effect{}, err
		}
	}
	for name, t := range inOrder(x.wanted.Edges) {
		if err := x.guarded(x.edgeRefusal(name, t), func() error { return x.edgeType(name, t) }); err != nil {
			return Effect{}, err
		}
	}
	if len(x.changes) == 0 {
		return Effect{}, nil
	}
	if data, err := x.schema.Encode(); err != nil || len(data) > maxSchema {
		return Effect{}, cmp.Or(err, errSchemaTooLarge)
	}
	if d.types.LastID == 0 { // a new graph has nothing to sweep yet
		d.saveSweep(sweepState{}, sweepPause)
	}
	d.setSchema(x.schema)
	return Effect{}, nil
}

func (x *extension) did(format string, args ...any) {
	x.changes = append(x.changes, fmt.Sprintf(format, args...))
}

func (x *extension) nextID() uint32 {
	x.schema.LastID++
	return x.schema.LastID
}

func (x *extension) label(name string) int {
	return slices.IndexFunc(x.schema.Labels, func(l types.Label) bool { return l.Name == name })
}

func (x *extension) vertexType(name string, t VertexType) error {
	i := x.label(name)
	existed := i >= 0
	if !existed {
		i, x.schema.Labels = len(x.schema.Labels), append(x.schema.Labels, types.Label{ID: x.nextID(), Name: name})
		x.did("added the vertex type %s", name)
	}
	l := &x.schema.Labels[i]
	x.properties(name, &l.Properties, t.Properties)
	for _, index := range t.Indexes {
		want := types.Index{Name: index.Name, On: slices.Clone(index.On), Unique: index.Unique, Ordered: index.Ordered}
		if err := x.index(name, l.ID, &l.Indexes, want, existed); err != nil {
			return err
		}
	}
	return nil
}

func (x *extension) edgeType(name string, t EdgeType) error {
	want := types.Edge{Name: name, Inverse: t.Inverse, Symmetric: t.Symmetric, OneWay: t.OneWay, Tombstones: time.Duration(t.Tombstones).Microseconds()}
	if want.Databases = t.placement(); t.Multiplicity != "simple" {
		want.Multiplicity = t.Multiplicity
	}
	for end, label := range map[*uint32]string{&want.From: t.From, &want.To: t.To} {
		if i := x.label(label); i >= 0 {
			*end = x.schema.Labels[i].ID
		} else if label != "" {
			return fault.Invalid.Errorf("the edge type %s names the vertex type %s, which is not declared", name, fault.Quote(label))
		}
	}
	owner := func(name string) int {
		return slices.IndexFunc(x.schema.Edges, func(e types.Edge) bool { return name != "" && (e.Name == name || e.Inverse == name) })
	}
	i := owner(name)
	if other := owner(t.Inverse); other >= 0 && other != i {
		return fault.Conflict.Errorf("%s cannot be the inverse of %s: the name belongs to %s", t.Inverse, name, x.describe(x.schema.Edges[other]))
	}
	existed := i >= 0
	if !existed {
		want.ID = x.nextID()
		i, x.schema.Edges = len(x.schema.Edges), append(x.schema.Edges, want)
		x.did("added %s", x.describe(want))
	}
	have := &x.schema.Edges[i]
	if err := x.revise(have, want, t); err != nil {
		return err
	}
	x.properties(name, &have.Properties, t.Properties)
	for _, field := range t.Filters {
		if err := x.index(name, have.ID, &have.Filters, types.Index{Name: field}, existed); err != nil {
			return err
		}
	}
	return nil
}

// revise makes the changes to an edge type that leave its stored edges as they are.
func (x *extension) revise(have *types.Edge, want types.Edge, stated EdgeType) error {
	if have.Name != want.Name || have.Symmetric != want.Symmetric || have.OneWay != want.OneWay ||
		(stated.Multiplicity != "" && have.Multiplicity != want.Multiplicity) ||
		(len(stated.Databases) > 0 && !slices.Equal(have.Databases, want.Databases)) ||
		have.From != cmp.Or(want.From, have.From) || have.To != cmp.Or(want.To, have.To) ||
		(have.Inverse != "" && have.Inverse != cmp.Or(want.Inverse, have.Inverse)) {
		return fault.Conflict.Errorf("the schema has %s, which cannot become %s: declare a type with another name", x.describe(*have), x.describe(want))
	}
	if have.Inverse == "" && want.Inverse != "" {
		have.Inverse = want.Inverse
		x.did("named the inverse of %s %s", have.Name, want.Inverse)
	}
	if want.Tombstones != 0 && want.Tombstones != have.Tombstones {
		have.Tombstones = want.Tombstones
		x.did("set the tombstones of %s to %v", have.Name, time.Duration(want.Tombstones)*time.Microsecond)
	}
	return nil
}

func (x *extension) properties(owner string, have *[]types.Property, wanted map[string]Property) {
	*have = slices.Clone(*have)
	for name, p := range inOrder(wanted) {
		want := types.Property{Name: name, Type: p.Type, Required: p.Required}
		if p.Cardinality != "single" {
			want.Cardinality = p.Cardinality
		}
		switch i := slices.IndexFunc(*have, func(p types.Property) bool { return p.Name == name }); {
		case i < 0:
			*have = append(*have, want)
			x.did("declared the property %s.%s", owner, name)
		case (*have)[i] != want:
			(*have)[i] = want
			x.did("changed the property %s.%s", owner, name)
		}
	}
}

// index adds an index or a filter, with a job to build it if its type may have data.
func (x *extension) index(owner string, ownerID uint32, have *[]types.Index, want types.Index, build bool) error {
	name := owner + "." + want.Name
	if i := slices.IndexFunc(*have, func(h types.Index) bool { return h.Name == want.Name }); i >= 0 {
		if h := (*have)[i]; !slices.Equal(h.On, want.On) || h.Unique != want.Unique || h.Ordered != want.Ordered {
			return fault.Conflict.Errorf("the index %s exists with other settings: drop it first, or choose another name", name)
		}
		return nil
	}
	if len(*have) == mostIndexes {
		return fault.Invalid.Errorf("%s has the limit of %d indexes already: drop one", owner, mostIndexes)
	}
	if want.ID = x.nextID(); build {
		want.Job = x.d.startJob(job{Job: Job{Kind: buildIndex, Target: name}, Type: ownerID, Index: want.ID})
		x.jobs = append(x.jobs, want.Job)
	}
	*have = append(*have, want)
	x.did("added the index %s", name)
	return nil
}

func (x *extension) describe(e types.Edge) string {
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
	for _, part := range [][2]string{{" from ", labelName(x.schema, e.From)}, {" to ", labelName(x.schema, e.To)}, {" with the inverse ", e.Inverse}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	if len(e.Databases) > 0 {
		text += " in " + databasesText(e.Databases)
	}
	return text
}

// DropIndex removes an index of a vertex type, or a filter of an edge type. A job frees its space.
func (g *Graph) DropIndex(ctx context.Context, typeName, index string) error {
	if isEntityIndex(typeName, index) {
		return errCatalogs("index", typeName+"."+index)
	}
	return g.Write(ctx, internal(func(d *draft) (Effect, error) {
		var candidates []types.Index
		if l, err := d.types.Label(typeName); err == nil {
			candidates = l.Indexes
		}
		if side, err := d.types.Side(typeName); err == nil {
			candidates = slices.Concat(candidates, side.Filters)
		}
		for _, x := range candidates {
			if x.Name == index {
				return Effect{Job: d.dropIndex(x.ID, typeName+"."+index, JobCancelled, "the index was dropped")}, nil
			}
		}
		return Effect{}, fault.NotFound.Errorf("the schema has no index %s on a type %s", fault.Quote(index), fault.Quote(typeName))
	})).Err
}

// dropIndex ends the index's build, if it has one, in that state. It returns the job that cleans up.
func (d *draft) dropIndex(id uint32, name string, state JobState, reason string) (cleanup string) {
	schema := d.schema().Clone()
	for indexes, owner := range schema.IndexLists() {
		if i := slices.IndexFunc(*indexes, func(x types.Index) bool { return x.ID == id }); i >= 0 {
			d.endJob((*indexes)[i].Job, state, reason)
			*indexes = slices.Delete(*indexes, i, i+1)
			d.setSchema(schema)
			return d.startJob(job{Job: Job{Kind: cleanIndex, Target: name}, Type: owner, Index: id})
		}
	}
	return ""
}
