// Package jobs does the work that is too large for one commit: deleting, hiding and purging ids, building
// and dropping indexes, upgrading an older format, and sweeping out what has expired.
//
// A job is some passes over stored cells, taken in steps. Each step commits with the job's progress, and
// only if the job is still as it was read. So any number of processes may run it, and any may die.
package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Lifetime is how long a job is listed after its end.
const Lifetime = 7 * 24 * time.Hour

func (r *Runner) read(ctx context.Context, columns ...kcv.Slice) (jobs []engine.Job, err error) {
	queries := make([]kcv.Query, len(columns))
	for i, s := range columns {
		queries[i] = kcv.Query{Row: engine.JobsRow, Slice: s}
	}
	results, err := types.ReadWhole(ctx, r.parts.First.DB, queries...)
	for _, result := range results {
		for _, e := range result.Entries {
			j, err := engine.DecodeJob(e.Value)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

// Get returns one job.
func (r *Runner) Get(ctx context.Context, id string) (engine.Job, error) {
	var jobs []engine.Job
	var err error
	if len(id) < 100 {
		jobs, err = r.read(ctx, kcv.Column(engine.RunningPrefix+id), kcv.Column(engine.EndedPrefix+id))
	}
	if len(jobs) == 0 {
		return engine.Job{}, cmp.Or(err, fault.NotFound.Errorf("there is no job %s: see taograph job list", fault.Quote(id)))
	}
	return jobs[0], nil
}

// List returns, newest first, the running jobs and the last 1,000 that ended.
func (r *Runner) List(ctx context.Context) ([]engine.Job, error) {
	jobs, err := r.read(ctx, kcv.Slice{End: engine.EndedPrefix}, kcv.Slice{Start: engine.EndedPrefix, Limit: 1000, Reverse: true})
	slices.SortFunc(jobs, func(a, b engine.Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs, err
}

// Running returns the oldest of the running jobs.
func (r *Runner) Running(ctx context.Context) ([]engine.Job, error) {
	return r.read(ctx, kcv.Slice{End: engine.EndedPrefix, Limit: 100})
}

// Wait returns a job once it has ended, in whichever state.
func (r *Runner) Wait(ctx context.Context, id string) (engine.Job, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		j, err := r.Get(ctx, id)
		if err != nil || j.State != engine.JobRunning {
			return j, err
		}
		r.Wake()
		if !backoff.Sleep(ctx, pause) {
			return j, ctx.Err()
		}
	}
}

// awaitEach reports the job that next names, until that names none. If a job has stopped advancing it takes a step
// itself, and fails as that does: a full disk, for one, cannot be noted in the job's record.
func (r *Runner) awaitEach(ctx context.Context, report func(engine.Job), next func(*types.Set) string) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		set, err := r.parts.First.Schema.Reload(ctx)
		if err != nil || next(set) == "" {
			return err
		}
		j, err := r.Get(ctx, next(set))
		if err != nil {
			return err
		}
		report(j)
		if j.Reason != "" || r.parts.Clock.Since(j.Updated) > lease {
			if err := r.stepUnlessMoved(ctx, j); err != nil {
				return err
			}
		}
		r.Wake()
		if !backoff.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// Cancel returns the Op that stops a running job, and starts one that undoes its work.
func Cancel(id string) engine.Op {
	const reason = "it was cancelled"
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		switch j := d.RunningJob(id); j.Kind {
		case "":
			return engine.Effect{}, fault.Conflict.Errorf("the job %s has ended already", id)
		case engine.BuildIndexJob:
			return engine.Effect{Job: d.DropIndex(j.Index, j.Target, engine.JobCancelled, reason)}, nil
		case engine.CheckPropertiesJob:
			d.EndPropertyCheck(id, engine.JobCancelled, reason)
			return engine.Effect{}, nil
		case engine.LoadJob:
			return abandon(id, reason).Run(d)
		case engine.HideJob, engine.UnhideJob:
			d.EndJob(id, engine.JobCancelled, reason)
			return d.SetHidden(j.Target, j.Kind == engine.UnhideJob)
		case engine.UpgradeJob:
			return engine.Effect{}, fault.Conflict.Errorf("the job %s cannot be cancelled: an upgrade has no way back but a backup", id)
		default:
			return engine.Effect{}, fault.Conflict.Errorf("the job %s cannot be cancelled: what it has deleted cannot be brought back", id)
		}
	})
}
