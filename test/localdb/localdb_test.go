package localdb

import (
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func start(t *testing.T, kind Kind, flags ...string) *Server {
	t.Helper()
	s, err := Start(t.Context(), kind, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// needBinary skips a test of a SQL server's own process where the tests were told to do without one.
func needBinary(t *testing.T, kind Kind) {
	t.Helper()
	variable := "TAOGRAPH_TEST_" + strings.ToUpper(string(kind))
	if os.Getenv(variable) != "" && os.Getenv("CI") == "" {
		t.Skipf("%s is set, so no %s is started", variable, kind)
	}
}

func stopAndCheck(t *testing.T, s *Server) {
	t.Helper()
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(s.PID, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("after Stop, signalling the server gives %v, want no such process", err)
	}
	if exists(t, s.folder.path) {
		t.Error("the folder outlived Stop")
	}
}

func exists(t *testing.T, path string) bool {
	t.Helper()
	_, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return err == nil
}

func TestSQLServer(t *testing.T) {
	for _, kind := range []Kind{MySQL, MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			needBinary(t, kind)
			s := start(t, kind, "--max-connections=77")
			d, err := CreateDatabase(t.Context(), s.URL)
			if err != nil {
				t.Fatal(err)
			}
			db, err := sql.Open("mysql", d.DSN)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()

			isMariaDB := map[Kind]string{MySQL: "0", MariaDB: "1"}[kind]
			for expr, want := range map[string]string{
				"DATABASE()":                       d.Name,
				"VERSION() LIKE '%MariaDB%'":       isMariaDB,
				"@@max_connections":                "77",
				"@@innodb_flush_log_at_trx_commit": "1",
				"@@bind_address":                   "127.0.0.1",
			} {
				var got string
				if err := db.QueryRow("SELECT " + expr).Scan(&got); err != nil || got != want {
					t.Errorf("%s = %q, %v; want %q", expr, got, err, want)
				}
			}
			if _, err := CreateDatabase(t.Context(), "mysql://root@"+s.Addr); err == nil {
				t.Error("root got in without a password")
			}
			stopAndCheck(t, s)
		})
	}
}

func TestRedis(t *testing.T) {
	s := start(t, Redis, "--maxmemory", "12345678")
	conn, err := net.Dial("tcp", s.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, "CONFIG GET maxmemory\r\nQUIT\r\n"); err != nil {
		t.Fatal(err)
	}
	if reply, err := io.ReadAll(conn); err != nil || !strings.Contains(string(reply), "12345678") {
		t.Errorf("maxmemory = %q, %v; want the flag's value", reply, err)
	}
	stopAndCheck(t, s)
}

func TestFailedStartNamesTheCauseAndLeavesNothing(t *testing.T) {
	for _, kind := range []Kind{MySQL, MariaDB, Redis} {
		t.Run(string(kind), func(t *testing.T) {
			needBinary(t, kind)
			tmp := t.TempDir()
			t.Setenv("TMPDIR", tmp)
			if _, err := Start(t.Context(), kind, "--no-such-flag"); err == nil || !strings.Contains(err.Error(), "no-such-flag") {
				t.Errorf("got %v, want an error that names the flag", err)
			}
			if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

// portThief makes its server's first port one that is taken.
type portThief struct {
	redis
	taken string
}

func (p *portThief) args(port string) []string {
	if p.taken != "" {
		port, p.taken = p.taken, ""
	}
	return p.redis.args(port)
}

func TestTakenPortIsRetried(t *testing.T) {
	other := start(t, Redis)
	_, taken, _ := strings.Cut(other.Addr, ":")
	binary, err := find(t.Context(), Redis)
	if err != nil {
		t.Fatal(err)
	}
	dir, err := newFolder()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{binary: binary, product: &portThief{taken: taken}, folder: dir}
	defer stopAndCheck(t, s)
	if err := s.start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := (redis{}).ping(t.Context(), &Server{Addr: other.Addr, PID: s.PID}); err == nil {
		t.Error("another server's answer was taken for this one's")
	}
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, abandoned := start(t, Redis), start(t, Redis)
	abandoned.process.kill()
	abandoned.folder.lock.Close()

	start(t, Redis)
	if !exists(t, live.folder.path) {
		t.Error("a folder in use was removed")
	}
	if exists(t, abandoned.folder.path) {
		t.Error("an abandoned folder was kept")
	}
}

func TestDSN(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://u:p@db:3307/d":                  "u:p@tcp(db:3307)/d",
		"mysql://u:p%40%2F@[::1]:1/":             "u:p@/@tcp([::1]:1)/",
		"mysql://u@db:1/d?multiStatements=true":  "u@tcp(db:1)/d?multiStatements=true",
		"mysql://u@db:1/d?loc=Europe/Copenhagen": "u@tcp(db:1)/d?loc=Europe%2FCopenhagen",
	} {
		if got, err := DSN(url); err != nil || got != want {
			t.Errorf("DSN(%q) = %q, %v; want %q", url, got, err, want)
		}
	}
	for _, url := range []string{"", "u:secret@tcp(db)/d", "postgres://u:secret@db/d", "mysql://u:secret@db:port/d", "mysql://u:secret@db/d?timeout=soon"} {
		if _, err := DSN(url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("DSN(%q) gives %v, want an error without the password", url, err)
		}
	}
}
