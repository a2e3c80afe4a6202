package tagged

import (
	"time"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
)

// A moment is written in UTC with every decimal place, so that its text sorts as it does. Its offset is in its tag. One outside
// the years of RFC 3339, such as Java's greatest Date, is written as the nearest within them, and its tag has the true one.
const momentLayout = "2006-01-02T15:04:05.000000000Z"

var (
	firstMoment = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	lastMoment  = time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC)
)

func momentOf(v gtype.Value) (_ time.Time, letter byte, ok bool) {
	t, _ := gtype.TimeOf(v)
	switch v := v.(type) {
	case gtype.Date:
		return t, value.DateTag, true
	case gtype.Timestamp:
		return t, value.TimestampTag, true
	case gtype.DateTime:
		return t, value.DateTimeTag, true
	case gtype.Temporal:
		return v.Time(), value.InstantTag, v.Kind == gtype.InstantKind
	}
	return t, 0, false
}

// MomentOf returns the time of a value that is stored as a [MomentText].
func MomentOf(v gtype.Value) (_ time.Time, ok bool) {
	t, _, ok := momentOf(v)
	return t, ok
}

func clamp(t time.Time) time.Time {
	switch {
	case t.Before(firstMoment):
		return firstMoment
	case t.After(lastMoment):
		return lastMoment
	}
	return t.UTC()
}

// MomentText returns a time as Marshal writes it.
func MomentText(t time.Time) string { return clamp(t).Format(momentLayout) }

// ShortMomentText returns the only other text that a stored moment may have. Imports of CSV and GraphML write it.
func ShortMomentText(t time.Time) string { return clamp(t).Format(time.RFC3339Nano) }

func momentTag(letter byte, t time.Time) string {
	_, offset := t.Zone()
	if clamp(t).Equal(t) {
		return tagWith(letter, int64(offset))
	}
	return tagWith(letter, int64(offset), t.Unix(), int64(t.Nanosecond()))
}

// moment returns nil for a text and a tag that Marshal could not have written.
func moment(text, tag string) gtype.Value {
	const widestOffset, farthest = 24 * 3600, 1 << 55 // seconds, which are more than a billion years
	numbers := numbersOf(tag)
	offset, seconds := numbers[0], numbers[1]
	t, err := time.Parse(time.RFC3339Nano, text)
	if seconds != 0 {
		t = time.Unix(seconds, numbers[2]%1e9)
	}
	var room [len(momentLayout)]byte
	if err != nil || offset < -widestOffset || offset > widestOffset || seconds < -farthest || seconds > farthest ||
		string(clamp(t).AppendFormat(room[:0], momentLayout)) != text && ShortMomentText(t) != text {
		return nil
	}
	switch t = t.UTC(); {
	case tag[0] == value.InstantTag:
		return gtype.TemporalOf(gtype.InstantKind, t)
	case tag[0] == value.DateTimeTag && offset == 0:
		return gtype.DateTime{Time: t}
	case tag[0] == value.DateTimeTag:
		return gtype.DateTime{Time: t.In(time.FixedZone("", int(offset)))}
	case !time.UnixMilli(t.UnixMilli()).Equal(t):
		return nil
	case tag[0] == value.DateTag:
		return gtype.Date(t.UnixMilli())
	}
	return gtype.Timestamp(t.UnixMilli())
}
