package tree

import (
	"context"
	"slices"
	"strings"
)

// Search asks for the ids with the highest counts.
type Search struct {
	Limit int
	// Measure returns the exact entries of some ids, in the same order.
	Measure func(ctx context.Context, ids []string) ([]Entry, error)
	// Except has ids to leave out.
	Except map[string]bool
	// Sweep also removes the subtrees in which nothing counts any more, until the tree is Full.
	Sweep bool
}

// Found answers a Search.
type Found struct {
	// Top is in the order of rank, and has no count of 0.
	Top []Entry
	// Spared is about how many entries the next search need not measure, if the tree's changes are stored.
	Spared int
}

// nodeWork is the read of a node, in entries that could be measured instead.
const nodeWork = 16

type search struct {
	*Tree
	Search
	Found
}

// Search measures the entries whose bounds could put them in the top, until none is left. It goes depth first, so that it
// holds only one path. Until the tree is Full, it corrects the nodes that it reads, so no bound misleads many searches.
func (t *Tree) Search(ctx context.Context, q Search) (Found, error) {
	root, err := t.root(ctx)
	if err != nil {
		return Found{}, err
	}
	s := &search{Tree: t, Search: q}
	if _, err := s.visit(ctx, root, nil); err != nil {
		return Found{}, err
	}
	// With the winners in the root, the next search can start from their counts.
	deep := slices.DeleteFunc(slices.Clone(kept(s.Top)), func(e Entry) bool { return root.has(e.ID) })
	s.Spared += nodeWork * len(deep)
	return s.Found, t.Insert(ctx, deep)
}

func (s *search) couldEnter(bound Entry) bool {
	return bound.Count > 0 && (len(s.Top) < s.Limit || Compare(bound, s.Top[len(s.Top)-1]) < 0)
}

// visit reports whether it has changed n.
func (s *search) visit(ctx context.Context, n *node, above []*node) (changed bool, err error) {
	writable := !s.Full() || s.changed[n.name] != nil // and then so is every node above
	before := len(n.entries)
	dropOlder(n, above)
	if changed, err = s.measure(ctx, n); err != nil {
		return false, err
	}
	var bounds [fanOut]Entry
	var branches []int
	for b, child := range n.children {
		if !child.empty() {
			bounds[b] = child.bound(s.times)
			branches = append(branches, b)
		}
	}
	slices.SortFunc(branches, func(a, b int) int { return Compare(bounds[a], bounds[b]) })
	for _, b := range branches {
		spent := s.Sweep && bounds[b].Count == 0 && n.children[b].due == Never && !s.Full()
		if !spent && !s.couldEnter(bounds[b]) {
			continue
		}
		childChanged, err := s.changeChild(ctx, n, b, func(child *node) (bool, error) { return s.visit(ctx, child, append(above, n)) })
		if err != nil {
			return false, err
		}
		changed = changed || childChanged
	}
	n.prune(s.times)
	if !writable || !changed && len(n.entries) == before {
		return false, nil
	}
	s.Spared += nodeWork
	return true, s.save(ctx, n)
}

// measure offers the top those entries of n that could enter it, best first, and reports whether it corrected any.
func (s *search) measure(ctx context.Context, n *node) (corrected bool, _ error) {
	var candidates []Entry
	for _, e := range n.entries {
		if bound := s.times.Bound(e); s.couldEnter(bound) && !s.Except[e.ID] {
			candidates = append(candidates, bound)
		}
	}
	slices.SortFunc(candidates, Compare)
	for batch := max(s.Limit, 16); ; batch *= 2 {
		var ids []string
		for len(candidates) > 0 && len(ids) < batch && s.couldEnter(candidates[0]) {
			ids = append(ids, candidates[0].ID)
			candidates = candidates[1:]
		}
		if len(ids) == 0 {
			return corrected, nil
		}
		exact, err := s.Measure(ctx, ids)
		if err != nil {
			return false, err
		}
		for _, e := range exact {
			if i, _ := n.find(e.ID); n.entries[i] != e {
				n.entries[i] = e
				corrected = true
				s.Spared++
			}
		}
		if err := s.offer(ctx, exact); err != nil {
			return false, err
		}
	}
}

// offer merges into the top those of some exact entries that belong there.
func (s *search) offer(ctx context.Context, exact []Entry) error {
	entering := slices.DeleteFunc(exact, func(e Entry) bool { return !s.couldEnter(e) })
	slices.SortFunc(entering, Compare)
	growth, unmoved := 0, len(s.Top)
	s.Top = append(s.Top, entering...)
	for i, e := range slices.Backward(entering) {
		at, _ := slices.BinarySearchFunc(s.Top[:unmoved], e, Compare)
		copy(s.Top[at+i+1:], s.Top[at:unmoved])
		unmoved = at
		e.ID = strings.Clone(e.ID) // or it would keep its node in memory
		s.Top[at+i] = e
		if len(s.Top)-len(entering)+i < s.Limit {
			growth += e.size()
		}
	}
	s.Top = s.Top[:min(len(s.Top), s.Limit)]
	return s.held.Add(ctx, 2*growth)
}
