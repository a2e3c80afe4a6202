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

// follower is the driver of one of a tenant's databases, wherever that lies. It changes place when the
// Meta table does, or when a call finds that the namespace has left. It writes nothing to that table.
type follower struct {
	*Databases
	number int

	at     atomic.Pointer[site]
	turn   chan struct{} // holds a value while at changes, and guards the next
	opened []string      // the stores that were opened, which the next place must have too
}

type site struct {
	place
	kcv.Driver
}

// mostHops bounds the places that one call tries, should moves follow each other closely.
const mostHops = 4

func (f *follower) lock(ctx context.Context) (unlock func(), _ error) {
	select {
	case f.turn <- struct{}{}:
		return func() { <-f.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// current returns the site to use, as far as is known without a database.
func (f *follower) current(ctx context.Context) (*site, error) {
	s, rec := f.at.Load(), f.record()
	if s != nil && (f.number >= len(rec.Places) || s.place == rec.Places[f.number] || rec.Move.pending(f.number) && s.place == rec.Move.To) {
		return s, nil
	}
	return f.leave(ctx, s, nil)
}

// leave finds the site that follows old, unless another call has. cause is nil, or the error that old gave.
func (f *follower) leave(ctx context.Context, old *site, cause error) (*site, error) {
	unlock, err := f.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s := f.at.Load(); s != old {
		return s, nil
	}
	var tried place
	if cause != nil {
		tried = old.place
	}
	for range mostHops {
		next, found := f.successor(tried, cause)
		if !found {
			if err := f.registry.refresh(ctx, 0); err != nil {
				return nil, err
			}
			next, found = f.successor(tried, cause)
		}
		if !found && cause == nil {
			return nil, beingDeleted(f.name)
		} else if !found {
			break
		}
		d, err := f.registry.openPlace(ctx, f.name, next)
		for i := 0; i < len(f.opened) && err == nil; i++ {
			err = d.OpenStore(ctx, f.opened[i])
		}
		if err == nil {
			f.at.Store(&site{next, d})
			return f.at.Load(), nil
		}
		if tried, cause = next, err; !gone(err) {
			break
		}
	}
	return nil, cause
}

// successor goes to a move's copy as soon as the source is sealed, so a mover that dies just then stops nothing.
func (f *follower) successor(tried place, cause error) (place, bool) {
	rec := f.record()
	if f.number >= len(rec.Places) {
		return place{}, false
	}
	g, _ := errors.AsType[*kcv.GoneError](cause)
	switch p := rec.Places[f.number]; {
	case !rec.Move.pending(f.number):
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
func follow[T any](ctx context.Context, f *follower, call func(*site) (T, error)) (result T, _ error) {
	s, err := f.current(ctx)
	for hops := 0; err == nil; hops++ {
		if result, err = call(s); err == nil || !gone(err) || hops == mostHops {
			break
		}
		s, err = f.leave(ctx, s, err)
	}
	return result, err
}

func (f *follower) do(ctx context.Context, call func(*site) error) error {
	_, err := follow(ctx, f, func(s *site) (struct{}, error) { return struct{}{}, call(s) })
	return err
}

func (f *follower) OpenStore(ctx context.Context, name string) error {
	for {
		s, err := follow(ctx, f, func(s *site) (*site, error) { return s, s.OpenStore(ctx, name) })
		if err != nil {
			return err
		}
		unlock, err := f.lock(ctx)
		if err != nil {
			return err
		}
		stayed := f.at.Load() == s
		if stayed && !slices.Contains(f.opened, name) {
			f.opened = append(f.opened, name)
		}
		if unlock(); stayed {
			return nil
		}
	}
}

// Scan goes on after the last cell that it gave.
func (f *follower) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		var last kcv.Cell
		err := f.do(ctx, func(s *site) error {
			for c, err := range s.Scan(ctx, store, max(start, last.Key), end) {
				if err != nil {
					return err
				}
				if c.Key == last.Key && c.Column <= last.Column {
					continue
				}
				if last = c; !yield(c, nil) {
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

func (f *follower) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	return follow(ctx, f, func(s *site) ([][]kcv.Entry, error) { return s.Slices(ctx, queries) })
}

func (f *follower) SlicesAt(ctx context.Context, queries []kcv.Query) (entries [][]kcv.Entry, at kcv.Position, err error) {
	err = f.do(ctx, func(s *site) (err error) {
		entries, at, err = s.SlicesAt(ctx, queries)
		return err
	})
	return entries, at, err
}

func (f *follower) Stores(ctx context.Context) ([]string, error) {
	return follow(ctx, f, func(s *site) ([]string, error) { return s.Stores(ctx) })
}

func (f *follower) Size(ctx context.Context) (int64, error) {
	return follow(ctx, f, func(s *site) (int64, error) { return s.Size(ctx) })
}

func (f *follower) Snapshot(ctx context.Context, brief bool) (kcv.RawSnapshot, error) {
	return follow(ctx, f, func(s *site) (kcv.RawSnapshot, error) { return s.Snapshot(ctx, brief) })
}

func (f *follower) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	return follow(ctx, f, func(s *site) (kcv.Receipt, error) { return s.Write(ctx, rows, compute) })
}

func (f *follower) Head(ctx context.Context) (kcv.Position, error) {
	return follow(ctx, f, func(s *site) (kcv.Position, error) { return s.Head(ctx) })
}

func (f *follower) Locate(ctx context.Context, seq uint64) (r kcv.RawRecord, found bool, err error) {
	err = f.do(ctx, func(s *site) (err error) {
		r, found, err = s.Locate(ctx, seq)
		return err
	})
	return r, found, err
}

func (f *follower) Lost(ctx context.Context, p kcv.Position) (bool, error) {
	return follow(ctx, f, func(s *site) (bool, error) {
		if history, ok := s.Driver.(kcv.History); ok {
			return history.Lost(ctx, p)
		}
		return false, nil
	})
}

func (f *follower) Records(ctx context.Context, seq uint64, limit int) ([]kcv.RawRecord, error) {
	return follow(ctx, f, func(s *site) ([]kcv.RawRecord, error) { return s.Records(ctx, seq, limit) })
}

func (f *follower) Trim(ctx context.Context, seq uint64) error {
	return f.do(ctx, func(s *site) error { return s.Trim(ctx, seq) })
}
