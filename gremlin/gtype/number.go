package gtype

import (
	"cmp"
	"math"
	"math/big"

	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/internal/fault"
)

// MaxDigits bounds big numbers, since a few bytes can spell one that takes hours to add.
const MaxDigits = 2000

// ErrTooManyDigits is the error for a number past MaxDigits.
var ErrTooManyDigits = fault.TooLarge.Errorf("a number is past the limit of %d digits, or of an exponent that large", MaxDigits)

// NewBigInt checks the size of a number.
func NewBigInt(n *big.Int) (BigInt, error) {
	const bitsPerThousandDigits = 3322
	if n.BitLen() > MaxDigits*bitsPerThousandDigits/1000 {
		return BigInt{}, ErrTooManyDigits
	}
	return BigInt{n}, nil
}

// NewBigDecimal checks the size of a number.
func NewBigDecimal(d decimal.Decimal) (BigDecimal, error) {
	if _, err := NewBigInt(d.Coefficient()); err != nil || d.Exponent() > MaxDigits || d.Exponent() < -MaxDigits {
		return BigDecimal{}, ErrTooManyDigits
	}
	return BigDecimal{d}, nil
}

// class is the type in which numbers are compared and added: so many bits, with or without a fraction.
type class struct {
	bits     int // 0 for what is no number
	fraction bool
}

const bigBits = 128

func classOf(v Value) class {
	switch v.(type) {
	case Byte:
		return class{8, false}
	case Short:
		return class{16, false}
	case Int:
		return class{32, false}
	case Long:
		return class{64, false}
	case BigInt:
		return class{bigBits, false}
	case Float:
		return class{32, true}
	case Double:
		return class{64, true}
	case BigDecimal:
		return class{bigBits, true}
	}
	return class{}
}

func commonClass(a, b Value) class {
	x, y := classOf(a), classOf(b)
	if !finite(a) || !finite(b) { // which no BigDecimal holds
		return class{min(max(x.bits, y.bits), 64), true}
	}
	return class{max(x.bits, y.bits), x.fraction || y.fraction}
}

// IsNumber reports whether v is one.
func IsNumber(v Value) bool { return classOf(v).bits > 0 }

// IsNaN reports whether v is a Float or a Double that is not a number.
func IsNaN(v Value) bool { return !finite(v) && math.IsNaN(Float64(v)) }

func finite(v Value) bool {
	switch v := v.(type) {
	case Float:
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case Double:
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	}
	return true
}

// Int64 returns a whole number of any type that fits.
func Int64(v Value) (_ int64, ok bool) {
	switch v := v.(type) {
	case Byte:
		return int64(v), true
	case Short:
		return int64(v), true
	case Int:
		return int64(v), true
	case Long:
		return int64(v), true
	case BigInt:
		return v.Int64(), v.IsInt64()
	}
	return 0, false
}

// Float64 returns the nearest to a number.
func Float64(v Value) float64 {
	switch v := v.(type) {
	case Float:
		return float64(v)
	case Double:
		return float64(v)
	case BigInt, BigDecimal:
		return Decimal(v).InexactFloat64()
	}
	n, _ := Int64(v)
	return float64(n)
}

// Decimal returns a finite number as a decimal.
func Decimal(v Value) decimal.Decimal {
	switch v := v.(type) {
	case BigDecimal:
		return v.Decimal
	case BigInt:
		return decimal.NewFromBigInt(v.Int, 0)
	case Float, Double:
		return decimal.NewFromFloat(Float64(v))
	}
	n, _ := Int64(v)
	return decimal.NewFromInt(n)
}

// Whole returns n as an Int if it fits, and otherwise as a Long.
func Whole(n int64) Value { return wholeOf(n, 32) }

// wholeOf returns n in the smallest type that has so many bits or more, and holds it.
func wholeOf(n int64, bits int) Value {
	switch {
	case bits <= 8 && n == int64(int8(n)):
		return Byte(n)
	case bits <= 16 && n == int64(int16(n)):
		return Short(n)
	case bits <= 32 && n == int64(int32(n)):
		return Int(n)
	}
	return Long(n)
}

// compareNumbers takes no NaN. Unless it is exact, it rounds a whole number to the type of the other, as TinkerPop does.
// Two whole numbers may then equal one Float, which no sort could take.
func compareNumbers(a, b Value, exact bool) (order int) {
	switch c := commonClass(a, b); {
	case !finite(a) || !finite(b):
		return cmp.Compare(infinity(a), infinity(b))
	case c.bits == bigBits:
		return Decimal(a).Cmp(Decimal(b))
	case !c.fraction:
		x, _ := Int64(a)
		y, _ := Int64(b)
		return cmp.Compare(x, y)
	case c.bits <= 32 && !exact:
		return cmp.Compare(float32(Float64(a)), float32(Float64(b)))
	}
	const wholeInDouble = 1 << 53
	x, y := Float64(a), Float64(b)
	if exact && x == y && math.Abs(x) >= wholeInDouble {
		return Decimal(a).Cmp(Decimal(b))
	}
	return cmp.Compare(x, y)
}

// infinity returns 0 for a finite number.
func infinity(v Value) float64 {
	if finite(v) {
		return 0
	}
	return Float64(v)
}

// Operation is one of the four of arithmetic.
type Operation byte

// The operations.
const (
	Add      Operation = '+'
	Subtract Operation = '-'
	Multiply Operation = '*'
	Divide   Operation = '/'
)

var errDivideByZero = fault.Invalid.Errorf("a number is divided by zero")

// Apply works in the smallest type that holds both numbers, and moves to a larger one rather than overflow. It never
// moves past Long. If either is null, the result is a.
func (op Operation) Apply(a, b Value) (Value, error) {
	if a == nil || b == nil {
		return a, nil
	}
	if !IsNumber(a) || !IsNumber(b) {
		return nil, fault.Invalid.Errorf("%c needs two numbers, and was given values of type %s and %s", op, a.TypeName(), b.TypeName())
	}
	c := commonClass(a, b)
	switch {
	case c.fraction && c.bits < bigBits:
		n := op.onFloats(Float64(a), Float64(b))
		if c.bits <= 32 && (finite(Float(n)) || !finite(Double(n))) {
			return Float(n), nil
		}
		return Double(n), nil
	case op == Divide && Decimal(b).IsZero():
		return nil, errDivideByZero
	case c.fraction:
		return NewBigDecimal(op.onDecimals(Decimal(a), Decimal(b)))
	case c.bits == bigBits:
		return NewBigInt(op.onBigInts(Decimal(a).BigInt(), Decimal(b).BigInt()))
	}
	x, _ := Int64(a)
	y, _ := Int64(b)
	if op == Add && (x+y > x) == (y > 0) { // which is most of all arithmetic
		return wholeOf(x+y, c.bits), nil
	}
	n := op.onBigInts(big.NewInt(x), big.NewInt(y))
	if !n.IsInt64() {
		return nil, fault.Invalid.Errorf("%d %c %d overflows a Long: make one of them a BigInteger, as in 1n", x, op, y)
	}
	return wholeOf(n.Int64(), c.bits), nil
}

func (op Operation) onFloats(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	}
	return a / b
}

func (op Operation) onBigInts(a, b *big.Int) *big.Int {
	switch op {
	case Add:
		return a.Add(a, b)
	case Subtract:
		return a.Sub(a, b)
	case Multiply:
		return a.Mul(a, b)
	}
	return a.Quo(a, b)
}

func (op Operation) onDecimals(a, b decimal.Decimal) decimal.Decimal {
	switch op {
	case Add:
		return a.Add(b)
	case Subtract:
		return a.Sub(b)
	case Multiply:
		return a.Mul(b)
	}
	const digits = 34 // of a quotient that does not end, as in Java's DECIMAL128
	exact := new(big.Rat).Quo(a.Rat(), b.Rat())
	places, ends := exact.FloatPrec()
	if !ends {
		places = digits - (a.NumDigits() + int(a.Exponent())) + (b.NumDigits() + int(b.Exponent()))
	}
	return a.DivRound(b, max(int32(places), b.Exponent()-a.Exponent()))
}

// Promote returns a in the type in which it would be added to b, as the least or the greatest of two numbers is.
func Promote(a, b Value) Value {
	switch c := commonClass(a, b); {
	case c == classOf(a) || !IsNumber(a) || !IsNumber(b):
		return a
	case c == class{bigBits, true}:
		return BigDecimal{Decimal(a)}
	case c.bits == bigBits:
		return BigInt{Decimal(a).BigInt()}
	case c.fraction && c.bits <= 32:
		return Float(Float64(a))
	case c.fraction:
		return Double(Float64(a))
	default:
		n, _ := Int64(a)
		return wholeOf(n, c.bits)
	}
}
