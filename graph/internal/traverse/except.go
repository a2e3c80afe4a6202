package traverse

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// ExceptList drops the walkers on ids that a list leads to. It asks only about the walkers' ids, which
// their hops have paid for, so the list may be of any length.
func (t *Traverser) ExceptList(set *types.Set, from, edgeType string) (Stage, error) {
	var q lookup.Query
	err := q.Set(set, lookup.Get, from, edgeType, "", "")
	q.Limit, q.Brief = 1, true // one of parallel edges will do
	return func(ctx context.Context, walkers []*walker) ([]*walker, error) {
		ids, _ := distinct(walkers)
		listed := map[string]bool{}
		for q.Peers = range slices.Chunk(ids, hopLists) {
			answers, err := t.walk.read(ctx, []lookup.Query{q})
			if err != nil {
				return nil, err
			}
			for e := range answers[0].Edges.All() {
				id, _ := list.SplitPeer(e.Peer)
				listed[strings.Clone(id)] = true
			}
		}
		return keep(func(w *walker) bool { return !listed[w.id] })(ctx, walkers)
	}, err
}
