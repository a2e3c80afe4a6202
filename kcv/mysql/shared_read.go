package mysql

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taograph/taograph/kcv"
)

// A statement costs MySQL as much as twenty headers do. So the batches that come while one is being read wait for it,
// briefly, and then share the next statement. That starts after all of them have come, so none gets an older answer.
const (
	// A read of fewer queries is a single call's, which never waits. One of more has little to gain.
	minSharing, maxSharing = 5, 128
	// A shared read starts once it has so many queries, or has waited so long.
	sharedQueries      = 256
	defaultSharingWait = 2 * time.Millisecond
	// One that brings more than sharedBytes is given up, so that large cells hold up only those who asked for them.
	// Nothing is then shared for sharingPause.
	sharedBytes  = 1 << 20
	sharingPause = 10 * time.Second
)

var errNotShared = errors.New("the read is to have a statement of its own")

// sharing gathers the reads of one namespace.
type sharing struct {
	mu          sync.Mutex
	running     int         // of the reads that may be shared
	next        *sharedRead // nil if nobody waits
	pausedUntil time.Time
}

// sharedRead is the queries of several callers.
type sharedRead struct {
	queries []kcv.Query
	callers int // who are still waiting
	timer   *time.Timer
	cancel  context.CancelFunc
	start   chan struct{}

	done     chan struct{}
	results  [][]kcv.Entry
	position kcv.Position
	err      error
}

// readSharing is read, or else fails with errNotShared.
func (d *driver) readSharing(ctx context.Context, admit admitter, queries []kcv.Query) ([][]kcv.Entry, kcv.Position, error) {
	if len(queries) < minSharing || len(queries) > maxSharing {
		return nil, kcv.Position{}, errNotShared
	}
	r, offset := d.join(queries)
	if r == nil {
		defer d.sharing.finish()
		return d.read(ctx, admit, queries)
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		d.sharing.leave(r)
		return nil, kcv.Position{}, ctx.Err()
	}
	if r.err != nil {
		return nil, kcv.Position{}, r.err
	}
	end := offset + len(queries)
	for _, entries := range r.results[offset:end] {
		for _, e := range entries {
			if err := admit(ctx, len(e.Column)+len(e.Value)); err != nil {
				return nil, kcv.Position{}, err
			}
		}
	}
	return r.results[offset:end:end], r.position, nil
}

// join adds queries to the next shared read. It returns nil if they need not wait, and the caller must then call finish.
func (d *driver) join(queries []kcv.Query) (r *sharedRead, offset int) {
	s := &d.sharing
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == 0 || time.Now().Before(s.pausedUntil) {
		s.running++
		return nil, 0
	}
	if s.next == nil {
		s.next = d.newSharedRead()
	}
	r, offset = s.next, len(s.next.queries)
	r.queries = append(r.queries, queries...)
	r.callers++
	if len(r.queries) >= sharedQueries {
		s.startNext()
	}
	return r, offset
}

// newSharedRead returns a read that runs once it is started. It belongs to no caller, since any of them may leave.
func (d *driver) newSharedRead() *sharedRead {
	s := &d.sharing
	ctx, cancel := context.WithCancel(context.Background())
	r := &sharedRead{cancel: cancel, start: make(chan struct{}), done: make(chan struct{})}
	r.timer = time.AfterFunc(d.sharingWait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.next == r {
			s.startNext()
		}
	})
	go func() {
		defer close(r.done)
		defer cancel()
		<-r.start
		defer s.finish()
		size := 0
		r.results, r.position, r.err = d.read(ctx, func(_ context.Context, n int) error {
			if size += n; size > sharedBytes {
				s.pause()
				cancel()
			}
			return ctx.Err()
		}, r.queries)
		if r.err != nil && ctx.Err() != nil {
			r.err = errNotShared
		}
	}()
	return r
}

// startNext is called under mu.
func (s *sharing) startNext() {
	s.next.timer.Stop()
	close(s.next.start)
	s.next = nil
	s.running++
}

func (s *sharing) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running--; s.running == 0 && s.next != nil {
		s.startNext()
	}
}

func (s *sharing) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pausedUntil = time.Now().Add(sharingPause)
}

// leave ends a read that nobody waits for any more.
func (s *sharing) leave(r *sharedRead) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.callers--; r.callers > 0 {
		return
	}
	r.cancel()
	if s.next == r { // so that nobody joins it
		s.startNext()
	}
}
