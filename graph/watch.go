package graph

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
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
func (g *Graph) Watch(ctx context.Context, after kcv.Token) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		err := g.watch(ctx, after, func(c Commit) bool { return yield(c, nil) })
		if errors.Is(err, kcv.ErrTrimmed) {
			err = fault.TokenLost.Errorf("the log no longer reaches back to the watch's token: read the data afresh, and keep the log for longer with --log-retention")
		}
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

func (g *Graph) watch(ctx context.Context, after kcv.Token, yield func(Commit) bool) error {
	wake := make(chan struct{}, 1)
	defer g.db.Notify(func(kcv.Record) {
		select {
		case wake <- struct{}{}:
		default:
		}
	})()
	at, err := g.db.Head(ctx)
	for at = range after.Positions() {
		if err == nil {
			err = g.db.Verify(ctx, at)
		}
	}
	var spoke time.Time
	schema := types.Historian{DB: g.db}
	for err == nil {
		if time.Since(spoke) >= markPause {
			if spoke = time.Now(); !yield(Commit{Token: at.Token(), Time: spoke.UTC().Truncate(time.Microsecond)}) {
				return nil
			}
		}
		var records []kcv.Record
		records, err = g.db.Log(ctx, at, 64)
		for _, r := range records {
			c, err := commitOf(ctx, &schema, r)
			if at = r.Position; err != nil {
				return err
			}
			if len(c.Changes) > 0 {
				if spoke = time.Now(); !yield(c) {
					return nil
				}
			}
		}
		if len(records) == 0 && err == nil {
			select {
			case <-wake:
			case <-time.After(watchPoll):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return err
}

func commitOf(ctx context.Context, schema *types.Historian, r kcv.Record) (Commit, error) {
	c := Commit{Token: r.Position.Token(), Time: r.Time.UTC()}
	events, ok := layout.DecodeEvents(r.Note)
	if !ok {
		return c, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", r.Position.Seq)
	}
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
