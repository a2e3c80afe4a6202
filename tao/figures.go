package tao

import (
	"time"

	"github.com/taograph/taograph/kcv"
)

// Figures describe a tenant's work in this process, since it was opened there. They are for monitoring,
// and take no query to get.
type Figures struct {
	Tenant string
	// Reads and Writes are counted as the tenant's quotas count them.
	Reads, Writes uint64
	// Refused counts the calls that those refused.
	Refused uint64
	// Hits and Misses count the reads, other than strong ones, that were answered without
	// and with the database.
	Hits, Misses uint64
	CacheBytes   uint64
	// MemoryBytes is what its calls under way hold of Options.MemoryBytes.
	MemoryBytes uint64
	// LogLag is how old the cache's news of other processes' writes is. It is zero for a tenant that
	// nobody reads, whose next reader first catches up.
	LogLag time.Duration
	// Commits counts the groups of writes that were committed, and Rows the rows that those changed.
	Commits, Rows uint64
	// Verified counts the cached entries that were compared with the database, and Wrong those that differed.
	Verified, Wrong uint64
	// ReplicaReads counts the rows that were read from Options.Replicas.
	ReplicaReads uint64
	// HistoryLost counts the times that a database turned out to have lost commits.
	HistoryLost uint64
	Database    kcv.Load
}

// Add adds other's figures to f's, and keeps the longer lag.
func (f *Figures) Add(other Figures) {
	f.Reads += other.Reads
	f.Writes += other.Writes
	f.Refused += other.Refused
	f.Hits += other.Hits
	f.Misses += other.Misses
	f.CacheBytes += other.CacheBytes
	f.MemoryBytes += other.MemoryBytes
	f.Commits += other.Commits
	f.Rows += other.Rows
	f.Verified += other.Verified
	f.Wrong += other.Wrong
	f.ReplicaReads += other.ReplicaReads
	f.HistoryLost += other.HistoryLost
	f.Database.Queries += other.Database.Queries
	f.Database.Retries += other.Database.Retries
	f.Database.Running += other.Database.Running
	f.Database.Waiting += other.Database.Waiting
	f.LogLag = max(f.LogLag, other.LogLag)
}
