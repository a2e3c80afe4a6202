package meta

import (
	"context"
	"iter"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tenant"
)

// database is one process's way to a store. It counts the reads of the Meta table, and can fail them.
type database struct {
	kcv.Backend
	heads, scans atomic.Int64
	down, frozen atomic.Bool
}

func (d *database) Open(ctx context.Context, name string, o kcv.Options) (kcv.Driver, error) {
	driver, err := d.Backend.Open(ctx, name, o)
	if name != namespace {
		return driver, err
	}
	return tableDriver{driver, d}, err
}

type tableDriver struct {
	kcv.Driver
	of *database
}

func (d tableDriver) Head(ctx context.Context) (kcv.Position, error) {
	d.of.heads.Add(1)
	if d.of.down.Load() {
		return kcv.Position{}, fault.Unavailable.Errorf("the database is down")
	}
	if d.of.frozen.Load() {
		<-ctx.Done()
	}
	return d.Driver.Head(ctx)
}

func (d tableDriver) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	d.of.scans.Add(1)
	return d.Driver.Scan(ctx, store, start, end)
}

// process is a Registry with a clock of its own, so it polls only when a test moves that on.
type process struct {
	*Registry
	database *database
	clock    *clockwork.FakeClock
}

func newStore(t *testing.T) *database {
	backend, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, backend.Close()) })
	return &database{Backend: backend}
}

// start opens a process on main, which is d or wraps it.
func start(t *testing.T, d *database, main kcv.Backend, maxStaleness time.Duration) *process {
	p := &process{database: d, clock: clockwork.NewFakeClock()}
	var err error
	o := Options{Logger: slog.New(slog.DiscardHandler), MaxStaleness: maxStaleness, Clock: p.clock}
	p.Registry, err = Open(t.Context(), main, nil, o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

// processes returns registries that share one store.
func processes(t *testing.T, n int) (all []*process) {
	backend := newStore(t).Backend
	for range n {
		d := &database{Backend: backend}
		all = append(all, start(t, d, d, 0))
	}
	return all
}

// pair runs a test with two processes, in a bubble in which it can wait until every goroutine is blocked.
func pair(t *testing.T, test func(t *testing.T, a, b *process)) {
	synctest.Test(t, func(t *testing.T) {
		all := processes(t, 2)
		test(t, all[0], all[1])
	})
}

// pass moves p's clock on in steps, after each of which all that was due has happened.
func (p *process) pass(d time.Duration) {
	for synctest.Wait(); d > 0; d -= pollInterval {
		p.clock.Advance(min(d, pollInterval))
		synctest.Wait()
	}
}

// queries returns how often p has asked for the head of the table's log since the last call.
func (p *process) queries() int {
	synctest.Wait()
	return int(p.database.heads.Swap(0))
}

func (p *process) newTenant(t *testing.T, name string) Tenant {
	require.NoError(t, failure(p.Create(t.Context(), tenant.Spec{Name: name})))
	opened, err := p.OpenTenant(t.Context(), name)
	require.NoError(t, err)
	return opened
}

func (p *process) newKey(t *testing.T, s tenant.KeySpec) tenant.Key {
	s.Role = tenant.Read
	key, err := p.CreateKey(t.Context(), s)
	require.NoError(t, err)
	return key
}

// read starts to judge a read with a secret, and returns once that is done or blocked.
func (p *process) read(ctx context.Context, secret, tenantName string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.Identify(ctx, secret).May(tenant.Read, tenantName) }()
	synctest.Wait()
	return done
}

func failure[T any](_ T, err error) error { return err }
