package commit

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

// submitted is what queue.submit returned.
type submitted struct {
	finished, inFlight int
	err                error
}

// submit starts a request of so many transactions, each with so many Ops, and waits until it is queued.
func submit(ctx context.Context, q *queue, transactions, ops int) <-chan submitted {
	all := make([]*engine.Transaction, transactions)
	for i := range all {
		all[i] = &engine.Transaction{Ops: make([]engine.Op, ops)}
	}
	result := make(chan submitted, 1)
	go func() {
		finished, inFlight, err := q.submit(ctx, all)
		result <- submitted{finished, inFlight, err}
	}()
	synctest.Wait()
	return result
}

func TestQueueGroupsWaitersAndKnowsWhatItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups, disk := make(chan int, 10), make(chan struct{})
		q := newQueue()
		var committer sync.WaitGroup
		committer.Go(func() {
			for requests, _ := q.next(&q.main); len(requests) > 0; requests, _ = q.next(&q.main) {
				groups <- len(requests)
				<-disk
				q.release(&q.main, requests, 0, nil)
			}
		})
		ctx, cancel := context.WithCancel(t.Context())
		started, queued := submit(ctx, q, 1, 1), submit(ctx, q, 1, 1)
		for range 9 {
			submit(t.Context(), q, 1, 1)
		}
		last := submit(t.Context(), q, 1, queueOps)
		require.ErrorIs(t, (<-submit(t.Context(), q, 1, 1)).err, kcv.ErrOverloaded, "a write behind a full queue")
		cancel()
		require.Equal(t, submitted{0, 1, context.Canceled}, <-started, "a write abandoned during its commit")
		require.Equal(t, submitted{0, 0, context.Canceled}, <-queued, "a write abandoned in the queue")
		close(disk)
		q.close()
		committer.Wait()
		require.Equal(t, []int{1, 10}, []int{<-groups, <-groups})
		require.Equal(t, submitted{finished: 1}, <-last)
	})
}

func TestRequestsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		ctx, cancel := context.WithCancel(t.Context())
		large := submit(ctx, q, 10*groupOps, 1)
		requests, group := q.next(&q.main)
		require.Len(t, group, groupOps)
		small := submit(t.Context(), q, 1, 1)
		q.release(&q.main, requests, 0, nil)

		requests, group = q.next(&q.main)
		require.Len(t, group, 1+groupOps/2)
		require.Nil(t, group[0].After, "the small request goes first")
		for _, t := range group[11:] {
			t.Delay = engine.NextGroup
		}
		q.release(&q.main, requests, 0, nil)
		require.Equal(t, submitted{finished: 1}, <-small)

		requests, _ = q.next(&q.main)
		cancel()
		require.Equal(t, submitted{groupOps + 10, groupOps, context.Canceled}, <-large)
		q.release(&q.main, requests, 0, nil)
		q.close()
		requests, _ = q.next(&q.main)
		require.Empty(t, requests, "the rest of an abandoned request")
	})
}

func TestOutageEndsARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		result := submit(t.Context(), q, 2*groupOps, 1)
		requests, _ := q.next(&q.main)
		q.release(&q.main, requests, 0, kcv.ErrOutcomeUnknown)
		r := <-result
		require.Equal(t, groupOps, r.finished)
		require.ErrorIs(t, r.err, kcv.ErrUnavailable)
		require.NotErrorIs(t, r.err, kcv.ErrOutcomeUnknown)
	})
}

func TestRowsThatStayHeldFailTheirRequestInTheEnd(t *testing.T) {
	for closing, limit := range map[bool]time.Duration{false: maxHeld, true: maxHeldClosing} {
		synctest.Test(t, func(t *testing.T) {
			q, start := newQueue(), time.Now()
			result := submit(t.Context(), q, 1, 1)
			if closing {
				q.close()
			}
			for l := &q.main; len(result) == 0; l = &q.side {
				requests, group := q.next(l)
				group[0].Delay = engine.Aside
				time.Sleep(time.Millisecond + q.release(l, requests, 0, nil))
				synctest.Wait()
			}
			require.ErrorIs(t, (<-result).err, kcv.ErrOverloaded)
			require.InDelta(t, limit, time.Since(start), float64(time.Second))
		})
	}
}
