package effect

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/reduce"
	"github.com/taograph/taograph/internal/fault"
)

// filling is a side effect that steps add to. It makes a value only when it is read, and keeps that until it next changes.
type filling struct {
	compiler *plan.Compiler
	key      string
	kind     string
	// scope lasts for the whole run.
	scope *traverse.Scope
	state reduce.State

	value          gtype.Value
	changes, since int // the changes so far, and those that value has
	held           int // for value
	reading        int
}

// maxReading is more than the traversers that can wait to read at once, so only a read that needs itself reaches it.
const maxReading = 512

// Value implements plan.Filling.
func (f *filling) Value() (gtype.Value, error) {
	changes := f.changes
	if f.since == changes {
		return f.value, nil
	}
	if f.reading == maxReading {
		return nil, fault.Invalid.Errorf("the side effect %s is made from its own value", fault.Quote(f.key))
	}
	f.reading++
	v, _, err := f.state.Result(f.scope)
	f.reading--
	if err == nil {
		err = f.measure(v)
	}
	if err == nil {
		f.value, f.since = v, changes
	}
	return v, err
}

// measure holds a new value in place of the last. A step that keeps an old one counts that itself.
func (f *filling) measure(v gtype.Value) error {
	if a, ok := f.state.(*aggregation); ok { // whose values share its memory
		return f.compiler.Fits(a.bytes)
	}
	bytes, err := gtype.Measure(v)
	if err == nil {
		err = f.compiler.Fits(bytes)
	}
	if err != nil {
		return err
	}
	f.scope.Release(f.held)
	f.held = gtype.OwnSize(v)
	return f.scope.Hold(f.held)
}

// Members implements plan.Filling.
func (f *filling) Members() *gtype.Set {
	if a, ok := f.state.(*aggregation); ok {
		return a.members()
	}
	return nil
}

// fillingOf returns the side effect that a step adds to. The first such step makes it.
func fillingOf(c *plan.Compiler, key string, r *reduce.Reduction) (*filling, error) {
	effect, given := c.SideEffects[key]
	if !given {
		effect = new(plan.SideEffect)
		c.SideEffects[key] = effect
	}
	if effect.Filling != nil {
		if f, ok := effect.Filling.(*filling); ok && f.kind == r.Kind {
			return f, nil
		}
		return nil, fault.Invalid.Errorf("another step fills the side effect %s with values of another kind", fault.Quote(key))
	}
	f := &filling{compiler: c, key: key, kind: r.Kind, scope: &traverse.Scope{Run: c.Run}, state: r.New(), since: -1}
	effect.Filling = f
	if given {
		return f, f.state.Seed(f.scope, effect.Value)
	}
	return f, nil
}

// keyOf returns the name of the side effect that a step fills.
func keyOf(n *plan.Node) (string, error) {
	if len(n.Args) == 2 && len(n.Unscoped()) == 2 {
		return "", n.Needs("a Scope, local or global, before its key", n.Args[0])
	}
	return n.Text(n.Args[len(n.Args)-1])
}

func reductionOf(c *plan.Compiler, n *plan.Node, key string) (r *reduce.Reduction, err error) {
	var reducer gtype.Enum
	if effect := c.SideEffects[key]; effect != nil {
		reducer = effect.Reducer
	}
	switch n.Name {
	case "aggregate", "store":
		return aggregating(c, n, reducer)
	case "subgraph":
		r = subgraphing(n)
	default:
		r, err = reduce.Of(c, n)
	}
	if err != nil || reducer == (gtype.Enum{}) {
		return r, err
	}
	return withReducer(c, r, reducer)
}

// withReducer has an Operator combine the side effect with what r makes of each traverser alone.
func withReducer(c *plan.Compiler, r *reduce.Reduction, reducer gtype.Enum) (*reduce.Reduction, error) {
	fold, err := reduce.NewFold(c, nil, reducer)
	add := func(fold *reduce.Fold, s *traverse.Scope, batch []traverse.Traverser) error {
		for i := range batch {
			alone := r.New()
			if err := r.Add(s, alone, batch[i:i+1]); err != nil {
				return err
			}
			v, _, err := alone.Result(s)
			if err != nil {
				return err
			}
			if err := fold.Apply(s, v, 1); err != nil {
				return err
			}
		}
		return nil
	}
	return reduce.NewReduction(reducerKind, func() *reduce.Fold { return fold }, add), err
}

const reducerKind = "reducer"

// isBarrier reports whether a step takes all its input before it passes any on.
func isBarrier(c *plan.Compiler, n *plan.Node) bool {
	return n.Traits().Has(plan.Barrier) && (c.Version != gtype.V37 || n.Name == "aggregate")
}

// fill builds a step that adds to a side effect, and passes its traversers on.
func fill(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	barrier := isBarrier(c, n)
	add, err := adder(c, n, barrier)
	switch {
	case err != nil:
		return nil, err
	case !barrier:
		return passing(add), nil
	case n.Name != "aggregate":
		return traverse.Chain(passing(add), traverse.Barrier), nil
	}
	// The steps before an aggregate see none of what it gathers.
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			var bag traverse.Bag
			if err := traverse.Drain(in, func(batch []traverse.Traverser) error { return bag.AddAll(s, batch) }); err != nil {
				return nil, err
			}
			return s.Of(bag.Traversers...), add(bag.Traversers)
		})
	}, nil
}

// fillUnseen is fill where nothing can tell whether the step is a barrier.
func fillUnseen(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	add, err := adder(c, n, true)
	return passing(add), err
}

func passing(add func([]traverse.Traverser) error) traverse.Step {
	return traverse.Transform(func(_ *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		return batch, add(batch)
	})
}

func adder(c *plan.Compiler, n *plan.Node, whole bool) (func([]traverse.Traverser) error, error) {
	key, err := keyOf(n)
	if err != nil {
		return nil, err
	}
	r, err := reductionOf(c, n, key)
	if err != nil {
		return nil, err
	}
	c.Lazy = c.Lazy || needsLazy(c, n, key, whole)
	f, err := fillingOf(c, key, r)
	return func(batch []traverse.Traverser) error {
		if len(batch) == 0 {
			return nil
		}
		err := r.Add(f.scope, f.state, batch)
		f.changes++
		return plan.At(n.Instruction, err)
	}, err
}
