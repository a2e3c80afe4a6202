package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

const (
	// gatherFor is how long changes are gathered into one batch.
	gatherFor = 50 * time.Millisecond
	// checkPause is the time between two looks at the server's settings, and at how far a replica is.
	checkPause = time.Second
)

// FollowStatus is how far a follower is.
type FollowStatus struct {
	Position string `json:"position"`
	// Changes counts the edges that this run has written.
	Changes int64 `json:"changes"`
	// LagSeconds is the age of the last commit that it has dealt with, or zero if no more are waiting. It is at
	// least the source's own lag, if that is a replica.
	LagSeconds float64 `json:"lag_seconds"`
}

// followable is a binary log that has all that changes the table.
type followable struct {
	binlog.Status
	cascades *oldtable.Cascades
}

func (t *Table) followable(ctx context.Context) (log followable, err error) {
	if log.Status, err = binlog.Current(ctx, t.source); err != nil {
		return log, err
	}
	if log.cascades, err = t.source.Cascades(ctx, log.IsReplica); err != nil {
		return log, err
	}
	return log, log.refresh(ctx, t.source)
}

// refresh takes a replica that has stopped for a server that is out of reach. Its silence is no sign that nothing has changed.
func (log *followable) refresh(ctx context.Context, s *oldtable.Source) (err error) {
	log.Status, err = binlog.Current(ctx, s, log.cascades.Parents()...)
	return cmp.Or(err, log.Stopped)
}

// follower is one run of Follow.
type follower struct {
	*Table
	FollowStatus
	log     followable
	checked time.Time
	reader  *binlog.Reader
	swept   binlog.Position // the end of the log when sweep last began
}

// Follow applies the binary log from where Copy or an earlier run left it, until ctx ends or it cannot.
// It calls report many times a second.
func (t *Table) Follow(ctx context.Context, report func(FollowStatus)) error {
	f := &follower{Table: t}
	for worked := time.Now(); ; {
		if err := t.retry(ctx, func() error { return f.open(ctx) }); err != nil {
			return t.dropPosition(ctx, err)
		}
		var broken, err error
		r, opened := f.reader, time.Now()
		from := r.Position
		for broken == nil && err == nil && !r.Outdated {
			if broken, err = f.followSome(ctx); broken == nil && err == nil {
				report(f.FollowStatus)
			}
		}
		r.Close()
		if broken == nil && err == nil {
			continue
		} else if err != nil || !transient(broken) {
			return t.dropPosition(ctx, cmp.Or(err, broken))
		}
		// An event that cannot be read ends every connection at the same place.
		if r.Position != from || time.Since(opened) > followerTimeout || f.log.Stopped != nil {
			worked = time.Now()
		} else if time.Since(worked) > t.RetryFor {
			return fmt.Errorf("following gets no further than %s: %w", from, broken)
		}
		t.Notify(broken.Error() + "; connecting again")
		sleep(ctx, savePause)
	}
}

func (f *follower) open(ctx context.Context) (err error) {
	if f.log, err = f.followable(ctx); err != nil {
		return err
	}
	if err := f.checkParents(f.log.cascades); err != nil {
		return err
	}
	if len(f.log.cascades.Parents()) > 0 {
		if err := f.needAllEdges(ctx); err != nil {
			return err
		}
	}
	f.checked = time.Now()
	f.reader, err = binlog.Open(ctx, f.source, f.state.Position, binlog.Options{Cascades: f.log.cascades, Replica: f.log.IsReplica})
	return err
}

// batch is what some events have touched.
type batch struct {
	edges map[oldtable.Pair]time.Time // with the time of the commit
	// left and reached are as in binlog.Touched, and cascaded is the time of the latest such commit.
	left, reached map[oldtable.End]bool
	cascaded      time.Time
	anywhere      bool // as in binlog.Touched, unless a sweep has dealt with it
}

// gather reads one batch. broken is what ended the reading, which came after that batch.
func (f *follower) gather(ctx context.Context) (b batch, broken error) {
	wait, cancel := context.WithTimeout(ctx, gatherFor)
	defer cancel()
	b = batch{edges: map[oldtable.Pair]time.Time{}, left: map[oldtable.End]bool{}, reached: map[oldtable.End]bool{}}
	for r := f.reader; broken == nil && len(b.edges)+len(b.left) < chunkRows && wait.Err() == nil && !r.Outdated; {
		var touched binlog.Touched
		touched, broken = r.Next(ctx, wait)
		for _, p := range touched.Pairs {
			b.edges[f.edgeOf(p)] = later(b.edges[f.edgeOf(p)], r.Committed)
		}
		if touched.Anywhere && !r.Position.Before(f.swept) {
			b.anywhere, b.cascaded = true, later(b.cascaded, r.Committed)
		}
		for _, end := range touched.Left {
			b.left[end], b.cascaded = true, later(b.cascaded, r.Committed)
		}
		for _, end := range touched.Reached {
			b.reached[end], b.cascaded = true, later(b.cascaded, r.Committed)
		}
	}
	if oldtable.Interrupted(broken) {
		return b, nil
	}
	return b, broken
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// followSome applies one batch. broken is as in gather.
func (f *follower) followSome(ctx context.Context) (broken, err error) {
	r := f.reader
	changes, committed := f.Changes, r.Committed
	b, broken := f.gather(ctx)
	if err = cmp.Or(ctx.Err(), f.applyBatch(ctx, b)); err != nil {
		return nil, err
	}
	if broken == nil && time.Since(f.checked) >= checkPause {
		wasReplica := f.log.IsReplica
		broken, f.checked = f.log.refresh(ctx, f.source), time.Now()
		r.Outdated = r.Outdated || f.log.IsReplica != wasReplica
	}
	lag := f.log.Lag
	if f.Changes > changes || r.Within() || !r.Committed.Equal(committed) {
		lag = max(lag, time.Since(r.Committed)+f.skew)
	}
	f.Position, f.LagSeconds = r.Position.String(), lag.Round(time.Millisecond).Seconds()
	f.state.Position, f.state.Followed = r.Position, time.Now().UTC()
	return broken, f.save(ctx, broken != nil)
}

func (f *follower) applyBatch(ctx context.Context, b batch) error {
	if len(b.edges) == 0 && b.cascaded.IsZero() {
		return nil
	}
	// After the commits, so that the writes of an import or a cut-over that comes later are newer than these.
	if err := f.readSiblings(ctx); err != nil {
		return err
	}
	knew := !f.cutOver.IsZero()
	if err := f.readCutOver(ctx); err != nil {
		return err
	}
	if !knew && !f.cutOver.IsZero() {
		f.Notify("the application has been graph-only since " + f.cutOver.Format(time.RFC3339) +
			", so the table's changes overwrite no later write: the record is at " + f.cutOverID)
	}
	if err := f.rewrite(ctx, b.edges); err != nil || b.cascaded.IsZero() {
		return err
	}
	return f.cascade(ctx, b)
}

// rewrite makes edges what their rows are now.
func (f *follower) rewrite(ctx context.Context, edges map[oldtable.Pair]time.Time) error {
	found, err := f.look(ctx, slices.Collect(maps.Keys(edges)), true)
	if err != nil {
		return err
	}
	calls := make([]tao.Call, 0, len(edges))
	for edge, committed := range edges {
		calls = append(calls, f.write(edge, oldtable.Newest(found.Rows[edge]), f.asOf(committed)))
	}
	f.Changes += int64(len(calls))
	_, err = f.store(ctx, deletesFirst(calls))
	return err
}

// asOf goes by the commit, and not by the look, so that a late change loses to a write that only taograph has.
func (f *follower) asOf(committed time.Time) time.Time {
	// The copy may lack an earlier commit: one that a replica had yet to apply, or one to the rows before a resumed copy's key.
	at := later(committed, f.state.Began)
	// After the cut-over even a later commit must lose: the sweeping out of an old row, say.
	if !f.cutOver.IsZero() && !at.Before(f.cutOver) {
		return f.cutOver.Add(-time.Microsecond)
	}
	return at
}
