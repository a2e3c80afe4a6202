package edgefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type delimiter byte

const (
	spaces    delimiter = ' ' // any run of spaces and tabs
	tab       delimiter = '\t'
	comma     delimiter = ','
	semicolon delimiter = ';'
	pipe      delimiter = '|'
)

var delimiterNames = map[delimiter]string{spaces: "space", tab: "tab", comma: "comma", semicolon: "semicolon", pipe: "pipe"}

func parseDelimiter(s string) (delimiter, error) {
	for d, name := range delimiterNames {
		if s == name || s == string(rune(d)) {
			return d, nil
		}
	}
	if s == `\t` {
		return tab, nil
	}
	if len(s) == 1 && s[0] <= unicode.MaxASCII && !isDigit(s[0]) && !unicode.IsLetter(rune(s[0])) && !strings.Contains("\"\r\n", s) {
		return delimiter(s[0]), nil
	}
	return 0, fmt.Errorf("%s cannot part cells; give --delimiter tab, space, comma, semicolon, pipe or one punctuation mark", show(s))
}

func (d delimiter) String() string {
	return cmp.Or(delimiterNames[d], fmt.Sprintf("%q", rune(d)))
}

func (d delimiter) is(c byte) bool {
	return c == byte(d) || d == spaces && c == '\t'
}

func (d delimiter) isPadding(c byte) bool {
	return c == ' ' || c == '\t' && d != tab
}

func (d delimiter) skipPadding(s string) string {
	for s != "" && d.isPadding(s[0]) {
		s = s[1:]
	}
	return s
}

// cut splits s before the next delimiter or line end, and drops the padding there.
func (d delimiter) cut(s string) (text, rest string) {
	end := 0
	for end < len(s) && !d.is(s[end]) && s[end] != '\n' && s[end] != '\r' {
		end++
	}
	rest = s[end:]
	for end > 0 && d.isPadding(s[end-1]) {
		end--
	}
	return s[:end], rest
}

// A reading is the evidence for one delimiter.
type reading struct {
	sample
	split   int  // rows that fall into two cells or more
	headed  bool // one of the first rows holds column names, and most rows below it split
	numeric bool // most rows start with two numbers
}

func weigh(s sample) reading {
	r := reading{sample: s, numeric: mostlyNumeric(s.rows, 0, 1)}
	for i, row := range slices.Backward(s.rows) {
		if row.filled() < 2 {
			continue
		}
		r.split++
		if i < maxTitleRows && 2*r.split > len(s.rows)-i && (namesEnds(row) || namesBoth(row.at(0), row.at(1))) {
			r.headed = true
		}
	}
	return r
}

func (r reading) compare(other reading) int {
	return cmp.Or(compareBool(r.headed, other.headed), cmp.Compare(r.split, other.split), compareBool(r.numeric, other.numeric))
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// guessDelimiter reads the top of the file with each usual delimiter and returns the best reading.
func guessDelimiter(read func(delimiter) sample) (sample, error) {
	var readings []reading
	for _, d := range []delimiter{comma, semicolon, pipe, tab} {
		s := read(d)
		if len(s.rows) > 0 && namesEnds(s.rows[0]) && s.rows[0].filled() == s.width {
			return s, nil
		}
		readings = append(readings, weigh(s))
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return b.compare(a) })
	best, second := readings[0], readings[1]
	if spaced := weigh(read(spaces)); spaced.beats(best) {
		return spaced.sample, nil
	}
	if best.split == 0 || best.compare(second) > 0 {
		return best.sample, nil
	}
	first := second.rows[slices.IndexFunc(second.rows, func(r row) bool { return r.filled() >= 2 })]
	if second.delimiter == tab {
		// Cells seldom hold tabs, so they part the cells unless they only pad the other delimiter.
		if mark := string(rune(best.delimiter)); strings.HasSuffix(first.at(0), mark) || strings.HasPrefix(first.at(1), mark) {
			return best.sample, nil
		}
		return second.sample, nil
	}
	return sample{}, fmt.Errorf("line %d: %s can be split in two ways; give --delimiter %s or --delimiter %s",
		first.line, show(first.text), best.delimiter, second.delimiter)
}

// beats reports whether a reading by spaces is better than the best other. It takes more than a tie,
// as spaces are also found inside cells and beside other delimiters.
func (r reading) beats(other reading) bool {
	switch {
	case r.numeric && r.split > other.split:
		return other.delimiter == tab || !other.numeric
	case other.headed, other.numeric:
		return false
	case r.numeric, r.headed:
		return r.split >= other.split
	}
	return 2*other.split < len(other.rows) && r.split > other.split
}
