// Package scan finds the vertices and edges that a traversal starts from: by their ids, by an index, or by reading them all.
package scan

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Elements is a [traverse.Stream] of vertices or edges that no traverser has yet.
type Elements func(want int) (gtype.List, error)

// paged hands out the pages that next reads, in batches. next says whether there may be more.
func paged(s *traverse.Scope, next func(want int) (page gtype.List, more bool, err error)) Elements {
	var demand traverse.Demand
	var rest gtype.List
	more := true
	return func(want int) (_ gtype.List, err error) {
		for len(rest) == 0 && more {
			if rest, more, err = next(min(demand.Next(want), traverse.Batch)); err != nil {
				return nil, err
			}
			if err := s.Check(); err != nil {
				return nil, err
			}
		}
		n := min(len(rest), s.BatchSize(want))
		batch := rest[:n:n]
		rest = rest[n:]
		return batch, nil
	}
}

// AllVertices gives every vertex, in the order of ids.
func AllVertices(c *plan.Compiler, s *traverse.Scope) Elements {
	var found Elements
	return func(want int) (gtype.List, error) {
		if found == nil {
			ids, err := c.Graph.IDs(s.Context())
			if err != nil {
				return nil, err
			}
			found = VerticesByID(c, s, ids)
		}
		return found(want)
	}
}

// Match asks for vertices, as mergeV does.
type Match struct {
	// ID and Label are empty for any.
	ID, Label string
	// Values has, for some keys, a value that the property must have among its own.
	Values map[string]gtype.Value
}

// Matching gives the vertices that match, by the best index.
func Matching(c *plan.Compiler, s *traverse.Scope, m Match) Elements {
	candidates := AllVertices(c, s)
	if m.ID != "" {
		candidates = VerticesByID(c, s, []string{m.ID})
	}
	return paged(s, func(want int) (page gtype.List, more bool, _ error) {
		batch, err := candidates(want)
		for _, v := range batch {
			if ok, err := m.admits(c, v); err != nil {
				return nil, false, err
			} else if ok {
				page = append(page, v)
			}
		}
		return page, len(batch) > 0, err
	})
}

func (m Match) admits(c *plan.Compiler, v gtype.Value) (bool, error) {
	if label, err := c.LabelOf(v); err != nil || m.Label != "" && label != m.Label {
		return false, err
	}
	for key, wanted := range m.Values {
		fields, err := c.Fields(v, key)
		found := false
		for _, f := range fields {
			for _, value := range f.Values {
				found = found || gtype.Equal(value, wanted)
			}
		}
		if !found {
			return false, err
		}
	}
	return true, nil
}
