// Package watch follows the logs of a graph, and gives their events without the properties of purged ids.
package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Commit is the changes that one commit made, in order, or a mark without any.
type Commit[T any] struct {
	Token   kcv.Token
	Time    time.Time
	Changes []T // shared with other watchers
}

// Change is an event, with the name of its type, if it has a type.
type Change struct {
	event.Event
	TypeName string
	reserved bool // whether that is the catalogue's or the importer's
}

const (
	pollInterval = 100 * time.Millisecond
	markInterval = 2 * time.Second
)

// watcher follows the log of each database.
type watcher[T any] struct {
	*Hub[T]
	logs    []*tail[T] // by number
	wake    chan struct{}
	started time.Time
	since   time.Time
	filter  *filter
	stamp   string // of the schema when it began
}

// tail is a place in one log.
type tail[T any] struct {
	feed   *feed[T]
	db     *kcv.DB
	at     kcv.Position
	schema types.LogSchema // as of at
	load   *replay         // unless nil, what is left to yield of the record at at
	served int             // the records that it has had since it last read the log itself
	stop   func()          // ends the notices of its commits
}

// Run yields the commits of a selection, until ctx ends or yield returns false. It starts with a mark, and
// yields another whenever it has had nothing to yield for a while.
func (h *Hub[T]) Run(ctx context.Context, s Selection, yield func(Commit[T]) bool) error {
	w := &watcher[T]{Hub: h, wake: make(chan struct{}, 1), started: time.Now(), since: s.Since}
	defer func() {
		for _, l := range w.logs {
			l.stop()
			l.feed.leave(l)
		}
	}()
	err := w.start(ctx, s)
	if err == nil {
		err = w.follow(ctx, yield)
	}
	if errors.Is(err, kcv.ErrTrimmed) {
		return fault.TokenLost.Errorf("the log no longer reaches back to the watch's token: " +
			"read the data afresh, and keep the log for longer with taograph limits set --log-retention")
	}
	return err
}

func (w *watcher[T]) token() (t kcv.Token) {
	for _, l := range w.logs {
		t = t.Merge(l.token())
	}
	return t
}

// extend adds the databases that it does not follow yet, each from where start says.
func (w *watcher[T]) extend(ctx context.Context, start locator) error {
	all, err := w.parts.All(ctx)
	for i := len(w.logs); i < len(all) && err == nil; i++ {
		db := all[i].DB
		l := &tail[T]{feed: w.feedOf(db, w.stamp), db: db, schema: types.LogSchema{DB: db}, served: maxPage}
		l.stop = db.Notify(func(r kcv.Record) {
			l.feed.noticed.Store(r.Position.Seq)
			select {
			case w.wake <- struct{}{}:
			default:
			}
		})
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

func (w *watcher[T]) start(ctx context.Context, s Selection) error {
	stamp, err := w.parts.First.DB.Read(ctx, layout.HeaderOf(types.RestoreRow))
	if err != nil {
		return err
	}
	w.stamp = stamp[0].Header.Data
	var set *types.Set
	if len(s.Types) > 0 {
		if set, err = w.parts.First.Schema.Reload(ctx); err != nil {
			return err
		}
	}
	if w.filter, err = newFilter(set, s.Types); err != nil {
		return err
	}
	if err := w.extend(ctx, head); err != nil {
		return err
	}
	if !s.After.IsZero() {
		err = w.startAfter(ctx, s.After)
	}
	for i := 0; i < len(w.logs) && err == nil && !s.Since.IsZero(); i++ {
		err = w.logs[i].skipTo(ctx, s.Since, !s.After.IsZero())
	}
	return err
}

// skipTo puts l before the first commit from a time on. If a token has placed it, it only moves forward.
func (l *tail[T]) skipTo(ctx context.Context, since time.Time, placed bool) error {
	p, err := l.db.Before(ctx, since)
	if err != nil || (placed && p.Seq <= l.at.Seq) {
		return err
	}
	written, err := l.db.Time(ctx, p)
	if err != nil {
		return err
	}
	if p.Seq > 0 && !written.Before(since) { // an untrimmed log starts with the record 0, which has no changes
		return fault.TokenLost.Errorf("the log reaches back only to just after %s: start later, or read the data afresh, "+
			"and keep the log for longer with taograph limits set --log-retention", written.UTC().Format(time.RFC3339Nano))
	}
	l.at, l.load = p, nil
	return nil
}

func (w *watcher[T]) startAfter(ctx context.Context, after kcv.Token) error {
	unplaced := slices.Clone(w.logs)
	since := time.Now()
	for p := range after.Positions() {
		l := w.logs[max(0, slices.IndexFunc(w.logs, func(l *tail[T]) bool { return l.at.Log == p.Log }))]
		if err := l.db.Verify(ctx, p); err != nil {
			return err
		}
		written, err := l.db.Time(ctx, p)
		if err != nil {
			return err
		}
		l.at = p
		l.load = resumeLoad(after, p, written)
		unplaced = slices.DeleteFunc(unplaced, func(u *tail[T]) bool { return u == l })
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

func (w *watcher[T]) follow(ctx context.Context, yield func(Commit[T]) bool) error {
	for _, l := range w.logs {
		l.feed.join(l)
	}
	var last time.Time // of the last yield
	stopped := false
	give := func(c Commit[T]) bool {
		last = time.Now()
		stopped = !yield(c)
		return !stopped
	}
	for {
		if time.Since(last) >= markInterval && !give(Commit[T]{Token: w.token(), Time: time.Now().UTC().Truncate(time.Microsecond)}) {
			return nil
		}
		if err := ctx.Err(); err != nil { // which a record from the feed does not look at
			return err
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

// advance yields the next commit of a log, if there is one.
func (w *watcher[T]) advance(ctx context.Context, l *tail[T], yield func(Commit[T]) bool) error {
	if l.load != nil {
		return w.replayLoad(ctx, l, yield)
	}
	r, err := l.feed.next(ctx, l)
	if errors.Is(err, fault.Overloaded) { // the log keeps the commit, so the watch need not end
		return nil
	} else if r == nil {
		return err
	}
	defer l.feed.release(l, r)
	if r.databases > len(w.logs) {
		if err := w.extend(ctx, oldest); err != nil {
			return err
		}
	}
	changes, err := w.selected(ctx, l, r, r.schema.Last())
	if errors.Is(err, fault.Overloaded) {
		return nil
	} else if err != nil {
		return err
	}
	l.at, l.schema = r.at, r.schema
	l.served++
	if r.load != nil && !r.time.Before(w.since) {
		l.load = new(*r.load)
	}
	if len(changes) > 0 {
		yield(Commit[T]{w.token(), r.time, changes})
	}
	return nil
}

// selected returns the changes of r that the watcher is to yield, given the schema that named them.
func (w *watcher[T]) selected(ctx context.Context, l *tail[T], r *record[T], set *types.Set) ([]T, error) {
	w.filter.use(set)
	if r.time.Before(w.since) || !w.filter.wantsAny(r.changes) {
		return nil, nil
	}
	shown, err := l.feed.prepare(ctx, r, w.started)
	if err != nil {
		return nil, err
	}
	return pick(w.filter, r.changes, shown), nil
}

// databasesOf returns how many databases the schema in a record names, or 0 if it brings none.
func databasesOf(r kcv.Record) int {
	for _, c := range r.Changes {
		if c.Row != types.Row {
			continue
		}
		if set, err := types.Decode(c.Header.Data); err == nil {
			return 1 + slices.Max(append(set.Further, 0))
		}
	}
	return 0
}

func changesOf(ctx context.Context, names *types.LogSchema, r kcv.Record) ([]Change, error) {
	events, err := event.Decode(r)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e event.Event) bool { return e.Kind.ForOutbox() || e.Kind == event.Loaded })
	changes := make([]Change, 0, len(events))
	err = names.Use(ctx, r, func(set *types.Set) error {
		changes = changes[:0]
		for _, e := range events {
			c := Change{Event: e}
			switch t := set.Edge(e.Type); {
			case e.Type == 0 || e.Kind.OfSchema():
			case t != nil:
				c.TypeName, c.reserved = t.Name, set.ReservedEdge(t)
			case !set.Gone(e.Type):
				label, err := set.LabelOf(layout.Vertex{Label: e.Type})
				if err != nil {
					return err
				}
				c.TypeName, c.reserved = label.Name, types.ReservedLabel(label.Name)
			case e.Kind != event.VertexHidden && e.Kind != event.VertexUnhidden: // which outlast the id's object
				continue
			}
			changes = append(changes, c)
		}
		return nil
	})
	return changes, err
}
