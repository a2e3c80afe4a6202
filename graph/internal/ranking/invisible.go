package ranking

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// addInvisible notes the ids in an answer whose lists a job has yet to empty: those that are hidden or being deleted, and those
// whose vertices have expired.
func (r *Ranker) addInvisible(ctx context.Context, set *types.Set, a *Answer, invisible map[string]bool) error {
	expiring := slices.ContainsFunc(set.Labels, func(l types.Label) bool { return l.Expires() })
	for entries := range slices.Chunk(a.Top, layout.BatchRows) {
		var queries []kcv.Query
		for _, e := range entries {
			if set.Marks > 0 {
				queries = append(queries, kcv.Query{Row: engine.MarksRow, Slice: kcv.Column(e.ID)})
			}
		}
		for _, e := range entries {
			if expiring {
				queries = append(queries, layout.HeaderOf(layout.Row(e.ID, layout.VertexRow)))
			}
		}
		results, err := r.parts.First.DB.Read(ctx, queries...)
		if err != nil {
			return err
		}
		for i, result := range results {
			gone := slices.ContainsFunc(result.Entries, func(mark kcv.Entry) bool { return engine.DecodeMark(mark.Value).Kind >= engine.Hidden })
			if queries[i].Row != engine.MarksRow {
				v, err := layout.DecodeVertex(queries[i].Key, result.Header.Data)
				if err != nil {
					return err
				}
				gone = set.VertexExpired(v, a.AsOf.UnixMicro())
			}
			if gone {
				invisible[entries[i%len(entries)].ID] = true
			}
		}
	}
	return nil
}
