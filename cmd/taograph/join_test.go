package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFlagsThatJoin(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.diamond().ok(`object add user --id c --props {"age":30}`)
		for command, want := range map[string]string{
			"range a follows --except b follows":                                       "b",
			`time-range a follows --to-where {"age":30}`:                               "c",
			"union a follows b follows --except c follows --except=c followed_by":      "c",
			"feed a follows follows --except-via b follows --except a follows":         "d",
			`feed a follows follows --except-via b follows --to-where {"age":null}`:    "d",
			"difference a follows d follows --budget 1 --include-linked d followed_by": "c",
		} {
			require.Equal(t, want, column(s.ok("assoc "+command), 2), command)
		}
		require.Regexp(t,
			`^{"object":{"id":"c","type":"user","props":{"age":30},"version":\d+},"counts":{"followed_by":2,"follows":1},"linked":\[true\]} `+
				`{"counts":{"followed_by":1,"follows":2},"linked":\[false\]}$`,
			column(s.ok("assoc range a follows --include-object --include-count follows --include-count followed_by --include-linked b follows"), 5))
		require.Equal(t, "1\n", s.ok("assoc count a follows --except b follows"))
		require.Equal(t, "3\n", s.ok("assoc union a follows b follows --count"))
		require.Equal(t, `{"count":0}`+"\n", s.ok("assoc intersect a follows d follows --count --json"))
		require.Contains(t, s.fails(`assoc count a follows --to-where {"age":30} --budget 1`), "budget of 1")
		require.Contains(t, s.fails("assoc range a follows --except b --limit 1"), "two words")
	})
}
