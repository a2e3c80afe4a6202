// Package scan finds the vertices and edges that a traversal starts from: by their ids, by an index, or by reading them all.
//
// The types of the catalogue and of the importer are no part of a user's graph. Scans, and hops without labels, pass over
// each of them, unless the traversal names it in has() or hasLabel().
package scan

import (
	"context"

	"github.com/taograph/taograph/graph/scan"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// Elements is a [traverse.Stream] of vertices or edges that no traverser has yet.
type Elements func(want int) (gtype.List, error)

// pages reads the next page, of about n elements, and says whether there may be more.
type pages func(n int) (page gtype.List, more bool, err error)

// longPage is the size of a page when all are wanted.
const longPage = 4 * traverse.Batch

// paged hands out pages in batches. They start as small as what is wanted, and grow.
func paged(s *traverse.Scope, next pages) Elements {
	var demand traverse.Demand
	var rest gtype.List
	more, held := true, 0
	return func(want int) (_ gtype.List, err error) {
		for len(rest) == 0 && more {
			if rest, more, err = next(min(demand.Next(want), longPage)); err != nil {
				return nil, err
			}
			s.Release(held)
			held = 0
			for _, v := range rest {
				held += s.Size(v)
			}
			s.Release(-held)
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

// opened begins a scan when its first page is read. If that finds the schema to be old, it begins again with a fresh one.
func opened[T any](s *traverse.Scope, open func(*types.Set) (scan.Pager[T], error)) func(n int) (scan.Page[T], error) {
	var next scan.Pager[T]
	return func(n int) (page scan.Page[T], err error) {
		if next != nil {
			page, err = next(s.Context(), n)
		} else {
			err = s.UseSchema(func(set *types.Set) (err error) {
				if next, err = open(set); err == nil {
					page, err = next(s.Context(), n)
				}
				return err
			})
		}
		if err != nil {
			return page, err
		}
		return page, s.Spend(page.Passed + len(page.Items))
	}
}

func nothing[T any](context.Context, int) (scan.Page[T], error) { return scan.Page[T]{}, nil }

func scanner(c *plan.Compiler) scan.Scanner {
	if c.Tx != nil {
		return c.Tx.Scanner()
	}
	return c.Graph.Scanner()
}

var errOldSchema = types.Lacks(fault.Invalid.Errorf("the schema may be old"))

// refresh reads the schema again, unless the run has done so.
func refresh(r *traverse.Run) error {
	asked := errOldSchema
	return r.UseSchema(func(*types.Set) (err error) {
		err, asked = asked, nil
		return err
	})
}

// EdgeTypes returns those that a traversal sees where it names none.
func EdgeTypes(c *plan.Compiler, set *types.Set) (edges []*types.Edge) {
	for i := range set.Edges {
		if e := &set.Edges[i]; !set.ReservedEdge(e) || c.Uses().Labels[e.Name] {
			edges = append(edges, e)
		}
	}
	return edges
}

func shows(c *plan.Compiler, label *types.Label) bool {
	return !types.ReservedLabel(label.Name) || c.Uses().Labels[label.Name]
}
