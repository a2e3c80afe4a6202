package memory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"
)

// Lease is the memory of one piece of work. It is safe for concurrent use. A nil Lease takes any amount.
type Lease struct {
	budget    *Budget
	tenant    string
	essential bool
	read      atomic.Int64
	payer     *Lease // unless nil, counts what this one reads

	// held is what it has of the budget. kept is the part that is in use until it is given back, and the rest is
	// room for what is used briefly.
	held, kept int64
	closed     bool
}

// Lease returns an empty lease of a tenant, which must be closed. A nil Budget returns nil.
func (b *Budget) Lease(tenant string) *Lease {
	if b == nil {
		return nil
	}
	return &Lease{budget: b, tenant: tenant}
}

// Essential is Lease for work that all calls depend on. It never waits and is never refused, but leaves others less.
func (b *Budget) Essential(tenant string) *Lease {
	if b == nil {
		return nil
	}
	return &Lease{budget: b, tenant: tenant, essential: true}
}

// Sibling returns another empty lease of l's tenant. What it reads counts as read by l.
func (l *Lease) Sibling() *Lease {
	if l == nil {
		return nil
	}
	return &Lease{budget: l.budget, tenant: l.tenant, payer: cmp.Or(l.payer, l)}
}

type leaseKey struct{}

// With returns a context whose work takes its memory through l.
func With(ctx context.Context, l *Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, l)
}

// From returns the lease of ctx, or nil.
func From(ctx context.Context) *Lease {
	l, _ := ctx.Value(leaseKey{}).(*Lease)
	return l
}

// Take takes n bytes, until Give or Close. It may wait briefly.
func (l *Lease) Take(ctx context.Context, n int) error {
	if l == nil || n == 0 {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	err := l.budget.acquire(ctx, l, l.kept+int64(n)-l.held)
	if err == nil {
		l.kept += int64(n)
	}
	return err
}

// TryTake is Take for a caller that must not wait.
func (l *Lease) TryTake(n int) error {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	err := l.Take(ended, n)
	if errors.Is(err, context.Canceled) {
		return l.budget.overloaded()
	}
	return err
}

// Reserve makes sure of room for n bytes beside those taken. It is for what is used briefly, such as a page of a scan:
// the next Reserve or Take uses the same room.
func (l *Lease) Reserve(ctx context.Context, n int) error {
	if l == nil {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	return l.budget.acquire(ctx, l, l.kept+int64(n)-l.held)
}

// Force is Take for bytes that exist already, so that a refusal would save nothing.
func (l *Lease) Force(n int) {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.kept += int64(n)
	l.budget.add(l, max(0, l.kept-l.held))
}

// Give gives back n of the bytes taken, and all that are only reserved.
func (l *Lease) Give(n int) {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.kept -= int64(n)
	l.budget.add(l, l.kept-l.held)
	l.budget.dispatch()
}

// Close gives back everything. It may be called again.
func (l *Lease) Close() {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.budget.add(l, -l.held)
	l.closed = true
	l.budget.dispatch()
}

// Taken returns the bytes that were taken and not given back.
func (l *Lease) Taken() int {
	if l == nil {
		return 0
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	return int(l.kept)
}

// Max returns the most that a lease can hold.
func (l *Lease) Max() int {
	if l == nil {
		return math.MaxInt
	}
	return int(min(l.budget.maxLease(), math.MaxInt))
}

// CountRead notes that n bytes were read from storage, which the work's tenant pays for.
func (l *Lease) CountRead(n int) {
	if l != nil {
		cmp.Or(l.payer, l).read.Add(int64(n))
	}
}

// CollectRead returns the bytes that were read from storage since it was last called.
func (l *Lease) CollectRead() int {
	if l == nil {
		return 0
	}
	return int(l.read.Swap(0))
}
