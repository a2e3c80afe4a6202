package meta

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/taograph/taograph/kcv"
)

// openPlace opens the namespace at a place. It creates nothing, since the place may have been left.
func (r *Registry) openPlace(ctx context.Context, tenantName string, p place) (kcv.Driver, error) {
	backend, err := r.nearest(ctx, tenantName, p)
	if err != nil {
		return nil, err
	}
	return backend.Open(ctx, p.namespace(tenantName), kcv.Options{Shards: p.Shards, Log: p.Log})
}

// movableDriver is the driver of one of a tenant's databases, wherever that lies. It changes place when the
// Meta table does, or when a call finds that the namespace has left. It writes nothing to that table.
type movableDriver struct {
	*Databases
	number int

	at       atomic.Pointer[placeDriver]
	changing chan struct{} // holds a value while at changes, and guards the next
	opened   []string      // the stores that were opened, which the next place must have too
}

// placeDriver is the driver of the namespace at one place.
type placeDriver struct {
	place
	kcv.Driver
}

// maxHops bounds the places that one call tries, should moves follow each other closely.
const maxHops = 4

func (m *movableDriver) lock(ctx context.Context) (unlock func(), _ error) {
	select {
	case m.changing <- struct{}{}:
		return func() { <-m.changing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// current returns the driver to use, as far as is known without a database.
func (m *movableDriver) current(ctx context.Context) (*placeDriver, error) {
	s := m.at.Load()
	if s == nil {
		return m.relocate(ctx, nil, nil)
	}
	rec := m.record()
	if m.number >= len(rec.Places) || s.place == rec.Places[m.number] || rec.Move.pending(m.number) && s.place == rec.Move.To {
		return s, nil
	}
	return m.relocate(ctx, s, nil)
}

// relocate finds the driver that follows old, unless another call has. cause is nil, or the error that old gave.
func (m *movableDriver) relocate(ctx context.Context, old *placeDriver, cause error) (*placeDriver, error) {
	unlock, err := m.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s := m.at.Load(); s != old {
		return s, nil
	}
	var tried place
	if cause != nil {
		tried = old.place
	}
	for range maxHops {
		next, found := m.successor(tried, cause)
		if !found {
			if err := m.registry.refresh(ctx, 0); err != nil {
				return nil, err
			}
			next, found = m.successor(tried, cause)
		}
		if !found && cause == nil {
			return nil, beingDeleted(m.name)
		} else if !found {
			break
		}
		d, err := m.registry.openPlace(ctx, m.name, next)
		for i := 0; i < len(m.opened) && err == nil; i++ {
			err = d.OpenStore(ctx, m.opened[i])
		}
		if err == nil {
			m.at.Store(&placeDriver{next, d})
			return m.at.Load(), nil
		}
		tried, cause = next, err
		if !gone(err) {
			break
		}
	}
	return nil, cause
}

// successor goes to a move's copy as soon as the source is sealed, so a mover that dies just then stops nothing.
func (m *movableDriver) successor(tried place, cause error) (place, bool) {
	rec := m.record()
	if m.number >= len(rec.Places) {
		return place{}, false
	}
	g, _ := errors.AsType[*kcv.GoneError](cause)
	switch p := rec.Places[m.number]; {
	case !rec.Move.pending(m.number):
		return p, p != tried
	case g != nil && g.By == rec.Move.ID:
		return rec.Move.To, true
	default:
		return p, p != tried && rec.Move.To != tried
	}
}

func gone(err error) bool {
	_, is := errors.AsType[*kcv.GoneError](err)
	return is
}

// follow makes a call, and makes it again where the namespace has gone.
func follow[T any](ctx context.Context, m *movableDriver, call func(*placeDriver) (T, error)) (result T, _ error) {
	s, err := m.current(ctx)
	for hops := 0; err == nil; hops++ {
		result, err = call(s)
		if err == nil || !gone(err) || hops == maxHops {
			break
		}
		s, err = m.relocate(ctx, s, err)
	}
	return result, err
}

func (m *movableDriver) do(ctx context.Context, call func(*placeDriver) error) error {
	_, err := follow(ctx, m, func(s *placeDriver) (struct{}, error) { return struct{}{}, call(s) })
	return err
}

func (m *movableDriver) OpenStore(ctx context.Context, name string) error {
	for {
		s, err := follow(ctx, m, func(s *placeDriver) (*placeDriver, error) { return s, s.OpenStore(ctx, name) })
		if err != nil {
			return err
		}
		unlock, err := m.lock(ctx)
		if err != nil {
			return err
		}
		stayed := m.at.Load() == s
		if stayed && !slices.Contains(m.opened, name) {
			m.opened = append(m.opened, name)
		}
		unlock()
		if stayed {
			return nil
		}
	}
}

// Scan goes on after the last cell that it gave.
func (m *movableDriver) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		var last kcv.Cell
		err := m.do(ctx, func(s *placeDriver) error {
			for c, err := range s.Scan(ctx, store, max(start, last.Key), end) {
				if err != nil {
					return err
				}
				if c.Key == last.Key && c.Column <= last.Column {
					continue
				}
				last = c
				if !yield(c, nil) {
					break
				}
			}
			return nil
		})
		if err != nil {
			yield(kcv.Cell{}, err)
		}
	}
}

func (m *movableDriver) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	return follow(ctx, m, func(s *placeDriver) ([][]kcv.Entry, error) { return s.Slices(ctx, queries) })
}

func (m *movableDriver) SlicesAt(ctx context.Context, queries []kcv.Query) (entries [][]kcv.Entry, at kcv.Position, err error) {
	err = m.do(ctx, func(s *placeDriver) (err error) {
		entries, at, err = s.SlicesAt(ctx, queries)
		return err
	})
	return entries, at, err
}

func (m *movableDriver) Stores(ctx context.Context) ([]string, error) {
	return follow(ctx, m, func(s *placeDriver) ([]string, error) { return s.Stores(ctx) })
}

func (m *movableDriver) Size(ctx context.Context) (int64, error) {
	return follow(ctx, m, func(s *placeDriver) (int64, error) { return s.Size(ctx) })
}

func (m *movableDriver) Snapshot(ctx context.Context, brief bool) (kcv.RawSnapshot, error) {
	return follow(ctx, m, func(s *placeDriver) (kcv.RawSnapshot, error) { return s.Snapshot(ctx, brief) })
}

func (m *movableDriver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return follow(ctx, m, func(s *placeDriver) (kcv.Receipt, error) { return s.Write(ctx, rows, compute) })
}

func (m *movableDriver) WriteUnlocked(ctx context.Context, compute func(kcv.RawView) ([]kcv.Row, kcv.Plan, error)) (kcv.Receipt, error) {
	return follow(ctx, m, func(s *placeDriver) (kcv.Receipt, error) {
		if optimistic, ok := s.Driver.(kcv.Optimistic); ok {
			return optimistic.WriteUnlocked(ctx, compute)
		}
		return kcv.Receipt{}, kcv.ErrMustLock
	})
}

func (m *movableDriver) TryWrite(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return follow(ctx, m, func(s *placeDriver) (kcv.Receipt, error) {
		if optimistic, ok := s.Driver.(kcv.Optimistic); ok {
			return optimistic.TryWrite(ctx, rows, compute)
		}
		return s.Write(ctx, rows, compute)
	})
}

func (m *movableDriver) Head(ctx context.Context) (kcv.Position, error) {
	return follow(ctx, m, func(s *placeDriver) (kcv.Position, error) { return s.Head(ctx) })
}

func (m *movableDriver) Locate(ctx context.Context, seq uint64) (r kcv.RawRecord, found bool, err error) {
	err = m.do(ctx, func(s *placeDriver) (err error) {
		r, found, err = s.Locate(ctx, seq)
		return err
	})
	return r, found, err
}

func (m *movableDriver) Lost(ctx context.Context, p kcv.Position) (bool, error) {
	return follow(ctx, m, func(s *placeDriver) (bool, error) {
		if history, ok := s.Driver.(kcv.History); ok {
			return history.Lost(ctx, p)
		}
		return false, nil
	})
}

func (m *movableDriver) Records(ctx context.Context, seq uint64, limit int) ([]kcv.RawRecord, error) {
	return follow(ctx, m, func(s *placeDriver) ([]kcv.RawRecord, error) { return s.Records(ctx, seq, limit) })
}

func (m *movableDriver) Trim(ctx context.Context, seq uint64) error {
	return m.do(ctx, func(s *placeDriver) error { return s.Trim(ctx, seq) })
}
