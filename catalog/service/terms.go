package service

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/taograph/taograph/graph/value"
)

// The search index is ordered by shelf and then by term. A shelf holds the entities of one type in
// one state, so that a search for tables never reads a column. Each term is a stored row.

const (
	deletedShelf    = "/deleted"
	incompleteShelf = "/incomplete"
)

// The first letter of a term is its kind.
const (
	// nameTerm is all the words of the name run together. It lists the shelf in order, and stands in
	// for the first word.
	nameTerm      = "n"
	wordTerm      = "w"
	tagTerm       = "c"
	labelTerm     = "l"
	attributeTerm = "a"
)

const (
	mostWords     = 1000
	mostWordBytes = 64
	mostTermBytes = 160 // of a name or a value
)

// worded are the attributes whose words a search finds, besides the name.
var worded = []string{"displayName", "aliases", "abbreviation", "description", "userDescription", "comment", "shortDescription", "longDescription"}

func (n *node) shelf() string {
	switch {
	case n.Incomplete:
		return n.Type + incompleteShelf
	case n.Deleted:
		return n.Type + deletedShelf
	}
	return n.Type
}

// looksQualified reports whether a search looks a text up as a qualified name. Any other qualified
// name is found by its words.
func looksQualified(text string) bool { return strings.ContainsAny(text, "@./:") }

// terms returns the entity's search terms, in order.
func (n *node) terms() (terms []string) {
	all, name := splitWords(n.name())
	if whole := n.text("qualifiedName"); !looksQualified(whole) {
		more, _ := splitWords(whole)
		all = append(all, more...)
	}
	for _, a := range n.Observed.Aliases {
		more, _ := splitWords(a.Name.Name)
		all = append(all, more...)
	}
	for _, attribute := range worded {
		for _, text := range scalars(n.attribute(attribute)) {
			more, _ := splitWords(value.Unquote(text))
			all = append(all, more...)
		}
	}
	seen := map[string]bool{}
	for _, word := range all {
		if !strings.HasPrefix(name, word) && !seen[word] && len(seen) < mostWords {
			seen[word], terms = true, append(terms, wordTerm+word)
		}
	}
	terms = append(terms, nameTerm+name)
	for _, tag := range n.classificationNames() {
		terms = append(terms, tagTerm+tag)
	}
	for _, label := range n.Labels {
		terms = append(terms, labelTerm+label)
	}
	for _, attribute := range n.typ.indexed {
		if json := n.attribute(attribute); json != "null" {
			terms = append(terms, valueTerm(attribute, json))
		}
	}
	slices.Sort(terms)
	return terms
}

func valueTerm(attribute, json string) string {
	return attributeTerm + attribute + "=" + cut(json, mostTermBytes)
}

// scalars returns the JSON of a value or of its elements, and nothing for null.
func scalars(json string) []string {
	switch json[0] {
	case 'n':
		return nil
	case '[':
		return value.Elements(json)
	}
	return []string{json}
}

func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most]
}

// unspaced reports whether a letter's script is written without spaces between words.
func unspaced(r rune) bool {
	return r >= 0x2e80 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー')
}

// splitWords returns the words of a text in lower case, and all its letters and digits run together.
// Chinese and Japanese give a word for each character with the next, so that any part can be found
// without a dictionary.
func splitWords(text string) (words []string, together string) {
	runes := []rune(norm.NFKC.String(text))
	at := func(i int) rune {
		if i < 0 || i >= len(runes) {
			return ' '
		}
		return runes[i]
	}
	var all []byte
	start := 0 // of the word under way, in all
	finish := func() {
		if start < len(all) {
			words = append(words, cut(string(all[start:]), mostWordBytes))
		}
		start = len(all)
	}
	for i, r := range runes {
		letter := unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
		// A capital starts a word after a small letter or a digit, and ends a run of them: HTTPServer, but IDs.
		hump := unicode.IsUpper(r) && (!unicode.IsUpper(at(i-1)) || (unicode.IsLower(at(i+1)) && unicode.IsLower(at(i+2))))
		if !letter || hump || unspaced(r) {
			finish()
		}
		if letter {
			all = utf8.AppendRune(all, unicode.ToLower(r))
		}
		if unspaced(r) {
			if words, start = append(words, string(r)), len(all); unspaced(at(i + 1)) {
				words[len(words)-1] += string(at(i + 1))
			}
		}
	}
	finish()
	return words, cut(string(all), mostTermBytes)
}
