package fault

import (
	"strings"
	"testing"
)

func TestQuoteJSON(t *testing.T) {
	long := strings.Repeat("1", mostQuoted)
	for value, want := range map[string]string{
		`"ten"`: `"ten"`, `10.5`: `10.5`, "": `""`, "[1,\n2]": `"[1,\n2]"`, "\xff": `"\xff"`, long + "1": `"` + long + `"...`,
	} {
		if got := QuoteJSON(value); got != want {
			t.Errorf("%q gave %s, want %s", value, got, want)
		}
	}
}
