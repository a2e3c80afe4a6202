package commit

import (
	"context"
	"slices"
	"sync"
	"time"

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
	leastGather = 500 * time.Microsecond
	mostGather  = 3 * time.Millisecond
	// commitTimeout is for a database that hangs.
	commitTimeout = 2 * time.Minute
)

// request is the transactions of one call. They stay together and in order.
type request struct {
	transactions []*transaction
	ops, bytes   int
	done         chan struct{}
}

// committer commits waiting requests as groups, one group at a time, so that many
// callers share one flush to disk and never wait for each other's locks.
type committer struct {
	commit  func(context.Context, []*transaction)
	wake    chan struct{}
	stopped chan struct{}

	mu         sync.Mutex
	queue      []*request
	ops, bytes int // in queue
	wanted     int // the length of queue at which to wake the loop
	closed     bool
}

func (c *committer) start(commit func(context.Context, []*transaction)) {
	c.commit, c.wake, c.stopped = commit, make(chan struct{}, 1), make(chan struct{})
	go c.loop()
}

// stop returns once all that is queued has been settled.
func (c *committer) stop() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.signal()
	<-c.stopped
}

func (c *committer) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// submit returns nil once every transaction of r has its outcome.
func (c *committer) submit(ctx context.Context, r *request) error {
	if err := ctx.Err(); err != nil || len(r.transactions) == 0 {
		return err
	}
	if err := c.enqueue(r); err != nil {
		return err
	}
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.queue, r); i >= 0 {
		c.queue = slices.Delete(c.queue, i, i+1)
		c.ops, c.bytes = c.ops-r.ops, c.bytes-r.bytes
		return ctx.Err()
	}
	return fault.OutcomeUnknown.Errorf("the write was being committed when the call ended, and may or may not have happened: %w", ctx.Err())
}

func (c *committer) enqueue(r *request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return fault.Unavailable.Errorf("the store is closed")
	}
	if c.ops >= queueOps || c.bytes >= queueBytes {
		return fault.Overloaded.Errorf("%d writes are waiting for the database already: slow down and try again", c.ops)
	}
	c.queue = append(c.queue, r)
	c.ops, c.bytes = c.ops+r.ops, c.bytes+r.bytes
	if c.ready(c.wanted) {
		c.signal()
	}
	return nil
}

func (c *committer) ready(wanted int) bool {
	return len(c.queue) >= wanted || c.ops >= groupOps || c.closed
}

func (c *committer) loop() {
	defer close(c.stopped)
	var took time.Duration
	for expected := 1; ; {
		c.await(1, nil)
		if expected > 1 {
			c.await(expected, time.After(min(max(took/4, leastGather), mostGather)))
		}
		requests, closed := c.take()
		if len(requests) == 0 && closed {
			return
		}
		var group []*transaction
		for _, r := range requests {
			group = append(group, r.transactions...)
		}
		if len(group) > 0 {
			ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
			start := time.Now()
			c.commit(ctx, group)
			took = time.Since(start)
			cancel()
		}
		// Callers who are answered tend to write again at once. Without waiting for them,
		// the callers would split into two groups that take turns.
		c.mu.Lock()
		expected = len(requests) + len(c.queue)
		c.mu.Unlock()
		for _, r := range requests {
			close(r.done)
		}
	}
}

// await returns when that many requests are queued, or at the timeout.
func (c *committer) await(requests int, timeout <-chan time.Time) {
	for {
		c.mu.Lock()
		c.wanted = requests
		ready := c.ready(requests)
		c.mu.Unlock()
		if ready {
			return
		}
		select {
		case <-c.wake:
		case <-timeout:
			return
		}
	}
}

func (c *committer) take() (requests []*request, closed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, ops, bytes := 0, 0, 0
	for ; n < len(c.queue) && ops < groupOps && bytes < groupBytes; n++ {
		ops, bytes = ops+c.queue[n].ops, bytes+c.queue[n].bytes
	}
	requests = slices.Clone(c.queue[:n])
	c.queue = slices.Delete(c.queue, 0, n)
	c.ops, c.bytes = c.ops-ops, c.bytes-bytes
	return requests, c.closed
}
