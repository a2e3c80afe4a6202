package traverse

import "sync"

// The steps of a traversal's main chain take their buffers from earlier runs. To allocate and grow those was most of a run's garbage.

const (
	// maxReused is about the size of the largest buffer that is kept, and maxBorrowed how many one run takes.
	maxReused   = 1 << 20
	maxBorrowed = 12
)

// reusable is emptied by reset, which reports whether it is small enough to keep.
type reusable interface{ reset() (small bool) }

type loan struct {
	buffer reusable
	pool   *sync.Pool
}

// borrow returns an empty buffer, which must not be used once the run has ended.
func borrow[T any, P interface {
	*T
	reusable
}](s *Scope, pool *sync.Pool) P {
	if s.parent != nil || len(s.loans) == maxBorrowed {
		return new(T)
	}
	buffer, ok := pool.Get().(P)
	if !ok {
		buffer = new(T)
	}
	s.loans = append(s.loans, loan{buffer, pool})
	return buffer
}

func (r *Run) giveBack() {
	for _, l := range r.loans {
		if l.buffer.reset() {
			l.pool.Put(l.buffer)
		}
	}
}
