package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao/op"
)

// A frame costs far more CPU than a cached read. Were each request passed on by itself, every hop would
// cut the frames smaller. So a relay works in rounds: it passes on all that is waiting, in one frame to
// each server, and answers in one frame whatever those had at hand. The rest get a goroutine each.

// Relay is a Handler that has other servers answer its reads.
type Relay interface {
	Handler
	// Relays reports whether a request is one for Pass.
	Relays(*op.Request) bool
	// Pass is the first half of Run. It sends through the round, and returns nil if it cannot do so at once.
	// The request stays as it is until Finish has returned.
	Pass(context.Context, *Round, *op.Request) Passed
}

// Passed is a request that has been passed on.
type Passed interface {
	// Arrived reports whether Finish would not block.
	Arrived() bool
	Finish(context.Context, []op.Result) error
}

const (
	// roundTimeout is how long a slow or silent server can hold up the reads of the others.
	roundTimeout = 10 * time.Millisecond
	// relayBytes is the largest request that takes part in a round.
	relayBytes = 64 << 10
)

// Round is the requests that are passed on together.
type Round struct {
	sessions []*session
	marks    []Sent
}

// Send is [Client.Send], but the request may wait for the end of the round to leave.
func (r *Round) Send(ctx context.Context, c *Client, req *op.Request) Sent {
	s, err := c.current(ctx)
	if err != nil {
		return Sent{err: err}
	}
	if !slices.Contains(r.sessions, s) {
		r.sessions = append(r.sessions, s)
	}
	return s.request(ctx, held, req)
}

// end lets the requests leave, and returns once each server has answered those that it could at once.
func (r *Round) end(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, s := range r.sessions {
		r.marks = append(r.marks, s.send(ctx, prompt, noBody))
	}
	for _, mark := range r.marks {
		_, _ = mark.await(ctx) // the requests before it have the same failure
	}
	clear(r.sessions)
	clear(r.marks)
	r.sessions, r.marks = r.sessions[:0], r.marks[:0]
}

// relayed is a request in a relayQueue, with memory that later ones use again.
type relayed struct {
	id      uint64
	weight  int64
	decoder decoder // which backs a part of request
	request op.Request
	results []op.Result
	passed  Passed
}

var spareRelayed = sync.Pool{New: func() any { return new(relayed) }}

// relayQueue runs the rounds of one stream.
type relayQueue struct {
	*serving
	relay Relay
	wake  chan struct{}
	taken []*relayed // from the frame in hand

	mu      sync.Mutex
	waiting []*relayed
	// cancelled has the requests that were cancelled while they may have been waiting, or in a round.
	cancelled []uint64
}

// take moves the request in hand into the relayQueue.
func (l *relayQueue) take(id uint64, weight int64) {
	r := spareRelayed.Get().(*relayed)
	r.id, r.weight = id, weight
	l.activity.Begin()
	r.request, l.request = l.request, r.request
	r.decoder, l.decoder = l.decoder, r.decoder
	r.results, l.results = l.results, r.results
	l.taken = append(l.taken, r)
}

// release hands what was taken to the next round.
func (l *relayQueue) release() {
	if len(l.taken) == 0 {
		return
	}
	l.mu.Lock()
	l.waiting = append(l.waiting, l.taken...)
	l.mu.Unlock()
	clear(l.taken)
	l.taken = l.taken[:0]
	l.signal()
}

// cancel cancels a request after its round. A round is brief, and would be slower with a context for each.
func (l *relayQueue) cancel(id uint64) {
	l.release()
	l.mu.Lock()
	l.cancelled = append(l.cancelled, id)
	l.mu.Unlock()
	l.signal()
}

func (l *relayQueue) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// run returns once wake is closed and nothing waits.
func (l *relayQueue) run(ctx context.Context) {
	var (
		round   Round
		batch   []*relayed
		replies []byte
	)
	flush := func() {
		if len(replies) > 0 {
			_ = l.send(replies) // fails only if the stream is broken, which its reader reports
			replies = emptied(replies)
		}
	}
	for range l.wake {
		l.mu.Lock()
		batch, l.waiting = l.waiting, batch[:0]
		cancelled := l.cancelled
		l.cancelled = nil
		l.mu.Unlock()
		for _, r := range batch {
			r.passed = l.relay.Pass(ctx, &round, &r.request)
		}
		round.end(ctx, roundTimeout)
		for _, r := range batch {
			if r.passed == nil || !r.passed.Arrived() {
				own := l.running.add(ctx, r.id, r.request.Timeout)
				l.work.Go(func() { l.finishApart(own, r) })
				continue
			}
			err := r.passed.Finish(ctx, r.results)
			replies = appendItem(replies, r.id, func(b []byte) []byte { return appendReply(b, r.results, err) })
			l.done(r)
			if len(replies) >= frameBytes {
				flush()
			}
		}
		flush()
		clear(batch)
		for _, id := range cancelled {
			l.running.cancel(id)
		}
	}
}

func (l *relayQueue) finishApart(ctx context.Context, r *relayed) {
	defer l.done(r)
	lease := l.budget.Lease(r.request.Tenant)
	defer lease.Close()
	ctx = memory.With(ctx, lease)
	if r.passed == nil {
		l.reply(ctx, r.id, r.results, l.handler.Run(ctx, &r.request, r.results))
	} else {
		l.reply(ctx, r.id, r.results, r.passed.Finish(ctx, r.results))
	}
}

func (l *relayQueue) done(r *relayed) {
	l.allowed.Release(r.weight)
	l.activity.End()
	clear(r.results) // which would keep a frame of replies alive
	r.passed = nil
	spareRelayed.Put(r)
}
