// Package testcluster runs the nodes of a cluster inside a test's process, around a miniredis.
package testcluster

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/server"
)

// waitTimeout is also the lease, so that no node of a busy test is taken for dead.
const waitTimeout = time.Minute

var quiet = slog.New(slog.DiscardHandler)

// Cluster is some nodes on one store. They stop when the test ends.
type Cluster struct {
	Redis *miniredis.Miniredis
	// RedisURL, if set, names a server for the nodes to use instead.
	RedisURL string
	// Key is given to clients.
	Key string
	// Options, if set, changes those of each node that starts.
	Options func(*server.Options)
	// Replicas, if set, makes the store a replica, and names further ones.
	Replicas []string
	// Clock, if set, is that of every node's data.
	Clock clockwork.Clock

	t      testing.TB
	store  string
	shared kcv.Backend // or nil
	nodes  []*Node
}

// Node is a running node.
type Node struct {
	*server.Server
	DB *taograph.DB
	// Stop drains it and waits for it.
	Stop func()
}

// New returns a cluster without nodes. store is a folder or a MySQL URL.
func New(t testing.TB, store string) *Cluster {
	if strings.HasPrefix(store, "mysql://") {
		c := On(t, nil)
		c.store = store
		return c
	}
	backend, err := pebble.Open(store)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	return On(t, backend)
}

// On is New for a back end that the nodes share, and that the caller closes.
func On(t testing.TB, shared kcv.Backend) *Cluster {
	c := &Cluster{Redis: miniredis.RunT(t), t: t, shared: shared}
	t.Cleanup(func() {
		var stopping sync.WaitGroup
		for _, n := range c.nodes {
			stopping.Go(n.Stop)
		}
		stopping.Wait()
	})
	return c
}

// Open opens the store as a node does.
func (c *Cluster) Open() (db *taograph.DB) {
	var err error
	if c.shared != nil {
		db, err = taograph.OpenOn(c.t.Context(), c.shared, taograph.Options{Logger: quiet, Clock: c.Clock})
	} else if c.Replicas != nil {
		db, err = taograph.OpenReplica(c.t.Context(), c.store, taograph.Options{Logger: quiet, Clock: c.Clock, Replicas: c.Replicas})
	} else {
		db, err = taograph.Open(c.t.Context(), c.store, taograph.Options{Logger: quiet, Clock: c.Clock})
	}
	require.NoError(c.t, err)
	return db
}

// Start adds a node, and does not wait for the others to know of it.
func (c *Cluster) Start(role server.Cluster) *Node {
	role.Redis, role.Lease = cmp.Or(c.RedisURL, "redis://"+c.Redis.Addr()), waitTimeout
	o := server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: quiet, Cluster: &role}
	if c.Options != nil {
		c.Options(&o)
	}
	n := &Node{DB: c.Open()}
	var err error
	n.Server, err = server.Listen(n.DB, o)
	require.NoError(c.t, err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- n.Serve(ctx) }()
	n.Stop = sync.OnceFunc(func() {
		stop()
		assert.NoError(c.t, <-stopped)
		assert.NoError(c.t, n.DB.Close())
	})
	c.nodes = append(c.nodes, n)
	return n
}

// Serve starts a router and so many cache nodes, and returns once they all know each other.
func (c *Cluster) Serve(caches int) (router *Node, cacheNodes []*Node) {
	for range caches {
		cacheNodes = append(cacheNodes, c.Start(server.Cluster{}))
	}
	router = c.Start(server.Cluster{Router: true})
	c.Await(append(slices.Clone(cacheNodes), router)...)
	return router, cacheNodes
}

// Await returns once each of these nodes uses these, and no others.
func (c *Cluster) Await(nodes ...*Node) {
	for _, n := range nodes {
		asking := c.Client(n)
		require.EventuallyWithT(c.t, func(t *assert.CollectT) {
			status, err := asking.ClusterStatus(c.t.Context())
			require.NoError(t, err)
			require.Len(t, status.Nodes, len(nodes))
			for _, node := range status.Nodes {
				require.True(t, node.State == "serving" && (node.Role == "router" || node.Leads > 0), "%+v", node)
			}
		}, waitTimeout, 20*time.Millisecond)
	}
}

// Nodes returns all that have been started.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// Client returns a client of one node.
func (c *Cluster) Client(n *Node) *client.Client { return c.Dial(n.GRPCAddr(), client.Options{}) }

// Dial is client.Dial with the cluster's key and TLS, unless o has its own.
func (c *Cluster) Dial(addr string, o client.Options) *client.Client {
	if o.Key == "" {
		o.Key = c.Key
	}
	if c.Options != nil && o.TLS == nil {
		nodes := server.Options{Cluster: &server.Cluster{}}
		c.Options(&nodes)
		o.TLS = nodes.Cluster.TLS
	}
	dialled, err := client.Dial(addr, o)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = dialled.Close() }) // cannot fail
	return dialled
}
