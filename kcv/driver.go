package kcv

import (
	"context"
	"iter"
	"time"
)

// Backend is a database that holds namespaces. The types in this file are the
// contract for those who write one; programs use [DB]. Every method must be safe
// for concurrent use, and the suite in kcv/kcvtest must pass.
//
// These interfaces never gain a method. What a later release can use of a back end
// comes as a further interface, which that may implement or not, as [Pooled] does.
type Backend interface {
	// Open opens a namespace, creating it and its log if they are missing, unless
	// o.Log is set. A new log holds one empty record, number 0. Options are already validated.
	Open(ctx context.Context, namespace string, o Options) (Driver, error)
	// Drop removes a namespace's stores and log for good. A missing one is no error,
	// and a Drop that was cut off can be run again. Later calls on the namespace's
	// drivers fail with ErrNotFound.
	Drop(ctx context.Context, namespace string) error
	// Close releases the database. Later calls on its drivers fail with ErrUnavailable.
	Close() error
}

// RawReader reads columns as they are stored, headers among them.
type RawReader interface {
	// Slices answers each query, all from one snapshot.
	Slices(ctx context.Context, queries []Query) ([][]Entry, error)
	// Scan yields the columns of the rows with keys in [start, end), in key and then
	// column order, in bounded memory. An empty end means no bound. It leaves
	// Cell.Version zero, and stops after yielding an error.
	Scan(ctx context.Context, store, start, end string) iter.Seq2[Cell, error]
}

// RawSnapshot is a RawReader of one moment. It need not be safe for concurrent use.
type RawSnapshot interface {
	RawReader
	// Head returns the position of the last commit that the snapshot sees.
	Head(ctx context.Context) (Position, error)
	Close() error
}

// Driver is one namespace of a Backend. Arguments are already validated.
type Driver interface {
	RawReader
	// SlicesAt is Slices, with the position of the last commit that it saw. A back end
	// that has no replicas, and cannot lose a commit, may leave that zero.
	SlicesAt(ctx context.Context, queries []Query) ([][]Entry, Position, error)
	// OpenStore creates the store if it is missing.
	OpenStore(ctx context.Context, name string) error
	// Stores returns, in any order, the name of every store that has a row. It may
	// add empty ones, and tx_log.
	Stores(ctx context.Context) ([]string, error)
	// Size returns about how many bytes the stores take, without the log.
	Size(ctx context.Context) (int64, error)
	// Snapshot is told whether it is for [DB.BriefSnapshot].
	Snapshot(ctx context.Context, brief bool) (RawSnapshot, error)

	// Write locks rows, which are sorted and distinct, calls compute, and applies
	// its plan durably and atomically with one new log record. It retries what is
	// transient, so compute may run again. An error from compute, or a plan without
	// rows, is returned only if all that compute saw was true at one moment.
	Write(ctx context.Context, rows []Row, compute Compute) (Receipt, error)

	// Head returns the position of the last record.
	Head(ctx context.Context) (Position, error)
	// Locate returns the first record whose number is seq or more, without its body.
	Locate(ctx context.Context, seq uint64) (r RawRecord, found bool, err error)
	// Records returns up to limit records from number seq on. It may return fewer
	// to bound memory, but not none if there are any.
	Records(ctx context.Context, seq uint64, limit int) ([]RawRecord, error)
	// Trim removes the records whose numbers are below seq, oldest first.
	Trim(ctx context.Context, seq uint64) error
}

// History is a Driver that can judge a position whose record it has trimmed. Without it, every such
// position is taken to have been in the log.
type History interface {
	// Lost reports whether p is known never to have been in the log.
	Lost(ctx context.Context, p Position) (bool, error)
}

// Monitored is a Backend that can refuse writes while it answers reads.
type Monitored interface {
	// Writable returns why writes fail now, as on a full disk, or nil. It writes nothing.
	Writable(ctx context.Context) error
}

// Compute decides a write. headers holds the stored header of each locked row,
// empty where there is none; slices reads the locked rows.
type Compute func(headers []string, slices func(context.Context, []Query) ([][]Entry, error)) (Plan, error)

// Plan is what a Driver writes.
type Plan struct {
	Rows   []RowPlan // in the order of the locked rows
	Record string    // the body of the log record
	Time   time.Time
	// Epoch, unless 0, must equal the namespace's epoch at commit, or the write
	// fails with ErrEpoch. A new namespace is in epoch 1.
	Epoch     uint64
	NextEpoch bool // add one to the epoch
	// After, unless zero, must be the position of the last record at commit, or the write fails with ErrEpoch.
	After Position
	// Recheck is the Batch's. A driver whose writers take turns has no need of it.
	Recheck func(context.Context) (Position, error)
}

// RowPlan is the part of a Plan for one row. Delete and Put are sorted, and no
// column stands in them twice.
type RowPlan struct {
	Index  int    // of the row among those locked
	Header string // empty to remove it
	Delete []string
	Put    []Entry
}

// Receipt is what a Driver says of a write.
type Receipt struct {
	// Position is that of the new record or, if nothing was written, one that
	// covers all that compute saw.
	Position Position
	// Previous is the position just before the new record, where that is known.
	Previous Position
}

// RawRecord is a log record as it is stored.
type RawRecord struct {
	Seq    uint64
	Commit uint64
	Time   time.Time
	Body   string
}
