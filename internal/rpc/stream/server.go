package stream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/workpool"
	"github.com/taograph/taograph/tao/op"
)

// Handler runs a server's requests.
type Handler interface {
	op.Runner
	// Try is Run for a request that can be answered without blocking. Otherwise it reports false.
	Try(*op.Request, []op.Result) (answered bool, err error)
}

// Activity hears when a stream has work: between each Begin and its End. Those may overlap.
type Activity interface {
	Begin()
	End()
}

// Past this much work under way, a server stops reading its stream. Every request is taken to
// weigh at least so much, which also bounds their number.
const (
	workBytes    = 256 << 20
	requestBytes = 32 << 10
)

// serving is the server's end of one stream.
type serving struct {
	conn     Conn
	handler  Handler
	activity Activity
	sending  sync.Mutex

	incremental Incremental // conn, unless it is none
	budget      Budgeted

	// Requests that the cache can answer are answered by the goroutine that reads the stream,
	// in memory that it uses again and again.
	decoder decoder
	request op.Request
	results []op.Result
	replies []byte
	merger  merger

	// The others get a goroutine each.
	workers    workpool.Pool
	work       sync.WaitGroup
	allowed    *semaphore.Weighted
	running    running
	outbox     *outbox
	relayQueue *relayQueue // for a Relay
}

// Serve answers requests until the client finishes or the stream breaks. Closing drain asks the
// client to finish, so that a stopping server leaves no write in doubt.
func Serve(ctx context.Context, c Conn, h Handler, a Activity, drain <-chan struct{}) error {
	s := &serving{conn: c, handler: h, activity: a, allowed: semaphore.NewWeighted(workBytes), outbox: newOutbox()}
	s.incremental, _ = c.(Incremental)
	s.budget = unbudgeted{}
	if budget, ok := h.(Budgeted); ok {
		s.budget = budget
	}
	if err := s.send(appendItem(nil, timeoutsID, noBody)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.workers = workpool.New(ctx.Done())
	sent := make(chan error, 1)
	go func() { sent <- s.outbox.run(s.send) }()
	go func() {
		select {
		case <-drain:
			s.outbox.addNow(drainID)
		case <-ctx.Done():
		}
	}()
	if relay, ok := h.(Relay); ok {
		s.relayQueue = &relayQueue{serving: s, relay: relay, wake: make(chan struct{}, 1)}
		s.work.Go(func() { s.relayQueue.run(ctx) })
	}
	err := s.read(ctx)
	if err != nil {
		cancel()
	}
	s.work.Wait()
	s.outbox.close()
	return cmp.Or(err, <-sent)
}

func (s *serving) send(frame []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.conn.Send(frame)
}

func (s *serving) read(ctx context.Context) error {
	if s.relayQueue != nil {
		defer close(s.relayQueue.wake)
	}
	for {
		if err := s.answerNext(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *serving) answer(ctx context.Context, id uint64, body string) error {
	if body == "" {
		return s.cancelOrMark(ctx, id)
	}
	err := s.decoder.Request(body, &s.request)
	if err != nil || s.relayQueue != nil || len(body) > maxMergedBytes || !s.merger.add(id, body, &s.request) {
		return s.answerAlone(ctx, id, len(body), err)
	}
	if len(s.merger.items) == maxMerged {
		return s.answerMerged(ctx)
	}
	return nil
}

func (s *serving) cancelOrMark(ctx context.Context, id uint64) error {
	if err := s.answerMerged(ctx); err != nil { // either comes after the requests before it
		return err
	}
	if s.running.cancel(id) {
		return nil
	}
	if s.relayQueue != nil {
		s.relayQueue.cancel(id)
	}
	s.replies = appendItem(s.replies, id, noBody)
	return s.flushFull()
}

// answerAlone answers or starts the request in hand, which took size bytes. err is that of its decoding.
func (s *serving) answerAlone(ctx context.Context, id uint64, size int, err error) error {
	lease := s.decoder.lease // which only a large request has yet
	s.decoder.lease = nil
	results := s.resultsFor(&s.request)
	if size > frameBytes { // what is left in these must not keep a large frame alive
		defer func() { s.request, s.decoder = op.Request{}, decoder{} }()
	}
	if err == nil {
		var answered bool
		answered, err = s.handler.Try(&s.request, results)
		if !answered {
			return s.start(ctx, id, size, lease)
		}
	}
	lease.Close()
	s.replies = appendItem(s.replies, id, func(b []byte) []byte { return appendReply(b, results, err) })
	clear(results) // which would keep the cache's slabs in memory
	return s.flushFull()
}

func (s *serving) resultsFor(r *op.Request) []op.Result {
	s.results = slices.Grow(s.results[:0], len(r.Calls))[:len(r.Calls)]
	return s.results
}

func (s *serving) flushFull() error {
	if len(s.replies) < frameBytes {
		return nil
	}
	return s.flush()
}

func (s *serving) flush() error {
	if len(s.replies) == 0 {
		return nil
	}
	err := s.send(s.replies)
	s.replies = emptied(s.replies)
	return err
}

// start has the request in hand run while the stream is read on.
func (s *serving) start(ctx context.Context, id uint64, size int, lease *memory.Lease) error {
	weight := int64(min(size+requestBytes, workBytes))
	if !s.allowed.TryAcquire(weight) {
		if s.relayQueue != nil { // whose requests may be the ones to wait for
			s.relayQueue.release()
		}
		if err := s.allowed.Acquire(ctx, weight); err != nil {
			lease.Close()
			return err
		}
	}
	if s.relayQueue != nil && size <= relayBytes && s.relayQueue.relay.Relays(&s.request) {
		s.relayQueue.take(id, weight)
		return nil
	}
	if lease == nil {
		lease = s.budget.Lease(s.request.Tenant)
		lease.Force(size)
	}
	e := newInFlight(&s.request)
	own := s.running.add(ctx, id, e.Timeout)
	s.work.Add(1)
	s.activity.Begin()
	s.workers.Go(func() {
		defer s.work.Done()
		defer s.activity.End()
		defer s.allowed.Release(weight)
		defer lease.Close()
		s.reply(own, id, e.results, s.run(own, lease, size, e))
		e.recycle()
	})
	return nil
}

// reply ends a request that is running, and whose context is ctx.
func (s *serving) reply(ctx context.Context, id uint64, results []op.Result, err error) {
	defer s.running.cancel(id)
	if ctx.Err() == nil && !s.sendLarge(id, results, err) {
		// This fails only if the client has stopped waiting.
		_, _ = s.outbox.add(ctx, id, prompt, func(b []byte) []byte { return appendReply(b, results, err) })
	}
}
