package system

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
)

// Cluster is a router and some cache nodes, with the default lease, on a MySQL and a Redis of their own.
// A cache node is named by its index.
type Cluster struct {
	*database

	binary string
	redis  *localdb.Server

	router    *process
	nodes     []*process
	followers int
	control   *client.Client // of the router
	closers   []func()       // of the clients
}

// StartCluster starts the MySQL and the Redis, but no node.
func StartCluster(ctx context.Context) (*Cluster, error) {
	d, err := startDatabase(ctx, 0)
	if err != nil {
		return nil, err
	}
	d.admin.SetMaxOpenConns(1) // which PeakConnections takes off
	c := &Cluster{database: d}
	if c.redis, err = localdb.Start(ctx, localdb.Redis, "--save", "", "--appendonly", "no"); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return c, nil
}

// Form ends all nodes and their clients, and starts a router and so many cache nodes that each holds
// every shard.
func (c *Cluster) Form(ctx context.Context, binary string, followers int) (err error) {
	c.stopNodes()
	leases := redis.NewClient(&redis.Options{Addr: c.redis.Addr})
	if err := errors.Join(leases.FlushAll(ctx).Err(), leases.Close()); err != nil {
		return err
	}
	c.binary, c.followers, c.nodes = binary, followers, make([]*process, 1+followers)
	if c.router, err = c.serve(ctx, anyPort, "--role", "router"); err != nil {
		return err
	}
	if c.control, err = c.dial(c.router, client.Options{}); err != nil {
		return err
	}
	return c.Restart(ctx, c.All()...)
}

// serve logs no slow calls, of which every fault causes many.
func (c *Cluster) serve(ctx context.Context, addr string, flags ...string) (*process, error) {
	return serve(ctx, c.binary, c.URL, addr, DefaultCache, append(flags, "--redis", c.redis.URL, "--slow-call", "0")...)
}

func (c *Cluster) dial(p *process, o client.Options) (*client.Client, error) {
	dialled, err := client.Dial(p.grpc, o)
	if err == nil {
		c.closers = append(c.closers, func() { _ = dialled.Close() }) // cannot fail
	}
	return dialled, err
}

// All returns every cache node.
func (c *Cluster) All() (nodes []int) {
	for i := range c.nodes {
		nodes = append(nodes, i)
	}
	return nodes
}

// Kill ends a cache node with SIGKILL.
func (c *Cluster) Kill(node int) error { return c.nodes[node].cmd.Process.Kill() }

// Freeze stops a cache node with SIGSTOP, so that its connections stay open and silent.
func (c *Cluster) Freeze(node int) error { return proc.Group{c.nodes[node].cmd.Process.Pid}.Suspend() }

// Restart kills these cache nodes, and then starts them together at the addresses that they had. It
// returns once every node uses them.
func (c *Cluster) Restart(ctx context.Context, nodes ...int) error {
	addrs := slices.Repeat([]string{anyPort}, len(c.nodes))
	for _, i := range nodes {
		if p := c.nodes[i]; p != nil {
			p.kill()
			addrs[i], c.nodes[i] = p.grpc, nil
		}
	}
	var starting errgroup.Group
	for _, i := range nodes {
		starting.Go(func() (err error) {
			c.nodes[i], err = c.serve(ctx, addrs[i], "--role", "cache", "--followers", strconv.Itoa(c.followers))
			return err
		})
	}
	err := starting.Wait()
	for _, p := range append([]*process{c.router}, c.nodes...) {
		if err == nil {
			err = c.await(ctx, p)
		}
	}
	return err
}

// await returns once p gives every cache node its shards.
func (c *Cluster) await(ctx context.Context, p *process) error {
	asking, err := client.Dial(p.grpc, client.Options{})
	if err != nil {
		return err
	}
	defer asking.Close()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		status, err := asking.ClusterStatus(ctx)
		leaders := slices.DeleteFunc(status.Nodes, func(n tao.Node) bool { return n.Leads == 0 })
		switch {
		case err != nil:
			return err
		case len(leaders) == len(c.nodes) && len(status.Problems) == 0:
			return nil
		case time.Since(began) > time.Minute:
			return fmt.Errorf("after a minute %s uses %d of %d cache nodes, and reports %q",
				p.grpc, len(leaders), len(c.nodes), status.Problems)
		}
	}
}

// LogLeader returns the cache node that takes the writes.
func (c *Cluster) LogLeader(ctx context.Context) (int, error) {
	status, err := c.control.ClusterStatus(ctx)
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(c.nodes, func(p *process) bool { return p.grpc == status.Tenants[0].Leader }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the log's leader is %q, which is none of the cache nodes", status.Tenants[0].Leader)
}

// SetCap sets the limit on queries at once, or with 0 its default, and returns it.
func (c *Cluster) SetCap(ctx context.Context, queries int64) (int64, error) {
	limits, err := c.control.LimitsSet(ctx, tenant.LimitsChange{Queries: &queries})
	return limits.Queries, err
}

// PeakConnections returns the most that the nodes had open at once while during ran. MySQL keeps that
// mark itself, so no peak falls between two samples.
func (c *Cluster) PeakConnections(ctx context.Context, during func() error) (int64, error) {
	c.asked.Add(2)
	if _, err := c.admin.ExecContext(ctx, "FLUSH STATUS"); err != nil {
		return 0, err
	}
	if err := during(); err != nil {
		return 0, err
	}
	peak, err := c.status(ctx, "Max_used_connections")
	return peak - 1, err
}

// CheckCaches compares every node's cache with the database.
func (c *Cluster) CheckCaches(ctx context.Context) error {
	report, err := c.control.CheckCaches(ctx)
	if err == nil && len(report.Problems) > 0 {
		err = fmt.Errorf("a cache differs from the database: %s", report.Problems[0])
	}
	return err
}

func (c *Cluster) stopNodes() {
	for _, closer := range c.closers {
		closer()
	}
	for _, p := range append(c.nodes, c.router) {
		if p != nil {
			p.kill()
		}
	}
	c.closers, c.nodes, c.router = nil, nil, nil
}

// Close stops the processes and removes their files.
func (c *Cluster) Close() error {
	c.stopNodes()
	return errors.Join(c.redis.Stop(), c.close())
}
