package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/tenant/meta"
)

// Cluster makes a Server a node among all those that have the same store and the same Redis.
// docs/cluster.md explains it. Each node of one process needs a taograph.DB of its own.
type Cluster struct {
	// Redis is a redis:// or rediss:// URL.
	Redis string
	// Router makes it a node that holds no shard. Every node passes on what is another's to answer.
	Router bool
	// Name is the cluster of a cache node, for the routing table: "main" if empty.
	Name string
	// Followers is how many nodes follow each shard, if there are so many: 2 if zero, and none if negative.
	// The largest number of a cluster's nodes holds.
	Followers int
	// Zone names the nodes that may fail together. A shard's followers are outside its leader's zone, if any node is.
	Zone string
	// ZoneFile holds the zone instead. It may be empty at first, and is read again while the node runs.
	ZoneFile string
	// Advertise is the host:port at which other nodes reach this one's gRPC address. If empty, it is that
	// address, with the machine's name for a host that is left open.
	Advertise string
	// Lease is how long a node may be silent before it is given up: 2 seconds if zero.
	Lease time.Duration
	// TLS is how this node calls the others if Options.TLS is set: by the system's authorities if nil.
	TLS *tls.Config
}

const (
	leastLease  = 200 * time.Millisecond
	joinTimeout = time.Minute
)

func (s *Server) newNode(c Cluster) (*cluster.Node, error) {
	o := cluster.Options{
		Redis: c.Redis, Lease: cmp.Or(c.Lease, 2*time.Second),
		Log: s.dispatcher.Log, Local: s.dispatcher.Local, Further: s.dispatcher.Registry.Replica(),
	}
	if o.Lease < leastLease {
		return nil, fault.Invalid.Errorf("a lease of %v is too short: give at least %v", o.Lease, leastLease)
	}
	if s.tls != nil {
		o.TLS = cmp.Or(c.TLS, &tls.Config{})
	}
	if !c.Router {
		o.Self = route.Member{Cluster: cmp.Or(c.Name, route.MainCluster), Followers: max(0, cmp.Or(c.Followers, 2))}
		if err := meta.CheckCluster(o.Self.Cluster); err != nil {
			return nil, err
		}
	}
	o.Self.Zone, o.ZoneFile = c.Zone, c.ZoneFile
	if c.Zone != "" && c.ZoneFile != "" {
		return nil, fault.Invalid.Errorf("the node has both a zone and a file for it: give one")
	}
	var err error
	if o.Self.Addr, err = advertised(cmp.Or(c.Advertise, s.GRPCAddr())); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	defer cancel()
	node, err := cluster.New(ctx, s.dispatcher.Service, o)
	if err == nil && s.dispatcher.Region != nil {
		s.dispatcher.Region.Broadcast = node.Wrote
	}
	return node, err
}

func advertised(addr string) (string, error) {
	host, port, err := splitAddr("advertised", addr)
	if ip, _ := netip.ParseAddr(host); err == nil && (host == "" || ip.IsUnspecified()) {
		host, err = os.Hostname()
	}
	return net.JoinHostPort(host, port), err
}
