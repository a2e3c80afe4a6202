package dispatch

import (
	"context"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// place does a call's work where its Placement says.
func (d *Dispatcher) place(ctx context.Context, c *calls.Call, work Work) error {
	if c.Duration == calls.Waiting {
		work = d.untilStop(work)
	}
	tenantName := tenant.From(ctx)
	fromNode := callerOf(ctx).IsNode() // which has placed it already, and sees to the caches
	var err error
	var catchUp func(ctx context.Context, tenantName string)
	switch {
	case c.Placement == calls.Global:
		err = d.metaLock.run(ctx, OwnTenant(ctx), func() error { return work(ctx, d.Store) })
		if d.Node != nil {
			catchUp, tenantName = d.Node.CatchUp, ""
		}
	case !fromNode && d.forPrimary(c):
		err = d.Region.OnPrimary(ctx, func(ctx context.Context, primary *client.Client) error { return work(ctx, primary) })
		catchUp = d.Region.MarkTenant
	case d.Node == nil:
		err = work(ctx, d.Store)
		catchUp = d.catchUp
	case fromNode || c.Placement == calls.OnAnyNode:
		err = work(ctx, d.Store)
	default:
		err = d.Node.OnLeader(ctx, tenantName, func(ctx context.Context, leader *client.Client) error {
			if leader == nil {
				return work(ctx, clustered{d.Store, d.Node})
			}
			return work(ctx, clustered{leader, d.Node})
		})
		catchUp = d.Node.CatchUp
	}
	// These calls give no token to read after, so the caches must show what they did before they return.
	if err == nil && catchUp != nil && (c.Writes() || c.Duration == calls.Waiting) {
		catchUp(ctx, tenantName)
	}
	return err
}

// forPrimary reports whether a call is passed on to the primary region. Most are while that answers, since
// they take no token, and must show what was written before them.
func (d *Dispatcher) forPrimary(c *calls.Call) bool {
	if d.Region == nil || c.Placement == calls.OnLocalLeader {
		return false
	}
	return c.Writes() || c.Placement == calls.OnAnyNode || d.Region.Up()
}

// ErrStopping is what a call gets that a stop has ended.
var ErrStopping = fault.Unavailable.Errorf("the server is stopping")

// untilStop is for work that may go on for ever. A stop ends it at once.
func (d *Dispatcher) untilStop(work Work) Work {
	return func(ctx context.Context, s calls.Store) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go func() {
			select {
			case <-d.Stopping:
				cancel(ErrStopping)
			case <-ctx.Done():
			}
		}()
		err := work(ctx, s)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
}

// catchUpTimeout keeps a database that has just failed from holding up the reply to a write.
const catchUpTimeout = 2 * time.Second

// catchUp is for a server on its own. Its cache lacks a commit that it has made if another
// server committed just before.
func (d *Dispatcher) catchUp(ctx context.Context, tenantName string) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	_, _ = d.Service.Answer(ctx, peer.CatchUp, enc.AppendString(nil, tenantName)) // or the next poll will
}

// clustered is a store whose calls about caches cover every node's.
type clustered struct {
	calls.Store
	node *cluster.Node
}

func (c clustered) CheckCaches(ctx context.Context) (tao.CacheReport, error) {
	if _, err := c.SchemaGet(ctx); err != nil { // which holds the call to its tenant's quotas, if there is such a tenant
		return tao.CacheReport{}, err
	}
	return c.node.CheckCaches(ctx, tenant.From(ctx))
}

func (c clustered) Usage(ctx context.Context) (tenant.Usage, error) {
	u, err := c.Store.Usage(ctx)
	if err == nil {
		f := c.node.Figures(ctx, tenant.From(ctx))
		u.Reads, u.Writes, u.Refused = int64(f.Reads), int64(f.Writes), int64(f.Refused)
		u.Hits, u.Misses, u.CacheBytes = int64(f.Hits), int64(f.Misses), int64(f.CacheBytes)
	}
	return u, err
}
