package list

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// chase is the state of a Get on a long list, where a peer's column gives the time and that
// leads to the edge.
type chase struct {
	peers  []string       // whose times are to be read
	places []layout.Place // whose edges are
	found  map[string][]layout.Edge
	rounds int
}

// mostRounds bounds the chase of an edge whose time keeps changing.
const mostRounds = 100

// Parallel reports whether a peer of q stands for all the edges to an id, whatever their keys.
func (q *Query) Parallel(peer string) bool {
	return q.Multi && strings.IndexByte(peer, 0) < 0
}

func (r *reading) askEdges(slice func(kcv.Slice)) {
	for _, peer := range r.peers {
		if column := layout.PeerColumn(peer); r.Parallel(peer) {
			slice(kcv.Slice{Start: column + "\x00", End: column + "\x01", Limit: r.parallelLimit()})
		} else {
			slice(kcv.Column(column))
		}
	}
	for _, place := range r.places {
		slice(kcv.Column(layout.TimeColumn(place)))
	}
}

// parallelLimit is how many edges to one id a Get returns, first by key. By default it is one more
// than a caller may have, so that the excess can be refused.
func (q *Query) parallelLimit() int {
	if q.Limit > 0 {
		return q.Limit
	}
	return valid.MaxPage + 1
}

// takeEdges moves each peer one step on: from its time to its edge or, if the edge has moved
// between two rounds, back to its time.
func (r *reading) takeEdges(results []kcv.Result, a *Answer) (done bool, err error) {
	var peers []string
	var places []layout.Place
	for _, result := range results[:len(r.peers)] {
		for _, entry := range result.Entries {
			place, ok := layout.DecodePeerEntry(entry)
			if !ok {
				return true, layout.Damaged(r.row.Key)
			}
			places = append(places, place)
		}
	}
	if a.More = r.Limit == 0 && len(places) > valid.MaxPage; a.More {
		return true, nil
	}
	for i, result := range results[len(r.peers):] {
		if len(result.Entries) == 0 {
			peers = append(peers, r.places[i].Peer)
			continue
		}
		e, ok := layout.DecodeTimeEntry(result.Entries[0])
		if !ok {
			return true, layout.Damaged(r.row.Key)
		}
		if r.found == nil {
			r.found = map[string][]layout.Edge{}
		}
		id, _ := layout.SplitPeer(e.Peer)
		r.found[id] = append(r.found[id], e)
	}
	if r.peers, r.places = peers, places; len(peers)+len(places) == 0 {
		a.Edges, _ = Gather(r.Query, func(peer string) (layout.Edges, bool) {
			id, _ := layout.SplitPeer(peer)
			return r.choose(r.found[id], peer), true
		})
		return true, nil
	}
	if r.rounds++; r.rounds > mostRounds {
		return true, fault.Overloaded.Errorf("an edge of %s kept moving while it was read: try again, and if that fails run taograph check", fault.Quote(r.ID))
	}
	return false, nil
}

// choose returns those of the edges to one id that a peer stands for, once each and by key.
func (q *Query) choose(edges []layout.Edge, peer string) layout.Edges {
	edges = slices.DeleteFunc(slices.Clone(edges), func(e layout.Edge) bool { return e.Peer != peer && !q.Parallel(peer) })
	slices.SortFunc(edges, func(a, b layout.Edge) int { return strings.Compare(a.Peer, b.Peer) })
	edges = slices.CompactFunc(edges, func(a, b layout.Edge) bool { return a.Peer == b.Peer })
	return layout.Pack(edges[:min(len(edges), q.parallelLimit())])
}

// FindAll returns the edges held that a peer of a Get stands for.
func (p Prefix) FindAll(q *Query, peer string) layout.Edges {
	if !q.Parallel(peer) {
		return p.Find(peer)
	}
	var edges []layout.Edge
	for i := range p.tagged(peer) {
		if id, _ := layout.SplitPeer(p.place(i).Peer); id == peer {
			edges = slices.AppendSeq(edges, p.slice(i, i+1).All())
		}
	}
	return q.choose(edges, peer)
}

// Gather returns the edges that find gives for the peers of a Get, as its answer.
// ok is false if find does not know of one.
func Gather(q *Query, find func(peer string) (edges layout.Edges, known bool)) (edges layout.Edges, ok bool) {
	var joined []byte
	parallel := 0
	for _, peer := range q.Peers {
		if parallel > valid.MaxPage { // which is refused
			break
		}
		found, known := find(peer)
		if !known {
			return "", false
		}
		if found = q.within(found); q.Multi {
			n, _ := found.Len()
			parallel += n
		}
		switch {
		case found == "":
		case edges == "": // one edge needs no copy
			edges = found
		case len(edges) <= valid.MaxReply: // past which the reply is refused anyway
			if joined == nil {
				joined = append(joined, edges...)
			}
			joined = append(joined, found...)
			edges = layout.Edges(enc.Freeze(joined))
		}
	}
	return edges, true
}

// TooMany reports whether a is the answer to a Get that found more parallel edges than a page holds.
func (q *Query) TooMany(a *Answer) bool {
	if q.Kind != Get || !q.Multi {
		return false
	}
	n, _ := a.Edges.Len()
	return a.More || n > valid.MaxPage
}

// within returns those of edges that are within w's bounds on time.
func (w *Window) within(edges layout.Edges) layout.Edges {
	if w.Low == NoLow && w.High == NoHigh {
		return edges
	}
	outside := func(e layout.Edge) bool { return e.Time < w.Low || e.Time > w.High }
	for e := range edges.All() {
		if outside(e) {
			return layout.Pack(slices.DeleteFunc(slices.Collect(edges.All()), outside))
		}
	}
	return edges
}
