package kcvtest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"testing"

	"github.com/taograph/taograph/kcv"
)

// The stores that every fixture has open.
const (
	store      = "first"
	otherStore = "second_store"
)

// fixture is a test with a namespace of its own. Its methods end the test on an
// error, so they are for the test's own goroutine.
type fixture struct {
	*testing.T
	ctx       context.Context
	backend   kcv.Backend
	namespace string
	shards    int
	db        *kcv.DB
}

func newFixture(t *testing.T, b kcv.Backend, namespace string, shards int) *fixture {
	t.Helper()
	f := &fixture{T: t, ctx: t.Context(), backend: b, namespace: namespace, shards: shards}
	var err error
	f.db, err = kcv.Open(f.ctx, b, namespace, kcv.Options{Shards: shards})
	f.ok(err)
	f.ok(f.db.OpenStore(f.ctx, store))
	f.ok(f.db.OpenStore(f.ctx, otherStore))
	return f
}

func row(key string) kcv.Row { return kcv.Row{Store: store, Key: key} }

// entries takes columns and values in turn.
func entries(pairs ...string) (es []kcv.Entry) {
	for pair := range slices.Chunk(pairs, 2) {
		es = append(es, kcv.Entry{Column: pair[0], Value: pair[1]})
	}
	return es
}

func put(key string, pairs ...string) kcv.Mutation {
	return kcv.Mutation{Row: row(key), Put: entries(pairs...)}
}

func remove(key string, columns ...string) kcv.Mutation {
	return kcv.Mutation{Row: row(key), Delete: columns}
}

func batch(mutations ...kcv.Mutation) (b kcv.Batch) {
	for _, m := range mutations {
		b.Changes = append(b.Changes, kcv.Change{Mutation: m})
	}
	return b
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(what string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("%s: got the error %v, want %v", what, err, want)
	}
}

// update commits mutations in a transaction that reads nothing.
func (f *fixture) update(mutations ...kcv.Mutation) (kcv.Position, error) {
	return f.db.Update(f.ctx, func(tx *kcv.Tx) error { return tx.Mutate(mutations...) })
}

func (f *fixture) commit(mutations ...kcv.Mutation) kcv.Position {
	f.Helper()
	p, err := f.update(mutations...)
	f.ok(err)
	return p
}

// write commits a batch through the primitive, naming its rows in the batch's order.
func (f *fixture) write(b kcv.Batch) (kcv.Position, error) {
	var rows []kcv.Row
	for _, c := range b.Changes {
		rows = append(rows, c.Row)
	}
	return f.db.Write(f.ctx, rows, func(*kcv.Locked) (kcv.Batch, error) { return b, nil })
}

func (f *fixture) read(key string) kcv.Result {
	f.Helper()
	results, err := f.db.Read(f.ctx, kcv.Query{Row: row(key)})
	f.ok(err)
	return results[0]
}

// wantRow checks a row's version and all its columns.
func (f *fixture) wantRow(key string, version uint64, pairs ...string) {
	f.Helper()
	got := f.read(key)
	equal(f, fmt.Sprintf("version of row %.40q", key), got.Header.Version, version)
	same(f, fmt.Sprintf("row %.40q", key), got.Entries, entries(pairs...))
}

func (f *fixture) head() kcv.Position {
	f.Helper()
	p, err := f.db.Head(f.ctx)
	f.ok(err)
	return p
}

// log returns every record after a position.
func (f *fixture) log(after kcv.Position) (records []kcv.Record) {
	f.Helper()
	for {
		page, err := f.db.Log(f.ctx, after, 1000)
		f.ok(err)
		if len(page) == 0 {
			return records
		}
		records = append(records, page...)
		after = page[len(page)-1].Position
	}
}

// parallel runs n workers at once, and ends the test if any fails.
func (f *fixture) parallel(n int, work func(worker int) error) {
	f.Helper()
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { errs[i] = work(i) })
	}
	wg.Wait()
	f.ok(errors.Join(errs...))
}

// failer is what the tests of package testing and those of rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func equal[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func same[T comparable](t failer, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			equal(t, fmt.Sprintf("%s, item %d", what, i), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d items, want %d", what, len(got), len(want))
	}
}

func collect[T any](t failer, seq iter.Seq2[T, error]) (items []T) {
	t.Helper()
	for item, err := range seq {
		if err != nil {
			t.Fatalf("scan: %v", err)
		}
		items = append(items, item)
	}
	return items
}
