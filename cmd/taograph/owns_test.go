package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAModeratorReviewsABan(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("vertices: {post: {}}\nedges: {wrote: {owns: true}, muted: {private: true}}").ok("schema apply -")
		for _, line := range []string{"object add post --id p", "assoc add ann wrote p", "assoc add bob muted ann", "object hide ann --wait"} {
			s.ok(line)
		}
		require.Contains(t, s.fails("object get p"), "no object")
		require.Contains(t, s.fails("object unhide p"), `hidden with its owner "ann"`)
		require.Equal(t, "hidden_assoc hidden_object", column(s.ok("object export ann"), 0))
		require.NotContains(t, s.ok("object export ann"), "bob")
		require.Contains(t, s.ok("object export ann --private"), "bob\tmuted\tann")
		s.ok("object purge ann --wait")
		require.Empty(t, s.ok("object export p"))
	})
}
