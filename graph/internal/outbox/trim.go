package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// TrimLog removes the records from before a time from the log of each database, but for those that
// another of them has yet to get a half of an edge from.
func (g *Graph) TrimLog(ctx context.Context, before time.Time) error {
	if g.databases.Replica() {
		return nil
	}
	set, err := g.types.Reload(ctx)
	if errors.Is(err, types.ErrRestoring) {
		return nil
	} else if err != nil {
		return err
	}
	for _, n := range append([]int{0}, set.Further...) {
		err = errors.Join(err, g.trim(ctx, set, n, before))
	}
	return err
}

func (g *Graph) trim(ctx context.Context, set *types.Set, database int, before time.Time) error {
	p, err := g.partAt(ctx, database)
	if err != nil {
		return err
	}
	var keep []kcv.Position
	for _, r := range slices.DeleteFunc(routesOf(set.Edges), func(r route) bool { return r.from != database }) {
		err := g.with(ctx, r, func(c *courier) error {
			err := c.catchUp(ctx)
			if err == nil && c.at != c.kept && c.kept.Time.Before(before) {
				err = c.commit(ctx, set, c.at, nil)
			}
			keep = append(keep, c.kept.position())
			return err
		})
		if err != nil && !errors.Is(err, errCursorMoved) {
			return err
		}
	}
	return p.db.Trim(ctx, before, keep...)
}
