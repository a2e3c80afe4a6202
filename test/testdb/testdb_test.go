package testdb

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/taograph/taograph/test/localdb"
)

func TestMain(m *testing.M) { Main(m) }

func onBoth(t *testing.T, test func(t *testing.T, database func(testing.TB) string)) {
	t.Run("MySQL", func(t *testing.T) { test(t, MySQL) })
	t.Run("MariaDB", func(t *testing.T) { test(t, MariaDB) })
}

type execer interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

func exec(t *testing.T, db execer, statement string) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

func number(t *testing.T, db *sql.DB, query string, args ...any) (n int) {
	t.Helper()
	if err := db.QueryRow(query, args...).Scan(&n); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return n
}

func TestDatabasesAreFreshAndDropped(t *testing.T) {
	onBoth(t, func(t *testing.T, database func(testing.TB) string) {
		outer := SQL(t, database(t))
		exec(t, outer, "CREATE TABLE t (n INT)")
		var name string
		t.Run("with a transaction left open", func(inner *testing.T) {
			url := database(inner)
			name = path.Base(url)
			db := SQL(t, url) // outlives the database
			db.SetMaxOpenConns(1)
			exec(inner, db, "CREATE TABLE t (n INT)")
			exec(inner, db, "BEGIN")
			exec(inner, db, "INSERT INTO t VALUES (1)")
			if number(inner, outer, "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", name) != 1 {
				inner.Errorf("%s is not on the first database's server", name)
			}
		})
		if number(t, outer, "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", name) != 0 {
			t.Errorf("%s outlived its test", name)
		}
	})
}

func TestGivenServerIsUsedAndLeftRunning(t *testing.T) {
	given := MySQL(t)
	t.Setenv("GIVEN", given)
	s := &server{kind: localdb.MySQL, variable: "GIVEN"}
	if url, err := s.open(); err != nil || url != given {
		t.Errorf("got %q, %v; want the given URL", url, err)
	}
	if err := s.close(); err != nil {
		t.Fatal(err)
	}
	exec(t, SQL(t, given), "DO 1")
}

// recorder keeps how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) end(ending string) {
	r.ending = ending
	runtime.Goexit()
}

func (r *recorder) Fatal(args ...any)            { r.end("fail: " + fmt.Sprint(args...)) }
func (r *recorder) Fatalf(f string, args ...any) { r.end("fail: " + fmt.Sprintf(f, args...)) }
func (r *recorder) Skip(args ...any)             { r.end("skip: " + fmt.Sprint(args...)) }

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Setenv("TAOGRAPH_TEST_DATA", t.TempDir())
	t.Setenv("TAOGRAPH_TEST_MARIADB", "off")
	t.Setenv("GIVEN", "off")
	data := func(t testing.TB) { PublicData(t, "absent.csv") }
	mariadb := func(t testing.TB) { MariaDB(t) }
	for _, c := range []struct {
		name, ci     string
		call         func(testing.TB)
		ending, hint string
	}{
		{"data", "", data, "skip", "absent.csv"},
		{"data in CI", "true", data, "fail", "TAOGRAPH_TEST_DATA"},
		{"MariaDB off", "", mariadb, "skip", "TAOGRAPH_TEST_MARIADB"},
		{"MariaDB off in CI", "true", mariadb, "fail", "TAOGRAPH_TEST_MARIADB"},
		{"MySQL off", "", func(t testing.TB) { freshDatabase(t, &server{kind: localdb.MySQL, variable: "GIVEN"}) }, "fail", "set GIVEN"},
		{"no TestMain", "", func(t testing.TB) { freshDatabase(t, nil) }, "fail", "TestMain"},
		{"proxy with TLS", "", func(t testing.TB) { NewProxy(t, "mysql://u@127.0.0.1:1/d?tls=true") }, "fail", "tls"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("CI", c.ci)
			// Keep the notice of a skip that is only staged out of the real output.
			stderr := os.Stderr
			defer func() { os.Stderr = stderr }()
			notices, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			if err != nil {
				t.Fatal(err)
			}
			defer notices.Close()
			os.Stderr = notices

			r := &recorder{TB: t}
			var call sync.WaitGroup
			call.Go(func() { c.call(r) })
			call.Wait()
			if !strings.HasPrefix(r.ending, c.ending) || !strings.Contains(r.ending, c.hint) {
				t.Errorf("got %q, want a %s that mentions %q", r.ending, c.ending, c.hint)
			}
			notice, err := os.ReadFile(notices.Name())
			if err != nil || strings.Contains(string(notice), c.hint) != (c.ending == "skip") {
				t.Errorf("a %s wrote %q to standard error (%v)", c.ending, notice, err)
			}
		})
	}
}

func TestPublicData(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TAOGRAPH_TEST_DATA", dir)
	t.Setenv("CI", "true")
	want := filepath.Join(dir, "edges.txt")
	if err := os.WriteFile(want, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := PublicData(t, "edges.txt"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
