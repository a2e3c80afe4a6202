package engine

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
)

// This file finds the oldest edges of a list, and deletes those that are past its cap.

// edge returns the edge to a peer.
func (l *edgeList) edge(peer string) *Edge {
	id := EdgeAt(l.edgeType(), l.id, l.code, peer)
	id.Parked = l.code.Parked()
	return l.row.draft.Edge(id)
}

// passWork is the work of passing over an edge that the group has taken from its place.
const passWork = 32

// oldest returns the places of the oldest edges between w's times, up to its Limit, as the group has left the list so far.
func (l *edgeList) oldest(w list.Window) []list.Place {
	limit := w.Limit
	places, gone := l.movedWithin(w)
	// In large steps, or each Op would need a round of reads once that before it has had its own.
	for extra := 8; len(gone) > 0 && w.Limit < limit+len(gone); extra *= 8 {
		w.Limit = limit + extra
	}
	stored, ok := l.header.Oldest(l.row, w)
	l.require(ok)
	if !ok {
		return nil
	}
	l.row.draft.work += passWork * max(0, len(stored)-limit)
	stored = slices.DeleteFunc(stored, func(p list.Place) bool { return gone[p.Peer] })
	places = append(places, stored[:min(len(stored), limit)]...)
	slices.SortFunc(places, func(a, b list.Place) int { return b.Compare(a) })
	return places[:min(len(places), limit)]
}

// movedWithin returns the places between w's times at which the group has put edges, and the peers of the stored edges there
// that it has changed.
func (l *edgeList) movedWithin(w list.Window) (places []list.Place, gone map[string]bool) {
	var moved []int32
	for _, m := range l.moves {
		if w.Includes(m.time) {
			moved = append(moved, m.half)
		}
	}
	l.row.draft.work += len(moved)
	slices.Sort(moved)
	gone = map[string]bool{}
	for _, at := range slices.Compact(moved) {
		h := l.halves[at]
		if was := &h.edge.was; was.Exists() && w.Includes(was.Time) {
			gone[h.peer] = true
		}
		if now := &h.edge.now; now.Exists() && w.Includes(now.Time) {
			places = append(places, list.Place{Time: now.Time, Peer: h.peer})
		}
	}
	l.row.draft.work += passWork * len(places)
	return places, gone
}

// maxLead bounds how far NewTime runs ahead, so that an edge that is dated in the future draws no others after it.
const maxLead = int64(time.Second / time.Microsecond)

// NewTime returns the time of the edge, for a write that adds it without one. That is now. Under a cap it is also past those
// that were added before, in the same commit or microsecond: among equal times, the cap would not keep the last.
func (e *Edge) NewTime() int64 {
	d := e.draft()
	at := d.Now
	if e.Type.KeepNewest == 0 {
		return at
	}
	for _, h := range e.halves {
		for _, last := range [...]int64{h.list.header.Newest(), h.list.given} {
			if !h.list.code.Incoming() && last < d.Now+maxLead {
				at = max(at, last+1)
			}
		}
	}
	for _, h := range e.halves {
		set(d, &h.list.given, at)
	}
	return at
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
