// Package testdb gives tests real MySQL and MariaDB databases, a proxy that forces network
// faults, and the public data sets. docs/testing.md says where the servers come from.
//
// A package that asks for a database needs
//
//	func TestMain(m *testing.M) { testdb.Main(m) }
package testdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/taograph/taograph/test/localdb"
)

const dropTimeout = 2 * time.Minute

// The servers of this test binary; nil outside Main.
var mysqlServer, mariadbServer *server

// Main runs the tests, stops the servers that they started, and exits.
func Main(m *testing.M) {
	mysqlServer = &server{kind: localdb.MySQL, variable: "TAOGRAPH_TEST_MYSQL"}
	mariadbServer = &server{kind: localdb.MariaDB, variable: "TAOGRAPH_TEST_MARIADB"}
	code := m.Run()
	if err := errors.Join(mysqlServer.close(), mariadbServer.close()); err != nil {
		fmt.Fprintln(os.Stderr, "stop the test servers:", err)
		code = 1
	}
	os.Exit(code)
}

// MySQL returns the mysql:// URL of an empty database on MySQL, dropped when t ends.
// The tests of a package share one server, so they must leave its global settings alone.
func MySQL(t testing.TB) string {
	t.Helper()
	return freshDatabase(t, mysqlServer)
}

// MariaDB is like MySQL, on MariaDB.
func MariaDB(t testing.TB) string {
	t.Helper()
	if os.Getenv("TAOGRAPH_TEST_MARIADB") == "off" {
		skipOutsideCI(t, "TAOGRAPH_TEST_MARIADB is off; unset it to test on MariaDB")
	}
	return freshDatabase(t, mariadbServer)
}

// Format1 returns the program of the last release that wrote format 1.
func Format1(t testing.TB) string {
	t.Helper()
	program := os.Getenv("TAOGRAPH_TEST_FORMAT_1")
	if program == "off" {
		skipOutsideCI(t, "TAOGRAPH_TEST_FORMAT_1 is off; unset it to test beside the release of format 1")
	}
	if program != "" {
		return program
	}
	program, err := localdb.Format1(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// WithPasswordFile returns a URL that a tenant may have: one whose password is in a file. "main" stays as it is.
func WithPasswordFile(t testing.TB, url string) string {
	t.Helper()
	if url == "main" {
		return url
	}
	url, err := localdb.WithPasswordFile(url, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// SQL returns a pool of plain connections to the database at url, closed when t ends.
// The URL's query may hold driver parameters, such as multiStatements=true.
func SQL(t testing.TB, url string) *sql.DB {
	t.Helper()
	dsn, err := localdb.DSN(url)
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func freshDatabase(t testing.TB, s *server) string {
	t.Helper()
	if s == nil {
		t.Fatal("nothing would stop the server: add `func TestMain(m *testing.M) { testdb.Main(m) }` to this package")
	}
	var db *localdb.Database
	url, err := s.open()
	if err == nil {
		db, err = localdb.CreateDatabase(t.Context(), url)
	}
	if err != nil {
		t.Fatalf("%v\nThis test needs %s: fix the above, or set %s to the mysql:// URL of a server where it may create databases.",
			err, s.kind, s.variable)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), dropTimeout)
		defer cancel()
		if err := db.Drop(ctx); err != nil {
			t.Error(err)
		}
	})
	return db.URL
}

// skipOutsideCI also writes to standard error, which go test shows more often than a skip's reason.
func skipOutsideCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may not skip this test: %s", reason)
	}
	fmt.Fprintf(os.Stderr, "SKIPPED %s: %s\n", t.Name(), reason)
	t.Skip(reason)
}
