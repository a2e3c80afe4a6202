package mysql

import (
	"cmp"
	"container/list"
	"context"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// queue holds the calls of one namespace and one kind that wait for a connection. They are served
// first come, first served, and the queues of a pool round-robin, so a flood in one delays another by
// one call at a time.
//
// Whoever makes room hands it to the waiters, so a call that finds room overtakes nobody.
type queue struct {
	*pool
	pools   *pools
	account *account
	share   *quota // of the pool; reads and snapshots have one between them
	long    bool   // whether it is the queue of snapshots

	waiters list.List     // of channels, each closed to admit its waiter
	inReady *list.Element // in pool.ready, while there are waiters
}

// take claims a connection if there is room, in the pool and in the share.
func (q *queue) take() bool {
	q.share.limit = max(1, q.limit*2/3) // never all, so that others mostly need not wait
	if q.pool == &q.pools.readers {
		q.share.limit = max(minShare, cmp.Or(q.account.readShare, q.share.limit))
	}
	if !q.admits(q.long) || !q.share.admits(q.long) {
		return false
	}
	q.add(1, q.long)
	q.share.add(1, q.long)
	return true
}

// enter waits for the right to one connection, which leave gives back.
func (q *queue) enter(ctx context.Context) error {
	p := q.pools
	p.mu.Lock()
	if q.take() {
		p.mu.Unlock()
		return nil
	}
	waiting, limit, timeout := q.bounds()
	if waiting >= limit {
		p.mu.Unlock()
		return refuse("%d calls are waiting for a database connection already", waiting)
	}
	admitted := make(chan struct{})
	place := q.waiters.PushBack(admitted)
	if q.inReady == nil {
		q.inReady = q.ready.PushBack(q)
	}
	p.mu.Unlock()

	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var evict <-chan time.Time
	if q.long {
		evict = time.Tick(evictInterval)
	}
	for waiting := true; waiting; {
		select {
		case <-admitted:
			return nil
		case <-evict:
			q.evictIdle()
		case <-ctx.Done():
			waiting = false
		case <-timer.C:
			waiting = false
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-admitted: // at the last moment
		return nil
	default:
		q.remove(place)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if q.long {
		return refuse("no database connection came free in %v for a snapshot, and exports, backups and checks may hold only half of them",
			timeout)
	}
	return refuse("no database connection came free in %v", timeout)
}

// bounds says how many calls wait, how many may, and for how long. The log has a queue
// of its own, which tight limits leave alone: caches depend on it.
func (q *queue) bounds() (waiting, limit int, timeout time.Duration) {
	limits := q.pools.limits
	switch {
	case q == q.account.logReads:
		return q.waiters.Len(), max(limits.Queue, defaultQueue), max(limits.Wait, longWait)
	case q.long:
		return q.account.queued(), limits.Queue, max(limits.Wait, longWait)
	}
	return q.account.queued(), limits.Queue, limits.Wait
}

func refuse(format string, args ...any) error {
	return fault.Overloaded.Refuse(fault.ByQueue, time.Second, format+": slow down, or raise the limit with `taograph limits set`", args...)
}

func (q *queue) leave() {
	q.pools.mu.Lock()
	shrink := q.long && q.overdue() > 0
	q.add(-1, q.long)
	q.share.add(-1, q.long)
	q.dispatch()
	q.pools.mu.Unlock()
	if shrink {
		q.pools.resize(q.pool)
	}
}

func (q *queue) remove(place *list.Element) {
	q.waiters.Remove(place)
	if q.waiters.Len() == 0 {
		q.ready.Remove(q.inReady)
		q.inReady = nil
	}
}

// dispatch admits waiters for as long as there is room.
func (p *pool) dispatch() {
	for next := p.ready.Front(); next != nil && p.admits(false); {
		q := next.Value.(*queue)
		if !q.take() {
			next = next.Next()
			continue
		}
		first := q.waiters.Front()
		close(first.Value.(chan struct{}))
		p.ready.MoveToBack(next)
		q.remove(first)
		next = p.ready.Front()
	}
}
