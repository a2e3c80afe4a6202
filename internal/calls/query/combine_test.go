package query

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/tao"
)

func TestSetCursorsHaveTheScopeOfFormat1(t *testing.T) {
	assert.Equal(t, `assoc_union[{"ann" "follows"} {"b\"ø\x01" "friend"}]`, combinationScope("assoc_union", []tao.List{{From: "ann", Type: "follows"}, {From: "b\"ø\x01", Type: "friend"}}))
}
