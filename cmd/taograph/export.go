package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/tao"
)

type exportCmd struct {
	Edges exportEdgesCmd `cmd:"" help:"Write the edges of one type as CSV that import edges reads back exactly."`
	Graph exportGraphCmd `cmd:"" help:"Write every object and association as GraphML."`
}

type exportEdgesCmd struct {
	File string `arg:"" default:"-" help:"Where to write, gzipped if it ends in .gz; standard output unless given."`
	Type string `placeholder:"TYPE" help:"The type or inverse; needed if there is more than one type."`
}

func (c *exportEdgesCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		schema, err := s.SchemaGet(ctx)
		if err != nil {
			return err
		}
		name, err := c.edgeType(schema)
		if err != nil {
			return err
		}
		return a.export(c.File, func(w io.Writer) error {
			if a.JSON {
				return writeJSONLines(w, s.ExportEdges(ctx, name))
			}
			return writeCSV(w, s.ExportEdges(ctx, name), isMulti(schema, name))
		})
	})
}

// export gives what write writes to standard output, or to a file that is gzipped if its name says so.
func (a *app) export(file string, write func(io.Writer) error) error {
	if file == "-" {
		return write(a.stdout)
	}
	return writeFile(file, func(w io.Writer) error {
		if !strings.HasSuffix(file, ".gz") {
			return write(w)
		}
		zipped := gzip.NewWriter(w)
		if err := write(zipped); err != nil {
			return err
		}
		return zipped.Close()
	})
}

func isMulti(schema graph.Schema, typeOrInverse string) bool {
	for name, t := range schema.Edges {
		if name == typeOrInverse || t.Inverse == typeOrInverse {
			return t.Multiplicity == "multi"
		}
	}
	return false
}

func (c *exportEdgesCmd) edgeType(schema graph.Schema) (string, error) {
	if c.Type != "" {
		return c.Type, nil
	}
	names := slices.Sorted(maps.Keys(schema.Edges))
	switch {
	case len(names) == 0:
		return "", errors.New("the tenant has no edge types, so there is nothing to export: check --tenant")
	case len(names) > 1:
		return "", fmt.Errorf("there are %d edge types: give --type with one of %s", len(names), strings.Join(names, ", "))
	}
	return names[0], nil
}

func writeCSV(w io.Writer, edges iter.Seq2[tao.Assoc, error], keyed bool) error {
	out := edgefile.NewWriter(w, keyed)
	for e, err := range edges {
		if err == nil {
			err = out.Write(edgefile.Edge{From: e.From, To: e.To, Key: e.Key, Time: e.Time, Props: string(e.Props)})
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeJSONLines[T any](w io.Writer, items iter.Seq2[T, error]) error {
	out := bufio.NewWriter(w)
	for e, err := range items {
		if err == nil {
			err = writeJSON(out, e)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

type exportGraphCmd struct {
	File string `arg:"" default:"-" help:"Where to write, gzipped if it ends in .gz; standard output unless given."`
}

func (c *exportGraphCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		return a.export(c.File, func(w io.Writer) error {
			if a.JSON {
				return writeJSONLines(w, s.ExportGraph(ctx))
			}
			// GraphML declares properties before the data, so that is read twice. The second
			// reading is the export: a property that is new by then is written all the same.
			var keys graphfile.Keys
			if err := eachElement(ctx, s, keys.Add); err != nil {
				return err
			}
			out := graphfile.NewWriter(w, &keys)
			if err := eachElement(ctx, s, out.Write); err != nil {
				return err
			}
			return out.Close()
		})
	})
}

func eachElement(ctx context.Context, s store, visit func(graphfile.Element) error) error {
	var schema graph.Schema
	for e, err := range s.ExportGraphWithTags(ctx) {
		if err == nil && e.Edge != nil {
			if _, known := schema.Edges[e.Edge.Type]; !known { // asked for now, it has every type that the export does
				schema, err = s.SchemaGet(ctx)
			}
		}
		if err == nil {
			err = visit(fileElement(e, schema))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fileElement(e graph.Element, schema graph.Schema) graphfile.Element {
	if v := e.Vertex; v != nil {
		return graphfile.Element{ID: v.ID, Label: v.Type, Props: value.WithTags(string(v.Props), e.Tags)}
	}
	edge := e.Edge
	return graphfile.Element{
		Edge: true, ID: edge.Key, Label: edge.Type, From: edge.From, To: edge.To,
		Undirected: schema.Edges[edge.Type].Symmetric, Time: edge.Time, Props: value.WithTags(string(edge.Props), e.Tags),
	}
}
