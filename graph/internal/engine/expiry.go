package engine

import (
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Readers pass over what has expired, and a write that meets any deletes it first. The rest is left to a job, which
// finds it by the type's index of times. A list's header repeats the time of its entry there, so a write changes the
// index only if it brings an older edge, or takes the last one away.

// Expired reports whether a vertex has.
func (d *Draft) Expired(v layout.Vertex) bool { return d.Schema.VertexExpired(v, d.Now) }

// LiveVertex is Vertex, with none for one that has expired.
func (d *Draft) LiveVertex(id string) layout.Vertex {
	if v := d.Vertex(id); !d.Expired(v) {
		return v
	}
	return layout.Vertex{}
}

// ExpireVertex deletes the vertex of an id if it has expired. It returns the job that is left with the edges, if there is one.
func (d *Draft) ExpireVertex(id string) (job string) {
	if d.Expired(d.Vertex(id)) {
		d.Because(event.Expired, func() {
			effect, err := d.DeleteVertex(id)
			d.fail(err)
			job = effect.Job
		})
	}
	return job
}

// FreeID is ExpireVertex for a write to the id, which cannot go on if that takes a job.
func (d *Draft) FreeID(id string) error {
	if d.ExpireVertex(id) == "" {
		return nil
	}
	return fault.Conflict.Errorf("the object %s has expired, and its edges are still to be deleted: try again in a few seconds", fault.Quote(id))
}

// IndexCreation brings a vertex's entry in its type's index of times up to date. was and now have one label, or none.
func (d *Draft) IndexCreation(label *types.Label, id string, was, now layout.Vertex) {
	x := &label.Expiry
	switch {
	case x.TimeIndex == 0 || d.transaction.Tentative:
	case now.Label == 0:
		e := index.ExpiryEntry(x, id, layout.VertexRow, x.Created(was))
		d.Row(e.Row).Delete(e.Column)
	case was.Label == 0 && x.Expires():
		e := index.ExpiryEntry(x, id, layout.VertexRow, x.Created(now))
		d.Row(e.Row).Put(e.Column, "")
	}
}

// Expired reports whether the edge is stored, and has expired.
func (e *Edge) Expired() bool { return e.now.Exists() && e.now.Time <= e.Type.Cutoff(e.draft().Now) }

// expire deletes the edge if it has expired. Only the database of its from end does so.
func (e *Edge) expire() {
	if d := e.draft(); e.Expired() && e.Owner() == d.Database {
		d.Because(event.Expired, func() { e.Set(list.Edge{}) })
	}
}

// checkFloor refuses a time that only an earlier, shorter ttl makes expired. The edge would be lost.
func (e *Edge) checkFloor(at int64) error {
	x := &e.Type.Expiry
	if x.Floor == 0 || at > x.Floor || (x.TTL != 0 && at <= e.draft().Now-x.TTL) {
		return nil
	}
	return fault.Conflict.Errorf("the %s edges of that age which expired under the earlier ttl are still being deleted: taograph job wait %s",
		e.Type.Name, x.Job)
}

// indexTime keeps the bounds of the edge's lists true, once their counts are, for an edge that is about to become now.
func (e *Edge) indexTime(now list.Edge) {
	if e.Type.TimeIndex == 0 {
		return
	}
	for _, h := range e.halves {
		if h.list.count == 0 {
			h.list.setBound(list.Bound{})
		}
	}
	if now.Exists() && e.Owner() == e.draft().Database {
		e.halves[0].list.lowerBound(now.Time)
	}
}

func (l *edgeList) edgeType() *types.Edge { return l.row.draft.Schema.Edge(l.code.Type()) }

func (l *edgeList) lowerBound(time int64) {
	if l.edgeType().Expires() && (!l.bound.Set || time < l.bound.Time) {
		l.setBound(list.Bound{Time: time, Set: true})
	}
}

// setBound moves the list's entry in the index.
func (l *edgeList) setBound(next list.Bound) {
	d := l.row.draft
	if next == l.bound || d.transaction.Tentative { // which must not conflict over the index
		return
	}
	x := &l.edgeType().Expiry
	if l.bound.Set {
		e := index.ExpiryEntry(x, l.id, l.code, l.bound.Time)
		d.Row(e.Row).Delete(e.Column)
	}
	if next.Set {
		e := index.ExpiryEntry(x, l.id, l.code, next.Time)
		d.Row(e.Row).Put(e.Column, "")
	}
	l.row.touch()
	set(d, &l.bound, next)
}

// IndexList enters a list that edges leave in its type's index of times.
func (d *Draft) IndexList(id string, code layout.List) {
	l := d.list(id, code)
	for _, p := range l.oldest(list.Newest(1)) {
		l.lowerBound(p.Time)
	}
}

// expireOldest deletes those of the list's first few edges that have expired, so that they hold no place.
func (l *edgeList) expireOldest(n int) {
	if t := l.edgeType(); t.Expires() {
		for _, p := range l.oldest(list.Window{High: t.Cutoff(l.row.draft.Now), Low: list.NoLow, Limit: n}) {
			l.edge(p.Peer).expire()
		}
	}
}

// liveCount returns how many of the list's edges have not expired, as the group has left it so far.
func (l *edgeList) liveCount() uint64 {
	t := l.edgeType()
	if !t.Expires() {
		return l.count
	}
	w := list.Window{High: list.NoHigh, Low: t.Cutoff(l.row.draft.Now) + 1}
	n, ok := l.header.CountWithin(l.row, w)
	l.require(ok)
	for _, m := range l.moves {
		if w.Includes(m.time) {
			n += uint64(m.delta)
		}
	}
	return n
}

// Reclaim deletes what has expired in the row that a column of an index of times names, up to a limit. It moves the
// entry past that, or removes it if the type no longer expires. It returns how many edges or vertices it went through.
func (d *Draft) Reclaim(x *types.Expiry, entry index.Entry, limit int) int {
	id, code, time, ok := index.SplitExpiry(entry.Column)
	switch {
	case !ok:
	case code == layout.VertexRow:
		if v := d.Vertex(id); v.Label != 0 && x.Created(v) == time && x.Expires() {
			d.ExpireVertex(id)
			return 1
		}
	default:
		if l := d.list(id, code); l.bound == (list.Bound{Time: time, Set: true}) {
			return l.reclaim(limit)
		}
	}
	d.Row(entry.Row).Delete(entry.Column)
	return 0
}

func (l *edgeList) reclaim(limit int) (n int) {
	t := l.edgeType()
	cutoff := t.Cutoff(l.row.draft.Now)
	var next list.Bound
	if t.Expires() {
		for _, p := range l.oldest(list.Window{High: cutoff, Low: l.bound.Time, Limit: limit}) {
			l.edge(p.Peer).expire()
			n++
		}
		rest := list.Window{High: list.NoHigh, Low: cutoff + 1, Limit: 1} // any that is left is another database's to delete
		if n == limit {
			rest.Low = l.bound.Time
		}
		for _, p := range l.oldest(rest) {
			next = list.Bound{Time: p.Time, Set: true}
		}
	}
	l.setBound(next)
	return n
}

// EraseIfEmpty removes the row of a vertex, a list or an index value, key and all, if nothing is left in it.
func (d *Draft) EraseIfEmpty(row kcv.Row) {
	r := d.Row(row)
	empty := r.data == ""
	if id, code, _ := layout.SplitKey(row.Key); row.Store == layout.EdgeStore && code != layout.VertexRow {
		empty = d.list(id, code).count == 0
	}
	if len(r.Stored(kcv.Slice{Limit: 1})) > 0 || !empty || r.dirty || r.stored.Version == 0 {
		return
	}
	r.Erase()
	next := d.NextSchema()
	next.Floor = max(next.Floor, r.nextVersion())
	d.SetSchema(next)
}

// RestartExpiry has a type's job run, from its start. The record keeps the counts of the earlier runs.
func (d *Draft) RestartExpiry(x *types.Expiry, typeName string) {
	old := d.RunningJob(x.Job)
	if stored, ended := d.Row(JobsRow).Get(EndedPrefix + x.Job); ended {
		old, _ = DecodeJob(stored) // a damaged one is replaced
		d.Row(JobsRow).Delete(EndedPrefix + x.Job)
	}
	j := d.ExpiryJob(x, typeName)
	j.Scanned, j.Changed = old.Scanned, old.Changed
	d.SaveJob(j)
}

// ExpiryJob returns the record with which a type's job starts.
func (d *Draft) ExpiryJob(x *types.Expiry, typeName string) Job {
	return Job{ID: x.Job, Kind: ExpireJob, Target: typeName, Index: x.TimeIndex, State: JobRunning, Cause: event.Expired, Created: d.time()}
}
