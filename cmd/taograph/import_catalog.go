package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/catalogfile"
)

// catalogFiles is what the imports into the catalogue have in common.
type catalogFiles struct {
	Files    []string      `arg:"" name:"file" help:"Files or folders, in any order; - for standard input."`
	RetryFor time.Duration `default:"1m" help:"${retry}"`
}

// list returns the files, with each folder replaced by the wanted ones in it, and their size or -1.
func (c catalogFiles) list(wanted catalogfile.Names) (files []string, size int64, err error) {
	for _, name := range c.Files {
		paths := []string{name}
		if info, err := os.Stat(name); name != "-" && err == nil && info.IsDir() {
			if paths, err = wanted.Within(name); err != nil {
				return nil, 0, err
			}
		}
		files = append(files, paths...)
	}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() {
			return files, -1, nil
		}
		size += info.Size()
	}
	return files, cmp.Or(size, -1), nil
}

// eachInput opens the files in turn.
func (a *app) eachInput(ctx context.Context, files []string, read func(*input) error) error {
	for _, file := range files {
		in, err := a.open(ctx, file)
		if err != nil {
			return err
		}
		if err := cmp.Or(read(in), in.Close()); err != nil {
			return err
		}
	}
	return nil
}

// gather reads all the files before anything is stored.
func (c catalogFiles) gather(ctx context.Context, a *app, wanted catalogfile.Names, read func(*input) error) error {
	files, size, err := c.list(wanted)
	if err != nil {
		return err
	}
	bar, done := a.newProgress(size, inBytes), int64(0)
	defer bar.clear()
	err = a.eachInput(ctx, files, func(in *input) error {
		bar.show("reading", done)
		done += max(in.size, 0)
		return read(in)
	})
	if err != nil {
		return fmt.Errorf("%w (nothing was stored)", err)
	}
	return nil
}

func (c catalogFiles) target(a *app, s store, bar progress) catalogfile.Target {
	return catalogfile.Target{
		API: s.Catalog(), RetryFor: c.RetryFor,
		Notify:   func(message string) { bar.clear(); a.note(message) },
		Progress: func(sent int64) { bar.show("storing", sent) },
	}
}

// printTimed prints a summary with the time since start: as JSON, or as a line that starts with text.
func printTimed[T any](a *app, summary T, start time.Time, text string) error {
	reply := struct {
		Summary T       `json:",embed"` //nolint:staticcheck // it does not know this option of the JSON library
		Seconds float64 `json:"seconds"`
	}{summary, float64(time.Since(start).Milliseconds()) / 1000}
	return a.print(reply, func() { fmt.Fprintf(a.stdout, "%s in %.1f s\n", text, reply.Seconds) })
}

type importOpenLineageCmd struct{ catalogFiles }

func (c *importOpenLineageCmd) Run(ctx context.Context, a *app) error {
	start := time.Now()
	files, size, err := c.list(catalogfile.EventNames)
	if err != nil {
		return err
	}
	var (
		s      store // opened once there is a file of events, so that a slip makes no store
		events catalogfile.Events
		done   int64
	)
	bar := a.newProgress(size, inBytes)
	err = a.eachInput(ctx, files, func(in *input) error {
		file, err := catalogfile.OpenEvents(in.name, in)
		if err != nil {
			return err
		}
		if s == nil {
			opened, err := a.connect(ctx)
			if err != nil {
				return err
			}
			s, events.Target = opened, c.target(a, opened, bar)
		}
		before := done
		done += max(in.size, 0)
		events.Target.Progress = func(sent int64) { bar.show(count(sent, "event"), before+in.read.Load()) }
		return events.Read(ctx, file)
	})
	if s != nil {
		err = cmp.Or(err, events.Flush(ctx), s.Close())
	}
	sum := events.Summary
	bar.clear()
	if err != nil {
		return fmt.Errorf("%w (stored %s)", err, count(sum.Accepted, "event"))
	}
	if err := printTimed(a, sum, start, "stored "+count(sum.Accepted, "event")); err != nil || sum.Refused == 0 {
		return err
	}
	return cmp.Or(a.stdout.Flush(),
		fmt.Errorf("refused %s, as listed above; the import is safe to run again once that is mended", count(sum.Refused, "event")))
}

type importAtlasCmd struct{ catalogFiles }

func (c *importAtlasCmd) Run(ctx context.Context, a *app) error {
	start := time.Now()
	var files catalogfile.Atlas
	defer files.Close()
	if err := c.gather(ctx, a, catalogfile.AtlasNames, func(in *input) error { return files.Read(in.name, in) }); err != nil {
		return err
	}
	return a.withCreated(ctx, func(s store) error {
		bar := a.newProgress(max(files.Len(), 1), inItems)
		sum, err := files.Import(ctx, c.target(a, s, bar))
		bar.clear()
		if err != nil {
			return err
		}
		a.noteMissing(sum.Missing)
		return printTimed(a, sum, start, fmt.Sprintf("read %s, %s and %s: %v", count(sum.Types, "type"),
			countAs(sum.Patches, "patch", "patches"), countAs(sum.Entities, "entity", "entities"), sum.Changes))
	})
}

func countAs(n int64, one, many string) string {
	if n == 1 {
		many = one
	}
	return fmt.Sprint(n, " ", many)
}

func (a *app) noteMissing(missing []catalogfile.Missing) {
	const most = 20
	for _, m := range missing[:min(len(missing), most)] {
		a.note(fmt.Sprintf("%s: refers to the %s %s, which is in none of the files",
			m.Place, m.TypeName, showID(cmp.Or(m.QualifiedName, m.GUID))))
	}
	if len(missing) > 0 {
		a.note(countAs(int64(len(missing)), "entity stays", "entities stay") + " incomplete until imported; --json lists all")
	}
}

type importDBTCmd struct{ catalogFiles }

func (c *importDBTCmd) Run(ctx context.Context, a *app) error {
	start := time.Now()
	var project catalogfile.DBT
	err := c.gather(ctx, a, catalogfile.DBTNames, func(in *input) error { return project.Read(in.name, in) })
	if err = cmp.Or(err, project.Check()); err != nil {
		return err
	}
	return a.withCreated(ctx, func(s store) error {
		bar := a.newProgress(project.Len(), inItems)
		sum, err := project.Import(ctx, c.target(a, s, bar))
		bar.clear()
		if err != nil {
			return err
		}
		return printTimed(a, sum, start, fmt.Sprintf("read %s, %s, %s, %s and %s: %v", count(sum.Models, "model"), count(sum.Seeds, "seed"),
			count(sum.Sources, "source"), count(sum.Snapshots, "snapshot"), count(sum.Columns, "column"), sum.Changes))
	})
}
