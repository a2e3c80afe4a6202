// Package stream is the fast path between a client and a server: many requests at once on
// one ordered stream of frames, each side gathering whatever is waiting into one frame.
//
// A frame is a format byte and any number of items. An item is a number chosen by the client,
// the length of its body in four bytes, and the body: a request or its reply, as
// codec.go encodes them. Replies come in any order.
//
// Items without a body steer the stream:
//
//	from    numbered        means
//	server  timeoutsID      in its first frame: a request may have a Timeout
//	server  0               the client is to finish
//	client  as a request    the client has stopped waiting for that request
//	client  anew            a mark: its empty reply follows those to all earlier requests that could be
//	                        answered at once
//
// Either side ignores a number that it does not know. A request that was cancelled or timed out gets no
// reply, since the client has given up first. So it alone says what became of a write: that is unknown.
package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Conn carries frames. Send and Recv may run at the same time, but not two of either.
type Conn interface {
	// Send must not keep its argument.
	Send([]byte) error
	// Recv returns memory that nothing else will touch, or io.EOF once the peer has finished.
	Recv() ([]byte, error)
}

const (
	format     = 1
	drainID    = 0
	timeoutsID = math.MaxUint64
	// frameBytes is the size past which a frame takes no further item.
	frameBytes = 1 << 20
	// MaxFrame is the largest frame that a client sends.
	MaxFrame = valid.MaxRequest + 8*frameBytes
)

// appendItem appends an item whose body is what fill appends.
func appendItem(b []byte, id uint64, fill func([]byte) []byte) []byte {
	if len(b) == 0 {
		b = append(b, format)
	}
	b = append(binary.AppendUvarint(b, id), 0, 0, 0, 0)
	start := len(b)
	b = fill(b)
	binary.BigEndian.PutUint32(b[start-4:], uint32(len(b)-start))
	return b
}

func noBody(b []byte) []byte { return b }

var errDamagedFrame = fault.Invalid.Errorf("a frame on the stream is damaged, or of a format that this release lacks")

// eachItem calls fn for the items of a frame, until it returns an error.
func eachItem(frame []byte, fn func(id uint64, body string) error) error {
	r := enc.NewReader(enc.Freeze(frame))
	if r.Byte() != format {
		r.Fail()
	}
	for r.More() {
		id, size := r.Uvarint(), r.Take(4)
		if !r.OK() {
			break
		}
		if body := r.Take(uint64(enc.Uint32(size))); r.OK() {
			if err := fn(id, body); err != nil {
				return err
			}
		}
	}
	if !r.OK() {
		return errDamagedFrame
	}
	return nil
}

// emptied returns b for use as the next frame, unless a rare large one has bloated it.
func emptied(b []byte) []byte {
	if cap(b) > 4*frameBytes {
		return nil
	}
	return b[:0]
}

var errOutboxClosed = errors.New("the stream takes no more")

// gatherBytes is the size from which a frame waits for no further caller. Waiting longer would keep the server idle.
const gatherBytes = 4 << 10

// outbox gathers the items of many goroutines into frames.
//
// A frame costs both ends far more than a cached read does, and callers who have just been answered tend to call again at
// once. So a small frame stays until all of those have woken. That takes no timer, and a lone caller never waits.
type outbox struct {
	wake   chan struct{}
	waking atomic.Int64 // the callers whose replies have come, and who have yet to run

	mu     sync.Mutex
	frame  []byte
	items  uint64        // added so far
	sent   uint64        // of them, those that may have left
	room   chan struct{} // closed when a full frame is taken; nil if nobody waits
	woken  bool          // whether run is on its way to take frame
	closed bool
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

// urgency says whether an item sends its frame on its way, or waits for another that does.
type urgency uint8

const (
	held urgency = iota
	prompt
	// awaited is prompt, from a caller who does nothing else until the reply comes. Only such a one counts as waking.
	awaited
)

// add queues an item, waiting while the frame is full. It returns the item's place in the
// order of sending.
func (o *outbox) add(ctx context.Context, id uint64, u urgency, fill func([]byte) []byte) (place uint64, err error) {
	o.mu.Lock()
	for len(o.frame) >= frameBytes && !o.closed {
		if o.room == nil {
			o.room = make(chan struct{})
		}
		room := o.room
		o.mu.Unlock()
		select {
		case <-room:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
		o.mu.Lock()
	}
	defer o.mu.Unlock()
	if o.closed {
		return 0, errOutboxClosed
	}
	o.frame = appendItem(o.frame, id, fill)
	gathered := o.waking.Load() == 0 || len(o.frame) >= gatherBytes
	if (u != held && gathered) || len(o.frame) >= frameBytes {
		o.signal()
	}
	o.items++
	return o.items, nil
}

// woke is called by each of the callers that waking counts.
func (o *outbox) woke() {
	if o.waking.Add(-1) > 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.frame) > 0 {
		o.signal()
	}
}

// addNow queues an item without a body, even if the frame is full.
func (o *outbox) addNow(id uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.frame = appendItem(o.frame, id, noBody)
		o.signal()
	}
}

func (o *outbox) hasRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.frame) < frameBytes
}

// signal is called under mu.
func (o *outbox) signal() {
	if !o.woken {
		o.woken = true
		o.wake <- struct{}{}
	}
}

func (o *outbox) makeRoom() {
	if o.room != nil {
		close(o.room)
		o.room = nil
	}
}

// close refuses further items. Those queued are still sent.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.makeRoom()
	o.signal()
}

// abandon is close without sending what is queued. It returns the last place that may have left.
func (o *outbox) abandon() (sent uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.frame = true, nil
	o.makeRoom()
	o.signal()
	return o.sent
}

// run sends frames until the outbox is closed and empty.
func (o *outbox) run(send func([]byte) error) error {
	var frame []byte
	for closed := false; !closed; {
		<-o.wake
		runtime.Gosched() // lets goroutines that are about to add do so, at no cost in waiting
		o.mu.Lock()
		closed = o.closed
		if len(o.frame) > 0 {
			o.sent = o.items
		}
		frame, o.frame, o.woken = o.frame, emptied(frame), false
		o.makeRoom()
		o.mu.Unlock()
		if len(frame) == 0 {
			continue
		}
		if err := send(frame); err != nil {
			o.abandon()
			return err
		}
	}
	return nil
}
