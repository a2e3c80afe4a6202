package value

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The integrity check takes keys from whatever is stored.
func TestPropertiesThatAreCutShortCauseNoPanic(t *testing.T) {
	const props = `{"a":"x\\n","b":[1,"y",{"c":null}],"d":-1.5e3}`
	for n := range len(props) {
		for _, name := range []string{"a", "b", "d"} {
			assert.NotPanics(t, func() {
				text := Parse(props[:n]).Get(name)
				Keys(text)
				FilterKey(text)
			}, "%s in %s", name, props[:n])
		}
	}
}
