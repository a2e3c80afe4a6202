package prompt

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// flatten returns a query as one line that means the same, and whether it is whole. It is not while a bracket, a string or a
// comment is open, or if it ends with a dot or a comma.
func flatten(query string) (line string, whole bool) {
	var b strings.Builder
	depth, gap := 0, false
	for rest := query; rest != ""; {
		part, closed := next(rest)
		if !closed {
			return "", false
		}
		rest = rest[len(part):]
		if part[0] == '/' && len(part) > 1 || strings.TrimSpace(part) == "" {
			gap = b.Len() > 0
			continue
		}
		if gap {
			b.WriteByte(' ')
		}
		gap = false
		b.WriteString(escapeControls(part))
		switch part {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
	}
	line = b.String()
	return line, depth <= 0 && !strings.HasSuffix(line, ".") && !strings.HasSuffix(line, ",")
}

// next returns the string, the comment or else the character at the start of s.
func next(s string) (part string, closed bool) {
	switch {
	case strings.HasPrefix(s, "//"):
		comment, _, _ := strings.Cut(s, "\n")
		return comment, true
	case strings.HasPrefix(s, "/*"):
		end := strings.Index(s[2:], "*/")
		return s[:max(0, end+len("/**/"))], end >= 0
	case s[0] != '\'' && s[0] != '"':
		_, size := utf8.DecodeRuneInString(s)
		return s[:size], true
	}
	quote := s[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s, triple) {
		quote = triple
	}
	for i := len(quote); i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if strings.HasPrefix(s[i:], quote) {
			return s[:i+len(quote)], true
		}
	}
	return "", false
}

// escapeControls writes them as a string in Gremlin may, so that a line of the history is one line, and is safe to show.
func escapeControls(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
