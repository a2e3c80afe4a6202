// Package tagged writes a value of Gremlin's as it is stored in a property, and reads it back. That is plain JSON, which all
// other calls show, and a tag for what JSON does not say about its type. [value] has the form of tags.
package tagged

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

var (
	errTooLarge = fault.TooLarge.Errorf("the value is past the limit of %d KiB", valid.MaxVertexProps>>10)
	errTooDeep  = fault.Invalid.Errorf("the value is nested past the limit of %d levels", valid.MaxDepth)
	errNotUTF8  = fault.Invalid.Errorf("a string is not UTF-8: store it as bytes")
)

// Marshal returns a value's JSON and its tag. A BulkSet becomes a List.
func Marshal(v gtype.Value) (text, tag string, err error) {
	var w writer
	if tag, err = w.write(v, 1); err != nil {
		return "", "", err
	}
	return enc.Freeze(w.json), tag, nil
}

// MarshalSingle is Marshal for the only value of a vertex's property, where a bare array would be several.
func MarshalSingle(v gtype.Value) (text, tag string, err error) {
	text, tag, err = Marshal(v)
	if err == nil && text[0] == '[' && (tag == "" || tag[0] == value.ArrayTag) {
		tag = string(value.ListTag) + strings.TrimPrefix(tag, string(value.ArrayTag))
	}
	return text, tag, err
}

type writer struct{ json []byte }

func (w *writer) write(v gtype.Value, depth int) (tag string, err error) {
	if depth > valid.MaxDepth {
		return "", errTooDeep
	}
	switch v := v.(type) {
	case gtype.List:
		return w.writeAll(value.ArrayTag, v, depth)
	case *gtype.Set:
		return w.writeAll(value.SetTag, v.Items(), depth)
	case *gtype.BulkSet:
		var n int64
		for _, bulk := range v.Bulks() {
			n += min(bulk, valid.MaxVertexProps)
		}
		if n >= valid.MaxVertexProps {
			return "", errTooLarge
		}
		all, _ := gtype.Elements(v)
		return w.writeAll(value.ArrayTag, all, depth)
	case *gtype.Map:
		return w.writeMap(v, depth)
	}
	text, quoted, tag, err := scalar(v)
	switch {
	case err != nil:
		return "", err
	case !quoted:
		return tag, w.put(text)
	}
	return tag, w.putQuoted(text)
}

func (w *writer) put(text string) error {
	if len(w.json)+len(text) > valid.MaxVertexProps {
		return errTooLarge
	}
	w.json = append(w.json, text...)
	return nil
}

func (w *writer) putQuoted(text string) (err error) {
	if len(w.json)+len(text) > valid.MaxVertexProps {
		return errTooLarge
	}
	if w.json, err = jsontext.AppendQuote(w.json, text); err != nil {
		return errNotUTF8
	}
	return nil
}

func (w *writer) writeAll(letter byte, values gtype.List, depth int) (string, error) {
	var tags value.Tags
	w.json = append(w.json, '[')
	for i, v := range values {
		if i > 0 {
			w.json = append(w.json, ',')
		}
		tag, err := w.write(v, depth+1)
		if err != nil {
			return "", err
		}
		tags.Add(tag)
	}
	return tags.Within(letter), w.put("]")
}

func (w *writer) writeMap(m *gtype.Map, depth int) (string, error) {
	if m.Len() > valid.MaxVertexProps/len(`"":0`) {
		return "", errTooLarge
	}
	names, ok := namesOf(m)
	if !ok {
		pairs := make(gtype.List, 0, 2*m.Len())
		for key, v := range m.All() {
			pairs = append(pairs, key, v)
		}
		return w.writeAll(value.PairsTag, pairs, depth)
	}
	var tags value.Tags
	w.json = append(w.json, '{')
	for i, e := range m.Entries() {
		if i > 0 {
			w.json = append(w.json, ',')
		}
		if err := w.putQuoted(names[i].text); err != nil {
			return "", err
		}
		w.json = append(w.json, ':')
		tag, err := w.write(e.Value, depth+1)
		if err != nil {
			return "", err
		}
		tags.Add(names[i].tag)
		tags.Add(tag)
	}
	return tags.Within(value.ObjectTag), w.put("}")
}

type name struct{ text, tag string }

// namesOf returns the keys of a map as the names of an object, if each has one of its own.
func namesOf(m *gtype.Map) (names []name, ok bool) {
	taken := make(map[string]bool, m.Len())
	for key := range m.All() {
		text, quoted, tag, err := scalar(key)
		if err != nil || taken[text] || !quoted && !gtype.IsNumber(key) {
			return nil, false
		}
		if !quoted && tag == "" {
			tag = string(value.NumberTag(text))
		}
		taken[text] = true
		names = append(names, name{text, tag})
	}
	return names, true
}

// scalar returns the text of a value that holds no others, and whether JSON has that as a string.
func scalar(v gtype.Value) (text string, quoted bool, tag string, err error) {
	var letter byte
	switch v := v.(type) {
	case nil, gtype.Bool, gtype.Int:
		return gtype.Text(v), false, "", nil
	case gtype.Byte:
		letter = value.ByteTag
	case gtype.Short:
		letter = value.ShortTag
	case gtype.Long:
		letter = value.LongTag
	case gtype.BigInt:
		letter = value.BigIntTag
	case gtype.Float:
		text, quoted = floatText(float64(v), 32)
		return text, quoted, string(value.FloatTag), nil
	case gtype.Double:
		if text, quoted = floatText(float64(v), 64); quoted {
			tag = string(value.DoubleTag)
		}
		return text, quoted, tag, nil
	case gtype.BigDecimal:
		text = gtype.Text(v)
		if v.Exponent() > 0 {
			text = v.Coefficient().String() + "e" + strconv.Itoa(int(v.Exponent()))
		}
		return text, false, string(value.BigDecimalTag), nil
	default:
		text, tag, err = stringOf(v)
		return text, true, tag, err
	}
	text = gtype.Text(v)
	return text, false, value.TagAs(text, letter), nil
}

// floatText gives a number a point or an exponent, so a Double needs no tag. It is quoted if JSON has no number for it.
func floatText(f float64, bits int) (text string, quoted bool) {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return gtype.Text(gtype.Double(f)), true
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(f, 'e', -1, bits), false
	}
	text = strconv.FormatFloat(f, 'f', -1, bits)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text, false
}

// stringOf returns a value that JSON has as a string.
func stringOf(v gtype.Value) (text, tag string, err error) {
	if t, letter, ok := momentOf(v); ok {
		return MomentText(t), momentTag(letter, t), nil
	}
	switch v := v.(type) {
	case gtype.String:
	case gtype.Char:
		if !utf8.ValidRune(rune(v)) {
			return "", "", fault.Invalid.Errorf("%U is no whole character", rune(v))
		}
		tag = string(value.CharTag)
	case gtype.Binary:
		if len(v) > valid.MaxVertexProps {
			return "", "", errTooLarge
		}
		tag = string(value.BinaryTag)
	case gtype.UUID:
		tag = string(value.UUIDTag)
	case gtype.InetAddress:
		tag = string(value.AddressTag)
	case gtype.Duration:
		tag = tagWith(value.DurationTag, v.Seconds, int64(v.Nanos))
	case gtype.Period:
		tag = tagWith(value.PeriodTag, int64(v.Years), int64(v.Months), int64(v.Days))
	case gtype.Temporal:
		tag = tagWith(value.TemporalTag, int64(slices.Index(temporalKinds, v.Kind)))
	default:
		return "", "", fault.Invalid.Errorf("a value of type %s cannot be stored in a property: store its id(), its text or its values",
			v.TypeName())
	}
	return gtype.Text(v), tag, nil
}

// temporalKinds gives each kind its number in a tag, so its order never changes.
var temporalKinds = []gtype.TemporalKind{
	gtype.LocalDateKind, gtype.LocalDateTimeKind, gtype.LocalTimeKind, gtype.MonthDayKind, gtype.OffsetTimeKind,
	gtype.YearKind, gtype.YearMonthKind, gtype.ZonedDateTimeKind, gtype.ZoneOffsetKind,
}

// tagWith leaves out the zeros at the end.
func tagWith(letter byte, numbers ...int64) string {
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	tag := []byte{letter}
	for i, n := range numbers {
		if i > 0 {
			tag = append(tag, ':')
		}
		tag = strconv.AppendInt(tag, n, 10)
	}
	return string(tag)
}

func numbersOf(tag string) (numbers [3]int64) {
	rest := tag[1:]
	for i := 0; rest != "" && i < len(numbers); i++ {
		var digits string
		digits, rest, _ = strings.Cut(rest, ":")
		numbers[i], _ = strconv.ParseInt(digits, 10, 64) // a wrong one gives a value that does not match its text
	}
	return numbers
}
