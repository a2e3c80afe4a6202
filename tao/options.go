package tao

import (
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"
)

// NoCache is the Options.CacheBytes that sends every read to the database.
const NoCache = -1

// NoTrim is the Options.LogRetention of a program that leaves the log for others to trim.
const NoTrim time.Duration = -1

// Options tune the cache, the memory and the log of an embedded store. Values of zero or less take the
// defaults, but for NoCache and NoTrim.
type Options struct {
	// CacheBytes is the cache's memory, for all tenants together: 256 MiB.
	CacheBytes int64
	// MemoryBytes is the memory for all that is in flight, beside the cache: 1 GiB, and at least 16 MiB. A call that
	// finds none for 2 seconds is ErrOverloaded, and one that would need over seven eighths of it is ErrTooLarge.
	MemoryBytes int64
	// ListEdges is how many of a list's newest associations are cached: 1,000.
	ListEdges int
	// PollInterval is how often the log is read for other processes' writes: 50 ms. While many
	// tenants have readers, it grows so that they make 500 such queries a second together.
	PollInterval time.Duration
	// LogRetention is the least time for which the log keeps a record. The retention is stored, holds for
	// every process, and is 24 hours at first. This raises it, and lowers it only in a folder or in a store
	// that this process sets up: otherwise use [Operator.LimitsSet].
	LogRetention time.Duration
	// MaxStaleness is how long cached reads, and a server's keys, go on without word from the database,
	// after which calls are ErrUnavailable: 2 minutes.
	MaxStaleness time.Duration
	// Replicas has the mysql:// URLs of replicas of any of the store's databases. They take the
	// cache's misses on the rows that they have caught up on.
	Replicas []string
	// NoUpgrade refuses a MySQL store of an older format. Without it, opening one upgrades it, which shuts out every
	// process of an older release. A folder is upgraded either way.
	NoUpgrade bool
	// Logger hears of trouble in the background: slog.Default().
	Logger *slog.Logger
	// Clock gives the times of associations, and says what has expired: the real one. A test may give a fake.
	Clock clockwork.Clock
}
