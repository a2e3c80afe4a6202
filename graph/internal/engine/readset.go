package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// readSet is what a group has read from the database, and what its last run asked for in vain.
type readSet struct {
	// These are read under the commit's locks.
	headers       map[kcv.Row]kcv.Header
	slices        map[kcv.Query][]kcv.Entry
	wantedHeaders []kcv.Row
	wantedSlices  []kcv.Query

	// These are read without.
	marks        map[string]Mark
	counts       map[kcv.Row]uint64 // the lengths of lists that may be in other databases
	wantedMarks  []string
	wantedCounts []kcv.Row

	// These are set only for a commit without locks.
	view        *kcv.View
	marksInView bool
	keys        map[string][]string // of the rows that each id has
	wantedKeys  []string
}

func newReadSet(rows int) readSet {
	return readSet{
		headers: make(map[kcv.Row]kcv.Header, rows),
		slices:  map[kcv.Query][]kcv.Entry{},
		marks:   map[string]Mark{},
		counts:  map[kcv.Row]uint64{},
		keys:    map[string][]string{},
	}
}

// getOrWant returns what is known of a key. The first time, that is the zero value, and the key becomes wanted.
func getOrWant[K comparable, V any](known map[K]V, wanted *[]K, key K) V {
	v, asked := known[key]
	if !asked {
		known[key] = v
		*wanted = append(*wanted, key)
	}
	return v
}

func (s *readSet) header(row kcv.Row) kcv.Header {
	if s.view != nil {
		if h, known := s.view.CachedHeader(row); known {
			return h
		}
	}
	return getOrWant(s.headers, &s.wantedHeaders, row)
}

func (s *readSet) slice(q kcv.Query) []kcv.Entry {
	entries, known := s.slices[q]
	if known {
		return entries
	}
	if s.view != nil {
		entries, known = s.view.CachedEntries(q)
	}
	s.slices[q] = entries
	if !known {
		s.wantedSlices = append(s.wantedSlices, q)
	}
	return entries
}

func (s *readSet) mark(id string) Mark {
	if !s.marksInView {
		return getOrWant(s.marks, &s.wantedMarks, id)
	}
	for _, e := range s.slice(kcv.Query{Row: MarksRow, Slice: kcv.Column(id)}) {
		return DecodeMark(e.Value)
	}
	return Mark{}
}

// dropWanted forgets the questions that have no answer yet.
func (s *readSet) dropWanted() {
	drop(s.headers, &s.wantedHeaders)
	drop(s.slices, &s.wantedSlices)
	drop(s.marks, &s.wantedMarks)
	drop(s.counts, &s.wantedCounts)
	drop(s.keys, &s.wantedKeys)
}

func drop[K comparable, V any](known map[K]V, wanted *[]K) {
	for _, key := range *wanted {
		delete(known, key)
	}
	*wanted = nil
}

func (s *readSet) complete() bool {
	return len(s.wantedHeaders)+len(s.wantedSlices)+len(s.wantedMarks)+len(s.wantedCounts)+len(s.wantedKeys) == 0
}

func (s *readSet) invalidate() {
	s.wantedHeaders = slices.AppendSeq(s.wantedHeaders[:0], maps.Keys(s.headers))
	s.wantedSlices = slices.AppendSeq(s.wantedSlices[:0], maps.Keys(s.slices))
}

// fetch reads the wanted rows from their holder.
func (s *readSet) fetch(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, 0, len(s.wantedHeaders)+len(s.wantedSlices))
	for _, row := range s.wantedHeaders {
		queries = append(queries, layout.HeaderOf(row))
	}
	results, err := from.Read(ctx, append(queries, s.wantedSlices...)...)
	if err != nil {
		return err
	}
	for i, row := range s.wantedHeaders {
		s.headers[row] = results[i].Header
	}
	for i, q := range s.wantedSlices {
		s.slices[q] = results[len(s.wantedHeaders)+i].Entries
	}
	s.wantedHeaders, s.wantedSlices = s.wantedHeaders[:0], s.wantedSlices[:0]
	return nil
}

func (s *readSet) fetchUnlocked(ctx context.Context, g Graph, set *types.Set) error {
	for _, id := range s.wantedKeys {
		start, end := layout.KeysOf(id)
		keys, err := s.view.Keys(ctx, layout.EdgeStore, start, end)
		if err != nil {
			return err
		}
		s.keys[id] = keys
	}
	s.wantedKeys = nil
	if len(s.wantedMarks) > 0 {
		if err := s.fetchMarks(ctx, g.Rows(set)); err != nil {
			return err
		}
	}
	if len(s.wantedCounts) > 0 {
		return s.fetchCounts(ctx, g.Rows(set))
	}
	return nil
}

// fetchMarks needs no lock: every change of a mark moves the epoch, which the commit checks. Marks are
// in the first database, and a job moves the epochs of the others before it relies on one.
func (s *readSet) fetchMarks(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, len(s.wantedMarks))
	for i, id := range s.wantedMarks {
		queries[i] = kcv.Query{Row: MarksRow, Slice: kcv.Column(id)}
	}
	results, err := from.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for _, r := range results {
		for _, e := range r.Entries {
			s.marks[e.Column] = DecodeMark(e.Value)
		}
	}
	s.wantedMarks = nil
	return nil
}

func (s *readSet) fetchCounts(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, len(s.wantedCounts))
	for i, row := range s.wantedCounts {
		queries[i] = layout.HeaderOf(row)
	}
	results, err := from.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for i, row := range s.wantedCounts {
		h, err := list.DecodeHeader(row.Key, results[i].Header.Data)
		if err != nil {
			return err
		}
		s.counts[row] = h.Count()
	}
	s.wantedCounts = nil
	return nil
}
