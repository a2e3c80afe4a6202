package graphson

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// scalar returns nil for any other type.
func (d *decoder) scalar(typeName string, at node) gtype.Value {
	switch typeName {
	case "g:Int32":
		return gtype.Int(d.whole(at, 32))
	case "g:Int64":
		return gtype.Long(d.whole(at, 64))
	case "gx:Int16":
		return gtype.Short(d.whole(at, 16))
	case "gx:Byte":
		n := d.whole(at, 16) // which .NET's driver sends without a sign
		if n < math.MinInt8 || n > math.MaxUint8 {
			d.Failf("%d does not fit in a byte", n)
		}
		return gtype.Byte(n)
	case "g:Double":
		return gtype.Double(d.float(at, 64))
	case "g:Float":
		return gtype.Float(d.float(at, 32))
	case "gx:BigInteger":
		return d.bigInt(d.digits(at))
	case "gx:BigDecimal":
		n, err := decimal.NewFromString(d.digits(at))
		if err != nil {
			d.Failf("%s is no decimal number", fault.Quote(d.digits(at)))
		}
		return d.Decimal(gtype.NewBigDecimal(n))
	case "g:Date":
		return gtype.Date(d.whole(at, 64))
	case "g:Timestamp":
		return gtype.Timestamp(d.whole(at, 64))
	case "g:UUID":
		return d.uuid(d.text(at, typeName))
	case "g:Class":
		return gtype.Class(d.text(at, typeName))
	case "gx:InetAddress":
		return gtype.InetAddress(d.text(at, typeName))
	case "gx:ByteBuffer":
		b, err := base64.StdEncoding.DecodeString(d.text(at, typeName))
		if err != nil {
			d.Failf("a ByteBuffer is not in base64")
		}
		return gtype.Binary(b)
	case "gx:Char":
		text := d.text(at, typeName)
		r, size := utf8.DecodeRuneInString(text)
		if size == 0 || size < len(text) {
			d.Failf("%s is not one character", fault.Quote(text))
		}
		return gtype.Char(r)
	case "gx:Duration":
		return d.duration(d.text(at, typeName))
	case "gx:Period":
		return d.period(d.text(at, typeName))
	}
	name, isExtended := strings.CutPrefix(typeName, "gx:")
	if kind := gtype.TemporalKind(name); isExtended && kind.Parts() != (gtype.TemporalParts{}) {
		d.Take(elementBytes) // for its zone
		v, err := gtype.ParseTemporal(kind, d.digits(at))
		d.Fail(err)
		return v
	}
	return nil
}

// digits returns the text of a number, which may be in quotes, or have a type of its own.
func (d *decoder) digits(at node) string {
	const signAndExponent = 16
	if d.kind(at) == '{' {
		at = d.field(at, "@value")
	}
	switch {
	case len(d.literal(at)) > 2*gtype.MaxDigits+signAndExponent:
		d.Fail(gtype.ErrTooManyDigits)
	case d.kind(at) == '0':
		return string(d.literal(at))
	case d.kind(at) == '"':
		return string(d.unquoted(at))
	}
	d.Failf("a number or a string is missing from the GraphSON")
	return ""
}

func (d *decoder) whole(at node, bits int) int64 {
	text := d.digits(at)
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, bits) // Python's driver gives a date a fraction
	if err != nil {
		d.Failf("%s is no whole number of %d bits", fault.Quote(text), bits)
	}
	return n
}

func (d *decoder) float(at node, bits int) float64 {
	text := d.digits(at)
	f, err := strconv.ParseFloat(text, bits)
	if err != nil {
		d.Failf("%s is no floating-point number of %d bits", fault.Quote(text), bits)
	}
	return f
}

func (d *decoder) bareNumber(at node) gtype.Value {
	if bytes.ContainsAny(d.literal(at), ".eE") {
		return gtype.Double(d.float(at, 64))
	}
	text := d.digits(at)
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return d.bigInt(text)
	case n == int64(int32(n)):
		return gtype.Int(n)
	}
	return gtype.Long(n)
}

func (d *decoder) bigInt(text string) gtype.Value {
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		d.Failf("%s is no whole number", fault.Quote(text))
		return nil
	}
	d.Take(len(text) + gtype.EntryBytes)
	v, err := gtype.NewBigInt(n)
	d.Fail(err)
	return v
}

func (d *decoder) uuid(text string) gtype.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		d.Failf("%s is no UUID", fault.Quote(text))
	}
	return gtype.UUID(id)
}

var (
	durationText = regexp.MustCompile(`^(-?)P(?:(-?\d{1,19})D)?(?:T(?:(-?\d{1,19})H)?(?:(-?\d{1,19})M)?(?:(-?\d{1,19}(?:\.\d{1,9})?)S)?)?$`)
	periodText   = regexp.MustCompile(`^P(?:(-?\d{1,10})Y)?(?:(-?\d{1,10})M)?(?:(-?\d{1,10})D)?$`)
)

func (d *decoder) duration(text string) gtype.Duration {
	m := durationText.FindStringSubmatch(text)
	if m == nil {
		d.Failf("%s is no Duration in ISO 8601", fault.Quote(text))
		return gtype.Duration{}
	}
	var total decimal.Decimal
	for i, unit := range []int64{24 * 3600, 3600, 60, 1} {
		n, _ := decimal.NewFromString(cmp.Or(m[2+i], "0")) // the pattern has checked it
		total = total.Add(n.Mul(decimal.NewFromInt(unit)))
	}
	if m[1] == "-" {
		total = total.Neg()
	}
	seconds := total.Floor()
	if !seconds.BigInt().IsInt64() {
		d.Failf("the Duration %s is out of range", fault.Quote(text))
	}
	return gtype.Duration{Seconds: seconds.IntPart(), Nanos: int32(total.Sub(seconds).Shift(9).IntPart())}
}

func (d *decoder) period(text string) gtype.Period {
	var parts [3]int32
	m := periodText.FindStringSubmatch(text)
	ok := m != nil
	for i := 0; ok && i < len(parts); i++ {
		n, err := strconv.ParseInt(cmp.Or(m[1+i], "0"), 10, 32)
		parts[i], ok = int32(n), err == nil
	}
	if !ok {
		d.Failf("%s is no Period in ISO 8601", fault.Quote(text))
	}
	return gtype.Period{Years: parts[0], Months: parts[1], Days: parts[2]}
}
