package openlineage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func repeat(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func parseFacets(t *testing.T, facets string) (Dataset, []string) {
	e, err := Parse(`{"eventTime":"2026-01-01T00:00:00Z","dataset":{"namespace":"n","name":"t","facets":{`+facets+`}}}`, now)
	require.NoError(t, err)
	return e.Outputs[0], e.Warnings
}

// wide gives each of n columns one direct source, and n that all of them depend on.
func wide(n int) string {
	return `"columnLineage":{"fields":{` + repeat(n, `"c%d":{"inputFields":[{"namespace":"n","name":"s","field":"x"}]}`) +
		`},"dataset":[` + repeat(n, `{"namespace":"n","name":"s","field":"k%d"}`) + `]}`
}

func TestWideLineageIsReadWhole(t *testing.T) {
	d, warnings := parseFacets(t, wide(224))
	require.Len(t, d.Derivations, 224*225)
	require.True(t, d.AllDerivations)
	require.Empty(t, warnings)
}

func TestPastTheLimitDirectSourcesAreKept(t *testing.T) {
	d, warnings := parseFacets(t, wide(2000))
	direct := 0
	for _, one := range d.Derivations {
		if !one.Indirect {
			direct++
		}
	}
	require.Equal(t, []int{maxDerivations, 2000}, []int{len(d.Derivations), direct})
	require.False(t, d.AllDerivations)
	require.Equal(t, []string{`the dataset "t@n": edges between columns past the limit of 250000 in an event are left out`}, warnings)
}

func TestNestedNamesAreBoundedInBytes(t *testing.T) {
	d, warnings := parseFacets(t,
		`"schema":{"fields":[{"name":"`+strings.Repeat("p", 100_000)+`","fields":[`+repeat(2000, `{"name":"c%d"}`)+`]}]}`)
	require.InDelta(t, maxBytes/100_000, len(d.Columns), 2)
	require.False(t, d.AllColumns)
	require.Contains(t, warnings[0], "past the limit of 128 MiB")
}
