// Package importer loads files into a graph through its public API, so that it works the
// same on an open store and on a server.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/edgefile"
	"github.com/taograph/taograph/tao"
)

// Target is the graph to import into.
type Target interface {
	Batch(context.Context, tao.Batch) (tao.BatchResult, error)
	SchemaGet(context.Context) (graph.Schema, error)
	SchemaApply(context.Context, graph.Schema) (changes []string, err error)
}

// Options say what the edges of a file are, and who hears of the import's progress.
type Options struct {
	// Type is the name of an edge type or of an inverse.
	Type string
	// Declaration declares Type. If it is zero, a Type that exists is used as it is.
	Declaration graph.EdgeType
	// Patience is how long one batch is retried while the target is out of reach.
	Patience time.Duration
	// Notify is told of each change to the schema, and of each wait for the target.
	Notify func(message string)
	// Progress is called after each batch.
	Progress func(Summary)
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
	symmetric, err := declare(ctx, target, o)
	if err != nil {
		return Summary{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loader{target: target, Options: o, repeats: repeats{symmetric: symmetric}}
	defer l.repeats.close()
	if err := l.load(ctx, f.chunks(ctx)); err != nil {
		return l.Summary, fmt.Errorf("%w (rows stored before that: %d; it is safe to run the import again)", err, l.Rows)
	}
	return l.Summary, nil
}

func declare(ctx context.Context, target Target, o Options) (symmetric bool, err error) {
	schema, err := target.SchemaGet(ctx)
	if err != nil {
		return false, err
	}
	asItIs := reflect.ValueOf(o.Declaration).IsZero()
	for name, t := range schema.Edges {
		isInverse := t.Inverse != "" && t.Inverse == o.Type
		if asItIs && (name == o.Type || isInverse) || isInverse && o.Declaration.Inverse == name {
			return t.Symmetric, nil
		}
	}
	changes, err := target.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{o.Type: o.Declaration}})
	for _, change := range changes {
		o.Notify(change)
	}
	return o.Declaration.Symmetric, err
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
