package api

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

type store interface {
	tao.API
	tao.Admin
	tao.Operator
}

const schemaFile = `
vertices:
  user: {}
  note:
edges:
  follows: {inverse: followed_by, tombstones: 168h}
  blocks:  {inverse: blocked_by}
  friend:  {symmetric: true}
  viewed:  {one_way: true}
`

func folder(t testing.TB) string { return t.TempDir() }

func open(t *testing.T, location string, o taograph.Options) *taograph.DB {
	t.Helper()
	o.Logger = slog.New(slog.DiscardHandler)
	db := must(taograph.Open(t.Context(), location, o))(t)
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// prepare gives a tenant the schema, and checks its integrity when the test ends.
func prepare(ctx context.Context, t *testing.T, s store) {
	t.Helper()
	must(s.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(schemaFile)))(t)))(t)
	t.Cleanup(func() {
		if report, err := s.Check(context.WithoutCancel(ctx)); err != nil || len(report.Problems) > 0 {
			t.Errorf("check: %v, %v", report.Problems, err)
		}
		if report, err := s.CheckCaches(context.WithoutCancel(ctx)); err != nil || len(report.Problems) > 0 {
			t.Errorf("check of the caches: %v, %v", report.Problems, err)
		}
	})
}

// everywhere runs test through a cluster too.
func everywhere(t *testing.T, test func(*testing.T, store)) {
	t.Run("pebble/cluster", func(t *testing.T) {
		t.Parallel()
		c := testcluster.New(t, folder(t))
		router, _ := c.Serve(3)
		s := c.Client(router)
		prepare(t.Context(), t, s)
		test(t, s)
	})
	onOneServer(t, test)
}

// onOneServer runs test embedded and remote, on the embedded store and on MySQL.
func onOneServer(t *testing.T, test func(*testing.T, store)) {
	for backend, location := range map[string]func(testing.TB) string{"pebble": folder, "mysql": testdb.MySQL} {
		for access, reach := range map[string]func(*testing.T, *taograph.DB) store{"embedded": embedded, "remote": remote} {
			t.Run(backend+"/"+access, func(t *testing.T) {
				t.Parallel()
				s := reach(t, open(t, location(t), taograph.Options{}))
				prepare(t.Context(), t, s)
				test(t, s)
			})
		}
	}
}

func embedded(_ *testing.T, db *taograph.DB) store { return db }

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want one of kind %v", err, kind)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("the error %q does not say %q", err, w)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func at(seconds int) time.Time { return time.Unix(1_700_000_000+int64(seconds), 0).UTC() }

func peers(assocs []tao.Assoc) string {
	var ids []string
	for _, a := range assocs {
		ids = append(ids, a.To)
	}
	return strings.Join(ids, ",")
}

func count(ctx context.Context, t *testing.T, s tao.API, from, typ string, after ...tao.Token) int64 {
	t.Helper()
	return must(s.AssocCount(ctx, tao.AssocCount{From: from, Type: typ, Consistency: tao.Consistency{After: after}}))(t)
}

// eventually waits for what must come to pass, however slow the machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never came to pass: %s", what)
		}
	}
}
