// Package system starts each system under test and speaks to it.
package system

import (
	"context"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
)

// System is a running server, or a server and its database, with a client.
type System interface {
	// Load stores these vertices and these new edges.
	Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error
	// Do runs one request, and decodes each reply into an answer that starts out empty. It
	// is safe for concurrent use.
	Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error
	// Audit checks that what is stored agrees with itself, and comes to so many edges.
	Audit(ctx context.Context, edges int64) error
	// WaitIdle returns once the background work that writes left behind is done.
	WaitIdle(ctx context.Context) error
	Counters(ctx context.Context) (Counters, error)
	Processes() proc.Group
	// Close stops the processes and removes their files.
	Close() error
}

// Store is a System that keeps its data in MySQL.
type Store interface {
	System
	// Bulk gets ready to store these new edges in the fastest way that the system has, and returns what does so.
	Bulk(edges []gen.Edge) (load func(context.Context) error, err error)
	Disk(ctx context.Context) (Disk, error)
}

// Profiled is a System whose server is taograph.
type Profiled interface {
	Profile(ctx context.Context, duration time.Duration) ([]byte, error)
}

// Settings are what a run may change in a system. Sizes are in bytes, and zero takes the default.
type Settings struct {
	Pool         int64 // MySQL's buffer pool
	Cache        int64 // taograph's, in whole KiB, or NoCache
	LogRetention time.Duration
}

// The sizes of taograph's cache that need no flag.
const (
	DefaultCache = 256 << 20
	NoCache      = -1
)

// Counters are running totals, each zero in a system that has no such thing.
type Counters struct {
	Statements   int64 // SQL statements run
	Binlog       int64 // bytes of MySQL's binary log
	Hits, Misses int64 // of the cache
}

// Plus adds two sets of counts.
func (c Counters) Plus(d Counters) Counters {
	return Counters{c.Statements + d.Statements, c.Binlog + d.Binlog, c.Hits + d.Hits, c.Misses + d.Misses}
}

// Less returns how far the counters have risen since before.
func (c Counters) Less(before Counters) Counters {
	return Counters{c.Statements - before.Statements, c.Binlog - before.Binlog, c.Hits - before.Hits, c.Misses - before.Misses}
}

// loadBatch is how many vertices or edges are loaded at once.
const loadBatch = 1000
