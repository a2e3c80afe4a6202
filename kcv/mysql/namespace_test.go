package mysql_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// list returns the one column that query selects, joined by commas.
func list(t *testing.T, url, query string) string {
	t.Helper()
	var values []string
	check(t, sqlx.NewDb(testdb.SQL(t, url), "mysql").SelectContext(t.Context(), &values, query))
	return strings.Join(values, ", ")
}

func TestTables(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		b := connect(t, url)
		openNamespace(t, b, "one", kcv.Options{})
		openNamespace(t, b, "t-2", kcv.Options{Shards: 2})
		const tables = "one_s, one_tx_log, t-2_s_0, t-2_s_1, t-2_tx_log"
		equal(t, "tables", list(t, url,
			"SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND engine = 'InnoDB' ORDER BY 1"), tables)
		for table := range strings.SplitSeq(tables, ", ") {
			where := " WHERE table_schema = DATABASE() AND table_name = '" + table + "' ORDER BY "
			equal(t, "columns of "+table,
				list(t, url, "SELECT TRIM(CONCAT_WS(' ', column_name, REPLACE(column_type, '(20)', ''), "+
					"extra)) FROM information_schema.columns"+where+"ordinal_position"),
				"id bigint unsigned auto_increment, g_key varbinary(1280), g_column varbinary(1792), g_value longblob")
			equal(t, "indexes of "+table,
				list(t, url,
					"SELECT CONCAT(index_name, ' ', column_name) FROM information_schema.statistics"+where+"non_unique, seq_in_index"),
				"PRIMARY g_key, PRIMARY g_column, id id")
		}
	})
}

func TestLongestNamesFitATable(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		db, err := kcv.Open(t.Context(), connect(t, url), "a"+strings.Repeat("-", 31), kcv.Options{Shards: 2})
		check(t, err)
		check(t, db.OpenStore(t.Context(), strings.Repeat("a", 24)))
	})
}

func TestLayoutIsStoredAndEnforced(t *testing.T) {
	byLength := kcv.Sharder{Name: "length", Shard: func(key string, shards int) int { return len(key) % shards }}
	onBoth(t, func(t *testing.T, url string) {
		b := connect(t, url)
		openNamespace(t, b, "n", kcv.Options{Shards: 3, Sharder: byLength}).add("a", "bb", "dddd")
		equal(t, "keys of shard 1", list(t, url, "SELECT DISTINCT g_key FROM n_s_1 ORDER BY 1"), "a, dddd")
		openNamespace(t, connect(t, url), "n", kcv.Options{Sharder: byLength}).wantCount("bb", 1)

		for _, o := range []kcv.Options{{Shards: 2, Sharder: byLength}, {Shards: 3}, {}} {
			_, err := kcv.Open(t.Context(), b, "n", o)
			fails(t, err, kcv.ErrConflict)
		}

		execute(t, url, "UPDATE n_tx_log SET g_value = x'01' WHERE g_key = 'l'")
		_, err := kcv.Open(t.Context(), b, "n", kcv.Options{Sharder: byLength})
		fails(t, err, kcv.ErrCorrupt)
	})
}

// Stored data depends on where the default function puts a key.
func TestDefaultShardFunctionIsFixed(t *testing.T) {
	url := testdb.MySQL(t)
	openNamespace(t, connect(t, url), "n", kcv.Options{Shards: 4}).add("a", "as", "asd", "asdf")
	for shard, want := range []string{"", "as", "asdf", "a, asd"} {
		equal(t, "keys of a shard", list(t, url, fmt.Sprintf("SELECT DISTINCT g_key FROM n_s_%d ORDER BY 1", shard)), want)
	}
}

func TestManyProcessesOpenANewNamespace(t *testing.T) {
	const processes = 8
	onBoth(t, func(t *testing.T, url string) {
		errs, logs := make([]error, processes), make([]kcv.Position, processes)
		var wg sync.WaitGroup
		gate := make(chan bool)
		for i := range processes {
			b := connect(t, url)
			wg.Go(func() {
				<-gate
				db, err := kcv.Open(t.Context(), b, "n", kcv.Options{Shards: 3})
				if err == nil {
					err = db.OpenStore(t.Context(), "s")
				}
				errs[i] = err
				if err == nil {
					logs[i], errs[i] = process{db, t}.tryAdd("a", "as", "asdf")
				}
			})
		}
		close(gate)
		wg.Wait()
		check(t, errors.Join(errs...))
		p := start(t, url)
		p.wantCount("as", processes)
		for _, at := range logs {
			check(t, p.Verify(t.Context(), at))
		}
	})
}

func TestLoserOfTheRaceToCreateTakesTheWinnersLayout(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy, winner := testdb.NewProxy(t, url), connect(t, url)
		won := make(chan error, 1)
		before(proxy, "INSERT INTO `n_tx_log`", func() {
			_, err := kcv.Open(t.Context(), winner, "n", kcv.Options{Shards: 2})
			won <- err
		})
		start(t, proxy.URL()).add("k")
		check(t, await(t, "the winner", won))
		equal(t, "tables", list(t, url, "SHOW TABLES"), "n_s_0, n_s_1, n_tx_log")
	})
}

func TestStoreMadeAfterASnapshot(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		s, err := p.Snapshot(t.Context())
		check(t, err)
		defer s.Close()
		check(t, p.OpenStore(t.Context(), "late"))
		_, err = s.Read(t.Context(), kcv.Query{Row: kcv.Row{Store: "late", Key: "k"}})
		fails(t, err, kcv.ErrConflict)
		mentions(t, err, "take a new snapshot")
	})
}

func TestDamageIsReported(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		first := p.head()
		p.add("a", "b", "c")
		execute(t, url,
			"UPDATE n_s SET g_value = x'0201' WHERE g_key = 'a' AND g_column = ''",
			"DELETE FROM n_s WHERE g_key = 'b' AND g_column = ''",
			"UPDATE n_tx_log SET g_value = x'01ff' WHERE g_key = 'r'")

		_, err := p.Read(t.Context(), kcv.Query{Row: row("a")})
		fails(t, err, kcv.ErrCorrupt)
		_, err = p.tryAdd("a")
		fails(t, err, kcv.ErrCorrupt)
		_, err = p.Log(t.Context(), first, 1)
		fails(t, err, kcv.ErrCorrupt)
		var steps []string
		for c, err := range p.Scan(t.Context(), "s", "", "") {
			steps = append(steps, fmt.Sprint(c.Key, ":", errors.Is(err, kcv.ErrCorrupt)))
		}
		equal(t, "a scan past damage", strings.Join(steps, " "), "a:true a:false b:true c:false c:false")

		execute(t, url, "DELETE FROM n_tx_log WHERE g_key = 'h'")
		_, err = p.tryAdd("c")
		fails(t, err, kcv.ErrCorrupt)
	})
}

// The most cells and slices that one statement takes, each as long as it can be.
func TestLongestStatementFitsAPacket(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		check(t, p.OpenStore(t.Context(), "t"))
		key, column := strings.Repeat("k", kcv.MaxKey), strings.Repeat("c", kcv.MaxColumn)
		p.add(key)
		queries := slices.Concat(
			slices.Repeat([]kcv.Query{{Row: row(key), Slice: kcv.Slice{Start: column, End: column + "x"}}}, 255),
			slices.Repeat([]kcv.Query{{Row: row(key), Slice: kcv.Column(column)}}, 998),
			slices.Repeat([]kcv.Query{{Row: kcv.Row{Store: "t", Key: key}, Slice: kcv.Column(column)}}, 1000))
		results, err := p.Read(t.Context(), queries...)
		check(t, err)
		equal(t, "version", results[1000].Header.Version, 1)
	})
}
