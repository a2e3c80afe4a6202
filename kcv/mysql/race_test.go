package mysql_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// In these tests a rival commits from inside compute, or from inside the proxy, so
// it always lands in the window under test.

func TestTwoWritersFindAnAbsentRowFree(t *testing.T) {
	errFree := errors.New("the row is free")
	outcomes := map[string]func(key string) (kcv.Batch, error){
		"writes it": func(key string) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: set(key, "9")}}}, nil
		},
		"only reads it": func(string) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: set("other", "9")}}}, nil
		},
		"writes nothing": func(string) (kcv.Batch, error) { return kcv.Batch{}, nil },
		"fails":          func(string) (kcv.Batch, error) { return kcv.Batch{}, errFree },
	}
	onBoth(t, func(t *testing.T, url string) {
		p, rival := start(t, url), start(t, url)
		for key, ifFree := range outcomes {
			var seen []string
			var theirs kcv.Position
			at, err := p.Write(t.Context(), rows(key, "other"), func(l *kcv.Locked) (kcv.Batch, error) {
				if seen == nil {
					theirs = rival.add(key)
				}
				results, err := l.Read(t.Context(), kcv.Query{Row: row(key)})
				check(t, err)
				seen = append(seen, fmt.Sprint(results[0].Header.Version, results[0].Entries))
				if results[0].Header.Version == 0 {
					return ifFree(key)
				}
				return kcv.Batch{}, nil
			})
			check(t, err)
			equal(t, "what a writer saw that "+key, strings.Join(seen, ", "), "0 [], 1 [{c 1}]")
			equal(t, "position", at, theirs)
			p.wantCount(key, 1)
			p.wantCount("other", 0)
		}
	})
}

// locked reports whether some transaction holds the header of a row.
func locked(t *testing.T, url, key string) bool {
	t.Helper()
	_, err := testdb.SQL(t, url).ExecContext(t.Context(), "SELECT 1 FROM n_s WHERE g_key = ? AND g_column = '' FOR UPDATE NOWAIT", key)
	if err != nil && !strings.Contains(err.Error(), "NOWAIT") && !strings.Contains(err.Error(), "Lock wait timeout") {
		t.Fatal(err)
	}
	return err != nil
}

// Otherwise rivals could beat a writer to one absent row after another.
func TestRetryLocksAbsentRows(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p, rival := start(t, url), start(t, url)
		var held []bool
		_, err := p.Write(t.Context(), rows("a", "b", "unwritten"), func(l *kcv.Locked) (kcv.Batch, error) {
			held = append(held, locked(t, url, "b"), locked(t, url, "unwritten"))
			if len(held) == 2 {
				rival.add("a")
			}
			return p.increments(l, "a", "b")
		})
		check(t, err)
		equal(t, "locks in two runs", fmt.Sprint(held), "[false false true true]")
		p.wantCount("a", 2)
		p.wantCount("b", 1)
		p.wantCount("unwritten", 0)
	})
}

func TestRowsToLockChangeBetweenRounds(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy := testdb.NewProxy(t, url)
		p, rival := start(t, proxy.URL()), start(t, url)
		rival.add("pointer", "1", "2")
		moved := make(chan error, 1)
		var targets []string
		_, err := p.Write(t.Context(), rows("pointer"), func(l *kcv.Locked) (kcv.Batch, error) {
			results, err := l.Read(t.Context(), kcv.Query{Row: row("pointer")})
			check(t, err)
			target := results[0].Entries[0].Value
			targets = append(targets, target)
			if len(targets) == 1 {
				before(proxy, "FOR UPDATE", func() { moved <- <-rival.addLater("pointer") })
			}
			b, err := p.increments(l, target)
			equal(t, "the target is locked", locked(t, url, target), err == nil)
			return b, err
		})
		check(t, errors.Join(err, await(t, "the rival", moved)))
		equal(t, "targets", strings.Join(targets, " "), "1 2 2")
		p.wantCount("1", 1)
		p.wantCount("2", 2)
	})
}

func TestCommitsOnDifferentRowsOverlap(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		p.add("a", "b", "c")
		var inner kcv.Position
		outer, err := p.Write(t.Context(), rows("a", "c", "absent"), func(l *kcv.Locked) (kcv.Batch, error) {
			equal(t, "the outer rows are locked", locked(t, url, "a") && locked(t, url, "c"), true)
			// So many rows of so small a table tempt the server to scan, and lock, all of it.
			var err error
			inner, err = p.Update(t.Context(), func(tx *kcv.Tx) (err error) {
				for i := 0; i < 500 && err == nil; i++ {
					err = tx.Mutate(kcv.Mutation{Row: row(strings.Repeat("b", i+1)), Delete: []string{"c"}})
				}
				return err
			})
			check(t, err)
			return p.increments(l, "a", "c", "absent")
		})
		check(t, err)
		equal(t, "numbers of the commits", [2]uint64{inner.Seq, outer.Seq}, [2]uint64{2, 3})
	})
}

func TestEpochMovesBeforeCommit(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p, rival := start(t, url), start(t, url)
		var moved kcv.Position
		_, err := p.Write(t.Context(), rows("k"), func(l *kcv.Locked) (kcv.Batch, error) {
			var err error
			moved, err = rival.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) {
				return kcv.Batch{Changes: []kcv.Change{{Mutation: set("schema", "2")}}, NextEpoch: true}, nil
			})
			check(t, err)
			b, err := p.increments(l, "k")
			b.Epoch = 1
			return b, err
		})
		fails(t, err, kcv.ErrEpoch)
		equal(t, "head", p.head(), moved)
		p.add("k")
		p.wantCount("k", 1)
	})
}

// A read of more than one statement has to share a snapshot.
func TestCommitInTheMiddleOfALongRead(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy := testdb.NewProxy(t, url)
		p, rival := start(t, proxy.URL()), start(t, url)
		rival.add("first", "last")
		queries := []kcv.Query{{Row: row("first")}}
		for i := range 600 {
			queries = append(queries, kcv.Query{Row: row(fmt.Sprint(i))})
		}
		added := make(chan error, 1)
		before(proxy, fmt.Sprintf("x'%x'", "last"), func() { added <- <-rival.addLater("first", "last") })
		results, err := p.Read(t.Context(), append(queries, kcv.Query{Row: row("last")})...)
		check(t, errors.Join(err, await(t, "the rival", added)))
		equal(t, "version of the last row", results[len(queries)].Header.Version, results[0].Header.Version)
	})
}

func TestLogTrimmedUnderAReader(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		rival := start(t, url)
		for _, moment := range []string{"g_key = 'r'", "g_key = 'p'"} { // before the records, and before a record's parts
			proxy := testdb.NewProxy(t, url)
			p := start(t, proxy.URL())
			from := p.head()
			_, err := rival.Update(t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(set("large", strings.Repeat("v", 600<<10))) })
			check(t, err)
			rival.add("k")

			trimmed := make(chan error, 1)
			before(proxy, moment, func() { trimmed <- rival.Trim(t.Context(), farFuture) })
			_, err = p.Log(t.Context(), from, 10)
			check(t, await(t, "the trim", trimmed))
			fails(t, err, kcv.ErrTrimmed)
			equal(t, "parts and records left", count(t, url, "SELECT COUNT(*) FROM n_tx_log WHERE g_key IN ('p', 'r')"), 1)
		}
	})
}

func TestRestoreRewindsAndForksTheLog(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		kept := p.add("k")
		execute(t, url, "CREATE TABLE backup LIKE n_tx_log", "INSERT INTO backup SELECT * FROM n_tx_log")
		lost := p.add("k")
		execute(t, url, "DROP TABLE n_tx_log", "RENAME TABLE backup TO n_tx_log")

		for range 3 { // the log is first behind the lost commit, then level with it, then ahead
			check(t, p.Verify(t.Context(), kept))
			fails(t, p.Verify(t.Context(), lost), kcv.ErrHistoryLost)
			_, err := p.Log(t.Context(), lost, 10)
			fails(t, err, kcv.ErrHistoryLost)
			p.add("k")
		}

		execute(t, url, "DROP TABLE n_tx_log")
		fails(t, start(t, url).Verify(t.Context(), kept), kcv.ErrHistoryLost)
	})
}

func execute(t *testing.T, url string, statements ...string) {
	t.Helper()
	db := testdb.SQL(t, url)
	for _, s := range statements {
		_, err := db.ExecContext(t.Context(), s)
		check(t, err)
	}
}

func count(t *testing.T, url, query string) (n int) {
	t.Helper()
	db := testdb.SQL(t, url)
	defer db.Close()
	check(t, db.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}
