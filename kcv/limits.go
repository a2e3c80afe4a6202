package kcv

import "time"

// MinQueries is the lowest cap on queries: two connections each for reads, for
// writes and for the log.
const MinQueries = 6

// Limits protect a database from its callers. Zero fields take the back end's defaults.
type Limits struct {
	// Queries is the most that run at once, each on a connection of its own. A
	// number below MinQueries counts as that.
	Queries int
	// Queue is the most calls of one namespace that wait for a connection. More
	// fail at once with ErrOverloaded.
	Queue int
	// Wait is how long a call waits for a connection before it fails likewise.
	Wait time.Duration
}

// Load is what one namespace asks of its database.
type Load struct {
	// Queries counts the attempts sent since the namespace was first opened, and
	// Retries those of them that followed a failed one.
	Queries, Retries uint64
	// Running and Waiting are the calls that hold a connection now, and that wait for one.
	Running, Waiting int
}

// Pooled is a Backend that has connections. Its settings can change with calls under way.
type Pooled interface {
	SetLimits(Limits)
	// Limits returns those in force, with the defaults filled in.
	Limits() Limits
	// SetShare sets the most connections that a namespace's reads, snapshots
	// included, hold at once: 0 for the default share, and otherwise at least 2.
	// The namespace need not be open.
	SetShare(namespace string, connections int)
	Load(namespace string) Load
}
