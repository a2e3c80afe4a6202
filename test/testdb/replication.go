package testdb

import (
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/test/localdb"
)

// The account that every server of a Replication has. It cannot write to one that is read-only.
const sharedUser, sharedPassword = "app", "app-secret"

// Replication is private MySQL servers that replicate by GTID. Starting them takes seconds, so subtests
// should share them, each with a database of its own.
type Replication struct {
	// Nodes starts with the first primary.
	Nodes []*Node

	primary  *Node
	semiSync bool
}

// Node is one server of a Replication or a Cluster.
type Node struct {
	Addr string
	// Admin has every privilege, and takes several statements at once.
	Admin *sql.DB

	server *localdb.Server
	dead   bool
}

// Replicated starts a primary and its read-only replicas, which end with t. With semiSync, no commit is
// seen or acknowledged before a replica has received it.
func Replicated(t testing.TB, replicas int, semiSync bool) *Replication {
	t.Helper()
	r := &Replication{Nodes: make([]*Node, 1+replicas)}
	var starting errgroup.Group
	for i := range r.Nodes {
		n := new(Node)
		r.Nodes[i] = n
		flags := slices.Concat(fastFlags[localdb.MySQL], []string{
			"--gtid-mode=ON", "--enforce-gtid-consistency", fmt.Sprint("--server-id=", i+1),
		})
		starting.Go(func() (err error) {
			if n.server, err = localdb.Start(t.Context(), localdb.MySQL, flags...); err == nil {
				t.Cleanup(func() { require.NoError(t, n.server.Stop()) })
			}
			return err
		})
	}
	require.NoError(t, starting.Wait())
	for _, n := range r.Nodes {
		n.Addr, n.Admin = n.server.Addr, SQL(t, n.server.URL+"?multiStatements=true")
		n.Exec(t, "SET sql_log_bin = 0",
			"INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'",
			"INSTALL PLUGIN rpl_semi_sync_replica SONAME 'semisync_replica.so'",
			"SET GLOBAL rpl_semi_sync_replica_enabled = ON, GLOBAL rpl_semi_sync_source_timeout = 4294967295",
			"CREATE USER "+sharedUser+" IDENTIFIED BY '"+sharedPassword+"'",
			"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, REPLICATION SLAVE ON *.* TO "+sharedUser, "SET sql_log_bin = 1")
	}
	r.primary = r.Nodes[0]
	for _, n := range r.Nodes[1:] {
		n.Follow(t, r.primary)
	}
	r.SetSemiSync(t, semiSync)
	return r
}

// Primary returns the node that was promoted last, or else the first.
func (r *Replication) Primary() *Node { return r.primary }

// SetSemiSync changes what Replicated was told. While it is on, a primary without a replica commits nothing.
func (r *Replication) SetSemiSync(t testing.TB, on bool) {
	t.Helper()
	r.semiSync = on
	r.primary.Exec(t, fmt.Sprint("SET GLOBAL rpl_semi_sync_source_enabled = ", on))
}

// Database makes an empty database, and returns its name once every node has it. No replica may be stopped.
func (r *Replication) Database(t testing.TB) string {
	t.Helper()
	db, err := localdb.CreateDatabase(t.Context(), r.primary.server.URL)
	require.NoError(t, err)
	r.CatchUp(t, r.replicas()...)
	return db.Name
}

func (r *Replication) replicas() []*Node {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(n *Node) bool { return n.dead || n == r.primary })
}

// URL names a database with all the nodes as its hosts.
func (r *Replication) URL(database string) string { return urlOfAll(r.Nodes, database) }

func urlOfAll(nodes []*Node, database string) string {
	var hosts []string
	for _, n := range nodes {
		hosts = append(hosts, n.Addr)
	}
	return sharedURL(strings.Join(hosts, ","), database)
}

// URL names a database on this node alone.
func (n *Node) URL(database string) string { return sharedURL(n.Addr, database) }

func sharedURL(hosts, database string) string {
	return "mysql://" + url.UserPassword(sharedUser, sharedPassword).String() + "@" + hosts + "/" + database
}

// CatchUp returns once the nodes have applied all that the primary has committed.
func (r *Replication) CatchUp(t testing.TB, nodes ...*Node) {
	t.Helper()
	var executed string
	require.NoError(t, r.primary.Admin.QueryRow("SELECT @@GLOBAL.gtid_executed").Scan(&executed))
	for _, n := range nodes {
		n.await(t, executed)
	}
}

func (n *Node) await(t testing.TB, gtids string) {
	t.Helper()
	var late bool
	require.NoError(t, n.Admin.QueryRow("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 120)", gtids).Scan(&late))
	require.False(t, late, "the replica %s did not catch up", n.Addr)
}

// Promote makes n the primary, once it has applied all that it has received. The old primary must have
// been killed or demoted. The other nodes then follow n, but for those that have commits which it lacks:
// they stay read-only, and count as dead.
func (r *Replication) Promote(t testing.TB, n *Node) {
	t.Helper()
	n.StopReceiving(t)
	n.StartApplying(t)
	n.await(t, n.received(t))
	n.Exec(t, "STOP REPLICA", "RESET REPLICA ALL")
	var executed string
	require.NoError(t, n.Admin.QueryRow("SELECT @@GLOBAL.gtid_executed").Scan(&executed))
	r.primary = n
	for _, other := range r.replicas() {
		other.Exec(t, "STOP REPLICA")
		require.NoError(t, other.Admin.QueryRow("SELECT NOT GTID_SUBSET(@@GLOBAL.gtid_executed, ?)", executed).Scan(&other.dead))
		if !other.dead {
			other.Follow(t, n)
		}
	}
	r.SetSemiSync(t, r.semiSync && len(r.replicas()) > 0)
	n.Exec(t, "SET GLOBAL read_only = OFF")
}

// Follow makes n a read-only replica.
func (n *Node) Follow(t testing.TB, source *Node) {
	t.Helper()
	host, port, err := net.SplitHostPort(source.Addr)
	require.NoError(t, err)
	n.Exec(t, "SET GLOBAL super_read_only = ON, GLOBAL rpl_semi_sync_source_enabled = OFF",
		fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', "+
			"SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1",
			host, port, sharedUser, sharedPassword), "START REPLICA")
}

// received returns the GTIDs in n's relay log.
func (n *Node) received(t testing.TB) (gtids string) {
	t.Helper()
	rows, err := n.Admin.Query("SHOW REPLICA STATUS")
	require.NoError(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(t, err)
	into := make([]any, len(columns))
	for i, name := range columns {
		into[i] = new(sql.RawBytes)
		if name == "Retrieved_Gtid_Set" {
			into[i] = &gtids
		}
	}
	require.True(t, rows.Next(), "%s is no replica: %v", n.Addr, rows.Err())
	require.NoError(t, rows.Scan(into...))
	return gtids
}

// Exec runs statements in one session, with every privilege.
func (n *Node) Exec(t testing.TB, statements ...string) {
	t.Helper()
	_, err := n.Admin.Exec(strings.Join(statements, ";"))
	require.NoError(t, err)
}

// StopApplying stalls a replica, which still receives and acknowledges commits.
func (n *Node) StopApplying(t testing.TB) { n.Exec(t, "STOP REPLICA SQL_THREAD") }

// StartApplying undoes StopApplying.
func (n *Node) StartApplying(t testing.TB) { n.Exec(t, "START REPLICA SQL_THREAD") }

// StopReceiving cuts a replica off from its primary.
func (n *Node) StopReceiving(t testing.TB) { n.Exec(t, "STOP REPLICA IO_THREAD") }

// StartReceiving undoes StopReceiving.
func (n *Node) StartReceiving(t testing.TB) { n.Exec(t, "START REPLICA IO_THREAD") }

// Demote makes a primary read-only.
func (n *Node) Demote(t testing.TB) { n.Exec(t, "SET GLOBAL super_read_only = ON") }

// Freeze stops the server's process, whose connections stay open and silent.
func (n *Node) Freeze(t testing.TB) { require.NoError(t, syscall.Kill(n.server.PID, syscall.SIGSTOP)) }

// Thaw undoes Freeze.
func (n *Node) Thaw(t testing.TB) { require.NoError(t, syscall.Kill(n.server.PID, syscall.SIGCONT)) }

// Kill ends the server for good, with SIGKILL.
func (n *Node) Kill(t testing.TB) {
	t.Helper()
	n.dead = true
	require.NoError(t, n.server.Stop())
}

// Restart kills the server, and starts it with further flags, which hold until the next start.
func (n *Node) Restart(t testing.TB, flags ...string) {
	t.Helper()
	require.NoError(t, n.server.Restart(t.Context(), flags...))
	require.Eventually(t, func() bool { return n.Admin.Ping() == nil }, time.Minute, 10*time.Millisecond) // past its dead connections
}
