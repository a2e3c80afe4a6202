package check

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// claimTime claims that a vertex or a list is in the index of times of its type.
func (c *checker) claimTime(x *types.Expiry, typeName, id string, code layout.List, time int64) {
	c.claim(claim{index: "of the times of " + typeName, id: id, entry: index.ExpiryEntry(x, id, code, time)}, +1)
}

// indexesEveryVertex is false while a job fills or empties the index.
func indexesEveryVertex(x *types.Expiry) bool { return x.Expires() && !x.Building }

func (c *checker) addTimeIndexes(ctx context.Context) error {
	for x, name := range c.view.Schema.Expiries() {
		start, end := index.Keys(x.TimeIndex)
		for cell, err := range c.view.Scan(ctx, layout.IndexStore, start, end) {
			id, code, _, ok := index.SplitExpiry(cell.Column)
			switch {
			case errors.Is(err, kcv.ErrCorrupt) || (!ok && cell.Column != ""):
				c.problem("the index of the times of %s is damaged", name)
			case err != nil:
				return err
			case ok && (code != layout.VertexRow || indexesEveryVertex(x)):
				entry := index.Entry{Row: kcv.Row{Store: layout.IndexStore, Key: cell.Key}, Column: cell.Column}
				c.claim(claim{index: "of the times of " + name, id: id, entry: entry}, -1)
			}
		}
	}
	return nil
}

// checkLimits holds the list that a pass has come to the end of to its type's ttl and keep_newest.
func (c *checker) checkLimits(bound list.Bound) {
	r, t := &c.row, c.row.typ
	switch {
	case bound.Set && t.TimeIndex == 0:
		c.problem("%s is marked as expiring, and its type has no ttl", r)
	case bound.Set:
		c.claimTime(&t.Expiry, t.Name, r.id, r.code, bound.Time)
	}
	if t.Expires() && !t.Building && r.oldest.Set && (!bound.Set || bound.Time > r.oldest.Time) {
		c.problem("%s has an edge that the job of its ttl would miss", r)
	}
	if edges := r.list.Edges(); t.KeepNewest > 0 && t.Capping == "" && r.code == layout.Out(t.ID) && edges > uint64(t.KeepNewest) {
		c.problem("%s has %d edges, and the type keeps the newest %d", r, edges, t.KeepNewest)
	}
}
