//go:build servers

package moves

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/kcvtest"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// make test-servers runs these.

func TestServersInAGroupWithOnePrimary(t *testing.T) {
	c := testdb.GroupReplication(t, true)
	t.Run("kcvtest", func(t *testing.T) { conforms(t, c) })
	t.Run("failover", func(t *testing.T) { losesANode(t, c, c.Nodes[0].Kill) })
}

func TestServersInAGroupWhosePrimaryFreezes(t *testing.T) {
	c := testdb.GroupReplication(t, true)
	t.Run("failover", func(t *testing.T) { wakesUpExpelled(t, c) })
}

func TestServersInAGroupOfPrimaries(t *testing.T) {
	c := testdb.GroupReplication(t, false)
	t.Run("writers on different nodes", func(t *testing.T) { writesEverywhere(t, c) })
	t.Run("failover", func(t *testing.T) { losesANode(t, c, c.Nodes[0].Kill) })
}

func TestServersInGalera(t *testing.T) {
	c := testdb.Galera(t)
	t.Run("kcvtest", func(t *testing.T) { conforms(t, c) })
	t.Run("writers on different nodes", func(t *testing.T) { writesEverywhere(t, c) })
	t.Run("failover", func(t *testing.T) { losesANode(t, c, c.Nodes[0].Kill) })
}

func TestServersInGaleraWhoseFirstNodeFreezes(t *testing.T) {
	c := testdb.Galera(t)
	t.Run("failover", func(t *testing.T) { wakesUpExpelled(t, c) })
}

func conforms(t *testing.T, c *testdb.Cluster) {
	kcvtest.Run(t, func(t *testing.T) kcv.Backend {
		b, err := mysql.OpenWith(t.Context(), c.URL(c.Database(t)), mysql.Options{Logger: quiet})
		require.NoError(t, err)
		b.SetLimits(kcv.Limits{Wait: time.Minute})
		return b
	})
}

func losesANode(t *testing.T, c *testdb.Cluster, lose func(testing.TB)) {
	url := c.URL(c.Database(t))
	l := startLoad(t.Context(), t, open(t, url), open(t, url), true)
	lose(t)
	began := time.Now()
	l.advance()
	t.Logf("the load went on after %v", time.Since(began).Round(100*time.Millisecond))
	l.finish()
}

// A node that the others have given up on still takes itself for writable when it wakes.
func wakesUpExpelled(t *testing.T, c *testdb.Cluster) {
	ctx, database := t.Context(), c.Database(t)
	pinned, db := open(t, c.Nodes[0].URL(database)), open(t, c.URL(database))
	l := startLoad(ctx, t, db, open(t, c.URL(database)), true)
	require.NoError(t, failure(followed(ctx, pinned, "ada", strong)))
	c.Nodes[0].Freeze(t)
	began := time.Now()
	l.advance()
	t.Logf("the load went on after %v", time.Since(began).Round(100*time.Millisecond))
	require.NoError(t, failure(db.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: "new"})))
	c.Nodes[0].Thaw(t)
	if got, err := followed(ctx, pinned, "ada", strong); err == nil {
		require.Equal(t, []string{"new"}, got)
	} else {
		require.ErrorIs(t, err, tao.ErrUnavailable)
	}
	l.finish()
}

// Every write is to one list, so none may be worked out from what another node has overwritten.
func writesEverywhere(t *testing.T, c *testdb.Cluster) {
	const each = 40
	ctx, database := t.Context(), c.Database(t)
	a, b := open(t, c.Nodes[0].URL(database)), open(t, c.Nodes[1].URL(database))
	l := startLoad(ctx, t, a, b, false)
	var writing sync.WaitGroup
	for i, db := range l.dbs {
		writing.Go(func() {
			for n := range each {
				assert.NoError(t, failure(db.AssocAdd(ctx, tao.AssocAdd{From: "shared", Type: "follows", To: fmt.Sprint(i, ":", n)})))
			}
		})
	}
	writing.Wait()
	got, err := followed(ctx, open(t, c.Nodes[2].URL(database)), "shared", strong)
	require.NoError(t, err)
	require.Len(t, got, 2*each)
	l.finish()
}

// The command is the manual's own, run by the manual's user on a server with GTIDs.
func TestServersTakeTheManualsDump(t *testing.T) {
	page, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	command := regexp.MustCompile("`(mysqldump [^`]+) graph`").FindSubmatch(page)
	require.NotNil(t, command)

	ctx, r := t.Context(), testdb.Replicated(t, 0, false)
	from, to, node := r.Database(t), r.Database(t), r.Primary()
	db := open(t, node.URL(from))
	require.NoError(t, failure(db.SchemaApply(ctx, schema)))
	written, err := db.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: "grace"})
	require.NoError(t, err)

	host, port, _ := net.SplitHostPort(node.Addr)
	run := func(user, database string, input []byte, words ...string) []byte {
		node.Exec(t, "ALTER USER "+user+" IDENTIFIED BY 'app-secret'")
		cmd := exec.CommandContext(ctx, words[0], append(append([]string{"--no-defaults"}, words[1:]...), "-h", host, "-P", port, "-u", user, database)...)
		cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "MYSQL_PWD=app-secret"), bytes.NewReader(input), t.Output()
		out, err := cmd.Output()
		require.NoError(t, err)
		return out
	}
	node.Exec(t, "CREATE USER admin", "GRANT ALL ON *.* TO admin")
	run("admin", to, run("app", from, nil, strings.Fields(string(command[1]))...), "mysql")

	restored := open(t, node.URL(to))
	got, err := followed(ctx, restored, "ada", tao.Consistency{After: []tao.Token{written.Token}})
	require.NoError(t, err)
	require.Equal(t, []string{"grace"}, got)
	requireSound(ctx, t, restored)
}
