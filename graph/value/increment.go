package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

const (
	incrementBytes = 64 << 10
	maxIncrements  = 100
	// maxPlaces is the most digits after the point. With the range of an int64, it bounds the cost of a sum.
	maxPlaces = 38
	maxDigits = 19 // of an int64
)

// CompactIncrement is Compact for {field: number}. patch has the fields that the same write sets.
func CompactIncrement(text, patch string) (string, error) {
	text, err := Compact("increment", text, incrementBytes)
	if text == "" {
		return "", err
	}
	amounts := Parse(text)
	if len(amounts) > maxIncrements {
		return "", fault.Invalid.Errorf("increment names %d fields, past the limit of %d", len(amounts), maxIncrements)
	}
	for _, f := range amounts {
		if !isNumber(f.Text) {
			return "", fault.Invalid.Errorf("increment must give %s a number, without quotes, and %s is not one",
				fault.Quote(f.Name), fault.QuoteJSON(f.Text))
		}
		if _, err := strconv.ParseInt(f.Text, 10, 64); err != nil && decimal(f.Text) == nil {
			return "", outOfRange(f.Name, "the increment "+fault.QuoteJSON(f.Text))
		}
	}
	for _, f := range Parse(patch) {
		if amounts.Get(f.Name) != "null" {
			return "", fault.Invalid.Errorf("%s is in both props and increment: either set it or add to it", fault.Quote(f.Name))
		}
	}
	return text, nil
}

// Increment adds what CompactIncrement returned to some properties, in which a missing field is 0. It returns
// them, and an object of just the sums. The arithmetic is decimal, and never rounds. A number keeps its type while it fits that.
func Increment(props, increment string) (incremented, sums string, _ error) {
	if increment == "" {
		return props, "", nil
	}
	fields, amounts := Parse(props), Parse(increment)
	for i, f := range amounts {
		was := fields.Find(f.Name)
		if was.Text == "null" {
			was.Text = "0"
		}
		if !isNumber(was.Text) {
			return "", "", fault.Invalid.Errorf("%s cannot be incremented: it holds %s, which is not a number",
				fault.Quote(f.Name), fault.QuoteJSON(was.Text))
		}
		sum, ok := add(was.Text, f.Text)
		if !ok {
			return "", "", outOfRange(f.Name, fault.QuoteJSON(was.Text)+" plus "+fault.QuoteJSON(f.Text))
		}
		amounts[i].Text, amounts[i].Tag = keepType(was, sum)
	}
	sums = amounts.Props()
	return Merge(props, sums), Plain(sums), nil
}

// keepType gives a sum the type of the number that it replaces, if it fits that.
func keepType(was Field, sum string) (text, tag string) {
	if was.Tag == "" {
		return sum, TagAs(sum, NumberTag(was.Text))
	}
	_, places, _ := strings.Cut(was.Text, ".")
	if was.Tag[0] == BigDecimalTag && places != "" && isWhole(places) { // whose scale is part of its value
		whole, fraction, _ := strings.Cut(sum, ".")
		sum = whole + "." + fraction + strings.Repeat("0", max(0, len(places)-len(fraction)))
	}
	return sum, TagAs(sum, was.Tag[0])
}

func outOfRange(field, what string) error {
	return fault.Invalid.Errorf("%s would overflow: %s is past the limit of a signed 64-bit integer, with up to %d decimal places",
		fault.Quote(field), what, maxPlaces)
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || (text[0] >= '0' && text[0] <= '9'))
}

func add(a, b string) (sum string, ok bool) {
	x, xErr := strconv.ParseInt(a, 10, 64)
	y, yErr := strconv.ParseInt(b, 10, 64)
	if xErr == nil && yErr == nil {
		return strconv.FormatInt(x+y, 10), (x+y > x) == (y > 0)
	}
	p, q := decimal(a), decimal(b)
	if p == nil || q == nil || !inRange(p.Add(p, q)) {
		return "", false
	}
	places, _ := p.FloatPrec()
	return p.FloatString(places), true
}

// decimal returns the value of a JSON number, or nil if that is out of range. It looks at the size first,
// since a few bytes can spell a number of a billion digits.
func decimal(text string) *big.Rat {
	negative, digits, power := splitNumber(text)
	n := new(big.Rat)
	if digits == "" {
		return n
	}
	if power > maxDigits || int64(len(digits))-power > maxPlaces {
		return nil
	}
	if _, ok := n.SetString("0." + digits + "e" + strconv.FormatInt(power, 10)); !ok {
		return nil
	}
	if negative {
		n.Neg(n)
	}
	if !inRange(n) {
		return nil
	}
	return n
}

func inRange(n *big.Rat) bool {
	return n.Cmp(big.NewRat(math.MinInt64, 1)) >= 0 && n.Cmp(big.NewRat(math.MaxInt64, 1)) <= 0
}
