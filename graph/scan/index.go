package scan

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/graph/internal/find"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/kcv"
)

// The scans in this file read no object. An id that they give may have been hidden, or have expired or changed since.

// OfType gives the ids of a type's objects, in order. It reads no edge. Until the schema is Upgraded, it may miss some.
func (s Scanner) OfType(ctx context.Context, set *types.Set, label *types.Label) (_ Pager[string], err error) {
	var rows layout.Reader = checked{Scanner: s, set: set}
	if s.tx != nil {
		if rows, err = s.tx.FreezeIndex(ctx); err != nil {
			return nil, err
		}
	}
	q := kcv.Query{Row: index.TypeRow(label.ID)}
	return func(ctx context.Context, n int) (page Page[string], _ error) {
		q.Limit = n + 1 // the last shows whether there are more
		results, err := rows.Read(ctx, q)
		if err != nil {
			return page, err
		}
		entries := results[0].Entries
		if page.More = len(entries) > n; page.More {
			q.Start, entries = entries[n].Column, entries[:n]
		}
		for _, e := range entries {
			page.Items = append(page.Items, e.Column)
		}
		return page, nil
	}, nil
}

// Lookup is a way to find vertices by an index.
type Lookup = find.Lookup

// BestLookup returns the one that reads least, for the vertices of a type that meet some conditions on exact values. Unless
// orderBy is empty, it must be in the order of that field. ok is false if no index serves.
func BestLookup(label *types.Label, where value.Where, orderBy string) (best Lookup, ok bool) {
	for _, x := range label.Indexes {
		own := where
		if x.FoldCase {
			own = folded(where)
		}
		own = slices.DeleteFunc(slices.Clone(own), func(c value.Condition) bool { return !slices.Contains(x.On, c.Field) })
		if len(own) == 0 && orderBy == "" || x.FoldCase && orderBy != "" {
			continue
		}
		if l, serves := find.NewLookup(x, own, orderBy); serves && l.Better(best) {
			best, ok = l, true
		}
	}
	return best, ok
}

// folded returns conditions on folded values that admit all that some others do. Folding keeps no order among strings.
func folded(where value.Where) (wider value.Where) {
	for _, c := range where {
		keys, listed := c.Values()
		if listed {
			keys = slices.Clone(keys)
			for i := range keys {
				keys[i] = value.FoldKey(keys[i])
			}
			wider = append(wider, value.OneOf(c.Field, keys))
		} else if c.High <= value.TextStart("") {
			wider = append(wider, c)
		} else if start := foldedStart(c); start != "" {
			wider = append(wider, value.StartingWith(c.Field, start))
		}
	}
	return wider
}

// foldedStart returns how the strings with a prefix start once they are folded, if c asks for one. That is its ASCII, but for the
// last letter, which an accent may follow.
func foldedStart(c value.Condition) string {
	prefix := value.Text(c.Low)
	if same := value.StartingWith(c.Field, prefix); c.Low != same.Low || c.High != same.High {
		return ""
	}
	if end := strings.IndexFunc(prefix, func(r rune) bool { return r >= utf8.RuneSelf }); end >= 0 {
		prefix = prefix[:end]
	}
	return value.Fold(prefix[:max(0, len(prefix)-1)])
}

// InIndex gives the ids of a lookup's entries, in their order. An ordered index may give one several times.
func (s Scanner) InIndex(ctx context.Context, set *types.Set, l Lookup, descending bool) (_ Pager[string], err error) {
	var rows layout.Reader = checked{Scanner: s, set: set, index: l.Index().ID}
	if s.tx != nil {
		if rows, err = s.tx.FreezeIndex(ctx); err != nil {
			return nil, err
		}
	}
	var next func(context.Context) ([]string, error)
	return func(ctx context.Context, n int) (Page[string], error) {
		if next == nil {
			next = l.Open(rows, n+1, descending)
		}
		ids, err := next(ctx)
		return Page[string]{Items: ids, More: len(ids) > 0}, err
	}, nil
}
