package scan

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
)

const (
	// maxLongLists is how many lists that are not whole in their headers are read together, and firstPageBytes how much of each.
	maxLongLists   = 128
	firstPageBytes = 64 << 10
	// maxPassed ends a page of ids that have none of the edges, so that the caller can count them.
	maxPassed = 4096
)

// listWalk is a walk over the lists by which edges of some types leave.
type listWalk struct {
	walk
	codes []layout.List
	id    string // the last that was met
}

func (s *Store) listWalk(edges []*types.Edge) *listWalk {
	w := &listWalk{walk: walk{Store: s}}
	for _, e := range edges {
		w.codes = append(w.codes, layout.Out(e.ID))
	}
	slices.Sort(w.codes)
	return w
}

// lists is visit for those lists alone. It also returns how many more ids it met than such lists.
func (w *listWalk) lists(ctx context.Context, fn func(header) (enough bool, _ error)) (passed int, more bool, err error) {
	if len(w.codes) == 0 {
		return 0, false, nil
	}
	more, err = w.visit(ctx, func(h header) (bool, error) {
		if h.id != w.id {
			w.id = h.id
			passed++
		}
		if _, wanted := slices.BinarySearch(w.codes, h.code); !wanted {
			return passed >= maxPassed, nil
		}
		passed--
		return fn(h)
	})
	if err != nil {
		return 0, false, err
	}
	return max(passed, 0), more, w.confirm(ctx, w.codes...)
}

// Counts gives numbers that add up to that of the Edges. Each is the length of a list, or else stands for one symmetric edge.
func (s *Store) Counts(edges []*types.Edge) Pager[uint64] {
	symmetric := slices.DeleteFunc(slices.Clone(edges), func(e *types.Edge) bool { return !e.Symmetric })
	lengths := s.lengths(slices.DeleteFunc(slices.Clone(edges), func(e *types.Edge) bool { return e.Symmetric }))
	each := s.Edges(symmetric)
	return func(ctx context.Context, n int) (Page[uint64], error) {
		if lengths == nil {
			page, err := each(ctx, n)
			return Page[uint64]{Items: slices.Repeat([]uint64{1}, len(page.Items)), Passed: page.Passed, More: page.More}, err
		}
		page, err := lengths(ctx, n)
		if !page.More {
			lengths, page.More = nil, len(symmetric) > 0
		}
		return page, err
	}
}

func (s *Store) lengths(edges []*types.Edge) Pager[uint64] {
	w := s.listWalk(edges)
	return func(ctx context.Context, n int) (page Page[uint64], err error) {
		page.Passed, page.More, err = w.lists(ctx, func(h header) (bool, error) {
			count, err := s.count(ctx, h)
			if count > 0 {
				page.Items = append(page.Items, count)
			}
			return len(page.Items) >= n, err
		})
		return page, err
	}
}

// Edges gives those of some of the store's types, each once, in the order of the ids that they leave.
func (s *Store) Edges(edges []*types.Edge) Pager[*traverse.Edge] {
	e := &edgeScan{listWalk: s.listWalk(edges), more: true}
	return e.next
}

type edgeScan struct {
	*listWalk
	open []openList
	more bool // whether there are lists beyond those
}

// openList is a list with its next edges in hand.
type openList struct {
	query lookup.Query
	edges []list.Edge
	more  bool
}

func (e *edgeScan) next(ctx context.Context, n int) (page Page[*traverse.Edge], err error) {
	if len(e.open) == 0 {
		page.Passed, err = e.openLists(ctx, n)
	} else if len(e.open[0].edges) == 0 {
		e.open[0].query.MaxBytes = lookup.ScanBytes
		err = e.read(ctx, n, &e.open[0])
	}
	for err == nil && len(e.open) > 0 && len(page.Items) < n {
		l := &e.open[0]
		page.Items = e.take(page.Items, l)
		if l.more {
			break
		}
		e.open = e.open[1:]
	}
	page.More = e.more || len(e.open) > 0
	return page, err
}

// take appends the edges in hand. A symmetric edge is in the lists of both its ends, and counts at the lesser.
func (e *edgeScan) take(to []*traverse.Edge, l *openList) []*traverse.Edge {
	side := traverse.List{Side: types.Side{Edge: e.edges[l.query.List.Type()]}}
	for _, stored := range l.edges {
		if peer, _ := list.SplitPeer(stored.Peer); !side.Symmetric || l.query.ID <= peer {
			to = append(to, traverse.NewEdge(l.query.ID, side, stored))
		}
	}
	l.edges = nil
	return to
}

// openLists finds the next lists that hold n edges between them, and reads the start of each.
func (e *edgeScan) openLists(ctx context.Context, n int) (passed int, err error) {
	var total uint64
	var unread []int
	passed, e.more, err = e.lists(ctx, func(h header) (bool, error) {
		stored, err := list.DecodeHeader(h.Key, h.Value)
		if err != nil || stored.Count() == 0 {
			return false, err
		}
		h.id = strings.Clone(h.id)
		edges, whole := e.inline(h, stored)
		if !whole || slices.ContainsFunc(edges, func(e list.Edge) bool { return e.HasStub() }) {
			unread = append(unread, len(e.open))
		}
		l := openList{query: h.query(lookup.Range), edges: edges}
		l.query.MaxBytes = firstPageBytes
		e.open = append(e.open, l)
		total += stored.Count()
		return total >= uint64(n) || len(unread) == maxLongLists, nil
	})
	if err != nil {
		return 0, err
	}
	lists := make([]*openList, len(unread))
	for i, at := range unread {
		lists[i] = &e.open[at]
	}
	return passed, e.read(ctx, n, lists...)
}

// read reads up to n more edges of each of some lists.
func (e *edgeScan) read(ctx context.Context, n int, lists ...*openList) error {
	if len(lists) == 0 {
		return nil
	}
	queries, answers := make([]lookup.Query, len(lists)), make([]lookup.Answer, len(lists))
	for i, l := range lists {
		l.query.Limit = min(n, lookup.FirstPage)
		queries[i] = l.query
	}
	if err := e.source.Read(ctx, queries, answers); err != nil {
		return err
	}
	for i, l := range lists {
		l.edges, l.more = slices.Collect(answers[i].Edges.All()), answers[i].More
		if l.more {
			l.query.Pass(l.edges[len(l.edges)-1])
		}
	}
	return e.confirm(ctx)
}
