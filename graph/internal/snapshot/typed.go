package snapshot

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// typed is a reader whose scans leave out what belongs to no type: the lists of loads, which are no part of the graph
// yet, and the rows of dropped types, which are none any more.
type typed struct {
	kcv.Reader
	set *types.Set
}

func typedOnly(r kcv.Reader, set *types.Set) kcv.Reader {
	if len(set.Loads)+len(set.Dropped) == 0 {
		return r
	}
	return typed{r, set}
}

func (t typed) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		for c, err := range t.Reader.Scan(ctx, store, start, end) {
			skip := store == layout.EdgeStore && t.set.Staged(c.Key)
			for _, d := range t.set.Dropped {
				skip = skip || d.Holds(kcv.Row{Store: store, Key: c.Key})
				if store == layout.EdgeStore && d.HasVertex(c) {
					c.Value = "" // the row stays for its version, as after a delete
				}
			}
			if (err != nil || !skip) && !yield(c, err) {
				return
			}
		}
	}
}
