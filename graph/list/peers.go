package list

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// peerLookup is the state of a read by peer. In a long list, a peer's column gives the time, and that
// leads to the edge.
type peerLookup struct {
	asked []string
	multi bool
	limit int

	peers  []string // whose times are to be read
	places []Place  // whose edges are
	rounds int

	found map[string][]Edge // by id, in a long list
	whole Prefix            // a short list, unless it is empty
}

// maxRounds bounds the lookup of an edge whose time keeps changing.
const maxRounds = 100

func (l *peerLookup) parallel(peer string) bool { return l.multi && !HasKey(peer) }

func parallelLimit(limit int) int {
	if limit > 0 {
		return limit
	}
	return valid.MaxPage + 1
}

func (l *peerLookup) askPeers(slice func(kcv.Slice)) {
	for _, peer := range l.peers {
		column := peerColumn(peer)
		if l.parallel(peer) {
			slice(kcv.Slice{Start: column + "\x00", End: column + "\x01", Limit: parallelLimit(l.limit)})
		} else {
			slice(kcv.Column(column))
		}
	}
	for _, place := range l.places {
		slice(kcv.Column(timeColumn(place)))
	}
}

// takePeers moves each peer one step on: from its time to its edge or, if the edge has moved
// between two rounds, back to its time.
func (r *Read) takePeers(results []kcv.Result) (done bool, err error) {
	var peers []string
	var places []Place
	for _, result := range results[:len(r.peers)] {
		for _, entry := range result.Entries {
			place, ok := decodePeerEntry(entry)
			if !ok {
				return true, layout.Damaged(r.key)
			}
			places = append(places, place)
		}
	}
	if r.limit == 0 && len(places) > valid.MaxPage {
		r.More = true
		r.found = nil
		return true, nil
	}
	for i, result := range results[len(r.peers):] {
		if len(result.Entries) == 0 {
			peers = append(peers, r.places[i].Peer)
			continue
		}
		e, ok := decodeTimeEntry(result.Entries[0])
		if !ok {
			return true, layout.Damaged(r.key)
		}
		if r.found == nil {
			r.found = map[string][]Edge{}
		}
		id, _ := SplitPeer(e.Peer)
		r.found[id] = append(r.found[id], e)
	}
	r.peers, r.places = peers, places
	if len(peers)+len(places) == 0 {
		return true, nil
	}
	r.rounds++
	if r.rounds > maxRounds {
		id, _, _ := layout.SplitKey(r.key)
		return true, fault.Overloaded.Errorf(
			"an edge of %s kept moving while it was read: try again, and if that fails run taograph check", fault.Quote(id))
	}
	return false, nil
}

// Found returns the edges that a peer of a finished [ReadPeers] stands for.
func (r *Read) Found(peer string) Edges {
	parallel := r.parallel(peer)
	switch {
	case r.whole != "" && parallel:
		return r.whole.FindParallel(peer, r.limit)
	case r.whole != "":
		return r.whole.Find(peer)
	}
	id, _ := SplitPeer(peer)
	edges := slices.DeleteFunc(slices.Clone(r.found[id]), func(e Edge) bool { return e.Peer != peer && !parallel })
	return byKey(edges, r.limit)
}

// byKey returns the first of some edges to one id, once each and by key.
func byKey(edges []Edge, limit int) Edges {
	slices.SortFunc(edges, func(a, b Edge) int { return strings.Compare(a.Peer, b.Peer) })
	edges = slices.CompactFunc(edges, func(a, b Edge) bool { return a.Peer == b.Peer })
	return Pack(edges[:min(len(edges), parallelLimit(limit))])
}
