package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/edgefile"
	"github.com/taograph/taograph/internal/importer"
)

type importCmd struct {
	Edges importEdgesCmd `cmd:"" help:"Load an edge list: CSV, TSV or the like, gzipped or not."`
}

type importEdgesCmd struct {
	File string `arg:"" help:"The edge list; - for standard input."`

	Type      string `required:"" nonempty:"" placeholder:"TYPE" help:"The type of the edges, declared if it is missing."`
	Inverse   string `choice:"kind" placeholder:"NAME" help:"Name the same edges read from their other end."`
	Symmetric bool   `choice:"kind" help:"Make a to b the same edge as b to a."`
	OneWay    bool   `choice:"kind" help:"Store each edge only with its from end."`

	Columns    string `placeholder:"from,to,-,time" help:"Name every column: from, to, time, props, - to skip it, or a property."`
	FromPrefix string `placeholder:"TEXT" help:"Put this before each from id."`
	ToPrefix   string `placeholder:"TEXT" help:"Put this before each to id."`
	Delimiter  string `placeholder:"NAME" help:"tab, space, comma, semicolon, pipe, or one punctuation mark."`
	Header     string `placeholder:"yes|no" help:"Whether the file has a header."`
	Comments   string `placeholder:"yes|no" help:"Whether lines that start with # or % are comments."`
	Skip       int    `placeholder:"N" help:"Pass over the first N lines."`
	LiteralIDs bool   `name:"literal-ids" help:"Keep ids that look damaged, such as 4.39805E+12."`
	TimeUnit   string `placeholder:"s|ms|us|ns" help:"The unit of epoch times."`
	DateOrder  string `placeholder:"dmy|mdy|ymd" help:"The order of day, month and year."`
	Zone       string `placeholder:"ZONE" help:"The zone of times that name none, such as Europe/Berlin; UTC unless given."`

	RetryFor time.Duration `default:"1m" help:"How long to retry a batch while the database or the server is out of reach."`
}

func (c *importEdgesCmd) Validate() error {
	if c.Symmetric && c.OneWay || c.Inverse != "" && (c.Symmetric || c.OneWay) {
		return errors.New("give only one of --inverse, --symmetric and --one-way")
	}
	return nil
}

func (c *importEdgesCmd) fileOptions() edgefile.Options {
	o := edgefile.Options{
		FromPrefix: c.FromPrefix, ToPrefix: c.ToPrefix, Delimiter: c.Delimiter, Header: c.Header, Comments: c.Comments,
		Skip: c.Skip, LiteralIDs: c.LiteralIDs, TimeUnit: c.TimeUnit, DateOrder: c.DateOrder, Zone: c.Zone,
	}
	if c.Columns != "" {
		o.Columns = strings.Split(c.Columns, ",")
	}
	return o
}

func (c *importEdgesCmd) Run(ctx context.Context, a *app) error {
	in, err := a.open(ctx, c.File)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := importer.OpenEdges(in, c.fileOptions())
	if err != nil {
		return fmt.Errorf("%s: %w (nothing was stored)", in.name, err)
	}
	if in.read.Load() == 0 {
		return fmt.Errorf("%s is empty: check the download or the command that made it", in.name)
	}
	a.note(in.name + ": " + file.Layout())
	if file.Empty() {
		a.note(in.name + " has no edges")
		return a.printImport(importer.Summary{}, 0)
	}
	return a.withCreated(ctx, func(s store) error {
		start, bar := time.Now(), a.newProgress(in)
		summary, err := file.Import(ctx, s, importer.Options{
			Type:        c.Type,
			Declaration: graph.EdgeType{Inverse: c.Inverse, Symmetric: c.Symmetric, OneWay: c.OneWay},
			Patience:    c.RetryFor,
			Notify:      func(message string) { bar.clear(); a.note(message) },
			Progress:    func(s importer.Summary) { bar.show(s.Rows) },
		})
		if bar.clear(); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		return a.printImport(summary, time.Since(start))
	})
}

func (a *app) printImport(s importer.Summary, took time.Duration) error {
	reply := struct {
		importer.Summary
		Seconds float64 `json:"seconds"`
		Rate    float64 `json:"rows_per_second"`
	}{Summary: s, Seconds: float64(took.Milliseconds()) / 1000}
	if took > 0 {
		reply.Rate = math.Round(float64(s.Rows) / took.Seconds())
	}
	return a.print(reply, func() {
		fmt.Fprintf(a.stdout, "read %s and created %s in %.1f s (%.0f rows/s)\n", count(s.Rows, "row"), count(s.Created, "edge"), reply.Seconds, reply.Rate)
	})
}
