// Package predicate tests values against P and TextP.
package predicate

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Test says whether a value passes. Values that cannot be compared do not.
type Test func(gtype.Value) bool

// Of returns a step's argument as a predicate. Any other value stands for eq.
func Of(arg gtype.Value) gtype.P {
	if p, ok := arg.(gtype.P); ok {
		return p
	}
	return gtype.P{Name: "eq", Args: []gtype.Value{arg}}
}

// IsConnective reports whether p's arguments are predicates.
func IsConnective(p gtype.P) bool { return p.Name == "and" || p.Name == "or" || p.Name == "not" }

// Operands returns the values that p compares with. One collection stands for its values, where p takes several.
func Operands(p gtype.P) gtype.List {
	if slices.Contains([]string{"within", "without", "between", "inside", "outside"}, p.Name) && len(p.Args) == 1 {
		if values, ok := gtype.Elements(p.Args[0]); ok {
			return values
		}
	}
	return p.Args
}

// Rewrite returns p with each of its Operands replaced.
func Rewrite(p gtype.P, replace func(gtype.Value) (gtype.Value, error)) (_ gtype.P, err error) {
	args := slices.Clone(Operands(p))
	for i := 0; i < len(args) && err == nil; i++ {
		if inner, ok := args[i].(gtype.P); ok && IsConnective(p) {
			args[i], err = Rewrite(inner, replace)
		} else {
			args[i], err = replace(args[i])
		}
	}
	return gtype.P{Name: p.Name, Args: args}, err
}

// Compile checks a predicate, and returns its test. That may give up once ctx has ended, so its results are then void.
func Compile(ctx context.Context, p gtype.P) (Test, error) {
	if slices.ContainsFunc(p.Args, isTraversal) {
		return nil, fault.Invalid.Errorf("the predicate %s compares with values, and was given a traversal: use where() with labels",
			fault.Quote(p.Name))
	}
	switch p.Name {
	case "and", "or", "not":
		return connect(ctx, p)
	case "within":
		return within(p), nil
	case "without":
		return negate(within(p)), nil
	case "between":
		return bounds(ctx, p, "gte", "and", "lt")
	case "inside":
		return bounds(ctx, p, "gt", "and", "lt")
	case "outside":
		return bounds(ctx, p, "lt", "or", "gt")
	}
	if len(p.Args) != 1 {
		return nil, fault.Invalid.Errorf("the predicate %s takes one value, and was given %d", fault.Quote(p.Name), len(p.Args))
	}
	arg := p.Args[0]
	switch p.Name {
	case "eq":
		return func(v gtype.Value) bool { return gtype.Equal(v, arg) }, nil
	case "neq":
		return func(v gtype.Value) bool { return !gtype.Equal(v, arg) }, nil
	case "lt":
		return compared(arg, -1, -1), nil
	case "lte":
		return compared(arg, -1, 0), nil
	case "gt":
		return compared(arg, 1, 1), nil
	case "gte":
		return compared(arg, 0, 1), nil
	case "typeOf":
		return typeOf(arg)
	}
	return text(ctx, p.Name, arg)
}

func isTraversal(v gtype.Value) bool {
	_, is := v.(*gtype.Bytecode)
	return is
}

func negate(test Test) Test { return func(v gtype.Value) bool { return !test(v) } }

func compared(with gtype.Value, least, most int) Test {
	return func(v gtype.Value) bool {
		c, ok := gtype.Compare(v, with)
		return ok && c >= least && c <= most
	}
}

func connect(ctx context.Context, p gtype.P) (_ Test, err error) {
	tests := make([]Test, len(p.Args))
	for i, arg := range p.Args {
		inner, ok := arg.(gtype.P)
		if !ok {
			return nil, fault.Invalid.Errorf("%s() joins predicates, and was given a value of type %s", p.Name, gtype.TypeName(arg))
		}
		if tests[i], err = Compile(ctx, inner); err != nil {
			return nil, err
		}
	}
	decides := p.Name != "and" // the result of one test that ends the search
	decided := func(v gtype.Value) bool {
		return slices.ContainsFunc(tests, func(t Test) bool { return t(v) == decides })
	}
	if p.Name == "or" {
		return decided, nil
	}
	return negate(decided), nil
}

func bounds(ctx context.Context, p gtype.P, low, connective, high string) (Test, error) {
	args := Operands(p)
	if len(args) != 2 {
		return nil, fault.Invalid.Errorf("the predicate %s takes two values, and was given %d", p.Name, len(args))
	}
	return connect(ctx, gtype.P{Name: connective, Args: gtype.List{gtype.P{Name: low, Args: args[:1]}, gtype.P{Name: high, Args: args[1:]}}})
}

func text(ctx context.Context, name string, arg gtype.Value) (Test, error) {
	operand, isText := arg.(gtype.String)
	var matches func(text, operand string) bool
	positive, negated := strings.CutPrefix(name, "not")
	switch strings.ToLower(positive) {
	case "containing":
		matches = strings.Contains
	case "startingwith":
		matches = strings.HasPrefix
	case "endingwith":
		matches = strings.HasSuffix
	case "regex":
		pattern, err := compilePattern(name, string(operand))
		if err != nil {
			return nil, err
		}
		matches = func(text, _ string) bool { return pattern.matches(ctx, text) }
	default:
		return nil, fault.Invalid.Errorf("the predicate %s is not supported", fault.Quote(name))
	}
	if !isText && arg != nil {
		return nil, fault.Invalid.Errorf("%s() takes a string, and was given a value of type %s", name, arg.TypeName())
	}
	return func(v gtype.Value) bool {
		s, ok := v.(gtype.String)
		return ok && isText && matches(string(s), string(operand)) != negated
	}, nil
}
