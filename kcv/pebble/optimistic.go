package pebble

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/kcv"
)

// WriteUnlocked implements kcv.Optimistic. It never fails for another writer, since writers take turns.
func (d *driver) WriteUnlocked(ctx context.Context, compute func(kcv.RawView) ([]kcv.Row, kcv.Plan, error)) (kcv.Receipt, error) {
	return d.write(ctx, func() ([]kcv.Row, kcv.Plan, error) { return compute(writerView{d}) })
}

// TryWrite implements kcv.Optimistic. No row is held for longer than another writer's turn.
func (d *driver) TryWrite(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return d.Write(ctx, rows, compute)
}

// writerView reads during a writer's turn.
type writerView struct{ *driver }

// Cached knows every column, as a point lookup costs less than another run of the writer.
func (v writerView) Cached(row kcv.Row, column string) (value string, present, known bool) {
	err := v.use(context.Background(), func() (err error) {
		value, present, err = lookUp(v.backend.current.db, append(rowPrefix(v.namespace, row.Store, row.Key), column...))
		return err
	})
	return value, present, err == nil // Slices reports the error
}

func (v writerView) Keys(ctx context.Context, store, start, end string) (keys []string, _ error) {
	if start >= end {
		return nil, nil
	}
	prefix := storePrefix(v.namespace, store)
	err := v.iterate(ctx, rowPrefix(v.namespace, store, start), rowPrefix(v.namespace, store, end), func(it *pebble.Iterator) {
		for more := it.First(); more; {
			key, _ := splitKey(string(it.Key()[len(prefix):]))
			keys = append(keys, key)
			more = it.SeekGE(past(rowPrefix(v.namespace, store, key)))
		}
	})
	return keys, err
}
