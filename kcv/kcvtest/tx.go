package kcvtest

import (
	"cmp"

	"github.com/taograph/taograph/kcv"
)

// get reads the column "c" of a row, empty if it is absent.
func (f *fixture) get(tx *kcv.Tx, key string) string {
	f.Helper()
	value, _, err := tx.Get(f.ctx, row(key), "c")
	f.ok(err)
	return value
}

func (f *fixture) commitError(tx *kcv.Tx) error {
	_, err := tx.Commit(f.ctx)
	return err
}

func testCommitAndRollback(f *fixture) {
	f.commit(put("k", "a", "1", "b", "2", "c", "3", "d", "4"))
	begin := func() *kcv.Tx {
		tx := f.db.Begin()
		f.ok(tx.Mutate(remove("k", "a", "b"), put("k", "bb", "own")))
		got, err := tx.Slice(f.ctx, row("k"), kcv.Slice{Limit: 3})
		f.ok(err)
		same(f, "own writes", got, entries("bb", "own", "c", "3", "d", "4"))
		f.wantRow("k", 1, "a", "1", "b", "2", "c", "3", "d", "4")
		return tx
	}
	tx := begin()
	tx.Rollback()
	f.fails("Commit after Rollback", f.commitError(tx), kcv.ErrInvalid)

	_, err := f.db.Update(f.ctx, func(tx *kcv.Tx) error { return cmp.Or(tx.Mutate(remove("k", "a")), errRefused) })
	f.fails("Update", err, errRefused)

	tx = begin()
	p, err := tx.Commit(f.ctx)
	f.ok(err)
	tx.Rollback()
	equal(f, "position", p, f.head())
	f.wantRow("k", 2, "bb", "own", "c", "3", "d", "4")

	_, _, err = tx.Get(f.ctx, row("k"), "c")
	for _, err := range []error{err, tx.Mutate(remove("k", "c")), tx.ExpectAbsent(row("k"), "c"), f.commitError(tx)} {
		f.fails("use after Commit", err, kcv.ErrInvalid)
	}

	readOnly := f.db.Begin()
	f.get(readOnly, "k")
	covering, err := readOnly.Commit(f.ctx)
	f.ok(err)
	equal(f, "position of a read-only transaction", covering, p)
}

func testExpectations(f *fixture) {
	f.commit(put("k", "c", "v", "empty", ""))
	for _, c := range []struct {
		name   string
		expect func(*kcv.Tx) error
		want   error
	}{
		{"the value", func(tx *kcv.Tx) error { return tx.Expect(row("k"), "c", "v") }, nil},
		{"an absent column", func(tx *kcv.Tx) error { return tx.ExpectAbsent(row("k"), "d") }, nil},
		{"an absent row", func(tx *kcv.Tx) error { return tx.ExpectAbsent(row("none"), "c") }, nil},
		{"another value", func(tx *kcv.Tx) error { return tx.Expect(row("k"), "c", "V") }, kcv.ErrConflict},
		{"empty for absent", func(tx *kcv.Tx) error { return tx.Expect(row("k"), "d", "") }, kcv.ErrConflict},
		{"absent for empty", func(tx *kcv.Tx) error { return tx.ExpectAbsent(row("k"), "empty") }, kcv.ErrConflict},
	} {
		tx := f.db.Begin()
		f.ok(cmp.Or(c.expect(tx), tx.Mutate(put("passed", c.name, ""))))
		f.commit(put("k", "unrelated", c.name))
		f.fails(c.name, f.commitError(tx), c.want)
	}
	f.wantRow("passed", 3, "an absent column", "", "an absent row", "", "the value", "")

	first, second := f.db.Begin(), f.db.Begin()
	f.ok(cmp.Or(first.Expect(row("k"), "c", "v"), first.Mutate(put("k", "c", "first")), second.Expect(row("k"), "c", "v")))
	f.ok(f.commitError(first))
	f.fails("an expectation that was true when made", f.commitError(second), kcv.ErrConflict)
}

func testBlindWritesNeverConflict(f *fixture) {
	first, second := f.db.Begin(), f.db.Begin()
	f.ok(cmp.Or(first.Mutate(put("k", "a", "1", "c", "1")), second.Mutate(put("k", "b", "2", "c", "2"))))
	f.ok(f.commitError(second))
	f.ok(f.commitError(first))
	f.wantRow("k", 2, "a", "1", "b", "2", "c", "1")
}

// Each transaction reads the row that the other writes: at first an absent one.
func testWriteSkew(f *fixture) {
	for _, value := range []string{"made", "changed"} {
		first, second := f.db.Begin(), f.db.Begin()
		f.get(first, "b")
		f.get(second, "a")
		f.ok(cmp.Or(first.Mutate(put("a", "c", value)), second.Mutate(put("b", "c", "skewed"))))
		f.ok(f.commitError(first))
		f.fails("the second commit", f.commitError(second), kcv.ErrConflict)
		same(f, "the second's row", f.read("b").Entries, nil)
		f.commit(remove("b", "c"))
	}
}

func testTornReads(f *fixture) {
	setBoth := func(value string) { f.commit(put("a", "c", value), put("b", "c", value)) }
	setBoth("old")

	tx := f.db.Begin()
	f.get(tx, "a")
	setBoth("new")
	f.get(tx, "b")
	_, _, err := tx.Get(f.ctx, row("a"), "c")
	f.fails("a second read of a changed row", err, kcv.ErrConflict)
	f.fails("a read-only commit", f.commitError(tx), kcv.ErrConflict)

	for name, onTorn := range map[string]error{"read-only": nil, "failing": errRefused} {
		runs := 0
		var a, b string
		_, err := f.db.Update(f.ctx, func(tx *kcv.Tx) error {
			a = f.get(tx, "a")
			runs++
			if runs == 1 {
				setBoth(name)
			}
			b = f.get(tx, "b")
			if a != b {
				return onTorn
			}
			return nil
		})
		f.ok(err)
		equal(f, "runs of a "+name+" callback", runs, 2)
		same(f, "what it saw last", []string{a, b}, []string{name, name})
	}
}
