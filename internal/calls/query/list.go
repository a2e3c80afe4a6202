package query

import (
	"context"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// Range returns a page of one list, for a call whose Body is a Join. Its cursors are those of the call without one.
func Range(ctx context.Context, env op.Env, c *op.Call) (*op.Body, error) {
	l, how, err := planList(ctx, env, c, pageBudget)
	if err != nil {
		return nil, err
	}
	limit, err := valid.Page(c.Limit)
	if err != nil {
		return nil, err
	}
	if c.Offset < 0 {
		return nil, fault.Invalid.Errorf("offset cannot be negative")
	}
	offset := min(c.Offset, math.MaxInt/2)
	l.After, l.AfterKey, l.Oldest = c.After, c.AfterKey, c.Oldest
	l.Brief = !l.Ordered() // a cursor in the order of a field holds the field's value
	if how.isEmpty() {     // every edge counts and is returned
		l.Offset, offset = offset, 0
		l.Brief = false
	}
	r := newReader(env)
	defer r.close(ctx)
	return fill(ctx, r, &rangeScan{newListScan(r, l, c.Type), c}, &how, limit, offset)
}

// planList returns a Count of a call's list, and the plan of its Join.
func planList(ctx context.Context, env op.Env, c *op.Call, budget int) (l lookup.Query, how plan, err error) {
	join, err := op.Decode[Join](c.Body)
	if err != nil {
		return l, how, err
	}
	err = env.Schema.Use(ctx, func(set *types.Set) error { return l.Set(set, lookup.Count, c.ID, c.Type, c.Where, c.OrderBy) })
	if err != nil {
		return l, how, err
	}
	l.High, l.Low = c.High.Or(list.NoHigh), c.Low.Or(list.NoLow)
	how, err = join.plan(ctx, env.Schema, budget)
	return l, how, err
}

type rangeScan struct {
	*listScan
	call *op.Call
}

func (s *rangeScan) cursor(last *item) string { return s.call.CursorPast(last.Edge) }

// listScan goes through one list, from the start of a query's window.
type listScan struct {
	reader *reader
	origin origin // whose query moves on
	read   int
	items  []item
}

func newListScan(r *reader, q lookup.Query, name string) *listScan {
	q.Kind = lookup.Range
	return &listScan{reader: r, origin: origin{q, name}}
}

func (s *listScan) next(ctx context.Context, n int) (batch, error) {
	q := &s.origin.query
	q.Limit = n
	if s.read < lookup.FirstPage { // so that what a cache holds is used up before the database is asked
		q.Limit = min(n, lookup.FirstPage-s.read)
	}
	if !q.Brief {
		q.MaxBytes = lookup.ScanBytes
	}
	if !q.Brief && (q.Compound() || q.Ordered()) { // a scan of another index takes no bound in bytes
		q.Limit = min(q.Limit, maxChunk)
	}
	page, err := s.reader.one(ctx, *q)
	if err != nil {
		return batch{}, err
	}
	s.items = slices.Grow(s.items[:0], min(q.Limit, int(page.Count)))
	for edges := page.Edges.Decoder(); edges.More(); {
		s.items = append(s.items, item{from: q.ID, origin: &s.origin})
		edges.Next(&s.items[len(s.items)-1].Edge)
	}
	if len(s.items) == 0 {
		return batch{}, nil
	}
	if q.Oldest {
		slices.Reverse(s.items)
	}
	last := s.items[len(s.items)-1]
	q.Pass(last.Edge)
	s.read += len(s.items)
	return batch{s.items, len(s.items), last, page.More}, nil
}
