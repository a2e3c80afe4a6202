package pebble

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/kcv"
)

// meter is the sum of a namespace's keys and values. The first call of Size counts
// them, and from then on each commit adds its difference. So a namespace that nobody
// measures pays nothing, and one that is measured often is read only once.
type meter struct {
	counting mutex // guards counted and base
	counted  bool
	base     int64 // the sum when following began

	following bool // guarded by driver.writer
	grown     atomic.Int64
}

func (d *driver) Size(ctx context.Context) (size int64, err error) {
	m := &d.size
	if err := m.counting.lock(ctx); err != nil {
		return 0, err
	}
	defer m.counting.unlock()
	if !m.counted {
		if m.base, err = d.count(ctx); err != nil {
			return 0, err
		}
		m.counted = true
	}
	return m.base + m.grown.Load(), d.use(ctx, func() error { return nil })
}

// count sums a snapshot, and has the commits after it followed.
func (d *driver) count(ctx context.Context) (size int64, err error) {
	if err := d.writer.lock(ctx); err != nil {
		return 0, err
	}
	s, err := d.Snapshot(ctx, false)
	d.size.following = true
	d.size.grown.Store(0)
	d.writer.unlock()
	if err != nil {
		return 0, err
	}
	defer s.Close()
	stores, err := s.(snapshot).Stores(ctx)
	for _, store := range stores {
		if store == "tx_log" {
			continue
		}
		for c, err := range s.Scan(ctx, store, "", "") {
			if err != nil {
				return 0, err
			}
			size += int64(len(c.Key) + len(c.Column) + len(c.Value))
		}
	}
	return size, err
}

// growth returns what a plan will add to the sum, or 0 if that is not being followed.
func (d *driver) growth(rows []kcv.Row, plan kcv.Plan) (n int64, err error) {
	if !d.size.following {
		return 0, nil
	}
	for _, p := range plan.Rows {
		row := rows[p.Index]
		prefix := rowPrefix(d.namespace, row.Store, row.Key)
		change := func(column, value string, kept bool) {
			name := len(row.Key) + len(column)
			if kept {
				n += int64(name + len(value))
			}
			old, closer, getErr := d.backend.current.db.Get(append(prefix, column...))
			if getErr == nil {
				n -= int64(name + len(old))
				getErr = closer.Close()
			}
			if !errors.Is(getErr, pebble.ErrNotFound) {
				err = errors.Join(err, getErr)
			}
		}
		change("", p.Header, p.Header != "")
		for _, column := range p.Delete {
			change(column, "", false)
		}
		for _, e := range p.Put {
			change(e.Column, e.Value, true)
		}
	}
	return n, err
}
