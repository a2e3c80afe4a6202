package find

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/value"
)

func TestFindCursorsHaveTheScopeOfFormat1(t *testing.T) {
	where, err := value.ParseWhere(`{"city":"Oslo","age":{"gte":18}}`)
	require.NoError(t, err)
	assert.Equal(t, "find3 4 true [{city \aOslo\x00\x01 \aOslo\x00\x01\xff true} {age \x06\x80\x00\x00\x0218\x00 \a false}]",
		cursorScope(3, 4, true, where))
	assert.Equal(t, "find3 0 false []", cursorScope(3, 0, false, nil))
}
