package find

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/valid"
)

// Seek returns the entries in each span of one index, in a few batched reads. In a type with a ttl it also reads
// their vertices, to leave out those that have expired by now.
func Seek(ctx context.Context, set *types.Set, rows layout.Reader, now int64, vertexType, name string, spans []Span) ([][]Entry, error) {
	entries, err := seek(ctx, set, rows, vertexType, name, spans)
	if label, _ := set.Label(vertexType); err != nil || !label.Expires() {
		return entries, err
	}
	for i, s := range spans {
		limit, _ := valid.Page(s.Limit) // which seek has checked
		page := entries[i]
		entries[i] = nil
		for {
			live, err := unexpired(ctx, set, rows, now, page)
			if err != nil {
				return nil, err
			}
			entries[i] = append(entries[i], live[:min(len(live), limit-len(entries[i]))]...)
			if len(page) < limit || len(entries[i]) == limit {
				break
			}
			s.After = page[len(page)-1].Place
			more, err := seek(ctx, set, rows, vertexType, name, []Span{s})
			if err != nil {
				return nil, err
			}
			page = more[0]
		}
	}
	return entries, nil
}

func unexpired(ctx context.Context, set *types.Set, rows layout.Reader, now int64, entries []Entry) (live []Entry, _ error) {
	queries := make([]lookup.Query, len(entries))
	for i, e := range entries {
		queries[i] = lookup.Query{Kind: lookup.Vertex, ID: e.ID}
	}
	answers := make([]lookup.Answer, len(entries))
	err := lookup.Storage{Reader: rows}.Read(ctx, queries, answers)
	for i, e := range entries {
		if !set.VertexExpired(answers[i].Vertex, now) {
			live = append(live, e)
		}
	}
	return live, err
}
