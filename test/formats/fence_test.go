package formats

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

// format1OnMySQL returns a database with the fixture of format 1.
func format1OnMySQL(t *testing.T) (url string, n notes) {
	url = testdb.MySQL(t)
	load(t, url, must(os.ReadFile("testdata/format-1/"+dumpFile)))
	return url, decode[notes](must(os.ReadFile("testdata/format-1/" + dumpNotes)))
}

func TestARunningReleaseIsFenced(t *testing.T) {
	t.Parallel()
	url, n := format1OnMySQL(t)
	command := releaseOn(t, "--store", url)
	server := releaseOn(t, "--store", url).serve()
	old := releaseOn(t, "--server", server.grpc, "--key", n.OperatorKey)
	reader := releaseOn(t, "--server", server.grpc, "--key", n.ReaderKey, "--tenant", "acme")
	old.ok("tenant create empty")
	old.ok("tenant create unopened")
	command.given("edges: {knows: {}}").ok("schema apply - --tenant unopened")
	require.Equal(t, "3", old.ok("assoc count ann follows"))
	require.Equal(t, "8", reader.ok("assoc count tea bought_by"))
	writes := []string{
		"assoc add ann follows dee", "object purge ann", "assoc add a knows b --tenant unopened", "object hide a --tenant empty",
		"tenant create late", "tenant resume idle", "tenant delete acme --yes", "tenant move acme --shards 2",
		"key create --role operator", "key revoke " + strings.Fields(old.ok("key list --tenant acme"))[0], "limits set --queue 5",
	}
	for i := range spreadEdges { // which reach both databases
		write := "assoc add " + fan(i) + " buys coffee --tenant acme"
		old.ok(write)
		writes = append(writes, write+" --time 2024-01-01T00:00:00Z")
	}

	db := must(taograph.Open(t.Context(), url, options))
	s := session{db, t, t.Context()}
	old.refuses(writes...)
	token := s.write(tao.AssocAdd{From: "ann", Type: "follows", To: "eve"})
	old.refuses("assoc count ann follows --after " + token.String())
	await(t, "the release's cache has heard", func() bool {
		_, err := reader.try("assoc count tea bought_by")
		return err != nil
	})
	s.requireUpgraded()
	for _, job := range must(s.JobList(s.ctx)) {
		must(s.JobWait(s.ctx, job.ID))
	}
	s.requireSound()
	require.NoError(t, db.Close())

	before := dump(t, url)
	old.refuses(writes...)
	old.refuses("assoc count ann follows", "object get ann", "stats", "backup -", "check")
	old.given("edges: {knows: {}}").refuses("schema apply - --tenant empty")
	reader.refuses("assoc count tea bought_by")
	command.refuses("assoc add ann follows dee", "assoc count ann follows", "tenant create late", "serve --http 127.0.0.1:0 --grpc 127.0.0.1:0")
	require.True(t, bytes.Equal(before, dump(t, url)), "the release has changed the tables")
}

func TestTheReleasesClusterAndRegionAreFenced(t *testing.T) {
	t.Parallel()
	url, n := format1OnMySQL(t)
	redis := must(localdb.Start(t.Context(), localdb.Redis))
	t.Cleanup(func() { require.NoError(t, redis.Stop()) })
	command := releaseOn(t, "--store", url)
	command.serve("--role", "cache", "--redis", redis.URL)
	router := command.serve("--role", "router", "--redis", redis.URL)
	region := command.serve("--primary-region", router.grpc)
	callers := []release{
		releaseOn(t, "--server", router.grpc, "--key", n.OperatorKey), releaseOn(t, "--server", region.grpc, "--key", n.OperatorKey),
	}
	awaitAnswer := func(old release, line, want string) {
		await(t, line+" says "+want, func() bool {
			output, _ := old.try(line)
			return strings.Contains(output, want)
		})
	}
	for _, old := range callers {
		awaitAnswer(old, "assoc range ann follows", "bob")
	}

	open(t, url)
	for _, old := range callers {
		old.refuses("assoc add ann likes tea")
		awaitAnswer(old, "assoc range ann follows", "newer release")
	}
	awaitAnswer(callers[0], "cluster status --json", `"adrift"`) // by which Kubernetes's operator knows to replace them
}

func TestTheReleaseRefusesWhatThisOneHasMade(t *testing.T) {
	t.Parallel()
	made, older, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup")
	s := session{must(taograph.Open(t.Context(), made, options)), t, t.Context()}
	must(s.SchemaApply(s.ctx, graph.Schema{Edges: map[string]graph.EdgeType{"knows": {}}}))
	require.Empty(t, must(s.JobList(s.ctx)), "a new store needs no upgrade")
	var file bytes.Buffer
	must(s.Backup(s.ctx, &file))
	require.NoError(t, os.WriteFile(backup, file.Bytes(), 0o600))
	require.NoError(t, s.Close())
	releaseOn(t, "--store", made).refuses("assoc add a knows b")

	old := releaseOn(t, "--store", older)
	old.given("edges: {likes: {}}").ok("schema apply -")
	old.ok("assoc add a likes b")
	old.refuses("restore --replace " + backup)
	require.Equal(t, "1", old.ok("assoc count a likes"))
}

func TestAReplicaServesFormat1AndFollowsItsUpgrade(t *testing.T) {
	t.Parallel()
	url, n := format1OnMySQL(t)
	before := dump(t, url)
	_, err := taograph.Open(t.Context(), url, taograph.Options{NoUpgrade: true})
	require.ErrorContains(t, err, "taograph upgrade --store")
	replica := session{must(taograph.OpenReplica(t.Context(), url, options)), t, t.Context()}
	t.Cleanup(func() { require.NoError(t, replica.Close()) })
	replica.askObjects(n)
	replica.askLists()
	require.ErrorContains(t, replica.Upgrade(t.Context(), nil), "replica")
	require.True(t, bytes.Equal(before, dump(t, url)), "the tables have changed")

	primary := open(t, url)
	primary.requireUpgraded()
	token := primary.write(tao.AssocAdd{From: "ann", Type: "likes", To: "tea"})
	replica.requireCount(tao.AssocCount{From: "tea", Type: "liked_by", Consistency: after(token)}, 1)
	replica.askObjects(n)
	replica.askLists()
}

func TestOpeningUpgradesEveryTenantWithoutACall(t *testing.T) {
	t.Parallel()
	url, _ := format1OnMySQL(t)
	s := open(t, url)
	await(t, "the upgrade ends", func() bool { return !s.Service().Registry().Upgrading() })
	for _, name := range []string{tenant.Default, "acme", "idle"} {
		newest := must(s.JobList(s.in(name).ctx))[0]
		require.Equal(t, "upgrade done", newest.Kind+" "+string(newest.State), name)
	}
}

func TestAMoveThatTheReleaseBeganGoesOn(t *testing.T) {
	t.Parallel()
	url, n := format1OnMySQL(t)
	server := releaseOn(t, "--store", url).serve()
	releaseOn(t, "--server", server.grpc, "--key", n.OperatorKey).ok("tenant move default --shards 2")
	s := open(t, url)
	must(s.TenantMove(s.ctx, tenant.Move{Name: tenant.Default, Shards: 2})) // which spares the wait for its lease
	await(t, "the move ends", func() bool { return !s.tenants()[tenant.Default].Move.Running() })
	require.Equal(t, tenant.MoveDone, s.tenants()[tenant.Default].Move.State)
	s.requireUpgraded()
	s.askGraph(n)
	s.requireSound()
}
