package graph

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
)

// JobState is how a job stands.
type JobState string

// The states of a job. All but JobRunning are final.
const (
	JobRunning   JobState = "running"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Job is work too large for one commit. It is stored with its progress, and any process that has
// the graph open carries it on.
type Job struct {
	ID string `json:"id"`
	// Kind is "delete", "hide", "unhide", "purge" or "delete_range", whose Target is an id; "build_index" or
	// "clean_index", whose Target is TYPE.INDEX; "load", "cap", "expire", "check_properties" or "drop_type", whose Target
	// is a type; or "upgrade", which has none.
	Kind   string   `json:"kind"`
	Target string   `json:"target"`
	State  JobState `json:"state"`
	// Scanned counts the stored cells that it has looked at, and Changed what it did about them.
	Scanned int64 `json:"scanned"`
	Changed int64 `json:"changed"`
	// Reason says why it failed or was cancelled, or what is holding it up.
	Reason  string    `json:"reason"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

func jobOf(j engine.Job) Job {
	return Job{j.ID, j.Kind, j.Target, JobState(j.State), j.Scanned, j.Changed, j.Reason, j.Created, j.Updated}
}

// Jobs returns, newest first, the running jobs and the last 1,000 that ended within a week.
func (g *Graph) Jobs(ctx context.Context) ([]Job, error) {
	stored, err := g.runner.List(ctx)
	all := make([]Job, len(stored))
	for i, j := range stored {
		all[i] = jobOf(j)
	}
	return all, err
}

// WaitJob returns a job once it has ended, in whichever state.
func (g *Graph) WaitJob(ctx context.Context, id string) (Job, error) {
	j, err := g.runner.Wait(ctx, id)
	return jobOf(j), err
}

// CancelJob stops a running job, and starts one that undoes its work: a build drops its index, a check
// puts the earlier properties back, a hide unhides and an unhide hides. What a job deletes cannot be brought back, so those kinds
// cannot be cancelled. Nor can an upgrade.
func (g *Graph) CancelJob(ctx context.Context, id string) (Job, error) {
	if _, err := g.runner.Get(ctx, id); err != nil {
		return Job{}, err
	}
	if err := g.commitOwn(ctx, jobs.Cancel(id)); err != nil {
		return Job{}, err
	}
	g.runner.Wake()
	j, err := g.runner.Get(ctx, id)
	return jobOf(j), err
}
