package mysql

import (
	"cmp"
	"container/list"
	"context"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// lane is the queue of one namespace for one kind of call. Its waiters are served in
// the order of their coming, and the lanes of a pool take turns, so a flood in one
// delays another by one call at a time.
//
// Whoever makes room hands it to the waiters, so a call that finds room overtakes nobody.
type lane struct {
	*pool
	pools   *pools
	account *account
	share   *quota // of the pool; reads and snapshots have one between them
	long    bool   // whether it is the lane of snapshots

	waiters list.List     // of channels, each closed to admit its waiter
	turn    *list.Element // in pool.ready, while there are waiters
}

// take claims a connection if there is room, in the pool and in the share.
func (l *lane) take() bool {
	l.share.most = max(1, l.most*2/3) // never all, so that others mostly need not wait
	if l.pool == &l.pools.readers {
		l.share.most = max(leastShare, cmp.Or(l.account.readShare, l.share.most))
	}
	if !l.admits(l.long) || !l.share.admits(l.long) {
		return false
	}
	l.add(1, l.long)
	l.share.add(1, l.long)
	return true
}

// enter waits for the right to one connection, which leave gives back.
func (l *lane) enter(ctx context.Context) error {
	p := l.pools
	p.mu.Lock()
	if l.take() {
		p.mu.Unlock()
		return nil
	}
	waiting, most, patience := l.bounds()
	if waiting >= most {
		p.mu.Unlock()
		return refuse("%d calls are waiting for a database connection already", waiting)
	}
	admitted := make(chan struct{})
	place := l.waiters.PushBack(admitted)
	if l.turn == nil {
		l.turn = l.ready.PushBack(l)
	}
	p.mu.Unlock()

	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	case <-timer.C:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-admitted: // at the last moment
		return nil
	default:
		l.remove(place)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if l.long {
		return refuse("no database connection came free in %v for a snapshot, and exports, backups and checks may hold only half of them", patience)
	}
	return refuse("no database connection came free in %v", patience)
}

// bounds says how many calls wait, how many may, and for how long. The log has a queue
// of its own, which tight limits leave alone: caches depend on it.
func (l *lane) bounds() (waiting, most int, patience time.Duration) {
	limits := l.pools.limits
	switch {
	case l == l.account.follows:
		return l.waiters.Len(), max(limits.Queue, defaultQueue), max(limits.Wait, patientWait)
	case l.long:
		return l.account.queued(), limits.Queue, max(limits.Wait, patientWait)
	}
	return l.account.queued(), limits.Queue, limits.Wait
}

func refuse(format string, args ...any) error {
	return fault.Overloaded.Refuse(fault.ByQueue, time.Second, format+": slow down, or raise the limit with `taograph limits set`", args...)
}

func (l *lane) leave() {
	l.pools.mu.Lock()
	shrink := l.long && l.overdue() > 0
	l.add(-1, l.long)
	l.share.add(-1, l.long)
	l.dispatch()
	l.pools.mu.Unlock()
	if shrink {
		l.pools.resize(l.pool)
	}
}

func (l *lane) remove(place *list.Element) {
	if l.waiters.Remove(place); l.waiters.Len() == 0 {
		l.ready.Remove(l.turn)
		l.turn = nil
	}
}

// dispatch admits waiters for as long as there is room.
func (p *pool) dispatch() {
	for turn := p.ready.Front(); turn != nil && p.admits(false); {
		l := turn.Value.(*lane)
		if !l.take() {
			turn = turn.Next()
			continue
		}
		first := l.waiters.Front()
		close(first.Value.(chan struct{}))
		p.ready.MoveToBack(turn)
		l.remove(first)
		turn = p.ready.Front()
	}
}
