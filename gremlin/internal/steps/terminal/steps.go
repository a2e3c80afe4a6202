// Package terminal has the methods that end a query's text, such as next() and toList().
//
// Gremlin Server sends the value of a script by iterating over it. So toList() changes nothing, and where next() gives a
// collection or a map, its items or its entries are the results.
package terminal

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "hasNext", Build: always(hasNext)},
	{Name: "iterate", Build: always(iterate)},
	{Name: "next", Max: 1, Build: next},
	{Name: "toBulkSet", Build: always(toBulkSet)},
	{Name: "toList", Build: always(traverse.Chain())},
	{Name: "toSet", Build: func(*plan.Compiler, *plan.Node) (traverse.Step, error) { return traverse.Dedup(nil), nil }},
	{Name: "tryNext", Build: func(*plan.Compiler, *plan.Node) (traverse.Step, error) { return traverse.Range(0, 1, false), nil }},
}

func always(step traverse.Step) plan.Build {
	return func(*plan.Compiler, *plan.Node) (traverse.Step, error) { return step, nil }
}

func hasNext(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		batch, err := in(1)
		return s.Of(s.Start(gtype.Bool(len(batch) > 0))), err
	})
}

func iterate(_ *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		return traverse.Empty, traverse.Drain(in, func([]traverse.Traverser) error { return nil })
	})
}

// toBulkSet puts equal results together, whatever their paths.
func toBulkSet(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		var seen traverse.Index
		var all []traverse.Traverser
		err := traverse.Drain(in, func(batch []traverse.Traverser) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				key := s.Key(batch[i].Value)
				if at, added := seen.Add(key); !added {
					all[at].Bulk, err = traverse.AddBulk(all[at].Bulk, batch[i].Bulk)
					continue
				}
				all = append(all, batch[i])
				err = s.Hold(traverse.TraverserBytes + traverse.EntryBytes + len(key.Text) + s.Size(batch[i].Value))
			}
			return err
		})
		return s.Of(all...), err
	})
}

func next(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 1 {
		count, err := n.Whole(n.Args[0])
		return traverse.Range(0, max(count, 0), false), err
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			batch, err := in(1)
			if err != nil {
				return nil, err
			}
			if len(batch) == 0 {
				return nil, NoResult(n)
			}
			if err := gtype.Check(batch[0].Value); err != nil {
				return nil, err
			}
			values := plan.Unfolded(batch[0].Value)
			if err := s.Hold(len(values) * traverse.TraverserBytes); err != nil {
				return nil, err
			}
			results := make([]traverse.Traverser, len(values))
			for i, v := range values {
				results[i] = traverse.Traverser{Value: v, Bulk: 1}
			}
			return s.Of(results...), nil
		})
	}, nil
}

// NoResult is the error of a next() that has nothing to give.
func NoResult(n *plan.Node) error {
	return n.Errorf("the traversal has no result: use tryNext() or toList() where there may be none")
}
