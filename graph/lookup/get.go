package lookup

import (
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/valid"
)

// Parallel reports whether a peer of q stands for all the edges to an id, whatever their keys.
func (q *Query) Parallel(peer string) bool { return q.Multi && !list.HasKey(peer) }

// FindIn returns the edges in p that a peer of a Get stands for.
func (q *Query) FindIn(p list.Prefix, peer string) list.Edges {
	if q.Parallel(peer) {
		return p.FindParallel(peer, &q.Window)
	}
	return p.Find(peer)
}

// Gather returns the edges that find gives for the peers of a Get, as its answer.
// ok is false if find does not know of one.
func Gather(q *Query, find func(peer string) (edges list.Edges, known bool)) (edges list.Edges, ok bool) {
	var joined list.Builder
	parallel := 0
	for _, peer := range q.Peers {
		if parallel > valid.MaxPage { // which is refused
			break
		}
		found, known := find(peer)
		if !known {
			return "", false
		}
		found = q.within(found)
		if q.Multi {
			n, _ := found.Len()
			parallel += n
		}
		if len(joined.Edges()) <= valid.MaxReply { // past which the reply is refused anyway
			joined.Add(found)
		}
	}
	return joined.Edges(), true
}

// TooMany reports whether a is the answer to a Get that found more parallel edges than a page holds.
func (q *Query) TooMany(a *Answer) bool {
	if q.Kind != Get || !q.Multi {
		return false
	}
	n, _ := a.Edges.Len()
	return a.More || n > valid.MaxPage
}

// within returns those of edges that are within q's bounds on time.
func (q *Query) within(edges list.Edges) list.Edges {
	if !q.Bounded() {
		return edges
	}
	outside := func(e list.Edge) bool { return !q.Includes(e.Time) }
	for e := range edges.All() {
		if outside(e) {
			return list.Pack(slices.DeleteFunc(slices.Collect(edges.All()), outside))
		}
	}
	return edges
}
