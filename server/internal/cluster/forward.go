package cluster

import (
	"context"
	"slices"
	"sync"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/rpc/route"
)

// clients carries the calls on a whole tenant, and the catalogue's, to other nodes. Each has a connection
// of its own, so a backup does not stand in the way of reads and pings.
type clients struct {
	mu     sync.Mutex
	byID   map[string]*client.Client
	closed bool
}

// OnLeader runs fn with a client of the node that leads a tenant's log, or with nil if that is this one.
func (n *Node) OnLeader(ctx context.Context, tenantName string, fn func(context.Context, *client.Client) error) error {
	l, err := n.LogLeader(tenantName)
	if err != nil {
		return err
	}
	if l.Local() {
		return fn(ctx, nil)
	}
	c, err := n.clients.of(l.Member(), client.Options{Key: n.credential(l.Member()), TLS: n.TLS})
	if err != nil {
		return err
	}
	return l.While(ctx, func(ctx context.Context) error { return fn(ctx, c) })
}

func (c *clients) of(m route.Member, o client.Options) (*client.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, route.ErrNoNode
	}
	if known := c.byID[m.ID]; known != nil {
		return known, nil
	}
	dialled, err := client.Dial(m.Addr, o)
	if err != nil {
		return nil, err
	}
	if c.byID == nil {
		c.byID = map[string]*client.Client{}
	}
	c.byID[m.ID] = dialled
	return dialled, nil
}

// keep closes the clients of nodes that are not among members.
func (c *clients) keep(members []route.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, known := range c.byID {
		if !slices.ContainsFunc(members, func(m route.Member) bool { return m.ID == id }) {
			_ = known.Close() // cannot fail
			delete(c.byID, id)
		}
	}
}

func (c *clients) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.keep(nil)
}
