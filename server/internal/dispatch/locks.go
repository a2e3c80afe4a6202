package dispatch

import (
	"context"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// lockTimeout is how long a call waits for the tenant's earlier ones.
const lockTimeout = 2 * time.Second

// tenantLocks lets each tenant make one call on the Meta table at a time. All calls share that table's few
// connections, so a flood from one tenant would otherwise keep an operator from suspending it.
type tenantLocks struct{ held sync.Map } // of chan struct{}, by tenant

// run does not hold back an operator, whose tenant is "".
func (t *tenantLocks) run(ctx context.Context, tenantName string, call func() error) error {
	if tenantName == "" {
		return call()
	}
	held, _ := t.held.LoadOrStore(tenantName, make(chan struct{}, 1))
	lock := held.(chan struct{})
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
		return call()
	case <-time.After(lockTimeout):
		return fault.Overloaded.Refuse(fault.ByQueue, time.Second,
			"the tenant %s has too many calls on its keys under way: make them one at a time", tenantName)
	case <-ctx.Done():
		return ctx.Err()
	}
}
