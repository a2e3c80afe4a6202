package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/tenant"
)

type keyCmd struct {
	Create keyCreateCmd `cmd:"" help:"Make a key, and print it this once. From then on every call to a server needs a key."`
	List   keyListCmd   `cmd:"" help:"List the keys, of --tenant if it is given."`
	Revoke keyRevokeCmd `cmd:"" help:"End a key for good."`
}

type keyCreateCmd struct {
	Role    string `required:"" enum:"read,write,admin,operator" placeholder:"ROLE" help:"read, write or admin, for --tenant; or operator, for all."`
	Name    string `help:"What the key is for."`
	Expires expiry `placeholder:"WHEN" help:"When it stops working: in a time such as 90d or 12h, or at an RFC 3339 time."`
}

func (c *keyCreateCmd) Run(ctx context.Context, a *app) error {
	spec := tenant.KeySpec{Role: tenant.Role(c.Role), Tenant: a.namedTenant, Name: c.Name, Expires: c.Expires.at}
	if spec.Role == tenant.Operator && spec.Tenant != "" {
		return fmt.Errorf("an operator key is for every tenant: "+
			"for %s alone give --role admin, or else leave out --tenant and TAOGRAPH_TENANT", spec.Tenant)
	}
	return a.withCreated(ctx, func(s store) error {
		// Afterwards, a caller without a key could not look.
		before, listErr := s.KeyList(ctx, "")
		key, err := s.KeyCreate(ctx, spec)
		if err != nil {
			return err
		}
		a.note(fmt.Sprintf("made the %s key %s for %s; it is not shown again", key.Role, key.ID, cmp.Or(key.Tenant, "every tenant")))
		if listErr == nil && len(before) == 0 && key.Role != tenant.Operator {
			a.note("every call now needs a key, and none is an operator's: make one with taograph key create --role operator --store STORE")
		}
		return a.print(key, func() { a.row(key.Secret) })
	})
}

type expiry struct{ at time.Time }

func (e *expiry) UnmarshalText(text []byte) (err error) {
	if e.at, err = parseTime(string(text)); err == nil {
		return nil
	}
	in, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		in = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || in <= 0 {
		return fmt.Errorf("%q is not a time to wait, such as 90d or 12h, or an RFC 3339 time, such as 2030-01-31T00:00:00Z", text)
	}
	e.at = time.Now().Add(in + time.Second).Truncate(time.Second)
	return nil
}

type keyListCmd struct{}

func (keyListCmd) Run(ctx context.Context, a *app) error {
	keys, err := ask(ctx, a, func(s store, ctx context.Context) ([]tenant.Key, error) { return s.KeyList(ctx, a.namedTenant) })
	if err != nil {
		return err
	}
	reply := struct {
		Keys []tenant.Key `json:"keys"`
	}{keys}
	return a.print(reply, func() {
		for _, k := range keys {
			a.row(k.ID, string(k.Role), cmp.Or(k.Tenant, "*"), "created="+k.Created.Format(time.RFC3339), keyState(k), k.Name)
		}
	})
}

func keyState(k tenant.Key) string {
	switch {
	case !k.Revoked.IsZero():
		return "revoked=" + k.Revoked.Format(time.RFC3339)
	case k.Expires.IsZero():
		return "expires=never"
	case k.Expires.Before(time.Now()):
		return "expired=" + k.Expires.Format(time.RFC3339)
	}
	return "expires=" + k.Expires.Format(time.RFC3339)
}

type keyRevokeCmd struct {
	ID string `arg:"" help:"The key's id, as key list shows it."`
}

func (c *keyRevokeCmd) Run(ctx context.Context, a *app) error {
	key, err := ask(ctx, a, func(s store, ctx context.Context) (tenant.Key, error) { return s.KeyRevoke(ctx, c.ID) })
	if err != nil {
		return err
	}
	return a.print(key, func() { a.row("revoked the key " + key.ID) })
}
