package parser

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

var (
	errNoNumber = errors.New("it is not a number")
	errTooBig   = errors.New("it is too large for its type")

	decimalForm = regexp.MustCompile(`^-?(\d+|\d*\.\d+)(e[-+]?\d+)?$`)
)

func isHex(number string) bool {
	return strings.HasPrefix(number, "0x") || strings.HasPrefix(number, "0X")
}

// parseNumber reads a number token. sign is "-" or empty.
func parseNumber(sign, text string) (gtype.Value, error) {
	if len(text) > 2*gtype.MaxDigits {
		return nil, gtype.ErrTooManyDigits
	}
	if strings.HasSuffix(text, "_") {
		return nil, errNoNumber
	}
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	suffixes := "bsilngfdm"
	if isHex(text) {
		suffixes = "silng"
	}
	var suffix byte
	if last := len(text) - 1; strings.IndexByte(suffixes, text[last]) >= 0 {
		text, suffix = text[:last], text[last]
	}
	if !isHex(text) && (strings.ContainsAny(text, ".e") || strings.IndexByte("fdm", suffix) >= 0) {
		return parseFraction(sign+text, suffix)
	}
	return parseWhole(sign+text, suffix)
}

func parseWhole(text string, suffix byte) (gtype.Value, error) {
	n, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, errNoNumber
	}
	if suffix == 'n' || suffix == 'g' || suffix == 0 && !n.IsInt64() {
		return gtype.NewBigInt(n)
	}
	v := gtype.Whole(n.Int64())
	switch suffix {
	case 'b':
		v = gtype.Byte(n.Int64())
	case 's':
		v = gtype.Short(n.Int64())
	case 'i':
		v = gtype.Int(n.Int64())
	case 'l':
		v = gtype.Long(n.Int64())
	}
	if kept, _ := gtype.Int64(v); !n.IsInt64() || kept != n.Int64() {
		return nil, errTooBig
	}
	return v, nil
}

func parseFraction(text string, suffix byte) (gtype.Value, error) {
	if !decimalForm.MatchString(text) {
		return nil, errNoNumber
	}
	switch suffix {
	case 'm', 'g':
		d, err := decimal.NewFromString(text)
		if err != nil {
			return nil, gtype.ErrTooManyDigits
		}
		return gtype.NewBigDecimal(d)
	case 'f':
		f, err := strconv.ParseFloat(text, 32)
		if err != nil {
			return nil, errTooBig
		}
		return gtype.Float(f), nil
	case 'd', 0:
		f, err := strconv.ParseFloat(text, 64)
		if err == nil {
			return gtype.Double(f), nil
		} else if suffix == 0 {
			return parseFraction(text, 'm')
		}
		return nil, errTooBig
	}
	return nil, errNoNumber
}

// parseString reads a string token. The result shares no memory with the query, since a value may outlive it.
func parseString(text string) (gtype.String, error) {
	quote := len(quoteOf(text))
	rest := text[quote : len(text)-quote]
	var b strings.Builder
	b.Grow(len(rest))
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		b.WriteString(plain)
		if !found {
			return gtype.String(b.String()), nil
		}
		r, length, err := unescape(escape)
		if err != nil {
			return "", err
		}
		b.WriteRune(r)
		rest = escape[length:]
	}
}

// unescape reads what follows a backslash.
func unescape(s string) (_ rune, length int, _ error) {
	const written, meant = `btnfr"'\$/`, "\b\t\n\f\r\"'\\$/"
	if at := strings.IndexByte(written, s[0]); at >= 0 {
		return rune(meant[at]), 1, nil
	}
	if s[0] == 'u' {
		return unescapeUnicode(s)
	}
	var octal rune
	for ; length < min(3, len(s)) && s[length] >= '0' && s[length] <= '7' && octal < 0o40; length++ {
		octal = octal*8 + rune(s[length]-'0')
	}
	if length == 0 {
		return 0, 0, errors.New("a backslash cannot go before " + fault.Quote(firstCharacters(s, 1)) + ": write two for one")
	}
	return octal, length, nil
}

func unescapeUnicode(s string) (_ rune, length int, _ error) {
	const one, pair = len(`uD83D`), len(`uD83D\uDE00`)
	unit := func(s string) (rune, error) {
		n, err := strconv.ParseUint(s[1:min(one, len(s))], 16, 16)
		if err != nil || len(s) < one {
			return 0, errors.New(`\u needs four hexadecimal digits`)
		}
		return rune(n), nil
	}
	high, err := unit(s)
	if err != nil || !utf16.IsSurrogate(high) {
		return high, one, err
	}
	if strings.HasPrefix(s[one:], `\u`) {
		low, err := unit(s[one+1:])
		if r := utf16.DecodeRune(high, low); err != nil || r != unicode.ReplacementChar {
			return r, pair, err
		}
	}
	return 0, 0, errors.New(`\` + s[:one] + " is half of a surrogate pair, and no character")
}
