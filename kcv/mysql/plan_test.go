package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// rowsRead returns how many rows the server has read for b's sessions, of which
// each pool must have one. Unlike EXPLAIN, it shows a scan behind an index's name.
func rowsRead(t *testing.T, b *Backend) (total int) {
	for _, p := range []*pool{&b.readers, &b.writers, &b.logReaders} {
		var counters []struct {
			Name  string `db:"Variable_name"`
			Value int    `db:"Value"`
		}
		if err := p.db.SelectContext(t.Context(), &counters, "SHOW SESSION STATUS LIKE 'Handler\\_%'"); err != nil {
			t.Fatal(err)
		}
		for _, c := range counters {
			if strings.HasPrefix(c.Name, "Handler_read_") || c.Name == "Handler_icp_attempts" {
				total += c.Value
			}
		}
	}
	return total
}

func TestStatementsUseThePrimaryKey(t *testing.T) {
	t.Run("MySQL", func(t *testing.T) { testPlans(t, testdb.MySQL(t)) })
	t.Run("MariaDB", func(t *testing.T) { testPlans(t, testdb.MariaDB(t)) })
}

func testPlans(t *testing.T, url string) {
	const size, maxRead = 3000, 200
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	b, err := Open(ctx, url+"?writer_idle=1h")
	must(err)
	defer b.Close()
	db, err := kcv.Open(ctx, b, "n", kcv.Options{})
	must(err)
	must(db.OpenStore(ctx, "s"))

	name := func(i int) string { return fmt.Sprintf("%04d", i) }
	row := func(key string) kcv.Row { return kcv.Row{Store: "s", Key: key} }
	update := func(mutations ...kcv.Mutation) error {
		_, err := db.Update(ctx, func(tx *kcv.Tx) error { return tx.Mutate(mutations...) })
		return err
	}
	var load []kcv.Mutation
	for i := range size {
		cell := []kcv.Entry{{Column: name(i)}}
		load = append(load, kcv.Mutation{Row: row(name(i)), Put: cell}, kcv.Mutation{Row: row("wide"), Put: cell})
	}
	must(update(load...))
	start, err := db.Head(ctx)
	must(err)
	var middle kcv.Position
	for i := range 2 * maxRead {
		must(update(load[0]))
		if i == 10 {
			middle, err = db.Head(ctx)
			must(err)
		}
	}

	read := func(slices ...kcv.Slice) func() error {
		return func() error {
			var queries []kcv.Query
			for _, s := range slices {
				queries = append(queries, kcv.Query{Row: row("wide"), Slice: s})
			}
			_, err := db.Read(ctx, queries...)
			return err
		}
	}
	scan := func(start, end string) func() error {
		return func() error {
			for _, err := range db.Scan(ctx, "s", start, end) {
				return err
			}
			return nil
		}
	}
	remove := func(key string, columns ...string) kcv.Mutation { return kcv.Mutation{Row: row(key), Delete: columns} }
	calls := map[string]func() error{
		"first columns":      read(kcv.Slice{Limit: 5}),
		"last columns":       read(kcv.Slice{Limit: 5, Reverse: true}),
		"deep slice":         read(kcv.Slice{Start: "1000", Limit: 5}),
		"deep reverse slice": read(kcv.Slice{End: "2000", Limit: 5, Reverse: true}),
		"bounded slices":     read(kcv.Slice{Start: "0500", End: "2500", Limit: 5}, kcv.Slice{Start: "0500", End: "2500", Limit: 5, Reverse: true}),
		"narrow slice":       read(kcv.Slice{Start: "1500", End: "1505"}),
		"single columns":     read(kcv.Column("1500"), kcv.Column("0002"), kcv.Column("absent")),
		"scan":               scan("", ""),
		"deep scan":          scan("1500", "2900"),
		"one deletion":       func() error { return update(remove("wide", "1501")) },
		"several locks":      func() error { return update(remove("wide", "1502", "2000"), remove("1500", "x"), remove("new", "x")) },
		"verify":             func() error { return db.Verify(ctx, middle) },
		"log": func() error {
			_, err := db.Log(ctx, middle, 5)
			return err
		},
		"trim": func() error {
			records, err := db.Log(ctx, start, 3)
			if err != nil {
				return err
			}
			start = records[2].Position
			return db.Trim(ctx, records[2].Time)
		},
		"a scan's next page in a wide row": func() error {
			return (&pager{table: "n_s", key: "wide", column: "2000", limit: 16, bytes: 1 << 20}).nextPage(ctx, b.readers.db)
		},
	}
	for _, statistics := range []string{"stale", "fresh"} {
		for what, call := range calls {
			first, before := rowsRead(t, b), rowsRead(t, b)
			must(call())
			if n := rowsRead(t, b) - before - (before - first); n < 1 || n > maxRead {
				t.Errorf("%s, with %s statistics: the server read %d rows, want 1 to %d", what, statistics, n, maxRead)
			}
		}
		_, err := testdb.SQL(t, url).ExecContext(ctx, "ANALYZE TABLE n_s, n_tx_log")
		must(err)
	}
}
