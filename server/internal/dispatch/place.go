package server

import (
	"context"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// store is where the calls on a whole tenant run: here, or on the node that leads its log.
type store interface {
	tao.Admin
	Catalog() catalog.API
}

type storeKey struct{}

// storeOf returns the store of a call that metered.admin has let in.
func storeOf(ctx context.Context) store { return ctx.Value(storeKey{}).(store) }

// settles reports whether a task may change what caches hold. None gives a token to read after.
func (t task) settles() bool { return t.effect == writes || t.name == jobWait.name }

// place runs a task where it belongs.
func (s *Server) place(ctx context.Context, t task, run func(context.Context) error) error {
	on := func(ctx context.Context, where store) error { return run(context.WithValue(ctx, storeKey{}, where)) }
	if s.forPrimary(ctx, t) {
		return s.onPrimary(ctx, t, on)
	}
	if s.node == nil {
		err := on(ctx, s.db)
		if err == nil && !t.global && t.settles() {
			s.catchUp(ctx)
		}
		return err
	}
	// A watch reads the log from here, so that no change of leader breaks it.
	if t.global || t.name == "watch" || callerOf(ctx).IsNode() {
		err := on(ctx, s.db)
		if err == nil && t.global && t.effect == writes {
			s.node.Settle(ctx, "")
		}
		return err
	}
	return s.node.OnLeader(ctx, tenant.From(ctx), func(ctx context.Context, leader *client.Client) error {
		where := clustered{s.db, s.node}
		if leader != nil {
			where.store = leader
		}
		err := on(ctx, where)
		if err == nil && t.settles() {
			s.node.Settle(ctx, tenant.From(ctx))
		}
		return err
	})
}

// catchUpTimeout keeps a database that has just failed from holding up the reply to a write.
const catchUpTimeout = 2 * time.Second

// catchUp is Node.Settle for a server on its own. Its cache lacks a commit that it has made if another
// server committed just before.
func (s *Server) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	_, _ = s.core.Answer(ctx, peer.Settle, enc.AppendString(nil, tenant.From(ctx))) // or the next poll will
}

// clustered is a store whose calls about caches cover every node's.
type clustered struct {
	store
	node *cluster.Node
}

func (c clustered) CheckCaches(ctx context.Context) (tao.CacheReport, error) {
	if _, err := c.SchemaGet(ctx); err != nil { // which holds the call to its tenant's quotas, if there is such a tenant
		return tao.CacheReport{}, err
	}
	return c.node.CheckCaches(ctx, tenant.From(ctx))
}

func (c clustered) Usage(ctx context.Context) (tenant.Usage, error) {
	u, err := c.store.Usage(ctx)
	if err == nil {
		f := c.node.Figures(ctx, tenant.From(ctx))
		u.Reads, u.Writes, u.Refused = int64(f.Reads), int64(f.Writes), int64(f.Refused)
		u.Hits, u.Misses, u.CacheBytes = int64(f.Hits), int64(f.Misses), int64(f.CacheBytes)
	}
	return u, err
}
