package graphfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
)

// A kind is the declared type of a value. The first six are spelled as GraphML spells them.
type kind string

const (
	stringKind  kind = "string"
	booleanKind kind = "boolean"
	intKind     kind = "int"
	longKind    kind = "long"
	floatKind   kind = "float"
	doubleKind  kind = "double"
	byteKind    kind = "byte"
	shortKind   kind = "short"
	dateKind    kind = "date"
	jsonKind    kind = "json"
	pointKind   kind = "point"
	clockKind   kind = "time"
)

// Widths are not enforced, because NetworkX calls an integer of any size an int.
var kinds = map[string]kind{
	"": stringKind, "string": stringKind, "char": stringKind,
	"bool": booleanKind, "boolean": booleanKind,
	"byte": byteKind, "short": shortKind, "int": intKind, "integer": intKind, "long": longKind,
	"float": floatKind, "double": doubleKind,
	"date": dateKind, "datetime": dateKind,
	// Neo4j's. What names no moment stays as it is written.
	"point": pointKind, "time": clockKind,
	"localtime": stringKind, "localdate": stringKind, "localdatetime": stringKind, "duration": stringKind,
}

func parseKind(name string) (kind, error) {
	k, ok := kinds[strings.ToLower(name)]
	if !ok {
		return "", fmt.Errorf("the type %s is not known; use string, boolean, int, long, float, double or date", textfile.Show(name))
	}
	return k, nil
}

func (k kind) whole() bool { return k == byteKind || k == shortKind || k == intKind || k == longKind }

func (k kind) fractional() bool { return k == floatKind || k == doubleKind }

var numberTags = map[kind]byte{
	byteKind: value.ByteTag, shortKind: value.ShortTag, intKind: value.IntTag, longKind: value.LongTag,
	floatKind: value.FloatTag, doubleKind: value.DoubleTag,
}

// typed returns the JSON of a value of this kind as it is stored, and its tag. A number that does not fit keeps its digits,
// in a wider type.
func (k kind) typed(json string) (_, tag string) {
	switch {
	case k == dateKind:
		// Java's Date is what JanusGraph and Neptune give, but it holds only milliseconds.
		if _, fraction, _ := strings.Cut(json, "."); len(fraction) > len(`000Z"`) {
			return json, string(value.DateTimeTag)
		}
		return json, string(value.DateTag)
	case !k.whole() && !k.fractional():
		return json, ""
	case json[0] == '"':
		return json, string(numberTags[k])
	case k == floatKind:
		if json = shortestFloat(json); !value.Fits(json, string(value.FloatTag)) {
			k = doubleKind
		}
	}
	return json, value.TagAs(json, numberTags[k])
}

// shortestFloat drops the digits that a Float does not need, as in the 1.23456792E8 of Java 17. Any other number stays.
func shortestFloat(number string) string {
	const mostDigits = 9
	f, err := strconv.ParseFloat(number, 32)
	if err != nil || value.Fits(number, string(value.FloatTag)) {
		return number
	}
	want, _ := value.Key(number)
	for places := range mostDigits {
		if key, _ := value.Key(strconv.FormatFloat(f, 'e', places, 64)); key == want {
			return strconv.FormatFloat(f, 'g', -1, 32)
		}
	}
	return number
}

func appendValue(b []byte, name string, k kind, text string, times *textfile.Times) ([]byte, error) {
	if k == stringKind || k == pointKind || k == clockKind {
		return appendString(b, text), nil
	}
	v, err := literal(k, strings.TrimSpace(text), times)
	if err != nil {
		return b, fmt.Errorf("the property %s: %s %w, or declare the property a string", textfile.Show(name), textfile.Show(text), err)
	}
	return append(b, v...), nil
}

// appendPoint makes an object of a map such as {x:1, y:2} and the header's defaults. Any other form stays a string.
func appendPoint(b []byte, text string, defaults map[string]string) []byte {
	rest, given := cutOptions(text)
	if given == nil || rest != "" {
		return appendString(b, text)
	}
	members := map[string]string{}
	maps.Copy(members, defaults)
	maps.Copy(members, given)
	mark := byte('{')
	for _, name := range slices.Sorted(maps.Keys(members)) {
		b, mark = append(appendString(append(b, mark), name), ':'), ','
		if number, err := floatLiteral(members[name]); err == nil {
			b = append(b, number...)
		} else {
			b = appendString(b, members[name])
		}
	}
	return append(b, '}')
}

// literal spells a typed value in JSON.
func literal(k kind, text string, times *textfile.Times) (string, error) {
	switch {
	case k == booleanKind:
		b, err := parseBool(text)
		return strconv.FormatBool(b), err
	case k.whole():
		return integerLiteral(text)
	case k.fractional():
		return floatLiteral(text)
	case k == dateKind:
		t, err := parseTime(times, text)
		return `"` + t.Format(time.RFC3339Nano) + `"`, err
	}
	v := jsontext.Value(text)
	if !v.IsValid() || v.Compact() != nil {
		return "", errors.New("is not JSON; mend it")
	}
	return string(v), nil
}

func parseTime(times *textfile.Times, text string) (time.Time, error) {
	t, ok := times.Parse(text)
	if !ok {
		return t, errors.New("is not a date with one meaning; write ISO 8601 (2024-01-31 or 2024-01-31T09:30:00Z)")
	}
	return t, nil
}

func parseBool(text string) (bool, error) {
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return false, errors.New("is not a boolean; write true or false")
	}
	return b, nil
}

func integerLiteral(text string) (string, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return strconv.FormatUint(n, 10), nil
	}
	return "", errors.New("is not a whole number within 64 bits; write plain digits, as in 1234")
}

// floatLiteral keeps the digits as written where JSON allows. What JSON has no number for becomes a string.
func floatLiteral(text string) (string, error) {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil, strings.ContainsAny(text, "xX_"):
		return "", errors.New("is not a number within 64 bits; write it with a decimal point and no other marks, as in 1234.5")
	case math.IsNaN(f):
		return `"NaN"`, nil
	case math.IsInf(f, 1):
		return `"Infinity"`, nil
	case math.IsInf(f, -1):
		return `"-Infinity"`, nil
	case jsontext.Value(text).IsValid():
		return text, nil
	}
	return strconv.FormatFloat(f, 'g', -1, 64), nil
}

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // fails only on invalid UTF-8, which was refused before
	return b
}

// membersOf returns the members of a JSON object, which may have tags.
func membersOf(object string) (value.Fields, error) {
	compact, err := value.CompactTyped("", object, maxElementBytes)
	if err != nil {
		return nil, fmt.Errorf("the properties %s are not a JSON object in UTF-8 with distinct names, nested at most 64 deep; mend them",
			textfile.Show(object))
	}
	return value.Parse(compact), nil
}
