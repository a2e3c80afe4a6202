package scan

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/scan"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Open gives the objects that the search finds. They are in the order of ids, but for those from ordered indexes, which come last.
func (q *Search) Open(c *plan.Compiler, s *traverse.Scope) Elements {
	return Objects(c, s, false, func(set *types.Set) ([]Part, error) { return q.Parts(c, set) })
}

// Seen is the ids that have been given, so that none is given again. The zero value is empty.
type Seen struct{ ids map[string]struct{} }

// Objects gives those of some parts.
func Objects(c *plan.Compiler, s *traverse.Scope, descending bool, parts func(*types.Set) ([]Part, error)) Elements {
	var seen *Seen
	labels := map[uint32]bool{}
	next := opened(s, func(set *types.Set) (scan.Pager[string], error) {
		all, err := parts(set)
		if err != nil {
			return nil, err
		}
		for _, part := range all {
			labels[part.Label.ID] = true
			if seen == nil && (len(part.Lookups) > 1 || len(part.Lookups) == 1 && part.Lookups[0].Index().Ordered) {
				seen = new(Seen)
			}
		}
		return openParts(c, set, all, descending)
	})
	var ids []string
	more := true
	return paged(s, func(n int) (found gtype.List, _ bool, _ error) {
		if len(ids) == 0 {
			page, err := next(n)
			if err != nil {
				return nil, false, err
			}
			ids, more = seen.add(s, page.Items), page.More
		}
		vertices := make([]*gtype.Vertex, min(len(ids), n, idBatch))
		for i := range vertices {
			vertices[i] = &gtype.Vertex{ID: ids[i]}
		}
		ids = ids[len(vertices):]
		err := s.LoadVertices(vertices)
		for i := 0; i < len(vertices) && err == nil; i++ {
			var o *traverse.Object
			if o, err = s.Object(vertices[i]); err == nil && o.Label != nil && labels[o.Label.ID] {
				found = append(found, vertices[i])
			}
		}
		return found, more || len(ids) > 0, err
	})
}

// add returns those of some ids that are new.
func (seen *Seen) add(s *traverse.Scope, ids []string) []string {
	if seen == nil {
		return ids
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !seen.Add(s, id) })
}

// Add reports whether an id is new. The caller checks the memory.
func (seen *Seen) Add(s *traverse.Scope, id string) bool {
	if _, old := seen.ids[id]; old {
		return false
	}
	if seen.ids == nil {
		seen.ids = map[string]struct{}{}
	}
	seen.ids[id] = struct{}{}
	s.Release(-traverse.EntryBytes - len(id))
	return true
}

// openParts begins all their scans, so that a transaction's later writes are in none.
func openParts(c *plan.Compiler, set *types.Set, parts []Part, descending bool) (scan.Pager[string], error) {
	var byID, others []scan.Pager[string]
	unlisted := map[uint32]bool{}
	for _, part := range parts {
		if len(part.Lookups) == 0 && !set.Upgraded() {
			unlisted[part.Label.ID] = true
		} else if len(part.Lookups) == 0 {
			next, err := scanner(c).OfType(c.Context(), set, part.Label)
			if err != nil {
				return nil, err
			}
			byID = append(byID, next)
		}
		for _, l := range part.Lookups {
			next, err := scanner(c).InIndex(c.Context(), set, l, descending)
			if err != nil {
				return nil, err
			}
			if l.Index().Ordered {
				others = append(others, next)
			} else {
				byID = append(byID, next)
			}
		}
	}
	if len(unlisted) > 0 {
		store, err := scanner(c).Store(c.Context(), set, true, nil)
		if err != nil {
			return nil, err
		}
		byID = append(byID, ofTypes(store.Vertices(), unlisted))
	}
	if len(byID) > 0 {
		others = slices.Insert(others, 0, merged(byID))
	}
	return inTurn(others), nil
}

// ofTypes picks objects out of all, for as long as an upgrade has yet to list those of each type.
func ofTypes(next scan.Pager[scan.Vertex], labels map[uint32]bool) scan.Pager[string] {
	return func(ctx context.Context, n int) (scan.Page[string], error) {
		all, err := next(ctx, n)
		page := scan.Page[string]{More: all.More}
		for _, v := range all.Items {
			if labels[v.Object.Label] {
				page.Items = append(page.Items, v.ID)
			}
		}
		page.Passed = len(all.Items) - len(page.Items)
		return page, err
	}
}

func inTurn(scans []scan.Pager[string]) scan.Pager[string] {
	return func(ctx context.Context, n int) (page scan.Page[string], err error) {
		if len(scans) == 0 {
			return page, nil
		}
		if page, err = scans[0](ctx, n); !page.More {
			scans = scans[1:]
		}
		page.More = len(scans) > 0
		return page, err
	}
}

// merged puts scans that are each in the order of ids in one such order.
func merged(scans []scan.Pager[string]) scan.Pager[string] {
	if len(scans) == 1 {
		return scans[0]
	}
	pages := slices.Repeat([]scan.Page[string]{{More: true}}, len(scans))
	return func(ctx context.Context, n int) (page scan.Page[string], err error) {
		const pastIDs = "\xff"
		horizon := pastIDs // no id that is unread comes before it
		for i := range pages {
			p := &pages[i]
			if len(p.Items) == 0 && p.More {
				if *p, err = scans[i](ctx, min(n, idBatch)); err != nil {
					return page, err
				}
				page.Passed += p.Passed
			}
			if p.More && len(p.Items) == 0 {
				horizon = ""
			} else if p.More {
				horizon = min(horizon, p.Items[len(p.Items)-1])
			}
		}
		for i := range pages {
			p := &pages[i]
			for len(p.Items) > 0 && p.Items[0] <= horizon {
				page.Items, p.Items = append(page.Items, p.Items[0]), p.Items[1:]
			}
		}
		slices.Sort(page.Items)
		page.More = horizon != pastIDs
		return page, nil
	}
}
