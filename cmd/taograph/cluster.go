package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// nodeFlags are those of serve that make it a node.
type nodeFlags struct {
	Redis     string        `nonempty:"" placeholder:"URL" help:"Join the cluster whose nodes meet in this Redis: redis://host:port, or rediss:// for TLS."`
	Role      string        `placeholder:"ROLE" help:"With --redis: cache, which it is unless told, or router, which holds no shard."`
	Cluster   string        `default:"main" placeholder:"NAME" help:"The cluster of a cache node, for taograph cluster route."`
	Followers int           `default:"2" help:"How many nodes follow each shard."`
	Zone      string        `nonempty:"" placeholder:"NAME" help:"The node's zone or rack. A shard's followers are kept out of its leader's."`
	ZoneFile  string        `nonempty:"" placeholder:"FILE" help:"Take --zone from this file, and follow its changes."`
	Advertise string        `nonempty:"" placeholder:"ADDR" help:"The host:port at which other nodes reach --grpc, if it is not that."`
	Lease     time.Duration `default:"2s" help:"How long a node may be silent before it is given up."`
}

// cluster returns nil for a server on its own.
func (f nodeFlags) cluster(store string, encryption *tls.Config) (*server.Cluster, error) {
	switch {
	case f.Role != "" && f.Role != "router" && f.Role != "cache":
		return nil, fmt.Errorf("--role is router or cache, not %q", f.Role)
	case f.Redis == "" && f.Role != "":
		return nil, errors.New("--role is for a node of a cluster: give --redis too, or leave it out for a server on its own")
	case f.Redis == "" && f.Zone+f.ZoneFile != "":
		return nil, errors.New("a zone is for a node of a cluster: give --redis too, or leave it out for a server on its own")
	case f.Redis == "":
		return nil, nil
	case isFolder(store):
		return nil, errors.New("the nodes of a cluster share a MySQL database, and a folder is for one process: " +
			"give --store mysql://..., or try taograph demo --nodes 3")
	case f.Followers < 0:
		return nil, errors.New("--followers must be 0 or more")
	}
	return &server.Cluster{
		Redis: f.Redis, Router: f.Role == "router", Name: f.Cluster,
		Followers: cmp.Or(f.Followers, -1), Advertise: f.Advertise, Lease: f.Lease, TLS: encryption,
		Zone: f.Zone, ZoneFile: f.ZoneFile,
	}, nil
}

type clusterCmd struct {
	Status clusterStatusCmd `cmd:"" help:"Print the nodes and the routing table. Exits 1 if something is wrong."`
	Route  clusterRouteCmd  `cmd:"" help:"Have a cluster serve --tenant, or one of its edge types."`
}

type clusterStatusCmd struct{}

func (clusterStatusCmd) Run(ctx context.Context, a *app) error {
	if a.Store != "" {
		return errors.New("only a node knows its cluster: give --server in place of --store")
	}
	s, err := ask(ctx, a, func(s store, ctx context.Context) (tao.ClusterStatus, error) {
		return s.(*client.Client).ClusterStatus(ctx)
	})
	if err != nil {
		return err
	}
	if err := a.print(s, func() { a.printCluster(s) }); err != nil || len(s.Problems) == 0 {
		return err
	}
	return fmt.Errorf("the cluster has %s, such as: %s", count(int64(len(s.Problems)), "problem"), s.Problems[0])
}

func (a *app) printCluster(s tao.ClusterStatus) {
	if s.Self == "" {
		a.row("the server is on its own: start it with --redis to make it a node")
	}
	for _, n := range s.Nodes {
		cells := []string{n.Addr, n.Role, n.State, "up=" + time.Since(n.Started).Truncate(time.Second).String()}
		if n.Zone != "" {
			cells = append(cells, "zone="+n.Zone)
		}
		if n.Role == "cache" {
			cells = append(cells, "cluster="+n.Cluster, "leads="+strconv.Itoa(n.Leads),
				"follows="+strconv.Itoa(n.Follows), "cache="+showSize(n.CacheBytes),
				"reads="+showCount(n.Reads), "writes="+showCount(n.Writes),
				"lag="+time.Duration(n.LogLagSeconds*float64(time.Second)).Round(time.Millisecond).String())
		}
		a.row(cells...)
	}
	for _, t := range s.Tenants {
		a.row(append([]string{"tenant", t.Name, "leader=" + cmp.Or(t.Leader, "none")}, routeCells(t.Routes)...)...)
	}
	for _, problem := range s.Problems {
		a.row("problem", problem)
	}
}

func routeCells(routes map[string]string) (cells []string) {
	for _, edgeType := range slices.Sorted(maps.Keys(routes)) {
		cells = append(cells, showID(cmp.Or(edgeType, "*"))+"->"+routes[edgeType])
	}
	return cells
}

type clusterRouteCmd struct {
	Cluster string `arg:"" optional:"" help:"The --cluster of the cache nodes that are to serve it."`
	Type    string `nonempty:"" help:"An edge type, or an inverse; without it, the tenant's objects, writes and other types."`
	Remove  bool   `help:"Remove the route instead."`
}

func (c *clusterRouteCmd) Run(ctx context.Context, a *app) error {
	if (c.Cluster == "") != c.Remove {
		return errors.New("give either the name of a cluster or --remove")
	}
	route := tenant.Route{Name: a.Tenant, Type: c.Type, Cluster: c.Cluster}
	info, err := ask(ctx, a, func(s store, ctx context.Context) (tenant.Info, error) { return s.TenantRoute(ctx, route) })
	if err != nil {
		return err
	}
	return a.print(info, func() { a.row(append([]string{info.Name}, routeCells(info.Routes)...)...) })
}
