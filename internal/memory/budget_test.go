package memory

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
)

func holding(t *testing.T, b *Budget, tenant string, n int) *Lease {
	t.Helper()
	l := b.Lease(tenant)
	require.NoError(t, l.Take(t.Context(), n))
	return l
}

// taking returns once the Take has ended or is waiting.
func taking(ctx context.Context, l *Lease, n int) <-chan error {
	done := make(chan error, 1)
	go func() { done <- l.Take(ctx, n) }()
	synctest.Wait()
	return done
}

func TestOneTenantLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(8000)
		require.ErrorIs(t, b.Lease("a").Take(t.Context(), 7001), fault.TooLarge)
		holding(t, b, "a", 7000)
		start := time.Now()
		err := b.Lease("a").Take(t.Context(), 1)
		require.ErrorIs(t, err, fault.Overloaded)
		assert.Equal(t, maxWait, time.Since(start))
		by, _ := fault.RefusalOf(err)
		assert.Equal(t, fault.ByMemory, by)
		holding(t, b, "b", 800)
		holding(t, b, "c", 100)
		assert.EqualValues(t, 7900, b.Used())
		assert.EqualValues(t, 800, b.Held("b"))
	})
}

func TestLargeWorkGivesWayToATenantThatHoldsLess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(8000)
		first, second := holding(t, b, "a", 3000), holding(t, b, "a", 3000)
		again := taking(t.Context(), b.Lease("a"), 3000)
		other := b.Lease("b")
		waiting := taking(t.Context(), other, 6000)
		first.Close()
		holding(t, b, "a", 100).Close() // small work goes on
		synctest.Wait()
		assert.Empty(t, again, "it would fit, but b waits")
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := taking(ctx, b.Lease("a"), 1000)
		cancel()
		require.ErrorIs(t, <-cancelled, context.Canceled)
		second.Close()
		require.NoError(t, <-again) // a holds no more than b now, and came first
		assert.Empty(t, waiting)
		require.ErrorIs(t, <-waiting, fault.Overloaded)
	})
}

func TestHoldersNeverWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(8000)
		first, second := holding(t, b, "a", 3000), holding(t, b, "b", 3000)
		start := time.Now()
		waiting := taking(t.Context(), first, 3000)
		require.ErrorIs(t, second.Take(t.Context(), 3000), fault.Overloaded)
		second.Close()
		require.NoError(t, <-waiting)
		assert.Zero(t, time.Since(start))
	})
}

func TestReservedRoomIsUsedAgain(t *testing.T) {
	b := NewBudget(1 << 20)
	l := holding(t, b, "a", 1000)
	ctx := With(t.Context(), l)
	for range 100 {
		in := NewIntake(ctx)
		require.NoError(t, in.Add(ctx, 100_000-CellBytes))
	}
	assert.EqualValues(t, 201_000, b.Used())
	assert.Equal(t, 100*100_000, l.CollectRead())
	require.NoError(t, l.Take(ctx, 5000))
	assert.EqualValues(t, 201_000, b.Used())
	l.Give(1000)
	assert.EqualValues(t, 5000, b.Used())
	l.Close()
	l.Force(1)
	assert.Zero(t, b.Used())
}

func TestTheBudgetHoldsUnderRandomWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(8000)
		var all sync.WaitGroup
		for worker := range 24 {
			all.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(worker)))
				for range 100 {
					l := b.Lease(strconv.Itoa(worker % 3))
					for steps := 1 + random.IntN(3); steps > 0 && l.Take(t.Context(), random.IntN(2000)) == nil; steps-- {
						assert.LessOrEqual(t, b.Used(), b.Limit())
						time.Sleep(time.Millisecond)
					}
					l.Close()
				}
			})
		}
		all.Wait()
		assert.Zero(t, b.Used())
		assert.Empty(t, b.tenants)
		assert.Empty(t, b.waiters)
	})
}
