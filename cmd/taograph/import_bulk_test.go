package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// bulkRows is more than a batch, and makes a load of several parts.
const bulkRows = 4200

func bulkLines(format string) string {
	var text strings.Builder
	for i := range bulkRows {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func (s shell) loaded() {
	s.t.Helper()
	assert.Contains(s.t, s.ok("job list"), "load\tfollows\tdone")
	s.ok("check")
}

func TestABulkLoadThatIsKilledIsFinishedByAnother(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	addr := serve(t, url).grpc
	s, file := onServer(t, addr), tempFile(t, "edges.csv", bulkLines("%d,%d\n"))
	s.ok("schema apply", tempFile(t, "schema.yaml", "edges: {follows: {inverse: followed_by}}"))
	c, err := client.Dial(addr, client.Options{})
	require.NoError(t, err)
	defer c.Close()
	idle, err := taograph.Open(t.Context(), url, taograph.Options{CacheBytes: tao.NoCache})
	require.NoError(t, err)
	defer idle.Close()
	counts := func(want int64) {
		for api, strong := range map[tao.API]bool{c: false, idle: true} {
			reply, err := api.Do(t.Context(), tao.AssocCount{From: "1", Type: "followed_by", Consistency: tao.Consistency{Strong: strong}})
			require.NoError(t, err)
			assert.Equal(t, want, reply.Count)
		}
	}

	s.ok("tenant set default --writes 10")
	_, err = c.LoadBegin(t.Context(), graph.LoadBegin{Type: "follows"})
	require.ErrorContains(t, err, "needs a quota")
	s.ok("tenant set default --writes 0")

	holder, err := testdb.SQL(t, url).BeginTx(t.Context(), nil) // of a row that the second part needs
	require.NoError(t, err)
	_, err = holder.ExecContext(t.Context(), "INSERT INTO default_system_properties (g_key, g_column, g_value) VALUES ('load/2/0', '', '')")
	require.NoError(t, err)
	importer := taographProcess(t, "--server", addr, "import", "edges", file, "--type", "follows")
	require.NoError(t, importer.Start())
	require.Eventually(t, func() bool {
		usage, err := c.Usage(t.Context())
		return err == nil && usage.Writes > 1000
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, importer.Process.Kill())
	require.EqualError(t, importer.Wait(), "signal: killed")
	require.NoError(t, holder.Rollback())
	counts(0)
	s.ok("check")

	assert.Contains(t, s.ok("import edges --type follows", file), "created 4200 edges")
	counts(1)
	s.loaded()
}

// cutOff leaves in a folder what an import into follows does if it is killed, and returns the load's job.
func cutOff(t *testing.T, folder string) (job string) {
	db, err := taograph.Open(t.Context(), folder, taograph.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.SchemaApply(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"follows": {}}})
	require.NoError(t, err)
	load, err := db.LoadBegin(t.Context(), graph.LoadBegin{Type: "follows", Edges: bulkRows})
	require.NoError(t, err)
	var halves []byte
	for i := range bulkRows {
		halves = graph.Half{ID: fmt.Sprintf("%05d", i), Other: "x"}.Append(halves)
	}
	_, err = db.LoadPart(t.Context(), graph.LoadPart{Job: load.Job, Number: 1, Halves: halves})
	require.NoError(t, err)
	return load.Job
}

func TestACommandOnAStoreLeavesNoAbandonedLoadBehind(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := onStore(t, folder)
	cutOff(t, folder)
	assert.Contains(t, s.ok("job cancel", cutOff(t, folder)), "load\tfollows\tcancelled")

	cutOff(t, folder)
	s.ok("import edges --type follows", tempFile(t, "edges.csv", bulkLines("%d,%d\n")))
	assert.NotContains(t, s.ok("job list"), "running")
	s.loaded()
}

func TestAGraphFileIsLoadedInBulk(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	file := tempFile(t, "edges.csv", "~from,~to,~label\n"+bulkLines("%d,%d,follows\n")+"0,1,follows\n0,1,likes\n")
	o := s.run("import graph --merge-parallel", file)
	assert.Contains(t, o.stdout, "stored 0 objects and 4201 edges")
	assert.Contains(t, o.stderr, "left out 1 parallel edge")
	assert.NotContains(t, o.stderr, "overwrote")
	s.loaded()
}

func TestATableIsLoadedInBulkUpToABadRow(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), "CREATE TABLE f (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, t INT DEFAULT 1700000000, KEY (a, b));"+
		"INSERT INTO f (a, b, t) VALUES (0, 1, 1700000009);"+
		"INSERT INTO f (a, b) VALUES "+bulkLines("(%d,%d),")+"(NULL, 1), (7, 7)",
		"--table", "f", "--columns", "from=a,to=b,time=t")
	assert.Contains(t, o.fails("import mysql", o.args...), "an id is NULL")
	o.loaded()
	o.sql("UPDATE f SET a = 9 WHERE a IS NULL")
	again := o.run("import mysql", o.args...)
	assert.Contains(t, again.stderr, "going on with the copy")
	assert.Contains(t, again.stdout, "read 2 rows and created 2 edges")
	o.verified()
}
