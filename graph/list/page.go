package list

import (
	"cmp"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/value"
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

// skipStep bounds the memory that skipping an offset takes.
const skipStep = 4096

// pageSlice returns the columns of the window, and one more to tell whether it goes on.
func (r *Read) pageSlice() kcv.Slice {
	w := &r.window
	s := kcv.Slice{Limit: w.Offset + w.Limit + 1, Reverse: w.Oldest}
	if w.Offset > skipStep {
		s.Limit = skipStep
	}
	prefix := timePrefix
	if r.where != nil {
		prefix = r.where.View().prefix()
	}
	s.Start = placeColumn(prefix, Place{Time: w.High})
	s.End = placeColumn(prefix, Place{Time: w.Low, Peer: pastPeers})
	if r.order != nil {
		all := r.order.View().prefix()
		s.Start, s.End = all, all+value.Past
		prefix = all + r.afterKey
	} else if r.where == nil && w.High == NoHigh {
		s.Start = "" // which brings the header along
	}
	if w.After.Peer != "" && w.Oldest {
		s.End = min(s.End, placeColumn(prefix, w.After))
	} else if w.After.Peer != "" {
		s.Start = max(s.Start, placeColumn(prefix, w.After)+"\x00")
	}
	return s
}

func (r *Read) takePage(entries []kcv.Entry) (done bool, err error) {
	w := &r.window
	if uint64(w.Offset) >= r.Count {
		return true, nil
	}
	if w.Offset > skipStep && len(entries) == skipStep {
		last, ok := decodeEdgeEntry(entries[skipStep-1])
		if !ok {
			return true, layout.Damaged(r.key)
		}
		w.After = last.Place
		w.Offset -= skipStep
		if r.order != nil {
			r.afterKey = r.order.KeyOf(last)
		}
		return false, nil
	}
	entries = entries[min(w.Offset, len(entries)):]
	r.More = len(entries) > w.Limit
	if r.More {
		entries = entries[:w.Limit]
	}
	if w.Oldest {
		slices.Reverse(entries)
	}
	edges := make([]Edge, len(entries))
	for i, entry := range entries {
		var ok bool
		edges[i], ok = decodeEdgeEntry(entry)
		if !ok {
			return true, layout.Damaged(r.key)
		}
	}
	r.Edges = Pack(edges)
	return true, nil
}

// takeInline does in memory, for a short list, what the columns of a long one do.
func (r *Read) takeInline(h Header) {
	w := r.window
	edges := h.inline
	r.Count = h.count
	if r.where == nil && r.order == nil {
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
