package textfile

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// A Delimiter parts the cells of a row.
type Delimiter byte

// The usual delimiters.
const (
	Spaces    Delimiter = ' ' // any run of spaces and tabs
	Tab       Delimiter = '\t'
	Comma     Delimiter = ','
	Semicolon Delimiter = ';'
	Pipe      Delimiter = '|'
)

var delimiterNames = map[Delimiter]string{Spaces: "space", Tab: "tab", Comma: "comma", Semicolon: "semicolon", Pipe: "pipe"}

// ParseDelimiter reads the value of --delimiter.
func ParseDelimiter(s string) (Delimiter, error) {
	for d, name := range delimiterNames {
		if s == name || s == string(rune(d)) {
			return d, nil
		}
	}
	if s == `\t` {
		return Tab, nil
	}
	if len(s) == 1 && s[0] <= unicode.MaxASCII && !IsDigit(s[0]) && !unicode.IsLetter(rune(s[0])) && !strings.Contains("\"\r\n", s) {
		return Delimiter(s[0]), nil
	}
	return 0, fmt.Errorf("%s cannot part cells; give --delimiter tab, space, comma, semicolon, pipe or one punctuation mark", Show(s))
}

func (d Delimiter) String() string {
	return cmp.Or(delimiterNames[d], fmt.Sprintf("%q", rune(d)))
}

func (d Delimiter) is(c byte) bool {
	return c == byte(d) || d == Spaces && c == '\t'
}

func (d Delimiter) isPadding(c byte) bool {
	return c == ' ' || c == '\t' && d != Tab
}

func (d Delimiter) skipPadding(s string) string {
	for s != "" && d.isPadding(s[0]) {
		s = s[1:]
	}
	return s
}

// cut splits s before the next delimiter or line end, and drops the padding there.
func (d Delimiter) cut(s string) (text, rest string) {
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
