package textfile

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/internal/valid"
)

var (
	// What spreadsheets and data frames make of whole numbers: 4.39805E+12, 1e+05, 12.0.
	floatPattern   = regexp.MustCompile(`^-?(\d([.,]\d+)?[eE]\+\d+|\d+\.0)$`)
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+$`)
	pointedPattern = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+$`)

	placeholders = strings.Fields(`#N/A #REF! #VALUE! #NAME? #NUM! #DIV/0! #NULL! \N NULL NaN -`)
)

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// AllDigits reports whether s is one or more ASCII digits.
func AllDigits(s string) bool {
	for i := range len(s) {
		if !IsDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// CheckID says what is wrong with an id, in words that follow the id in a sentence.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("is empty")
	case len(id) > valid.MaxID:
		return fmt.Errorf("has %d bytes, over the limit of 1,024; shorten it", len(id))
	case strings.IndexByte(id, 0) >= 0:
		return errors.New("holds a NUL, which no id may; remove it, or save the file as UTF-8")
	case !utf8.ValidString(id):
		return errors.New("is not valid UTF-8")
	}
	return nil
}

const rewritten = "looks like a whole number that a spreadsheet has rewritten"

// PointDamage is Damage for a file that may have decimal commas, where 1.412 is 1412. An IP address is spared.
func PointDamage(c Cell) string {
	if strings.Contains(c.Text, ".") && pointedPattern.MatchString(c.Text) {
		if _, err := netip.ParseAddr(c.Text); err != nil {
			return rewritten
		}
	}
	return Damage(c)
}

// Damage says why an id is probably not the id that was meant, or returns "".
func Damage(c Cell) string {
	id := c.Text
	switch last := len(id) - 1; {
	case last < 0, AllDigits(id):
		return ""
	case len(id) <= len("#DIV/0!") && IsPlaceholder(id):
		return "stands for a missing value"
	case IsDigit(id[last]) && (IsDigit(id[0]) || id[0] == '-') &&
		strings.ContainsAny(id, ".+,\u00a0\u202f") && (floatPattern.MatchString(id) || groupedPattern.MatchString(id)):
		return rewritten
	case !c.Quoted && strings.Contains(id, " # "):
		return "seems to end in a comment"
	case (id[last] == ',' || id[last] == ';') && AllDigits(id[:last]):
		return "ends in a stray delimiter"
	}
	return ""
}

// IsPlaceholder reports whether a text is what some program writes for a missing value.
func IsPlaceholder(s string) bool { return slices.Contains(placeholders, s) }

// IsRounded reports whether a text looks like a whole number that was turned into a float.
func IsRounded(s string) bool { return floatPattern.MatchString(s) }
