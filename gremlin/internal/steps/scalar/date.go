package scalar

import (
	"math"
	"strings"
	"time"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// maxSeconds bounds dates on both sides of 1970, so that the milliseconds between any two fit a Long.
const maxSeconds = math.MaxInt64 / 2 / 1000

var errFarDate = fault.Invalid.Errorf("a date is past the limit of about 146 million years from 1970")

func (s step) timeOf(v gtype.Value) (time.Time, error) {
	t, ok := gtype.TimeOf(v)
	if !ok {
		return t, s.Needs("a date, such as asDate() makes", v)
	}
	if t.Unix() >= maxSeconds || t.Unix() <= -maxSeconds {
		return t, errFarDate
	}
	return t, nil
}

func asDate(s step) (gtype.Conversion, error) {
	return func(v gtype.Value) (gtype.Value, error) {
		if millis, ok := gtype.Int64(v); ok {
			v = gtype.Date(millis)
		}
		if text, ok := v.(gtype.String); ok {
			t, ok := gtype.ParseTime(strings.TrimSpace(string(text)))
			if !ok {
				return nil, s.Errorf("%s is not a date in ISO 8601, such as 2024-05-17T09:30:00Z", fault.Quote(string(text)))
			}
			v = gtype.DateTime{Time: t}
		}
		if _, isDate := gtype.TimeOf(v); !isDate {
			return nil, s.Needs("a string, a whole number of milliseconds or a date", v)
		}
		t, err := s.timeOf(v)
		return s.Version.NewDate(t), err
	}, nil
}

var secondsIn = map[string]int64{"second": 1, "minute": 60, "hour": 60 * 60, "day": 24 * 60 * 60}

func dateAdd(s step) (gtype.Conversion, error) {
	token, _ := s.Args[0].(gtype.Enum)
	unit := secondsIn[token.Name]
	if unit == 0 {
		return nil, s.Needs("DT.second, DT.minute, DT.hour or DT.day", s.Args[0])
	}
	count, err := s.Whole(s.Args[1])
	if count > maxSeconds/unit || count < -maxSeconds/unit {
		return nil, errFarDate
	}
	return func(v gtype.Value) (gtype.Value, error) {
		t, err := s.timeOf(v)
		if err != nil {
			return nil, err
		}
		t, err = s.timeOf(gtype.DateTime{Time: time.Unix(t.Unix()+count*unit, int64(t.Nanosecond())).In(t.Location())})
		return s.Version.NewDate(t), err
	}, err
}

// dateDiff gives milliseconds, and seconds in 3.7. It takes null for the start of 1970.
func dateDiff(s step, a, b gtype.Value) (gtype.Value, error) {
	if b == nil {
		b = gtype.Date(0)
	}
	later, err := s.timeOf(a)
	if err != nil {
		return nil, err
	}
	earlier, err := s.timeOf(b)
	millis := later.UnixMilli() - earlier.UnixMilli()
	if s.Version == gtype.V37 {
		return gtype.Long(millis / 1000), err
	}
	return gtype.Long(millis), err
}
