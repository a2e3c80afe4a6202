package gremlinapi

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server/internal/dispatch"
)

const (
	// The first batch is of Gremlin Server's size, so that the first results come soon. Each later one is larger, since a
	// message costs as much as hundreds of small results.
	firstBatch, batchGrowth = 64, 8
	// batchBytes is the size at which a batch is sent, however few results it has.
	batchBytes = 64 << 10
	roomStep   = 4 << 10
	// encodedCopies is what encoded results take: the batch as it grows, and the response around it.
	encodedCopies = 3
	// repeatTimeout bounds the spelling out of bulks, unless the request has a timeout of its own.
	repeatTimeout = 30 * time.Second
	repeatsACheck = 1 << 10
)

var errRepeatTimeout = fault.TooLarge.Errorf("the traversal " + timeoutText + " while one result was being repeated: " +
	"add dedup(), limit() or count()")

// results encodes those of one request. A full batch is sent only once another result follows, so the last is never empty.
type results struct {
	*request
	ctx    context.Context
	writer writer
	// send takes a full batch. If it is nil, there is only one.
	send func(*message.Batch) error

	batch   message.Batch
	sent    int // results
	room    int // bytes of the batch for which there is memory
	holding memory.Holding
}

// add is a gremlin.Sink. Bytecode gets traversers with their bulks, and a script each value as often as its bulk.
func (r *results) add(traversers []gtype.Traverser) error {
	start, bulked := time.Now(), r.op == opBytecode
	for _, t := range traversers {
		size := gtype.Size(t.Value)
		if size > gtype.MaxBytes {
			return gtype.ErrTooLarge
		}
		err := r.addOne(t, size, bulked)
		for i := int64(1); !bulked && i < t.Bulk && err == nil; i++ {
			if i%repeatsACheck == 0 || size > batchBytes/repeatsACheck {
				err = r.mayRepeat(start)
			}
			if err == nil {
				err = r.addOne(t, size, bulked)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayRepeat stands in for the traversal's own checks, which wait for its sink. A bulk can be in the billions.
func (r *results) mayRepeat(since time.Time) error {
	if time.Since(since) > cmp.Or(r.Timeout, repeatTimeout) {
		return errRepeatTimeout
	}
	return cmp.Or(r.ctx.Err(), dispatch.May(r.ctx, Call.Role, r.tenant))
}

func (r *results) addOne(t gtype.Traverser, size int, bulked bool) error {
	if r.send != nil && (r.batch.Count >= r.fullBatch() || len(r.batch.Bytes) >= batchBytes) {
		if err := r.send(&r.batch); err != nil {
			return err
		}
		r.sent += r.batch.Count
		r.batch = message.Batch{Bytes: r.batch.Bytes[:0]}
	}
	if err := r.makeRoom(len(r.batch.Bytes) + size); err != nil {
		return err
	}
	if err := r.writer.AddResult(&r.batch, t, bulked); err != nil {
		return withStatus{err, message.SerializationError}
	}
	return r.makeRoom(len(r.batch.Bytes)) // its size was an estimate
}

func (r *results) fullBatch() int {
	if r.batchSize > 0 {
		return r.batchSize
	}
	return min(max(firstBatch, batchGrowth*r.sent), maxBatchSize)
}

func (r *results) makeRoom(bytes int) error {
	if bytes <= r.room {
		return nil
	}
	return r.grow(bytes + roomStep)
}

func (r *results) grow(bytes int) error {
	more := bytes - r.room
	if bytes > gtype.MaxBytes+batchBytes {
		return gtype.ErrTooLarge
	}
	r.room = bytes
	return r.holding.Add(r.ctx, encodedCopies*more)
}
