package find

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
)

// Lookup is the entries of an index that hold every vertex which meets some conditions, and perhaps others.
type Lookup struct{ plan plan }

// NewLookup plans one, given the conditions as the index holds values. ok is false if the index does not serve.
func NewLookup(x types.Index, where value.Where, orderBy string) (_ Lookup, ok bool) {
	p, err := planFor(x, where, where, orderBy) // which fails only for too many values
	return Lookup{p}, err == nil && p.score > 0 && x.Ready() == nil
}

// Index returns the one that l reads.
func (l Lookup) Index() types.Index { return l.plan.index }

// Better reports whether l is likely to read less than another, which may be zero.
func (l Lookup) Better(than Lookup) bool { return l.plan.better(than.plan) }

// Open returns a function that gives the ids of the next entries, in order, and none at the end. About page come first.
func (l Lookup) Open(rows layout.Reader, page int, descending bool) func(context.Context) ([]string, error) {
	if len(l.plan.parts) == 0 {
		return func(context.Context) ([]string, error) { return nil, nil }
	}
	m := newMerger(rows, l.plan.parts, "", page, descending)
	return func(ctx context.Context) ([]string, error) {
		entries, err := m.next(ctx)
		ids := make([]string, len(entries))
		for i, e := range entries {
			ids[i] = e.id
		}
		return ids, err
	}
}
