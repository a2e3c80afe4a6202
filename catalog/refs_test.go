package catalog_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/catalog"
)

func TestRefsMatchNamesAsEncodingJSONDoes(t *testing.T) {
	for _, text := range []string{`{"GUID":"g"}`, `[{"Guid":"g"}]`} {
		var refs catalog.Refs
		if err := json.Unmarshal([]byte(text), &refs); err != nil {
			t.Fatal(err)
		}
		assert.Equal(t, "g", refs.Items[0].GUID, text)
	}
}
