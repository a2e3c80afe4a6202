package edgefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

var (
	unitsPerSecond = map[string]int64{"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

	clockPattern    = regexp.MustCompile(`^\d\d?:\d\d`)
	yearLastPattern = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	orderedLayouts  = map[string][]string{
		"dmy": {"2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "2.1.06"},
		"mdy": {"1/2/2006", "1.2.2006", "1-2-2006", "1/2/06", "1.2.06"},
		"ymd": {"20060102", "20060102150405"},
	}
)

// A timeParser reads the cells of the time column.
type timeParser struct {
	unit, order string
	dated       bool // the column's name speaks of a date, so small numbers are not likely to be seconds
	written     *textfile.Times
}

func newTimeParser(o Options, column string) (*timeParser, error) {
	zone, err := o.location()
	p := &timeParser{
		unit: o.TimeUnit, order: o.DateOrder, dated: !timeWords[lower(column)],
		written: textfile.NewTimes(zone, orderedLayouts[o.DateOrder]...),
	}
	return p, err
}

func (p *timeParser) parse(text string) (time.Time, error) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, pointed := strings.Cut(digits, ".")
	packedDate := p.order == "ymd" && (len(text) == 8 || len(text) == 14)
	if textfile.AllDigits(whole) && (!pointed || textfile.AllDigits(fraction)) && !packedDate {
		return p.epoch(text, whole, fraction, negative)
	}
	if t, ok := p.written.Parse(text); ok {
		return t, nil
	}
	switch {
	case p.order != "dmy" && p.order != "mdy" && yearLastPattern.MatchString(text):
		return time.Time{}, fmt.Errorf("the date %s may start with the day or the month; give --date-order dmy or --date-order mdy",
			textfile.Show(text))
	case textfile.IsRounded(text):
		return time.Time{}, fmt.Errorf("the time %s looks like a number that a spreadsheet has rounded; save the column as text",
			textfile.Show(text))
	}
	return time.Time{}, fmt.Errorf("%s is not a time; write ISO 8601 (2024-01-31T09:30:00Z) or an epoch number, "+
		"or rename or skip the column with --columns", textfile.Show(text))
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
		return time.Time{}, fmt.Errorf("the time %s is outside the years 1 to 9999; mend it or check --time-unit", textfile.Show(text))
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
		return 0, fmt.Errorf("the time %s may be a date or an epoch number; give --date-order ymd or --time-unit s", textfile.Show(text))
	case p.dated && 20_000 <= n && n < 60_000:
		return 0, fmt.Errorf("the time %s looks like a spreadsheet's day number; save the column as ISO 8601 dates, or give --time-unit s",
			textfile.Show(text))
	case n < 1e10:
		return 1, nil
	case 1e11 <= n && n < 1e13:
		return 1e3, nil
	case 1e14 <= n && n < 1e16:
		return 1e6, nil
	case 1e17 <= n:
		return 1e9, nil
	}
	return 0, fmt.Errorf("the size of the time %s does not tell its unit; give --time-unit s, ms, us or ns", textfile.Show(text))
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
	return isDate(text) || textfile.AllDigits(whole) && len(whole) >= 9
}
