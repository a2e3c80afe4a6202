package kcvtest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/taograph/taograph/kcv"
)

var errRefused = errors.New("the caller refused")

func testDeletionsBeforeAdditions(f *fixture) {
	mutation := func(key string) kcv.Mutation {
		return kcv.Mutation{Row: row(key), Delete: []string{"b", "a", "never", "b"}, Put: entries("c", "lost", "a", "new", "c", "won")}
	}
	f.commit(put("tx", "a", "old", "b", "old"), put("batch", "a", "old", "b", "old"))
	f.commit(mutation("tx"))
	_, err := f.write(batch(mutation("batch")))
	f.ok(err)
	f.wantRow("tx", 2, "a", "new", "c", "won")
	f.wantRow("batch", 2, "a", "new", "c", "won")

	f.commit(put("tx", "d", "brief"), remove("tx", "d")) // but mutations apply in order
	f.wantRow("tx", 3, "a", "new", "c", "won")
}

func testVersionsNeverRepeat(f *fixture) {
	f.wantRow("k", 0)
	f.commit(put("k", "c", "v"))
	stale := f.db.Begin()
	_, _, err := stale.Get(f.ctx, row("k"), "c")
	f.ok(err)

	f.commit(remove("k", "c"))
	f.wantRow("k", 2)
	f.ok(f.db.Trim(f.ctx, farFuture))
	f.commit(put("k", "c", "v"))
	f.wantRow("k", 3, "c", "v")

	_, err = stale.Commit(f.ctx)
	f.fails("commit after the row was deleted and made again", err, kcv.ErrConflict)
}

func testHeadersAndNotes(f *fixture) {
	start := f.head()
	_, err := f.write(kcv.Batch{Changes: []kcv.Change{
		{Mutation: put("k", "c", "v"), Header: kcv.Header{Data: "data"}, Note: "note"},
	}})
	f.ok(err)
	f.commit(put("k", "d", "w")) // a transaction leaves the header's data alone

	equal(f, "header", f.read("k").Header, kcv.Header{Version: 2, Data: "data"})
	f.wantRow("k", 2, "c", "v", "d", "w")
	equal(f, "scanned header", collect(f, f.db.Scan(f.ctx, store, "", ""))[0].Value, "data")
	sameChanges(f, f.log(start)[0].Changes, kcv.Change{Mutation: put("k"), Header: kcv.Header{Version: 1}, Note: "note"})
}

func testRefusedBatchLeavesNothing(f *fixture) {
	start := f.commit(put("old", "c", "v"))
	rows := []kcv.Row{row("old"), row("new"), row("old")}
	for _, c := range []struct {
		batch     kcv.Batch
		err, want error
	}{
		{batch(put("old", "c", "w"), put("new", "c", "w")), errRefused, errRefused},
		{batch(put("new", "c", "w"), put("new", "d", "w")), nil, kcv.ErrInvalid},
		{kcv.Batch{NextEpoch: true}, nil, kcv.ErrInvalid},
	} {
		_, err := f.db.Write(f.ctx, rows, func(*kcv.Locked) (kcv.Batch, error) { return c.batch, c.err })
		f.fails("write", err, c.want)
	}
	p, err := f.db.Write(f.ctx, rows, func(*kcv.Locked) (kcv.Batch, error) { return kcv.Batch{}, nil })
	f.ok(err)
	equal(f, "position of an empty batch", p, start)
	equal(f, "head", f.head(), start)

	// Nor does a commit leave anything in a row that it only locked.
	_, err = f.db.Write(f.ctx, rows, func(*kcv.Locked) (kcv.Batch, error) { return batch(remove("old", "c")), nil })
	f.ok(err)
	same(f, "cells", collect(f, f.db.Scan(f.ctx, store, "", "")), []kcv.Cell{{Key: "old", Version: 2}})
}

// As SQL the batch is past MariaDB's packet of 16 MiB, and its record has many parts.
func testLargeValues(f *fixture) {
	var all [256]byte
	for i := range all {
		all[i] = byte(i)
	}
	stem := strings.Repeat(string(all[:251]), kcv.MaxValue/250) // a prime period shows parts out of order
	large := kcv.Change{
		Mutation: put("k", "a", stem[:kcv.MaxValue], "b", "small", "c", stem[1:1<<20]),
		Header:   kcv.Header{Version: 1, Data: stem[2 : kcv.MaxValue+2]},
	}
	start := f.head()
	f.commit(put("before", "c", "v"))
	at, err := f.write(kcv.Batch{Changes: []kcv.Change{large}})
	f.ok(err)
	last := f.commit(put("after", "c", "v"))

	got := f.read("k")
	equal(f, "header", got.Header, large.Header)
	same(f, "columns", got.Entries, large.Put)
	records := f.log(start)
	equal(f, "records", len(records), 3)
	equal(f, "position", records[1].Position, at)
	sameChanges(f, records[1].Changes, large)

	f.ok(f.db.Trim(f.ctx, farFuture))
	f.fails("Verify", f.db.Verify(f.ctx, at), kcv.ErrTrimmed)
	f.ok(f.db.Verify(f.ctx, last))
}

func testLockSetFollowsReads(f *fixture) {
	f.commit(put("a", "next", "c"), put("c", "next", "b"), put("b", "next", "end"))
	_, err := f.db.Write(f.ctx, []kcv.Row{row("a")}, func(l *kcv.Locked) (kcv.Batch, error) {
		for key := "a"; ; {
			results, err := l.Read(f.ctx, kcv.Query{Row: row(key)})
			if err != nil {
				return kcv.Batch{}, errRefused // even an error that hides its cause
			}
			if len(results[0].Entries) == 0 {
				return batch(put("unasked", "last", key)), nil
			}
			key = results[0].Entries[0].Value
		}
	})
	f.ok(err)
	f.wantRow("unasked", 1, "last", "end")

	round := 0
	_, err = f.db.Write(f.ctx, nil, func(l *kcv.Locked) (kcv.Batch, error) {
		round++
		return kcv.Batch{}, l.Lock(row(fmt.Sprint(round)))
	})
	f.fails("a set that never stops growing", err, kcv.ErrConflict)
}

func testPanicLeavesNoLock(f *fixture) {
	f.commit(put("old", "c", "v"))
	write := func() (recovered any) {
		defer func() { recovered = recover() }()
		_, err := f.db.Write(f.ctx, []kcv.Row{row("old"), row("new")}, func(*kcv.Locked) (kcv.Batch, error) { panic(errRefused) })
		return fmt.Sprint("no panic, but ", err)
	}
	for range 50 { // more than a back end has connections
		equal[any](f, "recovered", write(), errRefused)
	}
	f.commit(put("old", "c", "w"), put("new", "c", "w"))
	f.wantRow("old", 2, "c", "w")
}

func testCancelledWrite(f *fixture) {
	start := f.commit(put("k", "c", "v"))
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	_, err := f.db.Write(ctx, []kcv.Row{row("k")}, func(*kcv.Locked) (kcv.Batch, error) {
		cancel()
		return batch(put("k", "c", "w")), nil
	})
	f.fails("Write", err, context.Canceled)
	_, err = f.db.Read(ctx, kcv.Query{Row: row("k")})
	f.fails("Read", err, context.Canceled)
	equal(f, "head", f.head(), start)
	f.commit(put("k", "d", "w"))
	f.wantRow("k", 2, "c", "v", "d", "w")
}

func testEpochs(f *fixture) {
	write := func(epoch uint64, next bool) error {
		b := batch(put("k", "epoch", fmt.Sprint(epoch)))
		b.Epoch, b.NextEpoch = epoch, next
		_, err := f.write(b)
		return err
	}
	f.fails("a future epoch", write(2, false), kcv.ErrEpoch)
	f.ok(write(1, false))
	f.ok(write(1, true))
	f.fails("a past epoch", write(1, false), kcv.ErrEpoch)
	f.fails("moving a past epoch", write(1, true), kcv.ErrEpoch)
	_, err := f.write(kcv.Batch{Epoch: 1})
	f.fails("an empty batch of a past epoch", err, kcv.ErrEpoch)
	f.ok(write(2, false))
	f.ok(write(0, true))
	f.ok(write(0, false))
	f.ok(write(3, false))
	f.wantRow("k", 6, "epoch", "3")
	equal(f, "commits", f.head().Seq, 6)

	b := batch(put("k", "after", "head"))
	b.After = f.head()
	_, err = f.write(b)
	f.ok(err)
	_, err = f.write(b)
	f.fails("a batch after a commit that is no longer the last", err, kcv.ErrEpoch)
	equal(f, "commits", f.head().Seq, 7)
}
