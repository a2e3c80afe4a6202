package engine

import (
	"maps"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
)

// A job that deletes a range tells the edges that it must spare by their update times. Clocks may differ or stand still, so
// the schema has the time of the last such call, and while a type has a job its writers keep past that.

// EdgeRange is what a job is to delete of a list of its target, whether in sight or not.
type EdgeRange struct {
	Incoming bool  `json:"incoming,omitzero"`
	High     int64 `json:"high"`
	Low      int64 `json:"low"`
	// Updated is the latest update time of an edge that is to go.
	Updated int64 `json:"updated"`
}

// DeleteRange deletes the edges of a list between w's times. If they are many, or their type has databases of its
// own, it starts a job that deletes those which were last written before this.
func (d *Draft) DeleteRange(id string, side types.Side, w list.Window) (job string) {
	d.AbandonLoads("its type was written to", func(l types.BulkLoad) bool { return l.Type == side.ID })
	if len(side.Databases) == 0 && d.deleteFew(id, side.List(), w) {
		return ""
	}
	if m := d.Mark(id); m.Kind == Purging { // which does the same, and must leave no job with the id
		return m.Worker()
	}
	next := d.NextSchema()
	next.RangeTime = max(d.Now, next.RangeTime+1)
	d.SetSchema(next)
	d.countRangeJobs(side.ID, 1)
	return d.StartJob(Job{Kind: DeleteRangeJob, Target: id, Type: side.ID, Range: &EdgeRange{side.Reversed, w.High, w.Low, next.RangeTime}})
}

// countRangeJobs is for the start and the end of such a job on a type.
func (d *Draft) countRangeJobs(edgeType uint32, change int) {
	next := d.NextSchema()
	counts := map[uint32]int{}
	maps.Copy(counts, next.RangeJobs)
	counts[edgeType] += change
	if counts[edgeType] <= 0 {
		delete(counts, edgeType)
	}
	next.RangeJobs = counts
	d.SetSchema(next)
}

// deleteFew deletes a range unless it is too long, and reports whether it did.
func (d *Draft) deleteFew(id string, code layout.List, w list.Window) (deleted bool) {
	lists := []*edgeList{d.list(id, code)}
	if d.anyMarks() {
		lists = append(lists, d.list(id, code.Park()))
	}
	w.Limit = EdgesInOneCommit + 1
	places := make([][]list.Place, len(lists))
	found := 0
	for i, l := range lists {
		places[i] = l.oldest(w)
		found += len(places[i])
	}
	if found > EdgesInOneCommit {
		return false
	}
	d.work += found * rowWork / 2 // for an edge whose other half is in no further row
	for i, l := range lists {
		for _, p := range places[i] {
			l.edge(p.Peer).Delete()
		}
	}
	return true
}

// rangeTime returns the update time up to which a job may delete the edge, and whether there is any such job.
func (e *Edge) rangeTime() (_ int64, running bool) {
	schema := e.draft().NextSchema()
	return schema.RangeTime, schema.RangeJobs[e.Type.ID] > 0
}

// updateTime returns that of a write to the edge.
func (e *Edge) updateTime() int64 {
	if t, running := e.rangeTime(); running {
		return max(e.draft().Now, t+1)
	}
	return e.draft().Now
}

// Spare is for a write that finds the edge as it wants it. It keeps a job that began earlier from deleting the edge.
func (e *Edge) Spare() {
	if t, running := e.rangeTime(); running && e.now.Updated <= t {
		spared := e.now
		spared.Updated = e.updateTime()
		e.Set(spared)
	}
}

// Delete deletes the edge as a caller would, if it exists: a type with tombstones remembers that.
func (e *Edge) Delete() {
	e.expire()
	old := e.now
	if !old.Exists() {
		return
	}
	d := e.draft()
	e.Set(list.Edge{})
	if e.Type.Tombstones != 0 && d.EdgeMark(e.EdgeID) != Purging {
		e.live().RememberDelete(max(d.Now, old.Time), e.Type.Tombstones)
	}
}
