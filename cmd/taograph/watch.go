package main

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

type watchCmd struct {
	After tao.Token `placeholder:"TOKEN" help:"Start after the write or the change that gave this token; from now on unless given."`
	Since time.Time `placeholder:"TIME" help:"Start at this time, in RFC 3339."`
	Types []string  `placeholder:"TYPE" aliases:"type" help:"Print only the changes of these vertex types, edge types or inverses."`
}

func (c *watchCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		started := false
		for commit, err := range s.WatchSelected(ctx, graph.WatchSelection(*c)) {
			if err != nil {
				return err
			}
			if !started {
				started = true
				a.note("watching; to see the same changes again, give --after " + commit.Token.String())
			}
			err = a.print(commit, func() {
				for _, change := range commit.Changes {
					a.row(append([]string{commit.Token.String()}, changeCells(change)...)...)
				}
			})
			if err := cmp.Or(err, a.stdout.Flush()); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func changeCells(c graph.Change) []string {
	cells := append([]string{c.Kind}, elementCells(c.Vertex, c.Edge)...)
	for _, name := range []string{c.Type, c.NewName} {
		if name != "" {
			cells = append(cells, showID(name))
		}
	}
	if c.Cause != "" {
		cells = append(cells, "cause="+c.Cause)
	}
	return cells
}
