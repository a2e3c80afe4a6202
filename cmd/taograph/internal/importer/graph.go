package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// maxLabels keeps memory flat where a column of ids was taken for labels. A schema holds fewer.
const maxLabels = 50_000

// Graph is the content of graph files, sorted in a temporary folder. So each file is read once,
// even a pipe, and all that is wrong with them is known before anything is stored. The zero
// value is ready for use.
type Graph struct {
	// PrefixIDs puts an id's ID space before it, as in Person:1. It has to be set before Read.
	PrefixIDs bool

	spaces          map[string]bool // the ID spaces of the ids that have no prefix
	files           []string
	vertices, edges spool[element]
	vertexLabels    map[string]bool
	edgeLabels      map[string]usage
	read, repeats   int64
	notes           []string
	// The labels of the catalogue and of imports of tables, which an export has and a file cannot write.
	reservedVertices, reservedEdges map[string]bool
}

type element struct {
	graphfile.Element
	File   int
	Serial int64 // counts through all the files
}

// usage is what the files show of an edge label.
type usage struct {
	directions edgefile.Directions
	edges      int64
	multi      bool // an export gave its edges keys, or they are from a multigraph
	gremlin    bool // some are from a store that speaks Gremlin
}

// GraphOptions say what becomes of parallel edges. With neither, a new type is multi if the files
// have parallel edges of it, and an existing type that cannot hold them is an error.
type GraphOptions struct {
	// Multi declares every new edge type multi.
	Multi bool
	// MergeParallel declares none so, and keeps one edge of each pair where the type is not multi.
	MergeParallel bool
	// OverrideDirection goes by a stored type where the files give its edges another direction.
	OverrideDirection bool
	RunOptions
}

// GraphSummary is what an import stored.
type GraphSummary struct {
	Vertices int64 `json:"vertices"`
	Edges    int64 `json:"edges"`
	// Created is how many of the edges are new. It misses those whose reply was lost.
	Created int64 `json:"created"`
	// Merged counts the parallel edges that MergeParallel left out.
	Merged int64 `json:"merged"`
}

// Len is the number of vertices and edges read so far.
func (g *Graph) Len() int64 { return g.read - g.repeats }

// Close removes the temporary folders.
func (g *Graph) Close() {
	g.vertices.close()
	g.edges.close()
}

// Read adds a file, whose name is for messages. It calls progress now and then.
func (g *Graph) Read(name string, r io.Reader, progress func()) error {
	g.files = append(g.files, name)
	if g.vertexLabels == nil {
		g.vertexLabels, g.edgeLabels, g.spaces = map[string]bool{}, map[string]usage{}, map[string]bool{}
	}
	file, err := graphfile.NewReader(r)
	for err == nil {
		e := element{File: len(g.files) - 1, Serial: g.read}
		if e.Element, err = file.Read(); err != nil {
			break
		}
		if err = g.enterSpaces(&e); err != nil {
			break
		}
		if e.Edge {
			err = g.addEdge(e, file)
		} else {
			err = g.addVertex(e)
		}
		if len(g.vertexLabels)+len(g.edgeLabels) > maxLabels {
			err = fmt.Errorf("line %d: there are over %d labels, and each would become a type: make them a property", e.Line, maxLabels)
		}
		g.read++
		if g.read%chunkRows == 0 {
			progress()
		}
	}
	if errors.Is(err, io.EOF) {
		for _, note := range file.Notes() {
			if !slices.Contains(g.notes, note) {
				g.notes = append(g.notes, note)
			}
		}
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (g *Graph) place(e element) string { return fmt.Sprintf("%s: line %d", g.files[e.File], e.Line) }

// addVertex joins the rows of one vertex, which Gremlin CSV may spread over files.
func (g *Graph) addVertex(e element) error {
	first, err := g.vertices.get(e.ID)
	if err != nil {
		return err
	}
	if first.ID != "" && first.Space != e.Space {
		return fmt.Errorf("line %d: %w; %s", e.Line, twoSpaces(e.ID, first.Space, e.Space), givePrefixIDs)
	}
	if first.ID != "" && (first.Props != e.Props || first.Label != e.Label) {
		e.Props = value.Merge(first.Props, e.Props)
		if first.Label != e.Label || value.Plain(value.Merge(e.Props, first.Props)) != value.Plain(e.Props) {
			return fmt.Errorf("line %d: the vertex %s has another label, or another value of a property, in %s: "+
				"make them agree, or give each its own id",
				e.Line, fault.Quote(e.ID), g.place(first))
		}
	}
	g.vertexLabels[e.Label] = true
	return g.vertices.put(e.ID, e)
}

// addEdge sorts the edges between two ids together, whichever way they point.
func (g *Graph) addEdge(e element, file *graphfile.Reader) error {
	u := g.edgeLabels[e.Label]
	d := edgefile.Unstated
	if e.Undirected {
		d = edgefile.Undirected
	} else if file.StatesDirection() {
		d = edgefile.Directed
	}
	if u.directions[d] == "" {
		u.directions[d] = g.place(e)
	}
	u.multi = u.multi || file.Exported() && e.ID != "" || file.Multigraph()
	u.gremlin = u.gremlin || file.FromGremlin()
	if file.Repeats() {
		g.repeats++
	} else {
		u.edges++
	}
	g.edgeLabels[e.Label] = u
	return g.edges.put(join(e.pair(), e.key(), fmt.Sprintf("%016x", e.Serial)), e)
}

func (e element) pair() string { return join(min(e.From, e.To), max(e.From, e.To), e.Label) }

func (e element) key() string {
	if e.ID != "" {
		return idKey(e.ID)
	}
	return contentKey(e.Time, value.Plain(e.Props))
}

// Import declares the types that are missing, and stores the vertices and then the edges, over any
// that exist. Running it again changes nothing.
func (g *Graph) Import(ctx context.Context, target Target, o GraphOptions) (GraphSummary, error) {
	if err := g.checkSpaces(ctx); err != nil {
		return GraphSummary{}, fmt.Errorf("%w (nothing was stored)", err)
	}
	var types edgeTypes
	schema, err := target.SchemaGet(ctx)
	if err == nil {
		types, err = g.declare(ctx, target, schema, o)
	}
	if err != nil {
		return GraphSummary{}, fmt.Errorf("%w (nothing was stored)", err)
	}
	for _, note := range g.notes {
		o.Notify(note)
	}
	l := &graphLoader{sender: sender{target: target, RunOptions: o.RunOptions}, graph: g}
	err = g.vertices.each(func(e element) error {
		if g.reservedVertices[e.Label] {
			return nil
		}
		props := withArrays(e.Props, schema.Vertices[e.Label])
		return l.add(ctx, e, &tao.ObjectAdd{ID: e.ID, Type: e.Label, Props: tao.Props(props), Replace: true})
	})
	if err == nil {
		err = l.flush(ctx) // an edge may need its ends
	}
	var loaded map[string]bool
	if err == nil {
		loaded, err = l.loadLabels(ctx, types)
	}
	if err == nil && len(loaded) < len(types) {
		l.Merged, err = g.eachToStore(ctx, types, func(e element, key string) error {
			if loaded[e.Label] {
				return nil
			}
			return l.add(ctx, e, &tao.AssocAdd{From: e.From, Type: e.Label, To: e.To, Key: key, Time: e.Time, Props: tao.Props(e.Props)})
		})
	}
	if err == nil {
		err = l.flush(ctx)
	}
	l.Created = l.created
	if err != nil {
		err = fmt.Errorf("%w (part of the graph may be stored; it is safe to run the import again)", err)
	}
	return l.GraphSummary, err
}

// withArrays makes an array of the only value of a property that is declared a list or a set. GraphSON does not tell those apart.
func withArrays(props string, t graph.VertexType) string {
	if len(t.Properties) == 0 {
		return props
	}
	fields := value.Parse(props)
	for i, f := range fields {
		cardinality := t.Properties[f.Name].Cardinality
		if (cardinality == "list" || cardinality == "set") && f.Text[0] != '[' && f.Text != "null" {
			var tags value.Tags
			tags.Add(f.Tag)
			fields[i].Text, fields[i].Tag = "["+f.Text+"]", tags.Within(value.ArrayTag)
		}
	}
	return fields.Props()
}

// graphLoader gathers calls into batches.
type graphLoader struct {
	sender
	GraphSummary
	graph    *Graph
	calls    []tao.Call
	elements []element // one for each call
	bytes    int
}

func (l *graphLoader) add(ctx context.Context, e element, call tao.Call) error {
	l.calls, l.elements = append(l.calls, call), append(l.elements, e)
	l.bytes += len(e.ID) + len(e.Label) + len(e.From) + len(e.To) + len(e.Props)
	if len(l.calls) < chunkRows && l.bytes < chunkBytes {
		return nil
	}
	return l.flush(ctx)
}

func (l *graphLoader) flush(ctx context.Context) error {
	stored, err := l.send(ctx, l.calls)
	for _, e := range l.elements[:len(stored)] {
		if e.Edge {
			l.Edges++
		} else {
			l.Vertices++
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.graph.place(l.elements[len(stored)]), err)
	}
	l.calls, l.elements, l.bytes = nil, l.elements[:0], 0
	l.Progress(l.Vertices + l.Edges)
	return nil
}
