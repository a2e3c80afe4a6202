package main

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/migrate"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

const timedPairs = `CREATE TABLE f (a INT, b INT, t INT, PRIMARY KEY (a, b));
	INSERT INTO f VALUES (1, 2, 10), (1, 3, 10), (4, 1, 10), (5, 6, 10)`

var timedTable = migrate.Table{Name: "f", Columns: "from=a,to=b,time=t", TimeUnit: "s"}

var timedFlags = []string{"--table", timedTable.Name, "--columns", timedTable.Columns}

func TestTheRowsOfAHiddenIDAreThereAfterAnUnhide(t *testing.T) {
	for _, kind := range []string{"--inverse=followed_by", "--one-way"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			o := newOldTable(t, testdb.MySQL(t), timedPairs, append(timedFlags, kind)...)
			graph := o.client(client.Options{})
			o.ok("import mysql --where a=5", o.args...)
			o.ok("object hide 1")
			stop := o.follow("--restart")
			o.sql("INSERT INTO f VALUES (1, 7, 11), (8, 1, 10), (9, 9, 10); DELETE FROM f WHERE b = 2; UPDATE f SET t = 12 WHERE b = 3")
			proxy := o.proxy(timedTable, graph, migrate.WriteBoth)
			_, err := proxy.AssocAdd(t.Context(), tao.AssocAdd{From: "2", Type: "follows", To: "1"})
			require.NoError(t, err)
			assert.Zero(t, proxy.Stats())
			o.awaitPairs("5>6 9>9")
			assert.Equal(t, "0 differences in 7 rows and 7 edges\n", o.ok("import mysql --verify", o.args...))
			o.stopped(stop)

			o.sql("SET sql_log_bin = 0; DELETE FROM f WHERE a = 4; INSERT INTO f VALUES (3, 1, 10); UPDATE f SET t = 13 WHERE b = 7")
			assert.Contains(t, o.ok("import mysql --repair", o.args...), "3 differences in 7 rows and 7 edges, 3 repaired")
			o.awaitPairs("5>6 9>9")
			o.ok("object unhide 1")
			o.awaitPairs("1>3 1>7 2>1 3>1 5>6 8>1 9>9")
			assert.Equal(t, []string{"7 13 {}", "3 12 {}"}, list(t, graph, o, "1"))
			o.ok("check")
		})
	}
}

func TestAnEdgeMayMoveInATypeThatAllowsAnIDOnlyOne(t *testing.T) {
	for name, declared := range map[string]graph.Schema{
		"one_to_many": {Edges: map[string]graph.EdgeType{"follows": {Multiplicity: "one_to_many"}}},
		"its inverse": {Edges: map[string]graph.EdgeType{"back": {Multiplicity: "many_to_one", Inverse: "follows"}}},
		"one_to_one":  {Edges: map[string]graph.EdgeType{"follows": {Multiplicity: "one_to_one"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOldTable(t, testdb.MySQL(t), "CREATE TABLE f (a INT, b INT, PRIMARY KEY (a, b)); "+
				"INSERT INTO f VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (9, 9)", pairFlags...)
			_, err := o.client(client.Options{}).SchemaApply(t.Context(), declared)
			require.NoError(t, err)
			stop := o.follow()
			o.sql("UPDATE f SET a = 7 - b WHERE b < 7")
			o.awaitPairs("1>6 2>5 3>4 4>3 5>2 6>1 9>9")
			o.stopped(stop)

			// The edge in the way is not in the batch, as when its delete is further on in the log.
			o.sql("SET sql_log_bin = 0; DELETE FROM f WHERE b = 9; SET sql_log_bin = 1; INSERT INTO f VALUES (7, 9)")
			stop = o.follow()
			o.awaitPairs("1>6 2>5 3>4 4>3 5>2 6>1 7>9")
			o.stopped(stop)

			o.sql("UPDATE f SET a = b")
			assert.Contains(t, o.fails("import mysql", o.args...), "has such an edge already", "a plain copy deletes nothing")
			stop = o.follow("--restart")
			o.awaitPairs("1>1 2>2 3>3 4>4 5>5 6>6 9>9")
			o.sql("INSERT INTO f VALUES (8, 1)")
			_, stderr := stop(false)
			assert.Regexp(t, `the row from "8" to "1": .*has such an edge already`, stderr)
			o.awaitPairs("1>1 2>2 3>3 4>4 5>5 6>6 9>9")
			o.ok("check")
		})
	}
}

func TestNoImportUndoesTheWritesAfterTheCutOver(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), timedPairs, append(timedFlags, "--inverse", "followed_by", "--to-prefix", "u")...)
	admin := strings.TrimSpace(o.ok("key create --role admin --tenant default"))
	o.flags = append(o.flags, "--key", admin)
	graph := o.client(client.Options{Key: strings.TrimSpace(o.ok("key create --role write --tenant default"))})
	table := timedTable
	table.ToPrefix = "u"
	stop := o.follow()
	proxy := o.proxy(table, graph, migrate.GraphOnly)
	_, err := proxy.AssocAdd(t.Context(), tao.AssocAdd{From: "7", Type: "follows", To: "u8"})
	require.NoError(t, err)
	_, err = proxy.AssocDelete(t.Context(), tao.AssocDelete{From: "1", Type: "follows", To: "u2"})
	require.NoError(t, err)

	// The follower goes on for the processes that are not there yet, but overwrites nothing.
	o.sql("INSERT INTO f VALUES (7, 8, 10); DELETE FROM f WHERE a = 7; UPDATE f SET t = 11 WHERE b = 2; DELETE FROM f WHERE a = 5")
	const pairs = "1>u3 4>u1 7>u8"
	o.awaitPairs(pairs)
	found := o.run("import mysql --verify", o.args...)
	assert.Contains(t, found.stderr, "2 differences, as they must: the application has been graph-only")
	assert.NotContains(t, found.stderr, "--repair")
	o.stopped(stop)
	o.stopped(o.follow())

	refused := func(flags ...string) {
		t.Helper()
		for _, flag := range flags {
			assert.Contains(t, o.fails("import mysql "+flag, o.args...), "would undo its writes", flag)
		}
	}
	refused("--repair", "", "--restart", "--name other")
	assert.Contains(t, o.refusal("--restart"), "would undo its writes")
	o.ok("object delete import.mysql/follows")
	refused("--repair", "")
	assert.Contains(t, o.refusal(), "would undo its writes")
	const byInverse = "import mysql --repair --type followed_by --table f --columns from=b,to=a --from-prefix u"
	assert.Contains(t, o.fails(byInverse, o.url), "would undo")
	o.awaitPairs(pairs)

	// It holds for the edges with its prefixes, and until it is deleted.
	o.ok("import mysql", o.with("--to-prefix", "v", "--where", "a = 4")...)
	o.ok("object delete import.mysql/graph-only/follows")
	assert.Contains(t, o.ok("import mysql --repair", o.args...), ", 2 repaired")
	o.awaitPairs("1>u2 1>u3 4>u1 4>v1")
	o.ok("check")
}

const polymorphic = `CREATE TABLE f (a INT, kind CHAR(1), b INT, t INT DEFAULT 10, PRIMARY KEY (a, b, kind));
	INSERT INTO f (a, kind, b) VALUES (1, 'p', 1), (1, 'p', 2), (1, 'c', 2), (1, 'c', 3)`

func TestImportsOfOneTableWithPrefixesOfTheirOwnNeedNoNames(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), polymorphic, timedFlags...)
	posts, comments := []string{"--where", "kind = 'p'", "--to-prefix", "p"}, []string{"--where", "kind = 'c'", "--to-prefix", "c"}
	o.ok("import mysql", o.with(posts...)...)
	o.sql("DELETE FROM f WHERE b = 2")
	o.ok("import mysql --restart", o.with(comments...)...)
	assert.Equal(t, "\"1\" to \"p2\" is only in taograph\n1 difference in 1 row and 2 edges\n",
		o.run("import mysql --verify", o.with(posts...)...).stdout)
	o.verified(comments...)

	// A checkpoint may be given a name later, and goes on from where it was.
	stop := o.follow(append(posts, "--name", "posts")...)
	o.awaitPairs("1>c3 1>p1")
	o.stopped(stop)
	assert.Contains(t, o.checkpoints(), "posts")
	assert.Len(t, o.checkpoints(), 2)
	for _, mode := range []string{"", "--repair"} {
		assert.Contains(t, o.fails("import mysql --name posts "+mode, o.with(comments...)...), "another --name")
	}
}

func TestImportsOfOneTableThatShareIDsLeaveEachOthersEdges(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), polymorphic+"; UPDATE f SET t = 20 WHERE kind = 'p'", timedFlags...)
	posts, comments := []string{"--where", "kind = 'p'"}, []string{"--where", "kind = 'c'", "--name", "comments"}
	graph, stopPosts := o.client(client.Options{}), o.follow(posts...)
	for _, restart := range []string{"", "--restart"} {
		assert.Contains(t, o.fails("import mysql --where kind='c' "+restart, o.args...), "--name NAME if this is a second import")
	}
	o.ok("import mysql", o.with(comments...)...)
	o.awaitList(graph, "1", "1 20 {}", "2 20 {}", "3 10 {}")
	o.sql("UPDATE f SET t = 11 WHERE kind = 'c'; DELETE FROM f WHERE kind = 'p'")
	o.awaitList(graph, "1", "2 11 {}", "3 11 {}")
	o.ok("assoc add 1 follows 9")
	assert.Contains(t, o.ok("import mysql --repair", o.with(posts...)...), "\"1\" to \"9\" is only in taograph\n1 difference in ")
	o.verified(comments...)
	o.stopped(stopPosts)
	o.awaitPairs("1>2 1>3")
	assert.Len(t, o.checkpoints(), 2)
}

func TestACheckpointOfTheFirstReleaseIsResumed(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), polymorphic, timedFlags...)
	posts := []string{"--where", "kind = 'p'", "--to-prefix", "p"}
	o.ok("import mysql", o.with(posts...)...)
	u, err := url.Parse(o.url)
	require.NoError(t, err)
	name := u.Host + u.Path + "/f"
	for _, s := range o.checkpoints() { // as that release stored it for these flags
		position := s["position"].(map[string]any)
		o.ok("object delete import.mysql/follows")
		props := tao.Props(fmt.Sprintf(
			`{%q:{"format":1,"mapping":"0a61a4e48e0c0a04","server":%q,"copied":true,"position":{"file":%q,"offset":%.0f}}}`,
			name, s["server"], position["file"], position["offset"]))
		add := tao.ObjectAdd{ID: "import.mysql/follows", Type: "import.mysql", Props: props}
		_, err := o.client(client.Options{}).ObjectAdd(t.Context(), add)
		require.NoError(t, err)
	}
	o.sql("DELETE FROM f WHERE b = 2")
	assert.Contains(t, o.run("import mysql --verify", o.with(posts...)...).stdout, `"1" to "p2" is only in taograph`)
	assert.Contains(t, o.fails("import mysql --where kind='c' --to-prefix c --restart", o.args...), "--name NAME")
	assert.Contains(t, o.fails("import mysql --time-zone +09:00", o.with(posts...)...), "--restart")
	stop := o.follow(append(posts, "--time-zone", "UTC")...)
	o.awaitPairs("1>p1") // which no fresh copy would give
	o.stopped(stop)
	assert.Contains(t, o.checkpoints(), name)
	assert.Len(t, o.checkpoints(), 1)
}
