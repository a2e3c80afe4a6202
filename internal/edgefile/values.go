package edgefile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const maxIDBytes = 1024

var (
	numberPattern = regexp.MustCompile(`^[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	datePattern   = regexp.MustCompile(`^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ]\pL{3,9}[- ]\d{2,4}|\pL{3,9} \d\d?, \d{4})($|[T ,])`)
	// What spreadsheets and data frames make of whole numbers: 4.39805E+12, 1e+05, 12.0.
	floatPattern   = regexp.MustCompile(`^-?(\d([.,]\d+)?[eE]\+\d+|\d+\.0)$`)
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+$`)

	placeholders = set(`#N/A #REF! #VALUE! #NAME? #NUM! #DIV/0! #NULL! \N NULL NaN -`)
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

func isNumber(s string) bool { return allDigits(s) || numberPattern.MatchString(s) }

func isDate(s string) bool { return datePattern.MatchString(s) }

// isValue reports whether a text is unlikely to be the name of a column.
func isValue(s string) bool { return s != "" && isDigit(s[0]) || isNumber(s) || isDate(s) }

func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("is empty")
	case len(id) > maxIDBytes:
		return fmt.Errorf("has %d bytes, over the limit of 1,024; shorten it", len(id))
	case strings.IndexByte(id, 0) >= 0:
		return errors.New("holds a NUL, which no id may; remove it, or save the file as UTF-8")
	case !utf8.ValidString(id):
		return errors.New("is not valid UTF-8")
	}
	return nil
}

// damage says why an id is probably not the id that was meant, or returns "".
func damage(c cell) string {
	id := c.text
	switch last := len(id) - 1; {
	case last < 0, allDigits(id):
		return ""
	case len(id) <= len("#DIV/0!") && placeholders[id]:
		return "stands for a missing value"
	case isDigit(id[last]) && (isDigit(id[0]) || id[0] == '-') &&
		strings.ContainsAny(id, ".+,\u00a0\u202f") && (floatPattern.MatchString(id) || groupedPattern.MatchString(id)):
		return "looks like a whole number that a spreadsheet has rewritten"
	case !c.quoted && strings.Contains(id, " # "):
		return "seems to end in a comment"
	case (id[last] == ',' || id[last] == ';') && allDigits(id[:last]):
		return "ends in a stray delimiter"
	}
	return ""
}
