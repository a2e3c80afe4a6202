package binlog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// token matches a comment, a string, or a name that may have its database before it. A comment that
// starts with ! is code.
var token = regexp.MustCompile(`(?s)/\*[^!].*?\*/|(?:-- |#)[^\n]*|'(?:\\.|[^'\\])*'|(` + identifier + `)(?:\s*\.\s*(` + identifier + `))?`)

const identifier = "`(?:``|[^`])*`" + `|"(?:""|[^"])*"|[\w$\x{80}-\x{ffff}]+`

// word is a keyword, or a table in its database.
type word struct{ keyword, schema, table string }

func unquote(name string) string {
	if q := name[:1]; q == "`" || q == `"` {
		return strings.ReplaceAll(name[1:len(name)-1], q+q, q)
	}
	return name
}

func wordsOf(statement, schema string) (words []word) {
	for _, m := range token.FindAllStringSubmatch(statement, -1) {
		if m[2] != "" {
			words = append(words, word{schema: unquote(m[1]), table: unquote(m[2])})
		} else if m[1] != "" && strings.Trim(m[1], "0123456789") != "" {
			words = append(words, word{strings.ToUpper(m[1]), schema, unquote(m[1])})
		}
	}
	return slices.DeleteFunc(words, func(w word) bool { return w.table == "" })
}

var writeVerbs = []string{"INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD", "WITH"}

// writes reports whether a statement changes rows, and not a definition.
func writes(statement string) bool {
	words := wordsOf(statement, "")
	return len(words) > 0 && slices.Contains(writeVerbs, words[0].keyword)
}

// checkStatement returns an error if a statement changes a table of the family in a way that no row event tells of.
func checkStatement(statement, schema string, has func(schema, table string) bool) error {
	words := wordsOf(statement, schema)
	if len(words) < 2 {
		return nil
	}
	after := func(keywords ...string) (named []word) {
		for i := 1; i < len(words); i++ {
			if slices.Contains(keywords, words[i-1].keyword) {
				named = append(named, words[i])
			}
		}
		return named
	}
	named, what := words[1:], ""
	switch verb, object := words[0].keyword, words[1].keyword; {
	case verb == "TRUNCATE":
		what = "was truncated"
	case verb == "ALTER" && object == "TABLE":
		named, what = after("TABLE", "RENAME", "TO", "AS"), "was altered"
	case verb == "RENAME" && strings.HasPrefix(object, "TABLE"):
		what = "was renamed"
	case verb == "DROP" && strings.HasPrefix(object, "TABLE"):
		what = "was dropped"
	case verb == "DROP" && (object == "DATABASE" || object == "SCHEMA"):
		named, what = []word{{schema: words[len(words)-1].table}}, "was dropped"
	case slices.Contains(writeVerbs, verb):
		what = "is named by a write that was logged as a statement: keep binlog_format at ROW in every session"
	default:
		return nil
	}
	for _, w := range named {
		if w.keyword != "TABLE" && has(w.schema, w.table) {
			return fault.Conflict.Errorf("%s %s, so following has stopped: %s",
				strings.TrimSuffix(w.schema+"."+w.table, "."), what, StartAgain)
		}
	}
	return nil
}
