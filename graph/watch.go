package graph

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/watch"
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
	//	type_drop      Type was dropped, with all that it had
	//	type_rename    Type is now called NewName
	Kind string `json:"kind"`
	// Edge is given once, in its type's own direction, and from the smaller id if that is symmetric.
	Edge   *Edge   `json:"assoc,omitzero"`
	Vertex *Vertex `json:"object,omitzero"`
	// Cause is empty for a change that a caller made directly. Otherwise it is "hide", "unhide", "delete" or "purge",
	// if that was done to another id or to an end of the edge, "expired" for a ttl, or "capped" for keep_newest.
	Cause   string `json:"cause,omitzero"`
	Type    string `json:"type,omitzero"`
	NewName string `json:"new_name,omitzero"`
}

// WatchSelection says where a watch starts, and what it gives. The zero WatchSelection starts from now.
type WatchSelection struct {
	// After starts it after the commits that a token covers.
	After kcv.Token
	// Since starts it at the first commit from that time on, unless After is later. A time that the log no longer
	// reaches back to is kcv.ErrHistoryLost.
	Since time.Time
	// Types keeps the changes of these vertex types, edge types and inverses. Without any, it keeps all but those
	// of the catalogue and of the importer of tables.
	Types []string
}

var changeKinds = [...]string{
	event.EdgePut:        "assoc_put",
	event.EdgeDeleted:    "assoc_delete",
	event.VertexPut:      "object_put",
	event.VertexDeleted:  "object_delete",
	event.VertexHidden:   "object_hide",
	event.VertexUnhidden: "object_unhide",
	event.VertexPurged:   "object_purge",
	event.Restored:       "restore",
	event.TypeDropped:    "type_drop",
	event.TypeRenamed:    "type_rename",
}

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
	return g.WatchSelected(ctx, WatchSelection{After: after})
}

// WatchSelected is [Graph.Watch] for a selection. It passes over the commits that have none of its changes.
func (g *Graph) WatchSelected(ctx context.Context, s WatchSelection) iter.Seq2[Commit, error] {
	return CloneCommits(g.WatchShared(ctx, s))
}

// WatchShared is WatchSelected for a caller that changes nothing in a commit. All such callers share the Changes.
func (g *Graph) WatchShared(ctx context.Context, s WatchSelection) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		err := g.watchers.Run(ctx, watch.Selection(s), func(c watch.Commit[Change]) bool { return yield(Commit(c), nil) })
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

// CloneCommits yields commits that the caller may change. Their text, which is most of them, is still shared.
func CloneCommits(shared iter.Seq2[Commit, error]) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		for c, err := range shared {
			c.Changes = slices.Clone(c.Changes)
			for i, change := range c.Changes {
				if change.Edge != nil {
					c.Changes[i].Edge = new(*change.Edge)
				}
				if change.Vertex != nil {
					c.Changes[i].Vertex = new(*change.Vertex)
				}
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

func changesOf(events []watch.Change) []Change {
	changes := slices.Grow([]Change(nil), len(events))
	for _, e := range events {
		change := Change{Kind: changeKinds[e.Kind], Cause: e.Cause.String()}
		switch e.Kind {
		case event.EdgePut, event.EdgeDeleted:
			change.Edge = new(edgeOf(e.ID, e.TypeName, e.Edge))
		case event.VertexPut, event.VertexDeleted:
			change.Vertex = &Vertex{ID: e.ID, Type: e.TypeName, Props: plainProps(e.Edge.Props), Version: e.Edge.Version}
		case event.VertexHidden, event.VertexUnhidden, event.VertexPurged:
			change.Vertex = &Vertex{ID: e.ID}
		case event.TypeDropped, event.TypeRenamed:
			change.Type, change.NewName = e.Names()
		}
		changes = append(changes, change)
	}
	return changes
}
