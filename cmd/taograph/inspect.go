package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/taograph/taograph/graph"
)

type statsCmd struct{}

func (statsCmd) Run(ctx context.Context, a *app) error {
	stats, err := ask(ctx, a, store.Stats)
	if err != nil {
		return err
	}
	list := func(kind string, counts map[string]int64) {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			a.row(kind, name, strconv.FormatInt(counts[name], 10))
		}
	}
	return a.print(stats, func() {
		list("vertices", stats.Vertices)
		list("edges", stats.Edges)
		if len(stats.Vertices)+len(stats.Edges) == 0 {
			a.note("the tenant has no types yet: declare some with taograph schema apply or taograph import")
		}
	})
}

type checkCmd struct {
	Caches bool `help:"Compare what the server, or every node of its cluster, has cached with the database, instead."`
}

func (c checkCmd) Run(ctx context.Context, a *app) error {
	if c.Caches {
		return checkCaches(ctx, a)
	}
	report, err := ask(ctx, a, checkAll)
	if err != nil {
		return err
	}
	err = a.print(report, func() {
		for _, problem := range report.Problems {
			a.row(problem)
		}
		if len(report.Problems) == 0 {
			fmt.Fprintf(a.stdout, "no problems in %s and %s\n", count(report.Vertices, "object"), count(report.Edges, "edge"))
		}
	})
	if len(report.Problems) > 0 {
		return errors.New("the stored graph disagrees with itself, as listed: " +
			"restore the store from a backup, or import its data into a new one")
	}
	return err
}

// checkAll adds the catalogue's problems to the graph's.
func checkAll(s store, ctx context.Context) (graph.Report, error) {
	report, err := s.Check(ctx)
	if err != nil {
		return report, err
	}
	more, err := s.Catalog().Check(ctx)
	if err != nil && len(report.Problems) > 0 { // which may be its cause, and must not be lost
		more.Problems, err = []string{"the catalogue cannot be checked: " + err.Error()}, nil
	}
	report.Problems = append(report.Problems, more.Problems...)
	return report, err
}

func checkCaches(ctx context.Context, a *app) error {
	if a.Store != "" {
		return errors.New("only a server has a cache to check: give --server in place of --store")
	}
	report, err := ask(ctx, a, store.CheckCaches)
	if err != nil {
		return err
	}
	err = a.print(report, func() {
		for _, problem := range report.Problems {
			a.row(problem)
		}
		if len(report.Problems) == 0 {
			a.row(fmt.Sprintf("ok: what %s held agrees with the database, in %s",
				count(report.Caches, "cache"), count(report.Entries, "row")))
		}
	})
	if len(report.Problems) > 0 {
		return errors.New("the caches held what the database does not, as listed, and have dropped it: " +
			"if nothing changed the tables from outside, this is a bug to report")
	}
	return err
}
