package find

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Span is a run of the entries of an index on text: see graph.Span.
type Span struct {
	Values []string
	Prefix string
	After  string
	Limit  int
}

// Entry is a vertex in an index: see graph.Entry.
type Entry struct{ ID, Value, Place string }

// seek reads the index alone.
func seek(ctx context.Context, set *types.Set, rows layout.Reader, vertexType, name string, spans []Span) ([][]Entry, error) {
	label, err := set.Label(vertexType)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(label.Indexes, func(x types.Index) bool { return x.Name == name })
	if at < 0 {
		return nil, types.Lacks(fault.Invalid.Errorf("%s has no index %s", label.Name, fault.Quote(name)))
	}
	x := label.Indexes[at]
	if err := x.Ready(); err != nil {
		return nil, err
	}
	entries := make([][]Entry, 0, len(spans))
	for chunk := range slices.Chunk(spans, layout.BatchRows) {
		queries := make([]kcv.Query, len(chunk))
		fixed := make([]int, len(chunk))
		for i, s := range chunk {
			if queries[i], fixed[i], err = s.query(x); err != nil {
				return nil, err
			}
		}
		results, err := rows.Read(ctx, queries...)
		if err != nil {
			return nil, err
		}
		for i, r := range results {
			var found []Entry
			if r.Header.Data != "" && chunk[i].After == "" {
				found = []Entry{{ID: r.Header.Data, Place: r.Header.Data}}
			}
			for _, e := range r.Entries {
				open := strings.TrimSuffix(e.Column[fixed[i]:], e.Value)
				found = append(found, Entry{ID: e.Value, Value: value.Text(open), Place: e.Column})
			}
			entries = append(entries, found)
		}
	}
	return entries, nil
}

// maxSpanBytes leaves room, within what an ordered index holds, for the framing of the values.
const maxSpanBytes = 600

// query also returns how much of each column the span fixes.
func (s Span) query(x types.Index) (q kcv.Query, fixed int, err error) {
	if x.FoldCase {
		s.Prefix = value.Fold(s.Prefix)
	}
	var keys string
	for _, v := range s.Values {
		if x.FoldCase {
			v = value.Fold(v)
		}
		keys += value.TextKey(v)
	}
	whole := len(s.Values) == len(x.On)
	q.Limit, err = valid.Page(s.Limit)
	switch {
	case err != nil:
		return q, 0, err
	case len(s.Values) > len(x.On), whole && s.Prefix != "", !whole && !x.Ordered:
		return q, 0, fault.Invalid.Errorf("a span of the index %s fixes all of its fields or, if that is ordered, the first few", x.Name)
	case whole && x.Unique:
		return layout.HeaderOf(index.HashedRow(x.ID, keys)), 0, nil
	case !x.Ordered:
		q.Row = index.HashedRow(x.ID, keys)
	case len(keys)+len(s.Prefix) > maxSpanBytes:
		return q, 0, fault.TooLarge.Errorf("a span of the ordered index %s is past the limit of %d bytes", x.Name, maxSpanBytes)
	default:
		fixed = len(keys)
		if s.Prefix != "" {
			keys += value.TextStart(s.Prefix)
		}
		q.Row = index.OrderedRow(x.ID)
		q.Start, q.End = keys, keys+value.Past
	}
	if s.After != "" {
		q.Start = max(q.Start, s.After+"\x00")
	}
	return q, fixed, nil
}
