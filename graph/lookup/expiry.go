package lookup

import (
	"context"
	"slices"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
)

// SkipExpired raises q's lower bound past the edges that have expired by now.
func (q *Query) SkipExpired(set *types.Set, now int64) {
	if cutoff := set.ListCutoff(q.List, now); cutoff != types.NoCutoff {
		q.Low = max(q.Low, cutoff+1)
	}
}

// DropExpired takes from a the vertex that has expired by now.
func (a *Answer) DropExpired(set *types.Set, now int64) {
	if set.VertexExpired(a.Vertex, now) {
		a.Vertex = layout.Vertex{}
	}
}

// Unexpired is a Source without what has expired. Storage and caches hold that until a job has deleted it.
type Unexpired struct {
	Source Source
	Schema func(context.Context) (*types.View, error)
	Clock  clockwork.Clock
}

// Read implements Source.
func (u Unexpired) Read(ctx context.Context, queries []Query, answers []Answer) error {
	view, err := u.Schema(ctx)
	if err != nil {
		return err
	}
	set := view.Set
	if !set.Expires() {
		return u.Source.Read(ctx, queries, answers)
	}
	now := u.Clock.Now().UnixMicro()
	queries = slices.Clone(queries)
	for i := range queries {
		queries[i].SkipExpired(set, now)
	}
	err = u.Source.Read(ctx, queries, answers)
	for i := range queries {
		answers[i].DropExpired(set, now)
	}
	return err
}
