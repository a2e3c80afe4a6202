package meta

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

func TestAccessAgreesWithAModel(t *testing.T) {
	type heldKey struct {
		tenant.Key
		dead bool
	}
	roles, names := []tenant.Role{tenant.Read, tenant.Write, tenant.Admin, tenant.Operator}, []string{"a", "a-b", "b"}
	for seed := range uint64(4) {
		ctx, random, all := t.Context(), rand.New(rand.NewPCG(seed, 5)), processes(t, 2)
		states, keys := map[string]tenant.State{}, []*heldKey{}
		for range 120 {
			r, name := all[random.IntN(2)], names[random.IntN(len(names))]
			_, exists := states[name]
			switch random.IntN(8) {
			case 0, 1:
				require.Equal(t, exists, failure(r.Create(ctx, tenant.Spec{Name: name})) != nil)
				if !exists {
					states[name] = tenant.Active
				}
			case 2:
				require.Equal(t, exists, r.Delete(ctx, name) == nil)
				delete(states, name)
				for _, k := range keys {
					k.dead = k.dead || k.Tenant == name
				}
			case 3:
				state := []tenant.State{tenant.Active, tenant.Suspended}[random.IntN(2)]
				require.Equal(t, exists, failure(r.SetState(ctx, name, state)) == nil)
				if exists {
					states[name] = state
				}
			case 4:
				if len(keys) > 0 {
					k := keys[random.IntN(len(keys))]
					require.True(t, failure(r.RevokeKey(ctx, k.ID, "")) == nil || k.dead)
					k.dead = true
				}
			default:
				spec := tenant.KeySpec{Role: roles[random.IntN(4)], Tenant: name}
				if spec.Role == tenant.Operator {
					spec.Tenant, exists = "", true
				}
				key, err := r.CreateKey(ctx, spec)
				require.Equal(t, exists, err == nil)
				if exists {
					keys = append(keys, &heldKey{Key: key})
				}
			}
			judge := all[random.IntN(2)]
			require.NoError(t, judge.refresh(ctx, 0))
			for _, k := range keys {
				role, on := roles[random.IntN(4)], names[random.IntN(len(names))]
				own := on == k.Tenant && states[on] == tenant.Active && rank(role) <= rank(k.Role)
				want := !k.dead && (k.Role == tenant.Operator || own)
				caller := &Caller{registry: judge.Registry, hash: hash(k.Secret), id: k.ID}
				require.Equal(t, want, caller.May(role, on) == nil, "seed %d: %+v as %s in %s", seed, k, role, on)
			}
		}
	}
}

func TestARevokedBootstrapKeyStaysRevoked(t *testing.T) {
	ctx, r, secret := t.Context(), processes(t, 1)[0], strings.Repeat("s", 32)
	key, err := r.Bootstrap(ctx, secret)
	require.NoError(t, err)
	require.NoError(t, r.Identify(ctx, secret).May(tenant.Operator, ""))
	require.NoError(t, failure(r.RevokeKey(ctx, key.ID, "")))
	again, err := r.Bootstrap(ctx, secret)
	require.NoError(t, err)
	require.False(t, again.Revoked.IsZero())
	require.ErrorIs(t, r.Identify(ctx, secret).May(tenant.Read, tenant.Default), fault.Unauthenticated)
}

func TestATenantsKeysAreBoundedAndSpentOnesMakeRoom(t *testing.T) {
	ctx, all := t.Context(), processes(t, 2)
	spec := tenant.KeySpec{Role: tenant.Read}
	first, err := all[0].CreateKey(ctx, spec)
	require.NoError(t, err)
	rec := *all[0].view.Load().keys[first.ID]
	var rows []string
	for i := range maxKeys - 1 {
		rows = append(rows, keyPrefix+hash(strings.Repeat("k", i)).id())
	}
	require.NoError(t, all[0].update(ctx, rows, func(e *edit) error {
		for _, row := range rows {
			rec.ID = strings.TrimPrefix(row, keyPrefix)
			require.NoError(t, put(e, row, rec))
		}
		return nil
	}))
	require.ErrorContains(t, failure(all[1].CreateKey(ctx, spec)), "limit of 1000 keys")
	require.NoError(t, failure(all[0].RevokeKey(ctx, first.ID, tenant.Default)))
	require.NoError(t, failure(all[1].CreateKey(ctx, spec)))
	keys, err := all[0].Keys(ctx, tenant.Default)
	require.NoError(t, err)
	require.Len(t, keys, maxKeys)
}

func TestADeletionThatWasCutOffIsFinished(t *testing.T) {
	ctx, r := t.Context(), processes(t, 1)[0]
	require.NoError(t, failure(r.Create(ctx, tenant.Spec{Name: "acme"})))
	require.NoError(t, failure(r.SetState(ctx, "acme", tenant.Deleting)))
	for _, err := range []error{
		failure(r.OpenTenant(ctx, "acme")), failure(r.Create(ctx, tenant.Spec{Name: "acme"})),
		failure(r.SetState(ctx, "acme", tenant.Active)),
		failure(r.CreateKey(ctx, tenant.KeySpec{Role: tenant.Read, Tenant: "acme"})),
	} {
		require.ErrorContains(t, err, "finish it with taograph tenant delete")
	}
	require.NoError(t, r.Delete(ctx, "acme"))
	require.NoError(t, failure(r.Create(ctx, tenant.Spec{Name: "acme"})))
}

func TestBadKeySpecs(t *testing.T) {
	r := processes(t, 1)[0]
	for says, spec := range map[string]tenant.KeySpec{
		"role":            {Role: "root"},
		"one line":        {Role: tenant.Read, Name: "a\nb"},
		"expired already": {Role: tenant.Read, Expires: r.clock.Now()},
		"no tenant":       {Role: tenant.Operator, Tenant: tenant.Default},
		"cannot be":       {Role: tenant.Read, Expires: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"nobody":          {Role: tenant.Read, Tenant: "nobody"},
	} {
		require.ErrorContains(t, failure(r.CreateKey(t.Context(), spec)), says)
	}
	require.False(t, r.Keyed())
}

func TestBootstrapWritesNothingForAKeyThatIsKnown(t *testing.T) {
	const secret = "0123456789abcdef0123456789abcdef"
	r := processes(t, 1)[0]
	made, err := r.Bootstrap(t.Context(), secret)
	require.NoError(t, err)
	require.NoError(t, r.main.Close())
	again, err := r.Bootstrap(t.Context(), secret)
	require.NoError(t, err)
	require.Equal(t, made.ID, again.ID)
}
