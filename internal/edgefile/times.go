package edgefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	unitsPerSecond = map[string]int64{"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

	clockPattern     = regexp.MustCompile(`^\d\d?:\d\d`)
	yearLastPattern  = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	plainDateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}
	orderedLayouts   = map[string][]string{
		"dmy": {"2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "2.1.06"},
		"mdy": {"1/2/2006", "1.2.2006", "1-2-2006", "1/2/06", "1.2.06"},
		"ymd": {"20060102", "20060102150405"},
	}
)

// A timeParser reads the cells of the time column.
type timeParser struct {
	unit, order string
	zone        *time.Location
	dated       bool // the column's name speaks of a date, so small numbers are not likely to be seconds
	layouts     []string
	last        string // the layout that worked last, which nearly always works again
}

func newTimeParser(o Options, column string) (*timeParser, error) {
	zone, err := o.location()
	p := &timeParser{unit: o.TimeUnit, order: o.DateOrder, zone: zone, dated: !timeWords[lower(column)], last: time.RFC3339}
	// A layout with seconds also reads a fraction. Zone abbreviations are left out: most mean several zones.
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", "", " Z07:00", " Z0700", " UTC", " -0700 UTC"} {
		p.layouts = append(p.layouts, "20060102T150405"+zone)
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
			p.layouts = append(p.layouts, "2006-01-02"+clock+zone)
		}
	}
	for _, date := range append(orderedLayouts[o.DateOrder], plainDateLayouts...) {
		for _, clock := range []string{"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 15:04:05Z07:00"} {
			p.layouts = append(p.layouts, date+clock)
		}
	}
	p.layouts = append(p.layouts, time.RFC1123Z, time.RubyDate)
	return p, err
}

func (p *timeParser) parse(text string) (time.Time, error) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, pointed := strings.Cut(digits, ".")
	packedDate := p.order == "ymd" && (len(text) == 8 || len(text) == 14)
	if allDigits(whole) && (!pointed || allDigits(fraction)) && !packedDate {
		return p.epoch(text, whole, fraction, negative)
	}
	if t, err := p.parseAs(p.last, text); err == nil {
		return t, nil
	}
	for _, layout := range p.layouts {
		if t, err := p.parseAs(layout, text); err == nil {
			p.last = layout
			return t, nil
		}
	}
	switch {
	case p.order != "dmy" && p.order != "mdy" && yearLastPattern.MatchString(text):
		return time.Time{}, fmt.Errorf("the date %s may start with the day or the month; give --date-order dmy or --date-order mdy", show(text))
	case floatPattern.MatchString(text):
		return time.Time{}, fmt.Errorf("the time %s looks like a number that a spreadsheet has rounded; save the column as text", show(text))
	}
	return time.Time{}, fmt.Errorf("%s is not a time; write ISO 8601 (2024-01-31T09:30:00Z) or an epoch number, or rename or skip the column with --columns", show(text))
}

func (p *timeParser) parseAs(layout, text string) (time.Time, error) {
	zone := p.zone
	if strings.HasSuffix(layout, "UTC") {
		zone = time.UTC
	}
	t, err := time.ParseInLocation(layout, text, zone)
	return t.UTC(), err
}

// epoch works in integers, because a float64 loses the last digits of a fraction.
func (p *timeParser) epoch(text, whole, fraction string, negative bool) (time.Time, error) {
	n, err := strconv.ParseInt(whole, 10, 64)
	perSecond := unitsPerSecond[p.unit]
	if err == nil && perSecond == 0 {
		if perSecond, err = p.guessUnit(text, n); err != nil {
			return time.Time{}, err
		}
	}
	const year10000, year1 = 253402300800, 62135596800
	if err != nil || n/perSecond >= year10000 || negative && n/perSecond >= year1 {
		return time.Time{}, fmt.Errorf("the time %s is outside the years 1 to 9999; mend it or check --time-unit", show(text))
	}
	seconds, nanos := n/perSecond, n%perSecond*(1e9/perSecond)
	for i, scale := 0, 1e8/perSecond; i < len(fraction) && scale > 0; i, scale = i+1, scale/10 {
		nanos += int64(fraction[i]-'0') * scale
	}
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos).UTC(), nil
}

// guessUnit goes by size. Between the ranges, one unit gives a time before 1973 and the other one after 2286.
func (p *timeParser) guessUnit(text string, n int64) (perSecond int64, err error) {
	switch {
	case isPackedDate(text):
		return 0, fmt.Errorf("the time %s may be a date or an epoch number; give --date-order ymd or --time-unit s", show(text))
	case p.dated && 20_000 <= n && n < 60_000:
		return 0, fmt.Errorf("the time %s looks like a spreadsheet's day number; save the column as ISO 8601 dates, or give --time-unit s", show(text))
	case n < 1e10:
		return 1, nil
	case 1e11 <= n && n < 1e13:
		return 1e3, nil
	case 1e14 <= n && n < 1e16:
		return 1e6, nil
	case 1e17 <= n:
		return 1e9, nil
	}
	return 0, fmt.Errorf("the size of the time %s does not tell its unit; give --time-unit s, ms, us or ns", show(text))
}

func isPackedDate(text string) bool {
	const layout = "20060102150405"
	if len(text) != 8 && len(text) != 14 {
		return false
	}
	t, err := time.Parse(layout[:len(text)], text)
	return err == nil && 1900 <= t.Year() && t.Year() < 2100
}

// looksLikeTime only shapes a suggestion in an error message.
func looksLikeTime(text string) bool {
	whole, _, _ := strings.Cut(text, ".")
	return isDate(text) || allDigits(whole) && len(whole) >= 9
}
