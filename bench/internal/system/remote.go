package system

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// Remote is one tenant of a server that somebody else runs. Every call that it makes names that tenant.
type Remote struct {
	own     *Taograph // with a client, and no more
	tenant  string
	created bool
	log     *slog.Logger
}

// JoinRemote takes the named tenant if it is empty or, for "", creates one that Close deletes.
func JoinRemote(ctx context.Context, addr string, o client.Options, name string, log *slog.Logger) (System, error) {
	c, err := client.Dial(addr, o)
	if err != nil {
		return nil, err
	}
	r := &Remote{own: &Taograph{client: c}, tenant: name, log: log}
	if name == "" {
		err = r.create(ctx)
	} else {
		err = r.checkEmpty(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if _, err := c.SchemaApply(r.in(ctx), schema); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if !r.created {
		log.Warn("the run's data will stay in the tenant until it is deleted", "tenant", name)
	}
	return r, nil
}

func (r *Remote) in(ctx context.Context) context.Context { return tenant.With(ctx, r.tenant) }

func (r *Remote) create(ctx context.Context) error {
	r.tenant = "bench-" + strings.ToLower(rand.Text()[:12])
	r.log.Info("creating a tenant for the run", "tenant", r.tenant)
	_, err := r.own.client.TenantCreate(ctx, tenant.Spec{Name: r.tenant})
	r.created = err == nil
	if errors.Is(err, tao.ErrForbidden) {
		return fmt.Errorf("%w (give an operator's key, or name an empty tenant with --tenant)", err)
	}
	return err
}

// checkEmpty looks at the schema, since nothing can be stored without a type, and Stats would miss what is hidden.
func (r *Remote) checkEmpty(ctx context.Context) error {
	s, err := r.own.client.SchemaGet(r.in(ctx))
	if types := len(s.Vertices) + len(s.Edges); types > 0 {
		return fmt.Errorf("the tenant %s is in use, with %d types declared: name a new one, or leave out --tenant", r.tenant, types)
	}
	return err
}

// Load implements [System].
func (r *Remote) Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error {
	return r.own.Load(r.in(ctx), vertices, edges)
}

// Do implements [System].
func (r *Remote) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	return r.own.Do(r.in(ctx), ops, answers)
}

// Audit implements [System].
func (r *Remote) Audit(ctx context.Context, edges int64) error { return r.own.Audit(r.in(ctx), edges) }

// WaitIdle implements [System]. It cannot see the database.
func (*Remote) WaitIdle(context.Context) error { return nil }

// Counters implements [System], without the statements.
func (r *Remote) Counters(ctx context.Context) (Counters, error) {
	u, err := r.own.client.Usage(r.in(ctx))
	return Counters{Hits: u.Hits, Misses: u.Misses}, err
}

// Processes implements [System]. None is the harness's to measure or suspend.
func (*Remote) Processes() proc.Group { return nil }

// Close implements [System].
func (r *Remote) Close() error {
	defer r.own.client.Close()
	if !r.created {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := r.own.client.TenantDelete(ctx, r.tenant); err != nil {
		r.log.Error("the run's tenant is left behind: remove it with taograph tenant delete", "tenant", r.tenant)
		return err
	}
	return nil
}
