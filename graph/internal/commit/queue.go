package commit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// A group takes no further request once it is this large.
	groupOps   = 4096
	groupBytes = 8 << 20
	// Past this much waiting, requests are refused rather than queued.
	queueOps   = 200_000
	queueBytes = 256 << 20
	// A group waits for callers who are likely to come for a quarter of the last commit's time,
	// within these bounds.
	minGather = 500 * time.Microsecond
	maxGather = 3 * time.Millisecond
)

// request is the transactions of one call. They stay together and in order.
type request struct {
	transactions []*engine.Transaction
	ops, bytes   int
	done         chan struct{}
}

// queue holds the requests that wait for a group. Any goroutine may submit. One calls next and release, in turn.
type queue struct {
	wake chan struct{}

	// Callers who are answered tend to write again at once. Without waiting for them, the callers would
	// split into two groups that take turns. These say how many the next group waits for, and how long.
	expected int
	gather   time.Duration

	mu         sync.Mutex
	waiting    []*request
	ops, bytes int // in waiting
	wanted     int // the length of waiting at which to wake next
	closed     bool
}

func newQueue() *queue { return &queue{wake: make(chan struct{}, 1)} }

func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
}

func (q *queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// submit returns nil once r has been released.
func (q *queue) submit(ctx context.Context, r *request) error {
	if err := ctx.Err(); err != nil || len(r.transactions) == 0 {
		return err
	}
	if err := q.add(r); err != nil {
		return err
	}
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, r); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
		q.ops -= r.ops
		q.bytes -= r.bytes
		return ctx.Err()
	}
	return fault.OutcomeUnknown.Errorf("the write was being committed when the call ended, and may or may not have happened: %w", ctx.Err())
}

func (q *queue) add(r *request) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return fault.Unavailable.Errorf("the store is closed")
	}
	if q.ops >= queueOps || q.bytes >= queueBytes {
		return fault.Overloaded.Errorf("%d writes are waiting for the database already: slow down and try again", q.ops)
	}
	q.waiting = append(q.waiting, r)
	q.ops += r.ops
	q.bytes += r.bytes
	if q.ready() {
		q.signal()
	}
	return nil
}

func (q *queue) ready() bool { return len(q.waiting) >= q.wanted || q.ops >= groupOps || q.closed }

// next waits for the requests of the next group. open is false once the queue is closed and empty.
func (q *queue) next() (requests []*request, open bool) {
	for {
		q.await(1, nil)
		if q.expected > 1 {
			q.await(q.expected, time.After(q.gather))
		}
		requests, closed := q.take()
		if len(requests) > 0 || closed {
			return requests, len(requests) > 0
		}
		q.expected = 0 // those who were waiting have given up
	}
}

// release answers the requests of a group whose commit took so long.
func (q *queue) release(requests []*request, took time.Duration) {
	q.gather = min(max(took/4, minGather), maxGather)
	q.mu.Lock()
	q.expected = len(requests) + len(q.waiting)
	q.mu.Unlock()
	for _, r := range requests {
		close(r.done)
	}
}

// await returns when that many requests are waiting, or at the timeout.
func (q *queue) await(requests int, timeout <-chan time.Time) {
	for {
		q.mu.Lock()
		q.wanted = requests
		ready := q.ready()
		q.mu.Unlock()
		if ready {
			return
		}
		select {
		case <-q.wake:
		case <-timeout:
			return
		}
	}
}

func (q *queue) take() (requests []*request, closed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var n, ops, bytes int
	for ; n < len(q.waiting) && ops < groupOps && bytes < groupBytes; n++ {
		ops += q.waiting[n].ops
		bytes += q.waiting[n].bytes
	}
	requests = slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	q.ops -= ops
	q.bytes -= bytes
	return requests, q.closed
}
