package engine

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A write starts and ends background work in its own commit, so the records of that work are here.
// The package jobs does the work.

// The kinds of Job.
const (
	DeleteJob          = "delete"
	HideJob            = "hide"
	UnhideJob          = "unhide"
	PurgeJob           = "purge"
	BuildIndexJob      = "build_index"
	CleanIndexJob      = "clean_index"
	UpgradeJob         = "upgrade"
	LoadJob            = "load"
	ExpireJob          = "expire"
	CapJob             = "cap"
	DeleteRangeJob     = "delete_range"
	DropTypeJob        = "drop_type"
	CheckPropertiesJob = "check_properties"
)

// The states of a Job.
const (
	JobRunning   = "running"
	JobDone      = "done"
	JobFailed    = "failed"
	JobCancelled = "cancelled"
)

// Job is the stored record of a job.
type Job struct {
	ID      string     `json:"id"`
	Kind    string     `json:"kind"`
	Target  string     `json:"target"`
	State   string     `json:"state"`
	Scanned int64      `json:"scanned"`
	Changed int64      `json:"changed"`
	Reason  string     `json:"reason"`
	Created time.Time  `json:"created"`
	Updated time.Time  `json:"updated"`
	Type    uint32     `json:"type,omitzero"` // and Index, for a job on an index
	Index   uint32     `json:"index,omitzero"`
	Load    *LoadState `json:"load,omitzero"`  // until it has ended. Type is then the number of its lists
	Range   *EdgeRange `json:"range,omitzero"` // of the Type, for a job that deletes one
	// Unlisted is set on a job on a vertex type that began before the upgrade had listed each type's vertices.
	Unlisted bool `json:"unlisted,omitzero"`
	// Rechecks is how far RecheckRow had got when a check of properties began its pass.
	Rechecks uint64 `json:"rechecks,omitzero"`
	// Cause is event.Expired if an expiry started it.
	Cause event.Cause `json:"cause,omitzero"`
	Progress
	// Cascade is set, until it has ended, for a job on an id that may own others.
	Cascade *CascadeProgress `json:"cascade,omitzero"`
	// Runner took the last step. Others leave the job alone while that is recent, but only to save
	// work: each step commits only if the job is still as it was read.
	Runner uint64 `json:"runner,omitzero"`

	stored string
}

// ErrJobMoved is for a step that came too late, and did nothing.
var ErrJobMoved = fault.Conflict.Errorf("the job or the schema changed during that step")

// Progress is where the next step of some passes starts.
type Progress struct {
	Phase  int    `json:"phase,omitzero"`
	Key    []byte `json:"key,omitempty"`
	Column []byte `json:"column,omitempty"`
}

// JobsRow has a column for each job: its id, behind one prefix while it runs and another after.
var JobsRow = kcv.Row{Store: layout.SystemRows, Key: "jobs"}

// The prefixes of the columns of JobsRow.
const (
	RunningPrefix = "a"
	EndedPrefix   = "b"
)

// DecodeJob reads a column of JobsRow.
func DecodeJob(stored string) (j Job, err error) {
	if json.Unmarshal([]byte(stored), &j) != nil {
		return j, fault.Corrupt.Errorf("the record of a job is damaged")
	}
	j.stored = stored
	return j, nil
}

// SaveJob stores a job's record.
func (d *Draft) SaveJob(j Job) {
	row := d.Row(JobsRow)
	prefix := RunningPrefix
	if j.State != JobRunning {
		row.Delete(RunningPrefix + j.ID)
		prefix = EndedPrefix
		j.Key, j.Column, j.Load = nil, nil, nil
		j.Cascade = nil
		if j.Kind == DeleteRangeJob {
			d.countRangeJobs(j.Type, -1)
		}
	}
	j.Updated = d.time()
	data, err := json.Marshal(j)
	d.fail(err)
	row.Put(prefix+j.ID, string(data))
}

// StartJob stores a new job.
func (d *Draft) StartJob(j Job) (id string) {
	j.ID = NewID()
	j.State = JobRunning
	if d.cause == event.Expired {
		j.Cause = d.cause
	}
	j.Created = d.time()
	d.SaveJob(j)
	return j.ID
}

// RunningJob returns the zero Job if that one is not running.
func (d *Draft) RunningJob(id string) Job {
	stored, ok := d.Row(JobsRow).Get(RunningPrefix + id)
	if !ok {
		return Job{}
	}
	j, err := DecodeJob(stored)
	d.fail(err)
	return j
}

// JobUnchanged reports whether a job is still stored as it was when j was decoded.
func (d *Draft) JobUnchanged(j Job) bool { return d.RunningJob(j.ID).stored == j.stored }

// EndJob does nothing to a job that is not running.
func (d *Draft) EndJob(id, state, reason string) {
	if id == "" {
		return
	}
	if j := d.RunningJob(id); j.ID != "" {
		j.State, j.Reason = state, reason
		d.SaveJob(j)
	}
}

// DropIndex removes an index from the schema, and ends its build, if it has one, in that state. It
// returns the job that cleans up.
func (d *Draft) DropIndex(id uint32, name, state, reason string) (cleanup string) {
	next := d.NextSchema().Clone()
	for indexes, owner := range next.IndexLists() {
		if i := slices.IndexFunc(*indexes, func(x types.Index) bool { return x.ID == id }); i >= 0 {
			d.EndJob((*indexes)[i].Job, state, reason)
			*indexes = slices.Delete(*indexes, i, i+1)
			d.SetSchema(next)
			return d.StartJob(Job{Kind: CleanIndexJob, Target: name, Type: owner, Index: id})
		}
	}
	return ""
}

// SweepInterval is the time from the end of one sweep to the start of the next.
const SweepInterval = 6 * time.Hour

// SweepRow holds a Sweep, as JSON in its header.
var SweepRow = kcv.Row{Store: layout.SystemRows, Key: "sweep"}

// Sweep is the stored state of the sweep.
type Sweep struct {
	// Due is when the next sweep starts or, during one, when another process may take it over.
	Due time.Time `json:"due"`
	// Database is 0 for the main pass, and then counts through the further databases.
	Database int `json:"database,omitzero"`
	Progress
}

// SaveSweep stores the state of the sweep, and returns it as it is stored.
func (d *Draft) SaveSweep(s Sweep, dueIn time.Duration) (stored string) {
	s.Due = d.time().Add(dueIn)
	data, err := json.Marshal(s)
	d.fail(err)
	d.Row(SweepRow).SetData(string(data))
	return string(data)
}
