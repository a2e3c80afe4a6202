package engine

import (
	"slices"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
)

// This file deletes edges by their place in a list: those past its cap, and those between two times.

// edge returns the edge to a peer.
func (l *edgeList) edge(peer string) *Edge {
	id := EdgeAt(l.edgeType(), l.id, l.code, peer)
	id.Parked = l.code.Parked()
	return l.row.draft.Edge(id)
}

// oldest returns the places of the oldest edges between w's times, up to its Limit, as the group has left the list so far.
func (l *edgeList) oldest(w list.Window) (places []list.Place) {
	limit := w.Limit
	gone := map[string]bool{}
	for _, h := range l.halves {
		was, now := h.edge.was, h.edge.now
		if was == now {
			continue
		}
		if was.Exists() && w.Includes(was.Time) {
			gone[h.peer] = true
		}
		if now.Exists() && w.Includes(now.Time) {
			places = append(places, list.Place{Time: now.Time, Peer: h.peer})
		}
	}
	w.Limit += len(gone)
	stored, ok := l.header.Oldest(l.row, w)
	l.require(ok)
	if !ok {
		return nil
	}
	places = append(places, slices.DeleteFunc(stored, func(p list.Place) bool { return gone[p.Peer] })...)
	slices.SortFunc(places, func(a, b list.Place) int { return b.Compare(a) })
	return places[:min(len(places), limit)]
}

// noteGrowth is for an edge that is about to be added. The lists that it leaves are trimmed at the end of the transaction.
func (e *Edge) noteGrowth() {
	d := e.draft()
	if e.Type.KeepNewest == 0 || e.Parked || e.Owner() != d.Database {
		return
	}
	for _, h := range e.halves {
		if h.list.code.Incoming() {
			continue
		}
		if h.list.grown == 0 {
			set(d, &d.grown, append(d.grown, h.list))
		}
		set(d, &h.list.grown, h.list.grown+1)
	}
}

// trimGrown holds the lists that have grown to their caps, and reports whether it deleted any edge. One that was far over
// its cap already, as when that has just been lowered, is left to the job.
func (d *Draft) trimGrown() (trimmed bool) {
	for _, l := range d.grown {
		trimmed = l.trim(l.grown+EdgesInOneCommit) > 0 || trimmed
		set(d, &l.grown, 0)
	}
	if len(d.grown) > 0 {
		set(d, &d.grown, nil)
	}
	return trimmed
}

// TrimList deletes the oldest edges of a list that is past its cap, up to a limit, and returns how many.
func (d *Draft) TrimList(id string, code layout.List, limit int) int {
	return d.list(id, code).trim(limit)
}

func (l *edgeList) trim(limit int) int {
	keep := uint64(l.edgeType().KeepNewest)
	if keep == 0 || l.count <= keep {
		return 0
	}
	places := l.oldest(list.Newest(int(min(l.count-keep, uint64(limit)))))
	l.row.draft.Because(event.Capped, func() {
		for _, p := range places {
			e := l.edge(p.Peer)
			e.expire()
			e.Set(list.Edge{})
		}
	})
	return len(places)
}

// EdgeRange is what a job is to delete of a list of its target, whether in sight or not.
type EdgeRange struct {
	Incoming bool  `json:"incoming,omitzero"`
	High     int64 `json:"high"`
	Low      int64 `json:"low"`
}

// DeleteRange deletes the edges of a list between w's times. If they are many, or their type has databases of its
// own, it starts a job that deletes those which were last written before now.
func (d *Draft) DeleteRange(id string, side types.Side, w list.Window) (job string) {
	d.AbandonLoads("its type was written to", func(l types.BulkLoad) bool { return l.Type == side.ID })
	if len(side.Databases) == 0 && d.deleteFew(id, side.List(), w) {
		return ""
	}
	return d.StartJob(Job{Kind: DeleteRangeJob, Target: id, Type: side.ID, Range: &EdgeRange{side.Reversed, w.High, w.Low}})
}

// deleteFew reports whether it has deleted all of a range. If not, it deletes those that the job could not tell from later writes.
func (d *Draft) deleteFew(id string, code layout.List, w list.Window) (all bool) {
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
	for i, l := range lists {
		if found <= EdgesInOneCommit {
			for _, p := range places[i] {
				l.edge(p.Peer).Delete()
			}
			continue
		}
		for _, h := range l.halves {
			if now := h.edge.now; now != h.edge.was && w.Includes(now.Time) {
				h.edge.Delete()
			}
		}
	}
	return found <= EdgesInOneCommit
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
