package scalar

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// expression is a compiled part of the text of math.
type expression func(variables []float64) (float64, error)

var functions = map[string]func(float64) float64{
	"abs": math.Abs, "acos": math.Acos, "asin": math.Asin, "atan": math.Atan, "cbrt": math.Cbrt, "ceil": math.Ceil,
	"cos": cos, "cosh": math.Cosh, "exp": math.Exp, "floor": math.Floor, "log": math.Log, "log10": log10, "log2": math.Log2,
	"signum": signum, "sin": sin, "sinh": math.Sinh, "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh,
}

// log10 is exact for powers of ten. Go's gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func signum(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return math.Copysign(1, x)
}

var errDivideByZero = fault.Invalid.Errorf("a number is divided by zero")

func operate(operator byte, a, b float64) (float64, error) {
	switch {
	case operator == '+':
		return a + b, nil
	case operator == '-':
		return a - b, nil
	case operator == '*':
		return a * b, nil
	case operator == '^':
		return math.Pow(a, b), nil
	case b == 0:
		return 0, errDivideByZero
	case operator == '/':
		return a / b, nil
	}
	return math.Mod(a, b), nil
}

var (
	numberStart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	nameStart   = regexp.MustCompile(`^[\pL_][\pL\d_]*`)
)

type expressionParser struct {
	text, rest string
	depth      int
	names      []string
	places     map[string]int // of each among the names
}

// parseExpression returns the names of the variables too, in the order in which they first appear.
func parseExpression(text string) (_ expression, names []string, _ error) {
	p := &expressionParser{text: text, places: map[string]int{}}
	p.skip(text, 0)
	e, err := p.sum()
	if err == nil && p.rest != "" {
		err = p.expected("an operator")
	}
	return e, p.names, err
}

func (p *expressionParser) skip(text string, bytes int) { p.rest = strings.TrimSpace(text[bytes:]) }

// take returns the next character if it is one of some, and otherwise 0.
func (p *expressionParser) take(some string) byte {
	if p.rest == "" || strings.IndexByte(some, p.rest[0]) < 0 {
		return 0
	}
	taken := p.rest[0]
	p.skip(p.rest, 1)
	return taken
}

func (p *expressionParser) expected(what string) error {
	if p.rest == "" {
		return fault.Invalid.Errorf("expected %s at the end of %s", what, fault.Quote(p.text))
	}
	place := utf8.RuneCountInString(p.text[:strings.LastIndex(p.text, p.rest)]) + 1
	return fault.Invalid.Errorf("expected %s at character %d of %s", what, place, fault.Quote(p.text))
}

func (p *expressionParser) sum() (expression, error) { return p.chain("+-", p.product) }

func (p *expressionParser) product() (expression, error) { return p.chain("*/%", p.signed) }

// chain reads operands with any of some operators between them, which apply from the left.
func (p *expressionParser) chain(between string, operand func() (expression, error)) (expression, error) {
	first, err := operand()
	var operators []byte
	var others []expression
	for err == nil {
		operator := p.take(between)
		if operator == 0 {
			break
		}
		var other expression
		other, err = operand()
		operators, others = append(operators, operator), append(others, other)
	}
	if len(others) == 0 {
		return first, err
	}
	return func(variables []float64) (float64, error) {
		a, err := first(variables)
		for i := 0; i < len(others) && err == nil; i++ {
			var b float64
			if b, err = others[i](variables); err == nil {
				a, err = operate(operators[i], a, b)
			}
		}
		return a, err
	}, err
}

// signed reads a power with any signs before it. So -2^2 is -4, and 2^3^2 is 2^9.
func (p *expressionParser) signed() (expression, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > gtype.MaxDepth {
		return nil, gtype.ErrNestedTooDeep
	}
	switch p.take("+-") {
	case '+':
		return p.signed()
	case '-':
		inner, err := p.signed()
		return applied(func(x float64) float64 { return -x }, inner), err
	}
	operand := p.primary
	return p.chain("^", func() (expression, error) {
		read := operand
		operand = p.signed // which takes all the rest of the chain
		return read()
	})
}

func applied(fn func(float64) float64, inner expression) expression {
	return func(variables []float64) (float64, error) {
		x, err := inner(variables)
		return fn(x), err
	}
}

const openings, closings = "([{", ")]}"

func (p *expressionParser) primary() (expression, error) {
	if opening := p.take(openings); opening != 0 {
		inner, err := p.sum()
		if closing := string(closings[strings.IndexByte(openings, opening)]); err == nil && p.take(closing) == 0 {
			err = p.expected(fault.Quote(closing))
		}
		return inner, err
	}
	if number := numberStart.FindString(p.rest); number != "" {
		p.skip(p.rest, len(number))
		x, _ := strconv.ParseFloat(number, 64) // which gives infinity for one that is too large
		return func([]float64) (float64, error) { return x, nil }, nil
	}
	name := nameStart.FindString(p.rest)
	if name == "" {
		return nil, p.expected("a number, a name or a bracket")
	}
	p.skip(p.rest, len(name))
	bracket := p.rest != "" && strings.IndexByte(openings, p.rest[0]) >= 0
	switch fn := functions[name]; {
	case fn != nil && bracket:
		inner, err := p.primary()
		return applied(fn, inner), err
	case fn != nil: // Without brackets, it takes all that follows, as in TinkerPop.
		inner, err := p.sum()
		return applied(fn, inner), err
	case bracket:
		return nil, fault.Invalid.Errorf("there is no function %s", fault.Quote(name))
	}
	place, seen := p.places[name]
	if !seen {
		place = len(p.names)
		p.places[name], p.names = place, append(p.names, name)
	}
	return func(variables []float64) (float64, error) { return variables[place], nil }, nil
}
