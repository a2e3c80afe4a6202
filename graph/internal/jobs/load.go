package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// LoadLease is how long a load may go without a part before its caller is taken for dead.
const LoadLease = 10 * time.Minute

func underWay(l types.BulkLoad) bool { return l.Abandoned == "" }

// loading reports whether a job must wait for the caller of a load. A load's job has steps to take only once that is
// abandoned.
func (r *Runner) loading(ctx context.Context, j engine.Job) bool {
	if j.Kind != engine.LoadJob && j.Kind != engine.DropTypeJob {
		return false
	}
	set, err := r.parts.First.Schema.Reload(ctx)
	if err != nil {
		return true
	}
	// Removing rows moves the epoch, which would keep turning back the parts of a load.
	if j.Kind == engine.DropTypeJob || set.LoadOf(j.ID).Abandoned != "" {
		return slices.ContainsFunc(set.Loads, underWay)
	}
	lastPart, err := r.lastPart(ctx, j)
	return err != nil || min(r.parts.Clock.Since(j.Updated), r.parts.Clock.Since(lastPart)) < LoadLease
}

// lastPart returns when a load last stored a part, or the zero time.
func (r *Runner) lastPart(ctx context.Context, j engine.Job) (last time.Time, _ error) {
	for part := range int64(engine.PartsAtOnce) {
		results, err := r.parts.First.DB.Read(ctx, layout.HeaderOf(engine.TallyRow(j.Type, part)))
		if err != nil {
			return last, err
		}
		tally, _ := engine.DecodeTally(results[0].Header.Data) // one that is damaged holds no lease
		if at := time.UnixMicro(tally.Updated); results[0].Header.Data != "" && at.After(last) {
			last = at
		}
	}
	return last, nil
}

// planUnload returns the Ops of a load's step if that needs no pass: it abandons the load, or ends one that stored nothing.
func (r *Runner) planUnload(ctx context.Context, j engine.Job, set *types.Set) ([]engine.Op, error) {
	if set.LoadOf(j.ID).Abandoned == "" {
		return []engine.Op{abandon(j.ID, "its caller stopped sending")}, nil
	}
	if last, err := r.lastPart(ctx, j); err != nil || !last.IsZero() {
		return nil, err
	}
	return []engine.Op{do(func(d *engine.Draft) { finishUnload(d, j) })}, nil
}

// stepAbandonedLoad takes a step of the removal of an abandoned load, if there is one. A purge ends only once there
// is none, since any of their lists may name its id.
func (r *Runner) stepAbandonedLoad(ctx context.Context, set *types.Set) (none bool, _ error) {
	i := slices.IndexFunc(set.Loads, func(l types.BulkLoad) bool { return !underWay(l) })
	if i < 0 {
		return true, nil
	}
	j, err := r.Get(ctx, set.Loads[i].Job)
	if err != nil {
		return false, err
	}
	return false, r.stepUnlessMoved(ctx, j)
}

// AwaitAbandonedLoads returns once their lists are removed, or a load that is under way holds that up.
func (r *Runner) AwaitAbandonedLoads(ctx context.Context, report func(engine.Job)) error {
	return r.awaitEach(ctx, report, func(set *types.Set) string {
		if len(set.Loads) == 0 || slices.ContainsFunc(set.Loads, underWay) {
			return ""
		}
		return set.Loads[0].Job
	})
}

// abandon returns the Op that gives up the load of a job.
func abandon(job, reason string) engine.Op {
	return do(func(d *engine.Draft) { d.AbandonLoads(reason, func(l types.BulkLoad) bool { return l.Job == job }) })
}

// unloadPhases remove the lists of an abandoned load: their columns, and then their headers.
func unloadPhases(j engine.Job) []phase {
	staged := func(c kcv.Cell) bool {
		_, code, _ := layout.SplitKey(c.Key)
		return code.Type() == j.Type
	}
	columns := deleting(layout.EdgeStore, "", "", func(c kcv.Cell) bool { return c.Column != "" && staged(c) })
	headers := phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if !staged(c) {
			return nil, nil
		}
		return []engine.Op{do(func(d *engine.Draft) { d.EraseStaged(c.Key) })}, nil
	}}
	return []phase{columns, headers}
}

// finishUnload ends the job of an abandoned load.
func finishUnload(d *engine.Draft, j engine.Job) {
	load := d.Schema.LoadOf(j.ID)
	d.EndJob(j.ID, engine.JobCancelled, load.Abandoned)
	d.EndLoad(load, false)
}
