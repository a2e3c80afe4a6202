package snapshot

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// unstaged is a reader whose scans leave out the lists of loads, which are no part of the graph yet.
type unstaged struct {
	kcv.Reader
	set *types.Set
}

func withoutLoads(r kcv.Reader, set *types.Set) kcv.Reader {
	if len(set.Loads) == 0 {
		return r
	}
	return unstaged{r, set}
}

func (u unstaged) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		for c, err := range u.Reader.Scan(ctx, store, start, end) {
			staged := err == nil && store == layout.EdgeStore && u.set.Staged(c.Key)
			if !staged && !yield(c, err) {
				return
			}
		}
	}
}
