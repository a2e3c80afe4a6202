package engine

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// marksRow has a column for each id that is hidden, or that a job is at work on. A mark is set
// before the job starts and refuses new edges, so the job's one pass misses none.
var marksRow = kcv.Row{Store: layout.SystemRows, Key: "marks"}

// markKind is stored. Where the two ends of an edge differ, the higher one decides.
type markKind byte

const (
	unmarked markKind = iota
	unhiding
	hidden
	deleting
	purging
)

var markJobs = [...]string{unhiding: "unhide", hidden: "hide", deleting: "delete", purging: "purge"}

type mark struct {
	kind markKind
	job  string // that it was set for, which may have ended
}

func decodeMark(value string) mark {
	if value == "" {
		return mark{}
	}
	return mark{markKind(value[0]), value[1:]}
}

// refuse returns the error for a write to an id with this mark, nil if there is no mark.
func (m mark) refuse(id string) error {
	switch m.kind {
	case unmarked:
		return nil
	case hidden:
		return fault.Conflict.Errorf("%s is hidden: unhide it first", fault.Quote(id))
	}
	return fault.Conflict.Errorf("a job is at work on %s: taograph job wait %s", fault.Quote(id), m.job)
}

// anyMarks reports whether any id may be marked, or any edge parked.
func (d *draft) anyMarks() bool { return d.types.Marks > 0 || d.next != nil }

func (d *draft) mark(id string) mark {
	if d.next != nil && d.rows[marksRow] != nil {
		if c, written := d.rows[marksRow].cells[id]; written {
			return decodeMark(c.value)
		}
	}
	if d.types.Marks == 0 {
		return mark{}
	}
	return recall(d.facts.marks, &d.facts.wantedMarks, id)
}

// remark replaces an id's mark, and with it the job. It returns the new job, if there is one.
func (d *draft) remark(id string, kind markKind) (jobID string) {
	old, schema := d.mark(id), d.schema()
	if old.kind == unmarked && kind == unmarked {
		return ""
	}
	if old.kind != unmarked {
		d.endJob(old.job, JobCancelled, "a later call on the same id took over")
		schema.Marks--
	}
	if kind == unmarked {
		d.drop(d.row(marksRow), id)
	} else {
		jobID = d.startJob(job{Job: Job{Kind: markJobs[kind], Target: id}})
		d.put(d.row(marksRow), id, string(rune(kind))+jobID)
		schema.Marks++
	}
	d.setSchema(schema)
	return jobID
}

// settle puts an edge where the marks of its ends say that it belongs. It is all that the jobs on
// ids do to edges, so those of its two ends can run in any order.
func (d *draft) settle(id edgeID) {
	live, parked := d.edge(id), d.edge(id.park())
	edge := live.now
	if !edge.Exists() {
		edge = parked.now
	}
	var visible, waiting layout.Edge
	switch max(d.mark(id.from).kind, d.mark(id.to).kind) {
	case unmarked, unhiding:
		visible = edge
	case hidden:
		waiting = edge
	}
	d.setEdge(live, visible)
	d.setEdge(parked, waiting)
}

// placeOfCopy returns where a write with AsOf is to put an edge. It returns nil while a job takes an
// end's edges away, since that would have taken this one too, had it come a moment sooner.
func (d *draft) placeOfCopy(live *edgeDraft) *edgeDraft {
	kind := max(d.mark(live.from).kind, d.mark(live.to).kind)
	if kind >= deleting {
		return nil
	}
	if kind != unmarked {
		d.settle(live.edgeID) // the job may not have come to it yet
	}
	if kind == hidden {
		return d.edge(live.park())
	}
	return live
}
