// Package reduce has the steps that gather traversers, to count, sum, sort or group them.
package reduce

import (
	"cmp"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

const reduces = plan.Barrier | plan.Reduces

// Steps has this package's rows of the table. Those of group, groupCount and tree, which may fill a side effect, are in
// the package effect.
var Steps = []plan.Def{
	{Name: "count", Max: 1, Traits: reduces, Build: count},
	{Name: "fold", Max: 2, Traits: reduces, Build: Build},
	{Name: "max", Max: 1, Traits: reduces, Build: Build},
	{Name: "mean", Max: 1, Traits: reduces, Build: Build},
	{Name: "min", Max: 1, Traits: reduces, Build: Build},
	{Name: "order", Max: 1, Modulators: []string{"by"}, Traits: plan.Barrier, Build: order},
	{Name: "sum", Max: 1, Traits: reduces, Build: Build},
}

// State is what a reduction has gathered so far.
type State interface {
	// Result returns the value, if there is one. Nothing that is added later changes it.
	Result(*traverse.Scope) (_ gtype.Value, found bool, _ error)
	// Seed starts it from a value that withSideEffect gave.
	Seed(*traverse.Scope, gtype.Value) error
}

// Reduction makes one value of many traversers.
type Reduction struct {
	// Reductions of one Kind can add to one State.
	Kind string
	New  func() State
	// Add has the scope hold what it keeps. While it waits to read, another call may add to the same state.
	Add func(*traverse.Scope, State, []traverse.Traverser) error
}

// NewReduction returns the reduction of a state of one type.
func NewReduction[S State](kind string, start func() S, add func(S, *traverse.Scope, []traverse.Traverser) error) *Reduction {
	return &Reduction{
		Kind: kind,
		New:  func() State { return start() },
		Add: func(s *traverse.Scope, state State, batch []traverse.Traverser) error {
			return add(state.(S), s, batch)
		},
	}
}

// Of compiles the reduction of a step. It is nil if the step is none of those that have one.
func Of(c *plan.Compiler, n *plan.Node) (*Reduction, error) {
	switch n.Name {
	case "count":
		return counting(), onlyScope(n)
	case "sum", "mean", "min", "max":
		return arithmetic(c, n)
	case "fold":
		return folding(c, n)
	case "group":
		return grouping(c, n)
	case "groupCount":
		return groupCounting(c, n)
	case "tree":
		return branching(c, n)
	}
	return nil, nil
}

func onlyScope(n *plan.Node) error {
	if rest := n.Unscoped(); len(rest) > 0 {
		return n.Needs("a Scope, local or global", rest[0])
	}
	return nil
}

// Build is that of a step that has a Reduction.
func Build(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	r, err := Of(c, n)
	if err != nil {
		return nil, err
	}
	if n.IsLocal() {
		return traverse.Map(r.ofParts), nil
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			state, held := r.New(), s.Round()
			if err := traverse.Drain(in, func(batch []traverse.Traverser) error { return r.Add(held, state, batch) }); err != nil {
				return nil, err
			}
			v, found, err := state.Result(held)
			held.Close()
			if err == nil && found {
				v, err = c.MadeWhole(v)
			}
			if err != nil || !found {
				return traverse.Empty, plan.At(n.Instruction, err)
			}
			return s.Of(s.Start(v)), nil
		})
	}, nil
}

// ofParts reduces the parts of a traverser's value. A value that has none stands for itself.
func (r *Reduction) ofParts(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
	state, one := r.New(), make([]traverse.Traverser, 1)
	for _, v := range plan.Unfolded(t.Value) {
		one[0] = traverse.Traverser{Value: v, Bulk: 1}
		if err := r.Add(s, state, one); err != nil {
			return nil, false, err
		}
	}
	return state.Result(s)
}

// Project gives take the value of a by() for each traverser that has one, in order.
func Project(s *traverse.Scope, by *plan.By, batch []traverse.Traverser, take func(traverse.Traverser, gtype.Value) error) error {
	if by.Identity {
		for _, t := range batch {
			if err := cmp.Or(take(t, t.Value), s.Check()); err != nil {
				return err
			}
		}
		return nil
	}
	values, found, err := by.Each(s, batch)
	for i := 0; i < len(batch) && err == nil; i++ {
		if found[i] {
			err = cmp.Or(take(batch[i], values[i]), s.Check())
		}
	}
	return err
}
