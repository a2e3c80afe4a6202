package mysql

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/fault"
)

// failureMemory is how long a failed write speaks for the database, if no other write follows.
// No small probe would show that a disk is full.
const failureMemory = 30 * time.Second

// writeFailure is the last write that the server answered with trouble of its own.
type writeFailure struct {
	account *account
	err     error
	at      time.Time
}

// noteWrite is told of each write's outcome, with the error of its last session, if it got one.
func (d *driver) noteWrite(outcome, cause error) {
	last := d.failure.Load()
	switch c := classOf(cause); {
	case outcome != nil && (c == diskFull || c == exhausted || c == denied || c == misconfigured):
		d.failure.Store(&writeFailure{d.account, outcome, time.Now()})
	case outcome == nil && last != nil && last.account == d.account:
		d.failure.CompareAndSwap(last, nil)
	}
}

// Writable implements kcv.Monitored.
func (b *Backend) Writable(ctx context.Context) error {
	if err := b.checkWritable(); err != nil {
		return err
	}
	if last := b.failure.Load(); last != nil && time.Since(last.at) < failureMemory {
		return last.err
	}
	if err := b.own.logReads.enter(ctx); err != nil {
		return err
	}
	defer b.own.logReads.leave()
	return b.retry(ctx, b.own, func() error {
		// The pools may live on old connections long after the server has begun to refuse new ones.
		if b.hosts.refused.Load() {
			conn, err := connector{hosts: b.hosts, writer: true}.Connect(ctx)
			if err != nil {
				return err
			}
			_ = conn.Close() // it has nothing open
		}
		conn, err := b.logReaders.db.Connx(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		return b.checkCommits(ctx, conn)
	})
}

// checkCommits fails if the server holds up a commit of any process in this database.
func (b *Backend) checkCommits(ctx context.Context, on *sqlx.Conn) error {
	all, err := listProcesses(ctx, on)
	if !slices.ContainsFunc(all, func(p process) bool { return p.stuck() && p.Database.String == b.hosts.url.Database }) {
		return err
	}
	const summary = "the database holds up commits, as when its disk is full or it waits for a replica"
	return callerError{b.conceal(fault.Unavailable, summary, fault.Unavailable.Errorf("%s: one has waited in %s for over %d seconds",
		summary, b.name, stuckSeconds))}
}

// explainWait turns a wait for a lock into an outage if a stuck commit is what holds that.
func (a *attempt) explainWait(ctx context.Context, err error) error {
	if number(err) != errLockTimeout || a.conn == nil {
		return err
	}
	if stuck, ok := errors.AsType[callerError](a.checkCommits(ctx, a.conn)); ok {
		return stuck
	}
	return err
}
