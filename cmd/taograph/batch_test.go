package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIncrementsAndBatches(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.diamond().ok("object add user --id a")
		require.Contains(t, s.ok(`object update a --increment {"n":2}`), `values={"n":2} token=`)
		require.Contains(t, s.ok(`assoc update a follows b --increment {"w":-3} --json`), `"values":{"w":-1}`)
		require.Contains(t, s.fails("object update a"), "--increment")

		capped := s.given(`{"require":[{"id":"a"},{"from":"a","type":"follows","count_below":3}],` +
			`"calls":[{"assoc_add":{"from":"a","type":"follows","to":"e"}}]}`)
		require.Contains(t, capped.ok("batch -"), `"created":true`)
		require.Contains(t, capped.fails("batch -"), "require[1]: a requirement does not hold")
		require.Contains(t, s.given(`{"cals":[]}`).fails("batch -"), "is not a batch")
	})
}
