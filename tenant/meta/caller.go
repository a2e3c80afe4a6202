package meta

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

// lookupInterval bounds the queries that wrong keys can cause, however many come.
const lookupInterval = 50 * time.Millisecond

var (
	errNoKey = fault.Unauthenticated.Refuse(fault.ByKey, 0,
		"this server needs a key: give it with --key, as Authorization: Bearer KEY, or as the password of Basic authentication")
	errWrongKey = fault.Unauthenticated.Refuse(fault.ByKey, 0,
		"the key is not one of this store's: check it, or make one with taograph key create")

	// anonymous is every caller, until the store has keys.
	anonymous = &keyRecord{Key: tenant.Key{Role: tenant.Operator}}
)

// Keyed reports whether calls to a server need a key.
func (r *Registry) Keyed() bool { return r.view.Load().Keyed }

// Caller is whoever presented a secret, or none. It is judged afresh at each use, without the
// database, so a revocation reaches connections that are open.
type Caller struct {
	registry *Registry
	hash     digest
	id       string // empty without a secret
	node     bool
	region   bool
}

// Identify returns the caller who presents secret. If it is unknown, it may have been made by
// another process a moment ago, so Identify first looks.
func (r *Registry) Identify(ctx context.Context, secret string) *Caller {
	c := &Caller{registry: r}
	if secret == "" {
		return c
	}
	c.hash = hash(secret)
	c.id = c.hash.id()
	if v := r.view.Load(); v.Keyed && v.keys[c.id] == nil {
		// A round that was cancelled would not count towards the pace, and would cost its connection.
		ctx, cancel := clock.WithTimeout(context.WithoutCancel(ctx), r.clock, refreshTimeout)
		defer cancel()
		_ = r.refresh(ctx, lookupInterval) // without it, the key stays unknown
	}
	return c
}

// Key returns the caller's key if that is valid. While the store has no keys, it is an operator's
// without an ID.
func (c *Caller) Key() (*tenant.Key, error) {
	k, err := c.key(c.registry.view.Load())
	if err != nil {
		return nil, err
	}
	return &k.Key, nil
}

func (c *Caller) key(v *view) (*keyRecord, error) {
	if err := c.registry.Stale(); err != nil {
		return nil, err
	}
	if !v.Keyed || c.node || c.region {
		return anonymous, nil
	}
	if c.id == "" {
		return nil, errNoKey
	}
	k := v.keys[c.id]
	if k == nil || k.Hash != c.hash {
		return nil, errWrongKey
	}
	return k, k.checkValid(c.registry.clock)
}

// checkValid returns why a key no longer works, or nil.
func (k *keyRecord) checkValid(c clockwork.Clock) error {
	switch {
	case !k.Revoked.IsZero():
		return fault.Unauthenticated.Refuse(fault.ByKey, 0, "the key %s was revoked at %s: ask for a new one",
			k.ID, k.Revoked.Format(time.RFC3339))
	case !k.Expires.IsZero() && !c.Now().Before(k.Expires):
		return fault.Unauthenticated.Refuse(fault.ByKey, 0, "the key %s expired at %s: ask for a new one",
			k.ID, k.Expires.Format(time.RFC3339))
	}
	return nil
}

// May returns nil if the caller has at least this role in the named tenant. It tells another tenant's caller
// nothing of whether that tenant exists.
func (c *Caller) May(role tenant.Role, name string) error {
	v := c.registry.view.Load()
	k, err := c.key(v)
	if err != nil || k.Role == tenant.Operator {
		return err
	}
	own := v.tenants[k.Tenant]
	switch {
	case own.ID != k.TenantID || own.meter == nil:
		return errWrongKey
	case role != tenant.Operator && name != k.Tenant:
		return fault.Forbidden.Refuse(fault.ByRole, 0, "the key belongs to the tenant %s, not %s: name that tenant, as with --tenant %[1]s",
			k.Tenant, fault.Quote(name))
	case rank(role) == 0 || rank(k.Role) < rank(role):
		return fault.Forbidden.Refuse(fault.ByRole, 0, "this call needs the role %s, and the key has %s: use another key", role, k.Role)
	}
	return own.meter.Closed()
}

func rank(r tenant.Role) int {
	switch r {
	case tenant.Read:
		return 1
	case tenant.Write:
		return 2
	case tenant.Admin:
		return 3
	case tenant.Operator:
		return 4
	}
	return 0
}
