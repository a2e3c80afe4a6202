package commit

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

func TestQueueGroupsWaitersAndKnowsWhatItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups, disk := make(chan int, 10), make(chan struct{})
		q := newQueue()
		var committer sync.WaitGroup
		committer.Go(func() {
			for requests, open := q.next(); open; requests, open = q.next() {
				groups <- len(requests)
				<-disk
				q.release(requests, 0)
			}
		})
		submit := func(ctx context.Context, ops int) chan error {
			result := make(chan error, 1)
			go func() {
				result <- q.submit(ctx, &request{transactions: []*engine.Transaction{{}}, ops: ops, done: make(chan struct{})})
			}()
			synctest.Wait()
			return result
		}
		ctx, cancel := context.WithCancel(t.Context())
		started, queued := submit(ctx, 1), submit(ctx, 1)
		for range 9 {
			submit(t.Context(), 1)
		}
		last := submit(t.Context(), queueOps)
		if err := <-submit(t.Context(), 1); !errors.Is(err, kcv.ErrOverloaded) {
			t.Errorf("a write behind a full queue gave %v", err)
		}
		cancel()
		if err := <-started; !errors.Is(err, kcv.ErrOutcomeUnknown) {
			t.Errorf("a write abandoned during its commit gave %v", err)
		}
		if err := <-queued; !errors.Is(err, context.Canceled) || errors.Is(err, kcv.ErrOutcomeUnknown) {
			t.Errorf("a write abandoned in the queue gave %v", err)
		}
		close(disk)
		q.close()
		committer.Wait()
		if first, second, err := <-groups, <-groups, <-last; first != 1 || second != 10 || err != nil {
			t.Errorf("the groups had %d and %d transactions, want 1 and 10; the last gave %v", first, second, err)
		}
	})
}
