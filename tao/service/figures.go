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
	f.Reads, f.Writes, f.Refused = f.Reads+other.Reads, f.Writes+other.Writes, f.Refused+other.Refused
	f.Hits, f.Misses, f.CacheBytes = f.Hits+other.Hits, f.Misses+other.Misses, f.CacheBytes+other.CacheBytes
	f.LogLag, f.Commits, f.Rows = max(f.LogLag, other.LogLag), f.Commits+other.Commits, f.Rows+other.Rows
	f.Verified, f.Wrong = f.Verified+other.Verified, f.Wrong+other.Wrong
	f.ReplicaReads, f.HistoryLost = f.ReplicaReads+other.ReplicaReads, f.HistoryLost+other.HistoryLost
	d, o := &f.Database, other.Database
	d.Queries, d.Retries, d.Running, d.Waiting = d.Queries+o.Queries, d.Retries+o.Retries, d.Running+o.Running, d.Waiting+o.Waiting
}

// Figures describes each tenant that has been used.
func (s *service) Figures() (all []Figures) {
	for _, e := range s.engines.All() {
		all = append(all, e.figures())
	}
	return all
}

func (e *engine) figures() Figures {
	u, c := e.meter.Usage(), e.cache.Stats()
	f := Figures{
		Tenant: e.name, Reads: uint64(u.Reads), Writes: uint64(u.Writes), Refused: uint64(u.Refused),
		Hits: c.Hits, Misses: c.Misses + e.uncached.Load(), CacheBytes: c.Bytes, LogLag: e.lag(),
		Commits: e.commits.Load(), Rows: e.rowsWritten.Load(), Verified: e.verified.Load(), Wrong: e.wrong.Load(),
		ReplicaReads: e.replicaReads.Load(), Database: e.databases.Load(),
	}
	for _, p := range e.parts() {
		f.HistoryLost += p.tailer.Losses()
	}
	return f
}
