package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// edgeTypes has the type of each edge label of the files.
type edgeTypes map[string]graph.EdgeType

// declare decides on the types, and adds the missing ones unless an edge would be lost.
func (g *Graph) declare(ctx context.Context, target Target, schema graph.Schema, o GraphOptions) (edgeTypes, error) {
	g.leaveOutReserved(schema, o.RunOptions)
	types, missing := edgeTypes{}, graph.Schema{Vertices: map[string]graph.VertexType{}, Edges: map[string]graph.EdgeType{}}
	for label := range g.vertexLabels {
		if _, exists := schema.Vertices[label]; !exists && !g.reservedVertices[label] {
			missing.Vertices[label] = graph.VertexType{}
		}
	}
	for _, label := range slices.Sorted(maps.Keys(g.edgeLabels)) {
		u := g.edgeLabels[label]
		t, exists := typeNamed(schema, label)
		symmetric, err := followDirections(u.directions, label, t, exists, o.OverrideDirection)
		switch {
		case g.reservedEdges[label]:
		case err != nil:
			return nil, err
		case !exists:
			t.Symmetric = symmetric
			if o.Multi || u.multi && !o.MergeParallel {
				t.Multiplicity = multi
			}
			missing.Edges[label] = t
		}
		types[label] = t
	}
	err := g.eachEdge(ctx, types, func(e element, r *run) error {
		t := types[e.Label]
		if r.edges == 1 || t.Multiplicity == multi || o.MergeParallel {
			return nil
		}
		if _, isNew := missing.Edges[e.Label]; !isNew {
			return fmt.Errorf("%s: the edge from %s to %s is parallel to that in %s, and the type %s holds one edge a pair: "+
				"import into another tenant, change the label, or give --merge-parallel to keep the latest",
				g.place(e), fault.Quote(e.From), fault.Quote(e.To), g.place(r.previous), e.Label)
		}
		t.Multiplicity = multi
		types[e.Label], missing.Edges[e.Label] = t, t
		return nil
	}, func(*run) error { return nil })
	if err != nil || len(missing.Vertices)+len(missing.Edges) == 0 {
		return types, err
	}
	if err := o.apply(ctx, target, missing); err != nil {
		return nil, err
	}
	for label, t := range missing.Edges {
		if t.Multiplicity != multi && g.edgeLabels[label].gremlin && !o.MergeParallel {
			o.Notify("the new edge types without parallel edges hold one edge a pair, so Gremlin's addE refuses a second: " +
				"to move a Gremlin application, import with --multi")
			break
		}
	}
	return types, nil
}

// leaveOutReserved notes the labels that are not to be stored.
func (g *Graph) leaveOutReserved(schema graph.Schema, m RunOptions) {
	g.reservedVertices, g.reservedEdges = map[string]bool{}, map[string]bool{}
	for label := range g.vertexLabels {
		if valid.CatalogVertexType(label) || label == valid.ImportType {
			g.reservedVertices[label] = true
		}
	}
	for label := range g.edgeLabels {
		t, exists := typeNamed(schema, label)
		if valid.CatalogEdgeType(label, t.From) || (!exists && valid.CatalogEdgeName(label)) {
			g.reservedEdges[label] = true
		}
	}
	labels := slices.Concat(slices.Sorted(maps.Keys(g.reservedVertices)), slices.Sorted(maps.Keys(g.reservedEdges)))
	if len(labels) > 0 {
		m.Notify("left out the labels " + strings.Join(labels, ", ") +
			", which are reserved: a backup carries the catalogue and the state of import mysql")
	}
}

// eachToStore visits the edges that their types can hold, with their keys, and counts the others.
func (g *Graph) eachToStore(ctx context.Context, types edgeTypes, visit func(e element, key string) error) (merged int64, err error) {
	err = g.eachEdge(ctx, types, func(e element, r *run) error {
		if types[e.Label].Multiplicity != multi {
			return nil
		}
		return visit(e, copyKey(e.key(), r.copies))
	}, func(r *run) error {
		if types[r.latest.Label].Multiplicity == multi {
			return nil
		}
		merged += r.edges - 1
		return visit(r.latest, "")
	})
	return merged, err
}

// A run is the edges seen so far that are parallel to each other.
type run struct {
	edges            int64
	copies           int     // of the last edge, before it
	previous, latest element // by key; by time and then by place in the files
}

// eachEdge calls visit with each edge as it joins its run, and end with each whole run.
// An edge that is given again under the same id comes once.
func (g *Graph) eachEdge(ctx context.Context, types edgeTypes, visit func(element, *run) error, end func(*run) error) error {
	var pair string
	var runs [2]run // one for each direction
	endPair := func() error {
		for i := range runs {
			if runs[i].edges > 0 {
				if err := end(&runs[i]); err != nil {
					return err
				}
			}
			runs[i] = run{}
		}
		return ctx.Err()
	}
	err := g.edges.each(func(e element) error {
		if g.reservedEdges[e.Label] {
			return nil
		}
		if next := e.pair(); next != pair {
			if err := endPair(); err != nil {
				return err
			}
			pair = next
		}
		r := &runs[0]
		if e.From > e.To && !types[e.Label].Symmetric {
			r = &runs[1]
		}
		switch {
		case r.edges == 0 || e.key() != r.previous.key():
			r.copies = 0
		case e.ID == "":
			r.copies++
		case value.Plain(e.Props) == value.Plain(r.previous.Props) && e.Time.Equal(r.previous.Time):
			return nil
		default:
			return fmt.Errorf("%s: the edge %s has the same id and ends as that in %s, but other data: give each its own id",
				g.place(e), fault.Quote(e.ID), g.place(r.previous))
		}
		r.edges++
		if r.edges == 1 || cmp.Or(e.Time.Compare(r.latest.Time), cmp.Compare(e.Serial, r.latest.Serial)) > 0 {
			r.latest = e
		}
		err := visit(e, r)
		r.previous = e
		return err
	})
	if err != nil {
		return err
	}
	return endPair()
}
