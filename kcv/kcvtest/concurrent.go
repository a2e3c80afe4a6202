package kcvtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/taograph/taograph/kcv"
)

// total adds up the balances, one in each row.
func total(rows ...[]kcv.Entry) (sum int) {
	for _, e := range slices.Concat(rows...) {
		n, _ := strconv.Atoi(e.Value) // a damaged balance counts as 0, which spoils the sum
		sum += n
	}
	return sum
}

func testBankTransfers(f *fixture) {
	const accounts, balance, tellers, each = 5, 10, 6, 12
	var all []kcv.Query
	for i := range accounts {
		f.commit(put(strconv.Itoa(i), "c", strconv.Itoa(balance)))
		all = append(all, kcv.Query{Row: row(strconv.Itoa(i))})
	}
	audit := func() error {
		var sum int
		_, err := f.db.Update(f.ctx, func(tx *kcv.Tx) error {
			sum = 0
			for _, q := range all { // one at a time, to give transfers room
				es, err := tx.Slice(f.ctx, q.Row, q.Slice)
				if err != nil {
					return err
				}
				sum += total(es)
			}
			return nil
		})
		if err == nil && sum != accounts*balance {
			return fmt.Errorf("an audit found %d, want %d", sum, accounts*balance)
		}
		return err
	}
	transfer := func(from, to kcv.Query, amount int) error {
		_, err := f.db.Update(f.ctx, func(tx *kcv.Tx) error {
			both, err := tx.Read(f.ctx, from, to)
			if err != nil || total(both[0].Entries) < amount {
				return err
			}
			return tx.Mutate(put(from.Key, "c", strconv.Itoa(total(both[0].Entries)-amount)), put(to.Key, "c", strconv.Itoa(total(both[1].Entries)+amount)))
		})
		return err
	}
	f.parallel(tellers+1, func(w int) (err error) {
		random := rand.New(rand.NewPCG(1, uint64(w)))
		for i := 0; i < each && err == nil; i++ {
			if pair := random.Perm(accounts); w < tellers {
				err = transfer(all[pair[0]], all[pair[1]], 1+random.IntN(balance))
			} else {
				err = audit()
			}
		}
		return err
	})
	f.ok(audit())
	for _, q := range all {
		if n := total(f.read(q.Key).Entries); n < 0 {
			f.Errorf("account %s is overdrawn: %d", q.Key, n)
		}
	}
}

func testOneWinnerForAnAbsentRow(f *fixture) {
	for round := range 5 {
		key := fmt.Sprint("email", round)
		var winners atomic.Int32
		f.parallel(8, func(w int) error {
			tx := f.db.Begin()
			err := errors.Join(tx.ExpectAbsent(row(key), "owner"), tx.Mutate(put(key, "owner", "taken", fmt.Sprint(w), "")), f.commitError(tx))
			if err == nil {
				winners.Add(1)
			}
			if errors.Is(err, kcv.ErrConflict) {
				return nil
			}
			return err
		})
		equal(f, "winners", winners.Load(), 1)
		equal(f, "columns", len(f.read(key).Entries), 2)
	}
}

// In each round all writers meet on rows that exist and on rows that do not yet.
func testSixteenWriters(f *fixture) {
	const writers, rounds, width = 16, 8, 6
	f.parallel(writers, func(w int) error {
		for round := range rounds {
			var mutations []kcv.Mutation
			for i := range width {
				m := put(fmt.Sprint(round+i), fmt.Sprint(w, round), "", "shared", "")
				m.Delete = []string{fmt.Sprint(w, round-1)}
				if (w+i)%3 == 0 {
					m.Put, m.Delete = m.Put[:1], append(m.Delete, "shared")
				}
				mutations = append(mutations, m)
			}
			if w%2 == 1 {
				slices.Reverse(mutations)
			}
			if _, err := f.write(batch(mutations...)); err != nil {
				return err
			}
		}
		return nil
	})
	equal(f, "commits", f.head().Seq, writers*rounds)
	for key := range rounds + width - 1 {
		got := f.read(fmt.Sprint(key))
		visits := min(key, rounds-1) - max(0, key-width+1) + 1
		equal(f, "version", got.Header.Version, uint64(writers*visits))
		own := slices.DeleteFunc(got.Entries, func(e kcv.Entry) bool { return e.Column == "shared" })
		equal(f, "columns left", len(own), writers)
	}
}
