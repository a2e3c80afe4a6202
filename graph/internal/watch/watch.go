package watch

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Commit is the changes that one commit made, in order, or a mark without any.
type Commit struct {
	// Token resumes a watch after this commit, and makes a read show it.
	Token   kcv.Token `json:"token"`
	Time    time.Time `json:"time"`
	Changes []Change  `json:"changes"`
}

// Change is one change of the graph. A write that changed nothing has none.
type Change struct {
	// Kind is one of:
	//
	//	assoc_put      Edge was added or changed, or came back with an id that was unhidden
	//	assoc_delete   Edge, given as it was, is gone: deleted, or taken along by an id
	//	object_put     Vertex was added or changed
	//	object_delete  Vertex, of which only ID and Type are given, was deleted
	//	object_hide, object_unhide, object_purge   happened to Vertex.ID
	//	restore        the whole graph was replaced from a backup
	Kind string `json:"kind"`
	// Edge is given once, in its type's own direction, and from the smaller id if that is symmetric.
	Edge   *Edge   `json:"assoc,omitzero"`
	Vertex *Vertex `json:"object,omitzero"`
}

var changeKinds = [...]string{
	layout.EdgePut: "assoc_put", layout.EdgeDeleted: "assoc_delete", layout.VertexPut: "object_put", layout.VertexDeleted: "object_delete",
	layout.VertexHidden: "object_hide", layout.VertexUnhidden: "object_unhide", layout.VertexPurged: "object_purge", layout.Restored: "restore",
}

const (
	watchPoll = 100 * time.Millisecond
	markPause = 2 * time.Second
)

// Watch yields every commit after a token, or from now on for the zero token, in order and until ctx
// ends. It starts with a mark, and yields another every two seconds in which nothing changed. A token
// that is older than the log's retention, or from lost history, is kcv.ErrHistoryLost. It stops after
// yielding an error.
//
// The changes of an id that has been purged since, and of its edges, come without their properties.
//
// Commits in different databases come in no set order. In a database of which the token says nothing,
// the watch starts at the token's time.
func (g *Graph) Watch(ctx context.Context, after kcv.Token) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		err := g.watch(ctx, after, func(c Commit) bool { return yield(c, nil) })
		if errors.Is(err, kcv.ErrTrimmed) {
			err = fault.TokenLost.Errorf("the log no longer reaches back to the watch's token: read the data afresh, and keep the log for longer with taograph limits set --log-retention")
		}
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

// watcher follows the log of each database.
type watcher struct {
	g      *Graph
	logs   []*watched // by number
	wake   chan struct{}
	listen []func() // each stops a Notify
}

type watched struct {
	db     *kcv.DB
	at     kcv.Position
	schema types.Historian
}

func (w *watcher) token() (t kcv.Token) {
	for _, l := range w.logs {
		t = t.Merge(l.at.Token())
	}
	return t
}

// extend adds the databases that it does not follow yet, each from where start says.
func (w *watcher) extend(ctx context.Context, start func(*kcv.DB) (kcv.Position, error)) error {
	parts, err := w.g.allParts(ctx)
	for i := len(w.logs); i < len(parts) && err == nil; i++ {
		l := &watched{db: parts[i].db, schema: types.Historian{DB: parts[i].db}}
		w.logs, w.listen = append(w.logs, l), append(w.listen, l.db.Notify(func(kcv.Record) {
			select {
			case w.wake <- struct{}{}:
			default:
			}
		}))
		l.at, err = start(l.db)
	}
	return err
}

func (w *watcher) start(ctx context.Context, after kcv.Token) error {
	if err := w.extend(ctx, func(db *kcv.DB) (kcv.Position, error) { return db.Head(ctx) }); err != nil || after.IsZero() {
		return err
	}
	unplaced, since := slices.Clone(w.logs), time.Now()
	for p := range after.Positions() {
		l := w.logs[max(0, slices.IndexFunc(w.logs, func(l *watched) bool { return l.at.Log == p.Log }))]
		if err := l.db.Verify(ctx, p); err != nil {
			return err
		}
		written, err := l.db.Time(ctx, p)
		if err != nil {
			return err
		}
		if l.at, unplaced = p, slices.DeleteFunc(unplaced, func(u *watched) bool { return u == l }); written.Before(since) {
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

func (g *Graph) watch(ctx context.Context, after kcv.Token, yield func(Commit) bool) error {
	w := &watcher{g: g, wake: make(chan struct{}, 1)}
	defer func() {
		for _, stop := range w.listen {
			stop()
		}
	}()
	err := w.start(ctx, after)
	for spoke := (time.Time{}); err == nil; {
		if time.Since(spoke) >= markPause {
			if spoke = time.Now(); !yield(Commit{Token: w.token(), Time: spoke.UTC().Truncate(time.Microsecond)}) {
				return nil
			}
		}
		idle, stopped := true, false
		for i := 0; i < len(w.logs) && err == nil && !stopped; i++ {
			before := w.logs[i].at
			err = w.advance(ctx, w.logs[i], func(c Commit) bool {
				spoke, stopped = time.Now(), !yield(c)
				return !stopped
			})
			idle = idle && w.logs[i].at == before
		}
		if stopped {
			return nil
		}
		if idle && err == nil {
			select {
			case <-w.wake:
			case <-time.After(watchPoll):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return err
}

// advance yields the commits in one page of a log.
func (w *watcher) advance(ctx context.Context, l *watched, yield func(Commit) bool) error {
	records, failed := l.db.Log(ctx, l.at, 64)
	page := redactor{rows: w.g.db, records: records}
	for i := 0; i < len(records) && failed == nil; i++ {
		var c Commit
		if c, failed = commitOf(ctx, &l.schema, records[i]); failed == nil {
			page.commits = append(page.commits, c)
		}
	}
	for i, c := range page.commits {
		if w.outgrown(records[i]) {
			if err := w.extend(ctx, func(db *kcv.DB) (kcv.Position, error) { return db.Before(ctx, time.Time{}) }); err != nil {
				return err
			}
		}
		if err := page.prepare(ctx, i); err != nil {
			return err
		}
		l.at = records[i].Position
		c.Token = w.token()
		if len(c.Changes) > 0 && !yield(c) {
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

func commitOf(ctx context.Context, schema *types.Historian, r kcv.Record) (Commit, error) {
	c := Commit{Time: r.Time.UTC()}
	events, ok := layout.DecodeEvents(r.Note)
	if !ok {
		return c, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", r.Position.Seq)
	}
	events = slices.DeleteFunc(events, func(e layout.Event) bool { return e.Kind >= layout.ParkedPut })
	err := schema.Use(ctx, r, func(set *types.Set) error {
		c.Changes = make([]Change, len(events))
		for i, e := range events {
			change := &c.Changes[i]
			switch t := set.Edge(e.Type); {
			case e.Kind == layout.Restored:
			case e.Kind > layout.VertexDeleted:
				change.Vertex = &Vertex{ID: e.ID}
			case t != nil:
				change.Edge = new(edgeOf(e.ID, t.Name, e.Edge))
			default:
				v, err := vertexOf(set, e.ID, layout.Vertex{Label: e.Type, Props: e.Edge.Props}, e.Edge.Version)
				if change.Vertex = &v; err != nil {
					return err
				}
			}
			change.Kind = changeKinds[e.Kind]
		}
		return nil
	})
	return c, err
}
