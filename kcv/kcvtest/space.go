package kcvtest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/taograph/taograph/kcv"
)

// wantDropped checks that every kind of call on f's namespace fails.
func (f *fixture) wantDropped() {
	f.Helper()
	_, err := f.db.Read(f.ctx, kcv.Query{Row: row("k")})
	f.fails("read", err, kcv.ErrNotFound)
	f.fails("scan", firstError(f.db.Scan(f.ctx, store, "", "")), kcv.ErrNotFound)
	_, err = f.update(put("late", "c", "v"))
	f.fails("write", err, kcv.ErrNotFound)
	_, err = f.db.Head(f.ctx)
	f.fails("head", err, kcv.ErrNotFound)
	_, err = f.db.Snapshot(f.ctx)
	f.fails("snapshot", err, kcv.ErrNotFound)
	_, err = f.db.Size(f.ctx)
	f.fails("size", err, kcv.ErrNotFound)
	_, err = f.db.Stores(f.ctx)
	f.fails("stores", err, kcv.ErrNotFound)
	f.fails("open a store", f.db.OpenStore(f.ctx, "late"), kcv.ErrNotFound)
	f.fails("trim", f.db.Trim(f.ctx, farFuture), kcv.ErrNotFound)
}

func testDrop(f *fixture) {
	neighbour := newFixture(f.T, f.backend, f.namespace+"-b", 1)
	neighbour.commit(put("k", "c", "theirs"))
	old := f.commit(put("k", "c", "v"), kcv.Mutation{Row: kcv.Row{Store: otherStore, Key: "k"}, Put: entries("c", "v")})
	unread, err := f.db.Snapshot(f.ctx)
	f.ok(err)
	defer unread.Close()
	if _, shared := f.backend.(kcv.Pooled); shared { // whose Drop gives way to a snapshot
		f.ok(unread.Close())
	}

	f.fails("a bad name", kcv.Drop(f.ctx, f.backend, "test%"), kcv.ErrInvalid)
	f.ok(kcv.Drop(f.ctx, f.backend, "test")) // missing, and the start of others' names
	f.wantRow("k", 1, "c", "v")
	for range 2 {
		f.ok(kcv.Drop(f.ctx, f.backend, f.namespace))
	}
	f.wantDropped()
	_, err = unread.Read(f.ctx, kcv.Query{Row: row("k")})
	f.fails("read a snapshot", err, kcv.ErrNotFound)
	f.ok(unread.Close())

	openOnly := func(log uint64) error {
		_, err := kcv.Open(f.ctx, f.backend, f.namespace, kcv.Options{Log: log})
		return err
	}
	f.fails("open the dropped log", openOnly(old.Log), kcv.ErrNotFound)
	again := newFixture(f.T, f.backend, f.namespace, 2)
	f.fails("open the replaced log", openOnly(old.Log), kcv.ErrNotFound)
	f.ok(openOnly(again.head().Log))
	f.wantDropped()
	for _, name := range []string{store, otherStore} {
		equal(f, "cells of "+name, len(collect(f, again.db.Scan(f.ctx, name, "", ""))), 0)
	}
	equal(f, "commits", again.head().Seq, 0)
	f.fails("a position in the old log", again.db.Verify(f.ctx, old), kcv.ErrHistoryLost)
	again.commit(put("k", "d", "new"))
	again.wantRow("k", 1, "d", "new")
	neighbour.wantRow("k", 1, "c", "theirs")
}

// No commit may outlive the namespace, or bring a part of it back.
func testDropAmongWriters(f *fixture) {
	const writers = 3
	writing := make(chan bool, writers)
	f.parallel(writers+1, func(worker int) (err error) {
		if worker == writers {
			for range writers {
				<-writing
			}
			for err = kcv.ErrConflict; errors.Is(err, kcv.ErrConflict); { // it may give way to a slow writer
				err = kcv.Drop(f.ctx, f.backend, f.namespace)
			}
			return err
		}
		for i := 0; err == nil; i++ {
			_, err = f.update(put(fmt.Sprint(worker, "-", i), "c", "v"))
			if i == 0 {
				writing <- true
			}
		}
		if errors.Is(err, kcv.ErrNotFound) {
			return nil
		}
		return err
	})
	again := newFixture(f.T, f.backend, f.namespace, f.shards)
	equal(f, "cells", len(collect(f, again.db.Scan(f.ctx, store, "", ""))), 0)
	equal(f, "commits", again.head().Seq, 0)
}

func (f *fixture) size() int64 {
	f.Helper()
	n, err := f.db.Size(f.ctx)
	f.ok(err)
	return n
}

func testSize(f *fixture) {
	const step, rows = 1 << 20, 16
	neighbour := newFixture(f.T, f.backend, f.namespace+"-b", 1)
	theirs, empty := neighbour.size(), f.size()
	// The log gets much, and the store little.
	_, err := f.write(kcv.Batch{Changes: batch(put("k", "c", "v")).Changes, Note: strings.Repeat("n", step)})
	f.ok(err)
	if grown := f.size() - empty; grown < 0 || grown > step/8 {
		f.Fatalf("a note in the log grew the stores by %d bytes", grown)
	}

	snapshot, err := f.db.Snapshot(f.ctx) // which must neither hold Size up, nor be spoilt by it
	f.ok(err)
	defer snapshot.Close()
	equal(f, "cells of the snapshot", len(collect(f, snapshot.Scan(f.ctx, store, "", ""))), 2)
	var written int64
	for _, name := range []string{store, otherStore} {
		var mutations []kcv.Mutation
		for i := range rows {
			mutations = append(mutations, kcv.Mutation{Row: kcv.Row{Store: name, Key: fmt.Sprint(i)}, Put: entries("c", strings.Repeat("v", step/rows))})
		}
		f.commit(mutations...)
		written += step
		if grown := f.size() - empty; grown < written || grown > 4*written {
			f.Fatalf("%d bytes grew the stores by %d", written, grown)
		}
	}
	equal(f, "cells of the snapshot", len(collect(f, snapshot.Scan(f.ctx, store, "", ""))), 2)
	equal(f, "size of a neighbour", neighbour.size(), theirs)
}
