package stream

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao/op"
)

// A server reads a large frame an item at a time. So it can take the memory for a request before it reads that, and
// can pass over one that it refuses.

const (
	// LargeFrame is the size past which a frame is read so.
	LargeFrame = 2 * frameBytes
	// headBytes is how much of a large request is looked at first.
	headBytes = 64 << 10
	// peerBytes is what each id of a get takes, in the decoder and in flight.
	peerBytes = 48
)

// Incremental is a Conn that can hand over a frame before it has read it.
type Incremental interface {
	// RecvSmall is Recv for a frame of up to LargeFrame bytes. For a longer one it returns a reader instead, which
	// must be read to its end.
	RecvSmall() (frame []byte, large *io.LimitedReader, err error)
}

// Budgeted is a Handler that holds requests to a memory budget.
type Budgeted interface {
	// Lease returns an empty one for a request of a tenant.
	Lease(tenant string) *memory.Lease
	// Admit takes the memory for a request of a size, or refuses it. head has what its first bytes show.
	Admit(ctx context.Context, lease *memory.Lease, head *op.Request, size int) error
}

// unbudgeted stands in for a Handler that is not Budgeted.
type unbudgeted struct{}

func (unbudgeted) Lease(string) *memory.Lease                                   { return nil }
func (unbudgeted) Admit(context.Context, *memory.Lease, *op.Request, int) error { return nil }

// answerNext answers the next frame.
func (s *serving) answerNext(ctx context.Context) error {
	var frame []byte
	var large *io.LimitedReader
	var err error
	if s.incremental != nil {
		frame, large, err = s.incremental.RecvSmall()
	} else {
		frame, err = s.conn.Recv()
	}
	if err != nil {
		return err
	}
	s.activity.Begin()
	defer s.activity.End()
	if large != nil {
		err = s.answerLarge(ctx, large)
	} else {
		err = eachItem(frame, func(id uint64, body string) error { return s.answer(ctx, id, body) })
	}
	if err == nil {
		err = s.answerMerged(ctx)
	}
	if s.relayQueue != nil {
		s.relayQueue.release()
	}
	if err != nil {
		return err
	}
	return s.flush()
}

func (s *serving) answerLarge(ctx context.Context, frame *io.LimitedReader) error {
	in := bufio.NewReaderSize(frame, headBytes)
	left := func() int64 { return frame.N + int64(in.Buffered()) }
	first, err := in.ReadByte()
	if err == nil && first != format {
		return errDamagedFrame
	}
	for err == nil && left() > 0 {
		var id uint64
		var size uint32
		if id, err = binary.ReadUvarint(in); err == nil {
			err = binary.Read(in, binary.BigEndian, &size)
		}
		if err != nil || int64(size) > left() {
			return errDamagedFrame
		}
		err = s.answerItem(ctx, in, id, int(size))
	}
	if errors.Is(err, io.EOF) { // which must not pass for the client's finishing
		return errDamagedFrame
	}
	return err
}

func (s *serving) answerItem(ctx context.Context, in *bufio.Reader, id uint64, size int) error {
	var lease *memory.Lease
	if size > headBytes {
		start, err := in.Peek(headBytes)
		if err != nil {
			return err
		}
		// Earlier requests must not wait for this one's memory.
		if err := cmp.Or(s.answerMerged(ctx), s.flush()); err != nil {
			return err
		}
		head := decodeHead(string(start))
		lease = s.budget.Lease(head.Tenant)
		if refusal := s.budget.Admit(ctx, lease, head, size); refusal != nil {
			s.replies = appendItem(s.replies, id, func(b []byte) []byte { return appendReply(b, nil, refusal) })
			_, err := in.Discard(size)
			return err
		}
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(in, body); err != nil {
		lease.Close()
		return err
	}
	s.decoder.lease = lease
	return s.answer(ctx, id, enc.Freeze(body))
}

// decodeHead returns what the start of a request shows of its tenant and its calls.
func decodeHead(start string) *op.Request {
	var head op.Request
	_ = new(decoder).Request(start, &head) // fails, since it is cut short
	// The last call may lie past the cut.
	if n := len(head.Calls); n > 1 || n == 1 && head.Calls[0].Kind == nil {
		head.Calls = head.Calls[:n-1]
	}
	return &head
}

// run runs a request of a size, within its lease.
func (s *serving) run(ctx context.Context, lease *memory.Lease, size int, e *inFlight) error {
	if err := lease.Take(ctx, max(0, memory.Request(size)-lease.Taken())); err != nil {
		return err
	}
	return s.handler.Run(memory.With(ctx, lease), &e.Request, e.results)
}

// sendLarge sends a reply in a frame of its own, if it is large. Its request then keeps its memory until the client
// has taken the reply.
func (s *serving) sendLarge(id uint64, results []op.Result, err error) (sent bool) {
	const resultBytes = 64
	size := 0
	for i := range results {
		size += results[i].Size()
	}
	if size < frameBytes || err != nil {
		return false
	}
	frame := make([]byte, 0, size+resultBytes*(len(results)+1))
	// This fails only if the stream is broken, which its reader reports.
	_ = s.send(appendItem(frame, id, func(b []byte) []byte { return appendReply(b, results, nil) }))
	return true
}
