package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

const (
	maxFeedSources = 100_000
	// The lists are read in chunks within these bounds, to bound the memory in use.
	feedChunkLists = 256
	feedChunkEdges = 32768
)

type feedItem struct {
	from string
	list.Edge
}

func (a feedItem) compare(b feedItem) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.from, b.from), cmp.Compare(a.Peer, b.Peer))
}

// Feed returns a page of a feed. It keeps only the best page so far. Once that is full, it asks later
// lists for nothing older.
func Feed(ctx context.Context, env op.Env, call tao.AssocFeed) (reply tao.Result, err error) {
	if env.Strong { // a filter may have been dropped, and its columns with it
		if err := env.Schema.Refresh(ctx); err != nil {
			return reply, err
		}
	}
	source := env.Source
	var via, items lookup.Query
	var high, low op.Time
	limit, err := valid.Page(call.Limit)
	err = cmp.Or(err, high.Put("high", call.High), low.Put("low", call.Low), env.Schema.Use(ctx, func(set *types.Set) error {
		return cmp.Or(
			via.Set(set, lookup.Count, call.From, call.Via, "", ""),
			items.Set(set, lookup.Range, call.From, call.Type, string(call.Where), ""))
	}))
	var last feedItem
	scope := "feed\x00" + call.From + "\x00" + call.Via + "\x00" + call.Type
	if err == nil && call.Cursor != "" {
		last.Place, last.from, err = op.OpenCursor(call.Cursor, scope)
	}
	if err != nil {
		return reply, err
	}
	items.High, items.Low, items.Limit = high.Or(list.NoHigh), low.Or(list.NoLow), limit+1
	via.Brief, items.Brief = true, true
	sources, err := feedSources(ctx, source, via)
	if err != nil {
		return reply, err
	}
	var best []feedItem
	for chunk := range slices.Chunk(sources, min(feedChunkLists, 1+feedChunkEdges/limit)) {
		queries, answers := make([]lookup.Query, len(chunk)), make([]lookup.Answer, len(chunk))
		for i, id := range chunk {
			queries[i] = last.resume(items, id)
		}
		if err := cmp.Or(ctx.Err(), source.Read(ctx, queries, answers)); err != nil {
			return reply, err
		}
		for i, a := range answers {
			for e := range a.Edges.All() {
				best = append(best, feedItem{chunk[i], e})
			}
		}
		slices.SortFunc(best, feedItem.compare)
		if len(best) > limit {
			best, items.Low = best[:limit+1], best[limit].Time
		}
	}
	if len(best) > limit {
		best = best[:limit]
		reply.NextCursor = op.SealCursor(best[limit-1].Place, best[limit-1].from, scope)
	}
	edges := make([]chosen, len(best))
	for i, item := range best {
		edges[i] = chosen{item.Edge, &items, item.from, call.Type}
	}
	reply.Assocs, err = assocsOf(ctx, source, edges)
	return reply, err
}

// resume returns the query for what one id's list holds past the last item of the page before.
func (last feedItem) resume(q lookup.Query, id string) lookup.Query {
	q.ID = id
	switch {
	case last.from == "":
	case id < last.from:
		q.High = min(q.High, last.Time-1)
	case id > last.from:
		q.High = min(q.High, last.Time)
	default:
		q.After = last.Place
	}
	return q
}

func feedSources(ctx context.Context, source lookup.Source, via lookup.Query) (ids []string, err error) {
	length, err := lookup.One(ctx, source, via)
	if err != nil {
		return nil, err
	}
	if length.Count > maxFeedSources {
		return nil, fault.TooLarge.Errorf("the list in via holds %d associations, past the limit of %d for a feed",
			length.Count, maxFeedSources)
	}
	via.Limit = 1000
	for page, err := range lookup.Pages(ctx, source, via) {
		if err != nil {
			return nil, err
		}
		for _, e := range page {
			id, _ := list.SplitPeer(e.Peer)
			ids = append(ids, strings.Clone(id)) // or it would keep its page in memory
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
