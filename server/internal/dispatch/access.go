package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
)

// recheck is how often a call that is under way is judged again, so that a revocation or a
// suspension ends it.
const recheck = 500 * time.Millisecond

// task is what the guard and the metrics know of a call.
type task struct {
	name   string
	role   tenant.Role // the least that may make it
	effect effect
	// global is set if it is not on one tenant.
	global bool
}

type callerKey struct{}

// errUnguarded is a bug: a way in that did not go through identify.
var errUnguarded = fault.Internal.Errorf("the call reached the store without being identified")

// identify returns a context that carries whoever sent this Authorization header.
func (s *Server) identify(ctx context.Context, authorization string) context.Context {
	user, secret := credentials(authorization)
	caller := s.core.Registry().Identify(ctx, secret)
	return signed(context.WithValue(ctx, callerKey{}, caller), user)
}

func credentials(authorization string) (user, secret string) {
	if scheme, rest, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return "", strings.TrimSpace(rest)
	}
	user, secret, _ = (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	return user, secret
}

// signed names the user for the catalogue's audit trail. A caller can claim any name, so that comes
// after the key, where it cannot pass for one.
func signed(ctx context.Context, claimed string) context.Context {
	key, err := keyOf(ctx)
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

// taskFor raises the role of an export that lists what is out of sight.
func taskFor[In any](t task, in In) task {
	if s, selects := any(in).(graph.EdgeSelection); selects && (s.Hidden || s.ID != "") {
		t.role = tenant.Admin
	}
	return t
}

// writerRole is the least role for a request that writes. The importer's objects say what it may skip,
// so they take the role that it needs for the schema. An application may record its cut-over, but not take that back.
func writerRole(r *op.Request) tenant.Role {
	for i := range r.Calls {
		switch c := &r.Calls[i]; c.Kind {
		case op.ObjectAdd, op.ObjectUpdate, op.ObjectDelete:
			if valid.ImportID(c.ID) {
				return tenant.Admin
			}
		case op.AssocUpdate, op.AssocDelete, op.AssocChangeType:
			if c.Type == valid.CutOverType {
				return tenant.Admin
			}
		}
	}
	return tenant.Write
}

func callerOf(ctx context.Context) *meta.Caller {
	caller, _ := ctx.Value(callerKey{}).(*meta.Caller)
	return caller
}

// keyOf returns the caller's key, if that is valid.
func keyOf(ctx context.Context) (*tenant.Key, error) {
	if caller := callerOf(ctx); caller != nil {
		return caller.Key()
	}
	return nil, errUnguarded
}

// ownTenant returns the tenant of the caller's key, or "" if it has none.
func ownTenant(ctx context.Context) string {
	if key, err := keyOf(ctx); err == nil {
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

// tenant returns the tenant that t is on under ctx. A global one is on that of the caller's key.
func (t task) tenant(ctx context.Context) string {
	if t.global {
		return ownTenant(ctx)
	}
	return tenant.From(ctx)
}

func (t task) allowed(ctx context.Context) error {
	if t.global && callerOf(ctx).IsRegion() {
		return fault.Forbidden.Refuse(fault.ByRole, 0, "a further region cannot manage tenants and keys")
	}
	return may(callerOf(ctx), t.role, t.tenant(ctx))
}

// whileAllowed cancels run if its caller loses the right to it.
func (t task) whileAllowed(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(recheck, func() {
		for ctx.Err() == nil {
			if err := t.allowed(ctx); err != nil {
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

// check is allowed, for a refusal that will reach no other counting.
func (s *Server) check(ctx context.Context, t task) error {
	err := t.allowed(ctx)
	if err != nil {
		s.metrics.of(t.tenant(ctx)).failed(err, 1)
	}
	return err
}
