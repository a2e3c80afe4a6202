// Package cluster makes a server a node: it holds a lease in Redis, keeps a route.Router on the other
// holders, and answers what they ask.
package cluster

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tao/service"
)

const (
	// adriftAfter is how long a node may go without reading the Meta table and still lead.
	adriftAfter = 2500 * time.Millisecond
	// credentialPrefix tells a node's credential from a key.
	credentialPrefix = "tgn_"
)

// Options describe a node.
type Options struct {
	Redis string
	// Self has the Addr and, for a cache node, the Cluster and the Followers.
	Self  route.Member
	Lease time.Duration
	// ZoneFile, unless empty, holds the Zone of Self, which may change.
	ZoneFile string
	// TLS, unless nil, is how the other nodes are reached.
	TLS *tls.Config
	Log *slog.Logger
	// Local runs the requests that fall to this node.
	Local op.Runner
	// Further is set outside the primary region, whose nodes are not this one's peers.
	Further bool
}

// Node is this process in a cluster.
type Node struct {
	*route.Router
	Options
	service    *service.Service
	membership membership
	clients    clients

	beating  sync.Mutex // held for a beat, and guards membership
	mu       sync.Mutex
	own      lease
	leases   []lease
	redisErr error // of the last beat

	cancel context.CancelFunc
	work   sync.WaitGroup
}

// New returns a node that has not joined yet.
func New(ctx context.Context, service *service.Service, o Options) (*Node, error) {
	var err error
	if o.Self.Zone, err = o.zone(); err != nil {
		return nil, err
	}
	redis, err := dialRedis(o.Redis, o.Lease/2)
	if err != nil {
		return nil, err
	}
	shared, err := service.Registry().NodeSecret(ctx)
	if err != nil {
		_ = redis.Close() // it has no connection yet
		return nil, err
	}
	o.Self.ID = rand.Text()
	n := &Node{Options: o, service: service, own: lease{Member: o.Self, Started: time.Now().UTC()}, cancel: func() {}}
	// The key follows from the secret, so stores can share a Redis.
	n.membership = membership{redis: redis, secret: secret(shared), length: o.Lease, log: o.Log, seen: map[string]*observedLease{}}
	n.membership.key = "taograph:" + n.membership.secret.sign("store", strconv.FormatBool(o.Further))[:16] + ":nodes"
	routing := route.Options{
		Log: o.Log, Dial: func(m route.Member) (*link.Conn, error) { return link.Dial(m.Addr, n.credential(m), o.TLS) },
	}
	routing.ReadYourWrites = !o.Further // where the cache nodes see to it, and give it up when cut off
	if o.Self.Cluster != "" {
		routing.Self, routing.Local = o.Self, o.Local
	}
	n.Router = route.New(routing)
	return n, nil
}

// IsCache reports whether this is a cache node.
func (n *Node) IsCache() bool { return n.Self.Cluster != "" }

// credential is what a node shows to m. It is good for that node alone, and only until it restarts.
func (n *Node) credential(m route.Member) string {
	return credentialPrefix + n.membership.secret.sign("pass", m.ID)
}

var errStaleCredential = fault.Unavailable.Errorf("the node has restarted, or belongs to another store: try again")

// Admits reports whether a secret is the credential of another node. One that looks like a credential and is not
// this node's is an error.
func (n *Node) Admits(presented string) (bool, error) {
	if !strings.HasPrefix(presented, credentialPrefix) {
		return false, nil
	}
	if !hmac.Equal([]byte(presented), []byte(n.credential(n.Self))) {
		return false, errStaleCredential
	}
	return true, nil
}

// Join takes a lease, and keeps it until Close. Without Redis the node carries on, and keeps trying.
func (n *Node) Join() {
	n.service.Join(n.Router)
	ctx, cancel := context.WithCancel(context.Background())
	n.cancel = cancel
	n.work.Go(func() { every(ctx, route.Beat(n.Lease), n.beat) })
	if n.IsCache() {
		n.work.Go(func() { every(ctx, samplePause, n.service.SampleCache) })
	}
}

// samplePause is the time between two comparisons of a few cached entries with the database.
const samplePause = 10 * time.Second

func every(ctx context.Context, pause time.Duration, fn func(context.Context)) {
	tick := time.NewTicker(pause)
	defer tick.Stop()
	for ctx.Err() == nil {
		fn(ctx)
		select {
		case <-tick.C:
		case <-ctx.Done():
		}
	}
}

func (n *Node) beat(ctx context.Context) {
	n.beating.Lock()
	defer n.beating.Unlock()
	registry := n.service.Registry()
	zone, unreadable := n.zone()
	n.mu.Lock()
	if unreadable == nil {
		n.own.Zone = zone
	}
	n.own.Beat++
	n.own.Adrift = registry.Age() > adriftAfter
	own := n.own
	n.mu.Unlock()

	brief, cancel := context.WithTimeout(ctx, n.Lease/2)
	defer cancel()
	leases, err := n.membership.beat(brief, own)
	n.mu.Lock()
	if err == nil {
		n.leases = leases
	}
	was := n.redisErr
	n.redisErr = err
	leases = n.leases
	n.mu.Unlock()
	if err != nil && was == nil && ctx.Err() == nil {
		n.Log.Warn("Redis does not answer, so the nodes stay as they last were", "error", err)
	} else if err == nil && was != nil {
		n.Log.Info("Redis answers again")
	}

	plan := route.Plan{Routes: registry.Routes(), LeaseMillis: n.Lease.Milliseconds()}
	caches := 0
	for _, l := range leases {
		plan.Members = append(plan.Members, l.Member)
		if l.Cluster != "" && !l.Draining {
			caches++
		}
	}
	n.Follow(plan)
	n.clients.keep(plan.Members)
	registry.SetNodeCount(caches)
}

// Drain gives up this node's shards, and returns once the others have had the time to notice.
func (n *Node) Drain() {
	n.mu.Lock()
	n.own.Draining = true
	n.mu.Unlock()
	n.beat(context.Background())
	time.Sleep(4 * route.Beat(n.Lease))
}

// Close leaves the cluster.
func (n *Node) Close() {
	n.cancel()
	n.work.Wait()
	n.service.Join(nil)
	n.service.Registry().SetNodeCount(1)
	n.Router.Close()
	n.clients.close()
	ctx, cancel := context.WithTimeout(context.Background(), n.Lease/2)
	defer cancel()
	if n.own.Beat > 0 {
		n.membership.redis.HDel(ctx, n.membership.key, n.own.ID) // or another node will
	}
	_ = n.membership.redis.Close() // fails only when closed already
}
