package scope

import (
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/internal/fault"
)

// maxOrders is how many are remembered for one list of clauses.
const maxOrders = 16

// solve returns the step that takes each traverser through some clauses. Their order depends on which variables it has bound,
// and is worked out once for each such set.
func (m *matcher) solve(clauses []*clause) traverse.Step {
	if len(clauses) == 0 {
		return traverse.Chain()
	}
	orders := map[string]traverse.Step{}
	return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (_ traverse.Stream, err error) {
		key := make([]byte, len(m.variables))
		for i, label := range m.variables {
			if hasLabel(t.Path, label) {
				key[i] = 1
			}
		}
		step := orders[string(key)]
		if step == nil {
			bound := map[string]bool{}
			for i, label := range m.variables {
				bound[label] = key[i] == 1
			}
			if step, err = m.order(clauses, bound); err != nil {
				return nil, err
			}
			if len(orders) < maxOrders {
				orders[string(key)] = step
			}
		}
		return step(s, s.Of(t)), nil
	})
}

// order chains clauses up to the first or(), after which traversers may differ in what they have bound.
func (m *matcher) order(clauses []*clause, bound map[string]bool) (traverse.Step, error) {
	var steps []traverse.Step
	for pending := slices.Clone(clauses); len(pending) > 0; {
		at := m.best(pending, bound)
		if err := m.Check(); err != nil {
			return nil, err
		}
		if at < 0 {
			return nil, m.node.Errorf("it cannot be solved: no pattern leads to the label %s, at which another starts",
				fault.Quote(m.unboundStart(pending, bound)))
		}
		next := pending[at]
		pending = slices.Delete(pending, at, at+1)
		if next.step == nil {
			return traverse.Chain(append(steps, m.either(next.alternatives), m.solve(pending))...), nil
		}
		if next.closing != nil && bound[*next.end] && m.SideEffects[*next.end] == nil {
			steps = append(steps, next.closing)
		} else {
			steps = append(steps, next.step)
		}
		for _, label := range next.binds {
			bound[label] = true
		}
	}
	return traverse.Chain(steps...), nil
}

// either gives the results of every alternative.
func (m *matcher) either(alternatives [][]*clause) traverse.Step {
	steps := make([]traverse.Step, len(alternatives))
	for i, clauses := range alternatives {
		steps[i] = m.solve(clauses)
	}
	return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		streams := make([]traverse.Stream, len(steps))
		for i, step := range steps {
			streams[i] = step(s, s.Of(t))
		}
		return traverse.Concat(streams...), nil
	})
}

// The ranks of a clause that can start. The lowest goes first.
const (
	filtering     = iota // it binds nothing, and moves nowhere
	checking             // its end is bound already
	leadingToTest        // it binds what a filter waits for
	expanding
	waiting // it looks up a label that another clause is yet to bind
)

// best returns the place of the clause to take next, or -1 if none can start.
func (m *matcher) best(pending []*clause, bound map[string]bool) int {
	at, lowest := -1, waiting+1
	for i, cl := range pending {
		if !m.canStart(cl, bound) {
			continue
		}
		if rank := cl.rank(pending, bound); rank < lowest {
			at, lowest = i, rank
		}
	}
	return at
}

func (m *matcher) canStart(cl *clause, bound map[string]bool) bool {
	for _, clauses := range cl.alternatives {
		if !m.solvable(clauses, maps.Clone(bound)) {
			return false
		}
	}
	return cl.start == nil || bound[*cl.start]
}

func (cl *clause) rank(pending []*clause, bound map[string]bool) int {
	rank := expanding
	for _, other := range pending {
		if other == cl {
			continue
		}
		if slices.ContainsFunc(other.binds, func(label string) bool { return !bound[label] && cl.needs(label) }) {
			return waiting
		}
		if other.filters && slices.ContainsFunc(cl.binds, other.reads.Has) {
			rank = leadingToTest
		}
	}
	switch {
	case cl.filters:
		return filtering
	case cl.end != nil && bound[*cl.end]:
		return checking
	}
	return rank
}

// needs reports whether cl looks up a label that it does not bind itself.
func (cl *clause) needs(label string) bool {
	if slices.Contains(cl.binds, label) {
		return false
	}
	for _, clauses := range cl.alternatives {
		if slices.ContainsFunc(clauses, func(inner *clause) bool { return inner.needs(label) }) {
			return true
		}
	}
	return cl.reads != nil && cl.reads.Has(label)
}

// solvable reports whether all of some clauses can start in some order. It adds what they bind to bound.
func (m *matcher) solvable(clauses []*clause, bound map[string]bool) bool {
	for pending := slices.Clone(clauses); len(pending) > 0; {
		before := len(pending)
		pending = slices.DeleteFunc(pending, func(cl *clause) bool {
			if !m.canStart(cl, bound) {
				return false
			}
			for _, label := range cl.binds {
				bound[label] = true
			}
			return true
		})
		if len(pending) == before || m.Check() != nil {
			return false
		}
	}
	return true
}

// unboundStart returns a label that one of some clauses waits to start at.
func (m *matcher) unboundStart(clauses []*clause, bound map[string]bool) string {
	for _, cl := range clauses {
		if cl.start != nil && !bound[*cl.start] {
			return *cl.start
		}
		for _, inner := range cl.alternatives {
			if reached := maps.Clone(bound); !m.solvable(inner, reached) {
				return m.unboundStart(inner, reached)
			}
		}
	}
	return ""
}
