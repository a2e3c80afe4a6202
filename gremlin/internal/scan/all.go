package scan

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/scan"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// AllVertices gives every vertex in the order of ids, and then the ids that only one-way edges lead to.
func AllVertices(c *plan.Compiler, s *traverse.Scope) Elements {
	v := &vertexScan{Compiler: c, scope: s}
	v.stored = opened(s, v.open)
	return paged(s, v.next)
}

type vertexScan struct {
	*plan.Compiler
	scope  *traverse.Scope
	set    *types.Set
	stored func(n int) (scan.Page[scan.Vertex], error) // nil at its end

	// These are nil unless there is a one-way type.
	oneWay func(n int) (scan.Page[*gtype.Edge], error)
	seen   map[string]struct{}
}

func (v *vertexScan) open(set *types.Set) (scan.Pager[scan.Vertex], error) {
	edges := EdgeTypes(v.Compiler, set)
	store, err := scanner(v.Compiler).Store(v.Context(), set, true, edges)
	if err != nil {
		return nil, err
	}
	v.set, v.oneWay, v.seen = set, nil, nil
	if edges = slices.DeleteFunc(edges, func(e *types.Edge) bool { return !e.OneWay }); len(edges) > 0 {
		v.seen = map[string]struct{}{}
		v.oneWay = opened(v.scope, func(*types.Set) (scan.Pager[*gtype.Edge], error) { return store.Edges(edges), nil })
	}
	return store.Vertices(), nil
}

func (v *vertexScan) next(n int) (found gtype.List, more bool, _ error) {
	if v.stored == nil {
		return v.farEnds(n)
	}
	if v.set == nil { // the rows may be of types that are newer than a cache's schema
		if err := refresh(v.Run); err != nil {
			return nil, false, err
		}
	}
	page, err := v.stored(n)
	if err != nil {
		return nil, false, err
	}
	found = make(gtype.List, 0, len(page.Items))
	for _, stored := range page.Items {
		v.see(stored.ID)
		if vertex := v.vertex(stored); vertex != nil && !v.Dropped(vertex) {
			found = append(found, vertex)
		}
	}
	if !page.More {
		v.stored = nil
	}
	return found, page.More || v.oneWay != nil, v.prefetch(page.Items)
}

// prefetch spares a transaction that takes one vertex at a time a read for each.
func (v *vertexScan) prefetch(page []scan.Vertex) error {
	if v.Tx == nil || !v.Lazy {
		return nil
	}
	var objects []graph.Vertex
	for _, stored := range page {
		if stored.Object.Label != 0 {
			objects = append(objects, graph.Vertex{ID: stored.ID})
		}
	}
	return v.Tx.Prefetch(v.Context(), objects, nil)
}

// vertex returns nil for one that is not to be seen.
func (v *vertexScan) vertex(stored scan.Vertex) *gtype.Vertex {
	o := traverse.Object{Props: stored.Object.Props, Version: stored.Version}
	if stored.Object.Label != 0 {
		o.Label, _ = v.set.LabelOf(stored.Object) // which fails if the type is newer than the scan
		if o.Label == nil || stored.Object.Hidden || !shows(v.Compiler, o.Label) {
			return nil
		}
	}
	if v.Tx != nil { // which is to see the object as it is when a step asks
		return &gtype.Vertex{ID: stored.ID}
	}
	return v.Found(stored.ID, o)
}

// see reports whether an id is new, if the scan must know that.
func (v *vertexScan) see(id string) (added bool) {
	if _, seen := v.seen[id]; seen || v.seen == nil {
		return false
	}
	v.seen[id] = struct{}{}
	v.scope.Release(-traverse.EntryBytes - len(id)) // which paged checks
	return true
}

func (v *vertexScan) farEnds(n int) (found gtype.List, more bool, _ error) {
	page, err := v.oneWay(n)
	for _, e := range page.Items {
		if id := strings.Clone(e.To); v.see(id) {
			found = append(found, &gtype.Vertex{ID: id})
		}
	}
	return found, page.More, err
}

// EdgeScan is the edges of the types whose names pass a test, which is nil for all.
type EdgeScan struct{ Label func(string) bool }

// Types returns those that it reads.
func (q EdgeScan) Types(c *plan.Compiler, set *types.Set) []*types.Edge {
	return slices.DeleteFunc(EdgeTypes(c, set), func(e *types.Edge) bool { return q.Label != nil && !q.Label(e.Name) })
}

// openEdges begins a scan of q's types, with a fresh schema.
func openEdges[T any](
	c *plan.Compiler, s *traverse.Scope, q EdgeScan, open func(*scan.Store, []*types.Edge) scan.Pager[T],
) func(n int) (scan.Page[T], error) {
	asked := errOldSchema
	return opened(s, func(set *types.Set) (_ scan.Pager[T], err error) {
		if err, asked = asked, nil; err != nil {
			return nil, err
		}
		edges := q.Types(c, set)
		if len(edges) == 0 {
			return nothing[T], nil
		}
		store, err := scanner(c).Store(s.Context(), set, false, edges)
		if err != nil {
			return nil, err
		}
		return open(store, edges), nil
	})
}

// Open gives each edge once, in the order of the ids that they leave.
func (q EdgeScan) Open(c *plan.Compiler, s *traverse.Scope) Elements {
	next := openEdges(c, s, q, (*scan.Store).Edges)
	return paged(s, func(n int) (gtype.List, bool, error) {
		page, err := next(n)
		found := make(gtype.List, 0, len(page.Items))
		for _, e := range page.Items {
			if !c.Dropped(e) { // with a vertex whose edges a job is to delete
				found = append(found, e)
			}
		}
		return found, page.More, err
	})
}

// Count returns how many Open would give. It reads only the headers of lists, but for those of symmetric types.
func (q EdgeScan) Count(c *plan.Compiler, s *traverse.Scope) (total int64, _ error) {
	next := openEdges(c, s, q, (*scan.Store).Counts)
	for more := true; more; {
		page, err := next(longPage)
		if err != nil {
			return 0, err
		}
		for _, n := range page.Items {
			total += int64(n)
		}
		more = page.More
	}
	return total, nil
}
