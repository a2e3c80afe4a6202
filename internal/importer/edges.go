package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/edgefile"
)

// Options say what the edges of a file are.
type Options struct {
	// Type is the name of an edge type or of an inverse.
	Type string
	// Declaration declares Type. A Type that exists and meets it is used as it is.
	Declaration Declaration
	Manner
}

// Declaration is the part of a [graph.EdgeType] that an import can ask for.
type Declaration struct {
	Inverse                  string
	Symmetric, OneWay, Multi bool
}

// metBy reports whether t is all that d asks for.
func (d Declaration) metBy(t graph.EdgeType) bool {
	return cmp.Or(d.Inverse, t.Inverse) == t.Inverse &&
		(t.Symmetric || !d.Symmetric) && (t.OneWay || !d.OneWay) && (t.Multiplicity == multi || !d.Multi)
}

// Summary is how far an import got.
type Summary struct {
	// Rows is how many rows, from the top of the file, are known to be stored.
	Rows int64 `json:"rows"`
	// Created is how many new edges they made. It misses those whose reply was lost.
	Created int64 `json:"created"`
}

// EdgeFile is an edge file that has been read up to its first edge.
type EdgeFile struct {
	reader *edgefile.Reader
	next   edgefile.Edge
	err    error // in place of next
}

// OpenEdges reads the top of a file, so that a caller can refuse a bad one before it
// opens or changes anything else.
func OpenEdges(r io.Reader, o edgefile.Options) (*EdgeFile, error) {
	reader, err := edgefile.NewReader(r, o)
	if err != nil {
		return nil, err
	}
	f := &EdgeFile{reader: reader}
	if f.next, f.err = reader.Read(); f.err != nil && !f.Empty() {
		return nil, f.err
	}
	return f, nil
}

// Layout says in one line how the file was understood.
func (f *EdgeFile) Layout() string { return f.reader.Layout() }

// Empty reports whether there is no edge to import.
func (f *EdgeFile) Empty() bool { return errors.Is(f.err, io.EOF) }

// Import declares the type if need be, and stores the edges in the order of the file, in
// constant memory. Running it again changes nothing. After an error a read of the file may
// still be under way, until the caller closes it.
func (f *EdgeFile) Import(ctx context.Context, target Target, o Options) (Summary, error) {
	t, err := f.declare(ctx, target, o)
	if err != nil {
		return Summary{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loader{sender: sender{target: target, Manner: o.Manner}, name: o.Type, edgeType: t}
	defer l.repeats.close()
	defer l.copies.close()
	if err := l.load(ctx, f.chunks(ctx)); err != nil {
		return Summary{l.rows, l.created}, fmt.Errorf("%w (rows stored before that: %d; it is safe to run the import again)", err, l.rows)
	}
	return Summary{l.rows, l.created}, nil
}

// declare returns the type that the edges will have.
func (f *EdgeFile) declare(ctx context.Context, target Target, o Options) (graph.EdgeType, error) {
	schema, err := target.SchemaGet(ctx)
	if err != nil {
		return graph.EdgeType{}, err
	}
	d := o.Declaration
	have, exists := typeNamed(schema, o.Type)
	if exists && f.reader.Keyed() && have.Multiplicity != multi {
		return have, fmt.Errorf("the column edge_key tells parallel edges apart, which the type %s cannot hold: import into a new type, or skip or rename the column with --columns", o.Type)
	}
	if exists && d.metBy(have) {
		return have, nil
	}
	want := graph.EdgeType{Inverse: d.Inverse, Symmetric: d.Symmetric, OneWay: d.OneWay}
	if d.Multi || f.reader.Keyed() || have.Multiplicity == multi {
		want.Multiplicity = multi
	}
	return want, o.apply(ctx, target, graph.Schema{Edges: map[string]graph.EdgeType{o.Type: want}})
}

// chunks reads one chunk ahead of its receiver, until a chunk has an end or ctx does.
func (f *EdgeFile) chunks(ctx context.Context) <-chan chunk {
	out := make(chan chunk)
	go func() {
		for c := (chunk{}); c.end == nil; {
			for c = (chunk{}); f.err == nil && !c.full(); f.next, f.err = f.reader.Read() {
				c.add(f.next)
			}
			c.end = f.err
			select {
			case out <- c:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out
}
