package quota

import (
	"sync/atomic"
	"time"
)

// burst is how far ahead of its rate a caller may run.
const burst = time.Second

// bucket holds calls to a rate. A request is let in while there is any credit, and may leave a debt:
// under rate.Limiter, a batch larger than the burst could never run.
type bucket struct {
	paid atomic.Int64 // the time by which the rate has paid for all that was spent
}

// wait returns how long it is until there is credit.
func (b *bucket) wait(now time.Duration) time.Duration {
	return max(0, time.Duration(b.paid.Load())-now-burst)
}

// spend adds no debt past limit.
func (b *bucket) spend(now time.Duration, calls int, perSecond int64, limit time.Duration) {
	cost := int64(calls) * int64(time.Second) / perSecond
	for {
		paid := b.paid.Load()
		from := max(paid, int64(now))
		if b.paid.CompareAndSwap(paid, max(from, min(from+cost, int64(now+burst+limit)))) {
			return
		}
	}
}
