package dispatch

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
)

// recheck is how often a call that is under way is judged again, so that a revocation or a
// suspension ends it.
const recheck = 500 * time.Millisecond

type callerKey struct{}

// errUnguarded is a bug: a way in that did not go through Identify.
var errUnguarded = fault.Internal.Errorf("the call reached the store without being identified")

// Identify returns a context that carries whoever sent this Authorization header.
func (d *Dispatcher) Identify(ctx context.Context, authorization string) context.Context {
	user, secret := credentials(authorization)
	caller := d.Registry.Identify(ctx, secret)
	return WithUser(context.WithValue(ctx, callerKey{}, caller), user)
}

// Authenticate is Identify for the gRPC address, at which nodes and further regions call too. It turns away a
// caller without a valid key. What the key may do is judged once the tenant is known.
func (d *Dispatcher) Authenticate(ctx context.Context, authorization string) (context.Context, error) {
	_, secret := credentials(authorization)
	if region, err := d.Registry.Region(secret); err != nil || region != nil {
		return context.WithValue(ctx, callerKey{}, region), err
	}
	if d.Node != nil {
		if isNode, err := d.Node.Admits(secret); err != nil || isNode {
			return context.WithValue(ctx, callerKey{}, d.Registry.Node()), err
		}
	}
	ctx = d.Identify(ctx, authorization)
	if _, err := Key(ctx); err != nil {
		return nil, d.Metrics.Failed(err)
	}
	return ctx, nil
}

func credentials(authorization string) (user, secret string) {
	if scheme, rest, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return "", strings.TrimSpace(rest)
	}
	user, secret, _ = (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	return user, secret
}

// WithUser names the user for the catalogue's audit trail. A caller can claim any name, so that comes
// after the key, where it cannot pass for one.
func WithUser(ctx context.Context, claimed string) context.Context {
	key, err := Key(ctx)
	if err != nil || key.ID == "" {
		return catalog.As(ctx, claimed)
	}
	user := "key " + key.ID
	if key.Name != "" {
		user += " (" + key.Name + ")"
	}
	if claimed != "" && claimed != unnamed {
		user += " as " + claimed
	}
	return catalog.As(ctx, user)
}

// unnamed is what the Go client claims for a caller who gave no name.
var unnamed = catalog.User(context.Background())

// roleFor returns the least role for all the calls of a request. The importer's objects say what it may skip,
// so they take the role that it needs for the schema. An application may record its cut-over, but not take that back.
func roleFor(r *op.Request) tenant.Role {
	role := tenant.Read
	if r.Atomic {
		role = tenant.Write
	}
	for i := range r.Calls {
		c := &r.Calls[i]
		if !c.Kind.Writes() || c.Kind.IsQuery() { // which is judged as it runs: see limitQueries
			continue
		}
		role = tenant.Write
		switch c.Kind.Scope {
		case op.NewEdge, op.Marks:
		case op.OneEdge:
			if c.Type == valid.CutOverType {
				return tenant.Admin
			}
		default:
			if valid.ImportID(c.ID) || c.Type == valid.CutOverType {
				return tenant.Admin
			}
		}
	}
	return role
}

// limitQueries holds the queries of a request to the caller's role. Only one that runs knows whether it writes or declares a
// type, and that may be on a server to which this one is the caller.
func limitQueries(ctx context.Context, r *op.Request) error {
	if !slices.ContainsFunc(r.Calls, func(c op.Call) bool { return c.Kind.Scope == op.AnyRows }) {
		return nil
	}
	key, err := Key(ctx)
	if err == nil && key.Role != tenant.Operator {
		r.Role = key.Role
	}
	return err
}

func callerOf(ctx context.Context) *meta.Caller {
	caller, _ := ctx.Value(callerKey{}).(*meta.Caller)
	return caller
}

// Key returns the caller's key, if that is valid.
func Key(ctx context.Context) (*tenant.Key, error) {
	if caller := callerOf(ctx); caller != nil {
		return caller.Key()
	}
	return nil, errUnguarded
}

// OwnTenant returns the tenant of the caller's key, or "" if it has none.
func OwnTenant(ctx context.Context) string {
	if key, err := Key(ctx); err == nil {
		return key.Tenant
	}
	return ""
}

func may(caller *meta.Caller, role tenant.Role, tenantName string) error {
	if caller == nil {
		return errUnguarded
	}
	return caller.May(role, tenantName)
}

// May returns nil if the caller has a role in a tenant.
func May(ctx context.Context, role tenant.Role, tenantName string) error {
	return may(callerOf(ctx), role, tenantName)
}

// tenantOf returns the tenant that a call is on. A global one is on that of the caller's key.
func tenantOf(ctx context.Context, c *calls.Call) string {
	if c.Placement == calls.Global {
		return OwnTenant(ctx)
	}
	return tenant.From(ctx)
}

func allowed(ctx context.Context, c *calls.Call, role tenant.Role) error {
	if c.Placement == calls.Global && callerOf(ctx).IsRegion() {
		return fault.Forbidden.Refuse(fault.ByRole, 0, "a further region cannot manage tenants and keys")
	}
	return May(ctx, role, tenantOf(ctx, c))
}

// whileAllowed cancels run if its caller loses the right to it.
func whileAllowed(ctx context.Context, c *calls.Call, role tenant.Role, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(recheck, func() {
		for ctx.Err() == nil {
			if err := allowed(ctx, c, role); err != nil {
				cancel(err)
			}
			backoff.Sleep(ctx, recheck)
		}
	})
	defer watch.Stop()
	err := run(ctx)
	if by, _ := fault.RefusalOf(context.Cause(ctx)); err != nil && by != "" && !errors.Is(err, fault.OutcomeUnknown) {
		return context.Cause(ctx)
	}
	return err
}

// Permit turns a caller away before a request has been read, and counts that.
func (d *Dispatcher) Permit(ctx context.Context, c *calls.Call) error {
	err := allowed(ctx, c, c.Role)
	if err != nil {
		d.Metrics.Of(tenantOf(ctx, c)).Failed(err, 1)
	}
	return err
}
