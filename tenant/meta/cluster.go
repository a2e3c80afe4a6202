package meta

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tenant"
)

// maxRoutes is for one tenant.
const maxRoutes = 1000

// NodeSecret returns what the nodes of a cluster on this store know each other by, making it if need be.
// Whoever can read it can read the data too.
func (r *Registry) NodeSecret(ctx context.Context) (secret string, err error) {
	secret = r.view.Load().NodeSecret
	if secret != "" {
		return secret, nil
	}
	err = r.update(ctx, []string{settingsKey}, func(e *edit) error {
		s, err := get[settings](e, settingsKey)
		secret = s.NodeSecret
		if err != nil || secret != "" {
			return err
		}
		secret = rand.Text() + rand.Text()
		s.Format = format
		s.NodeSecret = secret
		return put(e, settingsKey, s)
	})
	return secret, err
}

// Node returns the caller that another node is. It has judged its own caller.
func (r *Registry) Node() *Caller { return &Caller{registry: r, node: true} }

// IsNode reports whether c is another node.
func (c *Caller) IsNode() bool { return c != nil && c.node }

// Age returns how long ago the Meta table was last read.
func (r *Registry) Age() time.Duration { return r.clock.Since(*r.syncedAt.Load()) }

// Routes returns the routes of each tenant that has any. They must not be changed.
func (r *Registry) Routes() map[string]map[string]string { return r.view.Load().routes }

// CheckCluster refuses a name that no cluster can have.
func CheckCluster(name string) error {
	if !validName.MatchString(name) {
		return fault.Invalid.Errorf("the cluster name %s is not 1 to 32 lower-case letters, digits and hyphens, starting with a letter",
			fault.Quote(name))
	}
	return nil
}

// SetRoute adds, changes or removes a route.
func (r *Registry) SetRoute(ctx context.Context, route tenant.Route) (_ tenant.Info, err error) {
	if route.Type != "" {
		err = valid.Key("type", route.Type)
	}
	if route.Cluster != "" {
		err = cmp.Or(err, CheckCluster(route.Cluster))
	}
	if err != nil {
		return tenant.Info{}, err
	}
	return r.change(ctx, route.Name, func(rec *tenantRecord) error {
		routes := map[string]string{}
		maps.Copy(routes, rec.Routes)
		routes[route.Type] = route.Cluster
		if route.Cluster == "" {
			delete(routes, route.Type)
		}
		rec.Routes = routes
		if len(routes) > maxRoutes {
			return fault.Invalid.Errorf("the tenant %s has reached the limit of %d routes", route.Name, maxRoutes)
		}
		if len(routes) == 0 {
			rec.Routes = nil
		}
		return nil
	})
}

// MoveRoute gives the route of an edge type, if it has one, to another name. Without one, it removes the route.
func (r *Registry) MoveRoute(ctx context.Context, name, edgeType, newType string) error {
	if err := r.Refresh(ctx); err != nil || r.Routes()[name][edgeType] == "" {
		return err
	}
	_, err := r.change(ctx, name, func(rec *tenantRecord) error {
		rec.Routes = maps.Clone(rec.Routes)
		if cluster := rec.Routes[edgeType]; cluster != "" && newType != "" {
			rec.Routes[newType] = cluster
		}
		delete(rec.Routes, edgeType)
		if len(rec.Routes) == 0 {
			rec.Routes = nil
		}
		return nil
	})
	return err
}

// SetNodeCount divides the limit on queries among so many nodes, this one among them.
func (r *Registry) SetNodeCount(nodes int) {
	if n := int64(max(nodes, 1)); r.nodes.Swap(n) != n {
		r.tuneAll()
	}
}

// Refresh reads what other processes have changed in the Meta table, sooner than the next poll would.
func (r *Registry) Refresh(ctx context.Context) error { return r.refresh(ctx, 0) }
