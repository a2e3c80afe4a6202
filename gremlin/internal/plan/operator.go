package plan

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Operator makes one value of two.
type Operator = func(a, b gtype.Value) (gtype.Value, error)

// Operator returns the function of a token such as Operator.sum.
func (c *Compiler) Operator(arg gtype.Value) (Operator, error) {
	token, _ := arg.(gtype.Enum)
	switch token.Name {
	case "sum", "sumLong":
		return gtype.Add.Apply, nil
	case "minus":
		return gtype.Subtract.Apply, nil
	case "mult":
		return gtype.Multiply.Apply, nil
	case "div":
		return gtype.Divide.Apply, nil
	case "min":
		return extreme(-1), nil
	case "max":
		return extreme(1), nil
	case "assign":
		return func(_, b gtype.Value) (gtype.Value, error) { return b, nil }, nil
	case "and", "or":
		return logical(token.Name), nil
	case "addAll":
		return c.addAll, nil
	}
	return nil, fault.Invalid.Errorf("it needs an Operator, such as sum, and was given %s", fault.Quote(gtype.Text(arg)))
}

// extreme passes over null, and over NaN unless there is nothing else.
func extreme(sign int) Operator {
	return func(a, b gtype.Value) (gtype.Value, error) {
		switch {
		case b == nil:
			return a, nil
		case a == nil, gtype.IsNaN(a):
			return b, nil
		case gtype.IsNaN(b):
			return a, nil
		}
		order, ok := gtype.Compare(b, a)
		if !ok {
			return nil, fault.Invalid.Errorf("values of type %s and %s cannot be compared", a.TypeName(), b.TypeName())
		}
		if order == sign {
			a, b = b, a
		}
		return gtype.Promote(a, b), nil
	}
}

func logical(name string) Operator {
	return func(a, b gtype.Value) (gtype.Value, error) {
		x, xOK := a.(gtype.Bool)
		y, yOK := b.(gtype.Bool)
		switch {
		case a == nil:
			return b, nil
		case b == nil:
			return a, nil
		case !xOK || !yOK:
			return nil, fault.Invalid.Errorf("%s needs two booleans, and was given values of type %s and %s", name, a.TypeName(), b.TypeName())
		case name == "and":
			return x && y, nil
		}
		return x || y, nil
	}
}

func (c *Compiler) addAll(a, b gtype.Value) (gtype.Value, error) {
	if a == nil {
		return b, nil
	}
	x, xIsMap := a.(*gtype.Map)
	y, yIsMap := b.(*gtype.Map)
	first, isCollection := gtype.Elements(a)
	second, several := gtype.Elements(b)
	if !several {
		second = gtype.List{b}
	}
	_, isSet := a.(*gtype.Set)
	switch {
	case b == nil:
		return a, nil
	case xIsMap && yIsMap:
		return c.Made(gtype.NewMap(slices.Concat(x.Entries(), y.Entries())...))
	case isSet:
		return c.Made(gtype.NewSet(slices.Concat(first, second)...))
	case isCollection:
		return c.Made(slices.Concat(first, second))
	}
	return nil, fault.Invalid.Errorf("addAll needs two maps or a collection, and was given values of type %s and %s",
		a.TypeName(), b.TypeName())
}
