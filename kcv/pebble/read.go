package pebble

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// reader reads one namespace, from the live store or from a snapshot.
type reader struct {
	backend   *Backend
	namespace string
	life      *lifetime
	// These are nil but in a snapshot.
	view     *view
	viewLife *lifetime
}

// lifetime is held for reading by each use of a namespace or a snapshot.
type lifetime struct {
	mu    sync.RWMutex
	ended bool
}

// exists runs fn while the namespace cannot be dropped.
func (r reader) exists(fn func() error) error {
	r.life.mu.RLock()
	defer r.life.mu.RUnlock()
	if r.life.ended {
		return fault.NotFound.Errorf("%s has been dropped since it was opened", r.namespace)
	}
	return fn()
}

// use is Backend.use for a reader, whose namespace may be gone, and whose snapshot
// also panics once closed.
func (r reader) use(ctx context.Context, fn func() error) error {
	if r.view != nil {
		r.viewLife.mu.RLock()
		defer r.viewLife.mu.RUnlock()
		if r.viewLife.ended {
			return fault.Unavailable.Errorf("the snapshot is closed")
		}
	}
	return r.exists(func() error { return r.backend.use(ctx, fn) })
}

// committed is instance.committed for a reader that is in use.
func (r reader) committed(fn func(pebble.Reader) error) error {
	if r.view != nil {
		return fn(r.view.Snapshot)
	}
	return r.backend.current.committed(r.namespace, fn)
}

// iterate runs fn with an iterator, which sees one moment whatever its bounds.
func (r reader) iterate(ctx context.Context, lower, upper []byte, fn func(*pebble.Iterator)) error {
	return r.use(ctx, func() error {
		var it *pebble.Iterator
		err := r.committed(func(from pebble.Reader) (err error) {
			it, err = from.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
			return err
		})
		if err != nil {
			return err
		}
		fn(it)
		return it.Close()
	})
}

func (r reader) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	results := make([][]kcv.Entry, len(queries))
	var failed error
	in := memory.NewIntake(ctx)
	err := r.iterate(ctx, nil, nil, func(it *pebble.Iterator) {
		for i := 0; i < len(queries) && failed == nil; i++ {
			results[i], failed = r.slice(ctx, &in, it, queries[i])
		}
	})
	return results, errors.Join(failed, err)
}

func (r reader) slice(ctx context.Context, in *memory.Intake, it *pebble.Iterator, q kcv.Query) (entries []kcv.Entry, _ error) {
	prefix := rowPrefix(r.namespace, q.Store, q.Key)
	lower, upper := with(prefix, q.Start), with(prefix, q.End)
	if q.End == "" {
		upper = past(prefix)
	}
	if bytes.Compare(lower, upper) >= 0 {
		return nil, nil
	}
	it.SetBounds(lower, upper)
	first, next := it.First, it.Next
	if q.Reverse {
		first, next = it.Last, it.Prev
	}
	for ok := first(); ok; ok = next() {
		if err := in.Add(ctx, len(it.Key())-len(prefix)+len(it.Value())); err != nil {
			return nil, err
		}
		entries = append(entries, kcv.Entry{Column: string(it.Key()[len(prefix):]), Value: string(it.Value())})
		if len(entries) == q.Limit {
			break
		}
	}
	return entries, it.Error() // which the next seek would clear
}

// pageBytes bounds what a scan or a read of the log holds at once.
const pageBytes = 1 << 20

// firstPageBytes is small, for a caller that wants only the start of a scan.
const firstPageBytes = 4 << 10

// Scan reads in pages, so that its caller may take its time or use the store.
func (r reader) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		prefix := storePrefix(r.namespace, store)
		lower, upper := rowPrefix(r.namespace, store, start), past(prefix)
		if end != "" {
			upper = rowPrefix(r.namespace, store, end)
		}
		most := firstPageBytes
		for more := bytes.Compare(lower, upper) < 0; more; most = min(4*most, pageBytes) {
			var page []kcv.Cell
			err := r.iterate(ctx, lower, upper, func(it *pebble.Iterator) {
				size := 0
				for more = it.First(); more && size < most; more = it.Next() {
					key, column := splitKey(string(it.Key()[len(prefix):]))
					page = append(page, kcv.Cell{Key: key, Entry: kcv.Entry{Column: column, Value: string(it.Value())}})
					size += len(it.Key()) + len(it.Value())
				}
				if more {
					lower = bytes.Clone(it.Key())
				}
			})
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			for _, c := range page {
				if !yield(c, nil) {
					return
				}
			}
		}
	}
}

// Stores hops from the first key of each store to that of the next.
func (r reader) Stores(ctx context.Context) (names []string, err error) {
	prefix := namespacePrefix(r.namespace)
	err = r.iterate(ctx, prefix, past(prefix), func(it *pebble.Iterator) {
		for ok := it.First(); ok; ok = it.SeekGE(past(storePrefix(r.namespace, names[len(names)-1]))) {
			name, _, _ := bytes.Cut(it.Key()[len(prefix):], []byte{0})
			names = append(names, string(name))
		}
	})
	return names, err
}

type snapshot struct{ reader }

func (d *driver) Snapshot(ctx context.Context, _ bool) (kcv.RawSnapshot, error) {
	s := snapshot{d.reader}
	err := d.use(ctx, func() error {
		s.view = d.backend.current.view(d.namespace)
		s.viewLife = new(lifetime)
		d.backend.snapshots.Store(s, true)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s snapshot) Close() error {
	s.viewLife.mu.Lock()
	defer s.viewLife.mu.Unlock()
	s.viewLife.ended = true
	err := s.backend.use(context.Background(), func() error {
		if _, open := s.backend.snapshots.LoadAndDelete(s); !open {
			return nil
		}
		return s.view.release()
	})
	if errors.Is(err, kcv.ErrUnavailable) { // closed with the store
		return nil
	}
	return err
}

// SlicesAt gives no position, since a folder has no replicas and loses no commit.
func (d *driver) SlicesAt(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, kcv.Position, error) {
	entries, err := d.Slices(ctx, queries)
	return entries, kcv.Position{}, err
}
