package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/catalogfile"
	"github.com/taograph/taograph/test/testdb"
)

func TestImportFoldersIntoTheCatalogue(t *testing.T) {
	bothBackEnds(t, func(t *testing.T, store string) {
		s := onServer(t, serve(t, store).grpc)
		require.Contains(t, s.ok("import openlineage", testdb.PublicData(t, "openlineage")), "stored 42 events in ")
		require.Contains(t, s.ok("catalog show /tmp/cll_test/tbl1@file"), "aliases  default.tbl1@file:/tmp/cll_test\n")
		require.Contains(t, s.ok("import atlas", testdb.PublicData(t, "atlas/models"), testdb.PublicData(t, "atlas/stocks")), "11 patches and 14 entities: 14 created, 0 updated, 0 deleted in ")
		project := testdb.PublicData(t, "dbt")
		require.Contains(t, s.ok("import dbt", project), "read 13 models, 6 seeds, 6 sources, 0 snapshots and 138 columns: 176 created")
		require.Equal(t, catalogfile.DBTSummary{Models: 13, Seeds: 6, Sources: 6, Columns: 138}, decode[catalogfile.DBTSummary](t, s.ok("import dbt --json", project)))
		s.ok("check")
	})
}

func TestRefusedEventsFailTheImport(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		o := s.given(`{"job":{}}` + "\n" + `{"eventTime":"2024-05-01T00:00:00Z","job":{"namespace":"n","name":"j"}}`).run("import openlineage - --json")
		require.Equal(t, exitFailure, o.status)
		require.Equal(t, catalogfile.EventSummary{Accepted: 1, Refused: 1}, decode[catalogfile.EventSummary](t, o.stdout))
		require.Contains(t, o.stderr, "standard input: event 1 (line 1): ")
		require.Contains(t, o.stderr, "taograph: refused 1 event")
	})
}

func TestMissingEntitiesAreNoted(t *testing.T) {
	t.Parallel()
	o := onNewFolder(t).given(`{"typeName":"Process","attributes":{"qualifiedName":"p","name":"p","inputs":[{"guid":"g","typeName":"DataSet"}]}}`).run("import atlas -")
	require.Zero(t, o.status, o.stderr)
	require.Contains(t, o.stderr, "standard input: line 1: refers to the DataSet g, which is in none of the files")
}

func TestAWrongFileMakesNoCatalogue(t *testing.T) {
	t.Parallel()
	store, folder := filepath.Join(t.TempDir(), "store"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, ".hidden.json"), []byte("{}"), 0o600))
	s := onStore(t, store)
	for _, command := range []string{"import openlineage", "import atlas", "import dbt"} {
		require.Contains(t, s.given("1,2\n").fails(command, "-"), "taograph import edges")
		require.Contains(t, s.fails(command, folder), "has no file named")
		require.Contains(t, s.fails(command, filepath.Join(folder, "absent.json")), "check the path")
	}
	require.NoDirExists(t, store)
}
