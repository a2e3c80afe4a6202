package query

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// maxSubtractions bounds how often a count starts again because its list has changed.
const maxSubtractions = 4

// Count returns the length of one list, for a call whose Body is a Join.
func Count(ctx context.Context, env op.Env, c *op.Call) (*op.Body, error) {
	l, how, err := planList(ctx, env, c, countBudget)
	if err != nil {
		return nil, err
	}
	r := newReader(env)
	defer r.close(ctx)
	n, err := (&counter{reader: r, budget: how.budget}).countList(ctx, l, how.filter)
	if err != nil {
		return nil, err
	}
	return c.Body.Reply(tao.Result{Count: int64(n)})
}

// counter counts within a budget.
type counter struct {
	*reader
	budget, examined int
}

// afford refuses to look at n more associations if the budget lacks them.
func (c *counter) afford(n int) error {
	if n > c.budget-c.examined {
		return fault.TooLarge.Errorf("the count would look at %d associations or more, past its budget of %d: raise budget, to at most %d",
			c.examined+n, c.budget, maxBudget)
	}
	return nil
}

// countList counts those of a list's edges that pass a filter. l is a Count.
func (c *counter) countList(ctx context.Context, l lookup.Query, f filter) (int, error) {
	lengths, err := c.lengths(ctx, append([]lookup.Query{l}, f.except...))
	if err != nil {
		return 0, err
	}
	length, excepted := lengths[0], sum(lengths[1:])
	if len(f.where) == 0 && excepted == 0 {
		return length, nil
	}
	if len(f.where) == 0 && excepted < length {
		if n, ok, err := c.subtract(ctx, l, f.except, excepted); ok || err != nil {
			return n, err
		}
	}
	if err := c.afford(length); err != nil {
		return 0, err
	}
	l.Brief = true
	return c.countScan(ctx, newListScan(c.reader, l, "").next, f)
}

// countScan counts the items of a scan that pass a filter.
func (c *counter) countScan(ctx context.Context, next func(context.Context, int) (batch, error), f filter) (n int, _ error) {
	for {
		b, err := next(ctx, min(valid.MaxPage, c.budget-c.examined+1))
		if err == nil {
			err = c.afford(b.examined) // the lists may have grown
		}
		if err == nil {
			b.items, err = f.apply(ctx, c.reader, b.items)
		}
		if err != nil {
			return 0, err
		}
		c.examined += b.examined
		n += len(b.items)
		if !b.more {
			return n, nil
		}
	}
}

// subtract takes from a list's length its edges to the ids in shorter lists. ok is false if it has too many parallel ones to look up.
//
// The length and the edges are read at different moments, and an excepted id may come or go between them. So the length counts only
// if the list had not changed by the next reading, or if the edges before it and after it agree.
func (c *counter) subtract(ctx context.Context, l lookup.Query, except []lookup.Query, excepted int) (n int, ok bool, _ error) {
	if err := c.afford(excepted); err != nil {
		return 0, false, err
	}
	ids, err := c.distinctIDs(ctx, except, excepted)
	if err != nil {
		return 0, false, err
	}
	length, err := c.one(ctx, l)
	for tries, before := 1, -1; err == nil; tries++ {
		var found int
		if found, ok, err = c.edgesTo(ctx, l, ids); !ok {
			return 0, false, err
		}
		var after lookup.Answer
		after, err = c.one(ctx, l)
		unchanged := after.Version == length.Version && after.Count == length.Count // which expiry lowers without a write
		if err == nil && (unchanged || found == before || tries == maxSubtractions) {
			c.examined += excepted
			return max(0, int(length.Count)-found), true, nil
		}
		length, before = after, found
	}
	return 0, false, err
}

// edgesTo counts those of a list's edges that lead to some ids.
func (c *counter) edgesTo(ctx context.Context, l lookup.Query, ids []string) (n int, ok bool, _ error) {
	get := lookup.Query{Kind: lookup.Get, ID: l.ID, List: l.List, Multi: l.Multi, Window: list.Window{High: l.High, Low: l.Low}}
	get.Brief = len(l.Where) == 0
	size := valid.MaxPage
	if l.Multi || !get.Brief {
		size = maxChunk
	}
	for get.Peers = range slices.Chunk(ids, size) {
		found, err := c.one(ctx, get)
		if err != nil || get.TooMany(&found) {
			return 0, false, err
		}
		for e := range found.Edges.All() {
			if l.Admits(e) {
				n++
			}
		}
		if l.Multi && c.afford(n) != nil {
			return 0, false, nil
		}
	}
	return n, true, nil
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
