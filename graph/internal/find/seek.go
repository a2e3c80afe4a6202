package find

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Span is a run of the entries of an index on text.
type Span struct {
	// Values fixes the first fields of the index: all of them, unless it is ordered.
	Values []string
	// Prefix, unless empty, is how the next field starts. With Values, it is at most 600 bytes.
	Prefix string
	// After is the Place of the entry past which to start.
	After string
	// Limit is 100 if zero, and at most 6,000.
	Limit int
}

// Entry is a vertex in an index. A field that holds an array gives it several.
type Entry struct {
	ID string
	// Value is the text in the first field that the span leaves open, as far as the index holds it.
	Value string
	Place string
}

// Seek returns the entries in each span of one index, in a few batched reads. Unlike [Graph.Find],
// it reads no vertex.
func (g *Graph) Seek(ctx context.Context, vertexType, index string, spans ...Span) (entries [][]Entry, err error) {
	err = g.types.View().Use(ctx, func(set *types.Set) (err error) {
		entries, err = seek(ctx, set, types.Checked{Current: g.types, From: g.db}, vertexType, index, spans)
		return err
	})
	return entries, err
}

// Seek is [Graph.Seek] within the transaction. Any change to an ordered index conflicts with a
// read of it.
func (tx *Tx) Seek(ctx context.Context, vertexType, index string, spans ...Span) ([][]Entry, error) {
	v, err := tx.view(ctx)
	if err != nil {
		return nil, err
	}
	return seek(ctx, v.Set, txRows{tx}, vertexType, index, spans)
}

func seek(ctx context.Context, set *types.Set, rows layout.Reader, vertexType, index string, spans []Span) ([][]Entry, error) {
	label, err := set.Label(vertexType)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(label.Indexes, func(x types.Index) bool { return x.Name == index })
	if at < 0 {
		return nil, types.Lacks(fault.Invalid.Errorf("%s has no index %s", label.Name, fault.Quote(index)))
	}
	x := label.Indexes[at]
	if err := x.Ready(); err != nil {
		return nil, err
	}
	entries := make([][]Entry, 0, len(spans))
	for chunk := range slices.Chunk(spans, readTogether) {
		queries, fixed := make([]kcv.Query, len(chunk)), make([]int, len(chunk))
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
				found = append(found, Entry{ID: e.Value, Value: value.Text(strings.TrimSuffix(e.Column[fixed[i]:], e.Value)), Place: e.Column})
			}
			entries = append(entries, found)
		}
	}
	return entries, nil
}

// mostSpanBytes leaves room, within what an ordered index holds, for the framing of the values.
const mostSpanBytes = 600

// query also returns how much of each column the span fixes.
func (s Span) query(x types.Index) (q kcv.Query, fixed int, err error) {
	var keys string
	for _, v := range s.Values {
		keys += value.TextKey(v)
	}
	whole := len(s.Values) == len(x.On)
	switch q.Limit, err = valid.Page(s.Limit); {
	case err != nil:
		return q, 0, err
	case len(s.Values) > len(x.On), whole && s.Prefix != "", !whole && !x.Ordered:
		return q, 0, fault.Invalid.Errorf("a span of the index %s fixes all of its fields or, if that is ordered, the first few", x.Name)
	case whole && x.Unique:
		return kcv.Query{Row: hashedRow(x.ID, keys), Slice: kcv.Column("")}, 0, nil
	case !x.Ordered:
		q.Row = hashedRow(x.ID, keys)
	case len(keys)+len(s.Prefix) > mostSpanBytes:
		return q, 0, fault.TooLarge.Errorf("a span of the ordered index %s is past the limit of %d bytes", x.Name, mostSpanBytes)
	default:
		if fixed = len(keys); s.Prefix != "" {
			keys += value.TextStart(s.Prefix)
		}
		q.Row, q.Start, q.End = orderedRow(x.ID), keys, keys+value.Past
	}
	if s.After != "" {
		q.Start = max(q.Start, s.After+"\x00")
	}
	return q, fixed, nil
}
