package value

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/unicode/rangetable"
)

func TestFold(t *testing.T) {
	for want, texts := range map[string][]string{
		"ada":          {"ADA", "Ada"},
		"strasse":      {"Straße", "STRASSE", "STRAẞE"},
		"οδοσ":         {"ΟΔΟΣ", "οδος"},
		"jos\u00e9":    {"JOS\u00c9", "Jose\u0301"},
		"\u00e5":       {"\u212b", "A\u030a"},
		"\u1f04\u03b9": {"\u1f84", "\u0391\u0345\u0313\u0301"}, // the iota must be moved last before it is folded
		"\u0131":       {"\u0131"},                             // no language's own rules apply
		"\U00010d50a":  {"\U00010d50A"},                        // a capital of Unicode 16
	} {
		for _, text := range texts {
			assert.Equal(t, want, Fold(text), text)
		}
	}
}

// A failure means that stored indexes would no longer match.
func TestFoldNeverChanges(t *testing.T) {
	var all strings.Builder
	rangetable.Visit(foldable, func(r rune) {
		if r < 0x30000 && !unicode.Is(unicode.Cs, r) {
			all.WriteString(string(r) + " ")
		}
		if other := unicode.SimpleFold(r); other != r && unicode.Is(foldable, other) {
			assert.Equal(t, Fold(string(r)), Fold(string(other)), "%U", r)
		}
	})
	assert.Equal(t, "993f2ba5b78a6cf5", fmt.Sprintf("%x", sha256.Sum256([]byte(Fold(all.String()))))[:16])
}
