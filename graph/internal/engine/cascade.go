package engine

import (
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// Cascade is what a job on an id, its root, does to the ids that the root owns, its members. The package jobs
// decides which ids those are, and this has the changes to their marks and records.
//
//  1. Members get marks, but no jobs. So one job, one pass over the graph, and one move of the epoch for each
//     step serve them all.
//  2. A hide keeps the record of each member, which holds it out of sight. An id is hidden while a call on itself says so, or any
//     root holds it. Only a root holds, and never itself, so a cycle cannot keep itself hidden.
//  3. A later job on the same root takes the records over, and releases each member that it does not take again.
//     That needs no edge, so nothing stays hidden because an edge or the schema has changed.
//  4. An id that is erased leaves no record, as a member or as a root. The job that erases it releases its members.
type Cascade struct {
	job, target string
	root        Root
	kind        MarkKind // that the job gives to what it takes
}

// CascadeProgress is where the next step of a cascade starts.
type CascadeProgress struct {
	Stage int `json:"stage,omitzero"`
	// Member is where the stage goes on among the members, and Progress where among that one's rows.
	Member string `json:"member,omitzero"`
	Progress
	// Overlaps has the other jobs that are erasing some of the members.
	Overlaps []string `json:"overlaps,omitempty"`
}

var jobMarks = map[string]MarkKind{HideJob: Hidden, UnhideJob: Unhiding, DeleteJob: Deleting, PurgeJob: Purging}

// CascadeOf returns that of a job on an id.
func CascadeOf(j Job) Cascade { return Cascade{j.ID, j.Target, RootOf(j.Target), jobMarks[j.Kind]} }

// Root returns the root of the job's id.
func (c Cascade) Root() Root { return c.root }

// Follow takes the id to which an owning edge leads, if it leads from the root or from a member.
func (c Cascade) Follow(d *Draft, edge EdgeID) error {
	// All is asked for before any is judged, so that it is read in one round.
	exists, reserved := d.stillExists(edge), d.reserved(edge.To)
	owner, member := d.member(c.root, edge.From), d.member(c.root, edge.To)
	// Another job may have erased a member meanwhile, and its id be in use again.
	owned := edge.From == c.target || (owner.TakenBy(c.job) && d.Mark(edge.From).Kind >= c.kind)
	if !exists || !owned || reserved || edge.To == c.target || member.TakenBy(c.job) {
		return nil
	}
	return c.take(d, edge.To)
}

// stillExists looks for an edge where a scan found it, and then where another job may have moved it. It cannot look
// for one of a type with databases of its own.
func (d *Draft) stillExists(id EdgeID) bool {
	id = d.Rebind(id)
	if len(id.Type.Databases) > 0 || d.Edge(id).now.Exists() || !d.Complete() {
		return true
	}
	id.Parked = !id.Parked
	return d.Edge(id).now.Exists()
}

// take hides or deletes the vertex of an id, marks the id, and queues it.
func (c Cascade) take(d *Draft, id string) (err error) {
	if c.kind == Hidden && d.Mark(id).Kind >= Deleting {
		return nil
	}
	d.Because(markCauses[c.kind], func() {
		if c.kind == Hidden {
			c.hold(d, id)
		} else {
			err = c.erase(d, id)
		}
	})
	d.Row(QueueRow).Put(c.root.Column(id), c.job)
	return err
}

func (c Cascade) hold(d *Draft, id string) {
	m := d.Mark(id)
	if d.member(c.root, id).State != Held {
		m.Holders++
		d.Row(HoldersRow).Put(c.root.HolderColumn(id), c.target)
	}
	if m.Kind != Hidden {
		m.Kind = Hidden
		m.Inherited = true
		m.OwnerJob = ""
		d.hideVertex(id, true)
	}
	d.putMark(id, m)
	c.record(d, id, Held)
}

// erase leaves the mark to another job that goes at least as far.
func (c Cascade) erase(d *Draft, id string) error {
	d.DropHold(c.root, id)
	c.record(d, id, Erased)
	m := d.Mark(id)
	if m.Kind >= c.kind {
		return nil
	}
	d.takeOver(m)
	d.putMark(id, Mark{Kind: c.kind, OwnerJob: c.job, Holders: m.Holders, Root: m.Root})
	return d.SetVertex(id, layout.Vertex{})
}

func (c Cascade) record(d *Draft, id string, state MemberState) {
	d.Row(MembersRow).Put(c.root.Column(id), string(rune(state))+c.job)
	m := d.Mark(c.target)
	m.Root = true
	d.putMark(c.target, m)
}

// Dequeue removes a column of QueueRow, unless a later job has queued the member again.
func (d *Draft) Dequeue(root Root, id, job string) {
	r := d.Row(QueueRow)
	if stored, _ := r.Get(root.Column(id)); stored == job {
		r.Delete(root.Column(id))
	}
}

// DropHold removes the record by which a root holds an id, if there is one. It leaves the id out of sight.
func (d *Draft) DropHold(root Root, id string) {
	if d.member(root, id).State != Held {
		return
	}
	d.Row(MembersRow).Delete(root.Column(id))
	d.Row(HoldersRow).Delete(root.HolderColumn(id))
	m := d.Mark(id)
	m.Holders--
	d.putMark(id, m)
}

// Release is for a member that an earlier job on the root took, and this one has not.
func (c Cascade) Release(d *Draft, id string) error {
	d.Vertex(id) // so that it is read in the first round
	if m := d.member(c.root, id); m.State != NoMember && m.Job != c.job {
		return c.takeRecord(d, c.root, id, m)
	}
	return nil
}

// ReleaseFrom is Release for a member of another root, which this job is erasing.
func (c Cascade) ReleaseFrom(d *Draft, owner, id string) error {
	root := RootOf(owner)
	m := d.member(root, id)
	if err := c.Release(d, id); err != nil || m.State == NoMember || d.Mark(owner).OwnerJob != c.job {
		return err
	}
	err := c.takeRecord(d, root, id, m)
	d.Row(MembersRow).Delete(root.Column(id))
	return err
}

// takeRecord makes the job answer for what another had done to an id.
func (c Cascade) takeRecord(d *Draft, root Root, id string, old Member) error {
	d.DropHold(root, id)
	if id == c.target || d.member(c.root, id).TakenBy(c.job) {
		return nil
	}
	switch m := d.Mark(id); {
	case old.State == Erased && m.Kind >= Deleting: // a purge has taken over a delete, which may have removed the owning edge
		return c.take(d, id)
	case m.Kind == Hidden && m.Inherited && m.Holders == 0:
		m.Kind = Unhiding
		m.Inherited = false
		m.OwnerJob = c.job
		d.putMark(id, m)
		d.Because(event.Unhide, func() { d.hideVertex(id, false) })
	case m.OwnerJob == old.Job:
		m.OwnerJob = c.job
		d.putMark(id, m)
	}
	c.record(d, id, Released)
	return nil
}

// Finish removes the record of a member that is not held, and its mark if that is the job's to clear. A purge also erases
// its rows, given the types of which it has lists.
func (c Cascade) Finish(d *Draft, id string, hasLists func(*types.Edge) bool) {
	d.Row(MembersRow).Delete(c.root.Column(id))
	m := d.Mark(id)
	if m.OwnerJob != c.job {
		return
	}
	if m.Kind == Purging {
		d.EraseRowsOf(id, hasLists)
		d.Because(event.Purge, func() { d.Emit(event.Event{Kind: event.VertexPurged, ID: id}) })
	}
	m.OwnerJob = ""
	if m.Job == "" { // or its own unhide is still at work
		m = Mark{}
	}
	d.putMark(id, m)
}

// refuseUnhide returns the error for an unhide of an id that only its owners hide.
func (d *Draft) refuseUnhide(id string) error {
	for _, holder := range d.Row(HoldersRow).Stored(HolderColumns(id, 1)) {
		return fault.Conflict.Errorf("%s is hidden with its owner %s: unhide that, or hide that again if it no longer owns this",
			fault.Quote(id), fault.Quote(holder.Value))
	}
	return d.Mark(id).Refuse(id)
}
