package meta

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// server makes a store look like MySQL: it has a pool of 32 connections, and moves that never end.
type server struct {
	*database
	kcv.Mover
	limits atomic.Pointer[kcv.Limits]
	shares sync.Map
	moving atomic.Int64
}

func (s *server) SetLimits(l kcv.Limits)      { s.limits.Store(&l) }
func (s *server) Limits() kcv.Limits          { return *s.limits.Load() }
func (s *server) SetShare(name string, n int) { s.shares.Store(name, n) }
func (s *server) Load(string) (none kcv.Load) { return none }

func (s *server) MoveOut(ctx context.Context, _ kcv.MoveSide, _ kcv.Mover, _ kcv.MoveSide, _ func(kcv.MoveProgress)) error {
	s.moving.Add(1)
	defer s.moving.Add(-1)
	<-ctx.Done()
	return ctx.Err()
}

// sharedPair is pair on such a store, which a has set up.
func sharedPair(t *testing.T, test func(t *testing.T, a, b *process)) {
	synctest.Test(t, func(t *testing.T) {
		backend := newStore(t).Backend
		join := func() *process {
			s := &server{database: &database{Backend: backend}}
			s.SetLimits(kcv.Limits{Queries: 32})
			return start(t, s.database, s, 0)
		}
		test(t, join(), join())
	})
}

func (p *process) server() *server { return p.main.(*server) }

func TestLimitsReachEveryProcessAndAreDividedAmongNodes(t *testing.T) {
	sharedPair(t, func(t *testing.T, a, b *process) {
		ctx := t.Context()
		change := tenant.LimitsChange{Queries: new(int64(60)), Queue: new(int64(7)), WaitMillis: new(int64(250)), EdgeQueue: new(int64(9))}
		require.NoError(t, failure(a.SetLimits(ctx, change)))
		require.NoError(t, failure(a.Set(ctx, tenant.Change{Name: tenant.Default, Connections: new(int64(3))})))
		b.pass(pollInterval)
		require.Equal(t, kcv.Limits{Queries: 60, Queue: 7, Wait: 250 * time.Millisecond}, b.server().Limits())
		require.Equal(t, 9, b.EdgeQueue())
		share, _ := b.server().shares.Load(tenant.Default)
		require.Equal(t, 3, share)

		b.SetNodeCount(100)
		require.Equal(t, kcv.MinQueries, b.server().Limits().Queries)
		b.SetNodeCount(4)
		require.Equal(t, 15, b.server().Limits().Queries)

		limits, err := b.SetLimits(ctx, tenant.LimitsChange{Queries: new(int64(0))})
		require.NoError(t, err)
		require.EqualValues(t, 32, limits.Queries, "zero restores what the URL gave")
		require.EqualValues(t, 7, limits.Queue)
		require.Equal(t, 8, b.server().Limits().Queries)
	})
}

func TestALimitOutOfBoundsChangesNothing(t *testing.T) {
	sharedPair(t, func(t *testing.T, a, _ *process) {
		before := a.Position()
		for _, c := range []tenant.LimitsChange{
			{Queries: new(int64(kcv.MinQueries - 1))},
			{Queue: new(int64(-1))},
			{WaitMillis: new(int64(60_001))},
			{LogRetentionMillis: new(int64(999))},
		} {
			c.EdgeQueue = new(int64(5))
			require.ErrorIs(t, failure(a.SetLimits(t.Context(), c)), fault.Invalid)
		}
		require.NoError(t, a.Refresh(t.Context()))
		require.Equal(t, before, a.Position())
	})
}

func TestAProcessShortensTheRetentionOnlyIfNoOtherReliesOnIt(t *testing.T) {
	ask := func(t *testing.T, p *process, asked time.Duration) time.Duration {
		require.NoError(t, p.AskLogRetention(t.Context(), asked))
		kept, _ := p.LogRetention()
		return kept
	}
	sharedPair(t, func(t *testing.T, founder, joiner *process) {
		require.Equal(t, defaultLogRetention, ask(t, joiner, time.Hour))
		require.Equal(t, time.Hour, ask(t, founder, time.Hour))
		joiner.pass(pollInterval)
		require.Equal(t, 2*time.Hour, ask(t, joiner, 2*time.Hour))
	})
	pair(t, func(t *testing.T, _, embedded *process) {
		require.Equal(t, time.Hour, ask(t, embedded, time.Hour))
	})
}

func TestAChangeOfRetentionIsSignalled(t *testing.T) {
	pair(t, func(t *testing.T, a, b *process) {
		_, changed := b.LogRetention()
		a.newTenant(t, "acme")
		b.pass(pollInterval)
		select {
		case <-changed:
			t.Fatal("another change was taken for one of the retention")
		default:
		}
		require.NoError(t, failure(a.SetLimits(t.Context(), tenant.LimitsChange{LogRetentionMillis: new(int64(5000))})))
		b.pass(pollInterval)
		<-changed
		kept, _ := b.LogRetention()
		require.Equal(t, 5*time.Second, kept)
	})
}

func TestADeletionGivesOtherProcessesTwoPollsToLetGo(t *testing.T) {
	sharedPair(t, func(t *testing.T, a, b *process) {
		opened := b.newTenant(t, "acme")
		db, err := kcv.Open(t.Context(), b.main, "acme", kcv.Options{})
		require.NoError(t, err)
		done := make(chan error, 1)
		go func() { done <- a.Delete(t.Context(), "acme") }()
		a.pass(2*pollInterval - 1)
		b.pass(pollInterval)
		require.Equal(t, tenant.Deleting, opened.Meter.State())
		require.NoError(t, failure(db.Head(t.Context())))

		a.pass(1)
		require.NoError(t, <-done)
		require.ErrorIs(t, failure(db.Head(t.Context())), fault.NotFound)
	})
}

func TestAMoveIsTakenOverOnlyOnceItsHeartbeatsStop(t *testing.T) {
	sharedPair(t, func(t *testing.T, a, b *process) {
		require.NoError(t, failure(a.Move(t.Context(), tenant.Move{Name: tenant.Default, Shards: 2})))
		movers := func() []int64 { return []int64{a.server().moving.Load(), b.server().moving.Load()} }
		for range 2 * moveLease / heartbeatInterval {
			a.pass(heartbeatInterval)
			b.pass(heartbeatInterval)
		}
		require.Equal(t, []int64{1, 0}, movers())

		// a freezes. b saw its last heartbeat one poll ago.
		b.pass(moveLease - 2*pollInterval)
		require.Equal(t, []int64{1, 0}, movers())
		b.pass(pollInterval)
		require.Equal(t, []int64{1, 1}, movers())
		a.pass(heartbeatInterval)
		require.Equal(t, []int64{0, 1}, movers())
	})
}
