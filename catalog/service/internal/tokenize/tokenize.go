// Package tokenize splits text into words, in the same way for the search index and for a query.
package tokenize

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxWordBytes = 64

// MaxTermBytes bounds a whole name, or a value, in a search term.
const MaxTermBytes = 160

// Unspaced reports whether a letter's script is written without spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x2e80 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー')
}

// Words returns the words of a text in lower case, and all its letters and digits run together.
// Chinese and Japanese give a word for each character with the next, so that any part can be found
// without a dictionary.
func Words(text string) (words []string, together string) {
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
			words = append(words, Truncate(string(all[start:]), maxWordBytes))
		}
		start = len(all)
	}
	for i, r := range runes {
		letter := unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
		// A capital starts a word after a small letter or a digit, and ends a run of them: HTTPServer, but IDs.
		hump := unicode.IsUpper(r) && (!unicode.IsUpper(at(i-1)) || (unicode.IsLower(at(i+1)) && unicode.IsLower(at(i+2))))
		if !letter || hump || Unspaced(r) {
			finish()
		}
		if letter {
			all = utf8.AppendRune(all, unicode.ToLower(r))
		}
		if Unspaced(r) {
			words = append(words, string(r))
			start = len(all)
			if Unspaced(at(i + 1)) {
				words[len(words)-1] += string(at(i + 1))
			}
		}
	}
	finish()
	return words, Truncate(string(all), MaxTermBytes)
}

// Truncate cuts a text to so many bytes, between characters.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
