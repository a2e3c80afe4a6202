package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

// oldTable is a database to migrate from, and a server to migrate to.
type oldTable struct {
	shell
	url  string
	db   *sql.DB
	args []string
}

func newOldTable(t *testing.T, url, ddl string, args ...string) *oldTable {
	o := &oldTable{shell: onServer(t, serve(t, t.TempDir()).grpc), url: url, db: testdb.SQL(t, url+"?multiStatements=true")}
	o.args = append([]string{url, "--type", "follows"}, args...)
	o.db.SetMaxOpenConns(1) // so that a session's settings last
	o.sql(ddl)
	return o
}

func (o *oldTable) sql(statements string) {
	o.t.Helper()
	_, err := o.db.Exec(statements)
	require.NoError(o.t, err)
}

func (o *oldTable) with(more ...string) []string { return slices.Concat(o.args, more) }

// follow runs a follower. stop returns its status and its errors, and first ends it unless it is to end by itself.
func (o *oldTable) follow(more ...string) (stop func(interrupt bool) (int, string)) {
	ctx, cancel := context.WithCancel(o.t.Context())
	var stderr bytes.Buffer
	out, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- run(ctx, slices.Concat(o.flags, []string{"import", "mysql", "--follow"}, o.with(more...)), nil, stdout, &stderr)
	}()
	_, _ = out.Read(make([]byte, 1)) // the copy has ended, or the command has
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return func(interrupt bool) (int, string) {
		defer cancel()
		if interrupt {
			cancel()
		}
		defer time.AfterFunc(time.Minute, cancel).Stop()
		return <-status, stderr.String()
	}
}

func (o *oldTable) edges() []string {
	return slices.Sorted(strings.Lines(strings.ReplaceAll(o.ok("export edges --type follows"), "\r", "")))
}

func (o *oldTable) awaitEdges(want []string) {
	o.t.Helper()
	for deadline := time.Now().Add(time.Minute); !slices.Equal(want, o.edges()) && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	require.Equal(o.t, want, o.edges())
}

func TestRowsReadTheSameFromTheCopyAndFromTheBinaryLog(t *testing.T) {
	const columns = "from=a,to=b,time=t"
	for name, c := range map[string]struct {
		definition, rows string
		args             []string
		want             []string // from, to, time and properties
	}{
		"integers and DATETIME": {
			"a BIGINT UNSIGNED, b MEDIUMINT UNSIGNED ZEROFILL, t DATETIME(6)", "(18446744073709551615, 16777215, '2024-07-01 12:00:00.000001'), (1, 2, NULL)",
			[]string{"--columns", columns, "--time-zone", "Europe/Berlin", "--from-prefix", "u:"},
			[]string{"u:1 2 1970-01-01T00:00:00Z {}", "u:18446744073709551615 16777215 2024-07-01T10:00:00.000001Z {}"},
		},
		"text and TIMESTAMP": {
			"a VARCHAR(9) CHARSET latin1, b CHAR(9) CHARSET utf8mb4, t TIMESTAMP(3)", "('é€''', '😀 ', '2024-01-01 08:00:00.5')",
			[]string{"--columns", columns, "--time-zone", "Europe/Berlin"}, []string{"é€' 😀 2024-01-01T00:00:00.5Z {}"},
		},
		"binary ids and epoch times": {
			"a BINARY(4), b VARBINARY(4), t BIGINT", "(x'ff00', x'c32800', 1700000000), (x'00', x'20', 1700000000123)",
			[]string{"--columns", columns}, []string{"00000000 20 2023-11-14T22:13:20.123Z {}", "ff000000 c32800 2023-11-14T22:13:20Z {}"},
		},
		"properties, a filter and soft deletes": {
			"a TINYINT, b INT, t INT, d DECIMAL(5,2), f FLOAT, j JSON, e ENUM('x','y'), w DATETIME, bits BIT(3), gone CHAR(1)",
			`(-128, -1, 5, 1.5, 0.1, '{"k": [1, "<"]}', 'y', '2024-01-01', 5, 'N'), (1, 1, 5, 0, 0, NULL, 'y', NULL, 0, 'Y'), (2, 1, 5, 0, 0, NULL, 'x', NULL, 0, 'N')`,
			[]string{"--columns", columns + ",price=d,f,j,e,w,bits", "--where", "e = 'y'", "--deleted", "gone=Y", "--time-unit", "ms"},
			[]string{`-128 -1 1970-01-01T00:00:00.005Z {"price":1.50,"f":0.1,"j":{"k":[1,"<"]},"e":"y","w":"2024-01-01T00:00:00Z","bits":5}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			insert := "INSERT INTO f VALUES " + c.rows
			o := newOldTable(t, testdb.MySQL(t), "SET time_zone = '+08:00'; CREATE TABLE f ("+c.definition+", PRIMARY KEY (a, b)); "+insert, append(c.args, "--table", "f")...)
			stop, copied := o.follow(), o.edges()
			var got []string
			for _, edge := range c.want {
				list := decode[struct {
					Assocs []tao.Assoc `json:"assocs"`
				}](t, o.ok("assoc range --json --", strings.Fields(edge)[0], "follows"))
				for _, a := range list.Assocs {
					got = append(got, fmt.Sprint(a.From, " ", a.To, " ", a.Time.Format(time.RFC3339Nano), " ", a.Props))
				}
			}
			require.Equal(t, c.want, got)
			require.Len(t, copied, 1+len(c.want))

			o.sql("DELETE FROM f")
			require.Eventually(t, func() bool { return len(o.edges()) <= 1 }, time.Minute, 50*time.Millisecond)
			o.sql("SET binlog_transaction_compression = ON; " + insert)
			o.awaitEdges(copied)
			assert.Contains(t, o.ok("import mysql --verify", o.args...), "0 differences in ")
			status, _ := stop(true)
			assert.Zero(t, status)
			o.ok("check")
		})
	}
}

const twoShards = `CREATE TABLE f_0 (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, t INT DEFAULT 1700000000, gone BOOL DEFAULT 0, KEY (a, b)); CREATE TABLE f_1 LIKE f_0;
	INSERT INTO f_0 (a, b) VALUES (1, 2), (1, 3), (1, 4), (1, 4); INSERT INTO f_1 (a, b) VALUES (5, 6), (7, 8)`

var shardFlags = []string{"--table", "f_*", "--columns", "from=a,to=b,time=t", "--deleted", "gone"}

func (o *oldTable) awaitPairs(want string) {
	o.t.Helper()
	require.EventuallyWithT(o.t, func(t *assert.CollectT) {
		var pairs []string
		for _, line := range o.edges() {
			if cells := strings.Split(line, ","); cells[0] != "from" {
				pairs = append(pairs, cells[0]+">"+cells[1])
			}
		}
		assert.Equal(t, want, strings.Join(pairs, " "))
	}, time.Minute, 50*time.Millisecond)
}

func TestAFollowerTakesEveryKindOfChangeToAFamily(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), twoShards, shardFlags...)
	assert.Contains(t, o.ok("import mysql", o.args...), "read 6 rows and created 5 edges")
	o.sql(`UPDATE f_0 SET b = 9 WHERE b = 2; UPDATE f_0 SET gone = 1 WHERE b = 3; DELETE FROM f_0 WHERE b = 4 LIMIT 1;
		INSERT INTO f_0 (a, b) VALUES (5, 6); DELETE FROM f_1 WHERE a = 5; DELETE FROM f_1 WHERE a = 7`)
	stop := o.follow()
	o.awaitPairs("1>4 1>9 5>6")
	o.sql(`CREATE TABLE f_2 LIKE f_0; INSERT INTO f_2 (a, b) VALUES (2, 2); FLUSH BINARY LOGS; CREATE TABLE other (id INT PRIMARY KEY); ALTER TABLE other ADD f_0 INT;
		BEGIN; UPDATE f_0 SET gone = 0; SAVEPOINT s; DELETE FROM f_0; ROLLBACK TO s; COMMIT;
		XA START 'x'; INSERT INTO f_1 (a, b) VALUES (3, 3); XA END 'x'; XA PREPARE 'x'; DO SLEEP(0.3); XA COMMIT 'x'`)
	o.awaitPairs("1>3 1>4 1>9 2>2 3>3 5>6")

	// A change that is followed late loses to what was written after it.
	stop(true)
	o.sql("INSERT INTO f_1 (a, b) VALUES (8, 1), (8, 2); DELETE FROM f_2")
	o.ok("assoc delete 8 follows 1")
	o.ok("assoc add 2 follows 2 --time 2025-01-01T00:00:00Z")
	stop = o.follow()
	o.awaitPairs("1>3 1>4 1>9 2>2 3>3 5>6 8>2")
	stop(true)
	assert.Contains(t, o.fails("import mysql --time-zone Asia/Tokyo", o.args...), "--restart")
	o.args[0] = strings.Replace(o.url, "127.0.0.1", "localhost", 1)
	if o.args[0] != o.url {
		assert.Contains(t, o.fails("import mysql", o.args...), "give that address")
	}
}

func TestDifferencesOnEitherSideAreFoundAndRepaired(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), twoShards, append(shardFlags, "--symmetric")...)
	assert.Contains(t, o.fails("import mysql --verify", o.args...), "import the table first")
	o.ok("import mysql", o.args...)
	o.sql("INSERT INTO f_1 (a, b) VALUES (9, 1), (6, 5); DELETE FROM f_1 WHERE a = 7; UPDATE f_0 SET t = 1700000001 WHERE b = 3")
	o.ok("assoc delete 2 follows 1")
	o.ok("assoc add 4 follows 4")
	o.ok("assoc update 1 follows 4 --props", `{"n":1}`)
	found := o.run("import mysql --verify", o.args...)
	assert.Equal(t, 1, found.status)
	assert.Equal(t, `"1" to "2" is only in the table
"1" to "3" is 2023-11-14T22:13:21Z {} in the table, and 2023-11-14T22:13:20Z {} in taograph
"1" to "4" is 2023-11-14T22:13:20Z {} in the table, and 2023-11-14T22:13:20Z {"n":1} in taograph
"1" to "9" is only in the table
"4" to "4" is only in taograph
"7" to "8" is only in taograph
6 differences in 7 rows and 5 edges
`, found.stdout)
	assert.Contains(t, o.ok("import mysql --repair", o.args...), ", 6 repaired")
	assert.JSONEq(t, `{"rows":7,"edges":5,"differences":0,"repaired":0,"samples":[],"in_flight":0}`, o.ok("import mysql --verify --json", o.args...))

	// Another table's edges are not this one's to remove.
	o.sql("CREATE TABLE more LIKE f_0; INSERT INTO more (a, b) VALUES (20, 21)")
	o.ok("import mysql --type follows --table more --columns from=a,to=b", o.url)
	assert.Contains(t, o.run("import mysql --repair", o.args...).stderr, "not looked for")
	o.awaitPairs("1>2 1>3 1>4 1>9 20>21 5>6")
	o.ok("check")
}

func TestATableThatCannotBeImportedIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	o := newOldTable(t, testdb.MySQL(t), `CREATE TABLE f (id INT PRIMARY KEY, a INT, b VARCHAR(9), d DOUBLE); CREATE TABLE keyless (a INT, b INT);
		INSERT INTO f VALUES (1, 1, 'x', 0), (2, NULL, 'y', 0), (3, 3, 'z', 0)`)
	for args, says := range map[string]string{
		"--table nope --columns from=a,to=b":                    "has no table",
		"--table f --columns a,b":                               "from=a,to=b",
		"--table f --columns from=a,to=c":                       `no column "c": it has id, a, b, d`,
		"--table f --columns from=a,to=d":                       "is double, which cannot be an id",
		"--table f --columns from=a,to=b,time=b":                "cannot be the time",
		"--table f --columns from=a,to=b --deleted b":           "b=VALUE",
		"--table f --columns from=a,to=b --where c=1":           "the filter",
		"--table f --columns from=a,to=b --time-zone Mars":      "Europe/Berlin",
		"--table keyless --columns from=a,to=b":                 "no primary key",
		"--table f --columns from=a,to=b --follow":              "add one on (a, b)",
		"--table f --columns from=a,to=b --follow --verify":     "copy nothing",
		"--table f --columns from=a,to=b --rate 1000 --restart": `the row id="2" of`,
	} {
		assert.Contains(t, o.fails("import mysql "+args, o.args...), says)
	}
	o.sql("UPDATE f SET a = 2 WHERE id = 2")
	o.ok("import mysql --table f --columns from=a,to=b", o.args...)
	o.awaitPairs("1>x 2>y 3>z")
	assert.Contains(t, o.fails("import mysql --type e --table f --columns from=a,to=b", testdb.MariaDB(t)), "MariaDB")
}

// It changes settings and purges logs, and so has a server of its own.
func TestAFollowerStopsAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	server, err := localdb.Start(t.Context(), localdb.MySQL, "--performance-schema=OFF", "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	database, err := localdb.CreateDatabase(t.Context(), server.URL)
	require.NoError(t, err)
	o := newOldTable(t, database.URL, twoShards+"; CREATE USER reader IDENTIFIED BY 'secret'; GRANT SELECT ON "+database.Name+".* TO reader", shardFlags...)
	limited, err := url.Parse(database.URL)
	require.NoError(t, err)
	limited.User = url.UserPassword("reader", "secret")
	o.args[0] = limited.String()
	refused := func(says string) {
		t.Helper()
		assert.Contains(t, o.fails("import mysql --follow", o.args...), says)
	}

	o.ok("import mysql", o.args...) // which needs no more
	refused("GRANT REPLICATION SLAVE, REPLICATION CLIENT")
	o.sql("GRANT REPLICATION CLIENT ON *.* TO reader")
	refused("GRANT REPLICATION SLAVE, REPLICATION CLIENT")
	o.sql("GRANT REPLICATION SLAVE ON *.* TO reader; SET GLOBAL binlog_format = MIXED")
	refused("binlog_format = ROW")
	o.sql("SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = MINIMAL")
	refused("binlog_row_image = FULL")
	o.sql("SET GLOBAL binlog_row_image = FULL")
	refused("no place to follow from")

	for _, c := range [][2]string{
		{"ALTER TABLE f_1 ADD x INT FIRST", "f_1 was altered"},
		{"SET binlog_format = STATEMENT; DELETE FROM f_0 WHERE b = 2; SET binlog_format = ROW", "logged as a statement"},
		{"SET binlog_row_image = MINIMAL; DELETE FROM f_0 WHERE b = 3; SET binlog_row_image = FULL", "without its ids"},
		{"TRUNCATE f_1", "f_1 was truncated"},
	} {
		stop := o.follow("--restart")
		o.sql(c[0])
		status, stderr := stop(false)
		assert.Equal(t, 1, status)
		assert.Regexp(t, c[1]+".*--restart", stderr)
	}
	assert.Contains(t, o.run("import mysql --follow", o.args...).stderr, "f_1 was truncated")
	o.sql("FLUSH BINARY LOGS")
	require.Eventually(t, func() bool { // once the last reader has let go
		o.sql("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		return strings.Contains(o.run("import mysql --follow", o.args...).stderr, "has been purged")
	}, time.Minute, 100*time.Millisecond)

	stop := o.follow("--restart")
	o.ok("import mysql --repair", o.args...)
	o.awaitPairs("1>4")
	require.NoError(t, server.Restart(t.Context()))
	require.Eventually(t, func() bool { return o.db.Ping() == nil }, time.Minute, 10*time.Millisecond)
	o.sql("INSERT INTO f_0 (a, b) VALUES (6, 6)")
	o.awaitPairs("1>4 6>6")
	status, stderr := stop(true)
	assert.Zero(t, status, stderr)
}
