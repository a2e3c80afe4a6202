package graph

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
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
	// Kind is "delete", "hide", "unhide" or "purge", whose Target is an id, or "build_index" or
	// "clean_index", whose Target is TYPE.INDEX.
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

const (
	buildIndex = "build_index"
	cleanIndex = "clean_index"
)

// job is a Job as it is stored.
type job struct {
	Job
	Type  uint32 `json:"type,omitzero"` // and Index, for a job on an index
	Index uint32 `json:"index,omitzero"`
	progress
	// Runner took the last step. Others leave the job alone while that is recent, but only to save
	// work: each step commits only if the job is still as it was read.
	Runner uint64 `json:"runner,omitzero"`

	stored string
	shrunk int // how often its step has been halved to fit a commit
}

// progress is where the next step of some passes starts.
type progress struct {
	Phase  int    `json:"phase,omitzero"`
	Key    []byte `json:"key,omitempty"`
	Column []byte `json:"column,omitempty"`
}

// jobsRow has a column for each job: its id, behind one prefix while it runs and another after.
var jobsRow = kcv.Row{Store: layout.SystemRows, Key: "jobs"}

const (
	runningPrefix = "a"
	endedPrefix   = "b"
	// jobLifetime is how long a job is listed after its end.
	jobLifetime = 7 * 24 * time.Hour
)

func decodeJob(stored string) (j job, err error) {
	if json.Unmarshal([]byte(stored), &j) != nil {
		return j, fault.Corrupt.Errorf("the record of a job is damaged")
	}
	j.stored = stored
	return j, nil
}

func (d *draft) saveJob(j job) {
	row, prefix := d.row(jobsRow), runningPrefix
	if j.State != JobRunning {
		d.drop(row, runningPrefix+j.ID)
		prefix, j.Key, j.Column = endedPrefix, nil, nil
	}
	j.Updated = time.UnixMicro(d.now).UTC()
	data, err := json.Marshal(j)
	d.damaged(err)
	d.put(row, prefix+j.ID, string(data))
}

func (d *draft) startJob(j job) (id string) {
	j.ID, j.State, j.Created = NewID(), JobRunning, time.UnixMicro(d.now).UTC()
	d.saveJob(j)
	return j.ID
}

// runningJob returns the zero job if that one is not running.
func (d *draft) runningJob(id string) (j job) {
	if c := d.get(d.row(jobsRow), runningPrefix+id); c.present {
		var err error
		j, err = decodeJob(c.value)
		d.damaged(err)
	}
	return j
}

// endJob does nothing to a job that is not running.
func (d *draft) endJob(id string, state JobState, reason string) {
	if id == "" {
		return
	}
	if j := d.runningJob(id); j.ID != "" {
		j.State, j.Reason = state, reason
		d.saveJob(j)
	}
}

func (g *Graph) readJobs(ctx context.Context, slices ...kcv.Slice) (jobs []job, err error) {
	queries := make([]kcv.Query, len(slices))
	for i, s := range slices {
		queries[i] = kcv.Query{Row: jobsRow, Slice: s}
	}
	results, err := types.ReadWhole(ctx, g.db, queries...)
	for _, r := range results {
		for _, e := range r.Entries {
			j, err := decodeJob(e.Value)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

func (g *Graph) readJob(ctx context.Context, id string) (job, error) {
	var jobs []job
	var err error
	if len(id) < 100 {
		jobs, err = g.readJobs(ctx, kcv.Column(runningPrefix+id), kcv.Column(endedPrefix+id))
	}
	if len(jobs) == 0 {
		return job{}, cmp.Or(err, fault.NotFound.Errorf("there is no job %s: see taograph job list", fault.Quote(id)))
	}
	return jobs[0], nil
}

// Jobs returns, newest first, the running jobs and the last 1,000 that ended within a week.
func (g *Graph) Jobs(ctx context.Context) ([]Job, error) {
	jobs, err := g.readJobs(ctx, kcv.Slice{End: endedPrefix}, kcv.Slice{Start: endedPrefix, Limit: 1000, Reverse: true})
	list := make([]Job, len(jobs))
	for i, j := range jobs {
		list[i] = j.Job
	}
	slices.SortFunc(list, func(a, b Job) int { return cmp.Compare(b.ID, a.ID) })
	return list, err
}

// WaitJob returns a job once it has ended, in whichever state.
func (g *Graph) WaitJob(ctx context.Context, id string) (Job, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		j, err := g.readJob(ctx, id)
		if err != nil || j.State != JobRunning {
			return j.Job, err
		}
		g.runner.kick()
		if !backoff.Sleep(ctx, pause) {
			return j.Job, ctx.Err()
		}
	}
}

// CancelJob stops a running job, and starts one that undoes its work: a build drops its index, a
// hide unhides and an unhide hides. What a job deletes cannot be brought back, so those kinds
// cannot be cancelled.
func (g *Graph) CancelJob(ctx context.Context, id string) (Job, error) {
	if _, err := g.readJob(ctx, id); err != nil {
		return Job{}, err
	}
	const reason = "it was cancelled"
	err := g.Write(ctx, internal(func(d *draft) (Effect, error) {
		switch j := d.runningJob(id); j.Kind {
		case "":
			return Effect{}, fault.Conflict.Errorf("the job %s has ended already", id)
		case buildIndex:
			return Effect{Job: d.dropIndex(j.Index, j.Target, JobCancelled, reason)}, nil
		case markJobs[hidden], markJobs[unhiding]:
			d.endJob(id, JobCancelled, reason)
			return d.setHidden(j.Target, j.Kind == markJobs[unhiding])
		default:
			return Effect{}, fault.Conflict.Errorf("the job %s cannot be cancelled: what it has deleted cannot be brought back", id)
		}
	})).Err
	if err != nil {
		return Job{}, err
	}
	j, err := g.readJob(ctx, id)
	return j.Job, err
}
