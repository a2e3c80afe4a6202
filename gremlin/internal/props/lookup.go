package props

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/tagged"
)

// Indexes and filters hold JSON, without types. The functions here say what to ask them for, so that no match is missed.
// What comes back must still be tested, as other values have the same JSON: a UUID and its string, or 0.1 as a Float and a Double.

// Lookup is what to ask for.
type Lookup struct {
	// Range, unless empty, is an object of the operators gt, gte, lt and lte, as in a where.
	Range string
	// Values are JSON values, no two of which an index takes for the same. None of them is in Range.
	Values []string
	// Exact is set if all that a filter of edges holds under Values is a match. It says nothing of an index of vertices.
	Exact bool
}

// Equal finds every stored value that is [gtype.Equal] to v. ok is false if no index can. NaN has no Values, as it equals nothing.
func Equal(v gtype.Value) (_ Lookup, ok bool) {
	if gtype.IsNumber(v) {
		return equalNumber(v)
	}
	if t, ok := tagged.MomentOf(v); ok {
		return Lookup{Values: slices.Compact([]string{value.Quote(tagged.MomentText(t)), value.Quote(tagged.ShortMomentText(t))})}, true
	}
	var exact bool
	switch v := v.(type) {
	case gtype.Bool:
		exact = true
	case gtype.String:
		exact = !tagged.Ambiguous(string(v))
	case gtype.UUID, gtype.Char, gtype.Binary, gtype.Duration, gtype.Period, gtype.InetAddress:
	case gtype.Temporal:
		if v.Kind.Parts().Offset { // which equals the same moment elsewhere
			return Lookup{}, false
		}
	default:
		return Lookup{}, false
	}
	text, err := ToJSON(v)
	return Lookup{Values: []string{text}, Exact: exact}, err == nil
}

func equalNumber(v gtype.Value) (l Lookup, ok bool) {
	if gtype.IsNaN(v) {
		return Lookup{Exact: true}, true
	}
	f := gtype.Float64(v)
	switch v.(type) { // a large one equals every whole number that rounds to it
	case gtype.Float:
		ok = math.Abs(f) < 1<<24
	case gtype.Double:
		ok = math.Abs(f) < 1<<53
	default:
		ok = !math.IsInf(f, 0)
	}
	if !ok {
		return l, false
	}
	l.add(gtype.Decimal(v).String())
	for _, other := range []gtype.Value{gtype.Double(f), gtype.Float(f)} {
		if gtype.Equal(other, v) {
			l.add(mustJSON(other))
		}
	}
	if f != math.Trunc(f) && gtype.Equal(gtype.Double(f), v) {
		l.add(strconv.FormatFloat(f, 'g', 17, 64)) // as some writers of JSON spell a Double
	}
	l.Exact = !slices.ContainsFunc(l.Values, func(text string) bool { return readsAsAnother(text, v) })
	return l, true
}

// readsAsAnother reports whether the digits of a number give, in some type, one that differs from v.
func readsAsAnother(text string, v gtype.Value) bool {
	return slices.ContainsFunc([]byte{value.FloatTag, value.DoubleTag, value.BigDecimalTag}, func(letter byte) bool {
		return value.Fits(text, string(letter)) && !gtype.Equal(tagged.Unmarshal(text, string(letter)), v)
	})
}

func mustJSON(number gtype.Value) string {
	text, _ := ToJSON(number) // which takes any number
	return text
}

func keyOf(text string) string {
	key, _ := value.Key(text)
	return key
}

func (l *Lookup) add(text string) {
	if !slices.ContainsFunc(l.Values, func(other string) bool { return keyOf(other) == keyOf(text) }) {
		l.Values = append(l.Values, text)
	}
}

// Bound is one end of a range. Without a Value, that end is open.
type Bound struct {
	Value     gtype.Value
	Inclusive bool
}

// end is a Bound with its side: -1 for the low one, and 1 for the high.
type end struct {
	Bound
	side int
}

func (e end) admits(v gtype.Value) bool {
	c, ok := gtype.Compare(e.Value, v)
	return e.Value == nil || ok && (c*e.side > 0 || c == 0 && e.Inclusive)
}

// Between finds every stored value that [gtype.Compare] puts between two bounds. ok is false if no index can.
//
// An index has strings, and moments of one type, in the order of [gtype.Order], but for the imported moments within one second.
// So it has numbers, but for those that are closer than a Float can tell, and for NaN and the infinities, which are strings.
func Between(low, high Bound) (l Lookup, ok bool) {
	ends := []end{{low, -1}, {high, 1}}
	var operators []string
	for _, e := range ends {
		if e.Value == nil {
			continue
		}
		text, inclusive, ok := e.widened()
		if !ok {
			return l, false
		}
		name := "lt"
		if e.side < 0 {
			name = "gt"
		}
		if inclusive {
			name += "e"
		}
		operators = append(operators, value.Quote(name)+":"+text)
	}
	l.Range = "{" + strings.Join(operators, ",") + "}"
	where, err := value.ParseWhere(`{"":` + l.Range + "}")
	if err != nil {
		return Lookup{}, false
	}
	// A Float's digits may lie on the other side of a bound than it does.
	strays := gtype.List{gtype.Double(math.Inf(-1)), gtype.Double(math.Inf(1))}
	for _, e := range ends {
		if gtype.IsNumber(e.Value) {
			strays = append(strays, gtype.Float(gtype.Float64(e.Value)))
		}
	}
	for _, v := range strays {
		if text := mustJSON(v); ends[0].admits(v) && ends[1].admits(v) && !where[0].Admits(keyOf(text)) {
			l.add(text)
		}
	}
	return l, true
}

// widened returns a bound on JSON that lets in all that e does.
func (e end) widened() (text string, inclusive, ok bool) {
	if t, ok := tagged.MomentOf(e.Value); ok { // all of its second, in either spelling
		text = tagged.MomentText(t)[:len(time.DateTime)]
		if e.side > 0 {
			text += "Z"
		}
		return value.Quote(text), true, true
	}
	if s, ok := e.Value.(gtype.String); ok {
		text, err := ToJSON(s)
		return text, e.Inclusive, err == nil
	}
	if !gtype.IsNumber(e.Value) {
		return "", false, false
	}
	f, outwards := gtype.Float64(e.Value), math.Inf(e.side)
	next := math.Nextafter(f, outwards)
	if _, ok := e.Value.(gtype.Float); ok {
		next = float64(math.Nextafter32(float32(f), float32(outwards)))
	}
	_, isDecimal := e.Value.(gtype.BigDecimal)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0) || math.IsInf(next, 0):
		return "", false, false
	case e.Inclusive, isDecimal: // other numbers round to the bound
		return mustJSON(gtype.Double(next)), true, true
	}
	return gtype.Decimal(e.Value).String(), false, true
}
