package graphbinary

import (
	"context"
	"encoding/binary"
	"math"
	"math/big"
	"net/netip"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
)

// smallestValue is the size of null.
const smallestValue = 2

// decoder reads zeros once it has failed, so only loops need to look at the error.
type decoder struct {
	decoding.State
	rest []byte
}

func newDecoder(ctx context.Context, data []byte) *decoder {
	return &decoder{State: decoding.State{Context: ctx}, rest: data}
}

func (d *decoder) end() error {
	if len(d.rest) > 0 {
		d.Failf("%d bytes follow the end of the GraphBinary", len(d.rest))
	}
	return d.Err
}

func (d *decoder) version() {
	if first := d.byte(); first != version {
		d.Failf("a message in GraphBinary 1 starts with the byte %#x, and this one with %#x", version, first)
	}
}

func (d *decoder) next(n int) []byte {
	if n > len(d.rest) {
		d.Failf("the GraphBinary ends in the middle of a value")
	}
	if d.Err != nil {
		return nil
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) fixed(n int) []byte {
	if b := d.next(n); b != nil {
		return b
	}
	return make([]byte, n)
}

func (d *decoder) byte() byte   { return d.fixed(1)[0] }
func (d *decoder) int32() int32 { return int32(binary.BigEndian.Uint32(d.fixed(4))) }
func (d *decoder) int64() int64 { return int64(binary.BigEndian.Uint64(d.fixed(8))) }

// count reads a number of items that each have at least some bytes, and takes so much memory for each.
func (d *decoder) count(leastBytes, memory int) int {
	n := int(d.int32())
	if n < 0 || n > len(d.rest)/leastBytes {
		d.Failf("the GraphBinary declares a size of %d, with %d bytes left", n, len(d.rest))
		return 0
	}
	if !d.Take(n * memory) {
		return 0
	}
	return n
}

// times counts to n, and stops at an error.
func (d *decoder) times(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && d.Err == nil && yield(i); i++ {
		}
	}
}

func (d *decoder) bytes() []byte { return d.next(d.count(1, 1)) }

func (d *decoder) text() string {
	b := d.bytes()
	if !utf8.Valid(b) {
		d.Failf("a string is not in UTF-8")
	}
	return string(b)
}

func (d *decoder) present() bool {
	flag := d.byte()
	if flag > flagNull {
		d.Failf("a value has the flag %#x, which GraphBinary 1 lacks", flag)
	}
	return flag == flagPresent && d.Err == nil
}

func (d *decoder) value() gtype.Value {
	c := code(d.byte())
	if c == codeCustom {
		d.Unsupported(d.text())
	}
	if !d.present() || !d.Take(gtype.ItemBytes) {
		return nil
	}
	v := d.scalar(c)
	if v == nil {
		if d.Enter() {
			v = d.composite(c)
		}
		d.Leave()
	}
	if d.Err != nil {
		return nil
	}
	return v
}

// scalar returns nil for any other type.
func (d *decoder) scalar(c code) gtype.Value {
	switch c {
	case codeString:
		return gtype.String(d.text())
	case codeInt:
		return gtype.Int(d.int32())
	case codeLong:
		return gtype.Long(d.int64())
	case codeDouble:
		return gtype.Double(math.Float64frombits(uint64(d.int64())))
	case codeFloat:
		return gtype.Float(math.Float32frombits(uint32(d.int32())))
	case codeBoolean:
		return gtype.Bool(d.byte() != 0)
	case codeByte:
		return gtype.Byte(d.byte())
	case codeShort:
		return gtype.Short(binary.BigEndian.Uint16(d.fixed(2)))
	case codeBigInteger:
		return d.bigInt()
	case codeBigDecimal:
		scale := d.int32()
		return d.Decimal(gtype.NewBigDecimal(decimal.NewFromBigInt(d.bigInt().Int, -scale)))
	case codeDate:
		return gtype.Date(d.int64())
	case codeTimestamp:
		return gtype.Timestamp(d.int64())
	case codeUUID:
		return gtype.UUID(d.fixed(len(gtype.UUID{})))
	case codeByteBuffer:
		return gtype.Binary(d.bytes())
	case codeClass:
		return gtype.Class(d.text())
	case codeChar:
		r, size := utf8.DecodeRune(d.rest)
		if r == utf8.RuneError && size <= 1 {
			d.Failf("a character is not in UTF-8")
		}
		d.next(size)
		return gtype.Char(r)
	case codeDuration:
		return d.duration()
	case codePeriod:
		return gtype.Period{Years: d.int32(), Months: d.int32(), Days: d.int32()}
	case codeInetAddress:
		address, ok := netip.AddrFromSlice(d.bytes())
		if !ok {
			d.Failf("an InetAddress has 4 or 16 bytes")
		}
		return gtype.InetAddress(address.String())
	}
	return nil
}

func (d *decoder) bigInt() gtype.BigInt {
	n, digits := new(big.Int), d.bytes()
	if len(digits) > gtype.MaxDigits {
		d.Fail(gtype.ErrTooManyDigits)
	}
	if !d.Take(4 * gtype.ItemBytes) {
		return gtype.BigInt{Int: n}
	}
	n.SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	_, err := gtype.NewBigInt(n)
	d.Fail(err)
	return gtype.BigInt{Int: n}
}

func (d *decoder) duration() gtype.Duration {
	v := gtype.Duration{Seconds: d.int64(), Nanos: d.int32()}
	if v.Nanos < 0 && v.Nanos > -1e9 && v.Seconds > math.MinInt64 { // as the drivers for Go and .NET write a negative one
		v = gtype.Duration{Seconds: v.Seconds - 1, Nanos: v.Nanos + 1e9}
	}
	if v.Nanos < 0 || v.Nanos >= 1e9 {
		d.Failf("a time has %d nanoseconds beside its seconds", v.Nanos)
	}
	return v
}

func (d *decoder) temporal(kind gtype.TemporalKind) gtype.Value {
	t, has := gtype.Temporal{Kind: kind}, kind.Parts()
	if kind == gtype.InstantKind {
		const pastAnyYear = 1 << 56
		since := d.duration()
		t = gtype.TemporalOf(kind, time.Unix(min(max(since.Seconds, -pastAnyYear), pastAnyYear), int64(since.Nanos)).UTC())
		has = gtype.TemporalParts{}
	}
	if has.Year {
		t.Year = int(d.int32())
	}
	if has.Month {
		t.Month = int(d.byte())
	}
	if has.Day {
		t.Day = int(d.byte())
	}
	if has.Clock {
		t.Clock = time.Duration(d.int64())
	}
	if has.Offset {
		t.Offset = int(d.int32())
	}
	d.Take(2 * gtype.EntryBytes) // for its zone
	v, err := t.Checked()
	d.Fail(err)
	return v
}
