package tao

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSetCursorsHaveTheScopeOfFormat1(t *testing.T) {
	assert.Equal(t, `assoc_union[{"ann" "follows"} {"b\"ø\x01" "friend"}]`, combinationScope("assoc_union", []List{{"ann", "follows"}, {"b\"ø\x01", "friend"}}))
}
