package value

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// Indexes store folded text, so Fold must never change. Unicode promises that a character keeps its folding and its
// normal form once it is assigned. So only those of one version are folded, whichever tables the build has.
var foldable = rangetable.Assigned("15.0.0")

// Fold returns the one form of all the strings that are the same by Unicode's canonical caseless match (D145).
func Fold(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(s)
	}
	var b strings.Builder
	start := 0
	for i, r := range s {
		if !unicode.Is(foldable, r) {
			b.WriteString(foldAssigned(s[start:i]))
			b.WriteRune(r)
			start = i + utf8.RuneLen(r)
		}
	}
	b.WriteString(foldAssigned(s[start:]))
	return b.String()
}

func foldAssigned(s string) string {
	return norm.NFC.String(strings.Map(foldCherokee, cases.Fold().String(norm.NFD.String(s))))
}

// foldCherokee folds that script to its capitals, as Unicode does. cases.Fold swaps its cases instead.
func foldCherokee(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

// FoldKey returns the key of a string once that is folded, and any other key as it is.
func FoldKey(key string) string {
	if !strings.HasPrefix(key, stringTag) {
		return key
	}
	return TextKey(Fold(Text(key)))
}
