package gtype

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// Drivers can send the types in this file. A traversal can pass them on and compare them, but no step computes with them.

// InetAddress is an IP address, or a host's name, which is never looked up.
type InetAddress string

// TypeName implements Value.
func (InetAddress) TypeName() string { return "InetAddress" }

// Period is a length of time by the calendar.
type Period struct{ Years, Months, Days int32 }

// TypeName implements Value.
func (Period) TypeName() string { return "Period" }

// String returns p in ISO 8601, as in P1Y6M.
func (p Period) String() string {
	if p == (Period{}) {
		return "P0D"
	}
	text := "P"
	for i, n := range []int32{p.Years, p.Months, p.Days} {
		if n != 0 {
			text += strconv.Itoa(int(n)) + "YMD"[i:i+1]
		}
	}
	return text
}

// TemporalKind is the name of a class of java.time.
type TemporalKind string

// The kinds. A value of OffsetDateTimeKind is a DateTime, and the others are Temporal.
const (
	InstantKind        TemporalKind = "Instant"
	LocalDateKind      TemporalKind = "LocalDate"
	LocalDateTimeKind  TemporalKind = "LocalDateTime"
	LocalTimeKind      TemporalKind = "LocalTime"
	MonthDayKind       TemporalKind = "MonthDay"
	OffsetDateTimeKind TemporalKind = "OffsetDateTime"
	OffsetTimeKind     TemporalKind = "OffsetTime"
	YearKind           TemporalKind = "Year"
	YearMonthKind      TemporalKind = "YearMonth"
	ZonedDateTimeKind  TemporalKind = "ZonedDateTime"
	ZoneOffsetKind     TemporalKind = "ZoneOffset"
)

// TemporalParts says which fields a kind has.
type TemporalParts struct{ Year, Month, Day, Clock, Offset bool }

// Parts returns the fields of a kind. An unknown one has none.
func (k TemporalKind) Parts() TemporalParts {
	switch k {
	case InstantKind, OffsetDateTimeKind, ZonedDateTimeKind:
		return TemporalParts{true, true, true, true, true}
	case LocalDateTimeKind, LocalDateKind:
		return TemporalParts{Year: true, Month: true, Day: true, Clock: k == LocalDateTimeKind}
	case LocalTimeKind, OffsetTimeKind:
		return TemporalParts{Clock: true, Offset: k == OffsetTimeKind}
	case YearKind, YearMonthKind:
		return TemporalParts{Year: true, Month: k == YearMonthKind}
	}
	return TemporalParts{Month: k == MonthDayKind, Day: k == MonthDayKind, Offset: k == ZoneOffsetKind}
}

// Temporal is a date, a time, or a part of one. The fields that its kind lacks are zero.
type Temporal struct {
	Kind             TemporalKind
	Year, Month, Day int
	// Clock is the time since midnight, and Offset the seconds east of UTC.
	Clock  time.Duration
	Offset int
	// Zone is the name of a ZonedDateTime's zone, if it is known.
	Zone string
}

// TypeName implements Value.
func (t Temporal) TypeName() string { return string(t.Kind) }

// TemporalOf returns the fields of a moment, as a kind that has them all.
func TemporalOf(kind TemporalKind, at time.Time) Temporal {
	year, month, day := at.Date()
	hour, minute, second := at.Clock()
	_, offset := at.Zone()
	clock := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(at.Nanosecond())
	return Temporal{Kind: kind, Year: year, Month: int(month), Day: day, Clock: clock, Offset: offset}
}

// Time returns the moment of t. What it lacks is taken from the start of the year 0, a leap year, in UTC.
func (t Temporal) Time() time.Time {
	zone := time.UTC
	if t.Offset != 0 {
		zone = time.FixedZone("", t.Offset)
	}
	return time.Date(t.Year, time.Month(max(t.Month, 1)), max(t.Day, 1), 0, 0, 0, 0, zone).Add(t.Clock)
}

// Checked returns t as a value, if each of its fields is in range.
func (t Temporal) Checked() (Value, error) {
	const lastYear, widestOffset = 999_999_999, 18 * 3600
	has := t.Kind.Parts()
	if max(t.Year, -t.Year) > lastYear || max(t.Offset, -t.Offset) > widestOffset || t.Clock < 0 || t.Clock >= 24*time.Hour ||
		has.Month && (t.Month < 1 || t.Month > 12) || has.Day && t.Time().Day() != t.Day {
		return nil, fault.Invalid.Errorf("a value of type %s has a field that is out of range", t.Kind)
	}
	if t.Kind == OffsetDateTimeKind {
		return DateTime{t.Time()}, nil
	}
	return t, nil
}

// String returns t in ISO 8601.
func (t Temporal) String() string {
	has := t.Kind.Parts()
	var text string
	switch {
	case has.Year && t.Year >= 0 && t.Year <= 9999:
		text = fmt.Sprintf("%04d", t.Year)
	case has.Year:
		text = fmt.Sprintf("%+05d", t.Year)
	case has.Month:
		text = "-"
	}
	if has.Month {
		text += fmt.Sprintf("-%02d", t.Month)
	}
	if has.Day {
		text += fmt.Sprintf("-%02d", t.Day)
	}
	if has.Clock && has.Day {
		text += "T"
	}
	if has.Clock {
		text += clockText(t.Clock, has.Day && has.Offset)
	}
	switch {
	case has.Offset && t.Offset == 0:
		text += "Z"
	case has.Offset && t.Offset > 0:
		text += "+" + clockText(time.Duration(t.Offset)*time.Second, false)
	case has.Offset:
		text += "-" + clockText(time.Duration(-t.Offset)*time.Second, false)
	}
	if t.Zone != "" {
		text += "[" + t.Zone + "]"
	}
	return text
}

func clockText(d time.Duration, alwaysSeconds bool) string {
	text := fmt.Sprintf("%02d:%02d", int(d/time.Hour), int(d/time.Minute%60))
	if alwaysSeconds || d%time.Minute != 0 {
		text += fmt.Sprintf(":%02d", int(d/time.Second%60))
	}
	if d%time.Second != 0 {
		text += strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf(".%09d", int(d%time.Second)), "000"), "000")
	}
	return text
}

var temporalText = regexp.MustCompile(`^(?:([+-]?\d{4,9})|-)?(?:-(\d\d))?(?:-(\d\d))?` +
	`(?:T?(\d\d):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?)?(Z|([+-])(\d\d):([0-5]\d)(?::([0-5]\d))?)?(?:\[([\w/+:~.-]{1,64})\])?$`)

// ParseTemporal reads a value of a kind in ISO 8601.
func ParseTemporal(kind TemporalKind, text string) (Value, error) {
	const year, month, day, hour, fraction, offset, sign, offsetHour, zone = 1, 2, 3, 4, 7, 8, 9, 10, 13
	m := temporalText.FindStringSubmatch(text)
	if m == nil || kind.Parts() != (TemporalParts{m[year] != "", m[month] != "", m[day] != "", m[hour] != "", m[offset] != ""}) ||
		m[zone] != "" && kind != ZonedDateTimeKind {
		return nil, fault.Invalid.Errorf("%s is no %s in ISO 8601", fault.Quote(text), kind)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "0")) // the pattern has checked them
		return n
	}
	seconds := func(at int) int { return number(m[at])*3600 + number(m[at+1])*60 + number(m[at+2]) }
	t := Temporal{Kind: kind, Year: number(m[year]), Month: number(m[month]), Day: number(m[day]), Offset: seconds(offsetHour), Zone: m[zone]}
	t.Clock = time.Duration(seconds(hour))*time.Second + time.Duration(number((m[fraction] + "000000000")[:9]))
	if m[sign] == "-" {
		t.Offset = -t.Offset
	}
	v, err := t.Checked()
	if err == nil && kind == InstantKind {
		return TemporalOf(kind, t.Time().UTC()).Checked()
	}
	return v, err
}
