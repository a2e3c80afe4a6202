package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taograph/taograph/gremlin/gtype"
)

type kind uint8

const (
	endToken kind = iota
	nameToken
	numberToken
	stringToken
	symbolToken
	// unclosedToken is a string or a comment that runs to the end of the query.
	unclosedToken
)

type token struct {
	kind kind
	// text is as it was written, with a string's quotes.
	text   string
	offset int
	place  gtype.Place
	// startsLine is set if there is a line break between it and the token before.
	startsLine bool
}

// is reports whether t is a given name or symbol.
func (t token) is(text string) bool { return t.text == text }

// lexer cuts a query into tokens. A copy of it looks ahead.
type lexer struct {
	query  string
	offset int
	place  gtype.Place
}

func (l *lexer) next() token {
	line := l.place.Line
	l.skipSpace()
	t := token{offset: l.offset, place: l.place, startsLine: l.place.Line > line}
	rest := l.query[l.offset:]
	var length int
	t.kind, length = scan(rest)
	t.text = rest[:length]
	l.advance(length)
	return t
}

func (l *lexer) advance(bytes int) {
	for _, r := range l.query[l.offset : l.offset+bytes] {
		l.place.Column++
		if r == '\n' {
			l.place = gtype.Place{Line: l.place.Line + 1, Column: 1}
		}
	}
	l.offset += bytes
}

func (l *lexer) skipSpace() {
	const byteOrderMark = '\uFEFF'
	for {
		rest := l.query[l.offset:]
		length := prefixLength(rest, func(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark })
		if strings.HasPrefix(rest, "//") {
			length = prefixLength(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		} else if inner, ok := strings.CutPrefix(rest, "/*"); ok {
			if comment, _, closed := strings.Cut(inner, "*/"); closed {
				length = len(comment) + len("/**/")
			}
		}
		if length == 0 {
			return
		}
		l.advance(length)
	}
}

func prefixLength(s string, in func(rune) bool) int { return len(s) - len(strings.TrimLeftFunc(s, in)) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func inName(r rune) bool { return unicode.IsLetter(r) || isDigit(r) || r == '_' || r == '$' }

// scan returns the token at the start of s.
func scan(s string) (_ kind, length int) {
	first, size := utf8.DecodeRuneInString(s)
	switch {
	case s == "":
		return endToken, 0
	case isDigit(first), first == '.' && len(s) > 1 && isDigit(rune(s[1])):
		return numberToken, numberLength(s)
	case inName(first):
		return nameToken, prefixLength(s, inName)
	case first == '\'', first == '"':
		return scanString(s)
	case strings.HasPrefix(s, "/*"):
		return unclosedToken, len(s)
	case strings.HasPrefix(s, ".."), strings.HasPrefix(s, "->"):
		return symbolToken, 2
	}
	return symbolToken, size
}

// numberLength takes in any letters that follow, so that 12abc is one bad number.
func numberLength(s string) int {
	n := prefixLength(s, inName)
	digitAfter := func(one string) bool {
		return n+1 < len(s) && strings.IndexByte(one, s[n]) >= 0 && isDigit(rune(s[n+1]))
	}
	if digitAfter(".") {
		n += 1 + prefixLength(s[n+1:], inName)
	}
	if (s[n-1] == 'e' || s[n-1] == 'E') && !isHex(s) && digitAfter("+-") {
		n += 1 + prefixLength(s[n+1:], inName)
	}
	return n
}

// quoteOf returns the one or three quotation marks that open a string.
func quoteOf(s string) string {
	if strings.HasPrefix(s, `"""`) || strings.HasPrefix(s, `'''`) {
		return s[:3]
	}
	return s[:1]
}

func scanString(s string) (_ kind, length int) {
	quote := quoteOf(s)
	for i := len(quote); i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if s[i] == quote[0] && strings.HasPrefix(s[i:], quote) {
			return stringToken, i + len(quote)
		}
	}
	return unclosedToken, len(s)
}
