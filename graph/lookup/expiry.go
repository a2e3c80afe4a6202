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

// DropExpired takes from a the vertex that has expired by now, or whose type has been dropped.
func (a *Answer) DropExpired(set *types.Set, now int64) {
	if set.VertexExpired(a.Vertex, now) || set.Gone(a.Vertex.Label) {
		a.Vertex = layout.Vertex{}
	}
}

// Unexpired is a Source without what has expired, or the vertices of dropped types. Storage and caches hold those until
// a job has deleted them.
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
	var now int64
	if set.Expires() {
		now = u.Clock.Now().UnixMicro()
		queries = skipExpired(set, now, queries)
	}
	err = u.Source.Read(ctx, queries, answers)
	for i := range queries {
		answers[i].DropExpired(set, now)
	}
	return err
}

// skipExpired leaves the caller's queries as they are. It copies them only if any is of a list that expires.
func skipExpired(set *types.Set, now int64, queries []Query) []Query {
	copied := false
	for i := range queries {
		if set.ListCutoff(queries[i].List, now) == types.NoCutoff {
			continue
		}
		if !copied {
			queries = slices.Clone(queries)
			copied = true
		}
		queries[i].SkipExpired(set, now)
	}
	return queries
}

// Holds implements Cache.
func (u Unexpired) Holds(queries []Query) bool { return Cached(u.Source, queries) }
