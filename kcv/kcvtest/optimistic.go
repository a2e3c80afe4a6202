package kcvtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/kcv"
)

// rowReader is what a View and a Locked have in common.
type rowReader interface {
	Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error)
}

// writeSomehow writes without locks if the back end lets it, and otherwise with them.
func (f *fixture) writeSomehow(compute func(rowReader) (kcv.Batch, error)) (kcv.Position, error) {
	p, err := f.db.WriteUnlocked(f.ctx, func(v *kcv.View) (kcv.Batch, error) { return compute(v) })
	for errors.Is(err, kcv.ErrMustLock) || errors.As(err, new(*kcv.HeldError)) {
		p, err = f.db.TryWrite(f.ctx, nil, func(l *kcv.Locked) (kcv.Batch, error) { return compute(l) })
	}
	return p, err
}

// Whatever a back end caches, a writer sees what a reader does.
func testWriteUnlocked(f *fixture) {
	keys, columns := []string{"a", "a\x00", "b"}, []string{"x", "y", "\x00"}
	values := []string{"", "1", "2", strings.Repeat("large", 20_000)}
	var queries []kcv.Query
	for _, key := range keys {
		for _, s := range []kcv.Slice{kcv.Column(""), kcv.Column("x"), kcv.Column("y"), kcv.Column("\x00"), {Limit: 1}} {
			queries = append(queries, kcv.Query{Row: row(key), Slice: s})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 60 {
		key, column := keys[random.IntN(len(keys))], columns[random.IntN(len(columns))]
		b := batch(put(key, column, values[random.IntN(len(values))]))
		switch random.IntN(8) {
		case 0, 1:
			b = batch(remove(key, column))
		case 2:
			b = kcv.Batch{Changes: []kcv.Change{{Mutation: remove(key, columns...), Erase: true}}, NextEpoch: true}
		case 3:
			b = kcv.Batch{}
		}
		if step%5 == 4 {
			_, err := f.write(b)
			f.ok(err)
			continue
		}
		var seen []kcv.Result
		before := f.head()
		at, err := f.writeSomehow(func(r rowReader) (_ kcv.Batch, err error) {
			seen, err = r.Read(f.ctx, queries...)
			stored, failed := f.db.Read(f.ctx, queries...)
			for i := range min(len(seen), len(stored)) {
				equal(f, fmt.Sprintf("header at step %d", step), seen[i].Header, stored[i].Header)
				same(f, fmt.Sprintf("columns at step %d", step), seen[i].Entries, stored[i].Entries)
			}
			return b, errors.Join(err, failed)
		})
		f.ok(err)
		equal(f, "position", at, f.head())
		equal(f, "records", len(f.log(before)), len(b.Changes))
	}
	_, err := f.writeSomehow(func(rowReader) (kcv.Batch, error) { return kcv.Batch{Epoch: 1 << 40}, nil })
	f.fails("a batch of another epoch", err, kcv.ErrEpoch)
}

func testViewKeys(f *fixture) {
	long := put("k2")
	for i := range 200 {
		long.Put = append(long.Put, kcv.Entry{Column: strconv.Itoa(i)})
	}
	f.commit(put("j", "c", ""), put("k1", "c", ""), long, put("k2\x00", "c", ""), put("k3", "c", ""), put("l", "c", ""))
	_, err := f.db.WriteUnlocked(f.ctx, func(v *kcv.View) (kcv.Batch, error) {
		keys, err := v.Keys(f.ctx, store, "k", "l")
		slices.Sort(keys)
		same(f, "keys", keys, []string{"k1", "k2", "k2\x00", "k3"})
		return kcv.Batch{}, err
	})
	if !errors.Is(err, kcv.ErrMustLock) { // which a back end may always answer
		f.ok(err)
	}
}

// Each write reads both counters, and sets its own to one above the higher. So write skew shows, as a lost update does.
func testUnlockedAmongLocked(f *fixture) {
	const workers, each = 4, 15
	keys := []string{"a", "b"}
	highest := func(r rowReader) (n int, _ error) {
		results, err := r.Read(f.ctx, kcv.Query{Row: row("a"), Slice: kcv.Column("n")}, kcv.Query{Row: row("b"), Slice: kcv.Column("n")})
		for _, result := range results {
			for _, e := range result.Entries {
				n = max(n, len(e.Value))
			}
		}
		return n, err
	}
	f.parallel(workers, func(worker int) (err error) {
		raise := func(r rowReader) (kcv.Batch, error) {
			n, err := highest(r)
			return batch(put(keys[worker%2], "n", strings.Repeat("|", n+1))), err
		}
		for i := 0; i < each && err == nil; i++ {
			if worker == 0 {
				_, err = f.db.Write(f.ctx, nil, func(l *kcv.Locked) (kcv.Batch, error) { return raise(l) })
			} else {
				_, err = f.writeSomehow(raise)
			}
		}
		return err
	})
	n, err := highest(f.db)
	f.ok(err)
	equal(f, "the higher counter", n, workers*each)
}
