package engine

import (
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// MarksRow has a column for each id that is hidden, or that a job is at work on. A mark is set
// before the job starts and refuses new edges, so the job's one pass misses none.
var MarksRow = kcv.Row{Store: layout.SystemRows, Key: "marks"}

// MarkKind is stored. Where the two ends of an edge differ, the higher one decides.
type MarkKind byte

// The kinds of Mark.
const (
	Unmarked MarkKind = iota
	Unhiding
	Hidden
	Deleting
	Purging
)

var markJobs = [...]string{Unhiding: UnhideJob, Hidden: HideJob, Deleting: DeleteJob, Purging: PurgeJob}

// markCauses has why an edge moves, by the mark that decides where it belongs.
var markCauses = [...]event.Cause{
	Unmarked: event.Unhide, Unhiding: event.Unhide, Hidden: event.Hide, Deleting: event.Delete, Purging: event.Purge,
}

// Mark is that of an id.
type Mark struct {
	Kind MarkKind
	Job  string // that it was set for, which may have ended
}

// DecodeMark reads a column of MarksRow.
func DecodeMark(stored string) Mark {
	if stored == "" {
		return Mark{}
	}
	return Mark{MarkKind(stored[0]), stored[1:]}
}

// Refuse returns the error for a write to an id with this mark, nil if there is no mark.
func (m Mark) Refuse(id string) error {
	switch m.Kind {
	case Unmarked:
		return nil
	case Hidden:
		return fault.Conflict.Errorf("%s is hidden: unhide it first", fault.Quote(id))
	}
	return fault.Conflict.Errorf("a job is at work on %s: taograph job wait %s", fault.Quote(id), m.Job)
}

// anyMarks reports whether any id may be marked, or any edge parked.
func (d *Draft) anyMarks() bool { return d.Schema.Marks > 0 || d.next != nil }

// Mark returns the mark of an id. It takes no lock.
func (d *Draft) Mark(id string) Mark {
	if d.next != nil && d.rows[MarksRow] != nil {
		if c, written := d.rows[MarksRow].cells[id]; written {
			return DecodeMark(c.value)
		}
	}
	if d.Schema.Marks == 0 {
		return Mark{}
	}
	return d.reads.mark(id)
}

// EdgeMark returns the kind of mark that decides where an edge belongs.
func (d *Draft) EdgeMark(id EdgeID) MarkKind { return max(d.Mark(id.From).Kind, d.Mark(id.To).Kind) }

// SetMark replaces an id's mark, and with it the job. It returns the new job, if there is one.
func (d *Draft) SetMark(id string, kind MarkKind) (jobID string) {
	old := d.Mark(id)
	if old.Kind == Unmarked && kind == Unmarked {
		return ""
	}
	d.abandonLoadsOf(id, func(*types.Edge) bool { return kind != Unmarked })
	next := d.NextSchema()
	if old.Kind != Unmarked {
		d.EndJob(old.Job, JobCancelled, "a later call on the same id took over")
		next.Marks--
	}
	if kind == Unmarked {
		d.Row(MarksRow).Delete(id)
	} else {
		jobID = d.StartJob(Job{Kind: markJobs[kind], Target: id})
		d.Row(MarksRow).Put(id, string(rune(kind))+jobID)
		next.Marks++
	}
	d.SetSchema(next)
	return jobID
}

// EdgesInOneCommit is the most edges that a delete takes along without a job.
const EdgesInOneCommit = 256

// DeleteVertex deletes the vertex of an id, if it has one, and the edges in its lists, or starts the job that does.
func (d *Draft) DeleteVertex(id string) (Effect, error) {
	v := d.Vertex(id)
	if m := d.Mark(id); m.Kind >= Deleting {
		return Effect{Job: m.Job}, nil
	}
	effect := Effect{Deleted: v.Label != 0}
	d.Because(event.Delete, func() {
		if d.DeleteEdgesOf(id, v.Label, EdgesInOneCommit) {
			d.SetMark(id, Unmarked)
		} else {
			effect.Job = d.startDelete(id)
		}
	})
	return effect, d.SetVertex(id, layout.Vertex{})
}

// startDelete marks an id for a job to delete its edges, and returns the job.
func (d *Draft) startDelete(id string) (jobID string) {
	if d.transaction.Catalog && d.transaction.Purges && !valid.CatalogID(id) { // so that its edges' properties stay out of the log
		return d.SetMark(id, Purging)
	}
	return d.SetMark(id, Deleting)
}

// SetHidden hides or unhides an id, and starts the job that moves its edges.
func (d *Draft) SetHidden(id string, hide bool) (Effect, error) {
	r, v := d.vertex(id)
	m := d.Mark(id)
	want, change := Unhiding, event.VertexUnhidden
	if hide {
		if err := d.CheckMarkable(id, v); err != nil {
			return Effect{}, err
		}
		want, change = Hidden, event.VertexHidden
	}
	switch {
	case m.Kind >= Deleting:
		return Effect{}, m.Refuse(id)
	case m.Kind == want, m.Kind == Unmarked && !hide:
		return Effect{Job: m.Job}, nil
	}
	v.Hidden = hide
	r.SetData(v.Encode())
	d.Emit(event.Event{Kind: change, ID: id, Type: v.Label})
	return Effect{Job: d.SetMark(id, want)}, nil
}

// ApplyMarks puts an edge where the marks of its ends say that it belongs: in its lists, in the parked
// ones, or nowhere. It is all that the jobs on ids do to edges, so those of its two ends can run in any order.
func (d *Draft) ApplyMarks(id EdgeID) {
	live, parked := d.Edge(id), d.Edge(id.Park())
	live.expire()
	parked.expire()
	edge := live.now
	if !edge.Exists() {
		edge = parked.now
	}
	var visible, waiting list.Edge
	kind := d.EdgeMark(id)
	switch kind {
	case Unmarked, Unhiding:
		visible = edge
	case Hidden:
		waiting = edge
	}
	d.Because(markCauses[kind], func() {
		live.Set(visible)
		parked.Set(waiting)
	})
}

// TargetOfCopy returns where a write with AsOf is to put an edge. It returns nil while a job takes an
// end's edges away, since that would have taken this one too, had it come a moment sooner.
func (d *Draft) TargetOfCopy(live *Edge) *Edge {
	kind := d.EdgeMark(live.EdgeID)
	if kind >= Deleting {
		return nil
	}
	if kind != Unmarked {
		d.ApplyMarks(live.EdgeID) // the job may not have come to it yet
	}
	if kind == Hidden {
		return d.Edge(live.Park())
	}
	return live
}
