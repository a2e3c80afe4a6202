package find

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// maxRead is the most entries of one part, and the most vertices, that are read at once.
const maxRead = 256

// entry is a vertex in a part.
type entry struct{ id, place string }

// merger reads the parts of a plan as one sequence, in the order of places.
type merger struct {
	rows       layout.Reader
	descending bool
	runs       []run
}

// run is a part that is being read.
type run struct {
	part
	after  string  // the last place that was read
	unused []entry // read, and not yet given out
	ended  bool
}

// newMerger starts past a place, unless that is empty. The parts share out the first page, and each reads more as it is used.
func newMerger(rows layout.Reader, parts []part, after string, page int, descending bool) *merger {
	m := &merger{rows: rows, descending: descending, runs: make([]run, len(parts))}
	for i, p := range parts {
		p.Reverse, p.Limit = descending, min(max(2*page/len(parts), 2), page, maxRead)
		m.runs[i] = run{part: p, after: after}
	}
	return m
}

func (m *merger) compare(a, b string) int {
	if m.descending {
		return strings.Compare(b, a)
	}
	return strings.Compare(a, b)
}

// next returns the next entries, each place once, or none at the end.
func (m *merger) next(ctx context.Context) (entries []entry, err error) {
	if err := m.refill(ctx); err != nil {
		return nil, err
	}
	// No entry that is unread comes before the horizon.
	horizon := ""
	for i := range m.runs {
		if r := &m.runs[i]; !r.ended && (horizon == "" || m.compare(r.after, horizon) < 0) {
			horizon = r.after
		}
	}
	for i := range m.runs {
		r := &m.runs[i]
		for len(r.unused) > 0 && (horizon == "" || m.compare(r.unused[0].place, horizon) <= 0) {
			entries = append(entries, r.unused[0])
			r.unused = r.unused[1:]
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return m.compare(a.place, b.place) })
	return slices.Compact(entries), nil
}

// refill reads on in all the runs that are nearly used up.
func (m *merger) refill(ctx context.Context) error {
	var low []*run
	for i := range m.runs {
		if r := &m.runs[i]; !r.ended && len(r.unused) <= r.Limit/4 {
			low = append(low, r)
		}
	}
	for chunk := range slices.Chunk(low, layout.BatchRows) {
		queries := make([]kcv.Query, len(chunk))
		for i, r := range chunk {
			queries[i] = r.query()
		}
		results, err := m.rows.Read(ctx, queries...)
		if err != nil {
			return err
		}
		for i, r := range chunk {
			m.take(r, results[i])
		}
	}
	return nil
}

func (r *run) query() kcv.Query {
	q := kcv.Query{Row: r.row, Slice: r.Slice}
	if r.after == "" || r.Single() {
		return q
	}
	column := r.prefix + r.after
	column = column[:min(len(column), kcv.MaxColumn-1)] // which is still longer than any entry's
	if r.Reverse {
		q.End = min(cmp.Or(q.End, column), column)
	} else {
		q.Start = max(q.Start, column+"\x00")
	}
	return q
}

func (m *merger) take(r *run, result kcv.Result) {
	if owner := result.Header.Data; owner != "" && (r.after == "" || m.compare(owner, r.after) > 0) {
		r.unused = append(r.unused, entry{owner, owner})
	}
	for _, e := range result.Entries {
		r.after = strings.TrimPrefix(e.Column, r.prefix)
		r.unused = append(r.unused, entry{cmp.Or(e.Value, e.Column), r.after}) // a type's own index does not repeat the id
	}
	r.ended = len(result.Entries) < r.Limit || r.Single()
	r.Limit = min(4*r.Limit, maxRead)
}
