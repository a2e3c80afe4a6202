package moves

import (
	"bytes"
	"context"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
	"github.com/taograph/taograph/test/testdb"
)

// together runs subtests all at once. They mostly wait, so t.Parallel's one for each core would be slow.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	t.Parallel()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// world is two databases of one server. The first is a store with the tenant acme.
type world struct {
	*testing.T
	ctx         context.Context
	main, other string
	operator    *process
}

func newWorld(t *testing.T, database func(testing.TB) string, shards int) *world {
	w := &world{T: t, ctx: tenant.With(t.Context(), "acme"), main: database(t), other: testdb.WithPasswordFile(t, database(t))}
	w.operator = w.process()
	require.NoError(t, failure(w.operator.Create(w.ctx, tenant.Spec{Name: "acme", Shards: shards})))
	return w
}

// process reaches every database through a proxy of its own.
type process struct {
	*meta.Registry
	w     *world
	proxy *testdb.Proxy
	close func()
}

func (w *world) process() *process {
	p := &process{w: w, proxy: testdb.NewProxy(w, w.main)}
	dial := func(ctx context.Context, text string) (kcv.Backend, error) {
		u, err := url.Parse(text)
		if direct, _ := url.Parse(w.main); err == nil && u.Host == direct.Host {
			proxied, _ := url.Parse(p.proxy.URL())
			u.Host = proxied.Host
		}
		return mysql.OpenWith(ctx, u.String(), mysql.Options{Logger: quiet})
	}
	backend, err := dial(w.ctx, w.main)
	require.NoError(w, err)
	p.Registry, err = meta.Open(w.ctx, backend, dial, meta.Options{Logger: quiet})
	require.NoError(w, err)
	p.close = sync.OnceFunc(func() {
		p.proxy.SetDown(true)
		_, _ = p.Close(), backend.Close() // which may complain of the cut
	})
	w.Cleanup(p.close)
	return p
}

func holds(sql string) func([]byte) bool {
	return func(packet []byte) bool { return bytes.Contains(packet, []byte(sql)) }
}

func (w *world) await(what string, c <-chan struct{}) {
	w.Helper()
	select {
	case <-c:
	case <-time.After(time.Minute):
		w.Fatalf("still waiting for %s, with the move at %+v", what, w.status())
	}
}

// cutOff has a new process take on a move, and die without a word once it has sent some SQL.
func (w *world) cutOff(m tenant.Move, sql string) {
	w.Helper()
	p := w.process()
	sent := p.proxy.Once(holds(sql), testdb.Freeze)
	require.NoError(w, failure(p.Move(w.ctx, m)))
	w.await(sql, sent)
	p.close()
}

// stall has p take on a move, and stand still just before it sends some SQL, until wake.
func (p *process) stall(m tenant.Move, sql string) (wake func()) {
	w := p.w
	w.Helper()
	reached, woken := make(chan struct{}), make(chan struct{})
	wake = sync.OnceFunc(func() { close(woken) })
	w.Cleanup(wake)
	stop := sync.OnceFunc(func() {
		close(reached)
		<-woken
	})
	p.proxy.Once(func(packet []byte) bool {
		if holds(sql)(packet) {
			stop()
		}
		return false
	}, testdb.DropRequest)
	require.NoError(w, failure(p.Move(w.ctx, m)))
	w.await(sql, reached)
	return wake
}

func (w *world) status() *tenant.MoveStatus {
	w.Helper()
	tenants, err := w.operator.List(w.ctx)
	require.NoError(w, err)
	return tenants[0].Move
}

func (w *world) awaitEnd(want tenant.MoveState) *tenant.MoveStatus {
	w.Helper()
	eventually(w.T, "the move to end", func() bool { return !w.status().Running() })
	s := w.status()
	require.Equal(w, want, s.State, s.Reason)
	return s
}

func (w *world) move(m tenant.Move, want tenant.MoveState) *tenant.MoveStatus {
	w.Helper()
	require.NoError(w, failure(w.operator.Move(w.ctx, m)))
	return w.awaitEnd(want)
}

// query returns the one value that some SQL gives.
func (w *world) query(database, sql string) (value string) {
	w.Helper()
	db := testdb.SQL(w, database)
	defer db.Close()
	require.NoError(w, db.QueryRow(sql).Scan(&value))
	return value
}

// namespaces names those of acme that have a table in a database.
func (w *world) namespaces(database string) string {
	w.Helper()
	return w.query(database, "SELECT COALESCE(GROUP_CONCAT(DISTINCT SUBSTRING_INDEX(table_name, '_', 1)), '') FROM information_schema.tables"+
		" WHERE table_schema = DATABASE() AND table_name LIKE 'acme%'")
}
