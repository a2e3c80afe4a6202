package graph

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/taograph/taograph/graph/internal/check"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
)

// Element is a vertex or an edge.
type Element struct {
	Vertex *Vertex `json:"object,omitzero"`
	Edge   *Edge   `json:"assoc,omitzero"`
	// Hidden is set on what is out of sight. Deleted is set on a tombstone: an Edge with only its
	// ends, and the Time of its delete. Only [Graph.Held] yields either.
	Hidden  bool `json:"hidden,omitzero"`
	Deleted bool `json:"deleted,omitzero"`
	// Tags has the types that Gremlin gave the properties, as docs/formats.md spells them. Only [Graph.TaggedElements] sets it.
	Tags string `json:"tags,omitzero"`
}

// export yields what scan finds in a view of its own. It stops after yielding an error.
func export[T any](
	ctx context.Context, g *Graph,
	scan func(snapshot.View, func(snapshot.Item) bool) error,
	convert func(*types.Set, snapshot.Item) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		v, err := snapshot.Take(ctx, g.parts, g.outbox)
		if err != nil {
			yield(none, err)
			return
		}
		defer v.Close()
		var failed error
		err = scan(v, func(it snapshot.Item) bool {
			if v.Expired(it) {
				return true
			}
			var t T
			if it, failed = v.WithProps(ctx, it); failed == nil {
				t, failed = convert(v.Schema, it)
			}
			return failed == nil && yield(t, nil)
		})
		if err = cmp.Or(err, failed); err != nil {
			yield(none, err)
		}
	}
}

func elementOf(set *types.Set, it snapshot.Item) (Element, error) {
	t := set.Edge(it.List.Type())
	if t == nil {
		v, err := vertexOf(set, it.ID, it.Vertex, it.Version)
		return Element{Vertex: &v, Hidden: it.Vertex.Hidden}, err
	}
	e := edgeOf(it.ID, t.Name, it.Edge)
	if it.Deleted {
		e.UpdateTime = time.Time{}
	}
	return Element{Edge: &e, Hidden: it.List.Parked(), Deleted: it.Deleted}, nil
}

// Elements yields every vertex and then every edge, as they are at one moment. It stops after
// yielding an error.
func (g *Graph) Elements(ctx context.Context) iter.Seq2[Element, error] {
	scan := func(v snapshot.View, yield func(snapshot.Item) bool) error { return v.Elements(ctx, yield) }
	return export(ctx, g, scan, elementOf)
}

// TaggedElements is [Graph.Elements] with their Tags.
func (g *Graph) TaggedElements(ctx context.Context) iter.Seq2[Element, error] {
	scan := func(v snapshot.View, yield func(snapshot.Item) bool) error { return v.Elements(ctx, yield) }
	return export(ctx, g, scan, func(set *types.Set, it snapshot.Item) (Element, error) {
		e, err := elementOf(set, it)
		_, e.Tags = value.Split(cmp.Or(it.Vertex.Props, it.Edge.Props))
		return e, err
	})
}

// Held yields all that is stored at one moment about an id and about what it owns, in sight or not: their
// vertices, the edges that leave and reach them, and the tombstones that name them. It leaves out the edges
// of private types that others have to them. If any type is one-way, it reads the whole graph to find the
// edges of that type. It stops after yielding an error.
func (g *Graph) Held(ctx context.Context, id string) iter.Seq2[Element, error] {
	return g.exportID(ctx, snapshot.Subject{ID: id})
}

// HeldWithPrivate is [Graph.Held] for an operator: it leaves nothing out.
func (g *Graph) HeldWithPrivate(ctx context.Context, id string) iter.Seq2[Element, error] {
	return g.exportID(ctx, snapshot.Subject{ID: id, Private: true})
}

func (g *Graph) exportID(ctx context.Context, s snapshot.Subject) iter.Seq2[Element, error] {
	scan := func(v snapshot.View, yield func(snapshot.Item) bool) error { return v.Held(ctx, s, yield) }
	return export(ctx, g, scan, elementOf)
}

// Edges yields every edge of a type or an inverse as it is at one moment, by From and then newest
// first. A symmetric edge comes once, from its smaller id. It stops after yielding an error.
func (g *Graph) Edges(ctx context.Context, edgeType string) iter.Seq2[Edge, error] {
	return g.SelectedEdges(ctx, EdgeSelection{Type: edgeType})
}

// EdgeSelection names some edges of a type or an inverse. With Type alone, it is all that are in sight.
type EdgeSelection struct {
	Type string `json:"type"`
	// ID, unless empty, takes the edges that leave or reach an id, hidden or not, but for those in sight that reach it one way.
	ID string `json:"id,omitzero"`
	// Hidden takes only the edges that are out of sight.
	Hidden bool `json:"hidden,omitzero"`
}

// SelectedEdges is [Graph.Edges] for a selection. With an ID or Hidden, they come in no set order.
func (g *Graph) SelectedEdges(ctx context.Context, s EdgeSelection) iter.Seq2[Edge, error] {
	scan := func(v snapshot.View, yield func(snapshot.Item) bool) error {
		return v.Edges(ctx, s.Type, s.ID, s.Hidden, yield)
	}
	return export(ctx, g, scan, func(_ *types.Set, it snapshot.Item) (Edge, error) { return edgeOf(it.ID, s.Type, it.Edge), nil })
}

// Stats counts a graph by type. An edge counts once, however many ends store it, and what is
// hidden does not count.
type Stats struct {
	Vertices map[string]int64 `json:"vertices"`
	Edges    map[string]int64 `json:"edges"`
}

// Stats counts the graph as it is at one moment. It reads all of it.
func (g *Graph) Stats(ctx context.Context) (Stats, error) {
	v, err := snapshot.Take(ctx, g.parts, g.outbox)
	if err != nil {
		return Stats{}, err
	}
	defer v.Close()
	counts, err := v.Counts(ctx)
	if err != nil {
		return Stats{}, err
	}
	s := Stats{Vertices: map[string]int64{}, Edges: map[string]int64{}}
	for _, l := range v.Schema.Labels {
		s.Vertices[l.Name] = counts[l.ID]
	}
	for _, e := range v.Schema.Edges {
		s.Edges[e.Name] = counts[e.ID]
	}
	return s, nil
}

// Report is the result of [Graph.Check].
type Report struct {
	Vertices int64 `json:"vertices"`
	Edges    int64 `json:"edges"`
	// Problems describes what is wrong, up to 100 items. It is empty for a sound graph.
	Problems []string `json:"problems"`
}

// Check reads the whole graph as it is at one moment, while writes go on, and reports where counts,
// inverses, indexes, filters, marks, the ends of edges or their multiplicity disagree with the data.
func (g *Graph) Check(ctx context.Context) (Report, error) {
	v, err := snapshot.Take(ctx, g.parts, g.outbox)
	if err != nil {
		return Report{}, err
	}
	defer v.Close()
	report, err := check.Run(ctx, v)
	if err != nil {
		return Report{}, err
	}
	v.Close() // the rankings take snapshots of their own
	problems, err := g.ranker.Check(ctx, v.Schema)
	report.Problems = append(report.Problems, problems...)
	return Report(report), err
}
