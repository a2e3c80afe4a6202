package main

import (
	"cmp"
	"context"

	"github.com/taograph/taograph/tao"
)

type watchCmd struct {
	After tao.Token `placeholder:"TOKEN" help:"Start after the write or the change that gave this token; from now on unless given."`
}

func (c *watchCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		started := false
		for commit, err := range s.Watch(ctx, c.After) {
			if err != nil {
				return err
			}
			if !started {
				started = true
				a.note("watching; to see the same changes again, give --after " + commit.Token.String())
			}
			err = a.print(commit, func() {
				for _, change := range commit.Changes {
					a.row(append([]string{commit.Token.String(), change.Kind}, elementCells(change.Vertex, change.Edge)...)...)
				}
			})
			if err := cmp.Or(err, a.stdout.Flush()); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}
