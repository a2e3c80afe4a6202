package kcv

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// Reader is what a [DB] and a [Snapshot] have in common. It never gains a method.
type Reader interface {
	Read(ctx context.Context, queries ...Query) ([]Result, error)
	Scan(ctx context.Context, store, start, end string) iter.Seq2[Cell, error]
}

// Cell is one step of a scan: a row's header, with an empty Column and the
// header's Data as its Value, or one of the row's columns.
type Cell struct {
	Key     string
	Version uint64 // of the row's header, when the scan passed it
	Entry
}

type reader struct {
	raw RawReader
	db  *DB
}

// Read answers each query with the row's header and the columns asked for, all
// from one snapshot. The queries may name any keys of any stores.
func (r reader) Read(ctx context.Context, queries ...Query) ([]Result, error) {
	if err := r.db.checkQueries(queries); err != nil || len(queries) == 0 {
		return nil, err
	}
	// A slice from the start of a row brings the header along. Others need a
	// second look, which is shared by neighbouring queries of one row.
	raw := append(make([]Query, 0, len(queries)), queries...)
	headerAt := make([]int, len(queries))
	for i, q := range queries {
		switch {
		case q.Start == "" && !q.Reverse:
			headerAt[i] = i
			if q.Limit > 0 {
				raw[i].Limit = max(q.Limit, q.Limit+1)
			}
			continue
		case i > 0 && queries[i-1].Row == q.Row:
			headerAt[i] = headerAt[i-1]
		default:
			headerAt[i] = len(raw)
			raw = append(raw, Query{q.Row, Column("")})
		}
		raw[i].Slice = q.withoutHeader()
	}
	entries, err := r.raw.Slices(ctx, raw)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(queries))
	for i, q := range queries {
		results[i].Entries = entries[i]
		if first := entries[headerAt[i]]; len(first) > 0 && first[0].Column == "" {
			if results[i].Header, err = decodeHeader(q.Row, first[0].Value); err != nil {
				return nil, err
			}
			if headerAt[i] == i {
				results[i].Entries = first[1:]
			}
		}
	}
	return results, nil
}

// ReadAt is Read, with the position of the last commit that it saw. That is zero for no
// queries, and on a back end that has no replicas and cannot lose a commit.
func (db *DB) ReadAt(ctx context.Context, queries ...Query) ([]Result, Position, error) {
	raw := &positioned{Driver: db.driver}
	results, err := reader{raw, db}.Read(ctx, queries...)
	return results, raw.at, err
}

type positioned struct {
	Driver
	at Position
}

func (p *positioned) Slices(ctx context.Context, queries []Query) (entries [][]Entry, err error) {
	entries, p.at, err = p.SlicesAt(ctx, queries)
	return entries, err
}

func (s Slice) withoutHeader() Slice {
	s.Start = max(s.Start, "\x00")
	return s
}

func (db *DB) checkQueries(queries []Query) error {
	for _, q := range queries {
		if err := db.checkRow(q.Row); err != nil {
			return err
		}
		if q.Limit < 0 {
			return fault.Invalid.Errorf("a slice's limit cannot be negative")
		}
		if err := checkBounds("column", q.Start, q.End, MaxColumn); err != nil {
			return err
		}
	}
	return nil
}

// checkBounds allows one byte more than most, to name what follows the longest.
func checkBounds(what, start, end string, most int) error {
	if n := max(len(start), len(end)); n > most+1 {
		return fault.TooLarge.Errorf("a bound of %d bytes is past the limit of %d for a %s", n, most, what)
	}
	return nil
}

// scanBytes is about the most that a back end holds of a scan.
const scanBytes = 4 << 20

// Scan yields every row with a key in [start, end), in key order: first its
// header, then its columns. An empty end means no bound. Rows whose columns were
// all deleted still have a header. A scan of a [DB] may see commits made while it
// runs; a scan of a [Snapshot] does not. It can go on past an ErrCorrupt; any
// other error is its last word.
func (r reader) Scan(ctx context.Context, store, start, end string) iter.Seq2[Cell, error] {
	return func(yield func(Cell, error) bool) {
		lease := memory.From(ctx)
		if err := cmp.Or(r.db.checkStore(store), checkBounds("key", start, end, MaxKey), lease.Reserve(ctx, scanBytes)); err != nil {
			yield(Cell{}, err)
			return
		}
		var key string
		var h Header
		for c, err := range r.raw.Scan(ctx, store, start, end) {
			lease.CountRead(len(c.Key) + len(c.Column) + len(c.Value) + memory.CellBytes)
			switch {
			case err != nil:
			case c.Column == "":
				h, err = decodeHeader(Row{store, c.Key}, c.Value)
				c.Value = h.Data
			case c.Key != key:
				h, err = Header{}, fault.Corrupt.Errorf("row %s in %s has columns but no header", fault.Quote(c.Key), store)
			}
			key = c.Key
			c.Version = h.Version
			if !yield(c, err) || (err != nil && !errors.Is(err, ErrCorrupt)) {
				return
			}
		}
	}
}

// Keys yields, in order, the keys in [start, end) whose rows have a column in s.
// An empty end means no bound. It stops after yielding an error.
func (r reader) Keys(ctx context.Context, store, start, end string, s Slice) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var last string
		for c, err := range r.Scan(ctx, store, start, end) {
			if err != nil {
				yield("", err)
				return
			}
			if c.Key != last && c.Column != "" && s.contains(c.Column) {
				last = c.Key
				if !yield(c.Key, nil) {
					return
				}
			}
		}
	}
}

// Snapshot reads a namespace as it was at one moment. It is not safe for
// concurrent use, and holds a connection until it is closed.
type Snapshot struct {
	reader
	snapshot RawSnapshot
}

// Snapshot returns a view of db as it is now. Open the stores to be read first.
// Since snapshots may stay open for long, a [Pooled] back end lets them hold only
// half of the connections for reads: do not take one while holding another.
func (db *DB) Snapshot(ctx context.Context) (*Snapshot, error) { return db.snapshot(ctx, false) }

// BriefSnapshot is a Snapshot that waits and counts as a plain read does, so long
// ones never hold it up. It is for a caller that makes a few reads of it, and no
// other call of db, and then closes it.
func (db *DB) BriefSnapshot(ctx context.Context) (*Snapshot, error) { return db.snapshot(ctx, true) }

func (db *DB) snapshot(ctx context.Context, brief bool) (*Snapshot, error) {
	s, err := db.driver.Snapshot(ctx, brief)
	if err != nil {
		return nil, err
	}
	return &Snapshot{reader{raw: s, db: db}, s}, nil
}

// Head returns the position of the last commit that s sees.
func (s *Snapshot) Head(ctx context.Context) (Position, error) { return s.snapshot.Head(ctx) }

// Close releases the snapshot. Later reads fail with ErrUnavailable.
func (s *Snapshot) Close() error { return s.snapshot.Close() }
