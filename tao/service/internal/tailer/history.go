package tailer

import (
	"slices"

	"github.com/taograph/taograph/kcv"
)

// maxRemembered bounds both kinds of position that a history holds.
const maxRemembered = 16384

// history is the positions that the sink is known to have, so that a token is mostly
// judged without the database. A number alone would not do: after a failover, the same
// number may name another commit.
type history struct {
	last       kcv.Position
	commits    []uint64 // of the latest records, last's at the end
	older      map[kcv.Position]struct{}
	generation int // counts restarts
}

func (h *history) restart(head kcv.Position) {
	*h = history{last: head, commits: []uint64{head.Commit}, generation: h.generation + 1}
}

func (h *history) add(p kcv.Position) {
	if len(h.commits) == maxRemembered {
		h.commits = append(h.commits[:0], h.commits[maxRemembered/2:]...)
	}
	h.last = p
	h.commits = append(h.commits, p.Commit)
}

// addVerified remembers a position that the database confirmed, unless that was before a restart.
func (h *history) addVerified(p kcv.Position, generation int) {
	if generation != h.generation {
		return
	}
	if h.older == nil || len(h.older) == maxRemembered {
		h.older = map[kcv.Position]struct{}{}
	}
	h.older[p] = struct{}{}
}

func (h *history) has(p kcv.Position) bool {
	if p.Log != h.last.Log || p.Seq > h.last.Seq {
		return false
	}
	if age := h.last.Seq - p.Seq; age < uint64(len(h.commits)) {
		return h.commits[uint64(len(h.commits))-1-age] == p.Commit
	}
	_, ok := h.older[p]
	return ok
}

// predates reports whether p is of this log, and from before what is remembered.
func (h *history) predates(p kcv.Position) bool {
	return p.Log == h.last.Log && p.Seq <= h.last.Seq && h.last.Seq-p.Seq >= uint64(len(h.commits))
}

// isBehind reports whether any of some positions is further on in this log.
func (h *history) isBehind(positions []kcv.Position) bool {
	return slices.ContainsFunc(positions, func(p kcv.Position) bool { return p.Log == h.last.Log && p.Seq > h.last.Seq })
}
