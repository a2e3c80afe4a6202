package lookup

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// A filter has a view for each value. This file answers in and ne from those.

// filterOf returns what a condition asks of the filter with a number.
func filterOf(id uint32, c value.Condition) (list.Filter, error) {
	f := list.Filter{ID: id, Field: c.Field}
	keys, listed := c.Values()
	switch {
	case c.Equal:
	case listed:
		f.Test = list.In
	case c.OnlyExcludes():
		f.Test, keys = list.NotEqual, []string{c.Not}
	}
	if keys == nil || slices.ContainsFunc(keys, func(key string) bool { return !value.FitsFilter(key) }) {
		return f, fault.Invalid.Errorf("where on a list gives %s one value, ne or in, with values within the limit of %d bytes",
			fault.Quote(c.Field), valid.MaxFilterValue)
	}
	f.Key = strings.Join(keys, "")
	return f, nil
}

// Admits reports whether an edge, with its properties in full, meets q's Where.
func (q *Query) Admits(e list.Edge) bool {
	return !slices.ContainsFunc(q.Where, func(f list.Filter) bool { return !f.Admits(e) })
}

// viewsOf returns q once for each value that f names.
func viewsOf(q Query, f list.Filter) (queries []Query) {
	for key := range f.Keys() {
		q.Where = []list.Filter{{ID: f.ID, Field: f.Field, Key: key}}
		queries = append(queries, q)
	}
	return queries
}

// countEach returns how many edges each filter of q admits between some times, without reading them.
func countEach(ctx context.Context, from Source, q Query, times list.Window) ([]uint64, error) {
	whole := Query{Kind: Count, ID: q.ID, List: q.List, Window: list.Window{High: times.High, Low: times.Low}}
	var queries []Query
	starts := make([]int, len(q.Where)+1)
	for i, f := range q.Where {
		if f.Test == list.NotEqual {
			queries = append(queries, whole)
		}
		queries = append(queries, viewsOf(whole, f)...)
		starts[i+1] = len(queries)
	}
	answers := make([]Answer, len(queries))
	if err := from.Read(ctx, queries, answers); err != nil {
		return nil, err
	}
	counts := make([]uint64, len(q.Where))
	for i, f := range q.Where {
		own := answers[starts[i]:starts[i+1]]
		if f.Test == list.NotEqual {
			counts[i] = own[0].Count - min(own[0].Count, own[1].Count) // a write may have come between the two
			continue
		}
		for _, a := range own {
			counts[i] += a.Count
		}
	}
	return counts, nil
}

// candidates yields pages in the order of time that hold every edge which q admits. drive is q without its Where.
func candidates(ctx context.Context, from Source, q, drive Query) iter.Seq2[[]list.Edge, error] {
	return func(yield func([]list.Edge, error) bool) {
		// The start of the list is all of most lists, and often fills the page: one read, however many values there are.
		if !slices.ContainsFunc(q.Where, func(f list.Filter) bool { return f.Test == list.Equal }) {
			drive.Kind = Range
			a, err := One(ctx, from, drive)
			page := drive.inOrder(a)
			if !yield(page, err) || err != nil || !a.More {
				return
			}
			drive.Pass(page[len(page)-1])
		}
		counts, err := countEach(ctx, from, q, list.Newest(0))
		if err != nil {
			yield(nil, err)
			return
		}
		if slices.Min(counts) == 0 {
			return
		}
		// No view holds just what ne admits, so it is the last resort.
		least := -1
		for i, f := range q.Where {
			if f.Test != list.NotEqual && (least < 0 || counts[i] < counts[least]) {
				least = i
			}
		}
		switch {
		case least < 0:
			Pages(ctx, from, drive)(yield)
		case q.Where[least].Test == list.Equal:
			drive.Where = q.Where[least : least+1]
			Pages(ctx, from, drive)(yield)
		default:
			merged(ctx, from, viewsOf(drive, q.Where[least]))(yield)
		}
	}
}

// view is one that is being merged.
type view struct {
	next   Query
	unused []list.Edge
	ended  bool
}

// merged is Pages for several views of one list. They share out a page, and each reads more as it is used.
func merged(ctx context.Context, from Source, queries []Query) iter.Seq2[[]list.Edge, error] {
	return func(yield func([]list.Edge, error) bool) {
		views := make([]*view, len(queries))
		for i, q := range queries {
			q.Kind, q.Limit, q.MaxBytes = Range, max(q.Limit/len(queries), 4), max(q.MaxBytes/len(queries), 1)
			views[i] = &view{next: q}
		}
		compare := func(a, b list.Edge) int { return a.Compare(b.Place) }
		if queries[0].Oldest {
			compare = func(a, b list.Edge) int { return b.Compare(a.Place) }
		}
		for len(views) > 0 {
			if err := refill(ctx, from, views); err != nil {
				yield(nil, err)
				return
			}
			if !yield(takeMerged(views, compare), nil) {
				return
			}
			views = slices.DeleteFunc(views, func(v *view) bool { return v.ended && len(v.unused) == 0 })
		}
	}
}

func refill(ctx context.Context, from Source, views []*view) error {
	var low []*view
	var queries []Query
	for _, v := range views {
		if !v.ended && len(v.unused) <= v.next.Limit/8 && propsBytes(v.unused) <= v.next.MaxBytes/8 {
			low, queries = append(low, v), append(queries, v.next)
		}
	}
	answers := make([]Answer, len(queries))
	if err := from.Read(ctx, queries, answers); err != nil {
		return err
	}
	for i, v := range low {
		v.unused, v.ended = append(v.unused, v.next.inOrder(answers[i])...), !answers[i].More
		if !v.ended {
			v.next.Pass(v.unused[len(v.unused)-1])
			v.next.Limit, v.next.MaxBytes = min(2*v.next.Limit, FirstPage), min(2*v.next.MaxBytes, ScanBytes/16)
		}
	}
	return ctx.Err() // a cache does not look at it
}

func propsBytes(edges []list.Edge) (n int) {
	for _, e := range edges {
		n += len(e.Props)
	}
	return n
}

// takeMerged takes the edges that no unread one can come before.
func takeMerged(views []*view, compare func(a, b list.Edge) int) (page []list.Edge) {
	var horizon *list.Edge
	for _, v := range views {
		if !v.ended && (horizon == nil || compare(v.unused[len(v.unused)-1], *horizon) < 0) {
			horizon = &v.unused[len(v.unused)-1]
		}
	}
	for _, v := range views {
		for len(v.unused) > 0 && (horizon == nil || compare(v.unused[0], *horizon) <= 0) {
			page, v.unused = append(page, v.unused[0]), v.unused[1:]
		}
	}
	slices.SortFunc(page, compare)
	return slices.CompactFunc(page, func(a, b list.Edge) bool { return a.Place == b.Place }) // of an edge that changed its view
}
