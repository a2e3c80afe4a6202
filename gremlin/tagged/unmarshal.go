package tagged

import (
	"encoding/base64"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
)

// Unmarshal returns the value of valid JSON without white space. Without a tag, a whole number is the first of Int, Long and
// BigInt that holds it, and any other number is a Double. So is one past [gtype.MaxDigits].
func Unmarshal(text, tag string) gtype.Value {
	if text == "" { // which damage can leave
		return nil
	}
	switch text[0] {
	case 'n':
		return nil
	case 't', 'f':
		return gtype.Bool(text[0] == 't')
	case '"':
		return fromString(value.Unquote(text), tag)
	case '[', '{':
		return collection(text, tag)
	}
	return number(text, tag)
}

func collection(text, tag string) gtype.Value {
	elements, tags := value.Elements(text), value.InnerTags(tag)
	values := make(gtype.List, len(elements))
	for i, element := range elements {
		var inner string
		inner, tags = value.CutTag(tags)
		values[i] = Unmarshal(element, inner)
	}
	switch {
	case strings.HasPrefix(tag, string(value.SetTag)):
		return gtype.NewSet(values...)
	case text[0] == '[' && !strings.HasPrefix(tag, string(value.PairsTag)):
		return values
	}
	m := new(gtype.Map)
	for i := 1; i < len(values); i += 2 {
		m.Put(values[i-1], values[i])
	}
	return m
}

func number(text, tag string) gtype.Value {
	var letter byte
	if tag != "" {
		letter = tag[0]
	} else {
		letter = value.NumberTag(text)
	}
	switch letter {
	case value.ByteTag:
		return gtype.Byte(whole(text))
	case value.ShortTag:
		return gtype.Short(whole(text))
	case value.IntTag:
		return gtype.Int(whole(text))
	case value.LongTag:
		return gtype.Long(whole(text))
	case value.FloatTag:
		f, _ := strconv.ParseFloat(text, 32)
		return gtype.Float(f)
	case value.BigIntTag, value.BigDecimalTag:
		if n, ok := bigNumber(text, letter); ok {
			return n
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // which gives the nearest, or an infinity
	return gtype.Double(f)
}

func whole(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // the write checked it
	return n
}

func bigNumber(text string, letter byte) (_ gtype.Value, ok bool) {
	if len(text) > gtype.MaxDigits+len("-0.e1000") {
		return nil, false
	}
	if letter == value.BigDecimalTag {
		d, err := decimal.NewFromString(text)
		n, tooLong := gtype.NewBigDecimal(d)
		return n, err == nil && tooLong == nil
	}
	digits, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return nil, false
	}
	n, tooLong := gtype.NewBigInt(digits)
	return n, tooLong == nil
}

// fromString takes a tag only with the text that Marshal gives its value, since an index is asked for no other.
func fromString(text, tag string) gtype.Value {
	var v gtype.Value
	if tag != "" {
		switch tag[0] {
		case value.ByteTag, value.ShortTag, value.IntTag, value.LongTag, value.BigIntTag,
			value.FloatTag, value.DoubleTag, value.BigDecimalTag:
			v = number(text, tag) // a name, NaN or an infinity
		case value.DateTag, value.TimestampTag, value.DateTimeTag, value.InstantTag:
			v = moment(text, tag)
		default:
			if v = parse(text, tag); v != nil && gtype.Text(v) != text {
				v = nil
			}
		}
	}
	if v == nil {
		return gtype.String(strings.Clone(text)) // or it would keep all the properties in memory
	}
	return v
}

// parse may return nil, or another value, for a wrong text.
func parse(text, tag string) (v gtype.Value) {
	switch numbers := numbersOf(tag); tag[0] {
	case value.CharTag:
		r, _ := utf8.DecodeRuneInString(text)
		return gtype.Char(r)
	case value.BinaryTag:
		b, _ := base64.StdEncoding.DecodeString(text)
		return gtype.Binary(b)
	case value.UUIDTag:
		id, _ := uuid.Parse(text)
		return gtype.UUID(id)
	case value.AddressTag:
		return gtype.InetAddress(strings.Clone(text))
	case value.DurationTag:
		return gtype.Duration{Seconds: numbers[0], Nanos: int32(uint64(numbers[1]) % 1e9)}
	case value.PeriodTag:
		return gtype.Period{Years: int32(numbers[0]), Months: int32(numbers[1]), Days: int32(numbers[2])}
	case value.TemporalTag:
		if kind := numbers[0]; kind >= 0 && kind < int64(len(temporalKinds)) {
			v, _ = gtype.ParseTemporal(temporalKinds[kind], strings.Clone(text))
		}
	}
	return v
}

// Ambiguous reports whether a string is, or may be, the text of a value of another type. It leaves out the types that pass for
// any word: see [value.PassesForText].
func Ambiguous(text string) bool {
	isTemporal := func(kind gtype.TemporalKind) bool {
		_, err := gtype.ParseTemporal(kind, text)
		return err == nil
	}
	isLength := strings.HasPrefix(text, "P") && strings.ContainsAny(text, "0123456789") && strings.Trim(text, "0123456789.-PTYMDHS") == ""
	return isLength || text == "NaN" || text == "Infinity" || text == "-Infinity" || uuid.Validate(text) == nil ||
		text != "" && strings.Contains("0123456789+-Z", text[:1]) && slices.ContainsFunc(temporalKinds, isTemporal)
}
