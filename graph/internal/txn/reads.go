package txn

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

const (
	// maxCached bounds the bytes that a transaction keeps of what it has read.
	maxCached = 16 << 20
	// About what a row and a column take in memory, beside their text.
	rowBytes, columnBytes = 160, 64
)

// readSet is what a transaction has read from the database. It answers the same question again without a read.
type readSet struct {
	rows map[kcv.Row]*storedRow
	// newIDs has those that the transaction has made up. The commit checks that their rows are absent, like any others.
	newIDs        map[string]bool
	bytes, cached int
}

type storedRow struct {
	version uint64
	// used is set if the commit depends on the version.
	used bool
	// known is set if data is the header's. Only then are there slices.
	known  bool
	data   string
	slices map[kcv.Slice][]kcv.Entry
}

func headerOnly(s kcv.Slice) bool { return s.Start == "" && s.Single() }

func everyRow(kcv.Row) bool { return true }

func noRow(kcv.Row) bool { return false }

func (s *readSet) size() int { return s.bytes + s.cached }

func (s *readSet) addNew(id string) {
	if s.newIDs == nil {
		s.newIDs = map[string]bool{}
	}
	s.newIDs[id] = true
	s.bytes += columnBytes + len(id)
}

func (s *readSet) add(row kcv.Row) *storedRow {
	if s.rows == nil {
		s.rows = map[kcv.Row]*storedRow{}
	}
	r := new(storedRow)
	s.rows[row] = r
	s.bytes += rowBytes + len(row.Key)
	return r
}

// find returns nil for a row of which nothing is known.
func (s *readSet) find(row kcv.Row) *storedRow {
	r := s.rows[row]
	if r == nil && len(s.newIDs) > 0 && row.Store == layout.EdgeStore {
		if id, _, _ := layout.SplitKey(row.Key); s.newIDs[id] {
			r = s.add(row)
			r.known = true
		}
	}
	return r
}

func (r *storedRow) answer(slice kcv.Slice) (_ kcv.Result, known bool) {
	entries, known := r.slices[slice]
	known = known || r.known && (r.version == 0 || headerOnly(slice))
	return kcv.Result{Header: kcv.Header{Version: r.version, Data: r.data}, Entries: entries}, known
}

// read answers queries as they are stored. The commit will depend on the rows that uses picks. The caller must not change the entries.
func (s *readSet) read(ctx context.Context, from layout.Reader, uses func(kcv.Row) bool, queries []kcv.Query) ([]kcv.Result, error) {
	results := make([]kcv.Result, len(queries))
	var missing []kcv.Query
	var places []int
	for i, q := range queries {
		known := false
		if r := s.find(q.Row); r != nil {
			results[i], known = r.answer(q.Slice)
			r.used = r.used || known && uses(q.Row)
		}
		if !known {
			missing, places = append(missing, q), append(places, i)
		}
	}
	if len(missing) == 0 {
		return results, nil
	}
	found, err := from.Read(ctx, missing...)
	if err != nil {
		return nil, err
	}
	for i, q := range missing {
		r := s.rows[q.Row]
		if r == nil {
			r = s.add(q.Row)
		}
		if r.version != found[i].Header.Version {
			if r.used {
				return nil, &StaleError{q.Row}
			}
			*r = storedRow{version: found[i].Header.Version}
		}
		r.used = r.used || uses(q.Row)
		s.keep(r, q.Slice, found[i])
		results[places[i]] = found[i]
	}
	return results, nil
}

// keep adds an answer to the cache, which starts afresh when it is full.
func (s *readSet) keep(r *storedRow, slice kcv.Slice, result kcv.Result) {
	if s.cached > max(maxCached, s.bytes) {
		for _, other := range s.rows {
			other.known, other.data, other.slices = other.version == 0, "", nil
		}
		s.cached = 0
	}
	if !r.known {
		r.known, r.data = true, result.Header.Data
		s.cached += len(r.data)
	}
	if headerOnly(slice) || r.version == 0 {
		return
	}
	if r.slices == nil {
		r.slices = map[kcv.Slice][]kcv.Entry{}
	}
	r.slices[slice] = result.Entries
	s.cached += rowBytes + len(slice.Start) + len(slice.End)
	for _, e := range result.Entries {
		s.cached += columnBytes + len(e.Column) + len(e.Value)
	}
}

// Prefetch reads some rows' headers together, so that later reads need no trip of their own. The commit depends on none of them.
func (tx *Txn) Prefetch(ctx context.Context, rows []kcv.Row) ([]kcv.Result, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.start(ctx); err != nil {
		return nil, err
	}
	queries := make([]kcv.Query, len(rows))
	for i, row := range rows {
		queries[i] = layout.HeaderOf(row)
	}
	results, err := tx.reads.read(ctx, tx.parts.Rows(tx.schema), noRow, queries)
	if err != nil {
		return nil, err
	}
	return results, tx.takeMemory(ctx)
}
