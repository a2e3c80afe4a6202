// Package graph is a property graph in one kcv namespace, or several: a schema, vertices, and
// edges that are stored from both ends with their counts. taograph.DB.Graph gives a tenant's, and
// [Open] one that stands alone.
//
// Every write is a list of [Op] values, and goes through one committer that commits the waiting
// writes of all callers together. [Graph.Write] writes without reading; [Graph.Update] runs a
// serializable transaction. The package tao reads the same data through a cache.
//
// This package is the model. The work is done beneath it, and a write goes down in this order:
// internal/router finds its database, internal/commit groups it with others and commits them, and
// internal/engine works out what they change. [list] alone knows how a list of edges is stored.
package graph

import (
	"context"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/graph/internal/router"
	"github.com/taograph/taograph/graph/internal/txn"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/scan"
	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/kcv"
)

// ErrNotFound is a vertex or an edge that a write needs and that does not exist.
// The other errors to match are kcv's.
var ErrNotFound error = fault.NotFound

// Vertex is a stored vertex. An edge needs none at its ends.
type Vertex struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Props Props  `json:"props"`
	// Version grows with every change, and goes on growing if the vertex is deleted
	// and added again.
	Version uint64 `json:"version"`
}

// Edge is an edge, read from its From end.
type Edge struct {
	From string `json:"from"`
	Type string `json:"type"`
	To   string `json:"to"`
	// Key tells parallel edges apart, in a type that may have them.
	Key string `json:"key,omitzero"`
	// Time orders the edge in its lists. It is in UTC, to the microsecond.
	Time  time.Time `json:"time"`
	Props Props     `json:"props"`
	// UpdateTime is when the edge was last changed.
	UpdateTime time.Time `json:"update_time"`
	// Version grows with every change, and goes on growing if the edge is deleted and
	// added again.
	Version uint64 `json:"version"`
	// Included is nil unless the edge is on a page that was asked for with an Include.
	*Included
}

// Included is what a page says about the id at an edge's To end.
type Included struct {
	// Object is nil if the id has none, or is hidden.
	Object *Vertex `json:"object,omitzero"`
	// Counts has the lengths of the id's lists, by type.
	Counts map[string]int64 `json:"counts,omitempty"`
	// Linked says, for each list that was named, whether it holds the id.
	Linked []bool `json:"linked,omitempty"`
}

func edgeOf(from, edgeType string, e list.Edge) Edge {
	to, key := list.SplitPeer(e.Peer)
	return Edge{from, edgeType, to, key, time.UnixMicro(e.Time).UTC(), plainProps(e.Props), time.UnixMicro(e.Updated).UTC(), e.Version, nil}
}

// Graph is the graph of one tenant. It is safe for concurrent use, and any number
// of processes may have the same graph open.
type Graph struct {
	parts  *partition.Set
	outbox *outbox.Outbox
	router *router.Router
	runner *jobs.Runner
	ranker *ranking.Ranker
	queues txn.Queues

	scanner  scan.Scanner
	watchers *watch.Hub[Change]
}

// Databases is a tenant's databases, which are numbered from 0. The first holds all but the edge
// types that name others.
type Databases interface {
	// Count returns how many there are. It never falls.
	Count(ctx context.Context) (int, error)
	// Open returns one of them, and the same DB each time.
	Open(ctx context.Context, number int) (*kcv.DB, error)
	// Replica reports whether they can only be read. Jobs are then left to other processes.
	Replica() bool
}

type single struct{ db *kcv.DB }

func (single) Count(context.Context) (int, error) { return 1, nil }
func (single) Replica() bool                      { return false }

func (s single) Open(_ context.Context, number int) (*kcv.DB, error) {
	if number != 0 {
		return nil, fault.Invalid.Errorf(
			"the graph has several databases, and was opened on the first alone: get it from taograph.DB.Graph")
	}
	return s.db, nil
}

// Open opens the graph in db, creates its stores if they are missing, and resumes its jobs. A graph of an older
// format is upgraded, which shuts older releases out of it. Trouble in the background goes to slog.Default().
func Open(ctx context.Context, db *kcv.DB) (*Graph, error) {
	return OpenAcross(ctx, single{db}, loglimit.Wrap(nil), nil)
}

// OpenAcross is Open for a graph that may have several databases. It opens each when it is first needed.
// The clock gives the times of edges and of expiry, and nil is the real one.
func OpenAcross(ctx context.Context, databases Databases, log *slog.Logger, c clockwork.Clock) (*Graph, error) {
	parts, err := partition.Open(ctx, databases, log, clock.OrReal(c))
	if err != nil {
		return nil, err
	}
	g := &Graph{parts: parts, outbox: outbox.New(parts), watchers: watch.NewHub(parts, changesOf)}
	g.scanner = scan.New(parts)
	g.router = router.New(parts, g.outbox)
	g.ranker = ranking.Start(parts)
	g.runner = jobs.Start(parts, g.outbox, g.router, g.ranker)
	return g, nil
}

func (g *Graph) now() int64 { return g.parts.Clock.Now().UnixMicro() }

// Close waits for the writes under way, and refuses later ones. Unfinished jobs go on when the
// graph is next open.
func (g *Graph) Close() {
	g.runner.Stop()
	g.ranker.Stop()
	g.parts.Close()
}

// TrimLog removes the records from before a time from the log of each database, but for those that
// another of them has yet to get a half of an edge from, and those that a ranking has yet to read.
func (g *Graph) TrimLog(ctx context.Context, before time.Time) error {
	return g.outbox.TrimLogs(ctx, before, g.ranker.Cursors)
}
