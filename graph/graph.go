// Package graph is a property graph in one kcv namespace, or several: a schema, vertices, and
// edges that are stored from both ends with their counts. taograph.DB.Graph gives a tenant's, and
// [Open] one that stands alone.
//
// Every write is a list of [Op] values, and goes through one committer that commits the waiting
// writes of all callers together. [Graph.Write] writes without reading; [Graph.Update] runs a
// serializable transaction. The package tao reads the same data through a cache.
package graph

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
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
}

func edgeOf(from, edgeType string, e layout.Edge) Edge {
	to, key := layout.SplitPeer(e.Peer)
	return Edge{from, edgeType, to, key, time.UnixMicro(e.Time).UTC(), Props(e.Props), time.UnixMicro(e.Updated).UTC(), e.Version}
}

// Graph is the graph of one tenant. It is safe for concurrent use, and any number
// of processes may have the same graph open.
type Graph struct {
	*part     // the first database
	databases Databases
	further   *lazy.Map[*part] // by number
	couriers  sync.Map         // by route
	runner    runner
	log       *slog.Logger
	// tombstonesNoted is the epoch in which tombstonesRow was last seen to be set. A restore may clear it.
	tombstonesNoted atomic.Uint64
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
		return nil, fault.Invalid.Errorf("the graph has several databases, and was opened on the first alone: get it from taograph.DB.Graph")
	}
	return s.db, nil
}

// Open opens the graph in db, creates its stores if they are missing, and resumes its jobs. Trouble in
// the background goes to slog.Default().
func Open(ctx context.Context, db *kcv.DB) (*Graph, error) {
	return OpenAcross(ctx, single{db}, loglimit.Wrap(nil))
}

// OpenAcross is Open for a graph that may have several databases. It opens each when it is first needed.
func OpenAcross(ctx context.Context, databases Databases, log *slog.Logger) (_ *Graph, err error) {
	g := &Graph{databases: databases, log: log}
	if g.part, err = g.openPart(ctx, 0); err != nil {
		return nil, err
	}
	g.further = lazy.NewMap(func(ctx context.Context, number string) (*part, error) {
		n, _ := strconv.Atoi(number) // which partAt wrote
		return g.openPart(ctx, n)
	})
	g.runner.start(g)
	return g, nil
}

// Close waits for the writes under way, and refuses later ones. Unfinished jobs go on when the
// graph is next open.
func (g *Graph) Close() {
	g.runner.stop()
	g.committer.stop()
	for _, p := range g.further.Close() {
		p.committer.stop()
	}
}
