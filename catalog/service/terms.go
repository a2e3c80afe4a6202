package service

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/value"
)

// The search index is ordered by shelf and then by term. A shelf holds the entities of one type in
// one state, so that a search for tables never reads a column. Each term is a stored row.

const (
	deletedSuffix    = "/deleted"
	incompleteSuffix = "/incomplete"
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

const maxWords = 1000

// textAttributes are the attributes whose words a search finds, besides the name.
var textAttributes = []string{"displayName", "aliases", "abbreviation", "description", "userDescription", "comment", "shortDescription", "longDescription"}

func (n *Entity) derivePartition() string {
	switch {
	case n.Incomplete:
		return n.TypeName + incompleteSuffix
	case n.Deleted:
		return n.TypeName + deletedSuffix
	}
	return n.TypeName
}

// looksQualified reports whether a search looks a text up as a qualified name. Any other qualified
// name is found by its words.
func looksQualified(text string) bool { return strings.ContainsAny(text, "@./:") }

// deriveTerms returns the entity's search terms, in order.
func (n *Entity) deriveTerms() (terms []string) {
	all, name := splitWords(n.name())
	if whole := n.text("qualifiedName"); !looksQualified(whole) {
		more, _ := splitWords(whole)
		all = append(all, more...)
	}
	for _, a := range n.Observed.Aliases {
		more, _ := splitWords(a.Name.Name)
		all = append(all, more...)
	}
	for _, attribute := range textAttributes {
		for _, text := range scalars(n.attribute(attribute)) {
			more, _ := splitWords(value.Unquote(text))
			all = append(all, more...)
		}
	}
	seen := map[string]bool{}
	for _, word := range all {
		if !strings.HasPrefix(name, word) && !seen[word] && len(seen) < maxWords {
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
	for _, attribute := range n.Type.indexed {
		if json := n.attribute(attribute); json != "null" {
			terms = append(terms, valueTerm(attribute, json))
		}
	}
	slices.Sort(terms)
	return terms
}

func valueTerm(attribute, json string) string {
	return attributeTerm + attribute + "=" + truncate(json, maxTermBytes)
}
