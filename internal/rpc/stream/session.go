package stream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/tao/op"
)

// ClientConn is the client's end of a stream.
type ClientConn interface {
	Conn
	// CloseSend tells the server that no more frames will come.
	CloseSend() error
}

// session is the client's end of one stream, from its opening to its end.
type session struct {
	conn   ClientConn
	cancel context.CancelFunc
	outbox *outbox
	// over is set once the session takes no more requests. It may still owe replies.
	over  atomic.Bool
	spare sync.Pool // of channels for replies
	// timeouts is whether the server takes a request's Timeout.
	timeouts atomic.Bool

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]waiter
	// When the stream ends, these are set and the waiting channels closed.
	err  error
	sent uint64
}

// waiter is where a reply goes.
type waiter struct {
	reply   chan string
	urgency urgency
}

// notSent is the failure of a request that the server is sure not to have seen.
type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

// openSession returns once the server has greeted it, so that a server that turns the stream
// away leaves no write in doubt. The stream lasts until cancel, which ends ctx.
func openSession(ctx context.Context, cancel context.CancelFunc, open func(context.Context) (ClientConn, error)) (*session, error) {
	conn, err := open(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, cancel: cancel, outbox: newOutbox(), waiting: map[uint64]waiter{}}
	if err := s.receive(); err != nil {
		return nil, err
	}
	go func() {
		// After a failure to send, receiving fails too, and says why.
		if s.outbox.run(conn.Send) == nil {
			_ = conn.CloseSend()
		}
	}()
	go func() {
		var err error
		for err == nil {
			err = s.receive()
		}
		s.end(err)
	}()
	return s, nil
}

func (s *session) receive() error {
	frame, err := s.conn.Recv()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return eachItem(frame, func(id uint64, body string) error {
		if id == drainID {
			s.over.Store(true)
			s.outbox.close()
		} else if id == timeoutsID {
			s.timeouts.Store(true)
		} else if w, ok := s.waiting[id]; ok {
			delete(s.waiting, id)
			if w.urgency == awaited {
				s.outbox.waking.Add(1)
			}
			w.reply <- body
		}
		return nil
	})
}

func (s *session) end(err error) {
	s.over.Store(true)
	sent := s.outbox.abandon()
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err, s.sent = err, sent
	for _, w := range s.waiting {
		close(w.reply)
	}
	clear(s.waiting)
}

// Sent is a request on its way, or one that could not be sent.
type Sent struct {
	session   *session // nil if there was none to be had
	id, place uint64
	waiter
	err error
}

// request sends r with the time that ctx has left. A relay's request may keep the time that it came with.
func (s *session) request(ctx context.Context, u urgency, r *op.Request) Sent {
	timed := *r
	if deadline, set := ctx.Deadline(); set {
		timed.Timeout = max(time.Until(deadline), 1)
	}
	if !s.timeouts.Load() {
		timed.Timeout = 0
	}
	return s.send(ctx, u, func(b []byte) []byte { return appendRequest(b, &timed) })
}

// send sends the item that fill appends.
func (s *session) send(ctx context.Context, u urgency, fill func([]byte) []byte) Sent {
	reply, ok := s.spare.Get().(chan string)
	if !ok {
		reply = make(chan string, 1)
	}
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = waiter{reply, u}
	s.mu.Unlock()

	place, err := s.outbox.add(ctx, id, u, fill)
	if err != nil {
		s.forget(id)
		if errors.Is(err, errOutboxClosed) {
			s.over.Store(true)
		}
		return Sent{session: s, err: notSent{err}}
	}
	return Sent{session: s, id: id, place: place, waiter: waiter{reply, u}}
}

// Arrived reports whether the reply is there.
func (r Sent) Arrived() bool { return len(r.reply) > 0 }

// await returns the body of the reply.
func (r Sent) await(ctx context.Context) (string, error) {
	if r.err != nil {
		return "", r.err
	}
	if r.Arrived() { // which spares the select its locks
		defer r.taken()
		return <-r.reply, nil
	}
	select {
	case body, answered := <-r.reply:
		if answered {
			r.taken()
			return body, nil
		}
		if r.place > r.session.sent {
			return "", notSent{r.session.err}
		}
		return "", r.session.err
	case <-ctx.Done():
		r.session.forget(r.id)
		if r.Arrived() { // meanwhile
			<-r.reply
			r.taken()
		}
		r.session.outbox.addNow(r.id)
		return "", ctx.Err()
	}
}

// taken follows the receipt of the reply.
func (r Sent) taken() {
	r.session.spare.Put(r.reply)
	if r.urgency == awaited {
		r.session.outbox.woke()
	}
}

func (s *session) forget(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, id)
}
