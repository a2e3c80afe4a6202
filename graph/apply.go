package graph

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// Schema returns the stored schema, with the indexes that are still being built.
func (g *Graph) Schema(ctx context.Context) (Schema, error) {
	set, err := g.parts.First.Schema.Reload(ctx)
	if err != nil {
		return Schema{}, err
	}
	s := Schema{Vertices: map[string]VertexType{}, Edges: map[string]EdgeType{}}
	for _, l := range set.Labels {
		t := VertexType{Properties: propertiesOf(l.Properties), TTL: unlessZero(durationOf(l.TTL))}
		for _, x := range l.Indexes {
			t.Indexes = append(t.Indexes, Index{x.Name, slices.Clone(x.On), x.Unique, x.Ordered, x.FoldCase})
		}
		s.Vertices[l.Name] = t
	}
	for _, e := range set.Edges {
		t := EdgeType{
			Inverse: e.Inverse, Symmetric: e.Symmetric, OneWay: e.OneWay,
			Tombstones:   durationOf(e.Tombstones),
			Multiplicity: e.Multiplicity,
			From:         set.LabelName(e.From), To: set.LabelName(e.To),
			Properties: propertiesOf(e.Properties),
			Databases:  slices.Clone(e.Databases),
			TTL:        unlessZero(durationOf(e.TTL)),
			KeepNewest: unlessZero(e.KeepNewest),
			Owns:       unlessZero(e.Owns),
			Private:    unlessZero(e.Private),
		}
		for _, r := range e.Rankings {
			declared := Ranking{List: e.Name, Window: durationOf(r.Window)}
			if r.Incoming {
				declared.List = e.Inverse
			}
			t.Rankings = append(t.Rankings, declared)
		}
		for _, f := range e.Filters {
			t.Filters = append(t.Filters, f.Name)
		}
		s.Edges[e.Name] = t
	}
	return s, nil
}

func durationOf(micros int64) Duration { return Duration(micros) * Duration(time.Microsecond) }

func unlessZero[T comparable](setting T) *T {
	var zero T
	if setting == zero {
		return nil
	}
	return &setting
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

// ApplySchema adds what s declares to the stored schema, all of it or none, and returns a line for
// each change. It never drops anything that s leaves out. A declaration that would change the
// meaning of stored edges is a conflict.
//
// An index added to a type that exists is built by a job while writes go on, and another checks the
// stored data against a new property. On a small graph that is done before ApplySchema returns;
// otherwise a line names the job.
func (g *Graph) ApplySchema(ctx context.Context, s Schema) (changes []string, err error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if text, err := json.Marshal(s); err != nil || len(text) > schema.MaxBytes {
		return nil, cmp.Or(err, schema.ErrTooLarge)
	}
	op := s.extension()
	var edges, ranked []types.Edge
	for _, t := range op.Edges {
		if err := g.parts.CheckPlacement(ctx, t.Edge); err != nil {
			return nil, err
		}
		edges = append(edges, t.Edge)
		if t.Settings.Rankings != nil {
			ranked = append(ranked, t.Edge)
		}
	}
	if err := g.outbox.StartCursors(ctx, edges); err != nil {
		return nil, err
	}
	origin, err := g.ranker.Origin(ctx, ranked)
	if err != nil {
		return nil, err
	}
	if err := g.commitOwn(ctx, op); err != nil {
		return nil, err
	}
	if len(op.Changes) > 0 && !g.ranker.Build(ctx, origin) {
		op.Changes = append(op.Changes, "a ranking is being built: taograph assoc top waits for it")
	}
	if len(op.Changes) > 0 && len(ranked) > 0 {
		g.ranker.Wake() // for those that it has removed
	}
	pending, err := g.runSchemaJobs(ctx, op.Jobs)
	if err != nil {
		return nil, err
	}
	return append(op.Changes, pending...), nil
}

// runSchemaJobs takes the first steps of the jobs that a change of the schema has started. It returns a line for each
// that has more to do, or the error of the first that failed.
func (g *Graph) runSchemaJobs(ctx context.Context, ids []string) (pending []string, failure error) {
	steps := jobs.InlineSteps
	for _, id := range ids {
		if len(pending) == 0 { // the graph seems to be small, however many jobs there are
			steps = jobs.InlineSteps
		}
		j, _, err := g.runner.Run(ctx, id, &steps)
		doing, failed := "stored data is being brought into line", "the job for "+j.Target+" failed"
		switch j.Kind {
		case engine.BuildIndexJob:
			doing, failed = "an index is being built", "the index "+j.Target+" could not be built"
		case engine.CheckPropertiesJob:
			doing, failed = "the properties of "+j.Target+" are being checked", "the earlier properties of "+j.Target+" were put back"
		}
		if err != nil || j.State == engine.JobRunning {
			pending = append(pending, doing+": taograph job wait "+id)
		} else if j.State == engine.JobFailed {
			failure = cmp.Or(failure, fault.Conflict.Errorf("the rest of the schema was applied, but %s: %s", failed, j.Reason))
		}
	}
	return pending, failure
}

// extension returns the Op that applies s.
func (s Schema) extension() *schema.Extension {
	op := &schema.Extension{}
	for name, t := range inOrder(s.Vertices) {
		label := types.Label{Name: name, Properties: storedProperties(t.Properties)}
		for _, x := range t.Indexes {
			label.Indexes = append(label.Indexes, types.Index{
				Name: x.Name, On: slices.Clone(x.On), Unique: x.Unique, Ordered: x.Ordered, FoldCase: x.FoldCase,
			})
		}
		op.Vertices = append(op.Vertices, schema.VertexType{Label: label, TTL: storedDuration(t.TTL), Reserved: t.checkReserved(name)})
	}
	for name, t := range inOrder(s.Edges) {
		edge := types.Edge{
			Name: name, Inverse: t.Inverse, Symmetric: t.Symmetric, OneWay: t.OneWay,
			Tombstones: time.Duration(max(t.Tombstones, 0)).Microseconds(),
			Properties: storedProperties(t.Properties),
			Databases:  t.placement(),
		}
		if t.Multiplicity != "simple" {
			edge.Multiplicity = t.Multiplicity
		}
		for _, field := range t.Filters {
			edge.Filters = append(edge.Filters, types.Index{Name: field})
		}
		op.Edges = append(op.Edges, schema.EdgeType{
			Edge: edge, FromName: t.From, ToName: t.To,
			StatesMultiplicity: t.Multiplicity != "", StatesDatabases: len(t.Databases) > 0,
			Settings: t.settings(), Reserved: t.checkReserved(name),
		})
	}
	return op
}

func (t EdgeType) settings() schema.Settings {
	s := schema.Settings{TTL: storedDuration(t.TTL), KeepNewest: t.KeepNewest, Owns: t.Owns, Private: t.Private}
	if micros := storedDuration(new(max(t.Tombstones, 0))); *micros > 0 || t.Tombstones == NoTombstones {
		s.Tombstones = micros
	}
	if t.Rankings != nil {
		s.Rankings = make([]schema.Ranking, len(t.Rankings))
	}
	for i, r := range t.Rankings {
		s.Rankings[i] = schema.Ranking{List: r.List, Window: time.Duration(r.Window).Microseconds()}
	}
	return s
}

func storedDuration(d *Duration) (micros *int64) {
	if d == nil {
		return nil
	}
	return new(time.Duration(*d).Microseconds())
}

func storedProperties(properties map[string]Property) (stored []types.Property) {
	for name, p := range inOrder(properties) {
		if p.Cardinality == "single" {
			p.Cardinality = ""
		}
		stored = append(stored, types.Property{Name: name, Type: p.Type, Cardinality: p.Cardinality, Required: p.Required})
	}
	return stored
}

// DropIndex removes an index of a vertex type, or a filter of an edge type. A job frees its space.
func (g *Graph) DropIndex(ctx context.Context, typeName, index string) error {
	if isEntityIndex(typeName, index) {
		return engine.ReservedForCatalog("index", typeName+"."+index)
	}
	return g.commitOwn(ctx, schema.DropIndex(typeName, index))
}
