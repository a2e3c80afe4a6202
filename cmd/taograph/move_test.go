package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestTenantMove(t *testing.T) {
	t.Parallel()
	s, withPassword := onServer(t, serve(t, testdb.MySQL(t)).grpc), testdb.MySQL(t)
	other := testdb.WithPasswordFile(t, withPassword)
	s.ok("tenant create acme --database main --database main")
	require.Contains(t, s.fails("tenant move acme"), "give a database or a number of shards")
	require.Contains(t, s.fails("tenant move acme --cancel"), "no move under way")
	require.Contains(t, s.fails("tenant move acme --shards 257"), "between 1 and 256")
	require.Contains(t, s.fails("tenant move acme --shards 2 --number 2"), "no database 2")
	require.Contains(t, s.fails("tenant move acme --repoint"), "takes a database")
	require.Contains(t, s.fails("tenant move acme --repoint --database", other), "is no replica")
	require.Contains(t, s.fails("tenant move acme --database", testdb.WithPasswordFile(t, withPassword+"x")), "does not exist")
	require.Contains(t, s.fails("tenant move acme --database", withPassword), "password_file")
	require.Contains(t, s.fails("tenant move nobody --shards 2"), "no tenant")

	info := decode[tenant.Info](t, s.ok("tenant move acme --number 1 --shards 2 --wait --json --database", other))
	require.Equal(t, []string{tenant.MainDatabase, info.Move.Database}, info.Databases)
	require.Equal(t, other, info.Move.Database)
	require.Equal(t, []any{tenant.MoveDone, 1, 2}, []any{info.Move.State, info.Move.Number, info.Move.Shards})
	require.Positive(t, info.Move.CopiedBytes)
	require.Equal(t, info.Move.CopiedBytes, info.Move.VerifiedBytes)
	require.Contains(t, s.ok("tenant move acme --number 1 --shards 2 --database", other), "there already")
}

func TestAFolderRefusesAMove(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	s.ok("tenant create acme")
	require.Contains(t, s.fails("tenant move acme --shards 2"), "embedded store")
}
