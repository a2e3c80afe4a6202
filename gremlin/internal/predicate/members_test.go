package predicate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
)

func TestMembersComparesWithFewOfManyNumbers(t *testing.T) {
	var values gtype.List
	var members Members
	for n := range gtype.Long(1000) {
		values = append(values, 1_700_000_000_000+n)
		require.Len(t, members.bucket(values, gtype.Double(1_700_000_000_000+n)), 1)
	}
}
