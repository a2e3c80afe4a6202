package chaos

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/taograph/taograph/server" // so that go test runs this again when the program changes
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/localdb"
)

// build compiles the program in the background.
func build(t *testing.T, flags ...string) (wait func() (binary string)) {
	var binary string
	dir := t.TempDir()
	built := make(chan error, 1)
	go func() {
		var err error
		binary, err = localdb.Build(t.Context(), dir, append([]string{"-buildvcs=false"}, flags...)...)
		built <- err
	}()
	return func() string {
		require.NoError(t, <-built)
		return binary
	}
}

func startServer(t *testing.T, kind localdb.Kind, flags ...string) *localdb.Server {
	s := must(localdb.Start(t.Context(), kind, flags...))(t)
	t.Cleanup(func() { assert.NoError(t, s.Stop()) })
	return s
}

// cluster is two routers and some cache nodes.
type cluster struct {
	t               *testing.T
	routers, caches []*node
	lease           time.Duration
}

// newCluster starts nothing: see relaunch.
func newCluster(t *testing.T, binary, storeURL, redisURL string, caches int) *cluster {
	c := &cluster{t: t}
	for i := range 2 {
		c.routers = append(c.routers, newNode(t, fmt.Sprint("router", i), binary, storeURL, redisURL, "--role", "router"))
	}
	for i := range caches {
		// Some of the load's lists are longer than what is cached of them.
		c.caches = append(c.caches, newNode(t, fmt.Sprint("cache", i), binary, storeURL, redisURL, "--cache-list-edges", "24"))
	}
	return c
}

func (c *cluster) nodes() []*node { return slices.Concat(c.routers, c.caches) }

func (c *cluster) start(n *node) { n.start("--lease", c.lease.String()) }

// relaunch kills every node that runs, and starts them all with this lease.
func (c *cluster) relaunch(lease time.Duration) {
	for _, n := range c.nodes() {
		if len(n.lives) > 0 {
			n.kill()
		}
	}
	c.lease = lease
	for _, n := range c.nodes() {
		c.start(n)
	}
}

// view is the cluster as one node sees it.
type view struct{ tao.ClusterStatus }

// state returns that of a node, or "" if it has no lease.
func (v view) state(n *node) string {
	if i := slices.IndexFunc(v.Nodes, func(listed tao.Node) bool { return listed.Addr == n.addr() }); i >= 0 {
		return v.Nodes[i].State
	}
	return ""
}

func (v view) leads(n *node) bool { return len(v.Tenants) > 0 && v.Tenants[0].Leader == n.addr() }

func (c *cluster) view(from *node) (view, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), waitTimeout)
	defer cancel()
	status, err := from.admin.ClusterStatus(ctx)
	return view{status}, err
}

// await returns once a node sees the cluster so.
func (c *cluster) await(from *node, what string, holds func(view) bool) {
	c.t.Helper()
	eventually(c.t, from.name+" sees that "+what, func() error {
		require.Nil(c.t, from.process().State(), "%s ended by itself", from.name)
		v, err := c.view(from)
		return unless(err == nil && holds(v), "%+v, %v", v, err)
	})
}

// awaitWhole returns once every node uses every other.
func (c *cluster) awaitWhole() {
	c.t.Helper()
	for _, from := range c.nodes() {
		c.await(from, "all is well", func(v view) bool {
			return len(v.Problems) == 0 && !slices.ContainsFunc(c.nodes(), func(n *node) bool { return v.state(n) != "serving" })
		})
	}
}

// leader returns the leader of the tenant's log, as a node sees it.
func (c *cluster) leader(from *node) (leader *node) {
	c.t.Helper()
	c.await(from, "a node leads", func(v view) bool {
		i := slices.IndexFunc(c.caches, v.leads)
		if i >= 0 {
			leader = c.caches[i]
		}
		return i >= 0
	})
	return leader
}

// agreedLeader passes over one that only stands in, which would not go on taking itself for the leader.
func (c *cluster) agreedLeader() (leader *node) {
	c.t.Helper()
	eventually(c.t, "all nodes agree on the leader", func() error {
		leader = c.leader(c.routers[0])
		for _, from := range c.nodes() {
			v, err := c.view(from)
			if err := unless(err == nil && v.leads(leader) && len(v.Problems) == 0, "%s sees %+v, %v", from.name, v, err); err != nil {
				return err
			}
		}
		return nil
	})
	return leader
}

func without(nodes []*node, n *node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(other *node) bool { return other == n })
}
