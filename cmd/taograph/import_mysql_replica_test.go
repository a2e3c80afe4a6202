package main

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/importer"
	"github.com/taograph/taograph/test/testdb"
)

// followStatus runs a follower, of a table that has been copied, until its first line.
func (o *oldTable) followStatus() importer.FollowStatus {
	ctx, cancel := context.WithCancel(o.t.Context())
	out, stdout := io.Pipe()
	var stderr strings.Builder
	go func() {
		defer stdout.Close()
		run(ctx, slices.Concat(o.flags, []string{"import", "mysql", "--follow", "--json"}, o.args), nil, stdout, &stderr)
	}()
	line, _ := bufio.NewReader(out).ReadString('}')
	cancel()
	_, _ = io.Copy(io.Discard, out)
	require.NotEmpty(o.t, line, stderr.String())
	return decode[importer.FollowStatus](o.t, line)
}

func TestAReplicaIsFollowedOnlyWhileItsLogHasThePrimarysChanges(t *testing.T) {
	t.Parallel()
	servers := testdb.Replicated(t, 1, false)
	replica, database := servers.Nodes[1], servers.Database(t)
	servers.Primary().Exec(t, "GRANT REPLICATION CLIENT ON *.* TO app")
	o := newOldTable(t, servers.Primary().URL(database),
		"CREATE TABLE f (a INT, b INT, PRIMARY KEY (a, b)); INSERT INTO f VALUES (1, 1), (1, 2)",
		append(pairFlags, "--retry-for", "2s")...)
	o.args[0] = replica.URL(database)
	servers.CatchUp(t, replica)
	ends := func(stop func(bool) (int, string), says string) {
		t.Helper()
		status, stderr := stop(false)
		assert.Equal(t, 1, status)
		assert.Contains(t, stderr, says)
	}
	refused := func(says string, more ...string) {
		t.Helper()
		assert.Contains(t, o.refusal(more...), says)
	}

	// It lacks a change when it is copied, and applies another after a later write to taograph.
	replica.StopApplying(t)
	o.sql("DELETE FROM f WHERE b = 2")
	refused("has stopped following its primary")
	o.ok("import mysql", o.args...)
	o.sql("INSERT INTO f VALUES (1, 3), (1, 4)")
	o.ok("assoc delete 1 follows 3")
	assert.Contains(t, o.run("import mysql --verify", o.args...).stderr, "may be out of date")
	assert.Contains(t, o.fails("import mysql --repair", o.args...), "has stopped following")
	replica.StartApplying(t)
	stop := o.follow()
	o.awaitPairs("1>1 1>4")
	replica.StopReceiving(t)
	ends(stop, "START REPLICA")

	replica.Exec(t, "STOP REPLICA", "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600", "START REPLICA")
	o.sql("INSERT INTO f VALUES (1, 5)")
	require.Eventually(t, func() bool {
		return strings.Contains(o.run("import mysql --verify --retry-for 1ms", o.args[:len(o.args)-2]...).stderr, "behind its primary")
	}, time.Minute, 100*time.Millisecond)
	assert.Positive(t, o.followStatus().LagSeconds)
	replica.Exec(t, "STOP REPLICA", "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0")

	for _, filter := range []string{
		"DO_DB = (other)", "IGNORE_TABLE = (" + database + ".f)", "WILD_DO_TABLE = ('%.f_%')", "WILD_IGNORE_TABLE = ('tao%._')",
	} {
		replica.Exec(t, "CHANGE REPLICATION FILTER REPLICATE_"+filter)
		refused("filters leave out")
		replica.Exec(t, "CHANGE REPLICATION FILTER REPLICATE_"+strings.Fields(filter)[0]+" = ()")
	}
	replica.Exec(t, "CHANGE REPLICATION FILTER REPLICATE_WILD_DO_TABLE = ('%.f')", "START REPLICA")
	servers.CatchUp(t, replica)
	refused("no place to follow from")

	replica.Restart(t, "--log-replica-updates=OFF")
	refused("log_replica_updates off", "--restart")

	// The setting does no harm on a primary, until that becomes a replica.
	replica.Exec(t, "STOP REPLICA", "RESET REPLICA ALL")
	stop = o.follow("--restart")
	replica.Exec(t, "INSERT INTO "+database+".f VALUES (2, 2)")
	o.awaitPairs("1>1 1>3 1>4 1>5 2>2")
	replica.Follow(t, servers.Primary())
	ends(stop, "log_replica_updates off")
	replica.Exec(t, "STOP REPLICA", "RESET REPLICA ALL")
	refused("no place to follow from")

	o.args[len(o.args)-1] = "1m"
	stop = o.follow("--restart")
	replica.Restart(t, "--binlog-ignore-db="+database)
	ends(stop, "binlog-ignore-db")
	o.ok("check")
}
