package scalar

import (
	"math"
	"math/big"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

func asString(s step) (gtype.Conversion, error) {
	return func(v gtype.Value) (gtype.Value, error) {
		if v == nil && s.Version == gtype.V37 {
			return nil, nil
		}
		if v == nil {
			return nil, s.Needs("a value", v)
		}
		text, err := s.textOf(v)
		return gtype.String(text), err
	}, nil
}

func asBool(s step) (gtype.Conversion, error) {
	return func(v gtype.Value) (gtype.Value, error) {
		switch v := v.(type) {
		case gtype.Bool:
			return v, nil
		case gtype.String:
			text := strings.TrimSpace(string(v))
			if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
				return gtype.Bool(isTrue), nil
			}
			return nil, s.Errorf("%s is neither true nor false", fault.Quote(string(v)))
		}
		if !gtype.IsNumber(v) {
			return nil, s.Needs("a number, a string or a boolean", v)
		}
		return gtype.Bool(!gtype.IsNaN(v) && !gtype.Equal(v, gtype.Int(0))), nil
	}, nil
}

// casts has a function for each GType of number. It returns nil for a number that the type cannot hold.
var casts = map[string]func(gtype.Value) gtype.Value{
	"BYTE":   castWhole[gtype.Byte],
	"SHORT":  castWhole[gtype.Short],
	"INT":    castWhole[gtype.Int],
	"LONG":   castWhole[gtype.Long],
	"FLOAT":  castFraction[gtype.Float],
	"DOUBLE": castFraction[gtype.Double],
	"NUMBER": func(v gtype.Value) gtype.Value { return v },
	"BIGINT": func(v gtype.Value) gtype.Value {
		if !isFinite(v) {
			return nil
		}
		n, err := gtype.NewBigInt(gtype.Decimal(v).BigInt())
		if err != nil {
			return nil
		}
		return n
	},
	"BIGDECIMAL": func(v gtype.Value) gtype.Value {
		if !isFinite(v) {
			return nil
		}
		return gtype.BigDecimal{Decimal: decimal.RequireFromString(gtype.Text(v))} // so that 0.1f is 0.1
	},
}

func isFinite(v gtype.Value) bool {
	switch v.(type) {
	case gtype.Float, gtype.Double:
		return !gtype.IsNaN(v) && !math.IsInf(gtype.Float64(v), 0)
	}
	return true
}

// castWhole drops a fraction.
func castWhole[T interface {
	gtype.Byte | gtype.Short | gtype.Int | gtype.Long
	gtype.Value
}](v gtype.Value) gtype.Value {
	n, ok := gtype.Int64(v)
	switch v := v.(type) {
	case gtype.Float, gtype.Double:
		f := gtype.Float64(v)
		n, ok = int64(f), f >= math.MinInt64 && f < math.MaxInt64
	case gtype.BigDecimal:
		n, ok = gtype.Int64(gtype.BigInt{Int: v.BigInt()})
	}
	if !ok || int64(T(n)) != n {
		return nil
	}
	return T(n)
}

func castFraction[T interface {
	gtype.Float | gtype.Double
	gtype.Value
}](v gtype.Value) gtype.Value {
	f := T(gtype.Float64(v))
	if isFinite(v) && !isFinite(f) {
		return nil
	}
	return f
}

func asNumber(s step) (gtype.Conversion, error) {
	to := gtype.Enum{Name: "NUMBER"}
	if len(s.Args) > 0 {
		to, _ = s.Args[0].(gtype.Enum)
	}
	cast := casts[to.Name]
	if cast == nil {
		return nil, s.Errorf("it needs a GType of number, such as GType.INT, and was given %s", fault.Quote(gtype.Text(s.Args[0])))
	}
	return func(v gtype.Value) (gtype.Value, error) {
		n, err := s.numberOf(v)
		if err != nil || n == nil {
			return nil, err
		}
		if v = cast(n); v == nil {
			return nil, s.Errorf("%s does not fit GType.%s", fault.Quote(gtype.Text(n)), to.Name)
		}
		return v, nil
	}, nil
}

func (s step) numberOf(v gtype.Value) (gtype.Value, error) {
	if text, ok := v.(gtype.String); ok {
		return parseNumber(strings.TrimSpace(string(text)))
	}
	if _, isDate := gtype.TimeOf(v); isDate {
		t, err := s.timeOf(v)
		return gtype.Long(t.UnixMilli()), err
	}
	if v != nil && !gtype.IsNumber(v) {
		return nil, s.Needs("a number, a string or a date", v)
	}
	return v, nil
}

var (
	wholeForm    = regexp.MustCompile(`^([-+]?)(?:0[xX]([[:xdigit:]]+)|(\d+)([lL]?))$`)
	fractionForm = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([fFdD]?)$`)
)

// parseNumber gives the first of Integer, Long, BigInteger, Double and BigDecimal that holds all the digits. A leading zero
// does not make a number octal, since data has such zeros for padding.
func parseNumber(text string) (gtype.Value, error) {
	if len(text) > 2*gtype.MaxDigits {
		return nil, gtype.ErrTooManyDigits
	}
	if parts := wholeForm.FindStringSubmatch(text); parts != nil {
		sign, hex, digits, suffix := parts[1], parts[2], parts[3], parts[4]
		n, isHex := new(big.Int).SetString(sign+hex, 16)
		if !isHex {
			n, _ = new(big.Int).SetString(sign+digits, 10)
		}
		switch {
		case !n.IsInt64():
			return gtype.NewBigInt(n)
		case suffix != "":
			return gtype.Long(n.Int64()), nil
		}
		return gtype.Whole(n.Int64()), nil
	}
	parts := fractionForm.FindStringSubmatch(text)
	if parts == nil {
		return nil, fault.Invalid.Errorf("%s is not a number", fault.Quote(text))
	}
	d, err := decimal.NewFromString(parts[1])
	if err != nil {
		return nil, gtype.ErrTooManyDigits
	}
	exact, err := gtype.NewBigDecimal(d)
	if err != nil {
		return nil, err
	}
	if single := castFraction[gtype.Float](exact); single != nil && strings.EqualFold(parts[2], "f") {
		return single, nil
	}
	if double := castFraction[gtype.Double](exact); double != nil && (parts[2] != "" || gtype.Decimal(double).Equal(d)) {
		return double, nil
	}
	return exact, nil
}
