package engine

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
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
	Job  string // that a call on this id started, which may have ended

	// The rest is for ids that own or are owned: see [Cascade].
	Inherited bool   // it is hidden only because an owner is
	Holders   int    // how many other ids have a hide that holds it
	OwnerJob  string // the job on an owner that is to clear the mark
	Root      bool   // it may have members
}

// The flags of a stored Mark.
const (
	inheritedFlag = 1 << iota
	rootFlag
)

// DecodeMark reads a column of MarksRow.
func DecodeMark(stored string) Mark {
	if stored == "" {
		return Mark{}
	}
	job, rest, more := strings.Cut(stored[1:], "\x00")
	m := Mark{Kind: MarkKind(stored[0]), Job: job}
	if more {
		r := enc.NewReader(rest)
		flags := r.Byte()
		m.Inherited, m.Root = flags&inheritedFlag != 0, flags&rootFlag != 0
		m.Holders = int(r.Uvarint())
		m.OwnerJob = r.Rest()
	}
	return m
}

func (m Mark) encode() string {
	b := append([]byte{byte(m.Kind)}, m.Job...)
	if m == (Mark{Kind: m.Kind, Job: m.Job}) {
		return string(b)
	}
	var flags byte
	if m.Inherited {
		flags |= inheritedFlag
	}
	if m.Root {
		flags |= rootFlag
	}
	return string(binary.AppendUvarint(append(b, 0, flags), uint64(m.Holders))) + m.OwnerJob
}

// Worker returns the job that is to clear the mark, unless that is Hidden.
func (m Mark) Worker() string { return cmp.Or(m.OwnerJob, m.Job) }

// Refuse returns the error for a write to an id with this mark, nil if there is no mark.
func (m Mark) Refuse(id string) error {
	switch {
	case m.Kind == Unmarked:
		return nil
	case m.Kind == Hidden && m.Inherited:
		return fault.Conflict.Errorf("%s is hidden with its owner: unhide that first", fault.Quote(id))
	case m.Kind == Hidden:
		return fault.Conflict.Errorf("%s is hidden: unhide it first", fault.Quote(id))
	}
	return fault.Conflict.Errorf("a job is at work on %s: taograph job wait %s", fault.Quote(id), m.Worker())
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

// putMark stores an id's mark, or removes it if its kind is Unmarked.
func (d *Draft) putMark(id string, m Mark) {
	old := d.Mark(id)
	if m == old {
		return
	}
	d.abandonLoadsOf(id, func(*types.Edge) bool { return m.Kind != Unmarked })
	next := d.NextSchema()
	if old.Kind != Unmarked {
		next.Marks--
	}
	if m.Kind == Unmarked {
		d.Row(MarksRow).Delete(id)
	} else {
		d.Row(MarksRow).Put(id, m.encode())
		next.Marks++
	}
	d.SetSchema(next)
}

// takeOver cancels the job that a call on an id has started.
func (d *Draft) takeOver(m Mark) {
	d.EndJob(m.Job, JobCancelled, "a later call on the same id took over")
}

// SetMark replaces the mark of an id that a call has named, and with it the job. It returns the new job, if there is one.
func (d *Draft) SetMark(id string, kind MarkKind) (jobID string) {
	m := d.Mark(id)
	if kind == Unmarked {
		d.takeOver(m)
		d.putMark(id, Mark{})
		return ""
	}
	m.Kind = kind
	m.Inherited = false
	return d.startJobOn(id, m, markJobs[kind])
}

// startJobOn gives an id a mark, with a new job.
func (d *Draft) startJobOn(id string, m Mark, jobKind string) (jobID string) {
	d.takeOver(m)
	j := Job{Kind: jobKind, Target: id}
	if m.Root || (jobKind != UnhideJob && (m.Holders > 0 || d.NextSchema().AnyOwns())) {
		j.Cascade = &CascadeProgress{}
	}
	m.Job = d.StartJob(j)
	m.OwnerJob = ""
	d.putMark(id, m)
	return m.Job
}

// ClearMark is for the end of a delete, a purge or an unhide of an id. An owner may still have a use for the mark.
func (d *Draft) ClearMark(id string) {
	m := d.Mark(id)
	m.Job = ""
	m.Root = false
	if m.Kind != Hidden && m.OwnerJob == "" {
		m = Mark{}
	}
	d.putMark(id, m)
}

// SetHidden hides or unhides an id, and starts the job that does the same to its edges and to what it owns.
func (d *Draft) SetHidden(id string, hide bool) (Effect, error) {
	v := d.Vertex(id)
	m := d.Mark(id)
	if hide {
		if err := d.CheckMarkable(id, v); err != nil {
			return Effect{}, err
		}
	}
	switch {
	case m.Kind >= Deleting:
		return Effect{}, m.Refuse(id)
	case hide:
		return Effect{Job: d.hide(id, m)}, nil
	case m.Kind != Hidden, m.Inherited && m.Job != "":
		return Effect{Job: m.Worker()}, nil
	case m.Inherited:
		return Effect{}, d.refuseUnhide(id)
	}
	m.Inherited = m.Holders > 0
	if !m.Inherited {
		m.Kind = Unhiding
		d.hideVertex(id, false)
	}
	return Effect{Job: d.startJobOn(id, m, UnhideJob)}, nil
}

// hide starts a job even for an id that is hidden already, if what that owns may have changed.
func (d *Draft) hide(id string, m Mark) (jobID string) {
	if m.Kind != Hidden {
		d.hideVertex(id, true)
	} else if mayOwn := m.Root || d.NextSchema().AnyOwns(); !m.Inherited && (!mayOwn || d.RunningJob(m.Job).ID != "") {
		return m.Job
	}
	return d.SetMark(id, Hidden)
}

// hideVertex takes the vertex of an id out of sight or brings it back. Watches are told even if there is none.
func (d *Draft) hideVertex(id string, hide bool) {
	r, v := d.vertex(id)
	v.Hidden = hide
	r.SetData(v.Encode())
	change := event.Event{Kind: event.VertexUnhidden, ID: id, Type: v.Label}
	if hide {
		change.Kind = event.VertexHidden
	}
	d.Emit(change)
}

// ApplyMarks puts an edge where the marks of its ends say that it belongs: in its lists, in the parked
// ones, or nowhere. It is all that the jobs on ids do to edges, so those of its two ends can run in any order.
//
// Only the job that is deleting an owner may remove its edge to an id that is to stay so far, since that job may
// not have followed the edge yet. Any other job parks the edge.
func (d *Draft) ApplyMarks(id EdgeID, job string) {
	live, parked := d.Edge(id), d.Edge(id.Park())
	live.expire()
	parked.expire()
	edge := live.now
	if !edge.Exists() {
		edge = parked.now
	}
	var visible, waiting list.Edge
	kind := d.EdgeMark(id)
	switch {
	case kind < Hidden:
		visible = edge
		if parked.now.Exists() {
			d.noteUnparked(id.Type, edge.Props)
		}
	case kind == Hidden, id.Type.Owns && d.Mark(id.To).Kind < Deleting && d.Mark(id.From).Worker() != job:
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
		d.ApplyMarks(live.EdgeID, "") // the job may not have come to it yet
	}
	if kind == Hidden {
		return d.Edge(live.Park())
	}
	return live
}
