package list

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// peerLookup is the state of a read by peer. In a long list, the tree by peer gives the time, and that
// leads to the edge.
type peerLookup struct {
	asked []string
	multi bool

	found map[string][]Edge // by id, in a long list
	whole Prefix            // a short list, unless it is empty
}

func (l *peerLookup) parallel(peer string) bool { return l.multi && !HasKey(peer) }

func parallelLimit(limit int) int {
	if limit > 0 {
		return limit
	}
	return valid.MaxPage + 1
}

// lookUp returns the edges to the peers in a long list.
func (r *Read) lookUp(l *longList) (edges []Edge) {
	var places []Place
	for _, peer := range slices.Compact(slices.Sorted(slices.Values(r.asked))) {
		if r.parallel(peer) {
			places = append(places, r.parallelWithin(l, peer)...)
		} else if p, found := l.place(peer); found {
			places = append(places, p)
		}
		r.More = r.window.Limit == 0 && len(places) > valid.MaxPage
		if r.More {
			return nil
		}
	}
	for _, p := range places {
		edges = append(edges, l.at(p))
		if r.alone && len(places) == 1 && len(r.long.wanted) > 0 {
			r.long.prefetch(l.edgeTree(nil).Path(placeKey("", p)))
		}
	}
	return edges
}

// parallelWithin returns the first places, by key, of the edges to an id that are within the read's times.
func (r *Read) parallelWithin(l *longList, id string) []Place {
	limit := parallelLimit(r.window.Limit)
	for n := limit; ; n *= 4 {
		places := l.parallelPlaces(id, n)
		all := len(places) < n
		places = slices.DeleteFunc(places, func(p Place) bool { return !r.window.Includes(p.Time) })
		if all || len(places) >= limit {
			return places[:min(len(places), limit)]
		}
	}
}

// prefetchPeers saves the lookup of one peer a round for each level of the trees.
func (r *Read) prefetchPeers(l *longList) {
	if r.alone && len(r.asked) == 1 && l.indexed {
		l.edgeTree(nil) // for its root
		r.long.prefetch(l.peerTree().Path(r.asked[0]))
	}
}

func (l *longRead) prefetch(slices []kcv.Slice) {
	for _, s := range slices {
		l.Stored(s)
	}
}

func (l *peerLookup) keepFound(edges []Edge) {
	l.found = make(map[string][]Edge, len(edges))
	for _, e := range edges {
		id, _ := SplitPeer(e.Peer)
		l.found[id] = append(l.found[id], e)
	}
}

// Found returns the edges that a peer of a finished [ReadPeers] stands for.
func (r *Read) Found(peer string) Edges {
	parallel := r.parallel(peer)
	switch {
	case r.whole != "" && parallel:
		return r.whole.FindParallel(peer, &r.window)
	case r.whole != "":
		return r.whole.Find(peer)
	}
	id, _ := SplitPeer(peer)
	edges := slices.DeleteFunc(slices.Clone(r.found[id]), func(e Edge) bool { return e.Peer != peer && !parallel })
	return byKey(edges, r.window.Limit)
}

// byKey returns the first of some edges to one id, once each and by key.
func byKey(edges []Edge, limit int) Edges {
	slices.SortFunc(edges, func(a, b Edge) int { return strings.Compare(a.Peer, b.Peer) })
	edges = slices.CompactFunc(edges, func(a, b Edge) bool { return a.Peer == b.Peer })
	return Pack(edges[:min(len(edges), parallelLimit(limit))])
}
