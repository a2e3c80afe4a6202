package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/testdb"
)

// makeFormat1 has the last release of format 1 store one edge.
func makeFormat1(t *testing.T, store string) shell {
	old := exec.CommandContext(t.Context(), testdb.Format1(t), "import", "edges", "-", "--type", "follows", "--store", store)
	old.Stdin = strings.NewReader("from,to\nann,bob\n")
	output, err := old.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return onStore(t, store)
}

const upgradeDone = `(?m)\tupgrade\t.*\tdone\t`

func TestOnlyUpgradeAndServeUpgradeMySQL(t *testing.T) {
	t.Parallel()
	s := makeFormat1(t, testdb.MySQL(t))
	require.Contains(t, s.fails("assoc count ann follows"), "run taograph upgrade --store STORE")
	require.Contains(t, s.fails("tenant create acme"), "run taograph upgrade --store STORE")
	require.Equal(t, "the store is in format 2\n", s.ok("upgrade"))
	require.Regexp(t, upgradeDone, s.ok("job list"))
	require.JSONEq(t, `{"format":2}`, s.ok("upgrade --json"))
	require.Equal(t, "1\n", s.ok("assoc count ann follows"))

	url := testdb.MySQL(t)
	s = makeFormat1(t, url)
	server := onServer(t, serve(t, url).grpc)
	require.Equal(t, "1\n", s.ok("assoc count ann follows"))
	require.Contains(t, server.fails("upgrade"), "give --store")
}

func TestAnyCommandFinishesTheUpgradeOfAFolder(t *testing.T) {
	t.Parallel()
	require.Regexp(t, upgradeDone, makeFormat1(t, t.TempDir()).ok("job list"))
	require.Contains(t, onNewFolder(t).fails("upgrade"), "there is no store")

	s := onNewFolder(t)
	s.ok("restore ../../test/formats/testdata/format-1/default.backup")
	require.Regexp(t, upgradeDone, s.ok("job list"))
}
