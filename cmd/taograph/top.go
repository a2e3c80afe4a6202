package main

import (
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

type assocTopCmd struct {
	Type   string        `arg:"" help:"The list of a ranking in the schema: an edge type or an inverse."`
	Window time.Duration `placeholder:"DURATION" help:"The ranking's window, such as 1h. Without it, the ranking over all time."`
	Limit  int           `placeholder:"N" help:"The most ids to print: 100 by default, and at most 6,000."`
	readFlags
}

func (c *assocTopCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocTop{Type: c.Type, Window: graph.Duration(c.Window), Limit: c.Limit, Consistency: tao.Consistency(c.readFlags)}
	return a.do(ctx, call, func(r tao.Result) {
		for _, ranked := range r.Ranked.Top {
			a.row(showID(ranked.ID), fmt.Sprint(ranked.Count))
		}
	})
}
