package route

import (
	"sync/atomic"
	"time"
)

const (
	// hotReads is how many reads of an id in one second go to its own follower. The rest of that
	// second's go round all the nodes of its cluster.
	hotReads     = 2000
	counterSlots = 1 << 14
)

var epoch = time.Now()

// readCounter counts each second's reads by a hash of the id. Ids that share a slot are hot together, and
// racing counts may be lost: either costs a little speed.
type readCounter struct {
	slots [counterSlots]atomic.Uint64 // the second, and then the count in the low half
}

func second() uint64 { return uint64(time.Since(epoch) / time.Second) }

// touch counts a read, and returns how many there have been in that second.
func (h *readCounter) touch(key, second uint64) uint32 {
	slot := &h.slots[key>>32%counterSlots]
	if n := slot.Add(1); n>>32 == second {
		return uint32(n)
	}
	slot.Store(second<<32 | 1)
	return 1
}
