package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These are the commands of docs/rankings.md.
func TestTheTopOfARanking(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("edges: {likes: {inverse: liked_by, rankings: [{list: liked_by, window: 1h}, {list: liked_by}]}}").ok("schema apply -")
		require.Empty(t, s.ok("assoc top liked_by"))
		for _, like := range []string{"ann likes post:1", "bob likes post:1", "bob likes post:2", "ann likes post:0 --time 2020-01-01T00:00:00Z"} {
			s.ok("assoc add " + like)
		}
		require.Equal(t, "post:1\t2\npost:2\t1\n", s.ok("assoc top liked_by --window 1h --limit 10"))
		require.Equal(t, "post:1\t2\npost:0\t1\n", s.ok("assoc top liked_by --limit 2"))
		require.Contains(t, s.ok("assoc top liked_by --limit 1 --json"), `{"top":[{"id":"post:1","count":2}],"as_of":"`)
		require.Contains(t, s.fails("assoc top liked_by --window 2h"), "only over 1h0m0s and all time")

		s.ok("schema rename-type liked_by fans")
		require.Equal(t, "post:1\t2\n", s.ok("assoc top fans --limit 1"))
	})
}
