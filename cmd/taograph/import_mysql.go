package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer"
	"github.com/taograph/taograph/internal/oldtable"
)

// lagPause is the time between two lines of a follower's standing.
const lagPause = 5 * time.Second

type importMySQLCmd struct {
	URL string `arg:"" help:"The table's database: mysql://user:password@host:port/database."`

	Table   string `required:"" nonempty:"" placeholder:"NAME" help:"The table, or a family such as 'follows_*' or 'shard_*.follows'. Part several by commas."`
	Columns string `required:"" nonempty:"" placeholder:"from=a,to=b,time=t" help:"The columns of from, to and time. Any other name is a property."`
	typeFlags

	Where      string `nonempty:"" placeholder:"SQL" help:"Take only the rows that meet this condition."`
	Deleted    string `nonempty:"" placeholder:"COLUMN[=VALUE]" help:"A row counts as deleted if this column is not NULL or 0, or has this value."`
	FromPrefix string `placeholder:"TEXT" help:"Put this before each from id."`
	ToPrefix   string `placeholder:"TEXT" help:"Put this before each to id."`
	TimeUnit   string `placeholder:"s|ms|us|ns" help:"The unit of epoch times; by their size unless given."`
	TimeZone   string `placeholder:"ZONE" help:"The zone of DATETIME columns, such as Europe/Berlin. Needed unless the server is on UTC."`

	Follow   bool          `choice:"mode" help:"After the copy, apply the table's changes from the binary log, until stopped."`
	Verify   bool          `choice:"mode" help:"Copy nothing, and compare both sides. Exits 1 if they differ."`
	Repair   bool          `choice:"mode" help:"Verify, and make taograph agree with the table."`
	Name     string        `nonempty:"" placeholder:"NAME" help:"Name the checkpoint, where a table or a type has several imports."`
	Restart  bool          `help:"Forget how far earlier runs got, and copy afresh."`
	Rate     int           `placeholder:"N" help:"Read at most N rows a second in a copy or a verification."`
	RetryFor time.Duration `default:"1m" help:"${retry}"`
}

func (c *importMySQLCmd) Validate() error {
	switch {
	case (c.Verify || c.Repair) && (c.Follow || c.Restart):
		return errors.New("--verify and --repair copy nothing: run them beside an import with --follow or --restart")
	case c.Rate < 0:
		return errors.New("--rate must be 1 or more")
	}
	return c.typeFlags.Validate()
}

func (c *importMySQLCmd) Run(ctx context.Context, a *app) error {
	source, err := oldtable.Open(ctx, oldtable.Spec{
		URL: c.URL, Name: c.Table, Columns: c.Columns, Where: c.Where, Deleted: c.Deleted,
		FromPrefix: c.FromPrefix, ToPrefix: c.ToPrefix, TimeUnit: c.TimeUnit, Zone: c.TimeZone,
	})
	if err != nil {
		return err
	}
	defer source.DB.Close()
	tables := source.Tables[0].String()
	if n := len(source.Tables); n > 1 {
		tables = fmt.Sprint(n, " tables, from ", tables, " to ", source.Tables[n-1])
	}
	a.note("reading " + tables + ", with DATETIME columns in " + cmp.Or(c.TimeZone, "UTC"))
	open := a.importing
	if c.Verify || c.Repair {
		open = a.with
	}
	return open(ctx, func(s store) error {
		bar := a.newProgress(-1, inItems)
		defer bar.clear()
		o := c.options(importer.RunOptions{
			RetryFor: c.RetryFor,
			Notify:   func(message string) { bar.clear(); a.note(message) },
			Progress: func(rows int64) { bar.show(count(rows, "row"), rows) },
			Storing:  a.storing(&bar),
		})
		t, err := importer.NewTable(ctx, source, s, importer.TableOptions{Options: o, Name: c.Name, Rate: c.Rate, Restart: c.Restart})
		if err != nil {
			return err
		}
		if c.Verify || c.Repair {
			verdict, err := t.Verify(ctx, c.Repair)
			bar.clear()
			if err != nil {
				return err
			}
			return a.printVerdict(verdict, c.Repair)
		}
		start := time.Now()
		summary, err := t.Copy(ctx, c.Follow)
		bar.clear()
		if err == nil && (summary.Rows > 0 || !c.Follow) {
			err = a.printImport(summary, time.Since(start))
		}
		if err != nil || !c.Follow {
			return err
		}
		return a.follow(ctx, t)
	})
}

// follow takes an interruption for the end that it is.
func (a *app) follow(ctx context.Context, t *importer.Table) error {
	var shown time.Time
	err := t.Follow(ctx, func(s importer.FollowStatus) {
		if time.Since(shown) < lagPause {
			return
		}
		shown = time.Now()
		// Following matters more than its output.
		_ = a.print(s, func() {
			fmt.Fprintf(a.stdout, "following at %s, %.1f s behind, after %s\n", s.Position, s.LagSeconds, count(s.Changes, "change"))
		})
		_ = a.stdout.Flush()
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *app) printVerdict(v importer.Verdict, repairing bool) error {
	err := a.print(v, func() {
		for _, sample := range v.Samples {
			a.row(sample)
		}
		fmt.Fprintf(a.stdout, "%s in %s and %s",
			count(v.Differences+v.Repaired, "difference"), count(v.Rows, "row"), count(v.Edges, "edge"))
		if repairing {
			fmt.Fprintf(a.stdout, ", %d repaired", v.Repaired)
		}
		if v.InFlight > 0 {
			fmt.Fprintf(a.stdout, "; %s kept changing, and could not be judged", count(v.InFlight, "pair"))
		}
		fmt.Fprintln(a.stdout)
	})
	switch {
	case err != nil || v.Differences == 0:
		return err
	case !v.CutOver.IsZero():
		return fmt.Errorf("the table and taograph have %s, as they must: "+
			"the application has been graph-only since %s, so the table is out of date",
			count(v.Differences, "difference"), v.CutOver.Format(time.RFC3339))
	case repairing:
		return fmt.Errorf("%s could not be repaired: run it again, and check that the clocks of MySQL and taograph agree",
			count(v.Differences, "difference"))
	}
	return fmt.Errorf("the table and taograph have %s: mend them with --repair", count(v.Differences, "difference"))
}
