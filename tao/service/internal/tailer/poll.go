package tailer

import (
	"errors"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

const (
	// After this long without a reader the polling stops, and the next reader waits
	// for the Tailer to catch up. So an idle tenant costs no SQL.
	idleAfter = 10 * time.Second
	// wakeTimeout is how long that reader waits before it takes what is cached.
	wakeTimeout = time.Second
	// maxBacklog is the number of records past which a flush is cheaper than catching up.
	maxBacklog   = 8192
	pageRecords  = 256
	queryTimeout = 10 * time.Second
)

// round is one catching up with the log.
type round struct {
	done chan struct{}
	err  error
}

// poll runs until Close. It makes a round whenever CatchUp asks for one, and at its pace while there
// are readers. Without readers it waits to be asked, unless the last round failed.
func (t *Tailer) poll() {
	var due <-chan time.Time // nil while idle
	var lastRead time.Time
	var failing, polling bool
	defer func() { t.Pace.move(polling, false) }()
	for {
		select {
		case <-t.wake:
		case <-due:
		case <-t.ctx.Done():
			return
		}
		t.mu.Lock()
		asked := t.next
		t.next = nil
		t.mu.Unlock()
		if due == nil {
			t.activeSince.Store(new(t.Clock.Now()))
		}

		// A slow round must not hold up every reader for whom the cache would do.
		slow := t.Clock.AfterFunc(wakeTimeout, func() { t.active.Store(true) })
		err := t.runRound(asked != nil)
		wasSlow := !slow.Stop() // so it has set active, or is about to, and polling must go on
		if t.hadReader.Swap(false) || wasSlow {
			lastRead = t.Clock.Now()
		}
		if err != nil && !failing && t.ctx.Err() == nil {
			t.Logger.Warn("the cache cannot follow the log, and may lag", "error", err)
		} else if err == nil && failing {
			t.Logger.Info("the cache follows the log again")
		}
		failing = err != nil

		due = nil
		if t.Clock.Since(lastRead) < idleAfter {
			due = t.Clock.After(t.Pace.interval())
		} else if failing {
			due = t.Clock.After(idleAfter)
		}
		t.active.Store(due != nil)
		if due != nil && t.Upstream() != nil && t.pulling.CompareAndSwap(false, true) {
			t.work.Go(t.keepPulling)
		}
		wasPolling := polling
		polling = due != nil && !t.pulling.Load()
		t.Pace.move(wasPolling, polling)
		if asked != nil {
			asked.err = err
			close(asked.done)
		}
	}
}

// runRound leaves the log to the leader while that is being pulled from, unless a caller has asked.
func (t *Tailer) runRound(asked bool) error {
	began := t.Clock.Now()
	if !asked && t.pulling.Load() {
		t.verifyFills(began.Add(-confirmTimeout))
		return nil
	}
	if err := t.advance(); err != nil {
		t.evictPending()
		return err
	}
	t.verifyFills(began)
	return nil
}

// advance brings the sink up to the log's present head.
func (t *Tailer) advance() error {
	if upstream := t.Upstream(); upstream != nil && t.pull(upstream, true) == nil {
		return nil
	}
	began := t.Clock.Now()
	err := t.readLog()
	if err == nil {
		t.syncedAt.Store(&began)
	}
	return err
}

func (t *Tailer) readLog() error {
	ctx, cancel := clock.WithTimeout(t.ctx, t.Clock, queryTimeout)
	defer cancel()
	head, err := t.db.Head(ctx)
	if err != nil {
		return err
	}
	if t.Lease != nil {
		lease := t.Lease()
		defer lease.Close()
		ctx = memory.With(ctx, lease)
	}
	for at := t.position(); at != head; at = t.position() {
		var records []kcv.Record
		if head.Seq <= at.Seq+maxBacklog {
			records, err = t.db.Log(ctx, at, pageRecords)
		}
		lost := errors.Is(err, kcv.ErrHistoryLost) || errors.Is(err, kcv.ErrTrimmed) || errors.Is(err, kcv.ErrCorrupt)
		// A backlog that takes too long to read is no better than a gap, but an outage is no backlog.
		if err != nil && ctx.Err() != nil {
			if head, err = t.head(); err != nil {
				return err
			}
			lost = true
		}
		if lost || head.Seq > at.Seq+maxBacklog {
			if errors.Is(err, kcv.ErrHistoryLost) {
				t.reportLoss(at)
			} else {
				t.Logger.Info("the cache was emptied, having lost its place in the log", "position", at.Seq, "head", head.Seq, "error", err)
			}
			t.restart(head)
			return nil
		}
		for _, r := range records {
			t.apply(r)
		}
		if err != nil || len(records) == 0 || t.position().Seq >= head.Seq {
			return err
		}
	}
	return nil
}

func (t *Tailer) head() (kcv.Position, error) {
	ctx, cancel := clock.WithTimeout(t.ctx, t.Clock, wakeTimeout)
	defer cancel()
	return t.db.Head(ctx)
}
