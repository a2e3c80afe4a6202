package list

import (
	"cmp"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/kcv"
)

// Window is a page of a list.
type Window struct {
	High, Low     int64 // inclusive bounds on time
	After         Place // the page starts past this place, unless its Peer is empty
	Offset, Limit int   // Limit is at least 1 in a page
	Oldest        bool  // count from the old end
}

// Bounds of a Window that leave nothing out.
const (
	NoHigh = math.MaxInt64
	NoLow  = math.MinInt64
)

// Newest returns the window of a list's first n edges.
func Newest(n int) Window { return Window{High: NoHigh, Low: NoLow, Limit: n} }

// treeRange returns the tree that holds the read's window, as for edgeTree, and the window's keys in it.
func (r *Read) treeRange() (*Filter, btree.Range) {
	w := &r.window
	keys := btree.Range{Reverse: w.Oldest, Skip: w.Offset - r.long.skipped, Limit: w.Limit, MaxBytes: r.detail.MaxBytes}
	f, valueKey := r.order, r.afterKey
	if f == nil {
		f, valueKey = r.where, ""
		if f != nil {
			valueKey = f.Key
		}
		if f != nil || w.High != NoHigh {
			keys.Start = placeKey(valueKey, Place{Time: w.High})
		}
		if f != nil || w.Low != NoLow {
			keys.End = placeKey(valueKey, Place{Time: w.Low, Peer: pastPeers})
		}
	}
	after := r.long.passed
	if after == "" && w.After.Peer != "" {
		after = placeKey(valueKey, w.After)
	}
	switch {
	case after == "":
	case w.Oldest:
		keys.End = min(cmp.Or(keys.End, after), after)
	default:
		keys.Start = max(keys.Start, after+"\x00")
	}
	return f, keys
}

// page returns the window of a long list, in the order of reading.
func (r *Read) page(l *longList) (edges []Edge) {
	state := r.long
	r.More = false
	if uint64(r.window.Offset) >= r.Count {
		return nil
	}
	f, keys := r.treeRange()
	for l.unconverted > 0 && keys.Skip > oldSkipStep {
		_, last, more := l.read(f, btree.Range{Start: keys.Start, End: keys.End, Reverse: keys.Reverse, Limit: oldSkipStep})
		if !more || l.failed || len(state.wanted) > 0 {
			return nil
		}
		*state = longRead{header: state.header, fetched: map[kcv.Slice][]kcv.Entry{}, skipped: state.skipped + oldSkipStep, passed: last}
		f, keys = r.treeRange()
	}
	edges, _, r.More = l.read(f, keys)
	bytes := 0
	for i, e := range edges {
		if keys.MaxBytes > 0 && bytes >= keys.MaxBytes {
			r.More = true
			return edges[:i]
		}
		if !e.HasStub() || r.detail.wants(i) {
			bytes += e.Size()
		}
	}
	return edges
}

// prefetchPage asks for the blocks that a page is likely to need before the nodes that lead to them are at
// hand. In a list that keeps changing, that is how the page catches up with its newest blocks, or its offset.
func (r *Read) prefetchPage(l *longList) {
	f, keys := r.treeRange()
	switch tree := l.edgeTree(f); {
	case !l.indexed: // there is only the root
	case r.asksForStart() && r.long.rounds == 1: // which has brought them
	case keys.Skip == 0:
		r.long.Stored(tree.Leaves(keys))
	case r.long.changes > 0:
		margin := edgeShape.Entries << min(r.long.changes, 6)
		keys.Skip = max(0, keys.Skip-margin)
		keys.Limit += 2 * margin
		tree.Read(keys, nil)
	}
}

// takeInline does in memory, for a short list, what the columns of a long one do.
func (r *Read) takeInline(h Header) {
	w := r.window
	edges := h.inline
	r.Count = h.count
	r.More = false // an earlier round may have found it longer
	if r.where == nil && r.order == nil && !r.counts {
		switch {
		case r.kind == readCount || h.count == 0:
			return
		case r.kind == readPage && w == Newest(w.Limit) && uint64(w.Limit) >= h.count:
			r.Edges = edges
			return
		}
	}
	if f := r.where; f != nil {
		edges = Pack(slices.DeleteFunc(slices.Collect(edges.All()), func(e Edge) bool { return f.KeyOf(e) != f.Key }))
	}
	n, _ := edges.Len()
	r.Count = uint64(n)
	if r.counts {
		r.Count, _ = NewPrefix(0, uint64(n), edges, math.MaxInt, math.MaxInt).CountWithin(&w)
	}
	if r.order != nil {
		edges = r.inOrder(edges)
		w.After = Place{}
		n, _ = edges.Len()
	}
	switch r.kind {
	case readPage:
		r.Edges, r.More, _ = NewPrefix(0, uint64(n), edges, math.MaxInt, math.MaxInt).Page(&w)
	case readPeers:
		r.whole = NewPrefix(0, uint64(n), edges, math.MaxInt, math.MaxInt)
	}
}

// inOrder sorts edges by the read's field, and leaves out those that its cursor has passed.
func (r *Read) inOrder(packed Edges) Edges {
	w := &r.window
	edges := slices.Collect(packed.All())
	slices.SortStableFunc(edges, func(a, b Edge) int { return cmp.Compare(r.order.KeyOf(a), r.order.KeyOf(b)) })
	return Pack(slices.DeleteFunc(edges, func(e Edge) bool {
		c := cmp.Or(cmp.Compare(r.order.KeyOf(e), r.afterKey), e.Compare(w.After))
		return w.After.Peer != "" && (c == 0 || (c > 0) == w.Oldest)
	}))
}
