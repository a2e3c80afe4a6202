// Package plan compiles bytecode into steps of the engine.
//
// It folds each modulator into the [Node] of the step that it modulates, lets the strategies and the planner rewrite those
// nodes, and builds each by its row in the table of steps. A traversal is compiled for one run, so a step may keep the
// [Compiler] and use it while it runs.
package plan

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
)

// Def is a row of the table of steps.
type Def struct {
	Name string
	// Min and Max bound the number of its arguments.
	Min, Max int
	// Modulators has those that may follow it. Every step takes as.
	Modulators []string
	Traits     Traits
	Build      Build
	// Refusal, unless empty, says why the step is not supported. Nothing else is set then.
	Refusal string
}

// Build checks a node's arguments, and returns its step.
type Build func(*Compiler, *Node) (traverse.Step, error)

// Many is the Max of a step that takes any number of arguments.
const Many = 1 << 30

// Traits is what the compiler and other steps need to know of a step.
type Traits uint16

// The traits.
const (
	// Starts may be the first step after g. It is then given one traverser, on null and with no path, to move on.
	Starts Traits = 1 << iota
	// Writes may change the graph.
	Writes
	// Paths needs every value of a traverser's path.
	Paths
	// Barrier gives results that depend on all of its input together, as count, order, limit and dedup do. With Scope.local for
	// its first argument, a step has no such trait.
	Barrier
	// Reduces is a Barrier that makes one new traverser of them all, such as count or fold. Scope.local takes it away too.
	Reduces
	// Keeps passes on or drops each traverser as it is, with no side effect.
	Keeps
	// SideEffects changes a side effect. A row that also Reduces, as that of group does, is for a step that does the first if it is
	// given a key, and otherwise the second.
	SideEffects
)

// Has reports whether t has any of some traits.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Table is the steps by name.
type Table map[string]*Def

// NewTable returns the table of some rows.
func NewTable(rows ...[]Def) Table {
	table := Table{}
	for _, def := range slices.Concat(rows...) {
		table[def.Name] = &def
	}
	return table
}

// TraitsOf returns those of all the steps in a value, however deep.
func (t Table) TraitsOf(v gtype.Value) (traits Traits) {
	WalkInPlace(v, func(in *gtype.Instruction) {
		if def := t[in.Name]; def != nil {
			traits |= (&Node{Instruction: *in, Def: def}).Traits()
		}
	})
	return traits
}

// Walk visits every instruction in a value: those of a traversal, of its children, and of its strategies' traversals.
func Walk(v gtype.Value, visit func(gtype.Instruction)) {
	WalkInPlace(v, func(in *gtype.Instruction) { visit(*in) })
}

// WalkInPlace is Walk for a visitor that may change them. It looks wherever gtype.ConvertParts does, since a traversal there is run.
func WalkInPlace(v gtype.Value, visit func(*gtype.Instruction)) {
	var inner gtype.List
	switch v := v.(type) {
	case *gtype.Bytecode:
		for _, instructions := range [...][]gtype.Instruction{v.Source, v.Steps} {
			for i := range instructions {
				visit(&instructions[i])
				for _, arg := range instructions[i].Args {
					WalkInPlace(arg, visit)
				}
			}
		}
	case gtype.Binding:
		inner = gtype.List{v.Value}
	case gtype.P:
		inner = v.Args
	case gtype.Strategy:
		if v.Config != nil {
			inner = gtype.List{v.Config}
		}
	case *gtype.Tree:
		inner = gtype.List{&v.Children}
	case *gtype.Graph:
		inner = slices.Concat(v.Vertices, v.Edges)
	case gtype.Entry:
		inner = gtype.List{v.Key, v.Value}
	case *gtype.BulkSet:
		inner = v.Items()
	case *gtype.Map:
		inner = append(v.Keys(), v.Values()...)
	default:
		inner, _ = gtype.Elements(v)
	}
	for _, item := range inner {
		WalkInPlace(item, visit)
	}
}
