package scalar

import "math"

// Go's sine and cosine are often one out in the last digit, where Java's are not: its sin(2) ends in 16, and not 17.
// These sum the series in twice the precision, and round once.

func sin(x float64) float64 { return sineAfter(x, 0, math.Sin) }

func cos(x float64) float64 { return sineAfter(x, 1, math.Cos) }

// A quarter turn is the sum of these.
const (
	quarterHigh   = 0x1.921fb54442d18p0
	quarterMiddle = 0x1.1a62633145c07p-54
	quarterLow    = math.Pi/2 - quarterHigh - quarterMiddle
)

// sineAfter returns the sine of x and some quarter turns. It leaves very large and very small numbers to Go's function.
func sineAfter(x float64, quarters int, rough func(float64) float64) float64 {
	if size := math.Abs(x); math.IsNaN(x) || size > 1<<30 || size < 1e-9 {
		return rough(x)
	}
	turned := math.Round(x / quarterHigh)
	quarters += int(turned)
	rest := doubleDouble{x, 0}
	for _, part := range []float64{quarterHigh, quarterMiddle, quarterLow} {
		rest = rest.plus(exactProduct(-turned, part))
	}
	term, power := rest, 1.0
	if quarters&1 != 0 {
		term, power = doubleDouble{1, 0}, 0
	}
	sum, square := term, rest.times(rest)
	for ; math.Abs(term.high) > 1e-24*math.Abs(sum.high); power += 2 {
		term = term.times(square).over(-(power + 1) * (power + 2))
		sum = sum.plus(term)
	}
	if quarters&2 != 0 {
		return -sum.high
	}
	return sum.high
}

// doubleDouble is a number as the nearest float64, and what that leaves.
type doubleDouble struct{ high, low float64 }

func exactSum(a, b float64) doubleDouble {
	sum := a + b
	ofB := sum - a
	return doubleDouble{sum, (a - (sum - ofB)) + (b - ofB)}
}

func exactProduct(a, b float64) doubleDouble {
	product := float64(a * b) // which keeps the compiler from fusing it with a sum
	return doubleDouble{product, math.FMA(a, b, -product)}
}

func (a doubleDouble) plus(b doubleDouble) doubleDouble {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a doubleDouble) times(b doubleDouble) doubleDouble {
	product := exactProduct(a.high, b.high)
	return exactSum(product.high, product.low+a.high*b.low+a.low*b.high)
}

func (a doubleDouble) over(b float64) doubleDouble {
	quotient := a.high / b
	return exactSum(quotient, (math.FMA(-quotient, b, a.high)+a.low)/b)
}
