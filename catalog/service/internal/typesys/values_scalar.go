package typesys

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

type valueKind int

// The scalar kinds come first.
const (
	integerValue valueKind = iota
	floatValue
	decimalValue
	dateValue
	stringValue
	booleanValue
	enumValue
	arrayValue
	mapValue
	structValue
	referenceValue // kept as a plain object
)

// valueType is the type of an attribute, or of its elements or keys.
type valueType struct {
	kind         valueKind
	name         string
	bits         int // of a number, 0 if it has no bound
	key, element *valueType
	set          bool // an array without repeats
	structType   *StructType
	choices      []string          // an enum's values
	spellings    map[string]string // from each way to write one of them to its JSON
}

var primitiveTypes = map[string]*valueType{
	"string":     {kind: stringValue, name: "string"},
	"boolean":    {kind: booleanValue, name: "boolean"},
	"byte":       {kind: integerValue, name: "byte", bits: 8},
	"short":      {kind: integerValue, name: "short", bits: 16},
	"int":        {kind: integerValue, name: "int", bits: 32},
	"long":       {kind: integerValue, name: "long", bits: 64},
	"biginteger": {kind: integerValue, name: "biginteger"},
	"float":      {kind: floatValue, name: "float", bits: 32},
	"double":     {kind: floatValue, name: "double", bits: 64},
	"bigdecimal": {kind: decimalValue, name: "bigdecimal"},
	"date":       {kind: dateValue, name: "date"},
	"objectid":   {kind: referenceValue, name: "objectid"},
}

func enumValueType(d definition) *valueType {
	t := &valueType{kind: enumValue, name: d.Name, spellings: map[string]string{}}
	for _, e := range d.elements {
		t.choices = append(t.choices, e.Value)
		t.spellings[e.Value] = value.Quote(e.Value)
	}
	for _, e := range d.elements {
		for _, loose := range []string{strings.ToLower(e.Value), strconv.Itoa(e.Ordinal)} {
			if t.spellings[loose] == "" {
				t.spellings[loose] = t.spellings[e.Value]
			}
		}
	}
	return t
}

func (t *valueType) scalar() bool { return t.kind <= enumValue }

// item returns the type of an array's elements, or else t.
func (t *valueType) item() *valueType {
	if t.kind == arrayValue {
		return t.element
	}
	return t
}

// fromText returns the canonical JSON of a scalar that is written without quotes.
func (t *valueType) fromText(text string) (string, error) {
	canonical := ""
	switch t.kind {
	case stringValue:
		canonical = value.Quote(text)
	case booleanValue:
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			canonical = lower
		}
	case enumValue:
		canonical = t.spellings[text]
		if canonical == "" {
			canonical = t.spellings[strings.ToLower(text)]
		}
	case integerValue:
		canonical = canonicalInteger(text, t.bits)
	case floatValue:
		canonical = canonicalFloat(text, t.bits)
	case decimalValue:
		if d, ok := parseExactNumber(text); ok {
			canonical = d.format(maxPadding)
		}
	case dateValue:
		canonical = canonicalDate(text)
	}
	if canonical == "" {
		return "", t.mismatch(text)
	}
	return canonical, nil
}

func (t *valueType) mismatch(text string) error {
	var want string
	switch t.kind {
	case integerValue:
		want = "a whole number, written out"
		if t.bits > 0 {
			limit := int64(math.MaxInt64) >> (64 - t.bits)
			want = fmt.Sprintf("a whole number from %d to %d", -limit-1, limit)
		}
	case floatValue, decimalValue:
		want = "a number within its range"
	case dateValue:
		want = "milliseconds since 1970, or a time such as 2024-05-17T09:30:00Z"
	case stringValue:
		want = "text"
	case booleanValue:
		want = "true or false"
	case enumValue:
		const limit = 20
		want = "one of " + strings.Join(t.choices[:min(len(t.choices), limit)], ", ")
		if len(t.choices) > limit {
			want += " and so on"
		}
	default:
		want = "a JSON object"
	}
	return fmt.Errorf("%s is no %s: give %s", fault.Quote(text), t.name, want)
}

// The canonical functions return "" for text that is no such value.

func canonicalInteger(text string, bits int) string {
	if n, err := strconv.ParseInt(text, 10, bits); err == nil && bits > 0 {
		return strconv.FormatInt(n, 10)
	}
	d, ok := parseExactNumber(text)
	padding := len(text) + maxPadding
	if !ok || d.exponent < 0 || d.exponent > padding {
		return ""
	}
	text = d.format(padding)
	if _, err := strconv.ParseInt(text, 10, bits); err != nil && bits > 0 {
		return ""
	}
	return text
}

// canonicalFloat keeps 64 bits of a float too, so that it comes back as it went in.
func canonicalFloat(text string, bits int) string {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil, !numberPattern.MatchString(text), bits == 32 && math.IsInf(float64(float32(f)), 0):
		return ""
	case f == 0:
		return "0"
	}
	return jsontext.Float(f).String()
}

// dateLayouts take fractions of a second too. Without a zone a time is in UTC.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func canonicalDate(text string) string {
	if ms := canonicalInteger(text, 64); ms != "" {
		return ms
	}
	if d, ok := parseExactNumber(text); ok { // such as Python's time.time() * 1000
		whole, _, _ := strings.Cut(d.format(maxPadding), ".")
		return canonicalInteger(whole, 64)
	}
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range dateLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return strconv.FormatInt(at.UnixMilli(), 10)
		}
	}
	return ""
}

// maxPadding is how many zeros an exponent may turn into. math/big would write out 1e999999999.
const maxPadding = 40

var numberPattern = regexp.MustCompile(`^([-+]?)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$`)

// exactNumber is its digits times ten to its exponent. The digits neither start nor end with 0.
type exactNumber struct {
	sign, digits string
	exponent     int
}

func parseExactNumber(text string) (d exactNumber, ok bool) {
	m := numberPattern.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return d, false
	}
	written, err := strconv.ParseInt(m[4], 10, 32)
	if err != nil && m[4] != "" {
		return d, false
	}
	digits := strings.TrimLeft(m[2]+m[3], "0")
	d.digits = strings.TrimRight(digits, "0")
	if d.digits == "" {
		return d, true
	}
	exponent := written - int64(len(m[3])) + int64(len(digits)-len(d.digits))
	d.sign, d.exponent = strings.TrimPrefix(m[1], "+"), int(exponent)
	return d, math.MinInt32 < exponent && exponent <= math.MaxInt32
}

// format writes the number without an exponent, unless that takes more zeros than padding.
func (d exactNumber) format(padding int) string {
	switch point := len(d.digits) + d.exponent; {
	case d.digits == "":
		return "0"
	case d.exponent > padding || -point > padding:
		return d.sign + d.digits + "e" + strconv.Itoa(d.exponent)
	case d.exponent >= 0:
		return d.sign + d.digits + strings.Repeat("0", d.exponent)
	case point > 0:
		return d.sign + d.digits[:point] + "." + d.digits[point:]
	default:
		return d.sign + "0." + strings.Repeat("0", -point) + d.digits
	}
}

// Attributes without a name, to parse values of what no definition declares.
var (
	DateAttribute = &Attribute{valueType: primitiveTypes["date"]}
	TextAttribute = &Attribute{valueType: primitiveTypes["string"]}
)
