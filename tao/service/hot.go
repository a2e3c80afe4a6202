package service

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao/op"
)

// edgeQueues bounds the requests under way that write each edge, so that a storm on one edge is
// refused before it fills the queue that all the tenant's writes share.
type edgeQueues struct {
	limit func() int
	mu    sync.Mutex
	edges map[uint64]edgeQueue // by hash
	turn  uint64
}

type edgeQueue struct {
	requests int
	turn     uint64 // of the last request to enter, so that one counts once however often it names the edge
}

var edgeSeed = maphash.MakeSeed()

// edgeHash is the same from either end of an edge. It reports false for a call that writes none.
func edgeHash(set *types.Set, c *op.Call) (uint64, bool) {
	if c.Kind.Scope != op.OneEdge && c.Kind.Scope != op.NewEdge {
		return 0, false
	}
	edge := [...]string{c.ID, c.Type, c.To, c.Key}
	if side, known := set.FindSide(c.Type); known {
		edge[1] = side.Name
		if side.Reversed || (side.Symmetric && c.To < c.ID) {
			edge[0], edge[2] = c.To, c.ID
		}
		if side.Multi() && c.Key == "" && c.Kind.Scope == op.NewEdge { // it makes an edge of its own
			return 0, false
		}
	}
	return maphash.Comparable(edgeSeed, edge), true
}

// enter joins the queue of each edge that calls write, and returns those for leave. refused is nil, or
// has an error for each call whose edge has a full queue.
func (q *edgeQueues) enter(set *types.Set, calls []op.Call) (entered []uint64, refused []error) {
	limit := q.limit()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.turn++
	for i := range calls {
		c := &calls[i]
		hash, isEdge := edgeHash(set, c)
		switch queue := q.edges[hash]; {
		case !isEdge || queue.turn == q.turn:
		case queue.requests < limit:
			q.edges[hash], entered = edgeQueue{queue.requests + 1, q.turn}, append(entered, hash)
		default:
			if refused == nil {
				refused = make([]error, len(calls))
			}
			refused[i] = fault.Overloaded.Refuse(fault.ByEdge, time.Second,
				"%d requests are waiting to write the %s edge from %s to %s already: try again",
				queue.requests, fault.Quote(c.Type), fault.Quote(c.ID), fault.Quote(c.To))
		}
	}
	return entered, refused
}

func (q *edgeQueues) leave(entered []uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, hash := range entered {
		if queue := q.edges[hash]; queue.requests > 1 {
			q.edges[hash] = edgeQueue{requests: queue.requests - 1}
		} else {
			delete(q.edges, hash)
		}
	}
}
