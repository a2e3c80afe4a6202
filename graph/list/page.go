package list

import (
	"cmp"
	"math"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// skipStep bounds the memory that skipping an offset takes.
const skipStep = 4096

// slice returns the columns of the window, and one more to tell whether it goes on.
func (q *Query) slice() kcv.Slice {
	s := kcv.Slice{Limit: q.Offset + q.Limit + 1, Reverse: q.Oldest}
	if q.Offset > skipStep {
		s.Limit = skipStep
	}
	prefix := layout.TimePrefix
	if len(q.Where) > 0 {
		prefix = q.Where[0].View().Prefix()
	}
	// No peer holds the byte ff, which is not UTF-8.
	s.Start, s.End = layout.Column(prefix, layout.Place{Time: q.High}), layout.Column(prefix, layout.Place{Time: q.Low, Peer: "\xff"})
	if q.Ordered() {
		all := q.Order.View().Prefix()
		s.Start, s.End, prefix = all, all+value.Past, all+q.AfterKey
	} else if len(q.Where) == 0 && q.High == NoHigh {
		s.Start = "" // which brings the header along
	}
	if q.After.Peer != "" && q.Oldest {
		s.End = min(s.End, layout.Column(prefix, q.After))
	} else if q.After.Peer != "" {
		s.Start = max(s.Start, layout.Column(prefix, q.After)+"\x00")
	}
	return s
}

// decodeEntry reads a ByTime or ByValue column.
func decodeEntry(entry kcv.Entry) (layout.Edge, bool) {
	if entry.Column[0] == layout.ByTime {
		return layout.DecodeTimeEntry(entry)
	}
	r := enc.NewReader(entry.Value)
	e := layout.ReadEdge(&r)
	return e, r.Done()
}

func (r *reading) takePage(entries []kcv.Entry, a *Answer) (done bool, err error) {
	if uint64(r.Offset) >= a.Count {
		return true, nil
	}
	if left := r.Offset - skipStep; left > 0 && len(entries) == skipStep {
		last, ok := decodeEntry(entries[skipStep-1])
		if !ok {
			return true, layout.Damaged(r.row.Key)
		}
		r.Query = new(*r.Query)
		r.Pass(last)
		r.Offset = left
		return false, nil
	}
	entries = entries[min(r.Offset, len(entries)):]
	if a.More = len(entries) > r.Limit; a.More {
		entries = entries[:r.Limit]
	}
	if r.Oldest {
		slices.Reverse(entries)
	}
	edges := make([]layout.Edge, len(entries))
	for i, entry := range entries {
		var ok bool
		if edges[i], ok = decodeEntry(entry); !ok {
			return true, layout.Damaged(r.row.Key)
		}
	}
	a.Edges = layout.Pack(edges)
	return true, nil
}

// takeInline does in memory, for a short list, what the columns of a long one do.
func (r *reading) takeInline(h layout.Header, a *Answer) {
	w, edges := r.Window, h.Inline
	if a.Count = h.Count; len(r.Where) == 0 && !r.Ordered() {
		switch {
		case r.Kind == Count || h.Count == 0:
			return
		case r.Kind == Range && w == Newest(w.Limit) && uint64(w.Limit) >= h.Count:
			a.Edges = edges
			return
		}
	}
	if len(r.Where) > 0 {
		f := r.Where[0]
		edges = layout.Pack(slices.DeleteFunc(slices.Collect(edges.All()), func(e layout.Edge) bool { return f.KeyOf(e) != f.Key }))
	}
	n, _ := edges.Len()
	if a.Count = uint64(n); r.Ordered() {
		edges, w.After = r.inOrder(edges), layout.Place{}
		n, _ = edges.Len()
	}
	switch list := NewPrefix(0, uint64(n), edges, math.MaxInt, math.MaxInt); r.Kind {
	case Range:
		a.Edges, a.More, _ = list.Page(&w)
	case Get:
		a.Edges, _ = Gather(r.Query, func(peer string) (layout.Edges, bool) { return list.FindAll(r.Query, peer), true })
	}
}

// inOrder sorts edges by the query's field, and leaves out those that its cursor has passed.
func (q *Query) inOrder(packed layout.Edges) layout.Edges {
	edges := slices.Collect(packed.All())
	slices.SortStableFunc(edges, func(a, b layout.Edge) int { return cmp.Compare(q.Order.KeyOf(a), q.Order.KeyOf(b)) })
	return layout.Pack(slices.DeleteFunc(edges, func(e layout.Edge) bool {
		c := cmp.Or(cmp.Compare(q.Order.KeyOf(e), q.AfterKey), e.Compare(q.After))
		return q.After.Peer != "" && (c == 0 || (c > 0) == q.Oldest)
	}))
}
