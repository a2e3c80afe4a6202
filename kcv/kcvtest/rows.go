package kcvtest

import (
	"slices"

	"github.com/taograph/taograph/kcv"
)

func testStores(f *fixture) {
	f.commit(put("k", "c", "v"), kcv.Mutation{Row: kcv.Row{Store: otherStore, Key: "k"}, Put: entries("c", "v")})
	longer := newFixture(f.T, f.backend, f.namespace+"-longer", f.shards)
	f.ok(longer.db.OpenStore(f.ctx, "foreign"))
	longer.commit(kcv.Mutation{Row: kcv.Row{Store: "foreign", Key: "k"}, Put: entries("c", "v")})
	f.ok(f.db.OpenStore(f.ctx, store+"_too"))
	f.commit(kcv.Mutation{Row: kcv.Row{Store: store + "_too", Key: "k"}, Put: entries("c", "v")})

	fresh, err := kcv.Open(f.ctx, f.backend, f.namespace, kcv.Options{})
	f.ok(err)
	stores, err := fresh.Stores(f.ctx)
	f.ok(err)
	same(f, "stores", stores, []string{store, store + "_too", otherStore})
}

func testErase(f *fixture) {
	before := f.commit(put("gone", "c", "v"), put("kept", "c", "v"))
	erase := kcv.Change{Mutation: remove("gone", "c"), Erase: true}
	_, err := f.write(kcv.Batch{Changes: []kcv.Change{erase}})
	f.fails("erase within an epoch", err, kcv.ErrInvalid)
	_, err = f.write(kcv.Batch{Changes: []kcv.Change{{Mutation: put("gone", "c", "v"), Erase: true}}, NextEpoch: true})
	f.fails("erase with an addition", err, kcv.ErrInvalid)
	f.wantRow("gone", 1, "c", "v")

	_, err = f.write(kcv.Batch{Changes: []kcv.Change{erase, {Mutation: remove("never"), Erase: true}}, NextEpoch: true})
	f.ok(err)
	f.wantRow("gone", 0)
	var keys []string
	for _, c := range collect(f, f.db.Scan(f.ctx, store, "", "")) {
		keys = append(keys, c.Key)
	}
	same(f, "keys", slices.Compact(keys), []string{"kept"})
	logged := f.log(before)[0].Changes[0]
	equal(f, "logged as erased", logged.Erase, true)
	equal(f, "logged header", logged.Header, kcv.Header{})
	same(f, "logged deletions", logged.Delete, []string{"c"})

	f.commit(put("gone", "d", "w"))
	f.wantRow("gone", 1, "d", "w")
}

func testRaisedVersion(f *fixture) {
	for _, c := range []struct{ asked, want uint64 }{{1 << 40, 1 << 40}, {7, 1<<40 + 1}, {0, 1<<40 + 2}, {1 << 41, 1 << 41}} {
		before := f.head()
		_, err := f.write(kcv.Batch{Changes: []kcv.Change{{Mutation: put("k", "c", "v"), Header: kcv.Header{Version: c.asked}}}})
		f.ok(err)
		f.wantRow("k", c.want, "c", "v")
		equal(f, "logged version", f.log(before)[0].Changes[0].Header.Version, c.want)
	}
}

func testBatchNote(f *fixture) {
	var heard, logged []string
	defer f.db.Notify(func(r kcv.Record) { heard = append(heard, r.Note) })()
	before, notes := f.head(), []string{"why\x00\xff", ""}
	for _, note := range notes {
		b := batch(put("k", "c", "v"))
		b.Note = note
		_, err := f.write(b)
		f.ok(err)
	}
	for _, r := range f.log(before) {
		logged = append(logged, r.Note)
		same(f, "logged additions", r.Changes[0].Put, entries("c", "v"))
	}
	same(f, "notes in the log", logged, notes)
	same(f, "notes heard", heard, notes)
}

func testTxReadsStoredHeaders(f *fixture) {
	_, err := f.write(kcv.Batch{Changes: []kcv.Change{{Mutation: put("k", "a", "1"), Header: kcv.Header{Data: "data"}}}})
	f.ok(err)
	tx := f.db.Begin()
	f.ok(tx.Mutate(put("k", "b", "2"), put("new", "c", "3")))
	results, err := tx.Read(f.ctx, kcv.Query{Row: row("k")}, kcv.Query{Row: row("k"), Slice: kcv.Column("b")}, kcv.Query{Row: row("new")})
	f.ok(err)
	stored := kcv.Header{Version: 1, Data: "data"}
	same(f, "headers", []kcv.Header{results[0].Header, results[1].Header, results[2].Header}, []kcv.Header{stored, stored, {}})
	same(f, "columns", results[0].Entries, entries("a", "1", "b", "2"))
	_, err = tx.Commit(f.ctx)
	f.ok(err)
	equal(f, "header after the commit", f.read("k").Header, kcv.Header{Version: 2, Data: "data"})
}
