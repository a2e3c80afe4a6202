package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/cmd/taograph/internal/importer"
	"github.com/taograph/taograph/graph"
)

type importCmd struct {
	Edges importEdgesCmd `cmd:"" help:"Load an edge list: CSV, TSV or the like, gzipped or not."`
	Graph importGraphCmd `cmd:"" help:"Load vertices and edges from GraphML, GraphSON, or Gremlin or Neo4j CSV, gzipped or not."`
	MySQL importMySQLCmd `cmd:"" name:"mysql" help:"Copy a MySQL table of relations, follow its changes, or verify it."`

	OpenLineage importOpenLineageCmd `cmd:"" name:"openlineage" help:"Load OpenLineage events into the catalogue."`
	Atlas       importAtlasCmd       `cmd:"" help:"Load Apache Atlas's types, entities or export zips into the catalogue."`
	DBT         importDBTCmd         `cmd:"" name:"dbt" help:"Load a dbt project's manifest and catalog into the catalogue."`
}

// typeFlags declare the type of an import's edges.
type typeFlags struct {
	Type      string `required:"" nonempty:"" placeholder:"TYPE" help:"The type of the edges, declared if it is missing."`
	Inverse   string `choice:"kind" placeholder:"NAME" help:"Name the same edges read from their other end."`
	Symmetric bool   `choice:"kind" help:"Make a to b the same edge as b to a."`
	OneWay    bool   `choice:"kind" help:"Store each edge only with its from end."`
}

func (f typeFlags) Validate() error {
	if f.Symmetric && f.OneWay || f.Inverse != "" && (f.Symmetric || f.OneWay) {
		return errors.New("give only one of --inverse, --symmetric and --one-way")
	}
	return nil
}

func (f typeFlags) options(m importer.RunOptions) importer.Options {
	return importer.Options{
		Type: f.Type, Declaration: importer.Declaration{Inverse: f.Inverse, Symmetric: f.Symmetric, OneWay: f.OneWay}, RunOptions: m,
	}
}

type importEdgesCmd struct {
	File string `arg:"" help:"The edge list; - for standard input."`

	typeFlags
	Multi             bool `help:"Keep each row as an edge of its own, in a type with parallel edges."`
	OverrideDirection bool `help:"Go by the flags or the stored type, where the file gives its edges another direction."`

	Columns    string `placeholder:"from,to,-,time" help:"Name every column: from, to, time, props, edge_key, - to skip it, or NAME[:TYPE]."`
	FromPrefix string `placeholder:"TEXT" help:"Put this before each from id."`
	ToPrefix   string `placeholder:"TEXT" help:"Put this before each to id."`
	Delimiter  string `placeholder:"NAME" help:"tab, space, comma, semicolon, pipe, or one punctuation mark."`
	Header     string `placeholder:"yes|no" help:"Whether the file has a header."`
	Comments   string `placeholder:"yes|no" help:"Whether lines that start with # or % are comments."`
	Skip       int    `placeholder:"N" help:"Pass over the first N lines."`
	LiteralIDs bool   `name:"literal-ids" help:"Keep ids that look damaged, such as 4.39805E+12."`
	Decimal    string `placeholder:"point|comma" help:"The decimal mark of properties; marks between thousands are then dropped."`
	TimeUnit   string `placeholder:"s|ms|us|ns" help:"The unit of epoch times."`
	DateOrder  string `placeholder:"dmy|mdy|ymd" help:"The order of day, month and year."`
	TimeZone   string `placeholder:"ZONE" help:"The zone of times that name none, such as Europe/Berlin; UTC unless given."`

	RetryFor time.Duration `default:"1m" help:"${retry}"`
}

func (c *importEdgesCmd) fileOptions() edgefile.Options {
	o := edgefile.Options{
		FromPrefix: c.FromPrefix, ToPrefix: c.ToPrefix, Delimiter: c.Delimiter, Header: c.Header, Comments: c.Comments,
		Skip: c.Skip, LiteralIDs: c.LiteralIDs, TimeUnit: c.TimeUnit, DateOrder: c.DateOrder, Zone: c.TimeZone, Decimal: c.Decimal,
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
	checking := a.newProgress(in.size, inBytes)
	in.onRead = func(read int64) { checking.show("checking", read) }
	file, err := importer.OpenEdges(in, c.fileOptions())
	in.onRead = nil
	checking.clear()
	if err != nil {
		return fmt.Errorf("%s: %w (nothing was stored)", in.name, err)
	}
	defer file.Close()
	if in.read.Load() == 0 {
		return fmt.Errorf("%s is empty: check the download or the command that made it", in.name)
	}
	a.note(in.name + ": " + file.Layout())
	if file.Empty() {
		a.note(in.name + " has no edges")
		return a.printImport(importer.Summary{}, 0)
	}
	return a.importing(ctx, func(s store) error {
		start, bar := time.Now(), a.newProgress(in.size, inBytes)
		o := c.options(importer.RunOptions{
			RetryFor: c.RetryFor,
			Notify:   func(message string) { bar.clear(); a.note(message) },
			Progress: func(rows int64) { bar.show(count(rows, "row"), in.read.Load()) },
			Storing:  a.storing(&bar),
		})
		o.Declaration.Multi, o.OverrideDirection = c.Multi, c.OverrideDirection
		summary, err := file.Import(ctx, s, o)
		bar.clear()
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		return a.printImport(summary, time.Since(start))
	})
}

// importing is withCreated for an import. With --store it then removes what bulk loads have left, its own or those of
// a run that was cut off, since nothing else may be there to do that.
func (a *app) importing(ctx context.Context, fn func(store) error) error {
	return a.withCreated(ctx, func(s store) error {
		failure := fn(s)
		if db, embedded := s.(*taograph.DB); embedded && ctx.Err() == nil {
			if err := a.awaitAbandonedLoads(ctx, db); err != nil && failure == nil {
				a.note("the lists of an abandoned bulk load are left to its job: " + err.Error())
			}
		}
		return failure
	})
}

func (a *app) awaitAbandonedLoads(ctx context.Context, db *taograph.DB) error {
	g, err := db.Graph(ctx)
	if err != nil {
		return err
	}
	bar := a.newProgress(-1, inItems)
	defer bar.clear()
	return g.AwaitAbandonedLoads(ctx, func(j graph.Job) { bar.show("removing an abandoned bulk load", j.Scanned) })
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
		fmt.Fprintf(a.stdout, "read %s and created %s in %.1f s (%.0f rows/s)\n",
			count(s.Rows, "row"), count(s.Created, "edge"), reply.Seconds, reply.Rate)
	})
}

type importGraphCmd struct {
	Files []string `arg:"" name:"file" help:"The files, in any order; - for standard input."`

	Multi         bool `choice:"parallel" help:"Let every new edge type hold parallel edges, even if the files have none, as a Gremlin application expects."`
	MergeParallel bool `choice:"parallel" help:"Keep only the latest of parallel edges, unless their type is multi already."`

	OverrideDirection bool `help:"Go by the stored types, where the files give their edges another direction."`
	PrefixIDs         bool `name:"prefix-ids" help:"Put Neo4j's ID space before each id, as in Person:1."`

	RetryFor time.Duration `default:"1m" help:"${retry}"`
}

func (c *importGraphCmd) Validate() error {
	if c.Multi && c.MergeParallel {
		return errors.New("give only one of --multi and --merge-parallel")
	}
	return nil
}

func (c *importGraphCmd) Run(ctx context.Context, a *app) error {
	start := time.Now()
	files := importer.Graph{PrefixIDs: c.PrefixIDs}
	defer files.Close()
	for _, name := range c.Files {
		if err := a.readGraph(ctx, &files, name); err != nil {
			return fmt.Errorf("%w (nothing was stored)", err)
		}
	}
	if files.Len() == 0 {
		a.note("there are no vertices or edges to import")
		return a.printGraphImport(importer.GraphSummary{}, 0)
	}
	return a.importing(ctx, func(s store) error {
		bar := a.newProgress(files.Len(), inItems)
		o := importer.GraphOptions{Multi: c.Multi, MergeParallel: c.MergeParallel, OverrideDirection: c.OverrideDirection}
		o.RunOptions = importer.RunOptions{
			RetryFor: c.RetryFor,
			Notify:   func(message string) { bar.clear(); a.note(message) },
			Progress: func(stored int64) { bar.show("storing", stored) },
			Storing:  a.storing(&bar),
		}
		summary, err := files.Import(ctx, s, o)
		bar.clear()
		if err != nil {
			return err
		}
		return a.printGraphImport(summary, time.Since(start))
	})
}

func (a *app) readGraph(ctx context.Context, files *importer.Graph, name string) error {
	in, err := a.open(ctx, name)
	if err != nil {
		return err
	}
	defer in.Close()
	bar := a.newProgress(in.size, inBytes)
	defer bar.clear()
	return files.Read(in.name, in, func() { bar.show("reading", in.read.Load()) })
}

func (a *app) printGraphImport(s importer.GraphSummary, took time.Duration) error {
	reply := struct {
		importer.GraphSummary
		Seconds float64 `json:"seconds"`
	}{s, float64(took.Milliseconds()) / 1000}
	if s.Merged > 0 {
		a.note("left out " + count(s.Merged, "parallel edge"))
	}
	if old := s.Edges - s.Created; old > 0 {
		a.note("overwrote " + count(old, "edge") + " that the tenant had already")
	}
	return a.print(reply, func() {
		fmt.Fprintf(a.stdout, "stored %s and %s in %.1f s\n", count(s.Vertices, "object"), count(s.Edges, "edge"), reply.Seconds)
	})
}
