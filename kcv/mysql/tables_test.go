package mysql_test

import (
	"errors"
	"testing"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

func tablesOf(t *testing.T, url string) string {
	t.Helper()
	return list(t, url,
		"SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY CAST(table_name AS BINARY)")
}

func TestDropTakesOnlyItsOwnTables(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		b := connect(t, url)
		p := openNamespace(t, b, "a", kcv.Options{Shards: 2})
		openNamespace(t, b, "a-b", kcv.Options{})
		openNamespace(t, b, "ab", kcv.Options{})
		size, err := p.Size(t.Context())
		check(t, err)
		execute(t, url,
			"CREATE TABLE a_users_0 (id INT PRIMARY KEY)", "CREATE TABLE c_tx_log (id INT PRIMARY KEY)", "CREATE TABLE c_s LIKE a_s_0",
			"CREATE TABLE a_s_2 LIKE a_s_0", "CREATE TABLE a_copy LIKE a_s_0", "CREATE TABLE `a_it's``_0` LIKE a_s_0")
		now, err := p.Size(t.Context())
		check(t, err)
		equal(t, "size beside others' tables", now, size)

		execute(t, url, "CREATE TABLE a_half_0 LIKE a_s_0") // a store whose making was cut off
		check(t, errors.Join(kcv.Drop(t.Context(), b, "a"), kcv.Drop(t.Context(), b, "c")))
		equal(t, "tables", tablesOf(t, url), "a-b_s, a-b_tx_log, a_copy, a_it's`_0, a_s_2, a_users_0, ab_s, ab_tx_log, c_s, c_tx_log")
	})
}

func TestDropFinishesWhatWasCutOff(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy := testdb.NewProxy(t, url)
		b := connect(t, proxy.URL())
		openNamespace(t, b, "n", kcv.Options{Shards: 2})
		execute(t, url, "DROP TABLE n_s_1", "CREATE TABLE unfilled_tx_log LIKE n_tx_log")
		fired := proxy.Once(holds("DROP TABLE"), testdb.DropReply)
		check(t, errors.Join(kcv.Drop(t.Context(), b, "n"), kcv.Drop(t.Context(), b, "unfilled")))
		await(t, "the fault", fired)
		equal(t, "tables", tablesOf(t, url), "")
	})
}

func TestDropGivesWayToASnapshot(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, url string) {
		b := connect(t, url)
		p := openNamespace(t, b, "n", kcv.Options{})
		p.add("k")
		s := snapshotOf(t, p) // which locks only the table that goes last
		err := kcv.Drop(t.Context(), b, "n")
		fails(t, err, kcv.ErrConflict)
		mentions(t, err, "let that end, and try again")
		p.wantCount("k", 1)

		check(t, errors.Join(s.Close(), kcv.Drop(t.Context(), b, "n")))
		equal(t, "tables", tablesOf(t, url), "")
	})
}

func TestDropByAnotherProcess(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		old, other := openNamespace(t, connect(t, url), "n", kcv.Options{Shards: 2}), connect(t, url)
		wantGone := func() {
			t.Helper()
			_, err := old.tryAdd("k")
			fails(t, err, kcv.ErrNotFound)
			mentions(t, err, "has been dropped")
			fails(t, old.tryRead(t.Context()), kcv.ErrNotFound)
			fails(t, old.OpenStore(t.Context(), "late"), kcv.ErrNotFound)
			_, err = old.Size(t.Context())
			fails(t, err, kcv.ErrNotFound)
		}
		check(t, kcv.Drop(t.Context(), other, "n"))
		wantGone()
		equal(t, "tables", tablesOf(t, url), "")

		// The old tables' names are back, but keys lie elsewhere.
		fresh := openNamespace(t, other, "n", kcv.Options{Shards: 3})
		wantGone()
		equal(t, "commits", fresh.head().Seq, 0)
	})
}

func TestSizeWaitsForNoWriter(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url+"?writer_idle=1h")
		p.add("k")
		_, err := p.Write(t.Context(), rows("k"), func(*kcv.Locked) (kcv.Batch, error) {
			_, err := p.Size(t.Context())
			return kcv.Batch{}, err
		})
		check(t, err)
	})
}

func TestNewerFormatIsLeftUntouched(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		start(t, url).add("k")
		// A newer layout need not parse, nor need its log have a head that does.
		execute(t, url, "UPDATE n_tx_log SET g_value = x'02ff' WHERE g_key = 'l'", "DELETE FROM n_tx_log WHERE g_key = 'h'")
		contents := func() string {
			const cell = "SELECT CONCAT_WS(':', id, HEX(g_key), HEX(g_column), HEX(g_value)) FROM "
			return tablesOf(t, url) + list(t, url, cell+"n_s UNION ALL "+cell+"n_tx_log ORDER BY 1")
		}
		was, b := contents(), connect(t, url)
		_, err := kcv.Open(t.Context(), b, "n", kcv.Options{Shards: 2})
		for _, err := range []error{err, kcv.Drop(t.Context(), b, "n")} {
			fails(t, err, kcv.ErrInvalid)
			mentions(t, err, "use a newer release")
		}
		equal(t, "the database", contents(), was)
	})
}
