package store

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog/service/internal/tokenize"
	"github.com/taograph/taograph/graph/value"
)

// The search index is ordered by partition, which is stored as "shelf", and then by term. A partition holds the
// entities of one type in one state, so that a search for tables never reads a column. Each term is a stored row.

// A partition is named by its type, with one of these for entities that are not active.
const (
	DeletedSuffix    = "/deleted"
	IncompleteSuffix = "/incomplete"
)

// The first letter of a term is its kind.
const (
	// NameTerm is all the words of the name run together. It lists the partition in order, and stands in
	// for the first word.
	NameTerm      = "n"
	WordTerm      = "w"
	TagTerm       = "c"
	LabelTerm     = "l"
	attributeTerm = "a"
)

const maxWords = 1000

// textAttributes are the attributes whose words a search finds, besides the name.
var textAttributes = []string{
	"displayName", "aliases", "abbreviation", "description", "userDescription", "comment", "shortDescription", "longDescription",
}

// DerivePartition returns the partition in which the entity belongs.
func (n *Entity) DerivePartition() string {
	switch {
	case n.Incomplete:
		return n.TypeName + IncompleteSuffix
	case n.Deleted:
		return n.TypeName + DeletedSuffix
	}
	return n.TypeName
}

// LooksQualified reports whether a search looks a text up as a qualified name. Any other qualified
// name is found by its words.
func LooksQualified(text string) bool { return strings.ContainsAny(text, "@./:") }

// DeriveTerms returns the entity's search terms, in order.
func (n *Entity) DeriveTerms() (terms []string) {
	all, name := tokenize.Words(n.name())
	if whole := n.Text("qualifiedName"); !LooksQualified(whole) {
		more, _ := tokenize.Words(whole)
		all = append(all, more...)
	}
	for _, a := range n.Observed.Aliases {
		more, _ := tokenize.Words(a.Name.Name)
		all = append(all, more...)
	}
	for _, attribute := range textAttributes {
		for _, text := range Scalars(n.Attribute(attribute)) {
			more, _ := tokenize.Words(value.Unquote(text))
			all = append(all, more...)
		}
	}
	seen := map[string]bool{}
	for _, word := range all {
		if !strings.HasPrefix(name, word) && !seen[word] && len(seen) < maxWords {
			seen[word] = true
			terms = append(terms, WordTerm+word)
		}
	}
	terms = append(terms, NameTerm+name)
	for _, tag := range n.ClassificationNames() {
		terms = append(terms, TagTerm+tag)
	}
	for _, label := range n.Labels {
		terms = append(terms, LabelTerm+label)
	}
	for _, attribute := range n.Type.Indexed {
		if json := n.Attribute(attribute); json != "null" {
			terms = append(terms, ValueTerm(attribute, json))
		}
	}
	slices.Sort(terms)
	return terms
}

// ValueTerm returns the search term for a value of an indexed attribute.
func ValueTerm(attribute, json string) string {
	return attributeTerm + attribute + "=" + tokenize.Truncate(json, tokenize.MaxTermBytes)
}
