package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Cursors returns the positions from which other readers still need the log of a database.
type Cursors func(context.Context, *types.Set, *partition.Partition) ([]kcv.Position, error)

// TrimLogs removes the records from before a time from the log of each database, but for those that
// another of them has yet to get a half from, and those that others need.
func (o *Outbox) TrimLogs(ctx context.Context, before time.Time, others Cursors) error {
	if o.parts.Databases.Replica() {
		return nil
	}
	set, err := o.parts.First.Schema.Reload(ctx)
	if errors.Is(err, types.ErrRestoring) {
		return nil
	} else if err != nil {
		return err
	}
	for _, n := range append([]int{0}, set.Further...) {
		err = errors.Join(err, o.trim(ctx, set, n, before, others))
	}
	return err
}

func (o *Outbox) trim(ctx context.Context, set *types.Set, database int, before time.Time, others Cursors) error {
	p, err := o.parts.At(ctx, database)
	if err != nil {
		return err
	}
	keep, err := others(ctx, set, p)
	if err != nil {
		return err
	}
	for _, route := range Routes(set.Placed()) {
		if route.From != database {
			continue
		}
		err := o.with(ctx, route, func(r *relay) error {
			err := r.catchUp(ctx)
			if err == nil && r.at != r.kept && r.kept.Time.Before(before) {
				err = r.commit(ctx, set, r.at, nil)
			}
			keep = append(keep, r.kept.position())
			return err
		})
		if err != nil && !errors.Is(err, errCursorMoved) {
			return err
		}
	}
	return p.DB.Trim(ctx, before, keep...)
}
