package api

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// newTenant makes a tenant with the schema, for a test that may delete it or use up its quotas.
func newTenant(t *testing.T, s store, name string) context.Context {
	ctx := tenant.With(t.Context(), name)
	must(s.TenantCreate(ctx, tenant.Spec{Name: name}))(t)
	must(s.SchemaApply(ctx, must(s.SchemaGet(t.Context()))(t)))(t)
	return ctx
}

func failure[T any](_ T, err error) error { return err }

func followMany(from string, n int) (b tao.Batch) {
	for i := range n {
		b.Calls = append(b.Calls, tao.AssocAdd{From: from, Type: "follows", To: fmt.Sprint("u", i)})
	}
	return b
}

var (
	aCount = tao.AssocCount{From: "a", Type: "follows"}
	anAdd  = tao.AssocAdd{From: "a", Type: "follows", To: "b"}
)

func TestRatesHoldOneTenantAndChangeWhileRunning(t *testing.T) {
	onOneServer(t, func(t *testing.T, s store) {
		ctx := newTenant(t, s, "acme")
		info := must(s.TenantSet(ctx, tenant.Change{Name: "acme", WritesPerSecond: new(int64(1))}))(t)
		equal(t, info.Quotas, tenant.Quotas{WritesPerSecond: 1})

		// A batch past the rate runs whole, and leaves a debt of minutes.
		must(s.Batch(ctx, followMany("a", 600)))(t)
		wantError(t, failure(s.AssocAdd(ctx, anAdd)), tao.ErrOverloaded, "acme", "1 writes a second")
		wantError(t, failure(s.Batch(ctx, tao.Batch{Calls: []tao.Call{aCount, anAdd}})), tao.ErrOverloaded)
		equal(t, count(ctx, t, s, "a", "follows"), 600)
		miss := must(s.Usage(ctx))(t).Reads // which has paid for its fill
		must(s.AssocAdd(t.Context(), anAdd))(t)

		info = must(s.TenantSet(ctx, tenant.Change{Name: "acme", ReadsPerSecond: new(int64(1))}))(t)
		equal(t, info.Quotas, tenant.Quotas{ReadsPerSecond: 1, WritesPerSecond: 1})
		reads := tao.Batch{}
		for range 600 {
			reads.Calls = append(reads.Calls, aCount)
		}
		must(s.Batch(ctx, reads))(t) // from the cache
		wantError(t, failure(s.AssocCount(ctx, aCount)), tao.ErrOverloaded, "1 reads a second")
		wantError(t, failure(s.Stats(ctx)), tao.ErrOverloaded)
		u := must(s.Usage(ctx))(t)
		equal(t, [...]int64{u.Reads, u.Writes, u.Refused}, [...]int64{miss + 600, 601, 5})

		must(s.TenantSet(ctx, tenant.Change{Name: "acme", ReadsPerSecond: new(int64(0)), WritesPerSecond: new(int64(0))}))(t)
		must(s.AssocAdd(ctx, anAdd))(t)
		equal(t, count(ctx, t, s, "a", "follows"), 601)
		equal(t, len(must(s.Check(ctx))(t).Problems), 0)

		wantError(t, failure(s.TenantSet(ctx, tenant.Change{Name: "acme", ReadsPerSecond: new(int64(-1))})), tao.ErrInvalid, "reads_per_second")
		wantError(t, failure(s.TenantSet(ctx, tenant.Change{Name: "acme", Connections: new(int64(1))})), tao.ErrInvalid, "connections", "from 2")
		wantError(t, failure(s.TenantSet(ctx, tenant.Change{Name: "nobody"})), tao.ErrNotFound, "nobody")
	})
}

func TestCallsThatLookUpManyListsPayForEach(t *testing.T) {
	db := open(t, folder(t), taograph.Options{})
	prepare(t.Context(), t, db)
	must(db.Batch(t.Context(), followMany("a", 50)))(t)
	before := must(db.Usage(t.Context()))(t).Reads
	must(db.Do(t.Context(), tao.AssocFeed{From: "a", Via: "follows", Type: "follows"}))(t)
	if paid := must(db.Usage(t.Context()))(t).Reads - before; paid < 50 || paid > 110 {
		t.Errorf("a feed over 50 lists counted as %d reads", paid)
	}
}

func table(name string) catalog.Upsert {
	return catalog.Upsert{Entities: []catalog.Entity{{TypeName: "DataSet", Attributes: catalog.Props(`{"qualifiedName":"` + name + `","name":"n"}`)}}}
}

func TestStoredBytesRefuseGrowthAndAllowDeletion(t *testing.T) {
	for name, location := range map[string]func(testing.TB) string{"pebble": folder, "mysql": testdb.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, db := t.Context(), open(t, location(t), taograph.Options{})
			prepare(ctx, t, db)
			made := must(db.Catalog().Upsert(ctx, table("orders")))(t)
			quota := must(db.Usage(ctx))(t).StoredBytes + 500_000
			must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, StoredBytes: &quota}))(t)

			var err error
			added, props := 0, tao.Props(`{"text":"`+strings.Repeat("x", 6000)+`"}`)
			eventually(t, "the quota is noticed", func() bool {
				if err = failure(db.ObjectAdd(ctx, tao.ObjectAdd{ID: fmt.Sprint(added), Type: "note", Props: props})); err == nil {
					added++
				}
				return err != nil
			})
			wantError(t, err, tao.ErrStorageFull, fmt.Sprint(quota))
			if added < 20 {
				t.Errorf("only %d objects of 6 kB fitted in 500 kB", added)
			}
			wantError(t, failure(db.Catalog().Upsert(ctx, table("more"))), tao.ErrStorageFull)
			must(db.Catalog().Delete(ctx, catalog.Delete{Refs: []catalog.Ref{{GUID: made.GUIDs[0]}}}))(t)
			equal(t, len(must(db.Catalog().Purge(ctx, catalog.Purge{GUIDs: made.GUIDs}))(t).Purged), 1)
			must(db.ObjectDelete(ctx, tao.ObjectDelete{ID: "0"}))(t)
			must(db.ObjectGet(ctx, tao.ObjectGet{ID: "1"}))(t)

			must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, StoredBytes: new(int64(1 << 30))}))(t)
			must(db.AssocAdd(ctx, anAdd))(t)
		})
	}
}

func TestARestoreIsRefusedOnceItsFilePassesTheQuota(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	must(db.AssocAdd(ctx, anAdd))(t)
	var file strings.Builder
	must(db.Backup(ctx, &file))(t)
	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, StoredBytes: new(int64(100_000))}))(t)

	long := strings.NewReader(file.String() + strings.Repeat("x", 1<<20))
	wantError(t, failure(db.Restore(ctx, long, graph.RestoreOptions{Replace: true})), tao.ErrStorageFull, "100000 bytes")
	equal(t, long.Len() > 1<<19, true)
	must(db.Restore(ctx, strings.NewReader(file.String()), graph.RestoreOptions{Replace: true}))(t)
}

func TestCacheQuota(t *testing.T) {
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	fill := func() uint64 {
		for i := range 5000 {
			count(ctx, t, db, fmt.Sprint("somebody-", i), "follows")
		}
		return db.Figures()[0].CacheBytes
	}
	const quota = 100_000
	full := fill()
	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, CacheBytes: new(int64(quota))}))(t)
	cut, refilled := db.Figures()[0].CacheBytes, fill()
	must(db.TenantSet(ctx, tenant.Change{Name: tenant.Default, CacheBytes: new(int64(0))}))(t)
	if lifted := fill(); full < 2*quota || cut > quota || refilled > quota || refilled < quota/2 || lifted < 2*quota {
		t.Errorf("the cache held %d bytes, then %d and %d under a quota of %d, and %d after it", full, cut, refilled, quota, lifted)
	}
}

func TestSuspensionKeepsTheDataAndLetsItBeBackedUp(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := newTenant(t, s, "acme")
		must(s.AssocAdd(ctx, anAdd))(t)
		equal(t, count(ctx, t, s, "a", "follows"), 1)
		equal(t, must(s.TenantSuspend(ctx, "acme"))(t).State, tenant.Suspended)

		c := s.(interface{ Catalog() catalog.API }).Catalog()
		for _, err := range []error{
			failure(s.AssocCount(ctx, aCount)), failure(s.AssocAdd(ctx, anAdd)), failure(s.SchemaApply(ctx, must(s.SchemaGet(ctx))(t))),
			failure(c.Search(ctx, catalog.Search{})), failure(c.Upsert(ctx, table("orders"))),
		} {
			wantError(t, err, tao.ErrForbidden, "acme is suspended")
		}
		if must(s.Backup(ctx, &strings.Builder{}))(t).Rows == 0 {
			t.Error("the backup is empty")
		}
		must(s.AssocAdd(t.Context(), anAdd))(t)

		equal(t, must(s.TenantResume(ctx, "acme"))(t).State, tenant.Active)
		equal(t, count(ctx, t, s, "a", "follows"), 1)
	})
}

func TestADeletedTenantLeavesNothingToItsNamesake(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx, neighbour := newTenant(t, s, "acme"), newTenant(t, s, "acme-two")
		must(s.AssocAdd(neighbour, anAdd))(t)
		must(s.AssocAdd(ctx, anAdd))(t)
		equal(t, count(ctx, t, s, "a", "follows"), 1)
		must(s.TenantSet(ctx, tenant.Change{Name: "acme", ReadsPerSecond: new(int64(1000))}))(t)

		must(0, s.TenantDelete(ctx, "acme"))(t)
		wantError(t, failure(s.AssocCount(ctx, aCount)), tao.ErrNotFound, "acme")
		wantError(t, s.TenantDelete(ctx, "acme"), tao.ErrNotFound, "acme")
		wantError(t, s.TenantDelete(ctx, tenant.Default), tao.ErrInvalid, "always exists")
		equal(t, len(must(s.TenantList(ctx))(t)), 2)

		newTenant(t, s, "acme")
		equal(t, count(ctx, t, s, "a", "follows"), 0)
		equal(t, must(s.Usage(ctx))(t).Tenant.Quotas, tenant.Quotas{})
		must(s.AssocAdd(ctx, anAdd))(t)
		equal(t, count(neighbour, t, s, "a", "follows"), 1)
		equal(t, len(must(s.Check(ctx))(t).Problems)+len(must(s.Check(neighbour))(t).Problems), 0)
	})
}

func TestChangesReachEveryProcess(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	here, there := open(t, url, taograph.Options{}), open(t, url, taograph.Options{})
	prepare(t.Context(), t, here)
	ctx := newTenant(t, here, "acme")
	must(here.AssocAdd(ctx, anAdd))(t)
	must(here.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator}))(t)
	eventually(t, "keys are needed", there.Service().Registry().Keyed)

	key := must(here.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read, Tenant: "acme"}))(t)
	c := remoteWith(t, there, key.Secret)
	equal(t, count(ctx, t, c, "a", "follows"), 1) // at once, though the key is a moment old
	sees := func(what string, want error) {
		t.Helper()
		eventually(t, what, func() bool { return errors.Is(failure(c.AssocCount(ctx, aCount)), want) })
	}
	must(here.TenantSet(ctx, tenant.Change{Name: "acme", ReadsPerSecond: new(int64(1))}))(t)
	sees("the quota holds", tao.ErrOverloaded)
	must(here.TenantSuspend(ctx, "acme"))(t)
	sees("it is suspended", tao.ErrForbidden)
	must(here.KeyRevoke(ctx, key.ID))(t)
	sees("the key is revoked", tao.ErrUnauthenticated)

	want := tenant.Limits{Queries: 9, Queue: 10, WaitMillis: 2000, EdgeQueue: 1000, LogRetentionMillis: 86_400_000}
	equal(t, must(here.LimitsSet(ctx, tenant.LimitsChange{Queries: new(int64(9)), Queue: new(int64(10))}))(t), want)
	equal(t, must(there.LimitsGet(ctx))(t), want)
	wantError(t, failure(here.LimitsSet(ctx, tenant.LimitsChange{Queries: new(int64(1))})), tao.ErrInvalid, "queries")

	old := must(here.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read, Tenant: "acme"}))(t)
	must(0, here.TenantDelete(ctx, "acme"))(t)
	var tables int
	must(0, testdb.SQL(t, url).QueryRow(`SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'acme%'`).Scan(&tables))(t)
	equal(t, tables, 0)
	newTenant(t, here, "acme")
	equal(t, len(must(there.KeyList(ctx, "acme"))(t)), 0)
	equal(t, count(ctx, t, there, "a", "follows"), 0)
	wantError(t, failure(remoteWith(t, there, old.Secret).AssocCount(ctx, aCount)), tao.ErrUnauthenticated)
}

func TestKeysAreStoredHashedAndWorkWhileMySQLIsDown(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	proxy := testdb.NewProxy(t, url)
	ctx, db := t.Context(), open(t, proxy.URL(), taograph.Options{})
	prepare(ctx, t, db)
	key := must(db.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Write}))(t)
	for _, table := range []string{"taograph_meta", "taograph_tx_log"} {
		var rows, leaks int
		must(0, testdb.SQL(t, url).QueryRow("SELECT COUNT(*), SUM(LOCATE(?, CONCAT(g_key, g_value)) > 0) FROM "+table, key.Secret[4:]).Scan(&rows, &leaks))(t)
		equal(t, leaks, 0)
	}
	c := remoteWith(t, db, key.Secret)
	must(c.AssocAdd(ctx, anAdd))(t)
	equal(t, count(ctx, t, c, "a", "follows"), 1)

	proxy.SetDown(true)
	equal(t, count(ctx, t, remoteWith(t, db, key.Secret), "a", "follows"), 1)
	wantError(t, failure(remoteWith(t, db, "wrong").AssocCount(ctx, aCount)), tao.ErrUnauthenticated)
	wantError(t, failure(c.AssocCount(ctx, tao.AssocCount{From: "uncached", Type: "follows"})), tao.ErrUnavailable)
	eventually(t, "the lag shows", func() bool { return failure(c.AssocCount(ctx, aCount)) == nil && db.Figures()[0].LogLag > time.Second })

	proxy.SetDown(false)
	must(c.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "c"}))(t)
	equal(t, count(ctx, t, c, "a", "follows"), 2)
	eventually(t, "the lag is gone", func() bool { return failure(c.AssocCount(ctx, aCount)) == nil && db.Figures()[0].LogLag < time.Second })
}

func TestAStormOnOneEdgeIsRefusedAndOthersWait(t *testing.T) {
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	must(db.LimitsSet(ctx, tenant.LimitsChange{EdgeQueue: new(int64(3))}))(t)
	// The first commit does not return until it is let go, so all later writes wait.
	stalled := make(chan struct{})
	letGo := sync.OnceFunc(func() { close(stalled) })
	defer letGo()
	defer must(db.KCV(ctx))(t).Notify(func(kcv.Record) { <-stalled })()

	storm, others := make(chan error, 10), make(chan tao.BatchResult, 1)
	for i := range cap(storm) {
		either := []tao.AssocAdd{anAdd, {From: "b", Type: "followed_by", To: "a"}}[i%2]
		go func() { storm <- failure(db.AssocAdd(ctx, either)) }()
	}
	for range cap(storm) - 3 {
		wantError(t, <-storm, tao.ErrOverloaded, "3 requests are waiting")
	}
	wantError(t, failure(db.Batch(ctx, tao.Batch{Atomic: true, Calls: append(followMany("c", 1).Calls, anAdd)})), tao.ErrOverloaded)
	writes := must(db.Usage(ctx))(t).Writes
	back := tao.AssocAdd{From: "b", Type: "follows", To: "a"} // another edge, which one request may name at will
	go func() {
		reply, _ := db.Batch(ctx, tao.Batch{Calls: []tao.Call{back, back, back, back, back}})
		others <- reply
	}()
	eventually(t, "the batch is let in", func() bool { return must(db.Usage(ctx))(t).Writes > writes })

	letGo()
	for range 3 {
		must(0, <-storm)(t)
	}
	results := (<-others).Results
	equal(t, len(results), 5)
	for _, r := range results {
		must(0, r.Err)(t)
	}
	must(db.AssocAdd(ctx, anAdd))(t)
	equal(t, count(ctx, t, db, "c", "follows"), 0)
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	for _, row := range []string{"store", "tenant/default"} {
		url := testdb.MySQL(t)
		db := must(taograph.Open(t.Context(), url, taograph.Options{}))(t)
		must(db.LimitsSet(t.Context(), tenant.LimitsChange{}))(t)
		must(0, db.Close())(t)
		sql := testdb.SQL(t, url)
		must(sql.Exec(`UPDATE taograph_meta SET g_value = REPLACE(g_value, '"format":2', '"format":3') WHERE g_key = ?`, row))(t)
		state := func() (s string) {
			must(0, sql.QueryRow(`SELECT CONCAT(
				(SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()),
				(SELECT SUM(CRC32(g_value)) FROM taograph_meta), (SELECT COUNT(*) FROM taograph_tx_log), (SELECT COUNT(*) FROM default_tx_log))`).Scan(&s))(t)
			return s
		}
		before := state()
		wantError(t, failure(taograph.Open(t.Context(), url, taograph.Options{})), tao.ErrInvalid, "format 3", "newer release")
		equal(t, state(), before)
	}
}
