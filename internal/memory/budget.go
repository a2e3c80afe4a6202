// Package memory holds all that a process has in flight to one budget: requests, reads from storage, the state of
// traversals, replies and log records. The cache has a budget of its own.
//
// Each piece of work has a [Lease], which travels in its context. It takes bytes before it allocates them, and gives
// them all back when it ends. Four rules decide who gets them:
//
//  1. A tenant may hold at most seven times what is left free. So one tenant alone has seven eighths of the budget,
//     busy tenants tend to equal parts, and a newcomer always finds some room.
//  2. What does not fit waits for up to maxWait. Large work does not start while a tenant that holds less is waiting.
//  3. A lease keeps what it holds while it waits for more. So it may wait only if there is an order in which all the
//     waiters could finish. Otherwise it is refused at once, which frees its bytes for the others.
//  4. What could not fit even if nothing else ran is too_large. Any other refusal is overloaded.
package memory

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

const (
	// DefaultLimit is the size of a budget that was given none.
	DefaultLimit = 1 << 30
	// MinLimit is the size of the smallest.
	MinLimit = 16 << 20

	// freeRatio is the seven of rule 1.
	freeRatio = 7
	// Work is large if it takes more than the limit divided by this.
	largeDivisor = 64

	maxWait = 2 * time.Second
	// maxWaiters is for one tenant. A waiter may have buffers in a network library, which no lease counts.
	maxWaiters = 256
)

// Budget is the memory that leases share. It is safe for concurrent use.
type Budget struct {
	limit int64

	mu      sync.Mutex // guards the leases too
	used    int64
	tenants map[string]int64 // what each holds, unless that is nothing
	waiters []*waiter
}

type waiter struct {
	lease   *Lease
	need    int64
	granted chan struct{}
}

// NewBudget returns a budget of so many bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit, tenants: map[string]int64{}} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Held returns what a tenant's leases hold.
func (b *Budget) Held(tenant string) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tenants[tenant]
}

// Used returns what all leases hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// maxLease is the most that one lease can hold.
func (b *Budget) maxLease() int64 { return b.limit / (freeRatio + 1) * freeRatio }

// acquire adds need to what l holds. It is called under mu, which it lets go of while it waits.
func (b *Budget) acquire(ctx context.Context, l *Lease, need int64) error {
	switch {
	case need <= 0 || l.closed:
		return nil
	case l.essential || b.admits(l, need):
		b.add(l, need)
		return nil
	case l.held+need > b.maxLease():
		return fault.TooLarge.Errorf("the call needs at least %d MiB of memory, past the limit of %d MiB for one call: "+
			"split it, or raise --memory", (l.held+need-1)>>20+1, b.maxLease()>>20)
	}
	w := &waiter{lease: l, need: need, granted: make(chan struct{})}
	if !b.mayWait(w) {
		return b.overloaded()
	}
	b.waiters = append(b.waiters, w)
	b.mu.Unlock()
	select {
	case <-w.granted:
	case <-ctx.Done():
	case <-time.After(maxWait):
	}
	b.mu.Lock()
	i := slices.Index(b.waiters, w)
	if i < 0 {
		return nil
	}
	b.waiters = slices.Delete(b.waiters, i, i+1)
	b.dispatch() // others may have been giving way to w
	return cmp.Or(ctx.Err(), b.overloaded())
}

func (b *Budget) overloaded() error {
	return fault.Overloaded.Refuse(fault.ByMemory, time.Second,
		"the %d MiB of memory for calls under way are in use: try again, make fewer large calls at once, or raise --memory", b.limit>>20)
}

// admits applies rules 1 and 2.
func (b *Budget) admits(l *Lease, need int64) bool {
	held := b.tenants[l.tenant]
	if held+need > freeRatio*(b.limit-b.used-need) {
		return false
	}
	large := b.limit / largeDivisor
	if need <= large || l.held > large {
		return true
	}
	return !slices.ContainsFunc(b.waiters, func(w *waiter) bool { return b.tenants[w.lease.tenant] < held })
}

// mayWait applies rule 3, as the banker's algorithm does. Once all running work has ended, the waiter with the least
// need must fit. When that has ended too, so must the next.
func (b *Budget) mayWait(next *waiter) bool {
	all := append(slices.Clone(b.waiters), next)
	free := b.maxLease()
	own := 0
	for _, w := range all {
		free -= w.lease.held
		if w.lease.tenant == next.lease.tenant {
			own++
		}
	}
	slices.SortFunc(all, func(a, b *waiter) int { return cmp.Compare(a.need, b.need) })
	for _, w := range all {
		if w.need > free {
			return false
		}
		free += w.lease.held
	}
	return own <= maxWaiters
}

func (b *Budget) add(l *Lease, n int64) {
	if l.closed { // by a caller who has left some work behind
		return
	}
	l.held += n
	b.used += n
	b.tenants[l.tenant] += n
	if b.tenants[l.tenant] == 0 {
		delete(b.tenants, l.tenant)
	}
}

// dispatch admits the waiters that fit, in the order of their coming.
func (b *Budget) dispatch() {
	for i := 0; i < len(b.waiters); i++ {
		w := b.waiters[i]
		if b.admits(w.lease, w.need) {
			b.waiters = slices.Delete(b.waiters, i, i+1)
			b.add(w.lease, w.need)
			close(w.granted)
			i = -1 // an earlier one may have been giving way to w
		}
	}
}
