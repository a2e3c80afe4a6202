package partition

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// An older release refuses a schema of this format, and storing one moves the epoch, which turns back the
// writes that it has planned. So one commit in each database fences it out.

// fence is the types.Fence of every database that can be written.
func fence(ctx context.Context, db *kcv.DB) error {
	return storeSchema(ctx, db, func(_ string, s types.Stored) bool { return s.Format < types.Format })
}

// Fence fences every database that holds a type now, and not when it is first used. It also gives a graph that has no
// schema an empty one, since an older release could otherwise take that graph for its own.
func (s *Set) Fence(ctx context.Context) (*types.Set, error) {
	missing := func(data string, _ types.Stored) bool { return data == "" }
	if err := storeSchema(ctx, s.First.DB, missing); err != nil {
		return nil, err
	}
	set, err := s.First.Schema.Reload(ctx)
	if err != nil {
		return nil, err
	}
	for _, n := range set.Further {
		if _, err := s.Current(ctx, set, n); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// storeSchema stores the schema again in this format, with the job that upgrades its rows, if it needs that.
func storeSchema(ctx context.Context, db *kcv.DB, needs func(data string, s types.Stored) bool) error {
	_, err := db.Write(ctx, []kcv.Row{types.Row, engine.JobsRow}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, _ := l.Header(types.Row) // which is locked
		stored, err := types.Parse(h.Data)
		if err != nil || !needs(h.Data, stored) {
			return kcv.Batch{}, err
		}
		stored.Epoch++
		return engine.UpgradeBatch(stored)
	})
	return err
}
