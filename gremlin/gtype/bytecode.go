package gtype

import (
	"slices"
	"strconv"

	"github.com/taograph/taograph/internal/fault"
)

// MaxSteps bounds the instructions of a request, with its modulators and those of its children. MaxDepth bounds their nesting.
const MaxSteps = 100_000

// The errors for a request past those limits.
var (
	ErrTooManySteps  = fault.TooLarge.Errorf("the query is past the limit of %d steps: send it in parts, or unfold() its data", MaxSteps)
	ErrNestedTooDeep = fault.TooLarge.Errorf("the query is nested past the limit of %d levels", MaxDepth)
)

// Bytecode is a traversal as it was written, whether it came as text or from a driver. It is used by its pointer.
type Bytecode struct {
	// Source configures g, with withSideEffect, withStrategies, tx and the like.
	Source []Instruction
	Steps  []Instruction
}

// Instruction is one method call: a step, a modulator such as by, or a setting of the source. Bindings have been
// replaced by their values.
type Instruction struct {
	Name string
	Args []Value
	// Place is zero unless it came as text.
	Place Place
}

// Place is a place in a query, counted from 1 in lines and characters.
type Place struct{ Line, Column int }

func (p Place) String() string {
	return "line " + strconv.Itoa(p.Line) + ", column " + strconv.Itoa(p.Column)
}

// NewInstruction returns an instruction without a place.
func NewInstruction(name string, args ...Value) Instruction {
	return Instruction{Name: name, Args: args}
}

// Anonymous returns the traversal of some steps.
func Anonymous(steps ...Instruction) *Bytecode { return &Bytecode{Steps: steps} }

var terminals = []string{"next", "tryNext", "hasNext", "toList", "toSet", "toBulkSet", "iterate", "explain"}

// IsTerminal reports whether an instruction is a method that runs a traversal, and so is its last.
func IsTerminal(name string) bool { return slices.Contains(terminals, name) }

// Script is a query's statements, of which the last gives the results. One that is no *Bytecode is a literal.
type Script []Value

// P is a predicate, of P or TextP. The Args of and, or and not are P values. Those of within and without are their values,
// or one collection of them. It is used by value.
type P struct {
	Name string
	Args []Value
}

// Enum is a token, such as T.label or Order.desc.
type Enum struct{ Type, Name string }

// The tokens that steps look for. Direction.from and Direction.to are read as Out and In.
var (
	ID         = Enum{"T", "id"}
	Label      = Enum{"T", "label"}
	Key        = Enum{"T", "key"}
	ValueToken = Enum{"T", "value"}

	Out  = Enum{"Direction", "OUT"}
	In   = Enum{"Direction", "IN"}
	Both = Enum{"Direction", "BOTH"}

	Local  = Enum{"Scope", "local"}
	Global = Enum{"Scope", "global"}

	Keys   = Enum{"Column", "keys"}
	Values = Enum{"Column", "values"}

	Asc     = Enum{"Order", "asc"}
	Desc    = Enum{"Order", "desc"}
	Shuffle = Enum{"Order", "shuffle"}

	First = Enum{"Pop", "first"}
	Last  = Enum{"Pop", "last"}
	All   = Enum{"Pop", "all"}
	Mixed = Enum{"Pop", "mixed"}

	SingleCardinality = Enum{"Cardinality", "single"}
	ListCardinality   = Enum{"Cardinality", "list"}
	SetCardinality    = Enum{"Cardinality", "set"}
)

// CardinalityValue is the Name of the one instruction, in a Bytecode's Source, that Cardinality.set(v) and its like
// make. Its Args are the cardinality's name and the value.
const CardinalityValue = "CardinalityValueTraversal"

// Strategy is a traversal strategy by its simple name, such as SubgraphStrategy. Config is nil if it has none.
type Strategy struct {
	Name   string
	Config *Map
}

// Class is the full name of a Java class. withoutStrategies takes these, or Strategy values.
type Class string

// Binding is a value with a name, which a driver may put in bytecode.
type Binding struct {
	Name  string
	Value Value
}

// Lambda is code in another language. It is only ever refused.
type Lambda struct {
	Language, Script string
	Arguments        int32
}

// Metrics describes a step to profile. It is used by its pointer.
type Metrics struct {
	ID, Name string
	Nanos    int64
	// Counts has traverserCount and elementCount, as Long.
	Counts, Annotations *Map
	Nested              []*Metrics
}

// TraversalMetrics is what profile gives. It is used by its pointer.
type TraversalMetrics struct {
	Nanos int64
	Steps []*Metrics
}
