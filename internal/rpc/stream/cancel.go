package stream

import (
	"context"
	"sync"
	"time"
)

// running has a context for each request that is being worked on, which ends with the client's wait.
type running struct {
	mu      sync.Mutex
	cancels map[uint64]context.CancelFunc
}

// add returns the context of a request. The caller must cancel it when the work is done.
func (r *running) add(ctx context.Context, id uint64, timeout time.Duration) context.Context {
	var cancel context.CancelFunc
	if timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, timeout)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancels == nil {
		r.cancels = map[uint64]context.CancelFunc{}
	}
	r.cancels[id] = cancel
	return ctx
}

// cancel ends the context of a request, and reports whether it had one.
func (r *running) cancel(id uint64) bool {
	r.mu.Lock()
	cancel, found := r.cancels[id]
	delete(r.cancels, id)
	r.mu.Unlock()
	if found {
		cancel()
	}
	return found
}
