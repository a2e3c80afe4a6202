package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Node is a step with its modulators.
type Node struct {
	gtype.Instruction
	// Def is its row in the table. A rewrite may give it one that is in no table.
	Def *Def
	// Modulators are in the order in which they were written. Those of repeat include repeat itself, with the body.
	Modulators []gtype.Instruction
	// Labels are those of the as() steps after it.
	Labels []string
	// Start is set on the first step after g, and First on the first of any traversal.
	Start, First bool
	// AfterHop is set by the planner if the traversers that its children start with are on edges that a hop gave.
	AfterHop bool
	// Plan, unless nil, says how it reads, for explain() and profile().
	Plan func() string
	// Children has the traversals that were compiled while it was built.
	Children []*Child
}

// Traits returns those of the step as it was written, without its children's.
func (n *Node) Traits() Traits {
	traits := n.Def.Traits
	switch {
	case n.IsLocal():
		return traits &^ (Barrier | Reduces | Keeps)
	case !traits.Has(Reduces) || !traits.Has(SideEffects):
		return traits
	case len(n.Args) == 0:
		return traits &^ SideEffects
	}
	return traits &^ Reduces
}

// IsLocal reports whether the first argument is Scope.local.
func (n *Node) IsLocal() bool { return len(n.Args) > 0 && Is(n.Args[0], gtype.Local) }

// Unscoped returns the arguments after a Scope, if there is one.
func (n *Node) Unscoped() []gtype.Value {
	if n.IsLocal() || len(n.Args) > 0 && Is(n.Args[0], gtype.Global) {
		return n.Args[1:]
	}
	return n.Args
}

// Modulated returns the modulators of one name.
func (n *Node) Modulated(name string) []gtype.Instruction {
	return slices.DeleteFunc(slices.Clone(n.Modulators), func(m gtype.Instruction) bool { return m.Name != name })
}

// Is reports whether a value is a token.
func Is(v gtype.Value, token gtype.Enum) bool {
	e, ok := v.(gtype.Enum)
	return ok && e == token
}

// placed marks an error that names its step.
type placed struct{ error }

func (p placed) Unwrap() error { return p.error }

// At names an instruction in an error, unless that names one already.
func At(in gtype.Instruction, err error) error {
	if _, named := errors.AsType[placed](err); named || err == nil {
		return err
	}
	if in.Place == (gtype.Place{}) {
		return placed{fmt.Errorf("%s(): %w", in.Name, err)}
	}
	return placed{fmt.Errorf("%s() at %s: %w", in.Name, in.Place, err)}
}

// Errorf returns the error of a step that was given bad arguments, or meets a value that it cannot take.
func (n *Node) Errorf(format string, args ...any) error {
	return At(n.Instruction, fault.Invalid.Errorf(format, args...))
}

// Needs is Errorf for a value of the wrong type. what is such as "a string".
func (n *Node) Needs(what string, got gtype.Value) error {
	if got == nil {
		return n.Errorf("it needs %s, and was given null", what)
	}
	return n.Errorf("it needs %s, and was given a value of type %s", what, got.TypeName())
}

// Text returns a value that must be a string.
func (n *Node) Text(v gtype.Value) (string, error) {
	s, ok := v.(gtype.String)
	if !ok {
		return "", n.Needs("a string", v)
	}
	return string(s), nil
}

// Texts returns values that must be strings. It leaves out nulls.
func (n *Node) Texts(values []gtype.Value) (texts []string, _ error) {
	for _, v := range values {
		if v == nil {
			continue
		}
		text, err := n.Text(v)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// Whole returns a value that must be a whole number. JavaScript's drivers may send one as a Double.
func (n *Node) Whole(v gtype.Value) (int64, error) {
	if whole, ok := gtype.Int64(v); ok {
		return whole, nil
	}
	if f := gtype.Float64(v); gtype.IsNumber(v) && f == float64(int64(f)) {
		return int64(f), nil
	}
	return 0, n.Needs("a whole number", v)
}
