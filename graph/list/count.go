package list

import (
	"sort"

	"github.com/taograph/taograph/graph/list/internal/btree"
)

// Bounded reports whether w has a bound on time.
func (w *Window) Bounded() bool { return w.High != NoHigh || w.Low != NoLow }

// Includes reports whether a time is within w's bounds.
func (w *Window) Includes(time int64) bool { return w.Low <= time && time <= w.High }

// keys returns the range of w's times among the edges with a value's key, which is empty in the tree by time.
func (w *Window) keys(valueKey string) btree.Range {
	return btree.Range{Start: placeKey(valueKey, Place{Time: w.High}), End: placeKey(valueKey, Place{Time: w.Low, Peer: pastPeers})}
}

// countWithin returns how many edges are within w's times, and have the value of where unless that is nil. It reads
// the paths to the two bounds.
func (l *longList) countWithin(where *Filter, w *Window) (n uint64) {
	var valueKey string
	if where != nil {
		valueKey = where.Key
	}
	for e := range l.inline.All() {
		if w.Includes(e.Time) && (where == nil || where.KeyOf(e) == valueKey) {
			n++
		}
	}
	switch {
	case w.Low > w.High:
		return 0
	case where != nil && !w.Bounded():
		return n + l.countOutside(where.View())
	}
	keys := w.keys(valueKey)
	if w.High >= l.newest && where == nil { // which spares the path to the newest block
		keys.Start = ""
	}
	if w.Low <= l.newest {
		n += l.edgeTree(where).Count(keys.Start, keys.End)
	}
	return n + uint64(len(l.oldEdges(where, w.keys(valueKey))))
}

// CountWithin returns how many stored edges are within w's times. ok is as in Find.
func (h Header) CountWithin(row Columns, w Window) (n uint64, ok bool) {
	l := longList{Header: h, row: row}
	n = l.countWithin(nil, &w)
	return n, !l.failed
}

// Oldest returns the places of the oldest stored edges within w's times, up to its Limit. ok is as in Find.
func (h Header) Oldest(row Columns, w Window) (places []Place, ok bool) {
	l := longList{Header: h, row: row}
	keys := w.keys("")
	keys.Reverse = true
	keys.Limit = w.Limit
	edges, _, _ := l.read(nil, keys)
	for _, e := range edges {
		places = append(places, e.Place)
	}
	return places, !l.failed
}

// span returns the indexes of the edges held that are within w's times.
func (p Prefix) span(w *Window) (from, to int) {
	n := p.Len()
	to = n
	if w.High != NoHigh {
		from = sort.Search(n, func(i int) bool { return p.place(i).Time <= w.High })
	}
	if w.Low != NoLow {
		to = sort.Search(n, func(i int) bool { return p.place(i).Time < w.Low })
	}
	return from, to
}

// CountWithin returns how many of the list's edges are within w's times. ok is false if that depends on edges
// that p does not hold.
func (p Prefix) CountWithin(w *Window) (n uint64, ok bool) {
	from, to := p.span(w)
	switch {
	case to < p.Len() || p.Whole():
		return uint64(max(0, to-from)), true
	case w.Low == NoLow && (from < p.Len() || w.High == NoHigh):
		return p.Count() - uint64(from), true
	}
	return 0, false
}
