package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// Options say what the edges of a file are.
type Options struct {
	// Type is the name of an edge type or of an inverse.
	Type string
	// Declaration declares Type. A Type that exists and meets it is used as it is.
	Declaration Declaration
	// OverrideDirection goes by Declaration or the stored type where the file gives its edges another direction.
	OverrideDirection bool
	RunOptions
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
	source     *rereader
	reader     *edgefile.Reader
	directions edgefile.Directions
	next       edgefile.Edge
	err        error // in place of next
}

// OpenEdges reads the top of a file, so that a caller can refuse a bad one before it opens or changes
// anything else. Where later rows can show the first to be misread, it checks them all and starts again:
// by seeking if r can, or else from a copy.
func OpenEdges(r io.Reader, o edgefile.Options) (*EdgeFile, error) {
	f := &EdgeFile{source: newRereader(r)}
	if err := f.open(o); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *EdgeFile) open(o edgefile.Options) error {
	if err := f.start(f.source, o); err != nil {
		return err
	}
	from, to := f.reader.Spaces()
	mayCollide := from != to && o.FromPrefix == o.ToPrefix
	if f.Empty() || !f.reader.Provisional() && !mayCollide {
		f.source.stopCopying()
		f.directions = f.reader.Directions()
		return nil
	}
	var spaces idSpaces
	defer spaces.close()
	for ; f.err == nil; f.next, f.err = f.reader.Read() {
		if !mayCollide {
			continue
		}
		if err := cmp.Or(spaces.claim(f.next.From, from), spaces.claim(f.next.To, to)); errors.Is(err, errTwoSpaces) {
			return fmt.Errorf("line %d: %w; keep them apart with --from-prefix %s --to-prefix %s",
				f.next.Line, err, fault.Quote(spacePrefix(from)), fault.Quote(spacePrefix(to)))
		} else if err != nil {
			return err
		}
	}
	if !errors.Is(f.err, io.EOF) {
		return f.err
	}
	f.directions = f.reader.Directions()
	again, err := f.source.again()
	if err != nil {
		return err
	}
	return f.start(again, o)
}

func (f *EdgeFile) start(r io.Reader, o edgefile.Options) (err error) {
	if f.reader, err = edgefile.NewReader(r, o); err != nil {
		return err
	}
	f.next, f.err = f.reader.Read()
	if f.Empty() {
		return nil
	}
	return f.err
}

// Close removes the copy, if one was made. It does not close the file.
func (f *EdgeFile) Close() { f.source.close() }

// Layout says in one line how the file was understood.
func (f *EdgeFile) Layout() string { return f.reader.Layout() }

// Empty reports whether there is no edge to import.
func (f *EdgeFile) Empty() bool { return errors.Is(f.err, io.EOF) }

// Import declares the type if need be, and stores the edges as if in the order of the file, in
// constant memory. Running it again changes nothing. After an error a read of the file may
// still be under way, until the caller closes it.
func (f *EdgeFile) Import(ctx context.Context, target Target, o Options) (Summary, error) {
	t, err := f.declare(ctx, target, o)
	if err != nil {
		return Summary{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loader{sender: sender{target: target, RunOptions: o.RunOptions}, name: o.Type, edgeType: t, began: time.Now()}
	defer l.read.close()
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
		return have, fmt.Errorf("the column edge_key tells parallel edges apart, which the type %s cannot hold: "+
			"import into a new type, or skip or rename the column with --columns", o.Type)
	}
	if d.Symmetric, err = f.symmetric(o, have, exists); err != nil {
		return have, fmt.Errorf("%w (nothing was stored)", err)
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

// symmetric reports whether the type has to be symmetric. --symmetric holds for any file, as it is the
// usual way to read a directed graph as an undirected one.
func (f *EdgeFile) symmetric(o Options, have graph.EdgeType, exists bool) (bool, error) {
	d := o.Declaration
	directedByFlag := d.OneWay || d.Inverse != ""
	switch {
	case d.Symmetric:
		return true, nil
	case directedByFlag && f.directions[edgefile.Undirected] != "" && !o.OverrideDirection:
		return false, errors.New("the file says that edges are undirected, but --inverse and --one-way declare a directed type: " +
			"leave the flag out, or " + giveOverride)
	case directedByFlag:
		return false, nil
	}
	return followDirections(f.directions, o.Type, have, exists, o.OverrideDirection)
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
