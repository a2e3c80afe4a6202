package lookup

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
)

// Set makes q a query of a list as a caller named it, with no bounds on time.
func (q *Query) Set(set *types.Set, kind Kind, from, edgeType, where, orderBy string) error {
	if err := valid.ID("from", from); err != nil {
		return err
	}
	side, err := set.Side(edgeType)
	if err != nil {
		return err
	}
	*q = Query{Kind: kind, ID: from, List: side.List(), Multi: side.Multi()}
	q.High, q.Low = list.NoHigh, list.NoLow
	if orderBy != "" {
		index, err := side.Filter(orderBy)
		if err != nil {
			return err
		}
		q.Order = list.Filter{ID: index.ID, Field: orderBy}
	}
	if where == "" {
		return nil
	}
	conditions, err := value.ParseWhere(where)
	if err != nil {
		return err
	}
	for _, c := range conditions {
		index, err := side.Filter(c.Field)
		if err != nil {
			return err
		}
		f, err := filterOf(index.ID, c)
		if err != nil {
			return err
		}
		q.Where = append(q.Where, f)
	}
	return nil
}

// Ordered reports whether q reads in the order of a field rather than of time.
func (q *Query) Ordered() bool { return q.Order.ID != 0 }

// Compound reports whether q needs more than one index or view, and so goes to ReadCompound.
func (q *Query) Compound() bool {
	return len(q.Where) > 1 || (len(q.Where) == 1 && (q.Ordered() || q.Where[0].Test != list.Equal)) || (q.Ordered() && q.Bounded())
}

// Counts reports whether q asks for the number of edges between its times.
func (q *Query) Counts() bool { return q.Kind == Count || q.Counted }

// Pass moves q's window on, to start past e.
func (q *Query) Pass(e list.Edge) {
	q.After = e.Place
	q.Offset = 0
	q.Counted = false
	if q.Ordered() {
		q.AfterKey = q.Order.KeyOf(e)
	}
}

// One answers a single query.
func One(ctx context.Context, from Source, q Query) (Answer, error) {
	var answers [1]Answer
	err := from.Read(ctx, []Query{q}, answers[:])
	return answers[0], err
}

// Pages yields a list from the start of q's window to its end, in the order of reading. The first
// page has q's Limit, and later ones grow.
func Pages(ctx context.Context, from Source, q Query) iter.Seq2[[]list.Edge, error] {
	return func(yield func([]list.Edge, error) bool) {
		q.Brief = q.Brief && !q.Ordered() // the next page starts past a value
		for q.Kind = Range; ; q.Limit = min(4*q.Limit, valid.MaxPage) {
			a, err := One(ctx, from, q)
			if err == nil {
				err = ctx.Err() // a cache does not look at it
			}
			page := q.inOrder(a)
			if !yield(page, err) || err != nil || !a.More {
				return
			}
			q.Pass(page[len(page)-1])
		}
	}
}

// inOrder returns the edges of an answer to q, in the order of reading.
func (q *Query) inOrder(a Answer) []list.Edge {
	page := slices.Collect(a.Edges.All())
	if q.Oldest {
		slices.Reverse(page)
	}
	return page
}

// ReadCompound answers a compound query by reading one index and testing the rest on each edge: the
// index of its order, or else that with the fewest edges.
func ReadCompound(ctx context.Context, from Source, q Query) (a Answer, err error) {
	if q.Kind == Count && len(q.Where) == 1 {
		counts, err := countEach(ctx, from, q, q.Window)
		if err != nil {
			return a, err
		}
		return Answer{Count: counts[0]}, nil
	}
	drive := q
	drive.Where = nil
	drive.Offset, drive.Limit = 0, 256
	drive.Detail = list.Detail{MaxBytes: ScanBytes}
	drive.Counted = false
	scan := candidates(ctx, from, q, drive)
	if q.Ordered() {
		drive.High, drive.Low = list.NoHigh, list.NoLow
		drive.Limit = min(drive.Limit, q.Offset+q.Limit+16) // which a cache may hold
		scan = Pages(ctx, from, drive)
	}
	var kept []list.Edge
	var held memory.Holding
	defer held.Release(ctx)
pages:
	for page, err := range scan {
		if err != nil {
			return a, err
		}
		for _, e := range page {
			if !q.Includes(e.Time) || !q.Admits(e) {
				continue
			}
			a.Count++
			if q.Kind == Range && a.Count > uint64(q.Offset) {
				a.More = len(kept) == q.Limit
				if a.More {
					break pages
				}
				if q.Brief {
					e = e.Stubbed(list.MaxBlockProps)
				}
				if err := held.Add(ctx, 2*(len(e.Peer)+len(e.Props))); err != nil { // here, and packed
					return a, err
				}
				e.Peer, e.Props = strings.Clone(e.Peer), strings.Clone(e.Props) // or it would keep its page in memory
				kept = append(kept, e)
			}
		}
	}
	if q.Oldest {
		slices.Reverse(kept)
	}
	a.Edges = list.Pack(kept)
	if q.Kind == Range && q.Counted {
		all, err := One(ctx, from, Query{Kind: Count, ID: q.ID, List: q.List, Window: list.Window{High: q.High, Low: q.Low}, Where: q.Where})
		a.Count = all.Count
		return a, err
	}
	return a, nil
}
