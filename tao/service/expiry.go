package service

import (
	"context"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// unexpired returns a source without what has expired, by the latest schema in hand at each read.
func (e *engine) unexpired(source lookup.Source) lookup.Source {
	return lookup.Unexpired{Source: source, Schema: e.knownSchema, Clock: e.clock}
}

func (e *engine) knownSchema(ctx context.Context) (*types.View, error) {
	view := e.types.View()
	return view, view.Use(ctx, (*types.Set).Known)
}

// tryUnexpired is the same for Cache.Try. It changes the queries, and allocates nothing.
func (e *engine) tryUnexpired(set *types.Set, queries []lookup.Query, answers []lookup.Answer) bool {
	if !set.Expires() {
		return e.cache.Try(queries, answers)
	}
	now := e.clock.Now().UnixMicro()
	for i := range queries {
		queries[i].SkipExpired(set, now)
	}
	hit := e.cache.Try(queries, answers)
	for i := range answers {
		answers[i].DropExpired(set, now)
	}
	return hit
}
