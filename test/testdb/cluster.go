package testdb

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
)

const clusterNodes = 3

// Cluster is three private servers that agree on each commit, and survive the loss of one by themselves.
type Cluster struct {
	// Nodes starts with the first primary.
	Nodes []*Node
}

func freeAddrs(t testing.TB) (addrs []string) {
	for range clusterNodes {
		addr, err := localdb.FreeAddr()
		require.NoError(t, err)
		addrs = append(addrs, addr)
	}
	return addrs
}

func startNode(t testing.TB, kind localdb.Kind, flags ...string) *Node {
	server, err := localdb.Start(t.Context(), kind, slices.Concat(fastFlags[kind], flags)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return &Node{Addr: server.Addr, Admin: SQL(t, server.URL+"?multiStatements=true"), server: server}
}

const createSharedUser = "CREATE USER " + sharedUser + " IDENTIFIED BY '" + sharedPassword +
	"'; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP ON *.* TO " + sharedUser

// GroupReplication starts a group of MySQL servers, with one primary or with three.
func GroupReplication(t testing.TB, singlePrimary bool) *Cluster {
	t.Helper()
	c, addrs := new(Cluster), freeAddrs(t)
	for i, addr := range addrs {
		n := startNode(t, localdb.MySQL, "--performance-schema=ON", "--gtid-mode=ON",
			"--enforce-gtid-consistency", fmt.Sprint("--server-id=", i+1),
			"--report-host=127.0.0.1", "--plugin-load-add=group_replication.so", "--group-replication-start-on-boot=OFF",
			"--group-replication-group-name=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa", "--group-replication-recovery-get-public-key",
			"--group-replication-local-address="+addr, "--group-replication-group-seeds="+strings.Join(addrs, ","),
			"--group-replication-ip-allowlist=127.0.0.1", fmt.Sprint("--group-replication-single-primary-mode=", singlePrimary))
		n.Exec(t, "SET sql_log_bin = 0", createSharedUser, "CREATE USER member IDENTIFIED BY 'member'",
			"GRANT REPLICATION SLAVE, CONNECTION_ADMIN ON *.* TO member", "SET sql_log_bin = 1")
		n.Exec(t, fmt.Sprint("SET GLOBAL group_replication_bootstrap_group = ", i == 0),
			"START GROUP_REPLICATION USER = 'member', PASSWORD = 'member'",
			"SET GLOBAL group_replication_bootstrap_group = OFF")
		c.Nodes = append(c.Nodes, n)
	}
	require.Eventually(t, func() bool {
		var online int
		const query = "SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'"
		err := c.Nodes[0].Admin.QueryRow(query).Scan(&online)
		return err == nil && online == clusterNodes
	}, 3*time.Minute, 100*time.Millisecond)
	return c
}

// stateTransfer gives a joining node the donor's files. All are on one disk, so it needs no rsync.
const stateTransfer = `#!/bin/sh
set -e
shared=$(dirname "$0")
for word; do
	case $last in --role) role=$word ;; --datadir) data=$word ;; esac
	last=$word
done
await() { until [ -s "$1" ]; do sleep 0.1; done; }
if [ "$role" = donor ]; then
	rm -f "$data/tables_flushed"
	echo "flush tables"
	await "$data/tables_flushed"
	position=$(cat "$data/tables_flushed")
	cp -R "$data"/ib* "$data"/aria_log* "$data/mysql" "$shared/joiner/"
	rm "$data/tables_flushed"
	echo continue
	echo "$position" >"$shared/position"
	echo "done $position"
else
	ln -sfn "$data" "$shared/joiner"
	echo "ready 127.0.0.1:0"
	await "$shared/position"
	cat "$shared/position"
	rm "$shared/position"
fi
`

// Galera starts a cluster of MariaDB servers, all writable. It needs scripts/install-tools.sh galera.
func Galera(t testing.TB) *Cluster {
	t.Helper()
	root, err := localdb.Root()
	require.NoError(t, err)
	scripts := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(scripts, "wsrep_sst_cp"), []byte(stateTransfer), 0o700))
	t.Setenv("PATH", scripts+":"+os.Getenv("PATH"))
	c, addrs, transfers := new(Cluster), freeAddrs(t), freeAddrs(t)
	for i, addr := range addrs {
		_, port, _ := net.SplitHostPort(addr)
		c.Nodes = append(c.Nodes,
			startNode(t, localdb.MariaDB, "--wsrep-on", "--binlog-format=ROW", "--innodb-autoinc-lock-mode=2", "--wsrep-sst-method=cp",
				"--wsrep-provider="+filepath.Join(root, ".tools/galera/usr/lib/galera/libgalera_smm.so"),
				"--wsrep-cluster-address=gcomm://"+strings.Join(addrs[:i], ","), "--wsrep-node-address="+addr,
				fmt.Sprintf("--wsrep-provider-options=base_port=%s;gmcast.listen_addr=tcp://%s;ist.recv_addr=%s;gcache.size=32M",
					port, addr, transfers[i])))
	}
	c.Nodes[0].Exec(t, createSharedUser)
	return c
}

// Database makes an empty database through the first node that lives, and returns its name once all have it.
func (c *Cluster) Database(t testing.TB) string {
	t.Helper()
	name := "taograph_" + strings.ToLower(rand.Text()[:12])
	living := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.dead })
	require.True(t, slices.ContainsFunc(living, func(n *Node) bool {
		_, err := n.Admin.Exec("CREATE DATABASE " + name)
		return err == nil
	}), "no node is writable")
	for _, n := range living {
		require.Eventually(t, func() bool {
			_, err := n.Admin.Exec("SHOW TABLES FROM " + name)
			return err == nil
		}, time.Minute, 10*time.Millisecond)
	}
	return name
}

// URL names a database with all the nodes as its hosts.
func (c *Cluster) URL(database string) string { return urlOfAll(c.Nodes, database) }
