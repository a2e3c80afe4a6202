package mysql_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/kcvtest"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestConformance(t *testing.T) {
	for name, database := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kcvtest.Run(t, func(t *testing.T) kcv.Backend { return connect(t, database(t)) })
		})
	}
}

var servers = map[string]func(testing.TB) string{"MySQL": testdb.MySQL, "MariaDB": testdb.MariaDB}

// onBoth runs test with the URL of an empty database on each server.
func onBoth(t *testing.T, test func(t *testing.T, url string)) {
	for name, database := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, database(t))
		})
	}
}

// generousLimits keep a busy machine from failing a test.
var generousLimits = kcv.Limits{Wait: time.Minute}

func connect(t *testing.T, url string) *mysql.Backend {
	t.Helper()
	b, err := mysql.OpenWith(t.Context(), url, mysql.Options{Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	b.SetLimits(generousLimits)
	return b
}

// process has connections of its own to the store s of the namespace n. It keeps a
// counter in the column c of each row.
type process struct {
	*kcv.DB
	t *testing.T
}

func start(t *testing.T, url string) process {
	t.Helper()
	return openNamespace(t, connect(t, url), "n", kcv.Options{})
}

func openNamespace(t *testing.T, b kcv.Backend, namespace string, o kcv.Options) process {
	t.Helper()
	db, err := kcv.Open(t.Context(), b, namespace, o)
	check(t, err)
	check(t, db.OpenStore(t.Context(), "s"))
	return process{db, t}
}

func row(key string) kcv.Row { return kcv.Row{Store: "s", Key: key} }

func rows(keys ...string) (rs []kcv.Row) {
	for _, key := range keys {
		rs = append(rs, row(key))
	}
	return rs
}

func set(key, value string) kcv.Mutation {
	return kcv.Mutation{Row: row(key), Put: []kcv.Entry{{Column: "c", Value: value}}}
}

// increments returns the batch that adds one to each row's counter.
func (p process) increments(l *kcv.Locked, keys ...string) (b kcv.Batch, err error) {
	for _, key := range keys {
		results, err := l.Read(p.t.Context(), kcv.Query{Row: row(key)})
		if err != nil {
			return b, err
		}
		n := 0
		for _, e := range results[0].Entries {
			if n, err = strconv.Atoi(e.Value); err != nil {
				return b, err
			}
		}
		b.Changes = append(b.Changes, kcv.Change{Mutation: set(key, strconv.Itoa(n+1))})
	}
	return b, nil
}

func (p process) tryAdd(keys ...string) (kcv.Position, error) {
	return p.Write(p.t.Context(), rows(keys...), func(l *kcv.Locked) (kcv.Batch, error) { return p.increments(l, keys...) })
}

func (p process) add(keys ...string) kcv.Position {
	p.t.Helper()
	at, err := p.tryAdd(keys...)
	check(p.t, err)
	return at
}

// addLater starts an add, whose outcome the channel gives.
func (p process) addLater(keys ...string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := p.tryAdd(keys...)
		done <- err
	}()
	return done
}

// wantCount checks that a row was written n times, and that each write saw the last.
func (p process) wantCount(key string, n int) {
	p.t.Helper()
	results, err := p.Read(p.t.Context(), kcv.Query{Row: row(key)})
	check(p.t, err)
	want := kcv.Result{Header: kcv.Header{Version: uint64(n)}}
	if n > 0 {
		want.Entries = set(key, strconv.Itoa(n)).Put
	}
	equal(p.t, "row "+key, fmt.Sprint(results[0]), fmt.Sprint(want))
}

func (p process) head() kcv.Position {
	p.t.Helper()
	at, err := p.Head(p.t.Context())
	check(p.t, err)
	return at
}

// holds matches the packets that hold some SQL.
func holds(sql string) func([]byte) bool {
	return func(packet []byte) bool { return bytes.Contains(packet, []byte(sql)) }
}

// before calls fn before the proxy forwards the first packet with some SQL in it.
// All of the proxy's traffic waits meanwhile.
func before(proxy *testdb.Proxy, sql string, fn func()) {
	done := false
	proxy.Once(func(packet []byte) bool {
		if !done && holds(sql)(packet) {
			done = true
			fn()
		}
		return false
	}, testdb.DropRequest)
}

func isCommit(packet []byte) bool { return bytes.HasSuffix(packet, []byte(";COMMIT")) }

// await receives from c. Its deadline only turns a hang into a failure.
func await[T any](t *testing.T, what string, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(time.Minute):
		t.Fatalf("still waiting for %s", what)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var farFuture = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
