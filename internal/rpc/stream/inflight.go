package stream

import (
	"slices"
	"sync"

	"github.com/taograph/taograph/tao/op"
)

// keptCalls bounds the requests that are used again, so that a rare large one holds no memory.
const keptCalls = 256

// inFlight is a request that runs while its stream is read on. Its calls and results would be most of the
// garbage of a batch with one miss, and with a large cache each collection is dear.
type inFlight struct {
	op.Request
	results []op.Result
}

var inFlightPool = sync.Pool{New: func() any { return new(inFlight) }}

// newInFlight copies r, whose memory the stream's reader uses again.
func newInFlight(r *op.Request) *inFlight {
	e := inFlightPool.Get().(*inFlight)
	calls := append(e.Calls[:0], r.Calls...)
	for i := range calls {
		calls[i].Peers = slices.Clone(calls[i].Peers)
	}
	e.Request = *r
	e.Calls = calls
	e.After = slices.Clone(r.After)
	e.results = slices.Grow(e.results[:0], len(calls))[:len(calls)]
	return e
}

// recycle passes over writes, which a commit may still hold.
func (e *inFlight) recycle() {
	if len(e.Calls) <= keptCalls && !e.Writes() {
		clear(e.Calls)
		clear(e.results)
		inFlightPool.Put(e)
	}
}
