package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/tenant"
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
	o := cluster.Options{Redis: c.Redis, Lease: cmp.Or(c.Lease, 2*time.Second), Log: s.log, Local: s.local, Further: s.core.Registry().Replica()}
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
	if o.Self.Zone, o.ZoneFile = c.Zone, c.ZoneFile; c.Zone != "" && c.ZoneFile != "" {
		return nil, fault.Invalid.Errorf("the node has both a zone and a file for it: give one")
	}
	var err error
	if o.Self.Addr, err = advertised(cmp.Or(c.Advertise, s.GRPCAddr())); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	defer cancel()
	node, err := cluster.New(ctx, s.core, o)
	if err == nil && s.region != nil {
		s.region.Tell = node.Wrote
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

// peerService is private to this module's nodes and clients, and so is not in the .proto file.
func (s *Server) peerService() *grpc.ServiceDesc {
	return &grpc.ServiceDesc{ServiceName: wire.PeerService, Methods: []grpc.MethodDesc{{
		MethodName: wire.PeerCall,
		Handler: func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			ctx, err := s.letIn(ctx)
			if err != nil {
				return nil, wire.Status(err)
			}
			var request, reply pb.Frame
			if err := receive(&request); err != nil {
				return nil, err
			}
			conn := connOf(ctx)
			conn.Begin()
			defer conn.End()
			err = catch(s.log, reads, func() (err error) {
				reply.Packed, err = s.answerPeer(ctx, request.Packed)
				return err
			})
			return &reply, wire.Status(err)
		},
	}}}
}

func (s *Server) answerPeer(ctx context.Context, request []byte) ([]byte, error) {
	if len(request) < 2 || request[0] != peer.Format {
		return nil, fault.Invalid.Errorf("the request is damaged, or from another release")
	}
	switch kind := peer.Kind(request[1]); {
	case kind == peer.Ping:
		return nil, nil
	case kind == peer.Plan:
		return json.Marshal(s.planFor(ownTenant(ctx)))
	case kind == peer.Wrote && callerOf(ctx).IsNode() && s.region != nil:
		return nil, s.region.Wrote(request[2:])
	case callerOf(ctx).IsNode(), callerOf(ctx).IsRegion() && (kind == peer.Behind || kind == peer.Heads):
		return s.core.Answer(ctx, kind, request[2:])
	}
	return nil, fault.Forbidden.Refuse(fault.ByRole, 0, "only a node of the cluster may ask that")
}

// planFor tells a tenant nothing of the others.
func (s *Server) planFor(own string) (plan route.Plan) {
	if s.node != nil {
		plan = s.node.Plan()
	}
	if routes := plan.Routes[own]; own != "" {
		plan.Routes = map[string]map[string]string{own: routes}
	}
	return plan
}

var clusterStatus = task{name: "cluster_status", role: tenant.Operator, global: true}

var clusterStatusCall = define(clusterStatus, "Describe the nodes of the cluster, and where each tenant is served",
	func(*pb.ClusterStatusRequest, *fields) struct{} { return struct{}{} },
	func(ctx context.Context, s *Server, _ struct{}) (status client.ClusterStatus, err error) {
		err = s.handler.admin(ctx, clusterStatus, func(ctx context.Context) error {
			if s.node != nil {
				status = s.node.Status(ctx)
			}
			if s.region == nil {
				return nil
			}
			if text, problem := s.standing(); problem {
				status.Problems = append(status.Problems, "this region is "+text)
			}
			return nil
		})
		return status, err
	},
	func(s client.ClusterStatus) *pb.ClusterStatusResponse {
		return &pb.ClusterStatusResponse{
			Self: s.Self, Shards: int64(s.Shards), Problems: wire.Each(s.Problems, wire.Text),
			Nodes: wire.Each(s.Nodes, func(n client.Node) *pb.Node {
				return &pb.Node{
					Addr: n.Addr, Role: n.Role, Cluster: n.Cluster, Zone: n.Zone, State: n.State, Started: timestamppb.New(n.Started), Leads: int64(n.Leads), Follows: int64(n.Follows),
					Reads: n.Reads, Writes: n.Writes, Hits: n.Hits, Misses: n.Misses, Queries: n.Queries, CacheBytes: n.CacheBytes, LogLagSeconds: n.LogLagSeconds,
				}
			}),
			Tenants: wire.Each(s.Tenants, func(t client.PlacedTenant) *pb.PlacedTenant {
				return &pb.PlacedTenant{Name: t.Name, Leader: t.Leader, Routes: t.Routes}
			}),
		}
	})
