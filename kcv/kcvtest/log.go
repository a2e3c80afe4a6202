package kcvtest

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/taograph/taograph/kcv"
)

var farFuture = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)

func sameChanges(t failer, got []kcv.Change, want ...kcv.Change) {
	t.Helper()
	equal(t, "number of changes", len(got), len(want))
	for i, w := range want {
		equal(t, "changed row", got[i].Row, w.Row)
		equal(t, "logged header", got[i].Header, w.Header)
		equal(t, "note", got[i].Note, w.Note)
		same(t, "deletions", got[i].Delete, w.Delete)
		same(t, "additions", got[i].Put, w.Put)
	}
}

func testLog(f *fixture) {
	start := f.head()
	equal(f, "number of a new log's head", start.Seq, 0)
	equal(f, "records of a new log", len(f.log(start)), 0)

	other := kcv.Mutation{Row: kcv.Row{Store: otherStore, Key: "a"}, Put: entries("c", "v")}
	first := f.commit(other, put("k", "b", "2", "a", "1"))
	second := f.commit(remove("k", "a"))

	records := f.log(start)
	equal(f, "records", len(records), 2)
	same(f, "positions",
		[]kcv.Position{records[0].Previous, records[0].Position, records[1].Previous, records[1].Position},
		[]kcv.Position{start, first, first, second})
	sameChanges(f, records[0].Changes,
		kcv.Change{Mutation: put("k", "a", "1", "b", "2"), Header: kcv.Header{Version: 1}},
		kcv.Change{Mutation: other, Header: kcv.Header{Version: 1}})
	sameChanges(f, records[1].Changes, kcv.Change{Mutation: remove("k", "a"), Header: kcv.Header{Version: 2}})

	for limit, want := range map[int]int{1: 1, math.MaxInt: 2} {
		page, err := f.db.Log(f.ctx, start, limit)
		f.ok(err)
		equal(f, "records within a limit", len(page), want)
	}
	_, err := f.db.Log(f.ctx, start, 0)
	f.fails("a limit of 0", err, kcv.ErrInvalid)

	again := newFixture(f.T, f.backend, f.namespace, f.shards)
	equal(f, "head after opening again", again.head(), second)
}

func testLogUnderConcurrentWriters(f *fixture) {
	const writers, each = 8, 15
	start := f.head()
	var acknowledged sync.Map // position to value
	var followed []kcv.Record
	f.parallel(writers+1, func(w int) error {
		if w == writers {
			var err error
			followed, err = f.follow(start, writers*each)
			return err
		}
		for i := range each {
			value := fmt.Sprint(w, i)
			p, err := f.update(put(fmt.Sprint(w%5), "c", value))
			if err != nil {
				return err
			}
			acknowledged.Store(p, value)
		}
		return nil
	})
	versions := map[string]uint64{}
	for i, r := range followed {
		equal(f, "number", r.Position.Seq, uint64(i+1))
		c := r.Changes[0]
		value, _ := acknowledged.Load(r.Position)
		equal[any](f, "value at a position", c.Put[0].Value, value)
		versions[c.Key]++
		equal(f, "version", c.Header.Version, versions[c.Key])
	}
	equal(f, "head", f.head(), followed[len(followed)-1].Position)
}

// follow reads n records while they are being written.
func (f *fixture) follow(after kcv.Position, n int) (records []kcv.Record, err error) {
	for deadline := time.Now().Add(time.Minute); len(records) < n; {
		page, err := f.db.Log(f.ctx, after, 7)
		if err != nil {
			return nil, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("the log stopped at %d of %d records", len(records), n)
		}
		for _, r := range page {
			records, after = append(records, r), r.Position
		}
	}
	return records, nil
}

func testVerify(f *fixture) {
	start := f.head()
	p := f.commit(put("k", "c", "1"))
	head := f.commit(put("k", "c", "2"))
	for _, good := range []kcv.Position{start, p, head} {
		f.ok(f.db.Verify(f.ctx, good))
	}
	for name, bad := range map[string]kcv.Position{
		"no position":      {},
		"another log":      {Log: p.Log + 1, Seq: p.Seq, Commit: p.Commit},
		"a fork":           {Log: p.Log, Seq: p.Seq, Commit: p.Commit + 1},
		"a fork at head":   {Log: p.Log, Seq: head.Seq, Commit: p.Commit},
		"a rewind":         {Log: p.Log, Seq: head.Seq + 1, Commit: head.Commit},
		"the last numeral": {Log: p.Log, Seq: math.MaxUint64},
	} {
		f.fails("Verify of "+name, f.db.Verify(f.ctx, bad), kcv.ErrHistoryLost)
		_, err := f.db.Log(f.ctx, bad, 10)
		f.fails("Log after "+name, err, kcv.ErrHistoryLost)
	}
}

func testTrim(f *fixture) {
	start := f.head()
	for i := range 9 {
		f.commit(put("k", "c", fmt.Sprint(i)))
	}
	records := f.log(start)
	f.ok(f.db.Trim(f.ctx, time.Time{}))
	f.ok(f.db.Verify(f.ctx, start))

	f.ok(f.db.Trim(f.ctx, records[5].Time))
	equal(f, "records after the last old one", len(f.log(records[4].Position)), 4)
	f.fails("Verify", f.db.Verify(f.ctx, records[3].Position), kcv.ErrTrimmed)
	_, err := f.db.Log(f.ctx, start, 10)
	f.fails("Log", err, kcv.ErrTrimmed)

	head := f.head()
	f.ok(f.db.Trim(f.ctx, farFuture))
	f.fails("Verify", f.db.Verify(f.ctx, records[7].Position), kcv.ErrTrimmed)
	next := f.commit(put("k", "c", "last"))
	equal(f, "the record after a full trim", f.log(head)[0].Position, next)
	f.wantRow("k", 10, "c", "last")
}

func testNotify(f *fixture) {
	start := f.head()
	var heard []kcv.Record
	stop := f.db.Notify(func(r kcv.Record) { heard = append(heard, r) })
	f.commit(put("k", "b", "2", "a", "1"), remove("j", "x"))
	_, err := f.write(kcv.Batch{})
	f.ok(err)
	stop()
	f.commit(put("k", "c", "3"))

	logged := f.log(start)[0]
	equal(f, "records heard", len(heard), 1)
	equal(f, "position", heard[0].Position, logged.Position)
	equal(f, "time", heard[0].Time, logged.Time)
	if heard[0].Previous != (kcv.Position{}) {
		equal(f, "previous position", heard[0].Previous, start)
	}
	sameChanges(f, heard[0].Changes, logged.Changes...)
}
