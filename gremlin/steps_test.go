package gremlin

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualListsTheTableOfSteps(t *testing.T) {
	page, err := os.ReadFile("../docs/gremlin.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Steps\n\n")
	section, _, _ = strings.Cut(section, "\n\n")
	var listed []string
	for row := range strings.Lines(section) {
		for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(row, -1) {
			if name := match[1]; !strings.HasPrefix(row, "| modulate") {
				listed = append(listed, name)
				require.Contains(t, table, name)
				assert.Equal(t, strings.HasPrefix(row, "| refused"), table[name].Refusal != "", name)
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(table)), listed)
}
