package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// facts is what a group of transactions has read from the database.
//
// What a write must lock and read depends on what it finds: the old index entry, say. So Ops never
// wait for the database. One that asks for something unread gets an empty answer, and the question
// is noted. Then all that was noted is read at once, and the group runs again, until a run asks for
// nothing new. Only that run counts. The first, with nothing read, names the rows to lock.
type facts struct {
	database int
	headers  map[kcv.Row]kcv.Header
	slices   map[kcv.Query][]kcv.Entry
	marks    map[string]mark
	far      map[kcv.Row]uint64 // the lengths of lists that may be in other databases
	// used has listDraft.used as the earlier writes of a Tx left it, which its commit will make in one run.
	used map[kcv.Row]uint64

	wantedHeaders []kcv.Row
	wantedSlices  []kcv.Query
	wantedMarks   []string
	wantedFar     []kcv.Row
}

func newFacts(database, rows int) *facts {
	return &facts{database: database, far: map[kcv.Row]uint64{}, headers: make(map[kcv.Row]kcv.Header, rows), slices: map[kcv.Query][]kcv.Entry{}, marks: map[string]mark{}}
}

func recall[K comparable, V any](known map[K]V, wanted *[]K, key K) V {
	v, asked := known[key]
	if !asked {
		known[key], *wanted = v, append(*wanted, key)
	}
	return v
}

func (f *facts) complete() bool {
	return len(f.wantedHeaders)+len(f.wantedSlices)+len(f.wantedMarks)+len(f.wantedFar) == 0
}

// doubt makes all that was read under locks wanted again, for an attempt that takes them anew.
func (f *facts) doubt() {
	f.wantedHeaders = slices.AppendSeq(f.wantedHeaders[:0], maps.Keys(f.headers))
	f.wantedSlices = slices.AppendSeq(f.wantedSlices[:0], maps.Keys(f.slices))
}

// fetch reads the wanted rows from their holder.
func (f *facts) fetch(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, 0, len(f.wantedHeaders)+len(f.wantedSlices))
	for _, row := range f.wantedHeaders {
		queries = append(queries, kcv.Query{Row: row, Slice: kcv.Column("")})
	}
	results, err := from.Read(ctx, append(queries, f.wantedSlices...)...)
	if err != nil {
		return err
	}
	for i, row := range f.wantedHeaders {
		f.headers[row] = results[i].Header
	}
	for i, q := range f.wantedSlices {
		f.slices[q] = results[len(f.wantedHeaders)+i].Entries
	}
	f.wantedHeaders, f.wantedSlices = f.wantedHeaders[:0], f.wantedSlices[:0]
	return nil
}

// fetchFar reads what is not locked.
func (f *facts) fetchFar(ctx context.Context, g *Graph, set *types.Set) error {
	if err := f.fetchMarks(ctx, g.db); err != nil || len(f.wantedFar) == 0 {
		return err
	}
	queries := make([]kcv.Query, len(f.wantedFar))
	for i, row := range f.wantedFar {
		queries[i] = kcv.Query{Row: row, Slice: kcv.Column("")}
	}
	results, err := g.rows(set).Read(ctx, queries...)
	for i := 0; i < len(results) && err == nil; i++ {
		var h layout.Header
		h, err = layout.DecodeHeader(queries[i].Key, results[i].Header.Data)
		f.far[queries[i].Row] = h.Count
	}
	f.wantedFar = nil
	return err
}

// fetchMarks needs no lock: every change of a mark moves the epoch, which the commit checks. Marks are
// in the first database, and a job moves the epochs of the others before it relies on one.
func (f *facts) fetchMarks(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, len(f.wantedMarks))
	for i, id := range f.wantedMarks {
		queries[i] = kcv.Query{Row: marksRow, Slice: kcv.Column(id)}
	}
	results, err := from.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for _, r := range results {
		for _, e := range r.Entries {
			f.marks[e.Column] = decodeMark(e.Value)
		}
	}
	f.wantedMarks = nil
	return nil
}
