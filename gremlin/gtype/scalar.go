// Package gtype has Gremlin's types: its values, and the bytecode, predicates and tokens of which a traversal is made.
// It says when two values are equal, how they sort, and what arithmetic gives.
package gtype

import (
	"math/big"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/graph/traverse"
)

// Value is a value of one of this package's types, or nil for null.
type Value = traverse.Value

// TypeName names the type of any value in messages.
func TypeName(v Value) string {
	if v == nil {
		return "null"
	}
	return v.TypeName()
}

// Bool is true or false.
type Bool bool

// The numbers.
type (
	// Byte has 8 bits, with a sign.
	Byte int8
	// Short has 16 bits.
	Short int16
	// Int has 32 bits.
	Int int32
	// Long has 64 bits.
	Long int64
	// Float has 32 bits.
	Float float32
	// Double has 64 bits.
	Double float64
	// BigInt has up to MaxDigits digits.
	BigInt struct{ *big.Int }
	// BigDecimal has up to MaxDigits digits, and its exponent is no larger than that number.
	BigDecimal struct{ decimal.Decimal }
)

// String is text in UTF-8.
type String string

// Char is one character.
type Char rune

// UUID is an id of 128 bits.
type UUID uuid.UUID

// Binary is bytes.
type Binary string

// DateTime is a moment with an offset from UTC: Java's OffsetDateTime, and the date of TinkerPop 3.8.
type DateTime struct{ time.Time }

// Date is milliseconds since 1970: Java's Date, and the date of TinkerPop 3.7.
type Date int64

// Timestamp is a Date under the name of java.sql.Timestamp.
type Timestamp int64

// Duration is a length of time. Nanos is from 0 to 999,999,999.
type Duration struct {
	Seconds int64
	Nanos   int32
}

// TimeOf returns the moment of a DateTime, a Date or a Timestamp.
func TimeOf(v Value) (_ time.Time, ok bool) {
	switch v := v.(type) {
	case DateTime:
		return v.Time, true
	case Date:
		return time.UnixMilli(int64(v)).UTC(), true
	case Timestamp:
		return time.UnixMilli(int64(v)).UTC(), true
	}
	return time.Time{}, false
}

// Version is the release of TinkerPop whose meaning a traversal has.
type Version uint8

// The versions. The zero value is the latest.
const (
	V38 Version = iota
	V37
)

// NewDate returns a moment as a value of the version's own date type.
func (v Version) NewDate(t time.Time) Value {
	if v == V37 {
		return Date(t.UnixMilli())
	}
	return DateTime{t}
}
