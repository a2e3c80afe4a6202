package edgefile

import (
	"slices"
	"strings"
	"unicode"
)

type verdict int

const (
	isEdge verdict = iota
	isHeader
	isEither
)

var missingValues = set(`na n/a nan null none nil unknown - ? \n #n/a`)

// classifyRow tells a header from an edge by how the row differs from those below it.
// The cases run from the strongest evidence to the weakest.
func (s sample) classifyRow(r row, body []row) verdict {
	a, b := r.At(s.from), r.At(s.to)
	numbered := s.numberedAlike(a, b, body)
	named := namesBoth(a, b) && !numbered
	hinted := isEndName(a) || isEndName(b) || len(body) > 0 && pairStem(a, b) != nil && !numbered
	hasValue := slices.ContainsFunc(r.Texts(), isValue)
	overIDs := headsValues(r, body, s.from) || headsValues(r, body, s.to)
	overValues, furtherNamed := s.furtherNames(r, body)

	switch {
	case headsValues(r, body, s.from) && headsValues(r, body, s.to):
		return choose(hasValue && !named, isEither, isHeader)
	case hasValue && !s.hasNumericID(r) && allNumeric(body, s.from, s.to):
		return isEither
	case a == "0" && b == "1" && len(body) > 0 && !slices.ContainsFunc(body, s.hasNumericID): // a data frame's default names
		return isEither
	case hasValue:
		return choose(named && !s.recurs(r, body), isEither, isEdge)
	case s.recurs(r, body):
		return choose(named || overValues, isEither, isEdge)
	case named && len(body) == 0 && pairStem(a, b) != nil && !furtherNamed: // a lone user1,user2
		return isEither
	case named, overValues, hinted && (overIDs || furtherNamed), overIDs && len(body) >= 3:
		return isHeader
	case hinted, overIDs, furtherNamed, a == b && len(body) > 0, mostlyNumeric(body, s.from, s.to),
		standsOut(r, body, s.from) && standsOut(r, body, s.to), s.wellConnected(body):
		return isEither
	}
	return isEdge
}

func choose(cond bool, a, b verdict) verdict {
	if cond {
		return a
	}
	return b
}

// furtherNames looks at the cells beside the ids: does one head a column of values, and is one a usual name?
func (s sample) furtherNames(r row, body []row) (overValues, named bool) {
	for i, c := range r.Cells[:min(len(r.Cells), maxColumns)] {
		if i == s.from || i == s.to {
			continue
		}
		overValues = overValues || headsValues(r, body, i)
		if saysTime(c.Text) || propertyWords[lower(c.Text)] {
			named = named || !slices.ContainsFunc(body, func(b row) bool { return b.At(i) == c.Text })
		}
	}
	return overValues, named
}

// headsValues reports whether a cell is a word over a column of numbers or dates.
func headsValues(r row, body []row, column int) bool {
	if name := r.At(column); name == "" || isValue(name) || missingValues[lower(name)] {
		return false
	}
	seen := false
	for _, b := range body {
		if text := b.At(column); isNumber(text) || isDate(text) {
			seen = true
		} else if text != "" && !missingValues[lower(text)] {
			return false
		}
	}
	return seen
}

// recurs reports whether one of a row's ids is an id further down.
func (s sample) recurs(r row, body []row) bool {
	return s.anyID(body, func(id string) bool { return id != "" && (id == r.At(s.from) || id == r.At(s.to)) })
}

// numberedAlike reports whether a pair such as user1 and user2 is followed by the likes of user3.
func (s sample) numberedAlike(a, b string, body []row) bool {
	stem := pairStem(a, b)
	return stem != nil && s.anyID(body, func(id string) bool {
		ws := words(id)
		return len(ws) == len(stem)+1 && ws[0] == stem[0]
	})
}

func (s sample) anyID(body []row, match func(string) bool) bool {
	return slices.ContainsFunc(body, func(r row) bool { return match(r.At(s.from)) || match(r.At(s.to)) })
}

func (s sample) hasNumericID(r row) bool {
	return isNumber(r.At(s.from)) || isNumber(r.At(s.to))
}

// wellConnected reports whether nearly every row shares an id with another, so that one which does not is odd.
func (s sample) wellConnected(body []row) bool {
	uses := map[string]int{}
	for _, r := range body {
		uses[r.At(s.from)]++
		uses[r.At(s.to)]++
	}
	alone := 0
	for _, r := range body {
		if uses[r.At(s.from)] == 1 && uses[r.At(s.to)] == 1 {
			alone++
		}
	}
	return len(body) >= 5 && 20*alone < len(body)
}

const (
	hasUpper = 1 << iota
	hasLower
	hasDigit
	hasSpace
	hasAddressMark
	isInitial
)

func traits(text string) int {
	t := 0
	if len(text) == 1 {
		t = isInitial
	}
	for _, c := range text {
		switch {
		case unicode.IsUpper(c):
			t |= hasUpper
		case unicode.IsLower(c):
			t |= hasLower
		case unicode.IsDigit(c):
			t |= hasDigit
		case c == ' ':
			t |= hasSpace
		case strings.ContainsRune("@/:.", c):
			t |= hasAddressMark
		}
	}
	return t
}

// standsOut reports whether a cell is spelled unlike every cell under it.
func standsOut(r row, body []row, column int) bool {
	t := traits(r.At(column))
	return len(body) >= 2 && !slices.ContainsFunc(body, func(b row) bool { return traits(b.At(column)) == t })
}

func countNumeric(rows []row, from, to int) int {
	n := 0
	for _, r := range rows {
		if isNumber(r.At(from)) && isNumber(r.At(to)) {
			n++
		}
	}
	return n
}

func mostlyNumeric(rows []row, from, to int) bool {
	return len(rows) > 0 && 2*countNumeric(rows, from, to) >= len(rows)
}

func allNumeric(rows []row, from, to int) bool {
	return len(rows) > 0 && countNumeric(rows, from, to) == len(rows)
}
