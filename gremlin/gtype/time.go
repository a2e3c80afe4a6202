package gtype

import "time"

// ParseTime reads ISO 8601, from a year and a month down to nanoseconds. A time without an offset is in UTC.
func ParseTime(text string) (_ time.Time, ok bool) {
	const longest = len("2006-01-02T15:04:05.999999999+07:00:00")
	if len(text) > longest {
		return time.Time{}, false
	}
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "2006-01"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", "Z07:00:00", "Z070000"} {
			if t, err := time.ParseInLocation(clock+zone, text, time.UTC); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
