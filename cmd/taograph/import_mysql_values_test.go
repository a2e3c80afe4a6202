package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/migrate"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

func TestNumbersKeepAllTheirDigits(t *testing.T) {
	t.Parallel()
	const decimal = "-12345678901234567890123456789012345.123456789012345678901234567891"
	columns := [][3]string{ // the type, a value, and the property
		{"FLOAT", "1234567", "1234567"},
		{"FLOAT", "1234568", "1234568"},
		{"FLOAT", "-122.41942", "-122.41942"},
		{"FLOAT", "0.1", "0.1"},
		{"FLOAT", "3.4028234e38", "3.4028235e+38"},
		{"FLOAT ZEROFILL", "16777215", "16777215"},
		{"FLOAT(10,6)", "-122.419416", "-122.419418"},
		{"DOUBLE", "-1.7976931348623157e308", "-1.7976931348623157e+308"},
		{"DOUBLE", "-1.2345678901234567e-14", "-1.2345678901234567e-14"},
		{"DOUBLE", "-0.000012345678901234568", "-0.000012345678901234568"},
		{"DOUBLE(20,3)", "1234567890123456.75", "1234567890123456.8"},
		{"DECIMAL(65,30)", decimal, decimal},
		{"DECIMAL(3,3)", "-0.999", "-0.999"},
		{"BIGINT", "-9223372036854775808", "-9223372036854775808"},
		{"BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"},
		{"TINYINT(1)", "-128", "-128"},
		{"INT(2)", "-2147483648", "-2147483648"},
		{"BIT(64)", "18446744073709551615", "18446744073709551615"},
		{"YEAR", "2155", "2155"},
		{"TIME(6)", "'-838:59:58.999999'", `"-838:59:58.999999"`},
		{"DATETIME(6)", "'9999-12-31 23:59:59.999999'", `"9999-12-31T23:59:59.999999Z"`},
		{"TIMESTAMP(6)", "FROM_UNIXTIME(2147483647.999999)", `"2038-01-19T03:14:07.999999Z"`},
		{"JSON", `'[18446744073709551615, 0.30000000000000004]'`, "[18446744073709551615,0.30000000000000004]"},
	}
	var definitions, names, values, props []string
	for i, c := range columns {
		name := fmt.Sprint("c", i)
		definitions, names = append(definitions, name+" "+c[0]), append(names, name)
		values, props = append(values, c[1]), append(props, `"`+name+`":`+c[2])
	}
	table, want := migrate.Table{Name: "f", Columns: "from=a,to=b,time=t," + strings.Join(names, ",")}, "{"+strings.Join(props, ",")+"}"
	insert := func(to int) string {
		return fmt.Sprintf("INSERT INTO f VALUES (1, %d, FROM_UNIXTIME(9), %s)", to, strings.Join(values, ", "))
	}
	o := newOldTable(t, testdb.MySQL(t),
		"CREATE TABLE f (a INT, b INT, t TIMESTAMP, "+strings.Join(definitions, ", ")+", PRIMARY KEY (a, b));"+insert(1),
		"--table", table.Name, "--columns", table.Columns)
	graph, stop := o.client(client.Options{}), o.follow()
	o.sql(insert(2))
	proxy := o.proxy(table, graph, migrate.WriteBoth)
	_, err := proxy.AssocAdd(t.Context(), tao.AssocAdd{From: "1", Type: "follows", To: "3", Time: time.Unix(9, 0), Props: tao.Props(want)})
	require.NoError(t, err)
	o.awaitList(graph, "1", "1 9 "+want, "2 9 "+want, "3 9 "+want)
	assert.Equal(t, list(t, graph, o, "1"), list(t, proxy, o, "1"))
	o.verified()
	o.stopped(stop)

	o.sql("UPDATE f SET c0 = 1234568 WHERE b = 1")
	assert.Contains(t, o.run("import mysql --verify", o.args...).stdout, "\n1 difference in ")
	o.ok("check")
}

func TestAnyFloatComesBackAndCanBeAKey(t *testing.T) {
	t.Parallel()
	type numbers struct {
		F float32 `json:"f"`
		D float64 `json:"d"`
	}
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]numbers{}
	var rows []string
	for i := range 600 { // more than the first statement of a copy reads, with keys that agree in six digits
		n := numbers{math.Float32frombits(random.Uint32() &^ (1 << 23)), math.Float64frombits(random.Uint64() &^ (1 << 52))}
		want[fmt.Sprint(i)], rows = n, append(rows, fmt.Sprintf("(%d, 1, %d, %.17e, %.17e)", 16_000_000+i, i, n.F, n.D))
	}
	o := newOldTable(t, testdb.MySQL(t), "CREATE TABLE f (k FLOAT PRIMARY KEY, a INT, b INT, f FLOAT, d DOUBLE, UNIQUE (a, b));"+
		"INSERT INTO f VALUES "+strings.Join(rows, ", "), "--table", "f", "--columns", "from=a,to=b,f,d")
	assert.Contains(t, o.ok("import mysql", o.args...), "read 600 rows and created 600 edges")
	got := map[string]numbers{}
	for e, err := range o.client(client.Options{}).ExportEdges(t.Context(), "follows") {
		require.NoError(t, err)
		got[e.To] = decode[numbers](t, string(e.Props))
	}
	assert.Equal(t, want, got)
	o.verified()
}

func TestTheCopyKeepsThePairsNewestRowAsTheFollowerDoes(t *testing.T) {
	const definition = "(id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, t INT, n INT"
	for name, c := range map[string]struct {
		ddl  string
		args []string
	}{
		"one table": {"CREATE TABLE f_0 " + definition + ", KEY (a, b))", nil},
		"a family":  {"CREATE TABLE f_0 " + definition + ", KEY (b)); CREATE TABLE f_1 LIKE f_0", nil},
		"symmetric": {"CREATE TABLE f_0 " + definition + ", KEY (a))", []string{"--symmetric"}},
		"no index":  {"CREATE TABLE f_0 " + definition + ")", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOldTable(t, testdb.MySQL(t), c.ddl, append(c.args, "--table", "f_*", "--columns", "from=a,to=b,time=t,n")...)
			random, newest := rand.New(rand.NewPCG(3, 4)), map[int][2]int{}
			insert := func(rows int) {
				var statements []string
				for range rows {
					to, row, table := 1+random.IntN(60), [2]int{10 + random.IntN(6), random.IntN(9)}, 0
					pair := fmt.Sprint("0, ", to)
					if other := random.IntN(2) == 0; other && name == "symmetric" {
						pair = fmt.Sprint(to, ", 0")
					} else if other && name == "a family" {
						table = 1
					}
					statements = append(statements,
						fmt.Sprintf("INSERT INTO f_%d (a, b, t, n) VALUES (%s, %d, %d);", table, pair, row[0], row[1]))
					if old := newest[to]; row[0] > old[0] || row[0] == old[0] && row[1] > old[1] {
						newest[to] = row
					}
				}
				o.sql("BEGIN;" + strings.Join(statements, "") + "COMMIT")
			}
			graph := o.client(client.Options{})
			agrees := func(t *assert.CollectT) {
				var want []string
				for to, row := range newest {
					want = append(want, fmt.Sprintf(`%d %d {"n":%d}`, to, row[0], row[1]))
				}
				assert.ElementsMatch(t, want, list(t, graph, o, "0"))
			}

			// A bad row cuts the copy off, after more rows than its first statement reads.
			insert(300)
			o.sql("INSERT INTO f_0 (a, b) VALUES (0, NULL)")
			insert(100)
			assert.Contains(t, o.fails("import mysql --rate 2000", o.args...), "an id is NULL")
			o.sql("DELETE FROM f_0 WHERE b IS NULL")
			o.ok("object update import.mysql/follows --props", cutOffAt(o, "150"))
			assert.Contains(t, o.run("import mysql", o.args...).stderr, "that was cut off")
			require.EventuallyWithT(t, agrees, 10*time.Second, 20*time.Millisecond)
			if name == "no index" {
				return
			}

			stop := o.follow()
			insert(60)
			o.sql("INSERT INTO f_0 (a, b, t, n) VALUES (0, 99, 20, 1), (0, 99, 10, 2)")
			newest[99] = [2]int{20, 1}
			require.EventuallyWithT(t, agrees, time.Minute, 20*time.Millisecond)
			o.stopped(stop)
			o.ok("assoc add 0 follows 99 --time 1970-01-01T00:00:10Z --props", `{"n":2}`)
			assert.Contains(t, o.ok("import mysql --repair", o.args...), "\n1 difference in ")
			require.EventuallyWithT(t, agrees, 10*time.Second, 20*time.Millisecond)
			o.ok("check")
		})
	}
}

// cutOffAt returns the only checkpoint, as it would be had it been saved after that row of f_0.
func cutOffAt(o *oldTable, key string) string {
	states := o.checkpoints()
	require.Len(o.t, states, 1)
	for _, s := range states {
		s["table"], s["key"] = o.url[strings.LastIndex(o.url, "/")+1:]+".f_0", []string{key}
		delete(s, "copied")
	}
	props, err := graph.MarshalProps(states)
	require.NoError(o.t, err)
	return string(props)
}

func TestAFollowerRepairsWhatChangedWhileACopyWasCutOff(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), `CREATE TABLE f_0 (id INT PRIMARY KEY, a INT, b INT, t INT, KEY (a, b));
		INSERT INTO f_0 VALUES (2, 0, 1, 10), (3, 0, NULL, 10), (4, 0, 2, 10)`, "--table", "f_0", "--columns", "from=a,to=b,time=t")
	o.fails("import mysql", o.args...)
	o.ok("object update import.mysql/follows --props", cutOffAt(o, "3"))
	o.sql("INSERT INTO f_0 VALUES (1, 0, 2, 20)")
	stop := o.follow()
	o.awaitList(o.client(client.Options{}), "0", "2 20 {}", "1 10 {}")
	o.stopped(stop)
}

// The server's SYSTEM zone is London's, which it can only take from the environment.
func TestTimesWithoutAZoneNeedOneUnlessTheServerIsOnUTC(t *testing.T) {
	t.Setenv("TZ", "GMT0BST,M3.5.0/1,M10.5.0")
	server, err := localdb.Start(t.Context(), localdb.MySQL,
		"--performance-schema=OFF", "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	database, err := localdb.CreateDatabase(t.Context(), server.URL)
	require.NoError(t, err)
	o := newOldTable(t, database.URL, `CREATE TABLE f (a INT, b INT, t DATETIME, d DATE, s TIMESTAMP, gone DATETIME, PRIMARY KEY (a, b));
		INSERT INTO f VALUES (1, 2, '1970-01-02 09:00:00', '1970-01-02', FROM_UNIXTIME(5), NULL);
		INSERT INTO mysql.time_zone VALUES (1, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Winter/Only', 1);
		INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 0, 0, 'GMT'), (1, 1, 3600, 1, 'BST');
		INSERT INTO mysql.time_zone_transition VALUES (1, 1711846800, 1), (1, 1729990800, 0)`, "--table", "f")
	for _, zone := range []string{"SYSTEM", "Winter/Only", "+09:00"} {
		o.sql("SET GLOBAL time_zone = '" + zone + "'")
		for _, columns := range []string{"time=t", "time=d", "time=s,t"} {
			says := o.fails("import mysql --columns from=a,to=b,"+columns, o.args...)
			assert.Contains(t, says, "is on "+zone)
			assert.Contains(t, says, "--time-zone")
		}
	}
	for _, table := range []migrate.Table{{Columns: "from=a,to=b,time=t"}, {Columns: "from=a,to=b,time=s", Deleted: "gone"}} {
		table.URL, table.Name = o.url, "f"
		_, err := migrate.Open(t.Context(), table, nil, migrate.Options{Type: "follows"})
		assert.ErrorContains(t, err, "Table.Zone")
	}
	graph := o.client(client.Options{})
	for args, want := range map[string]string{
		"time=t --time-zone +09:00":     "2 86400 {}",
		"time=t --time-zone Asia/Tokyo": "2 86400 {}",
		"time=t --time-zone UTC":        "2 118800 {}",
		"time=s,d --deleted gone":       `2 5 {"d":"1970-01-02"}`,
	} {
		o.ok("import mysql --restart --columns from=a,to=b,"+args, o.args...)
		assert.Equal(t, []string{want}, list(t, graph, o, "1"), args)
	}
	proxy := o.proxy(migrate.Table{Name: "f", Columns: "from=a,to=b,time=t", Zone: "+09:00"}, nil, migrate.OldOnly)
	assert.Equal(t, []string{"2 86400 {}"}, list(t, proxy, o, "1"))

	// The clocks went back at 1729990800, so the keys of two hours read alike in the server's zone.
	o.sql(`SET GLOBAL time_zone = SYSTEM, SESSION time_zone = '+00:00';
		CREATE TABLE k (s TIMESTAMP, a INT, b INT, PRIMARY KEY (s, b), UNIQUE (a, b));
		INSERT INTO k WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 719)
		SELECT FROM_UNIXTIME(1729987200 + i DIV 2 * 20), 7, i FROM n`)
	assert.Contains(t, o.ok("import mysql --type follows --table k --columns from=a,to=b,time=s --rate 2000", o.url),
		"read 720 rows and created 720 edges")
	proxy = o.proxy(migrate.Table{Name: "k", Columns: "from=a,to=b,time=s"}, nil, migrate.OldOnly)
	for _, to := range []string{"100", "600"} {
		_, err := proxy.AssocDelete(t.Context(), tao.AssocDelete{From: "7", Type: "follows", To: to})
		require.NoError(t, err)
	}
	assert.Len(t, list(t, proxy, o, "7"), 718)
	for to, seconds := range map[string]int64{"1": 1729989000, "2": 1729992600} {
		_, err := proxy.AssocAdd(t.Context(), tao.AssocAdd{From: "8", Type: "follows", To: to, Time: time.Unix(seconds, 0)})
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"2 1729992600 {}", "1 1729989000 {}"}, list(t, proxy, o, "8"))
	page, err := proxy.AssocTimeRange(t.Context(), tao.AssocTimeRange{
		From: "7", Type: "follows", Low: time.Unix(1729990780, 0), High: time.Unix(1729990800, 0),
	})
	require.NoError(t, err)
	assert.Len(t, page.Assocs, 4)
}
