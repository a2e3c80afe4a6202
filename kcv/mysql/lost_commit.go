package mysql

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
)

var (
	errStillOpen = errors.New("the session may still commit")
	errElsewhere = errors.New("the commit was sent to another server")
	errHeldUp    = errors.New("the server holds the commit up")
	errNoTrace   = errors.New("the log was trimmed past the commit")
)

// resolveLostCommit finds out whether a commit happened, when its reply was lost with the error cause.
//
//  1. If the log has the commit's id, it happened, and its number is returned.
//  2. If the server that took it lacks the id, and the session that sent it has ended, it never will
//     happen, and cause is returned. While that session lives, the search is repeated.
//  3. Otherwise the outcome is unknown: on another server, after a trim, or once the time is up.
func (a *attempt) resolveLostCommit(ctx context.Context, commit uint64, cause error) (uint64, error) {
	timeout := a.writerIdle + 5*time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for loop := backoff.Until(timeout); ; {
		a.queries.Add(1)
		seq, err := a.findCommit(ctx, commit)
		switch {
		case err == nil && seq == 0:
			return 0, cause
		case err == nil:
			return seq, nil
		}
		a.hosts.recheck(ctx, err)
		if errors.Is(err, errNoTrace) || errors.Is(err, errElsewhere) || errors.Is(err, errHeldUp) || a.closed.Load() || !loop.Wait(ctx) {
			a.series.end()
			detail := fault.OutcomeUnknown.Errorf("the database %s was lost during a commit (%w), and then: %w", a.name, cause, err)
			return 0, callerError{a.conceal(fault.OutcomeUnknown,
				"the database was lost during a commit, which may or may not have happened, so read to find out", detail)}
		}
	}
}

// findCommit returns the number of a commit, or 0 if it is sure never to have one.
// It uses the log's connections, which no snapshot or slow writer can hold, and
// stands in no queue that could refuse it.
func (a *attempt) findCommit(ctx context.Context, commit uint64) (uint64, error) {
	db, err := a.logReaders.db.Connx(ctx)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	now, err := sessionOf(db)
	if err != nil {
		return 0, err
	}
	sessions, err := listProcesses(ctx, db)
	if err != nil {
		return 0, err
	}
	old, open := sessions.find(a.session.id)
	_, trusted := sessions.find(now.id) // a proxy's list may be of other sessions
	first := func(records *statement) (uint64, error) {
		var column string
		err := db.GetContext(ctx, &column, records.firstRecords(1).String())
		record, _ := decodeColumn(column)
		return record.Seq, err
	}
	from := func(seq uint64) *statement { return new(statement).sql("SELECT g_column").fromRecords(a.log, seq) }
	seq, err := first(from(a.head.Seq + 1).sql(" AND MID(g_column, 9, 8) = ").bytes(bigEndian(commit)))
	switch {
	case !errors.Is(err, sql.ErrNoRows):
		return seq, err
	// Another server knows nothing of that session, and replication might yet bring it the commit.
	case now.server.id != a.session.server.id:
		return 0, errElsewhere
	case open && old.stuck():
		return 0, errHeldUp
	// While the old session lives, the commit may be on its way.
	case open || !trusted:
		return 0, errStillOpen
	}
	// Nor can a node that has left its cluster speak for the others.
	if now.server.causality != "" {
		if _, err := a.readHead(ctx, db); err != nil {
			return 0, err
		}
	}
	oldest, err := first(from(0))
	if oldest > a.head.Seq+1 {
		return 0, errNoTrace
	}
	return 0, err
}
