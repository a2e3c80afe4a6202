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
	// A group takes no further transaction once it is this large. The engine bounds its work as well.
	groupOps   = 512
	groupBytes = 8 << 20
	// minShare is the fewest Ops that a request may put in one group, however many others wait.
	minShare = 64
	// Past this much waiting in a lane, requests are refused rather than queued.
	queueOps   = 200_000
	queueBytes = 256 << 20
	// A group waits for callers who are likely to come for a quarter of the last commit's time,
	// within these bounds.
	minGather = 500 * time.Microsecond
	maxGather = 3 * time.Millisecond
	// A request whose rows are held is tried again after a sixteenth of the time that it has waited, up to maxPause.
	// It fails after maxHeld, or after maxHeldClosing if the store is closing.
	maxPause       = 100 * time.Millisecond
	maxHeld        = 2 * time.Minute
	maxHeldClosing = 5 * time.Second
)

// request is the transactions of one call, which stay in order.
type request struct {
	transactions []*engine.Transaction
	done         chan struct{}

	// The queue's mutex guards the rest.
	finished   int       // the transactions that have their outcomes
	inFlight   int       // those after them that are in a group
	ops, bytes int       // of all that are not finished
	err        error     // why the rest will not be tried
	lane       *lane     // in which it waits, unless it is in a group
	heldSince  time.Time // when its next transaction was first set aside
}

// queue holds the requests that wait for a group. Any goroutine may submit. For each lane, one calls next and release, in turn.
type queue struct {
	mu         sync.Mutex
	main, side lane
	requests   int // in the lanes and in groups
	closed     bool
}

// lane is a line of requests.
type lane struct {
	aside bool
	wake  chan struct{}

	// Callers who are answered tend to write again at once. Without waiting for them, the callers would
	// split into two groups that take turns. These say how many the next group waits for, and how long.
	expected int
	gather   time.Duration

	// The queue's mutex guards the rest.
	waiting    []*request
	ops, bytes int // in waiting
	wanted     int // the length of waiting at which to wake next
}

func newQueue() *queue {
	return &queue{main: lane{wake: make(chan struct{}, 1)}, side: lane{aside: true, wake: make(chan struct{}, 1)}}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.signalIfDrained()
}

// drained is when the lanes' goroutines end. Until then, either may be handed a request by the other.
func (q *queue) drained() bool { return q.closed && q.requests == 0 }

func (q *queue) signalIfDrained() {
	if q.drained() {
		q.main.signal()
		q.side.signal()
	}
}

// submit returns how many of the transactions have their outcomes. If that is not all, it also says how many after
// them are being committed, and why the rest will not be.
func (q *queue) submit(ctx context.Context, transactions []*engine.Transaction) (finished, inFlight int, _ error) {
	if err := ctx.Err(); err != nil || len(transactions) == 0 {
		return 0, 0, err
	}
	r := &request{transactions: transactions, done: make(chan struct{})}
	var previous *engine.Transaction
	for _, t := range transactions {
		t.After = previous
		previous = t
		r.ops += len(t.Ops)
		r.bytes += t.Bytes
	}
	if err := q.add(r); err != nil {
		return 0, 0, err
	}
	select {
	case <-r.done:
		return r.finished, 0, r.err
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if r.lane == nil && r.inFlight == 0 { // it has ended meanwhile
		return r.finished, 0, r.err
	}
	r.err = ctx.Err()
	if l := r.lane; l != nil {
		i := slices.Index(l.waiting, r)
		l.remove(i, i+1)
		q.end(r)
	}
	return r.finished, r.inFlight, r.err
}

func (q *queue) add(r *request) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return fault.Unavailable.Errorf("the store is closed")
	}
	if err := q.main.checkRoom(); err != nil {
		return err
	}
	q.requests++
	q.main.insert(len(q.main.waiting), r)
	return nil
}

func (q *queue) end(r *request) {
	close(r.done)
	q.requests--
	q.signalIfDrained()
}

// next waits for a lane's next group. It returns no requests once the queue is closed and empty.
func (q *queue) next(l *lane) (requests []*request, group []*engine.Transaction) {
	for {
		q.await(l, 1, nil)
		if l.expected > 1 {
			q.await(l, l.expected, time.After(l.gather))
		}
		q.mu.Lock()
		requests, group = l.take()
		drained := q.drained()
		q.mu.Unlock()
		if len(requests) > 0 || drained {
			return requests, group
		}
		l.expected = 0 // those who were waiting have given up
	}
}

// await returns when that many requests are waiting, or at the timeout.
func (q *queue) await(l *lane, requests int, timeout <-chan time.Time) {
	for {
		q.mu.Lock()
		l.wanted = requests
		ready := l.ready() || q.drained()
		q.mu.Unlock()
		if ready {
			return
		}
		select {
		case <-l.wake:
		case <-timeout:
			return
		}
	}
}

// release answers the requests of a group whose commit took so long, or queues what is left of them. outage is the
// commit's error, if no transaction was at fault. It returns how long the lane is to pause.
func (q *queue) release(l *lane, requests []*request, took time.Duration, outage error) (pause time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l.gather = min(max(took/4, minGather), maxGather)
	l.expected = len(requests) + len(l.waiting)
	if l.aside {
		pause = maxPause
	}
	front := 0
	for _, r := range requests {
		advanced, delay := r.advance()
		if advanced && outage != nil && r.err == nil {
			r.err = notTried(outage)
		}
		if delay == engine.Aside && r.err == nil {
			r.err = q.checkHeld(r)
		}
		switch {
		case r.err != nil || r.finished == len(r.transactions):
			q.end(r)
		case delay == engine.Aside:
			q.side.insert(len(q.side.waiting), r)
		case advanced:
			q.main.insert(len(q.main.waiting), r)
		default: // the group was full before its turn
			l.insert(front, r)
			front++
		}
		if advanced || delay != engine.Aside {
			pause = 0
		} else {
			pause = min(pause, time.Since(r.heldSince)/16)
		}
	}
	return pause
}

// advance takes in what a group has done. It reports whether any transaction has finished, and the delay of the next.
func (r *request) advance() (advanced bool, delay engine.Delay) {
	for _, t := range r.transactions[r.finished : r.finished+r.inFlight] {
		delay = t.Delay
		if delay != engine.NoDelay {
			break
		}
		advanced = true
		r.finished++
		r.ops -= len(t.Ops)
		r.bytes -= t.Bytes
		r.heldSince = time.Time{}
	}
	r.inFlight = 0
	return advanced, delay
}

// notTried is the error for the rest of a request, once some of it has met an outage.
func notTried(outage error) error {
	if fault.CodeOf(outage) == fault.OutcomeUnknown {
		return fault.Unavailable.Errorf("the write was not tried, since the database was lost during an earlier one of the batch")
	}
	return outage
}

// checkHeld fails a request that has been set aside for too long, or for which the side lane has no room.
func (q *queue) checkHeld(r *request) error {
	if r.heldSince.IsZero() {
		r.heldSince = time.Now()
		return q.side.checkRoom()
	}
	if waited := time.Since(r.heldSince); waited > maxHeld || q.closed && waited > maxHeldClosing {
		return fault.Overloaded.Errorf("other writers held the rows for too long: try again")
	}
	return nil
}

func (l *lane) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *lane) ready() bool { return len(l.waiting) >= l.wanted || l.ops >= groupOps }

func (l *lane) checkRoom() error {
	if l.ops >= queueOps || l.bytes >= queueBytes {
		return fault.Overloaded.Errorf("%d writes are waiting for the database already: slow down and try again", l.ops)
	}
	return nil
}

func (l *lane) insert(at int, r *request) {
	r.lane = l
	l.waiting = slices.Insert(l.waiting, at, r)
	l.ops += r.ops
	l.bytes += r.bytes
	if l.ready() {
		l.signal()
	}
}

func (l *lane) remove(from, to int) {
	for _, r := range l.waiting[from:to] {
		r.lane = nil
		l.ops -= r.ops
		l.bytes -= r.bytes
	}
	l.waiting = slices.Delete(l.waiting, from, to)
}

// take forms a group of the first requests' next transactions, with an equal share for each.
func (l *lane) take() (requests []*request, group []*engine.Transaction) {
	share := max(minShare, groupOps/max(1, len(l.waiting)))
	group = make([]*engine.Transaction, 0, min(l.ops, groupOps))
	var ops, bytes int
	full := func() bool { return ops >= groupOps || bytes >= groupBytes }
	n := 0
	for ; n < len(l.waiting) && !full(); n++ {
		r := l.waiting[n]
		end := ops + share
		for _, t := range r.transactions[r.finished:] {
			if ops >= end || full() {
				break
			}
			t.Delay = engine.NoDelay
			group = append(group, t)
			r.inFlight++
			ops += max(1, len(t.Ops))
			bytes += t.Bytes
		}
	}
	requests = slices.Clone(l.waiting[:n])
	l.remove(0, n)
	return requests, group
}
