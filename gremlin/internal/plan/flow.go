package plan

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/predicate"
	"github.com/taograph/taograph/internal/fault"
)

// Condition compiles an argument that is a predicate of a traverser's value, or a traversal that must have a result.
func (c *Compiler) Condition(arg gtype.Value) (traverse.Test, error) {
	if p, ok := arg.(gtype.P); ok {
		test, err := predicate.Compile(c.Context(), p)
		return func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) { return test(t.Value), nil }, err
	}
	child, err := c.Local(arg)
	if err != nil {
		return nil, err
	}
	return child.Test(), nil
}

// Named is Scoped for the last value of a name that must stand for something.
func (c *Compiler) Named(n *Node, t traverse.Traverser, name string) (gtype.Value, error) {
	v, found, err := c.Scoped(t, gtype.Last, name)
	if err == nil && !found {
		err = n.Errorf("%s is no label of the path, no side effect and no key of the current map", fault.Quote(name))
	}
	return v, err
}

// Apply is Of for a value by itself, which has no path behind it.
func (b *By) Apply(s *traverse.Scope, v gtype.Value) (_ gtype.Value, found bool, _ error) {
	if b.Child != nil {
		return b.Of(s, s.Start(v))
	}
	return b.Of(s, traverse.Traverser{Value: v, Bulk: 1})
}

// Preload returns the step that reads each batch's objects together, if any of some bys will need them.
func Preload(bys ...*By) traverse.Step {
	if !slices.ContainsFunc(bys, func(b *By) bool { return b.Loads }) {
		return traverse.Chain()
	}
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		return batch, s.Load(batch)
	})
}

// Items returns the values of a collection or a path, or the entries of a map. The caller must not change them.
func Items(v gtype.Value) (_ gtype.List, ok bool) {
	switch v := v.(type) {
	case *gtype.Tree:
		return Items(&v.Children)
	case *gtype.Map:
		entries := make(gtype.List, v.Len())
		for i, e := range v.Entries() {
			entries[i] = e
		}
		return entries, true
	}
	return gtype.Elements(v)
}

// Unfolded is Items, in which any other value stands for itself.
func Unfolded(v gtype.Value) gtype.List {
	if items, ok := Items(v); ok {
		return items
	}
	return gtype.List{v}
}

// HasStep reports whether there is a step with any of some names in a value, however deep.
func HasStep(v gtype.Value, names ...string) (found bool) {
	Walk(v, func(in gtype.Instruction) { found = found || slices.Contains(names, in.Name) })
	return found
}

// UnrollsIn37 reports whether TinkerPop 3.7 would write out a repeat's body for each round, so that no state passes between them.
func (c *Compiler) UnrollsIn37(repeat *Node) bool {
	counted := len(repeat.Modulated("times")) > 0 && len(repeat.Modulated("emit")) == 0
	return counted && !c.Source.Without["RepeatUnrollStrategy"] && !HasStep(gtype.List(repeat.Modulated("repeat")[0].Args), "dedup", "loops")
}

// FlatMap moves each traverser to each result of a local child, and keeps nothing of the way there.
func FlatMap(child traverse.Step) traverse.Step {
	return traverse.FlatMap(func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		one := t
		one.Bulk = 1
		results := child(s, s.Of(one))
		return func(want int) ([]traverse.Traverser, error) {
			batch, err := results(want)
			for i := 0; i < len(batch) && err == nil; i++ {
				result := batch[i]
				batch[i] = s.Move(t, result.Value)
				batch[i].Bulk, err = traverse.MultiplyBulk(t.Bulk, result.Bulk)
			}
			return batch, err
		}, nil
	})
}

// Written returns a step with its modulators, as a traversal.
func (n *Node) Written() *gtype.Bytecode {
	if n.Name == "repeat" {
		return gtype.Anonymous(n.Modulators...)
	}
	return gtype.Anonymous(append([]gtype.Instruction{n.Instruction}, n.Modulators...)...)
}

// MergeAt returns the node of traverse.Merge, for a rewrite to put in.
func MergeAt(place gtype.Place) *Node {
	def := &Def{Name: "merge traversers", Build: func(*Compiler, *Node) (traverse.Step, error) { return traverse.Merge, nil }}
	return &Node{Instruction: gtype.Instruction{Name: def.Name, Place: place}, Def: def}
}
