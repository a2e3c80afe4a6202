package edgefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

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
		if row.Filled() < 2 {
			continue
		}
		r.split++
		if i < maxTitleRows && 2*r.split > len(s.rows)-i && (namesEnds(row) || namesBoth(row.At(0), row.At(1))) {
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
	for _, d := range []delimiter{textfile.Comma, textfile.Semicolon, textfile.Pipe, textfile.Tab} {
		s := read(d)
		if len(s.rows) > 0 && namesEnds(s.rows[0]) && s.rows[0].Filled() == s.width {
			return s, nil
		}
		readings = append(readings, weigh(s))
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return b.compare(a) })
	best, second := readings[0], readings[1]
	if spaced := weigh(read(textfile.Spaces)); spaced.beats(best) {
		return spaced.sample, nil
	}
	if best.split == 0 || best.compare(second) > 0 {
		return best.sample, nil
	}
	first := second.rows[slices.IndexFunc(second.rows, func(r row) bool { return r.Filled() >= 2 })]
	if second.delimiter == textfile.Tab {
		// Cells seldom hold tabs, so they part the cells unless they only pad the other delimiter.
		if mark := string(rune(best.delimiter)); strings.HasSuffix(first.At(0), mark) || strings.HasPrefix(first.At(1), mark) {
			return best.sample, nil
		}
		return second.sample, nil
	}
	return sample{}, fmt.Errorf("line %d: %s can be split in two ways; give --delimiter %s or --delimiter %s",
		first.Line, textfile.Show(first.Text), best.delimiter, second.delimiter)
}

// beats reports whether a reading by spaces is better than the best other. It takes more than a tie,
// as spaces are also found inside cells and beside other delimiters.
func (r reading) beats(other reading) bool {
	switch {
	case r.numeric && r.split > other.split:
		return other.delimiter == textfile.Tab || !other.numeric
	case other.headed, other.numeric:
		return false
	case r.numeric, r.headed:
		return r.split >= other.split
	}
	return 2*other.split < len(other.rows) && r.split > other.split
}
