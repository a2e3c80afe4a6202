// Package scalar has the steps on strings, numbers, dates and lists.
package scalar

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "asBool", Build: build(asBool)},
	{Name: "asDate", Build: build(asDate)},
	{Name: "asNumber", Max: 1, Build: build(asNumber)},
	{Name: "asString", Max: 1, Build: scoped(0, 0, asString)},
	{Name: "combine", Min: 1, Max: 1, Build: onLists(combine)},
	{Name: "concat", Max: plan.Many, Build: concat},
	{Name: "conjoin", Min: 1, Max: 1, Build: build(conjoin)},
	{Name: "dateAdd", Min: 2, Max: 2, Build: build(dateAdd)},
	{Name: "dateDiff", Min: 1, Max: 1, Build: binary(dateDiff)},
	{Name: "difference", Min: 1, Max: 1, Build: onLists(difference)},
	{Name: "disjunct", Min: 1, Max: 1, Build: onLists(disjunct)},
	{Name: "format", Min: 1, Max: 1, Modulators: []string{"by"}, Build: format},
	{Name: "intersect", Min: 1, Max: 1, Build: onLists(intersect)},
	{Name: "lTrim", Max: 1, Build: plain(lTrim)},
	{Name: "length", Max: 1, Build: plain(length)},
	{Name: "math", Min: 1, Max: 1, Modulators: []string{"by"}, Build: calculate},
	{Name: "merge", Min: 1, Max: 1, Build: binary(merge)},
	{Name: "product", Min: 1, Max: 1, Build: onLists(product)},
	{Name: "rTrim", Max: 1, Build: plain(rTrim)},
	{Name: "replace", Min: 2, Max: 3, Build: scoped(2, 2, replace)},
	{Name: "reverse", Build: build(reverse)},
	{Name: "split", Min: 1, Max: 2, Build: scoped(1, 1, split)},
	{Name: "substring", Min: 1, Max: 3, Build: scoped(1, 2, substring)},
	{Name: "toLower", Max: 1, Build: plain(toLower)},
	{Name: "toUpper", Max: 1, Build: plain(toUpper)},
	{Name: "trim", Max: 1, Build: plain(trim)},
}

// step is a node with its compiler.
type step struct {
	*plan.Compiler
	*plan.Node
}

// function checks a step's arguments, and returns what the step does to each value.
type function func(step) (gtype.Conversion, error)

// each returns the step that moves each traverser to what fn gives.
func (s step) each(fn plan.Operand) traverse.Step {
	return traverse.Map(func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		if err := scope.Check(); err != nil {
			return nil, false, err
		}
		v, found, err := fn(scope, t)
		return v, found, plan.At(s.Instruction, err)
	})
}

func build(f function) plan.Build {
	return func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
		s := step{c, n}
		convert, err := f(s)
		return s.each(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			v, err := convert(t.Value)
			return v, true, err
		}), err
	}
}

// scoped is build for a step that takes a Scope, and then from least to most arguments. With Scope.local, it converts each
// value of a collection. f need not call Made.
func scoped(least, most int, f function) plan.Build {
	return build(func(s step) (gtype.Conversion, error) {
		if given := len(s.Unscoped()); given > most {
			return nil, s.Needs("a Scope first, if it has so many arguments", s.Args[0])
		} else if given < least {
			return nil, s.Errorf("it needs %d arguments after the Scope, and was given %d", least, given)
		}
		convert, err := f(s)
		return func(v gtype.Value) (_ gtype.Value, err error) {
			if values, ok := gtype.Elements(v); ok && s.IsLocal() {
				v, err = s.convertAll(values, convert)
			} else {
				v, err = convert(v)
			}
			if err != nil {
				return nil, err
			}
			return s.MadeWhole(v)
		}, err
	})
}

// convertAll stops as soon as the results are too large, since each may be far larger than its input.
func (s step) convertAll(values gtype.List, convert gtype.Conversion) (gtype.Value, error) {
	var bytes int64
	return values.Convert(func(v gtype.Value) (gtype.Value, error) {
		v, err := convert(v)
		if err != nil {
			return nil, err
		}
		bytes += int64(gtype.Size(v))
		if err := s.Room(bytes); err != nil {
			return nil, err
		}
		return v, s.Check()
	})
}

// operand compiles an argument that is a value, or a traversal that must give one.
func (s step) operand(arg gtype.Value) (plan.Operand, error) {
	of, err := s.Operand(arg)
	return func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		v, found, err := of(scope, t)
		if err == nil && !found {
			err = s.Errorf("its traversal has no result: give it one with fold(), or with coalesce() and constant()")
		}
		return v, found, err
	}, err
}

// binary builds a step that makes a value of a traverser's and of its one argument.
func binary(fn func(_ step, a, b gtype.Value) (gtype.Value, error)) plan.Build {
	return func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
		s := step{c, n}
		other, err := s.operand(n.Args[0])
		return s.each(func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			v, _, err := other(scope, t)
			if err == nil {
				v, err = fn(s, t.Value, v)
			}
			return v, true, err
		}), err
	}
}
