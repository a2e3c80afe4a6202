package mysql

import (
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// A snapshot keeps its connection for as long as its reader likes, and there are only so many. So a namespace that is
// waiting for one may end a snapshot that is not being read, of a namespace that has more of them.

const (
	// maxSnapshotPause is how long a snapshot may go unread while others wait.
	maxSnapshotPause = 3 * time.Second
	evictInterval    = 250 * time.Millisecond
)

var errEvicted = fault.Overloaded.Refuse(fault.ByQueue, time.Second,
	"the export, backup or check was ended: it paused for over %v, while another tenant waited for its database connection. "+
		"Read it without pausing, as into a file, or raise the limit with `taograph limits set`", maxSnapshotPause)

// track makes s one that may be evicted.
func (p *pools) track(s *snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshots[s] = true
}

func (p *pools) untrack(s *snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.snapshots, s)
}

// evictIdle ends the snapshot that has paused for longest, if that would make room for a waiter of q.
func (q *queue) evictIdle() {
	s := q.idlest()
	if s == nil || !s.reading.TryLock() {
		return
	}
	defer s.reading.Unlock()
	s.evicted = true
	_ = s.Close() // which cannot fail
}

func (q *queue) idlest() (idlest *snapshot) {
	p := q.pools
	p.mu.Lock()
	defer p.mu.Unlock()
	if q.waiters.Len() == 0 || !q.share.admits(true) || q.pool.long < q.limit/2 {
		return nil
	}
	longest := maxSnapshotPause
	for s := range p.snapshots {
		last := s.lastRead.Load()
		if last != nil && s.queue.share.long > q.share.long && time.Since(*last) > longest {
			idlest, longest = s, time.Since(*last)
		}
	}
	return idlest
}
