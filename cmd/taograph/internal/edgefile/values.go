package edgefile

import (
	"regexp"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

var (
	numberPattern = regexp.MustCompile(`^[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	datePattern   = regexp.MustCompile(`^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ]\pL{3,9}[- ]\d{2,4}|\pL{3,9} \d\d?, \d{4})($|[T ,])`)
)

func isNumber(s string) bool { return textfile.AllDigits(s) || numberPattern.MatchString(s) }

func isDate(s string) bool { return datePattern.MatchString(s) }

// isValue reports whether a text is unlikely to be the name of a column.
func isValue(s string) bool { return s != "" && textfile.IsDigit(s[0]) || isNumber(s) || isDate(s) }
