package workpool

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble fails the test if a goroutine is left in it.
func TestRunsAllAtOnceAndThenLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(nil)
		for _, n := range []int64{3, 10, 1} {
			var started atomic.Int64
			release := make(chan struct{})
			for range n {
				p.Go(func() { started.Add(1); <-release })
			}
			synctest.Wait()
			if started.Load() != n {
				t.Errorf("%d of %d functions are running", started.Load(), n)
			}
			close(release)
			synctest.Wait()
		}
		time.Sleep(2*idleTimeout + time.Millisecond)
	})
}
