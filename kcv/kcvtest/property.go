package kcvtest

import (
	"cmp"
	"errors"
	"fmt"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/kcv"
)

// testModel runs random transactions against the model. A failure prints the seed
// that replays it with -rapid.seed.
func testModel(f *fixture) {
	run := 0
	rapid.Check(f.T, func(t *rapid.T) {
		run++
		prefix := fmt.Sprintf("%06d", run) // so that each run starts with no rows
		w := walk{t: t, f: f, gen: newGenerators(prefix), committed: model{}}
		for range rapid.IntRange(1, 4).Draw(t, "transactions") {
			w.transaction()
		}
		queries := w.gen.queries.Draw(t, "queries")
		results, err := f.db.Read(f.ctx, queries...)
		w.committed.check(t, queries, results, err)
		for _, s := range []string{store, otherStore} {
			same(t, "scan", collect(t, f.db.Scan(f.ctx, s, prefix, "")), w.committed.scan(s, prefix, ""))
		}
	})
}

type generators struct {
	mutations *rapid.Generator[[]kcv.Mutation]
	queries   *rapid.Generator[[]kcv.Query]
}

// Names are few, so that operations meet.
func newGenerators(prefix string) generators {
	column := rapid.SampledFrom([]string{"\x00", "A", "a", "a\x00", "a ", "b", "\xff"})
	bound := rapid.OneOf(rapid.Just(""), column)
	rows := rapid.SampledFrom([]kcv.Row{row(prefix), row(prefix + "\x00"), row(prefix + " "), {Store: otherStore, Key: prefix}})
	entry := rapid.Custom(func(t *rapid.T) kcv.Entry {
		return kcv.Entry{Column: column.Draw(t, "column"), Value: string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "value"))}
	})
	mutation := rapid.Custom(func(t *rapid.T) kcv.Mutation {
		return kcv.Mutation{Row: rows.Draw(t, "row"), Delete: rapid.SliceOfN(column, 0, 3).Draw(t, "delete"), Put: rapid.SliceOfN(entry, 0, 5).Draw(t, "put")}
	})
	query := rapid.Custom(func(t *rapid.T) kcv.Query {
		return kcv.Query{Row: rows.Draw(t, "row"), Slice: kcv.Slice{
			Start: bound.Draw(t, "start"), End: bound.Draw(t, "end"),
			Limit: rapid.IntRange(0, 3).Draw(t, "limit"), Reverse: rapid.Bool().Draw(t, "reverse"),
		}}
	})
	return generators{rapid.SliceOfN(mutation, 0, 5), rapid.SliceOfN(query, 0, 6)}
}

type walk struct {
	t         *rapid.T
	f         *fixture
	gen       generators
	committed model
}

// transaction writes, reads through its own writes, perhaps meets a rival, and ends.
func (w *walk) transaction() {
	t, tx := w.t, w.f.db.Begin()
	mutations, queries := w.gen.mutations.Draw(t, "mutations"), w.gen.queries.Draw(t, "queries")
	err := tx.Mutate(mutations...)
	got, readErr := tx.Read(w.f.ctx, queries...)
	equal(t, "error", cmp.Or(err, readErr), nil)
	before, own := w.committed, w.committed.after(mutations...)
	for i, q := range queries {
		same(t, describe(q), got[i].Entries, own.slice(q))
	}

	if rapid.Bool().Draw(t, "rival") {
		rival := w.gen.mutations.Draw(t, "rival's mutations")
		_, err := w.f.update(rival...)
		equal(t, "the rival's error", err, nil)
		w.committed = w.committed.after(rival...)
	}
	if rapid.IntRange(0, 7).Draw(t, "ending") == 7 {
		tx.Rollback()
		return
	}
	var want error
	for _, q := range queries {
		if w.committed[q.Row].version != before[q.Row].version {
			want = kcv.ErrConflict
		}
	}
	if err := w.f.commitError(tx); !errors.Is(err, want) {
		t.Fatalf("commit: got the error %v, want %v", err, want)
	}
	if want == nil {
		w.committed = w.committed.after(mutations...)
	}
}
