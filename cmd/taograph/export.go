package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/edgefile"
	"github.com/taograph/taograph/tao"
)

type exportCmd struct {
	Edges exportEdgesCmd `cmd:"" help:"Write the edges of one type as CSV that import edges reads back exactly."`
}

type exportEdgesCmd struct {
	File string `arg:"" default:"-" help:"Where to write, gzipped if it ends in .gz; standard output unless given."`
	Type string `placeholder:"TYPE" help:"The type or inverse; needed if there is more than one type."`
}

func (c *exportEdgesCmd) Run(ctx context.Context, a *app) error {
	write := writeCSV
	if a.JSON {
		write = writeJSONLines
	}
	return a.with(ctx, func(s store) error {
		edgeType, err := c.edgeType(ctx, s)
		if err != nil {
			return err
		}
		edges := s.ExportEdges(ctx, edgeType)
		if c.File == "-" {
			return write(a.stdout, edges)
		}
		return writeFile(c.File, func(w io.Writer) error {
			if !strings.HasSuffix(c.File, ".gz") {
				return write(w, edges)
			}
			zipped := gzip.NewWriter(w)
			if err := write(zipped, edges); err != nil {
				return err
			}
			return zipped.Close()
		})
	})
}

func (c *exportEdgesCmd) edgeType(ctx context.Context, s store) (string, error) {
	if c.Type != "" {
		return c.Type, nil
	}
	schema, err := s.SchemaGet(ctx)
	names := slices.Sorted(maps.Keys(schema.Edges))
	switch {
	case err != nil || len(names) == 0:
		return "", cmp.Or(err, errors.New("the tenant has no edge types, so there is nothing to export: check --tenant"))
	case len(names) > 1:
		return "", fmt.Errorf("there are %d edge types: give --type with one of %s", len(names), strings.Join(names, ", "))
	}
	return names[0], nil
}

func writeCSV(w io.Writer, edges iter.Seq2[tao.Assoc, error]) error {
	out := edgefile.NewWriter(w)
	for e, err := range edges {
		if err == nil {
			err = out.Write(edgefile.Edge{From: e.From, To: e.To, Time: e.Time, Props: string(e.Props)})
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeJSONLines(w io.Writer, edges iter.Seq2[tao.Assoc, error]) error {
	out := bufio.NewWriter(w)
	for e, err := range edges {
		if err == nil {
			err = writeJSON(out, e)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
