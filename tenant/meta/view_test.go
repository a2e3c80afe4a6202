package meta

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

func TestAnotherProcessSeesAChangeAfterItsPoll(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		b.database.scans.Store(0)
		for i := range 5 {
			a.newTenant(t, fmt.Sprint("t", i))
		}
		require.True(t, a.Knows("t4"))
		b.pass(pollInterval - 1)
		require.False(t, b.Knows("t0"))
		b.pass(1)
		require.Equal(t, a.Known(), b.Known())
		require.Zero(t, b.database.scans.Load(), "it read only the rows that changed")

		b.queries()
		b.pass(10 * pollInterval)
		require.Equal(t, 10, b.queries(), "however many tenants there are")
	})
}

func TestQuotasAndSuspensionReachATenantThatIsOpen(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		meter := b.newTenant(t, "acme").Meter
		require.NoError(t, failure(a.Set(t.Context(), tenant.Change{Name: "acme", ReadsPerSecond: new(int64(10))})))
		b.pass(pollInterval)
		require.NoError(t, meter.Admit(quota.Cost{Reads: 20}))
		require.ErrorIs(t, meter.Admit(quota.Cost{Reads: 1}), fault.Overloaded)
		b.pass(time.Second)
		require.NoError(t, meter.Admit(quota.Cost{Reads: 1}))

		require.NoError(t, failure(a.SetState(t.Context(), "acme", tenant.Suspended)))
		b.pass(pollInterval)
		require.ErrorIs(t, meter.Closed(), fault.Forbidden)
	})
}

func TestAnUnknownKeyIsLookedUpAtOnce(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		b.newKey(t, tenant.KeySpec{})
		b.pass(lookupInterval)
		key := a.newKey(t, tenant.KeySpec{})
		require.NoError(t, <-b.read(t.Context(), key.Secret, tenant.Default))

		b.queries()
		require.NoError(t, <-b.read(t.Context(), key.Secret, tenant.Default))
		require.Equal(t, errNoKey, <-b.read(t.Context(), "", tenant.Default))
		require.Zero(t, b.queries())
	})
}

func TestWrongKeysCauseAtMostTwentyQueriesASecond(t *testing.T) {
	for _, hangsUp := range []bool{false, true} {
		pair(t, func(t *testing.T, a, _ *process) {
			a.newKey(t, tenant.KeySpec{})
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			if hangsUp {
				hangUp()
			}
			a.queries()
			var callers []<-chan error
			for range 95 {
				callers = append(callers, a.read(ctx, "wrong", tenant.Default), a.read(ctx, "also wrong", tenant.Default))
				a.pass(10 * time.Millisecond)
			}
			require.Equal(t, 19, a.queries(), "in 950 ms")
			for _, done := range callers {
				require.Equal(t, errWrongKey, <-done)
			}
		})
	}
}

func TestAFrozenDatabaseHoldsACallUpOnlyBriefly(t *testing.T) {
	pair(t, func(t *testing.T, a, _ *process) {
		key := a.newKey(t, tenant.KeySpec{})
		a.database.frozen.Store(true)
		require.NoError(t, <-a.read(t.Context(), key.Secret, tenant.Default))
		unknown := a.read(t.Context(), "wrong", tenant.Default)
		opened := make(chan error, 1)
		go func() { opened <- failure(a.OpenTenant(t.Context(), tenant.Default)) }()
		a.pass(refreshTimeout - 1)
		require.Zero(t, len(unknown)+len(opened))
		a.pass(1)
		require.Equal(t, errWrongKey, <-unknown)
		require.NoError(t, <-opened)
	})
}

func TestAKeyExpiresOnTimeWithoutTheDatabase(t *testing.T) {
	pair(t, func(t *testing.T, a, _ *process) {
		caller := a.Identify(t.Context(), a.newKey(t, tenant.KeySpec{Expires: a.clock.Now().Add(time.Minute)}).Secret)
		a.database.down.Store(true)
		a.pass(time.Minute - 1)
		require.NoError(t, caller.May(tenant.Read, tenant.Default))
		a.pass(1)
		require.ErrorContains(t, caller.May(tenant.Read, tenant.Default), "expired at")
	})
}

func TestARevocationReachesACallerWhoIsConnected(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		key := b.newKey(t, tenant.KeySpec{})
		caller := b.Identify(t.Context(), key.Secret)
		require.ErrorIs(t, failure(a.RevokeKey(t.Context(), key.ID, "another")), fault.NotFound)
		a.pass(time.Minute)
		revoked, err := a.RevokeKey(t.Context(), key.ID, tenant.Default)
		require.NoError(t, err)
		require.Equal(t, time.Minute, revoked.Revoked.Sub(key.Created))

		require.NoError(t, caller.May(tenant.Read, tenant.Default))
		b.pass(pollInterval)
		require.ErrorContains(t, caller.May(tenant.Read, tenant.Default), "was revoked at")
	})
}

func TestAStaleProcessJudgesNoKey(t *testing.T) {
	pair(t, func(t *testing.T, a, _ *process) {
		callers := []*Caller{a.Identify(t.Context(), a.newKey(t, tenant.KeySpec{}).Secret), a.Node()}
		expect := func(want error) {
			t.Helper()
			for _, c := range callers {
				require.ErrorIs(t, c.May(tenant.Read, tenant.Default), want)
			}
		}
		a.database.down.Store(true)
		a.pass(DefaultMaxStaleness)
		expect(nil)
		a.pass(1)
		expect(fault.Unavailable)
		a.database.down.Store(false)
		require.ErrorContains(t, a.Ready(t.Context()), "has not heard from its database for over 2m0s")
		a.pass(pollInterval)
		expect(nil)

		lag := DefaultMaxStaleness
		a.SetRegionLag(func() time.Duration { return lag })
		expect(nil)
		lag++
		expect(fault.Unavailable)
	})
}

func TestAShortMaxStalenessPollsOftenEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newStore(t)
		p := start(t, d, d, 400*time.Millisecond)
		for range 20 {
			p.pass(100 * time.Millisecond)
			require.NoError(t, p.Stale())
		}
	})
}

func TestATenantThatIsMadeAgainInheritsNothing(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		ctx := t.Context()
		old := b.newTenant(t, "acme")
		oldDB, err := old.Open(ctx, 0)
		require.NoError(t, err)
		caller := b.Identify(ctx, b.newKey(t, tenant.KeySpec{Tenant: "acme"}).Secret)
		require.NoError(t, failure(b.Set(ctx, tenant.Change{Name: "acme", StoredBytes: new(int64(1))})))
		require.NoError(t, failure(b.SetRoute(ctx, tenant.Route{Name: "acme", Cluster: "hot"})))
		require.NoError(t, old.Meter.Admit(quota.Cost{Reads: 1}))

		// b never sees the name unused.
		require.NoError(t, a.Delete(ctx, "acme"))
		a.newTenant(t, "acme")
		b.pass(pollInterval)

		require.Equal(t, errWrongKey, caller.May(tenant.Read, "acme"))
		require.Equal(t, tenant.Deleting, old.Meter.State())
		require.ErrorIs(t, failure(old.Count(ctx)), fault.NotFound)
		require.ErrorIs(t, failure(oldDB.Head(ctx)), fault.NotFound)
		again, err := b.OpenTenant(ctx, "acme")
		require.NoError(t, err)
		require.Zero(t, again.Meter.Quotas())
		require.Zero(t, again.Meter.Usage())
		require.Empty(t, b.Routes())
		keys, err := b.Keys(ctx, "acme")
		require.NoError(t, err)
		require.Empty(t, keys)
	})
}

func TestAKeyThatOutlivesItsTenantDoesNotOpenTheNext(t *testing.T) {
	pair(t, func(t *testing.T, a, _ *process) {
		a.newTenant(t, "acme")
		caller := a.Identify(t.Context(), a.newKey(t, tenant.KeySpec{Tenant: "acme"}).Secret)
		require.NoError(t, failure(a.change(t.Context(), "acme", func(rec *tenantRecord) error {
			rec.ID = "the next"
			return nil
		})))
		require.Equal(t, errWrongKey, caller.May(tenant.Read, "acme"))
	})
}

func TestAProcessThatTheLogCannotHelpReadsTheWholeTable(t *testing.T) {
	for name, c := range map[string]struct {
		changes int
		apart   time.Duration
		scans   int64
	}{
		"within the hour": {changes: 3, apart: tableLogRetention / 4},
		"trimmed":         {changes: 3, apart: tableLogRetention, scans: 1},
		"a backlog":       {changes: maxBacklog + 1, scans: 1},
	} {
		pair(t, func(t *testing.T, a, b *process) {
			for range c.changes {
				a.clock.Advance(c.apart)
				a.newKey(t, tenant.KeySpec{})
			}
			if name == "trimmed" {
				require.ErrorIs(t, failure(a.db.Log(t.Context(), b.Position(), 10)), kcv.ErrTrimmed)
			}
			b.database.scans.Store(0)
			keys, err := b.Keys(t.Context(), "")
			require.NoError(t, err)
			require.Len(t, keys, c.changes, name)
			require.Equal(t, c.scans, b.database.scans.Load(), name)
		})
	}
}

func TestAStoreStaysKeyedIfItsTableIsRewound(t *testing.T) {
	pair(t, func(t *testing.T, a, _ *process) {
		a.newKey(t, tenant.KeySpec{})
		rows := []string{settingsKey}
		require.NoError(t, a.update(t.Context(), rows, func(e *edit) error { return e.erase(rows) }))
		require.True(t, a.Keyed())
	})
}

func TestAnUnreadableRowLeavesOtherTenantsInService(t *testing.T) {
	for data, says := range map[string]string{`{"format":3}`: "use a newer release", `{"format":1,"new":1}`: "is damaged"} {
		pair(t, func(t *testing.T, a, b *process) {
			require.NoError(t, a.update(t.Context(), nil, func(e *edit) error { return e.set(tenantPrefix+"acme", data) }))
			require.ErrorContains(t, failure(b.OpenTenant(t.Context(), "acme")), says)
			require.NoError(t, failure(b.OpenTenant(t.Context(), tenant.Default)))
		})
	}
}

func TestBehindIsTheAgeOfTheFirstCommitMissed(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		a.newKey(t, tenant.KeySpec{})
		a.pass(7 * time.Second)
		for p, want := range map[*process]time.Duration{a: 0, b: 7 * time.Second} {
			age, err := a.Behind(t.Context(), p.Position())
			require.NoError(t, err)
			require.Equal(t, want, age)
		}
	})
}
