package value

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/valid"
)

// A key stands for a value in an index. Keys compare as their values do, equal values have one
// key (1, 1.0 and 10e-1 too), and no key starts with another, so they can be joined. The first
// byte gives the kind.
const (
	Null        = "\x01" // also a missing field
	falseKey    = "\x02"
	trueKey     = "\x03"
	negativeTag = "\x04"
	zeroKey     = "\x05"
	positiveTag = "\x06"
	stringTag   = "\x07"
	// Past, after a key, sorts above whatever else can follow it.
	Past = "\xff"
)

// Key returns the key of a value. Arrays and objects have none, nor has the empty text that damage can leave.
func Key(text string) (key string, ok bool) {
	if text == "" {
		return "", false
	}
	switch text[0] {
	case '[', '{':
		return "", false
	case 'n':
		return Null, true
	case 'f':
		return falseKey, true
	case 't':
		return trueKey, true
	case '"':
		return TextKey(unquote(text)), true
	}
	return numberKey(text), true
}

const textEnd = "\x00\x01"

// TextKey returns the key of a string.
func TextKey(s string) string { return TextStart(s) + textEnd }

// TextStart returns how the key of every string that starts with s starts.
func TextStart(s string) string { return stringTag + strings.ReplaceAll(s, "\x00", "\x00\xff") }

// CutKey splits the first key from what follows it. The key is empty if there is none.
func CutKey(keys string) (key, rest string) {
	const power = 4 // the bytes between a number's tag and its digits
	through := func(skip int, end string) int {
		if at := strings.Index(keys[min(skip, len(keys)):], end); at >= 0 {
			return skip + at + len(end)
		}
		return 0
	}
	n := 0
	switch keys[:min(1, len(keys))] {
	case Null, falseKey, trueKey, zeroKey:
		n = 1
	case negativeTag:
		n = through(1+power, "\xff")
	case positiveTag:
		n = through(1+power, "\x00")
	case stringTag:
		n = through(1, textEnd)
	}
	return keys[:n], keys[n:]
}

// Text returns the string whose key comes first in keys, or "" if that is another kind of value.
func Text(keys string) string {
	keys, ok := strings.CutPrefix(keys, stringTag)
	if !ok {
		return ""
	}
	keys, _, _ = strings.Cut(keys, textEnd)
	return strings.ReplaceAll(keys, "\x00\xff", "\x00")
}

// numberKey is exact, which a float64 would not be for large ids. It writes 0.digits times ten to
// a power as the power and then the digits, all inverted if the number is negative.
func numberKey(text string) string {
	negative, digits, power := splitNumber(text)
	if digits == "" {
		return zeroKey
	}
	b := binary.BigEndian.AppendUint32([]byte(positiveTag), uint32(power-math.MinInt32))
	b = append(append(b, digits...), 0)
	if negative {
		for i := range b {
			b[i] = ^b[i]
		}
		b[0] = negativeTag[0]
	}
	return enc.Freeze(b)
}

// splitNumber returns a JSON number as 0.digits times ten to a power. The digits have no zero at either end.
func splitNumber(text string) (negative bool, digits string, power int64) {
	text, negative = strings.CutPrefix(text, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits = strings.TrimLeft(whole+fraction, "0")
	power, _ = strconv.ParseInt(exponent, 10, 31) // 0 if there is none, and clamped if absurd
	return negative, strings.TrimRight(digits, "0"), power + int64(len(digits)-len(fraction))
}

// Keys returns the distinct keys of a value, in order: one for each element of an array. What
// has none counts as Null.
func Keys(text string) []string {
	elements := []string{text}
	if strings.HasPrefix(text, "[") {
		elements = Elements(text)
	}
	var keys []string
	for _, e := range elements {
		if key, ok := Key(e); ok {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return []string{Null}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// FilterKey returns the key under which a list's filter holds a value. ok is false, and the key
// is Null, for a value that a filter cannot hold.
func FilterKey(text string) (key string, ok bool) {
	key, ok = Key(text)
	if !ok || !FitsFilter(key) {
		return Null, false
	}
	return key, true
}

// FitsFilter reports whether a key is within the limit on a filter's values.
func FitsFilter(key string) bool {
	const framing = len(stringTag) + 2
	return len(key) <= valid.MaxFilterValue+framing
}
