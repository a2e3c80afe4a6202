package system

import (
	"context"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Endpoint is a System that is one way to a cluster's data. Its processes are taograph's alone, since
// all endpoints share the MySQL.
type Endpoint struct {
	*Taograph
	servers func() []*process
	close   func() error
}

// Connect returns a new client of the router, or one that asks it only where the shards are. It ends with the nodes.
func (c *Cluster) Connect(direct bool) (*Endpoint, error) {
	dialled, err := c.dial(c.router, client.Options{Direct: direct})
	if err != nil {
		return nil, err
	}
	servers := func() []*process { return append([]*process{c.router}, c.nodes...) }
	return &Endpoint{&Taograph{database: c.database, client: dialled}, servers, dialled.Close}, nil
}

// Alone starts a server on the same database that is no node, and applies the schema.
func (c *Cluster) Alone(ctx context.Context, binary string) (*Endpoint, error) {
	t := &Taograph{database: c.database, sharesDatabase: true, binary: binary}
	if err := t.start(ctx, DefaultCache); err != nil {
		return nil, err
	}
	if _, err := t.client.SchemaApply(ctx, schema); err != nil {
		_ = t.Close() // cannot fail
		return nil, err
	}
	return &Endpoint{t, func() []*process { return []*process{t.process} }, t.Close}, nil
}

// WaitIdle implements [System]. It has nothing to wait for, as MySQL's work is not counted.
func (*Endpoint) WaitIdle(context.Context) error { return nil }

// Counters implements [System].
func (e *Endpoint) Counters(ctx context.Context) (sum Counters, err error) {
	for _, p := range e.servers() {
		cache, err := p.metrics(ctx, "")
		if err != nil {
			return sum, err
		}
		sum = sum.Plus(Counters{Hits: cache.Hits, Misses: cache.Misses})
	}
	sum.Statements, err = e.Statements(ctx)
	return sum, err
}

// Processes implements [System].
func (e *Endpoint) Processes() (group proc.Group) {
	for _, p := range e.servers() {
		group = append(group, p.cmd.Process.Pid)
	}
	return group
}

// Close implements [System].
func (e *Endpoint) Close() error { return e.close() }

// Pinned has one cache node answer everything itself, as it answers a router. Its reads carry no token.
type Pinned struct{ api tao.API }

// Pin returns a Pinned that ends with the nodes.
func (c *Cluster) Pin(node int) (Pinned, error) {
	conn, err := link.Dial(c.nodes[node].grpc, "", nil)
	if err != nil {
		return Pinned{}, err
	}
	s := stream.NewClient(conn.OpenStream)
	c.closers = append(c.closers, s.Close, conn.Close)
	return Pinned{calls.NewAPI(asRouter{s})}, nil
}

// Do is that of [System].
func (p Pinned) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	return do(ctx, p.api, ops, answers)
}

type asRouter struct{ op.Runner }

func (a asRouter) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	r.Routed = true
	return a.Runner.Run(ctx, r, results)
}
