package partition

import (
	"context"
	"errors"
	"iter"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// joined reads a tenant's databases as if they were one, whose other stores are the first's.
type joined struct {
	set    *types.Set
	reader func(ctx context.Context, database int) (kcv.Reader, error)
}

// Join returns a reader of all the databases of a schema, given a reader of each.
func Join(set *types.Set, readers map[int]kcv.Reader) kcv.Reader {
	return joined{set, func(_ context.Context, database int) (kcv.Reader, error) { return readers[database], nil }}
}

// Rows returns a reader of all the databases of a schema, as they are now.
func (s *Set) Rows(set *types.Set) kcv.Reader {
	if len(set.Further) == 0 {
		return s.First.DB
	}
	return joined{set, func(ctx context.Context, database int) (kcv.Reader, error) {
		p, err := s.At(ctx, database)
		if err != nil {
			return nil, err
		}
		return p.DB, nil
	}}
}

func (j joined) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results := make([]kcv.Result, len(queries))
	byDatabase := map[int][]int{}
	for i, q := range queries {
		n := engine.SiteOf(j.set, q.Row).Database()
		byDatabase[n] = append(byDatabase[n], i)
	}
	for n, which := range byDatabase {
		from, err := j.reader(ctx, n)
		if err != nil {
			return nil, err
		}
		own := make([]kcv.Query, len(which))
		for k, i := range which {
			own[k] = queries[i]
		}
		got, err := from.Read(ctx, own...)
		if err != nil {
			return nil, err
		}
		for k, i := range which {
			results[i] = got[k]
		}
	}
	return results, nil
}

func (j joined) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		databases := []int{0}
		if store == layout.EdgeStore || store == layout.IndexStore {
			databases = append(databases, j.set.Further...)
		}
		scans := make([]iter.Seq2[kcv.Cell, error], len(databases))
		for i, n := range databases {
			from, err := j.reader(ctx, n)
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			scans[i] = from.Scan(ctx, store, start, end)
		}
		merge(scans)(yield)
	}
}

// merge puts scans that have no key in common in one order.
func merge(scans []iter.Seq2[kcv.Cell, error]) iter.Seq2[kcv.Cell, error] {
	if len(scans) == 1 {
		return scans[0]
	}
	type head struct {
		next func() (kcv.Cell, error, bool)
		kcv.Cell
		err  error
		more bool
	}
	return func(yield func(kcv.Cell, error) bool) {
		heads := make([]head, len(scans))
		for i, scan := range scans {
			next, stop := iter.Pull2(scan)
			defer stop()
			h := &heads[i]
			h.next = next
			h.Cell, h.err, h.more = next()
		}
		for {
			var least *head
			for i := range heads {
				if h := &heads[i]; h.more && h.err != nil && !errors.Is(h.err, kcv.ErrCorrupt) {
					yield(kcv.Cell{}, h.err)
					return
				} else if h.more && (least == nil || h.Key < least.Key) {
					least = h
				}
			}
			if least == nil || !yield(least.Cell, least.err) {
				return
			}
			least.Cell, least.err, least.more = least.next()
		}
	}
}
