package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

const maxFeedSources = 100_000

// Feed returns a page of a feed.
func Feed(ctx context.Context, env op.Env, call tao.AssocFeed, request *op.Body) (*op.Body, error) {
	if env.Strong { // a filter may have been dropped, and its columns with it
		if err := env.Schema.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	r := newReader(env)
	defer r.close(ctx)
	m := newMerge(r, "feed\x00"+call.From+"\x00"+call.Via+"\x00"+call.Type)
	defer m.close()
	m.origin.name = call.Type
	items := &m.origin.query
	var via lookup.Query
	var high, low op.Time
	limit, err := valid.Page(call.Limit)
	err = cmp.Or(err, high.Put("high", call.High), low.Put("low", call.Low), env.Schema.Use(ctx, func(set *types.Set) error {
		return cmp.Or(
			via.Set(set, lookup.Count, call.From, call.Via, "", ""),
			items.Set(set, lookup.Range, call.From, call.Type, string(call.Where), ""))
	}))
	if err == nil && call.Cursor != "" {
		m.after, m.afterFrom, err = op.OpenCursor(call.Cursor, m.scope)
	}
	if err != nil {
		return nil, err
	}
	items.High, items.Low = high.Or(list.NoHigh), low.Or(list.NoLow)
	via.Brief, items.Brief = true, true
	join := Join{call.Except, call.ToWhere, call.Include, call.Budget}
	how, err := join.plan(ctx, env.Schema, pageBudget)
	if err != nil {
		return nil, err
	}
	exceptVia, err := listsOf(ctx, env.Schema, "except_via", call.ExceptVia)
	if err != nil {
		return nil, err
	}
	if m.sources, err = r.feedSources(ctx, via, exceptVia); err != nil {
		return nil, err
	}
	page, err := fill(ctx, r, m, &how, limit, 0)
	if err != nil || !join.isEmpty() || len(exceptVia) > 0 {
		return page, err
	}
	return request.ReplyUnpacked(page)
}

// feedSources returns the ids in the list via that none of the other lists holds.
func (r *reader) feedSources(ctx context.Context, via lookup.Query, except []lookup.Query) ([]string, error) {
	lengths, err := r.lengths(ctx, append([]lookup.Query{via}, except...))
	if err != nil {
		return nil, err
	}
	length, excepted := lengths[0], sum(lengths[1:])
	if length > maxFeedSources {
		return nil, fault.TooLarge.Errorf("the list in via holds %d associations, past the limit of %d for a feed", length, maxFeedSources)
	}
	ids, err := r.distinctIDs(ctx, []lookup.Query{via}, length)
	if err != nil || excepted == 0 {
		return ids, err
	}
	if excepted < min(length, lookup.FirstPage) { // which are cheaper to read than to ask about each id
		dropped, err := r.distinctIDs(ctx, except, excepted)
		set := make(map[string]bool, len(dropped))
		for _, id := range dropped {
			set[id] = true
		}
		return slices.DeleteFunc(ids, func(id string) bool { return set[id] }), err
	}
	listed, err := r.inAny(ctx, except, ids)
	if err != nil {
		return nil, err
	}
	return without(ids, listed), nil
}
