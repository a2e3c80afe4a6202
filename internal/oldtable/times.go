package oldtable

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// noTime is the time of a row whose own is NULL or a zero date.
var noTime = time.UnixMicro(0).UTC()

const datetimeLayout = "2006-01-02 15:04:05.999999"

// unit returns that of an epoch number, or zero if it is not known.
func (c *column) unit() time.Duration {
	if c.kind == timestamp {
		return time.Second
	}
	return c.mapping.unit
}

// unitBySize suits every time from 1973 to 5138.
func unitBySize(value string) time.Duration {
	whole, _, _ := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	unit := time.Second
	for digits := len(whole); digits > 11 && unit > time.Nanosecond; digits -= 3 {
		unit /= 1000
	}
	return unit
}

func (c *column) parseTime(value string) (t time.Time, err error) {
	switch {
	case value == "", strings.HasPrefix(value, "0000-00-00"):
		return noTime, nil
	case c.typ == "date":
		t, err = time.ParseInLocation(time.DateOnly, value, c.mapping.zone)
	case c.kind == datetime:
		t, err = time.ParseInLocation(datetimeLayout, value, c.mapping.zone)
	default:
		n, _ := new(big.Rat).SetString(value) // which the server wrote
		n.Mul(n, big.NewRat(int64(cmp.Or(c.unit(), unitBySize(value))), int64(time.Microsecond)))
		micros := new(big.Int).Div(n.Num(), n.Denom())
		t = time.UnixMicro(micros.Int64())
		if !micros.IsInt64() {
			err = strconv.ErrRange
		}
	}
	if err != nil || valid.Time("", t) != nil {
		return t, fault.Invalid.Errorf("%s is %s, which is no time from the year 1 to 9999", c.name, value)
	}
	return t.UTC(), nil
}

// truncate keeps the server from rounding a time up.
func (c *column) truncate(t time.Time) time.Time {
	step := c.unit()
	if c.kind == datetime {
		step = time.Second
	}
	for range c.digits {
		step /= 10
	}
	return t.Truncate(max(step, time.Microsecond))
}

// timeLiteral is exact, even for a column that is less so.
func (c *column) timeLiteral(t time.Time) string {
	if c.kind == datetime {
		return "'" + t.In(c.mapping.zone).Format(datetimeLayout) + "'"
	}
	if c.kind == timestamp { // an offset tells the two hours apart when the clocks go back, where the server takes one
		return "COALESCE(/*!80019 '" + t.UTC().Format(datetimeLayout) + "+00:00', */ FROM_UNIXTIME(" + c.epoch(t) + "))"
	}
	return c.epoch(t)
}

func (c *column) epoch(t time.Time) string {
	n := new(big.Rat).SetInt64(t.UnixMicro())
	n.Mul(n, big.NewRat(int64(time.Microsecond), int64(c.unit())))
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

// fromUnixTime keeps to the seconds that a TIMESTAMP can hold.
func fromUnixTime(seconds string) string {
	return "FROM_UNIXTIME(LEAST(GREATEST(" + seconds + ", 0), 2147483647.999999))"
}

// compareTimestamp returns a condition on a TIMESTAMP. The server compares those in its own zone, where the hour
// before the clocks go back reads like the next. So the seconds decide, and the bounds are for an index. They
// are wider than need be only within two hours of such a change.
func (c *column) compareTimestamp(operator, seconds string) string {
	name, at := quote(c.name), fromUnixTime(seconds)
	low := "LEAST(" + at + ", " + fromUnixTime(seconds+" + 7200") + " - INTERVAL 2 HOUR)"
	high := "GREATEST(" + at + ", " + fromUnixTime(seconds+" - 7200") + " + INTERVAL 2 HOUR)"
	var bounds string
	switch n, _ := strconv.ParseFloat(seconds, 64); {
	case operator[0] == '<', operator == "=" && n <= 0: // a zero date is below any bound
		bounds = name + " <= " + high
	case n <= 0:
		bounds = "TRUE"
	case operator[0] == '>':
		bounds = name + " >= " + low
	default: // only = lets an index go on to its next column
		bounds = fmt.Sprintf("(%[1]s = %[2]s OR %[2]s < %[3]s AND %[1]s BETWEEN %[2]s AND %[3]s)", name, low, high)
	}
	return "(UNIX_TIMESTAMP(" + name + ") " + operator + " " + seconds + " AND " + bounds + ")"
}
