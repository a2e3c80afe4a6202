package jobs

import (
	"context"

	"github.com/taograph/taograph/graph/types"
)

// tooSoonToForget reports whether a purge must commit the step before it takes an id out of the rankings, which would
// learn the id again from the step's deletes.
func (s *step) tooSoonToForget(set *types.Set) bool { return len(set.Ranked) > 0 && len(s.ops) > 0 }

// forgetInRankings takes out of them the members whose purge a step ends, and the job's own id if the step is the last.
func (r *Runner) forgetInRankings(ctx context.Context, set *types.Set, s *step, own string, members []string) error {
	s.ended = s.ended && !s.tooSoonToForget(set)
	ids := members
	if s.ended {
		ids = append(ids, own)
	}
	if len(ids) == 0 {
		return nil
	}
	return r.ranker.Forget(ctx, set, ids)
}
