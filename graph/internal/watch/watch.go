// Package watch follows the logs of a graph, and gives their events without the properties of purged ids.
package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Commit is the changes that one commit made, in order, or a mark without any.
type Commit struct {
	Token   kcv.Token
	Time    time.Time
	Changes []Change
}

// Change is an event, with the name that its type had then, if it has a type.
type Change struct {
	event.Event
	TypeName string
}

const (
	pollInterval = 100 * time.Millisecond
	markInterval = 2 * time.Second
)

// watcher follows the log of each database.
type watcher struct {
	parts *partition.Set
	logs  []*tail // by number
	wake  chan struct{}
}

// tail is a place in one log.
type tail struct {
	db     *kcv.DB
	at     kcv.Position
	schema types.LogSchema
	stop   func() // ends the notices of its commits
}

// Run yields every commit after a token, or from now on for the zero token, until ctx ends or yield
// returns false. It starts with a mark, and yields another whenever nothing has changed for a while.
func Run(ctx context.Context, parts *partition.Set, after kcv.Token, yield func(Commit) bool) error {
	w := &watcher{parts: parts, wake: make(chan struct{}, 1)}
	defer func() {
		for _, l := range w.logs {
			l.stop()
		}
	}()
	err := w.start(ctx, after)
	if err == nil {
		err = w.follow(ctx, yield)
	}
	if errors.Is(err, kcv.ErrTrimmed) {
		return fault.TokenLost.Errorf("the log no longer reaches back to the watch's token: " +
			"read the data afresh, and keep the log for longer with taograph limits set --log-retention")
	}
	return err
}

func (w *watcher) token() (t kcv.Token) {
	for _, l := range w.logs {
		t = t.Merge(l.at.Token())
	}
	return t
}

func (w *watcher) notify(kcv.Record) {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// extend adds the databases that it does not follow yet, each from where start says.
func (w *watcher) extend(ctx context.Context, start locator) error {
	all, err := w.parts.All(ctx)
	for i := len(w.logs); i < len(all) && err == nil; i++ {
		db := all[i].DB
		l := &tail{db: db, schema: types.LogSchema{DB: db}, stop: db.Notify(w.notify)}
		w.logs = append(w.logs, l)
		l.at, err = start(ctx, db)
	}
	return err
}

// locator finds a position in a log.
type locator func(context.Context, *kcv.DB) (kcv.Position, error)

func head(ctx context.Context, db *kcv.DB) (kcv.Position, error) { return db.Head(ctx) }

// oldest returns the earliest position after which a log can be read.
func oldest(ctx context.Context, db *kcv.DB) (kcv.Position, error) {
	return db.Before(ctx, time.Time{})
}

func (w *watcher) start(ctx context.Context, after kcv.Token) error {
	if err := w.extend(ctx, head); err != nil || after.IsZero() {
		return err
	}
	unplaced := slices.Clone(w.logs)
	since := time.Now()
	for p := range after.Positions() {
		l := w.logs[max(0, slices.IndexFunc(w.logs, func(l *tail) bool { return l.at.Log == p.Log }))]
		if err := l.db.Verify(ctx, p); err != nil {
			return err
		}
		written, err := l.db.Time(ctx, p)
		if err != nil {
			return err
		}
		l.at = p
		unplaced = slices.DeleteFunc(unplaced, func(u *tail) bool { return u == l })
		if written.Before(since) {
			since = written
		}
	}
	for _, l := range unplaced {
		var err error
		if l.at, err = l.db.Before(ctx, since); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) follow(ctx context.Context, yield func(Commit) bool) error {
	var last time.Time // of the last yield
	stopped := false
	give := func(c Commit) bool {
		last = time.Now()
		stopped = !yield(c)
		return !stopped
	}
	for {
		if time.Since(last) >= markInterval && !give(Commit{Token: w.token(), Time: time.Now().UTC().Truncate(time.Microsecond)}) {
			return nil
		}
		idle := true
		for i := 0; i < len(w.logs); i++ { // which may grow
			l := w.logs[i]
			before := l.at
			if err := w.advance(ctx, l, give); err != nil || stopped {
				return err
			}
			idle = idle && l.at == before
		}
		if idle {
			select {
			case <-w.wake:
			case <-time.After(pollInterval):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// advance yields the commits in one page of a log.
func (w *watcher) advance(ctx context.Context, l *tail, yield func(Commit) bool) error {
	records, failed := l.db.Log(ctx, l.at, 64)
	page := redactor{rows: w.parts.First.DB, records: records}
	for i := 0; i < len(records) && failed == nil; i++ {
		var changes []Change
		changes, failed = changesOf(ctx, &l.schema, records[i])
		if failed == nil {
			page.changes = append(page.changes, changes)
		}
	}
	for i, changes := range page.changes {
		if w.outgrown(records[i]) {
			if err := w.extend(ctx, oldest); err != nil {
				return err
			}
		}
		if err := page.prepare(ctx, i); err != nil {
			return err
		}
		l.at = records[i].Position
		if len(changes) > 0 && !yield(Commit{w.token(), records[i].Time.UTC(), changes}) {
			return nil
		}
	}
	return failed
}

// outgrown reports whether a record brings a schema that names a database which is not followed.
func (w *watcher) outgrown(r kcv.Record) bool {
	return slices.ContainsFunc(r.Changes, func(c kcv.Change) bool {
		if c.Row != types.Row {
			return false
		}
		set, err := types.Decode(c.Header.Data)
		return err == nil && slices.Max(append(set.Further, 0)) >= len(w.logs)
	})
}

func changesOf(ctx context.Context, names *types.LogSchema, r kcv.Record) ([]Change, error) {
	events, err := event.Decode(r)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e event.Event) bool { return e.Kind.ForOutbox() })
	changes := make([]Change, len(events))
	return changes, names.Use(ctx, r, func(set *types.Set) error {
		for i, e := range events {
			changes[i].Event = e
			if e.Kind > event.VertexDeleted { // which has no type
				continue
			}
			if t := set.Edge(e.Type); t != nil {
				changes[i].TypeName = t.Name
				continue
			}
			label, err := set.LabelOf(layout.Vertex{Label: e.Type})
			if err != nil {
				return err
			}
			changes[i].TypeName = label.Name
		}
		return nil
	})
}
